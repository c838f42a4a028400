import { element } from "./dom.js";

const FEEDBACK_MS = 1500; // Long enough to read one word.

// The style sheet draws the label, so that it is no part of a text that is selected by hand.
export function copyButton(text, label) {
  const button = element("button", { className: "copy", ariaLabel: label });
  button.onclick = async () => {
    button.ariaLabel = (await copy(text)) ? "Copied" : "Not allowed";
    setTimeout(() => (button.ariaLabel = label), FEEDBACK_MS);
  };
  return button;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Over plain HTTP, a browser gives `navigator.clipboard` only to localhost.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return isCopied;
  }
}
