// One page: its image with labelled boxes, beside what was read from it.

import { call } from "./service.js";

const nearTheScreen = new IntersectionObserver((entries) => entries.forEach(loadImage), { rootMargin: "1000px" });

export function pageView(page, imagePath) {
  const section = document.querySelector("#page").content.firstElementChild.cloneNode(true);
  const [title, preview, reading] = section.children;
  title.textContent = `Page ${page.number} · ${page.source === "blank" ? "blank" : page.model}`;
  preview.dataset.image = imagePath;
  preview.style.aspectRatio = `${page.width || 3} / ${page.height || 4}`;
  nearTheScreen.observe(preview);

  if (page.error) reading.append(note("error", `This page could not be read: ${page.error}`));
  reading.append(...page.warnings.map((warning) => note("warning", warning)));
  for (const block of page.blocks) {
    const pair = [box(block, page), text(block)];
    for (const part of pair) {
      part.dataset.label = block.label;
      part.onpointerenter = part.onpointerleave = ({ type }) =>
        pair.forEach((each) => each.classList.toggle("chosen", type === "pointerenter"));
    }
    preview.append(pair[0]);
    reading.append(pair[1]);
  }
  return section;
}

export function forgetPages() {
  nearTheScreen.disconnect();
  document.querySelectorAll(".preview img").forEach((image) => URL.revokeObjectURL(image.src));
}

function element(name, properties) {
  return Object.assign(document.createElement(name), properties);
}

function note(className, textContent) {
  return element("p", { className, textContent, role: "note" });
}

function box({ bbox: [x0, y0, x1, y1], confidence }, { width, height }) {
  const view = element("div", { className: "box", title: confidence === null ? "" : `Confidence ${confidence}` });
  view.style.inset = [y0 / height, 1 - x1 / width, 1 - y1 / height, x0 / width].map((s) => `${100 * s}%`).join(" ");
  return view;
}

function text(block) {
  const view = element("div", { className: "block", dir: "auto", innerHTML: block.html }); // The service sanitised it.
  if (block.picture) view.prepend(element("img", { src: block.picture.url, alt: block.label }));
  return view;
}

async function loadImage({ isIntersecting, target: preview }) {
  if (!isIntersecting) return;
  nearTheScreen.unobserve(preview);
  const image = preview.querySelector("img");
  try {
    image.src = URL.createObjectURL(await (await call(preview.dataset.image)).blob());
  } catch (error) {
    image.alt = `This page cannot be shown: ${error.message}`;
  }
}
