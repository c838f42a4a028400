const DOWNLOAD_MS = 60_000; // For the browser to save a download, before its memory is freed.

export const $ = (id) => document.getElementById(id);

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export function button(textContent, onclick) {
  return element("button", { textContent, onclick });
}

// Leaves equal text alone, so that a screen reader does not say it again.
export function say(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// The service's messages have names in `backticks`. What they quote from a document, in “ ”, stays as it is.
export function withCode(message) {
  const parts = message.split(/(“[^”]*”|`[^`]+`)/);
  return parts.map((part, index) => (index % 2 && part[0] === "`" ? element("code", {}, part.slice(1, -1)) : part));
}

// Saves `blob` under a document's name, without its folder and with another suffix.
export function download(blob, name, suffix) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name.split("/").at(-1).replace(/\.[^.]*$/, "") + suffix }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}
