// The files that the caller mounted, and the writable /out and /tmp. Every error names its path, and
// has Node's `code` for it, such as ENOENT. In Node, as in a plugin's own tests, these are real files.

import * as sys from "#sys";

/** Reads a whole file. @type {(path: string) => Uint8Array} */
export const read = sys.read;

/** The names in a folder, sorted. @type {(path: string) => string[]} */
export const list = sys.list;

/** A path's kind and size, or null. @type {(path: string) => { folder: boolean, size: number } | null} */
export const stat = sys.stat;

/** The encodings that a file's first two bytes can name. `TextDecoder` drops the mark. */
const MARKS = { "255,254": "utf-16le", "254,255": "utf-16be" };

/** Reads UTF-8, or UTF-16 with a byte order mark, with CRLF as LF. @param {string} path */
export function readText(path) {
  const bytes = read(path);
  const decoder = new TextDecoder(MARKS[bytes.subarray(0, 2).join()] ?? "utf-8", { fatal: true });
  let text;
  try {
    text = decoder.decode(bytes).replaceAll("\r\n", "\n");
  } catch {
    const cause = "the file is not UTF-8, or UTF-16 with a byte order mark";
    throw new Error(`${path}: ${cause}; save it as UTF-8, uncompressed`);
  }
  if (text.includes("\r")) {
    const cause = "a carriage return (CR) has no line feed after it";
    throw new Error(`${path}: ${cause}; end lines with LF or CRLF`);
  }
  return text;
}

/** The lines of such a file, without their ends. @param {string} path */
export function readLines(path) {
  const lines = readText(path).split("\n");
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

/** Writes a whole file. Its folder must exist. @param {string} path @param {string | Uint8Array} data */
export function write(path, data) {
  if (typeof data !== "string" && !(data instanceof Uint8Array)) {
    throw new TypeError(`${path}: only a string or a Uint8Array can be written`);
  }
  sys.write(path, typeof data === "string" ? new TextEncoder().encode(data) : data);
}

/** Makes a folder, and any above it that are missing. @param {string} path */
export function makeFolder(path) {
  const folder = path.replace(/\/+$/, "");
  if (folder === "" || stat(folder)?.folder) return;
  makeFolder(folder.replace(/[^/]*$/, ""));
  sys.makeFolder(folder);
}
