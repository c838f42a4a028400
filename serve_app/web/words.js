// Marks, in a block's text, the words that a notice or a citation quotes.

import { element } from "./dom.js";

const LINES = "p, li, td, th, div, pre, caption, h1, h2, h3, h4, h5, h6";
const MAX_MATCHES = 500; // Of one quotation in one block. A full page has fewer words.
const ROW_WEIGHT = 100; // In a table the row decides, and then the column.
// A match that these would carry on is part of a longer word or number, as 9.00 is of 19.00.
const RUNS_IN = /([\p{L}\p{N}]|\d[.,])$/u;
const RUNS_ON = /^([\p{L}\p{N}]|[.,]\d)/u;

// Gives the `<mark>`s, which are several if the words cross tags. `bbox` tells equal words apart.
export function markWords(content, words, bbox, blockBox, className) {
  const { text, places } = textOf(content);
  const matches = find(text, words);
  const hasOwnBox = bbox && String(bbox) !== String(blockBox);
  if (hasOwnBox && matches.length > 1) {
    const box = sharesOf(bbox, blockBox, content.dir === "rtl");
    const distance = ([start, end]) => distanceOf(box, places[start].node, (start + end) / 2 / text.length);
    matches.sort((a, b) => distance(a) - distance(b)).splice(1);
  }
  return wrap(matches.flatMap(([start, end]) => places.slice(start, end).filter(Boolean)), className);
}

// The text in plain characters, as a block's `text` has ² for a raised 2, and the place of each in the document.
function textOf(content) {
  const walker = document.createTreeWalker(content, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  let [text, line] = ["", null];
  const places = [];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const ownLine = node.parentElement.closest(LINES);
    if (node.nodeName === "BR" || ownLine !== line) {
      text += " ";
      places.push(null);
    }
    line = ownLine;
    for (let offset = 0; offset < (node.data?.length ?? 0); offset++) {
      const plain = node.data[offset].normalize("NFKD");
      text += plain;
      places.push(...Array(plain.length).fill({ node, offset }));
    }
  }
  return { text, places };
}

// The start and end of each match: of whole words if there are any. Spaces count for nothing.
function find(text, words) {
  const wanted = words.normalize("NFKD").replace(/\s/g, "");
  const indexes = [...text.matchAll(/\S/g)].map((match) => match.index);
  const solid = text.replace(/\s/g, "");
  const matches = [];
  let at = wanted ? solid.indexOf(wanted) : -1;
  for (; at >= 0 && matches.length < MAX_MATCHES; at = solid.indexOf(wanted, at + 1)) {
    matches.push([indexes[at], indexes[at + wanted.length - 1] + 1]);
  }
  const isWhole = ([start, end]) =>
    !RUNS_IN.test(text.slice(Math.max(start - 2, 0), start)) && !RUNS_ON.test(text.slice(end, end + 2));
  return matches.some(isWhole) ? matches.filter(isWhole) : matches;
}

function sharesOf([x0, y0, x1, y1], [left, top, right, bottom], isRightToLeft) {
  const across = ((x0 + x1) / 2 - left) / (right - left);
  const height = (y1 - y0) / (bottom - top);
  return { across: isRightToLeft ? 1 - across : across, top: (y0 - top) / (bottom - top), height };
}

// How far a match is from a box. `along` is the share of the block's text that comes before it.
function distanceOf({ across, top, height }, node, along) {
  const cell = node.parentElement.closest("td, th");
  if (!cell) return Math.abs(along - (top + across * height));
  const [inner, table] = [cell, cell.closest("table")].map((part) => part.getBoundingClientRect());
  const down = (cell.parentElement.rowIndex + 0.5) / cell.closest("table").rows.length;
  const share = (inner.left + inner.width / 2 - table.left) / table.width;
  const isRightToLeft = Boolean(cell.closest("[dir=rtl]"));
  return ROW_WEIGHT * Math.abs(down - (top + height / 2)) + Math.abs((isRightToLeft ? 1 - share : share) - across);
}

// From the end, since a mark splits its text node and so moves what follows it.
function wrap(places, className) {
  const runs = [];
  for (const { node, offset } of places) {
    const last = runs.at(-1);
    if (last?.node === node && offset <= last.end) last.end = Math.max(last.end, offset + 1);
    else runs.push({ node, start: offset, end: offset + 1 });
  }
  const marks = runs.reverse().map(({ node, start, end }) => {
    const [range, mark] = [new Range(), element("mark", { className })];
    range.setStart(node, start);
    range.setEnd(node, end);
    range.surroundContents(mark);
    return mark;
  });
  return marks.reverse();
}
