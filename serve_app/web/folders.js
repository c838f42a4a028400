// The files that were dropped, with the documents of any folder among them.

import { $ } from "./dom.js";

const SUFFIXES = $("file").accept.split(",");
const HIDDEN = /^(\.|~\$)/; // `~$` begins the lock file that Office keeps beside an open document.

// Resolves to `files`, each a `name` and a `file`, and the names of the `others`. It stops once it has over `most`.
export async function dropped({ items }, most) {
  // A drop can be read only until the first `await`.
  const tops = [...items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const [files, others] = [[], []];
  for (const { entry, file } of tops) {
    if (!entry?.isDirectory) {
      if (file) files.push({ name: file.name, file });
      continue;
    }
    for await (const inner of walk(entry)) {
      const name = inner.fullPath.slice(1);
      if (!SUFFIXES.some((suffix) => name.toLowerCase().endsWith(suffix))) others.push(name);
      else files.push({ name, file: await new Promise((resolve, reject) => inner.file(resolve, reject)) });
      if (files.length > most) return { files, others };
    }
  }
  return { files, others };
}

async function* walk(folder) {
  const entries = (await entriesOf(folder)).filter(({ name }) => !HIDDEN.test(name));
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name, [], { numeric: true }))) {
    if (entry.isDirectory) yield* walk(entry);
    else yield entry;
  }
}

async function entriesOf(folder) {
  const [reader, entries] = [folder.createReader(), []];
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return entries;
    entries.push(...some);
  }
}
