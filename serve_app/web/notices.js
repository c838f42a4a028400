// What the page tells the user, or asks. All of it stays on screen however far the page is scrolled.

import { $, button, element, withCode } from "./dom.js";

export const CHOOSE_A_FILE = { label: "Choose a file", run: () => $("file").click() };

// The user closed a question or stopped an upload, which is no error.
export class Cancelled extends Error {}

let lastQuestion = Promise.resolve();
let waitingFor = null;

// About what is on screen, so it goes when that does.
export function complain(text, wayOn) {
  dismiss();
  report("", text, wayOn).id = "problem";
}

export function dismiss() {
  $("problem")?.remove();
}

// Stays until the user has dealt with it. `subject` may hold a file's name, and so is shown as it is.
export function report(subject, text, wayOn) {
  const row = element("p", { className: "problem", role: "alert" }, element("span", {}, subject, ...withCode(text)));
  const goOn = () => {
    row.remove();
    wayOn.run();
  };
  if (wayOn) row.append(button(wayOn.label, goOn));
  row.append(element("button", { ariaLabel: "Dismiss", onclick: () => row.remove() }, "×"));
  $("problems").prepend(row);
  return row;
}

export function showWaiting(text) {
  if (text !== waitingFor) $("waiting").replaceChildren(element("span", {}, ...withCode(text ?? "")));
  waitingFor = text;
  $("waiting").hidden = !text;
}

// Questions take turns at the one dialog.
export function askSecret(text, subject = "") {
  const answer = lastQuestion.then(() => showQuestion(text, subject));
  lastQuestion = answer.catch(() => {});
  return answer;
}

function showQuestion(text, subject) {
  const dialog = $("question");
  const input = dialog.querySelector("input");
  dialog.querySelector("strong").textContent = subject;
  dialog.querySelector("span").textContent = text;
  dialog.returnValue = input.value = "";
  dialog.showModal();
  return new Promise((resolve, reject) => {
    dialog.onclose = () => (dialog.returnValue ? resolve(input.value) : reject(new Cancelled()));
  });
}

$("dismiss-all").onclick = () => $("problems").replaceChildren();
