// One page: its image with boxes, beside what was read from it.

import { copyButton } from "./copy.js";
import { $, button, element } from "./dom.js";
import { fetchImage } from "./images.js";
import { drawMath, showLatex } from "./math.js";
import { patiently } from "./service.js";

export class PageView {
  page = null; // Until it is read.
  #job;

  constructor(job, number) {
    this.#job = job;
    this.number = number;
    this.section = $("page").content.firstElementChild.cloneNode(true);
    this.section.dataset.number = number;
    this.#part("h2").textContent = `Page ${number}`;
  }

  show(page) {
    this.page = page;
    const [preview, reading] = [this.#part(".preview"), this.#part(".reading")];
    this.#part("h2").textContent = `Page ${page.number} · ${page.source === "blank" ? "blank" : page.model}`;
    const pageText = page.blocks.map((block) => block.text).filter(Boolean).join("\n\n");
    this.#part(".heading .copy")?.remove();
    if (pageText) this.#part(".heading").append(copyButton(pageText, "Copy page"));
    if (page.width && page.height) preview.style.aspectRatio = `${page.width} / ${page.height}`;
    preview.querySelectorAll(".box").forEach((box) => box.remove());

    const kinds = [...Map.groupBy(page.notices, (notice) => notice.code).values()];
    const messages = kinds.map((notices) => [...new Set(notices.map((notice) => notice.message))].join(" "));
    reading.replaceChildren(...messages.map((message) => note("warning", message)));
    if (page.error) reading.prepend(note("error", `This page could not be read: ${page.error}`));
    for (const block of page.blocks) {
      const [box, text] = [boxOf(block, page), textOf(block)];
      for (const part of [box, text]) {
        part.dataset.label = block.label;
        part.onpointerenter = part.onpointerleave = ({ type }) =>
          [box, text].forEach((each) => each.classList.toggle("chosen", type === "pointerenter"));
      }
      box.onclick = () => text.scrollIntoView({ block: "nearest" });
      preview.append(box);
      reading.append(text);
    }
  }

  // What costs the service work, and so waits until the page is near the screen.
  draw() {
    drawMath(this.#part(".reading"), this.#job.signal);
    if (!this.#part("img").src && !this.#job.hasNoImages) this.#loadImage();
  }

  close() {
    URL.revokeObjectURL(this.#part("img").src);
    this.section.remove();
  }

  #part(selector) {
    return this.section.querySelector(selector);
  }

  async #loadImage() {
    const { path, signal, check } = this.#job;
    const load = () => fetchImage(`${path}/pages/${this.number}/image`, signal);
    try {
      const image = await patiently(load, (error) => this.#explain(`${error.message} The image will follow.`));
      this.#part("img").src = URL.createObjectURL(image);
      this.#explain();
    } catch (error) {
      if (signal.aborted) return;
      if (error.code === "unsupported_option") {
        this.#job.hasNoImages = true;
        $("job").classList.add("text-only");
      } else if (error.code === "not_found") {
        this.#explain("The image is gone with its job.");
        check();
      } else {
        this.#explain(`The image cannot be shown. ${error.message} `, button("Try again", () => this.#loadImage()));
      }
    }
  }

  #explain(...parts) {
    this.#part(".no-image")?.remove();
    if (parts.length) this.#part(".preview").append(element("p", { className: "no-image" }, ...parts));
  }
}

function note(className, textContent) {
  return element("p", { className, textContent, role: "note" });
}

function boxOf({ label, bbox: [x0, y0, x1, y1], confidence }, { width, height }) {
  const title = confidence === null ? label : `${label}, confidence ${confidence}`;
  const view = element("div", { className: "box", title });
  view.style.inset = [y0 / height, 1 - x1 / width, 1 - y1 / height, x0 / width].map((s) => `${100 * s}%`).join(" ");
  return view;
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
  for (const link of content.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  if (block.picture) content.prepend(element("img", { src: block.picture.url, alt: block.label }));
  const margin = element("div", { className: "margin" }, block.text ? copyButton(block.text, "Copy") : "");
  margin.dataset.label = block.label;
  return element("div", { className: "block" }, content, margin);
}
