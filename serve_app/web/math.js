// A block has LaTeX in `<math>`. The service turns it into MathML, which the browser draws.

import { element } from "./dom.js";
import { json, patiently } from "./service.js";

const MAX_FORMULAS = 100; // The service takes no more in one request.

// Any formula that cannot be drawn stays as LaTeX.
export async function drawMath(reading, signal) {
  const waiting = [...reading.querySelectorAll("code.latex")];
  while (waiting.length) {
    const batch = waiting.splice(0, MAX_FORMULAS);
    const formulas = batch.map((code) => ({ latex: code.textContent, display: code.classList.contains("display") }));
    const body = new Blob([JSON.stringify(formulas)], { type: "application/json" });
    const drawn = await patiently(() => json("web/math", { method: "POST", body, signal })).catch(() => []);
    drawn.forEach((mathml, index) => mathml && batch[index].replaceWith(formula(mathml, formulas[index])));
  }
}

// Until a formula is drawn.
export function showLatex(content) {
  for (const math of content.querySelectorAll("math")) {
    const className = math.getAttribute("display") === "block" ? "latex display" : "latex";
    math.replaceWith(element("code", { className, dir: "ltr" }, math.textContent));
  }
}

function formula(mathml, { latex, display }) {
  const className = display ? "formula display" : "formula";
  const view = element("span", { className, title: latex, dir: "ltr", innerHTML: mathml }); // The service sanitised it.
  for (const part of view.querySelectorAll("[data-style]")) part.style.cssText = part.dataset.style;
  return view;
}
