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
