// Page images wait their turn at a busy service. A few at a time, so that they never hold all of a browser's six
// connections to it, and leave none for the job's status or for Cancel.

import { call } from "./service.js";

const IMAGES_AT_ONCE = 2;
const waiting = [];
let free = IMAGES_AT_ONCE;

export async function fetchImage(path, signal) {
  if (free) free--;
  else await new Promise((resolve) => waiting.push(resolve));
  try {
    return await call(path, { signal });
  } finally {
    if (waiting.length) waiting.pop()(); // The latest is nearest to what the user has scrolled to.
    else free++;
  }
}
