// The job on screen: follows its status, fetches its pages as they are read, and offers what can be done with it.

import { $, download, element, say } from "./dom.js";
import { Cancelled, CHOOSE_A_FILE, complain, dismiss, showWaiting } from "./notices.js";
import { PageList } from "./pages.js";
import { askToDelete, forget, hasEnded, nameOf, remember, summary } from "./recent.js";
import { askForKey, call, hasKey, json, patiently, unless } from "./service.js";
import { ValuesPanel } from "./values.js";

const POLL_MS = 400;
const ENDED_POLL_MS = 30_000; // Only to learn that the job has expired.
const TIMEOUT_MS = 20_000; // A status or a page takes milliseconds, so after this the service counts as out of reach.
const PAGES_AT_ONCE = 4; // Of a browser's six connections to a host, this leaves two for images.

export class JobView {
  #closing = new AbortController();
  #polling = { signal: this.#closing.signal, timeout: TIMEOUT_MS };
  #failedEarly = new Set(); // Pages that failed before the job's end, and so may have been read again since.
  #wake = () => {};
  #wasFound = false;
  #name;
  #path;
  #pages;
  #values;

  constructor(id, firstPage) {
    this.id = id;
    this.#setName(null);
    this.#path = `v1/jobs/${id}`;
    const job = { id, path: this.#path, signal: this.#closing.signal, check: () => this.#wake() };
    this.#pages = new PageList(job, firstPage);
    this.#values = new ValuesPanel({ ...job, name: () => this.#name }, this.#pages);
    $("delete").onclick = () => askToDelete(id, this.#name);
    $("retry").onclick = () => this.#act($("retry"), "The pages are not being read again.", () => this.#retry());
    for (const button of $("downloads").querySelectorAll("button")) {
      button.onclick = () => this.#act(button, "The download failed.", () => this.#download(button.dataset));
    }
    this.#values.offer(false);
    this.#showNoJob("opening");
    this.#follow();
  }

  close() {
    this.#closing.abort();
    this.#pages.close();
    showWaiting(null);
  }

  #setName(given) {
    this.#name = nameOf(this.id) || given || `Job ${this.id.slice(0, 8)}`;
    $("name").textContent = $("name").title = this.#name;
    document.title = `${this.#name} · Sunray`;
  }

  async #follow() {
    const onOutage = (error) => showWaiting(`${error.message} The job is kept, and this page keeps trying.`);
    try {
      for (;;) {
        const woken = new Promise((resolve) => (this.#wake = resolve));
        const status = await patiently(() => this.#update(), onOutage);
        setTimeout(this.#wake, hasEnded(status) ? ENDED_POLL_MS : POLL_MS);
        await woken;
      }
    } catch (error) {
      if (!this.#closing.signal.aborted) this.#stop(error);
    }
  }

  async #update() {
    const status = await json(this.#path, this.#polling);
    if (!this.#wasFound) this.#setName(status.name);
    this.#wasFound = true;
    remember(this.id, this.#name);
    showWaiting(status.waiting_for && `The job is waiting, and will go on by itself: ${status.waiting_for}`);
    this.#pages.setCount(status.page_count);
    this.#show(status);
    await this.#fetchPages(status);
    return status;
  }

  async #fetchPages(status) {
    const wanted = [...this.#pages.missing(), ...(hasEnded(status) ? this.#failedEarly : [])];
    if (status.error && !status.pages_done) return wanted.forEach((number) => this.#pages.leaveOut(number));
    while (wanted.length && (hasEnded(status) || this.#pages.shown < status.pages_done)) {
      const centre = Math.min(this.#pages.current, status.pages_done); // What the user is looking at comes first.
      wanted.sort((a, b) => Math.abs(a - centre) - Math.abs(b - centre));
      await Promise.all(wanted.splice(0, PAGES_AT_ONCE).map((number) => this.#fetchPage(number, status)));
    }
  }

  async #fetchPage(number, status) {
    try {
      const page = await json(`${this.#path}/pages/${number}`, this.#polling);
      this.#pages.show(page);
      if (page.error && !hasEnded(status)) this.#failedEarly.add(number);
      else this.#failedEarly.delete(number);
    } catch (error) {
      const isLeftOut = error.code === "not_found" && status.pages_total < status.page_count;
      if (isLeftOut) this.#pages.leaveOut(number);
      else unless("not_ready")(error);
    }
  }

  #show(status) {
    const isNewlyFailed = status.error && $("status").textContent !== summary(status);
    if (isNewlyFailed) complain(`The job failed. ${status.error}`, CHOOSE_A_FILE);
    say($("status"), summary(status));
    Object.assign($("progress"), { hidden: hasEnded(status), value: status.pages_done / status.pages_total });
    $("downloads").hidden = status.status !== "done";
    this.#values.offer(status.status === "done");
    $("retry").hidden = !(hasEnded(status) && status.pages_failed);
    say($("retry"), `Retry ${status.pages_failed} failed`);
    $("delete").hidden = false;
    say($("delete"), hasEnded(status) ? "Delete" : "Cancel");
  }

  #showNoJob(text) {
    say($("status"), text);
    for (const id of ["progress", "downloads", "retry", "delete"]) $(id).hidden = true;
  }

  // The pages that are on screen stay, to be read and copied.
  #stop(error) {
    showWaiting(null);
    if (error.code === "not_found" && hasKey() && !this.#wasFound) {
      this.#showNoJob("not found");
      const tryAnother = async () => {
        await askForKey("Which key was the file sent with?").catch(() => {});
        this.#follow();
      };
      complain("This job is gone, or was sent with another key.", { label: "Enter another key", run: tryAnother });
    } else if (error.code === "not_found") {
      forget(this.id);
      this.#showNoJob("gone");
      this.#pages.missing().forEach((number) => this.#pages.leaveOut(number));
      complain("This job has expired or was deleted. Send the file again to have it read anew.", CHOOSE_A_FILE);
    } else if (error instanceof Cancelled) {
      this.#showNoJob("locked");
      const unlock = () => {
        showWaiting(null);
        this.#follow();
      };
      showWaiting("The job is kept, and can be opened with the key.");
      $("waiting").append(element("button", { onclick: unlock }, "Enter the key"));
    } else {
      this.#showNoJob("stopped");
      complain(`The job cannot be shown. ${error.message}`, { label: "Try again", run: () => this.#follow() });
    }
  }

  async #act(button, failed, action) {
    button.disabled = true;
    dismiss();
    try {
      await action();
    } catch (error) {
      if (!(error instanceof Cancelled)) {
        complain(`${failed} ${error.message}`, { label: "Try again", run: () => this.#act(button, failed, action) });
      }
      this.#wake(); // The job may be gone.
    }
    button.disabled = false;
  }

  async #retry() {
    await call(`${this.#path}/retry`, { method: "POST" });
    this.#pages.failed().forEach((number) => this.#failedEarly.add(number));
    this.#wake();
  }

  async #download({ format, suffix }) {
    download(await call(`${this.#path}/result?format=${format}`), this.#name, suffix);
    $("downloads").open = false;
  }
}

document.addEventListener("click", ({ target }) => {
  if (!$("downloads").contains(target)) $("downloads").open = false;
});
