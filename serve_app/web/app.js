// Shows what the address names, which is a job or the list of them, and takes files.

import { $ } from "./dom.js";
import { dropped } from "./folders.js";
import { JobView } from "./job.js";
import { CHOOSE_A_FILE, dismiss, report } from "./notices.js";
import { showRecent } from "./recent.js";
import { upload } from "./upload.js";

const MAX_FILES = 200; // At once. More are work for the command, which can be stopped and go on later.
const NAMED_OTHERS = 3; // Enough to show what kind of file was left out.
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

// One file is opened. Several are shown in the list of recent jobs, as is one that another has followed.
function read(files) {
  if (files.length > MAX_FILES) {
    return report("", `That is over ${MAX_FILES} files, and none was sent. \`sunray read\` takes any number.`);
  }
  lastChosen = files;
  dismiss();
  if (files.length > 1 && view) location.hash = "";
  upload(files, $("pictures").checked, (id) => {
    if (files === lastChosen && files.length === 1) location.hash = `job=${id}`;
  });
}

async function readDropped(transfer) {
  try {
    const { files, others } = await dropped(transfer, MAX_FILES);
    if (!files.length) return report("", "There is no document in that folder.", CHOOSE_A_FILE);
    if (others.length && files.length <= MAX_FILES) {
      const more = others.length > NAMED_OTHERS ? ` and ${others.length - NAMED_OTHERS} more` : "";
      report(`Left out, as of no known kind: ${others.slice(0, NAMED_OTHERS).join(", ")}${more}.`, "");
    }
    read(files);
  } catch (error) {
    report("The folder cannot be read. ", error.message, CHOOSE_A_FILE);
  }
}

$("file").onchange = ({ target }) => {
  if (target.files.length) read([...target.files].map((file) => ({ name: file.name, file })));
  target.value = ""; // So that the same file can be chosen again.
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length) readDropped(event.dataTransfer);
};
addEventListener("jobdeleted", ({ detail: id }) => {
  if (id === view?.id) location.replace("#");
});
addEventListener("hashchange", showAddress);
history.scrollRestoration = "manual"; // The address has the page.
showAddress();
