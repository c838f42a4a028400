// Sends a file, and shows how far it has got. Whatever is on screen stays there meanwhile.

import { $, button, element } from "./dom.js";
import { askSecret, Cancelled } from "./notices.js";
import { call, erase, Failure, json, unless } from "./service.js";
import { forget, remember } from "./recent.js";

// Resolves to the new job's id.
export async function upload(file, pictures) {
  const stopping = new AbortController();
  const progress = element("progress", { ariaLabel: "Sent" });
  const cancel = button("Cancel", () => {
    cancel.disabled = true;
    // Once the whole file has gone, the service makes a job whether or not we listen. It can be erased only by its id.
    if (progress.value < 1) stopping.abort();
  });
  const row = element("p", { className: "upload" }, element("span", {}, `Sending ${file.name}`), progress, cancel);
  $("notices").append(row);
  try {
    const options = { signal: stopping.signal, onProgress: (share) => (progress.value = share) };
    const { id } = await submit(file, pictures, options);
    remember(id, file.name);
    if (!cancel.disabled) return id;
    await erase(id);
    forget(id);
    throw new Cancelled();
  } catch (error) {
    throw cancel.disabled ? new Cancelled() : error;
  } finally {
    row.remove();
  }
}

async function submit(file, pictures, options) {
  const body = new FormData();
  body.set("file", file);
  // For the key, before a long upload.
  await call("v1/jobs/none", { signal: options.signal }).catch(unless("not_found"));
  for (;;) {
    try {
      return await json(`v1/jobs?pictures=${pictures}`, { method: "POST", body, ...options });
    } catch (error) {
      if (error.isOutage && !error.code) {
        throw new Failure({ message: "The upload was cut off. The connection broke, or the file is too large." });
      }
      unless("password_required", "wrong_password")(error);
      body.set("password", await askSecret(error.message));
    }
  }
}

addEventListener("beforeunload", (event) => {
  if (document.querySelector(".upload")) event.preventDefault();
});
