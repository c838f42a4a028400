// Sends files one after another, and shows how far they have got. Whatever is on screen stays there meanwhile.

import { $, button, element } from "./dom.js";
import { askSecret, Cancelled, CHOOSE_A_FILE, report } from "./notices.js";
import { remember } from "./recent.js";
import { call, erase, Failure, json, unless } from "./service.js";

const MAX_NAME = 500; // Characters. The service takes no more.
const TOO_LARGE = 413; // From a proxy, which gives no reason.
let unfinished = 0;

// Each of `files` is a `name` and a `file`. `onJob` is called with the id of each new job.
export function upload(files, pictures, onJob) {
  return sendAll(files.map(({ name, file }) => request(name, file, pictures)), onJob);
}

// It is sent again just as it was, so that the service can give the job that it may have made already.
function request(path, file, pictures) {
  const name = [...path].slice(-MAX_NAME).join(""); // Its end tells a text file's kind.
  const body = new FormData();
  body.set("file", file);
  const headers = { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
  return { name, url: `v1/jobs?${new URLSearchParams({ name, pictures })}`, body, headers };
}

async function sendAll(requests, onJob) {
  const row = new ProgressRow();
  unfinished++;
  for (const [index, each] of requests.entries()) {
    row.begin(requests.length > 1 ? `${index + 1} of ${requests.length}: ${each.name}` : each.name);
    try {
      const id = await send(each, row);
      if (id) onJob(id);
    } catch (error) {
      if (row.isCancelled || error instanceof Cancelled) break;
      const rest = error.isOutage ? requests.slice(index) : [each]; // An outage would stop the others too.
      const again = { label: `Send ${rest.length > 1 ? "them" : "it"} again`, run: () => sendAll(rest, onJob) };
      const verb = rest.length > 1 ? `and ${rest.length - 1} more were` : "was";
      report(`${shortened(each.name)} ${verb} not read. `, error.message, error.isOutage ? again : CHOOSE_A_FILE);
      if (error.isOutage) break;
    }
    if (row.isCancelled) break;
  }
  unfinished--;
  row.remove();
}

// Resolves to the new job's id, or to nothing if the user gave up on the file.
async function send(each, row) {
  // For the key, before a long upload.
  await call("v1/jobs/none", { signal: row.signal }).catch(unless("not_found"));
  const id = await submit(each, row);
  if (id && row.isCancelled) return erase(id).catch(() => remember(id, each.name));
  if (id) remember(id, each.name);
  return id;
}

async function submit({ name, url, body, headers }, row) {
  const options = { method: "POST", body, headers, signal: row.signal, onProgress: (share) => row.show(share) };
  for (;;) {
    try {
      return (await json(url, options)).id;
    } catch (error) {
      if (error.isOutage && !error.code && (!error.status || error.status === TOO_LARGE)) {
        throw new Failure({ message: "The upload was cut off. The connection broke, or the file is too large." });
      }
      unless("password_required", "wrong_password")(error);
      if (row.isCancelled) return null;
      row.show(0);
      const password = await askSecret(error.message, name).catch(() => null);
      if (password === null) return null;
      body.set("password", password);
    }
  }
}

class ProgressRow {
  isCancelled = false;
  #stopping = new AbortController();
  signal = this.#stopping.signal;
  #label = element("span", {});
  #progress = element("progress", { ariaLabel: "Sent" });
  #row = element("p", { className: "upload" }, this.#label, this.#progress, button("Cancel", () => this.#cancel()));

  begin(name) {
    this.#label.textContent = `Sending ${name}`;
    this.#progress.removeAttribute("value");
    if (!this.#row.isConnected) $("notices").append(this.#row);
  }

  show(share) {
    this.#progress.value = share;
  }

  remove() {
    this.#row.remove();
  }

  #cancel() {
    this.isCancelled = true;
    this.remove();
    // Once the whole file has gone, the service makes a job whether or not we listen. It can be erased only by its id.
    if (this.#progress.value < 1) this.#stopping.abort();
  }
}

function shortened(name) {
  return name.replace(/^(.{20}).{2,}(.{30})$/u, "$1…$2");
}

addEventListener("beforeunload", (event) => {
  if (unfinished) event.preventDefault();
});
