// The first script to run. c/native.c calls it with `native` and `hooks`, which engine.js describes.
// It loads each module of the library when that is first required, so a program pays for what it uses.

const modules = new Map();
modules.set("sandbox/native", { exports: { native, hooks, isLoaded: (id) => modules.has(id) } });

/** The built-in functions that Node's modules use, copied so that a program cannot change them. */
let primordials;

function nodeArguments() {
  if (!primordials) {
    primordials = { __proto__: null };
    native.library("internal/per_context/primordials")({}, null, null, null, null, primordials);
  }
  return [require("./process.js"), require("./bindings/index.js"), primordials];
}

function require(id) {
  const known = modules.get(id);
  if (known) return known.exports;
  const define = native.library(id);
  const rest = define?.length > 3 ? nodeArguments() : [];
  const module = { exports: {} };
  modules.set(id, module);
  try {
    if (define) define.call(module.exports, module.exports, require, module, ...rest);
    else module.exports = require("./stand-ins.js")(id);
  } catch (error) {
    modules.delete(id);
    throw error;
  }
  hooks.loaded?.(id, module.exports);
  return module.exports;
}

require("./main.js");
