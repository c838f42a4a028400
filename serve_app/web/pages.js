// A job's pages, and the ways to move among them: by number, by doubt, and closer.

import { $ } from "./dom.js";
import { Doubts } from "./doubts.js";
import { PageView } from "./page.js";

const ZOOMS = [1, 1.5, 2, 3]; // Beyond these the image has no more to show.
const NEAR_PX = 1000; // So that an image has arrived by the time it is scrolled to.
const SLACK_PX = 40; // A page with less than this in sight is no longer the one being read.

export class PageList {
  #views = new Map(); // By number, in order.
  #nearTheScreen = new IntersectionObserver((entries) => this.#approach(entries), { rootMargin: `${NEAR_PX}px` });
  #count = 0;
  #cited = null;
  #hasNativePage = false;
  #remainder = 0; // A browser scrolls by whole pixels. Over hundreds of pages, the fractions would add up.
  #doubts = new Doubts(() => this.current);
  #job;

  constructor(job, current) {
    const onDoubt = (spot) => this.#doubts.choose(spot);
    this.#job = { ...job, onDoubt, keepingPlace: (change) => this.keepingPlace(change) };
    this.current = current;
    $("go").hidden = $("zoom").hidden = true;
    offerSearchablePdf(false);
    $("go").onsubmit = (event) => {
      event.preventDefault();
      this.#goTo($("number").valueAsNumber);
      selectNumber();
    };
    $("number").onchange = () => $("go").requestSubmit();
    $("number").onfocus = $("number").onclick = $("number").oninvalid = selectNumber;
    $("zoom-in").onclick = () => this.#zoom(1);
    $("zoom-out").onclick = () => this.#zoom(-1);
    addEventListener("scroll", () => this.#followScroll(), { signal: job.signal });
  }

  close() {
    this.#nearTheScreen.disconnect();
    this.#views.forEach((view) => view.close());
  }

  setCount(count) {
    if (this.#count) return;
    this.#count = $("number").max = count;
    $("count").textContent = `of ${count}`;
    for (let number = 1; number <= count; number++) {
      const view = new PageView(this.#job, number);
      this.#views.set(number, view);
      $("pages").append(view.section);
    }
    $("go").hidden = false;
    this.#setCurrent(Math.min(Math.max(Math.round(this.current), 1), count));
    if (this.current > 1) this.#goTo(this.current);
    else scrollTo(0, 0);
  }

  show(page) {
    const view = this.#views.get(page.number);
    this.keepingPlace(() => {
      view.show(page);
      this.#doubts.set(page.number, view.doubts);
      if (page.source !== "native") $("zoom").hidden = false;
    });
    this.#hasNativePage ||= page.source === "native";
    offerSearchablePdf(!this.#hasNativePage);
    this.#nearTheScreen.observe(view.section);
  }

  // Shows where a value is printed, in place of the last one.
  cite(citation) {
    this.#cited?.box?.remove();
    this.#cited?.marks.forEach((mark) => mark.replaceWith(...mark.childNodes));
    const view = this.#views.get(citation?.page);
    this.#cited = view?.page && view.mark(citation, "cited");
    if (this.#cited) view.reveal(this.#cited);
    else this.#goTo(citation?.page);
  }

  leaveOut(number) {
    this.#views.get(number)?.close();
    this.#views.delete(number);
  }

  get shown() {
    return this.#views.size - this.missing().length;
  }

  missing() {
    return this.#numbers((page) => !page);
  }

  failed() {
    return this.#numbers((page) => page?.error);
  }

  #numbers(test) {
    return [...this.#views.values()].filter((view) => test(view.page)).map((view) => view.number);
  }

  #approach(entries) {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      this.#nearTheScreen.unobserve(target);
      this.#views.get(Number(target.dataset.number)).draw();
    }
  }

  #goTo(number) {
    const view = this.#views.get(number);
    if (!view) return;
    scrollBy(0, view.section.getBoundingClientRect().top - $("bar").offsetHeight);
    this.#setCurrent(number);
  }

  #zoom(step) {
    const { style } = $("pages");
    const index = ZOOMS.indexOf(Number(style.getPropertyValue("--zoom") || 1)) + step;
    const places = [...this.#views.values()].map((view) => view.frame.holdPlace());
    this.keepingPlace(() => style.setProperty("--zoom", ZOOMS[index]));
    places.forEach((putBack) => putBack());
    $("zoom-out").disabled = index === 0;
    $("zoom-in").disabled = index === ZOOMS.length - 1;
  }

  // The current page stays where it is on screen, while `change` resizes those above it.
  keepingPlace(change) {
    const top = () => this.#views.get(this.current)?.section.getBoundingClientRect().top;
    if (!scrollY) return change();
    const before = top() - this.#remainder;
    change();
    scrollBy(0, top() - before);
    this.#remainder = (top() - before) % 1 || 0;
  }

  #followScroll() {
    const edge = $("bar").getBoundingClientRect().bottom + SLACK_PX;
    const view = [...this.#views.values()].find(({ section }) => section.getBoundingClientRect().bottom > edge);
    if (view && view.number !== this.current) this.#setCurrent(view.number);
  }

  #setCurrent(number) {
    this.current = $("number").value = number;
    selectNumber();
    history.replaceState(null, "", `#job=${this.#job.id}${number > 1 ? `&page=${number}` : ""}`);
  }
}

// So that the next number that is typed takes its place.
function selectNumber() {
  if (document.activeElement === $("number")) $("number").select();
}

// Only a file that is drawn can be made searchable.
function offerSearchablePdf(isOffered) {
  for (const button of $("downloads").querySelectorAll("[data-needs-image]")) button.hidden = !isOffered;
}

// Page images stick just below the bar, which is higher when it wraps.
new ResizeObserver(() => $("job").style.setProperty("--bar", `${$("bar").offsetHeight}px`)).observe($("bar"));
