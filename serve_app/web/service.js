// Calls to the service, which ask the user for a key or a password when one is needed.

const ASKING_FOR_THE_KEY = "This service needs its key.";
let key = sessionStorage.getItem("key") ?? "";

export class Refusal extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

export async function call(path, options = {}) {
  for (;;) {
    const response = await fetch(path, { ...options, headers: headers() });
    if (response.ok) return response;
    const { error } = await response.json().catch(() => ({}));
    if (response.status !== 401) throw new Refusal(error ?? { message: `The service answered ${response.status}.` });
    key = (await ask(key ? "That key is wrong." : ASKING_FOR_THE_KEY)).trim();
    sessionStorage.setItem("key", key);
  }
}

export async function submit(file, pictures, signal) {
  const body = new FormData();
  body.set("file", file);
  await call("v1/jobs/none", { signal }).catch(unless("not_found")); // For the key, before a long upload.
  for (;;) {
    try {
      return await (await call(`v1/jobs?pictures=${pictures}`, { method: "POST", body, signal })).json();
    } catch (error) {
      unless("password_required", "wrong_password")(error);
      body.set("password", await ask(error.message));
    }
  }
}

export function erase(id) {
  fetch(`v1/jobs/${id}`, { method: "DELETE", headers: headers(), keepalive: true }).catch(() => {});
}

export function unless(...codes) {
  return (error) => {
    if (!codes.includes(error.code)) throw error;
  };
}

function headers() {
  // A header holds bytes, so the key goes as its UTF-8.
  return key ? { "X-API-Key": String.fromCharCode(...new TextEncoder().encode(key)) } : {};
}

function ask(text) {
  const dialog = document.querySelector("#question");
  const input = dialog.querySelector("input");
  dialog.querySelector("span").textContent = text;
  dialog.returnValue = input.value = "";
  dialog.showModal();
  return new Promise((resolve, reject) => {
    const closed = () => (dialog.returnValue ? resolve(input.value) : reject(new Error(text)));
    dialog.addEventListener("close", closed, { once: true });
  });
}
