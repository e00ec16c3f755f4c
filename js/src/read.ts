// Reads the bytes at a URL, in Node or in a browser.

import { SgcError } from "./error.js";

/** The bytes, or undefined if there is no such file. */
export async function readIfThere(url: URL, init?: RequestInit): Promise<Uint8Array | undefined> {
  try {
    if (url.protocol === "file:") {
      // An import of this module would stop a bundler that builds for browsers.
      const fs = process.getBuiltinModule("node:fs");
      return fs.existsSync(url) ? await fs.promises.readFile(url) : undefined;
    }
    const response = await fetch(url, init);
    if (response.status === 404) return undefined;
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    throw new SgcError("io", `cannot read ${url}: ${cause}`, { cause });
  }
}

export async function read(url: URL, init?: RequestInit): Promise<Uint8Array> {
  const bytes = await readIfThere(url, init);
  if (!bytes) throw new SgcError("io", `cannot read ${url}: there is no such file`);
  return bytes;
}

/** A string is a path in Node, and an address relative to the page in a browser. */
export function locate(place: string | URL): URL {
  if (place instanceof URL || /^(https?|file|blob|data):/.test(place)) return new URL(place);
  if (globalThis.location) return new URL(place, globalThis.location.href);
  return process.getBuiltinModule("node:url").pathToFileURL(place);
}
