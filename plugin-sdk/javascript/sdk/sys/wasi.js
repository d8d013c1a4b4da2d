// Files inside the sandbox, over wasi:filesystem.

import { getEnvironment } from "wasi:cli/environment@0.2.12";
import { getDirectories } from "wasi:filesystem/preopens@0.2.12";

const CHUNK = 1 << 20;
const FOLLOW = { symlinkFollow: true };
const ERRORS = {
  "no-entry": ["ENOENT", "no such file or folder"],
  access: ["EACCES", "permission denied"],
  "not-permitted": ["EPERM", "it leads out of its mount"],
  "is-directory": ["EISDIR", "it is a folder, not a file"],
  "not-directory": ["ENOTDIR", "not a folder"],
  "read-only": ["EROFS", "it is read-only"],
  exist: ["EEXIST", "it already exists"],
};

let preopens;

/** Calls `action` with the preopened folder nearest to a path, and the path from there. */
function at(path, action) {
  if (typeof path !== "string") throw new TypeError(`a path is a string, and this is ${path}`);
  preopens ??= getDirectories()
    .map(([folder, name]) => [folder, name.replace(/\/?$/, "/")])
    .sort(([, a], [, b]) => b.length - a.length);
  const start = path.startsWith("/") ? "" : (new Map(getEnvironment()).get("PWD") ?? "");
  const whole = `/${start}/${path}`.replace(/\/+/g, "/");
  const [folder, name] = preopens.find(([, name]) => `${whole}/`.startsWith(name)) ?? [];
  try {
    if (!folder) throw { payload: "no-entry" };
    return action(folder, `./${whole.slice(name.length)}`);
  } catch (error) {
    if (typeof error.payload !== "string") throw error;
    const [code, text] = ERRORS[error.payload] ?? ["EIO", error.payload];
    throw Object.assign(new Error(`${path}: ${text}`), { code });
  }
}

/** Calls `action` with an open descriptor, which is closed afterwards. */
function opened(path, flags, action) {
  return at(path, (folder, rest) => {
    const file = folder.openAt(
      FOLLOW,
      rest,
      flags,
      flags.create ? { write: true } : { read: true },
    );
    try {
      return action(file);
    } finally {
      close(file);
    }
  });
}

const close = (resource) => resource[Symbol.dispose ?? Symbol.for("dispose")]();

export const read = (path) =>
  opened(path, {}, (file) => {
    // The first read fixes the size, so ask for the size after it.
    let [chunk] = file.read(BigInt(CHUNK), 0n);
    const bytes = new Uint8Array(Number(file.stat().size));
    for (let offset = 0; chunk.length > 0; [chunk] = file.read(BigInt(CHUNK), BigInt(offset))) {
      bytes.set(chunk, offset);
      offset += chunk.length;
    }
    return bytes;
  });

export const write = (path, bytes) =>
  opened(path, { create: true, truncate: true }, (file) => {
    for (let offset = 0; offset < bytes.length; ) {
      offset += Number(file.write(bytes.slice(offset, offset + CHUNK), BigInt(offset)));
    }
  });

export const list = (path) =>
  opened(path, { directory: true }, (folder) => {
    const [entries, names] = [folder.readDirectory(), []];
    const next = () => entries.readDirectoryEntry();
    for (let entry = next(); entry; entry = next()) names.push(entry.name);
    close(entries);
    return names.sort();
  });

export const makeFolder = (path) => at(path, (folder, rest) => folder.createDirectoryAt(rest));

export function stat(path) {
  try {
    const { type, size } = at(path, (folder, rest) => folder.statAt(FOLLOW, rest));
    return { folder: type === "directory", size: Number(size) };
  } catch (error) {
    if (error.code === "ENOENT") return null;
    throw error;
  }
}
