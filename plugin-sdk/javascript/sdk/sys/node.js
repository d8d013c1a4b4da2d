// Files outside the sandbox, for a plugin's own tests.

import { readdirSync, statSync } from "node:fs";

export { mkdirSync as makeFolder, readFileSync as read, writeFileSync as write } from "node:fs";

export const list = (path) => readdirSync(path).sort();

export function stat(path) {
  const found = statSync(path, { throwIfNoEntry: false });
  return found ? { folder: found.isDirectory(), size: found.size } : null;
}
