// Values by a schema, beside the pages. Only a service with an extractor has the panel.

import { csv } from "./csv.js";
import { $, download, element, say, withCode } from "./dom.js";
import { Cancelled } from "./notices.js";
import { requestFor } from "./schema.js";
import { call } from "./service.js";
import { load, save } from "./storage.js";

const FIELDS = ["fields", "instructions"]; // The next document is mostly asked the same.
const STATUSES = { found: "", doubted: "in doubt", not_found: "not printed" };
const answers = new Map(); // By job, for as long as the page is open.

export class ValuesPanel {
  #job;
  #pages;

  constructor(job, pages) {
    this.#job = job;
    this.#pages = pages;
    $("ask").onsubmit = (event) => {
      event.preventDefault();
      this.#ask();
    };
    $("show-values").onclick = () => pages.keepingPlace(toggle);
    $("find").disabled = false;
    this.#tell("");
    this.#show(answers.get(job.id));
  }

  // Values can be had only from a job that is done.
  offer(isDone) {
    const isOffered = isDone && $("job").dataset.hasExtractor === "true";
    $("show-values").hidden = !isOffered;
    this.#pages.keepingPlace(() => ($("values").hidden = !(isOffered && isOpen())));
  }

  async #ask() {
    const { id, path, signal } = this.#job;
    FIELDS.forEach((name) => save("localStorage", name, $(name).value));
    $("find").disabled = true;
    this.#tell("Asking the model…");
    try {
      const body = new Blob([requestFor($("fields").value, $("instructions").value)], { type: "application/json" });
      const file = await call(`${path}/extract`, { method: "POST", body, signal });
      answers.set(id, { file, ...parsed(await file.text()) });
      if (signal.aborted) return;
      this.#tell("");
      this.#show(answers.get(id));
    } catch (error) {
      if (signal.aborted) return;
      this.#tell(error instanceof Cancelled ? "" : `That did not work. ${error.message}`, "error");
    }
    $("find").disabled = false;
  }

  #tell(text, className = "faint") {
    Object.assign($("asking"), { className, hidden: !text }).replaceChildren(...withCode(text));
  }

  #show(answer) {
    this.#pages.cite(null);
    $("answer").hidden = !answer;
    $("fields-and-instructions").open = !answer;
    if (!answer) return;
    const { file, values, warnings } = answer;
    const toCheck = values.filter(({ status }) => STATUSES[status]).length;
    say($("value-count"), `${values.length} ${values.length === 1 ? "value" : "values"}, ${toCheck} to check`);
    $("value-list").replaceChildren();
    for (const value of values) $("value-list").append(this.#row(value));
    const notes = warnings.map((text) => element("p", { className: "warning" }, ...withCode(text)));
    $("value-warnings").replaceChildren(...notes);
    $("save-json").onclick = () => download(file, this.#job.name(), ".values.json");
    $("save-csv").onclick = () => download(new Blob([table(values)]), this.#job.name(), ".values.csv");
  }

  #row(value) {
    const { field, shown, status, page } = value;
    const remark = [STATUSES[status], page && `page ${page}`].filter(Boolean).join(" · ");
    const row = element(
      page ? "button" : "div",
      { className: `value ${status ?? ""}` },
      element("span", { className: "faint" }, field),
      element("small", {}, remark),
      element("strong", { dir: "auto" }, shown ?? element("span", { className: "faint" }, "none given")),
    );
    if (page) {
      row.onclick = () => {
        $("value-list").querySelector("[aria-current]")?.removeAttribute("aria-current");
        row.ariaCurrent = "true";
        this.#pages.cite(value);
      };
    }
    return element("li", {}, row);
  }
}

// Each value of an answer with its citation. A number keeps its digits, of which JavaScript's own hold only 15.
function parsed(text) {
  const { citations, warnings } = JSON.parse(text);
  const exact = (_, value, context) => (typeof value === "number" ? (context?.source ?? value) : value);
  const cited = new Map(citations.map((citation) => [citation.path, citation]));
  const values = leaves(JSON.parse(text, exact).data, "", "").map((leaf) => ({ ...cited.get(leaf.path), ...leaf }));
  return { values, warnings };
}

// `path` is a JSON Pointer. `field` is the same for people, who count from 1.
function leaves(value, path, field) {
  const entries = value && typeof value === "object" ? Object.entries(value) : null;
  if (!entries?.length) return [{ path, field, shown: entries || value === null ? null : String(value) }];
  return entries.flatMap(([key, inner]) => {
    const name = Array.isArray(value) ? `${field} ${Number(key) + 1}` : `${field}${field && " › "}${key}`;
    return leaves(inner, `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`, name.trim());
  });
}

function table(values) {
  const rows = values.map(({ field, shown, status, page, text }) => [field, shown, status, page, text]);
  return csv([["field", "value", "status", "page", "printed"], ...rows]);
}

function isOpen() {
  return $("show-values").ariaExpanded === "true";
}

function toggle() {
  $("show-values").ariaExpanded = String(!isOpen());
  $("values").hidden = !isOpen();
  if (isOpen()) $("fields").focus({ preventScroll: true });
}

for (const name of FIELDS) $(name).value = load("localStorage", name) ?? "";
