// Shows what the address names, which is a job or the list of them, and takes files.

import { $ } from "./dom.js";
import { JobView } from "./job.js";
import { Cancelled, CHOOSE_A_FILE, complain, dismiss } from "./notices.js";
import { showRecent } from "./recent.js";
import { upload } from "./upload.js";

let view = null;
let lastChosen = null;

function showAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const id = address.get("job")?.replace(/\W/g, ""); // It goes into paths.
  view?.close();
  dismiss();
  $("home").hidden = Boolean(id);
  $("job").hidden = !id;
  document.title = "Sunray";
  view = id ? new JobView(id, Number(address.get("page")) || 1) : null;
  showRecent();
}

async function read(file) {
  lastChosen = file;
  dismiss();
  try {
    const id = await upload(file, $("pictures").checked);
    if (file === lastChosen) location.hash = `job=${id}`; // An earlier file is in the list of recent jobs.
  } catch (error) {
    if (error instanceof Cancelled) return;
    const wayOn = error.isOutage ? { label: "Send it again", run: () => read(file) } : CHOOSE_A_FILE;
    complain(`${shortened(file.name)} was not read. ${error.message}`, wayOn);
  }
}

function shortened(name) {
  return name.replace(/^(.{30}).{2,}(.{10})$/u, "$1…$2");
}

$("file").onchange = ({ target }) => {
  if (target.files.length) read(target.files[0]);
  target.value = ""; // So that the same file can be chosen again.
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  const { files } = event.dataTransfer;
  if (files.length === 1) read(files[0]);
  else if (files.length) complain("Drop one file at a time. The `sunray read` command takes folders.", CHOOSE_A_FILE);
};
addEventListener("jobdeleted", ({ detail: id }) => {
  if (id === view?.id) location.replace("#");
});
addEventListener("hashchange", showAddress);
history.scrollRestoration = "manual"; // The address has the page.
showAddress();
