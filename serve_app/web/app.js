import { forgetPages, pageView } from "./page.js";
import { call, erase, submit, unless } from "./service.js";

const $ = (id) => document.getElementById(id);
const POLL_MS = 400;
const DOWNLOAD_MS = 60_000; // For the browser to save a download, before its memory is freed.
let current = null;

async function read(file) {
  leave();
  const mine = (current = { name: file.name, stopping: new AbortController() });
  const { signal } = mine.stopping;
  $("welcome").hidden = true;
  $("progress").hidden = false;
  $("progress").removeAttribute("value");
  $("status").textContent = `Sending ${file.name}`;
  try {
    const job = await submit(file, $("pictures").checked, signal);
    mine.id = job.id;
    let warned = 0;
    for (let number = 1; number <= job.page_count; number++) {
      $("status").textContent = `${file.name}: reading page ${number} of ${job.page_count}`;
      const page = await whenRead(job.id, number, signal);
      warned += Boolean(page.error || page.warnings.length);
      $("pages").append(pageView(page, `v1/jobs/${job.id}/pages/${number}/image`));
      $("progress").value = number / job.page_count;
    }
    while (!(await hasEnded(job.id, signal))) await pause();
    $("status").textContent = `${file.name}: ${job.page_count} page(s)${warned ? `, ${warned} in doubt` : ""}`;
    $("downloads").hidden = false;
  } catch (error) {
    if (signal.aborted) return;
    $("status").textContent = file.name;
    $("welcome").hidden = $("pages").hasChildNodes();
    complain(error);
  }
  $("progress").hidden = true;
}

async function whenRead(id, number, signal) {
  for (;;) {
    const response = await patiently(`v1/jobs/${id}/pages/${number}`, signal);
    if (response) return response.json();
    await hasEnded(id, signal);
    await pause();
  }
}

async function hasEnded(id, signal) {
  const job = await (await patiently(`v1/jobs/${id}`, signal))?.json();
  if (job?.error) throw new Error(job.error);
  return job?.status === "done";
}

// Resolves to undefined while the service is busy or restarting. The job outlasts that, so the caller asks again.
function patiently(path, signal) {
  return call(path, { signal }).catch((error) => {
    if (signal.aborted) throw error;
    if (error.code) unless("not_ready", "too_many_requests", "unavailable")(error);
  });
}

function pause() {
  return new Promise((resolve) => setTimeout(resolve, POLL_MS));
}

async function download(button) {
  const { id, name } = current;
  button.disabled = true;
  try {
    const response = await call(`v1/jobs/${id}/result?format=${button.dataset.format}`);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await response.blob());
    link.download = `${name.replace(/\.[^.]*$/, "")}${button.dataset.suffix}`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_MS);
  } catch (error) {
    complain(error);
  }
  button.disabled = false;
}

function complain(error) {
  $("problem").textContent = error.message;
  $("problem").hidden = false;
}

function leave() {
  current?.stopping.abort();
  if (current?.id) erase(current.id);
  current = null;
  forgetPages();
  $("pages").replaceChildren();
  $("status").textContent = "";
  $("problem").hidden = $("downloads").hidden = $("progress").hidden = true;
  $("welcome").hidden = false;
}

$("file").onchange = ({ target }) => {
  if (target.files.length) read(target.files[0]);
  target.value = ""; // So that the same file can be chosen again.
};
$("downloads").onclick = ({ target }) => {
  if (target.dataset.format) download(target);
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  const { files } = event.dataTransfer;
  if (files.length === 1) read(files[0]);
  else if (files.length) complain(new Error("Drop one file at a time. The `sunray read` command takes folders."));
};
addEventListener("pagehide", leave);
