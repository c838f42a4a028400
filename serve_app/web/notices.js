// What the page tells the user, or asks. All of it stays on screen however far the page is scrolled.

import { $, say } from "./dom.js";

export const CHOOSE_A_FILE = { label: "Choose a file", run: () => $("file").click() };

// The user closed a question or stopped an upload, which is no error.
export class Cancelled extends Error {}

const [message, action, dismissal] = $("problem").children;
let lastQuestion = Promise.resolve();

export function complain(text, wayOn) {
  message.textContent = text;
  action.textContent = wayOn.label;
  action.onclick = () => {
    dismiss();
    wayOn.run();
  };
  $("problem").hidden = false;
}

export function dismiss() {
  $("problem").hidden = true;
}

export function showWaiting(text) {
  say($("waiting"), text ?? "");
  $("waiting").hidden = !text;
}

// Questions take turns at the one dialog.
export function askSecret(text) {
  const answer = lastQuestion.then(() => showQuestion(text));
  lastQuestion = answer.catch(() => {});
  return answer;
}

function showQuestion(text) {
  const dialog = $("question");
  const input = dialog.querySelector("input");
  dialog.querySelector("span").textContent = text;
  dialog.returnValue = input.value = "";
  dialog.showModal();
  return new Promise((resolve, reject) => {
    dialog.onclose = () => (dialog.returnValue ? resolve(input.value) : reject(new Cancelled()));
  });
}

dismissal.onclick = dismiss;
