// What the browser keeps for the page. Where its storage is blocked or full, a value lasts until the page is left.

const unsaved = new Map();

// `area` is a name, "localStorage" or "sessionStorage", since even looking at a blocked one throws.
export function load(area, name) {
  try {
    return unsaved.get(name) ?? window[area].getItem(name);
  } catch {
    return null;
  }
}

export function save(area, name, text) {
  try {
    window[area].setItem(name, text);
    unsaved.delete(name);
  } catch {
    unsaved.set(name, text);
  }
}
