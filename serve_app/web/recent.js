// This browser's jobs. A service may list none, so their ids and names are kept here.

import { $, button, element, say } from "./dom.js";
import { Cancelled, complain } from "./notices.js";
import { erase, hasKey, json } from "./service.js";
import { load, save } from "./storage.js";

const STORAGE = `jobs at ${location.pathname}`; // One host may serve several Sunrays.
const MAX_JOBS = 1000; // Five of the largest drops, in about a fiftieth of what a browser will store.
const POLL_MS = 1000;
const ENDED_POLL_MS = 30_000; // Only to learn that a job has gone.
const TIMEOUT_MS = 20_000; // A status takes milliseconds.
const rows = new Map(); // By id. They are kept, so that a change to the list does not take the keyboard's focus.
let wake = () => {};

export function nameOf(id) {
  return stored().find((job) => job.id === id)?.name;
}

export function remember(id, name) {
  const jobs = stored();
  if (!jobs.some((job) => job.id === id)) store([{ id, name, at: Date.now() }, ...jobs].slice(0, MAX_JOBS));
}

export function forget(id) {
  store(stored().filter((job) => job.id !== id));
}

export async function askToDelete(id, name) {
  if (!confirm(`Erase ${name}, and all that was read from it, from the service?`)) return;
  try {
    await erase(id);
  } catch (error) {
    if (error instanceof Cancelled) return;
    const again = { label: "Try again", run: () => askToDelete(id, name) };
    return complain(`The job was not deleted. ${error.message}`, again);
  }
  forget(id);
  dispatchEvent(new CustomEvent("jobdeleted", { detail: id }));
}

export function hasEnded({ status }) {
  return status === "done" || status === "failed";
}

export function summary({ status, pages_done, pages_total }) {
  if (status === "done") return pages_total === 1 ? "1 page" : `${pages_total} pages`;
  return status === "running" ? `${pages_done} of ${pages_total} pages read` : status;
}

export function showRecent() {
  rows.forEach((row) => (row.dueAt = 0));
  showList();
}

function showList() {
  const jobs = stored();
  const ids = new Set(jobs.map((job) => job.id));
  for (const [id, row] of rows) {
    if (ids.has(id)) continue;
    row.item.remove();
    rows.delete(id);
  }
  for (const job of jobs.toReversed().filter(({ id }) => !rows.has(id))) {
    rows.set(job.id, new Row(job));
    $("recent").querySelector("ul").prepend(rows.get(job.id).item);
  }
  $("recent").hidden = $("to-recent").hidden = !jobs.length;
  $("to-recent").textContent = `Recent (${jobs.length})`;
  wake();
}

class Row {
  dueAt = 0;
  #status = element("span", {});
  #button = button("Delete");
  #job;

  constructor(job) {
    this.#job = job;
    const time = new Date(job.at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const link = element("a", { href: `#job=${job.id}`, title: job.name }, job.name);
    this.item = element("li", {}, link, element("span", { className: "faint" }, this.#status, time), this.#button);
    this.#button.onclick = () => askToDelete(job.id, job.name);
  }

  // Each costs a request, so those that are over a screen away wait.
  get isDue() {
    if ($("home").hidden || document.hidden || this.dueAt > Date.now()) return false;
    return Math.abs(this.item.getBoundingClientRect().top) < 2 * innerHeight;
  }

  async update() {
    const { id, name } = this.#job;
    this.dueAt = Date.now() + ENDED_POLL_MS;
    try {
      const status = await json(`v1/jobs/${id}`, { asksForKey: false, timeout: TIMEOUT_MS });
      const failed = status.status === "done" && status.pages_failed ? `, ${status.pages_failed} failed` : "";
      this.#show(summary(status) + failed, "Delete", () => askToDelete(id, name));
      if (!hasEnded(status)) this.dueAt = Date.now() + POLL_MS;
    } catch (error) {
      if (error.isOutage) this.dueAt = Date.now() + POLL_MS;
      if (error.code !== "not_found") return; // The name is of use without its status.
      // The service does not tell one key whether another has a job.
      if (hasKey()) this.#show("gone, or sent with another key", "Forget", () => forget(id));
      else forget(id);
    }
  }

  #show(status, label, onclick) {
    say(this.#status, `${status} · `);
    say(this.#button, label);
    this.#button.onclick = onclick;
  }
}

async function followStatuses() {
  for (;;) {
    const woken = new Promise((resolve) => (wake = resolve));
    for (const row of [...rows.values()].reverse()) if (row.isDue) await row.update();
    setTimeout(wake, POLL_MS);
    await woken;
  }
}

function stored() {
  return JSON.parse(load("localStorage", STORAGE) ?? "[]");
}

function store(jobs) {
  save("localStorage", STORAGE, JSON.stringify(jobs));
  showList();
}

addEventListener("storage", showList); // Another tab has changed the list.
followStatuses();
