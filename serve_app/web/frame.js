// A page's image, with boxes on it. It stays in sight beside its text, and scrolls by itself once it is zoomed.

import { button, element, withCode } from "./dom.js";
import { fetchImage } from "./images.js";
import { patiently } from "./service.js";

const SAME_SHAPE = 0.02; // Rounding to whole pixels changes an image's shape by less than this share.

export class Frame {
  #job;
  #number;
  #size;
  #preview;
  #image;

  constructor(view, job, number) {
    this.view = view;
    this.#job = job;
    this.#number = number;
    this.#preview = view.querySelector(".preview");
    this.#image = view.querySelector("img");
    view.ariaLabel = this.#image.alt = `Image of page ${number}`;
  }

  show({ width, height, source }) {
    this.#size = { width, height };
    if (width && height && !this.#image.src) this.#setShape(width / height);
    this.view.hidden = source === "native";
    this.#preview.querySelectorAll("div").forEach((box) => box.remove());
  }

  addBox([x0, y0, x1, y1], properties) {
    const { width, height } = this.#size;
    const box = element("div", properties);
    box.style.inset = [y0 / height, 1 - x1 / width, 1 - y1 / height, x0 / width].map((s) => `${100 * s}%`).join(" ");
    this.#preview.append(box);
    return box;
  }

  draw() {
    if (!this.#image.src && !this.view.hidden) this.#load();
  }

  close() {
    URL.revokeObjectURL(this.#image.src);
  }

  // Scrolls within the frame only.
  bringIn(box) {
    const [inner, outer] = [box.getBoundingClientRect(), this.view.getBoundingClientRect()];
    const move = (start, end) => {
      if (inner[start] >= outer[start] && inner[end] <= outer[end]) return 0;
      return Math.min(inner[start] - outer[start], (inner[start] + inner[end] - outer[start] - outer[end]) / 2);
    };
    this.view.scrollBy(move("left", "right"), move("top", "bottom"));
  }

  // Gives a function that, after a zoom, puts back what the user is looking at: the current box, or else the middle.
  holdPlace() {
    const seen = this.view.getBoundingClientRect();
    const [top, bottom] = [Math.max(seen.top, 0), Math.min(seen.bottom, innerHeight)];
    if (top >= bottom) return () => {};
    let [x, y] = [seen.left + seen.width / 2, (top + bottom) / 2];
    const box = this.#preview.querySelector(".current")?.getBoundingClientRect();
    if (box && box.bottom > top && box.top < bottom && box.right > seen.left && box.left < seen.right) {
      [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    }
    const before = this.#preview.getBoundingClientRect();
    return () => {
      const after = this.#preview.getBoundingClientRect();
      const scale = after.width / before.width;
      this.view.scrollBy(after.left + (x - before.left) * scale - x, after.top + (y - before.top) * scale - y);
    };
  }

  #setShape(shape) {
    this.#preview.style.setProperty("--shape", shape);
  }

  // A fax's pixels are not square. Its boxes are measured in them, while its image has the paper's shape.
  #takeShapeOfImage() {
    const shape = this.#image.naturalWidth / this.#image.naturalHeight;
    const stated = this.#size.width / this.#size.height;
    if (!(Math.abs(shape / stated - 1) < SAME_SHAPE)) this.#job.keepingPlace(() => this.#setShape(shape));
  }

  async #load() {
    const { path, signal, check } = this.#job;
    const load = () => fetchImage(`${path}/pages/${this.#number}/image`, signal);
    try {
      const image = await patiently(load, (error) => this.#explain(`${error.message} The image will follow.`));
      this.#image.onload = () => this.#takeShapeOfImage();
      this.#image.src = URL.createObjectURL(image);
      this.#explain();
    } catch (error) {
      if (signal.aborted) return;
      if (error.code === "unsupported_option") {
        this.view.hidden = true; // A page that failed does not say that it is native.
      } else if (error.code === "not_found") {
        this.#explain("The image is gone with its job.");
        check();
      } else {
        this.#explain(`The image cannot be shown. ${error.message} `, button("Try again", () => this.#load()));
      }
    }
  }

  #explain(text, ...more) {
    this.view.querySelector(".no-image")?.remove();
    if (text) this.#preview.append(element("p", { className: "no-image" }, ...withCode(text), ...more));
  }
}
