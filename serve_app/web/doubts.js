// ‹ and ›, which step through the notices and errors of all pages.

import { $, say } from "./dom.js";

export class Doubts {
  #byPage = []; // Each page's spots, at its number.
  #chosen = null;
  #currentPage;

  constructor(currentPage) {
    this.#currentPage = currentPage;
    $("next-doubt").onclick = () => this.#step(1);
    $("previous-doubt").onclick = () => this.#step(-1);
    this.#show();
  }

  set(number, spots) {
    this.#byPage[number] = spots;
    this.#show();
  }

  choose(spot) {
    this.#chosen = spot;
    this.#show();
    $("doubt-said").textContent = `Page ${spot.view.number}. ${spot.note.textContent}`;
    spot.view.reveal(spot);
  }

  // From the chosen one, unless the user has scrolled away from its page.
  #step(direction) {
    const spots = direction > 0 ? this.#byPage.flat() : this.#byPage.flat().reverse();
    const index = spots.indexOf(this.#chosen);
    const isAhead = (spot) => direction * (spot.view.number - this.#currentPage()) >= 0;
    const next = index >= 0 && isInSight(this.#chosen.view.section) ? spots[index + 1] : spots.find(isAhead);
    this.choose(next ?? spots[0]);
    // Its page becomes the current one, even if it was in sight already.
    const { top } = this.#chosen.view.section.getBoundingClientRect();
    scrollBy(0, Math.max(Math.ceil(top - $("bar").offsetHeight), 0));
  }

  #show() {
    const spots = this.#byPage.flat();
    const place = spots.indexOf(this.#chosen) + 1;
    $("doubts").hidden = !spots.length;
    say($("doubt-count"), `${place ? `${place} of ` : ""}${spots.length} in doubt`);
  }
}

function isInSight(section) {
  const { top, bottom } = section.getBoundingClientRect();
  return bottom > $("bar").offsetHeight + 1 && top < innerHeight;
}
