// Mends the plugin's engine, which has no ICU, before the author's code runs. What depends on
// Unicode's tables or on a locale then gives Node's result, or an error that says it cannot.

import { intl, methods, unsupported } from "./locale.js";

function define(object, name, value) {
  Object.defineProperty(object, name, { value, writable: true, configurable: true });
}

/** A pattern with each property escape spelt out, from the table that build.js put before the bundle. */
function spelledOut(source, flags) {
  let depth = 0;
  return source.replace(/\\[pP]\{[\w=]+\}|\\.|[[\]]/gs, (token) => {
    // Only with the flag v do classes nest.
    if (token === "[") depth = flags.includes("v") ? depth + 1 : 1;
    if (token === "]") depth = Math.max(depth - 1, 0);
    const ranges = globalThis.fumehoodProperties[token];
    if (ranges === undefined) return token;
    return depth > 0 && !flags.includes("v") ? ranges : `[${ranges}]`;
  });
}

/** Makes a regular expression. The bundler has turned each literal with a property into such a call. */
function construct(Native, [source, flags], target) {
  const hasProperty =
    typeof source === "string" && /[uv]/.test(flags ?? "") && /\\[pP]\{/.test(source);
  if (!hasProperty) return Reflect.construct(Native, [source, flags], target);
  const made = Reflect.construct(Native, [spelledOut(source, flags), flags], target);
  define(made, "source", source);
  return made;
}

const Mended = new Proxy(RegExp, {
  construct,
  apply: (Native, _, args) => construct(Native, args, Native),
});
define(RegExp.prototype, "constructor", Mended);
define(globalThis, "RegExp", Mended);

const FINAL_SIGMA = /(?<=\p{Cased}\p{Case_Ignorable}*)Σ(?!\p{Case_Ignorable}*\p{Cased})/gu;
const plainLowerCase = String.prototype.toLowerCase;
define(String.prototype, "toLowerCase", function toLowerCase() {
  const text = `${this}`;
  return plainLowerCase.call(text.includes("Σ") ? text.replace(FINAL_SIGMA, "ς") : text);
});

define(String.prototype, "normalize", function normalize() {
  if (/[\x80-\uffff]/.test(this))
    throw unsupported("normalizing or collating text that is not ASCII");
  return `${this}`;
});

for (const name of ["toString", "toTimeString"]) {
  const plain = Date.prototype[name];
  define(Date.prototype, name, function withZone() {
    return plain.call(this).replace("(UTC)", "(Coordinated Universal Time)");
  });
}

for (const [type, own] of Object.entries(methods)) {
  for (const [name, method] of Object.entries(own))
    define(globalThis[type].prototype, name, method);
}
define(Object.getPrototypeOf(Uint8Array.prototype), "toLocaleString", methods.Array.toLocaleString);
define(globalThis, "Intl", intl);
