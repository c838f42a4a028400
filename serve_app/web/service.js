// Calls to the service, which ask the user for its key when one is needed.

import { askSecret, Cancelled } from "./notices.js";
import { load, save } from "./storage.js";

// During an outage: soon enough to miss little of a short one, and seldom enough not to add to a long one.
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 5000;
let key = load("sessionStorage", "key") ?? "";
let askingForKey = null;

export class Failure extends Error {
  // Without a code, the answer was not Sunray's: a proxy's, or Ray's 404 while the service starts, or none at all.
  constructor({ code, message, status }) {
    super(message);
    this.status = status;
    this.code = code;
    this.isOutage = !code || code === "unavailable" || code === "too_many_requests";
  }
}

// Resolves to the whole body, as a Blob.
export async function call(path, { asksForKey = true, ...options } = {}) {
  for (;;) {
    const sentKey = key;
    const { status, response } = await send(path, options);
    if (status < 300) return response;
    if (status !== 401 || !asksForKey) throw await failure(status, response);
    if (key === sentKey) await (askingForKey ??= askForKey().finally(() => (askingForKey = null)));
  }
}

export async function json(path, options) {
  return JSON.parse(await (await call(path, options)).text());
}

export async function erase(id) {
  await call(`v1/jobs/${id}`, { method: "DELETE" }).catch(unless("not_found"));
}

// Repeats `attempt` until no outage stops it.
export async function patiently(attempt, onOutage) {
  for (let ms = FIRST_RETRY_MS; ; ms = Math.min(2 * ms, LAST_RETRY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (!error.isOutage) throw error;
      onOutage?.(error);
    }
    await new Promise((resolve) => setTimeout(resolve, ms));
  }
}

export function unless(...codes) {
  return (error) => {
    if (!codes.includes(error.code)) throw error;
  };
}

// Not `fetch`, which cannot tell how much of an upload has gone.
function send(path, { method = "GET", body, headers = {}, signal, timeout = 0, onProgress }) {
  const request = new XMLHttpRequest();
  const abort = () => request.abort();
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw new Cancelled();
    request.open(method, path);
    Object.assign(request, { responseType: "blob", timeout });
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    // A header holds bytes, so the key goes as its UTF-8.
    if (key) request.setRequestHeader("X-API-Key", String.fromCharCode(...new TextEncoder().encode(key)));
    if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () => {
      if (signal?.aborted) reject(new Cancelled());
      else if (request.status) resolve(request);
      else reject(new Failure({ message: "The service cannot be reached." }));
    };
    signal?.addEventListener("abort", abort);
    request.send(body);
  }).finally(() => signal?.removeEventListener("abort", abort));
}

async function failure(status, body) {
  const { error } = await new Response(body).json().catch(() => ({}));
  return new Failure(error?.code ? error : { message: `The service answered ${status}.`, status });
}

export function hasKey() {
  return Boolean(key);
}

export async function askForKey(question = key ? "That key is wrong." : "This service needs its key.") {
  key = (await askSecret(question)).trim();
  save("sessionStorage", "key", key);
}
