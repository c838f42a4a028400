// One page: its image with boxes, beside what was read from it.

import { copyButton } from "./copy.js";
import { $, element, withCode } from "./dom.js";
import { Frame } from "./frame.js";
import { drawMath, showLatex } from "./math.js";
import { markWords } from "./words.js";

const COORDINATES = /At \[[\d, -]+\], (.)/u; // In a notice's message. Here its box is drawn instead.

// A "spot" is something to look at: its `box` on the image, the `marks` on its words, its `block`, and a `note`.
// It may lack any of them.
export class PageView {
  page = null; // Until it is read.
  doubts = []; // A spot for its error and for each notice, in reading order.
  #blocks = new Map(); // By id, each `block` with its `text` on screen.
  #job;

  constructor(job, number) {
    this.#job = job;
    this.number = number;
    this.section = $("page").content.firstElementChild.cloneNode(true);
    this.section.dataset.number = number;
    this.frame = new Frame(this.#part(".frame"), job, number);
    this.#part("h2").textContent = `Page ${number}`;
  }

  show(page) {
    this.page = page;
    const reader = page.source === "blank" ? "blank" : page.model;
    this.#part("h2").replaceChildren(`Page ${page.number} · `, ...attachmentOf(page), reader);
    const pageText = page.blocks.map((block) => block.text).filter(Boolean).join("\n\n");
    this.#part(".heading .copy")?.remove();
    if (pageText) this.#part(".heading").append(copyButton(pageText, "Copy page"));
    this.frame.show(page);
    this.#part(".reading").replaceChildren();
    this.#blocks = new Map(page.blocks.map((block) => [block.id, { block, text: this.#addBlock(block) }]));
    const error = page.error ? [{ message: `This page could not be read: ${page.error}`, kind: "error" }] : [];
    this.#addDoubts([...error, ...page.notices]);
  }

  // Marks the place of a notice or a citation.
  mark({ block_id, bbox, text: words }, className) {
    const { block, text } = this.#blocks.get(block_id) ?? {};
    const marks = block && words ? markWords(text.firstChild, words, bbox, block, className) : [];
    return { box: bbox && this.frame.addBox(bbox, { className }), marks, block: text };
  }

  // Brings a spot's words and its box into sight together.
  reveal({ box, marks = [], block, note }) {
    document.querySelectorAll(".current").forEach((part) => part.classList.remove("current"));
    for (const part of [box, note, ...(marks.length ? marks : [block])]) part?.classList.add("current");
    const words = marks.find((mark) => mark.isConnected) ?? note ?? block ?? this.#part(".heading");
    const frame = this.frame.view;
    const hasBox = box && !frame.hidden;
    if (hasBox) {
      this.section.classList.add("pinned");
      this.frame.bringIn(box);
    }
    const edge = $("bar").offsetHeight;
    const isStacked = rect(frame).right > rect(this.#part(".reading")).left;
    const top = edge + (isStacked && this.section.matches(".pinned") ? frame.offsetHeight : 0);
    const bottom = innerHeight - parseFloat(getComputedStyle(this.section).scrollMarginBottom);
    if (!isBetween(words, top, bottom) || (hasBox && !isBetween(box, edge, bottom))) {
      scrollBy(0, rect(words).top - top - Math.max(bottom - top - rect(words).height, 0) / 2);
      scrollBy(0, Math.max(rect(this.section).top - edge, 0));
      if (hasBox) scrollBy(0, Math.min(rect(frame).top - edge, 0));
    }
    if (isBetween(words, top, bottom)) words.scrollIntoView({ block: "nearest", inline: "nearest" }); // A wide table.
  }

  // What costs the service work, and so waits until the page is near the screen.
  draw() {
    drawMath(this.#part(".reading"), this.#job.signal);
    this.frame.draw();
  }

  close() {
    this.frame.close();
    this.section.remove();
  }

  #part(selector) {
    return this.section.querySelector(selector);
  }

  #addBlock(block) {
    const title = block.confidence === null ? block.label : `${block.label}, confidence ${block.confidence}`;
    const [box, text] = [this.frame.addBox(block.bbox, { className: "box", title }), textOf(block)];
    const choose = (isChosen) => [box, text].forEach((each) => each.classList.toggle("chosen", isChosen));
    for (const part of [box, text]) {
      part.dataset.label = block.label;
      for (const type of ["pointerenter", "focusin"]) part.addEventListener(type, () => choose(true));
      for (const type of ["pointerleave", "focusout"]) part.addEventListener(type, () => choose(false));
    }
    box.onclick = () => this.reveal({ box, block: text });
    this.#part(".reading").append(text);
    return text;
  }

  // A notice stands under its block, and above all blocks if it has none.
  #addDoubts(notices) {
    const spots = notices.map((notice) => {
      const message = notice.message.replace(COORDINATES, (_, first) => first.toUpperCase());
      const note = element("p", { className: notice.kind ?? "warning", role: "note" }, ...withCode(message));
      const spot = { ...this.mark(notice, "doubt"), note, view: this };
      for (const part of [spot.box, note, ...spot.marks].filter(Boolean)) {
        if (part !== note) part.title = note.textContent;
        part.onclick = () => this.#job.onDoubt(spot);
      }
      return spot;
    });
    const byBlock = Map.groupBy(spots, (spot) => spot.block);
    const unplaced = byBlock.get(undefined) ?? [];
    this.#part(".reading").prepend(...unplaced.map((spot) => spot.note));
    this.doubts = [...unplaced];
    for (const { text } of this.#blocks.values()) {
      const own = (byBlock.get(text) ?? []).sort(inReadingOrder);
      text.after(...own.map((spot) => spot.note));
      this.doubts.push(...own);
    }
  }
}

function rect(part) {
  return part.getBoundingClientRect();
}

function isBetween(part, top, bottom) {
  return rect(part).top >= top && rect(part).bottom <= bottom;
}

function inReadingOrder(...spots) {
  const [a, b] = spots.map((spot) => spot.marks[0] ?? spot.block);
  if (a === b) return 0;
  return a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1;
}

function attachmentOf({ attachment }) {
  return attachment ? [element("bdi", { className: "attachment" }, attachment), " · "] : [];
}

// By most of its letters, since right-to-left text may begin with a Latin word.
function directionOf(text) {
  const count = (letters) => text.match(letters)?.length ?? 0;
  return 2 * count(/(?=\p{L})[\u0590-\u08ff]/gu) > count(/\p{L}/gu) ? "rtl" : "auto";
}

function textOf(block) {
  // The service has sanitised the HTML.
  const content = element("div", { className: "content", dir: directionOf(block.text), innerHTML: block.html });
  showLatex(content);
  if (content.querySelector("table, pre, .display")) {
    Object.assign(content, { tabIndex: 0, role: "group", ariaLabel: block.label }); // For the keyboard to scroll it.
  }
  for (const link of content.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  if (block.picture) content.prepend(element("img", { src: block.picture.url, alt: block.label }));
  const margin = element("div", { className: "margin" }, block.text ? copyButton(block.text, "Copy") : "");
  margin.dataset.label = block.label;
  return element("div", { className: "block" }, content, margin);
}
