// Node's globals. Each is loaded when it is first read.

const { defineLazily, missing, unsupported } = require("./engine.js");
const process = require("./process.js");

/** The globals that a module exports under the same names. */
const EXPORTED = {
  buffer: ["Buffer", "atob", "btoa"],
  timers: [
    "setTimeout",
    "setInterval",
    "setImmediate",
    "clearTimeout",
    "clearInterval",
    "clearImmediate",
  ],
  perf_hooks: ["performance"],
  "internal/abort_controller": ["AbortController", "AbortSignal"],
  "internal/blob": ["Blob"],
  "internal/encoding": ["TextDecoder", "TextEncoder"],
  "internal/event_target": ["CustomEvent", "Event", "EventTarget"],
  "internal/per_context/domexception": ["DOMException"],
  "internal/process/task_queues": ["queueMicrotask"],
  "internal/url": ["URL", "URLSearchParams"],
  "sandbox/clone": ["structuredClone"],
  "stream/web": [
    "ReadableStream",
    "TransformStream",
    "WritableStream",
    "TextDecoderStream",
    "TextEncoderStream",
  ],
};

const MISSING = [
  "BroadcastChannel",
  "File",
  "FormData",
  "Headers",
  "MessageChannel",
  "Request",
  "Response",
];

/** The methods that depend on a locale. The engine's own would give other results than Node's. */
const LOCALE_METHODS = {
  Array: ["toLocaleString"],
  BigInt: ["toLocaleString"],
  Date: ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"],
  Number: ["toLocaleString"],
  String: ["localeCompare", "toLocaleLowerCase", "toLocaleUpperCase"],
};

function define(object, name, value) {
  Object.defineProperty(object, name, { value, writable: true, configurable: true });
}

/** The engine's own functions, which Node's are built on. */
module.exports = { atob, btoa, enqueueMicrotask: queueMicrotask };

for (const id in EXPORTED) {
  for (const name of EXPORTED[id]) defineLazily(globalThis, name, () => require(id)[name]);
}
for (const name of MISSING) define(globalThis, name, missing(name));
for (const type in LOCALE_METHODS) {
  for (const name of LOCALE_METHODS[type]) {
    define(globalThis[type].prototype, name, function localized(...args) {
      return require("sandbox/locale").methods[type][name].apply(this, args);
    });
  }
}
define(
  Object.getPrototypeOf(Uint8Array.prototype),
  "toLocaleString",
  Array.prototype.toLocaleString,
);

// The engine keeps no last match, and these would be undefined without a word.
const refuseLastMatch = { get: missing("the last match, as in RegExp.$1,"), configurable: true };
for (const name of [
  "lastMatch",
  "lastParen",
  "leftContext",
  "rightContext",
  "input",
  ..."123456789&",
]) {
  Object.defineProperty(RegExp, name.length === 1 ? `$${name}` : name, refuseLastMatch);
}

define(globalThis, "global", globalThis);
define(globalThis, "process", process);
define(globalThis, "console", require("./node/console.js"));
define(globalThis, "Atomics", { store: missing("Atomics"), wait: missing("Atomics") });
define(globalThis, "fetch", () => Promise.reject(unsupported("fetch")));
defineLazily(globalThis, "Intl", () => require("sandbox/locale").intl);
defineLazily(globalThis, "crypto", () => require("node:crypto").webcrypto);
