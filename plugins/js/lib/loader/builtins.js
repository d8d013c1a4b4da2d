// The built-in modules, as a program sees them.

const { missing, unsupported } = require("../engine.js");

const { names, whole } = require("sandbox/public");
const ONLY_WITH_PREFIX = ["test", "test/reporters"];
/** The modules of which the library has a part. Its `v8` is for Node's own modules alone. */
const PARTIAL = ["crypto", "module", "perf_hooks", "tty"];

const loaded = new Map();

/** A built-in module's name without `node:`, or undefined if the specifier names none. */
function idOf(specifier) {
  const id = specifier.startsWith("node:") ? specifier.slice(5) : specifier;
  const isAllowed = id !== specifier || !ONLY_WITH_PREFIX.includes(id);
  return isAllowed && names.includes(id) ? id : undefined;
}

/** Adds each of Node's exports that a module lacks, as something that throws when it is used. */
function completed(id, exports) {
  for (const [name, outline] of Object.entries(require("sandbox/outlines")[id])) {
    if (name in exports) continue;
    const what = `${name} of node:${id}`;
    const get = (_, key) => {
      if (typeof key === "string") throw unsupported(what);
    };
    if (outline?.type === "function") exports[name] = missing(what);
    else exports[name] = outline?.type ? new Proxy({}, { get }) : outline;
  }
  return exports;
}

function load(id) {
  if (id === "process") return require("../process.js");
  if (whole.includes(id)) return require(id);
  return completed(id, PARTIAL.includes(id) ? require(id) : {});
}

/** A built-in module's exports, or undefined if the specifier names none. */
function find(specifier) {
  const id = idOf(specifier);
  if (id !== undefined && !loaded.has(id)) loaded.set(id, load(id));
  return loaded.get(id);
}

module.exports = { find, idOf, names: names.filter((id) => !ONLY_WITH_PREFIX.includes(id)) };
