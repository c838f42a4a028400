// This browser's jobs. The service lists none, so their ids and names are kept here.

import { $, button, element } from "./dom.js";
import { Cancelled, complain } from "./notices.js";
import { erase, json } from "./service.js";

const STORAGE = `jobs at ${location.pathname}`; // One host may serve several Sunrays.
const MAX_JOBS = 100; // Each costs a request when the list is shown.

export function nameOf(id) {
  return stored().find((job) => job.id === id)?.name ?? `Job ${id.slice(0, 8)}`;
}

export function remember(id, name) {
  const jobs = stored();
  if (!jobs.some((job) => job.id === id)) store([{ id, name, at: Date.now() }, ...jobs].slice(0, MAX_JOBS));
}

export function forget(id) {
  store(stored().filter((job) => job.id !== id));
}

export async function askToDelete(id) {
  if (!confirm(`Erase ${nameOf(id)}, and all that was read from it, from the service?`)) return;
  try {
    await erase(id);
  } catch (error) {
    if (error instanceof Cancelled) return;
    return complain(`The job was not deleted. ${error.message}`, { label: "Try again", run: () => askToDelete(id) });
  }
  forget(id);
  dispatchEvent(new CustomEvent("jobdeleted", { detail: id }));
}

export function summary({ status, pages_done, pages_total }) {
  if (status === "done") return pages_total === 1 ? "1 page" : `${pages_total} pages`;
  return status === "running" ? `${pages_done} of ${pages_total} pages read` : status;
}

export async function showRecent() {
  const jobs = stored();
  const rows = jobs.map(row);
  $("recent").querySelector("ul").replaceChildren(...rows);
  $("recent").hidden = !jobs.length;
  $("to-recent").hidden = !jobs.length;
  $("to-recent").textContent = `Recent (${jobs.length})`;
  for (const [index, { id }] of jobs.entries()) {
    if ($("home").hidden || !rows[index].isConnected) return;
    try {
      const status = await json(`v1/jobs/${id}`, { asksForKey: false });
      rows[index].querySelector("span").prepend(`${summary(status)} · `);
    } catch (error) {
      if (error.code === "not_found") forget(id);
      return; // The names are of use without their statuses.
    }
  }
}

function row({ id, name, at }) {
  const time = new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const link = element("a", { href: `#job=${id}`, title: name }, name);
  const details = element("span", { className: "faint" }, time);
  return element("li", {}, link, details, button("Delete", () => askToDelete(id)));
}

function stored() {
  return JSON.parse(localStorage.getItem(STORAGE) ?? "[]");
}

function store(jobs) {
  localStorage.setItem(STORAGE, JSON.stringify(jobs));
  showRecent();
}

addEventListener("storage", showRecent); // Another tab has changed the list.
