// Marks, in a block's text, the words that a notice or a citation quotes.

import { element } from "./dom.js";

const LINES = "p, li, td, th, div, pre, caption, h1, h2, h3, h4, h5, h6";
const MAX_MATCHES = 500; // Of one quotation in one block. A full page has fewer words.
const TOO_CLOSE = 0.4; // In lines or cells. A match within this of the nearest may as well be the one, so it is marked.
const FEW_LINES = 3; // In a block with fewer, a place is better known, and so a distance counts for more.
// A match that these would carry on is part of a longer word or number, as 9.00 is of 19.00.
const RUNS_IN = /([\p{L}\p{N}]|\d[.,])$/u;
const RUNS_ON = /^([\p{L}\p{N}]|[.,]\d)/u;

// Gives the `<mark>`s, which are several if the words cross tags. `bbox` tells equal words apart, as far as it can.
export function markWords(content, words, bbox, block, className) {
  const { text, places } = textOf(content);
  let matches = find(text, words);
  if (matches.length > 1 && bbox && String(bbox) !== String(block.bbox)) {
    const distances = matches.map(([start, end]) => {
      const cell = places[start].node.parentElement.closest("td, th");
      const isRtl = content.dir === "rtl";
      return cell ? fromCell(bbox, block, isRtl, cell) : fromText(bbox, block, isRtl, (start + end) / 2 / text.length);
    });
    const nearest = Math.min(...distances);
    matches = matches.filter((_, index) => !(distances[index] > nearest + TOO_CLOSE));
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

// In lines. `along` is the share of the block's text that comes before the match.
function fromText([x0, y0, x1, y1], { bbox: [left, top, right, bottom] }, isRtl, along) {
  const across = ((x0 + x1) / 2 - left) / (right - left);
  const lines = (bottom - top) / (y1 - y0);
  const distance = Math.abs(along * lines - (y0 - top) / (y1 - y0) - (isRtl ? 1 - across : across));
  return distance * Math.max(FEW_LINES / lines, 1);
}

// In rows and columns.
function fromCell([x0, y0, x1, y1], { bbox: [left, top, right, bottom], rows, columns }, isRtl, cell) {
  const { cells, rowIndex } = cell.parentElement;
  const column = isRtl ? cells.length - 1 - cell.cellIndex : cell.cellIndex;
  const down = placeAmong(cell.closest("table").rows.length, rows, top, bottom, (y0 + y1) / 2);
  const across = placeAmong(cells.length, columns, left, right, (x0 + x1) / 2);
  return Math.abs(down - rowIndex) + Math.abs(across - column);
}

// Which of `count` rows or columns has a point. Without their `edges`, they are taken to be equal.
function placeAmong(count, edges, start, end, point) {
  if (edges?.length !== count) return ((point - start) / (end - start)) * count - 0.5;
  const gaps = edges.map(([from, to]) => Math.max(from - point, point - to));
  return gaps.indexOf(Math.min(...gaps));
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
