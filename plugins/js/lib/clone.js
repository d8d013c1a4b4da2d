// `structuredClone`.

const { native } = require("./engine.js");

const ERRORS = { EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

function refusal(message) {
  const { DOMException } = require("internal/per_context/domexception");
  return new DOMException(message, "DataCloneError");
}

/** A copy of an object, as yet without the values that it holds. */
function shell(value, kind, copy) {
  switch (kind) {
    case "Object":
      return {};
    case "Array":
      return new Array(value.length);
    case "Map":
    case "Set":
      return new globalThis[kind]();
    case "Date":
      return new Date(Date.prototype.getTime.call(value));
    case "RegExp":
      return new RegExp(value.source, value.flags);
    case "Boolean":
    case "Number":
    case "String":
    case "BigInt":
      return Object(globalThis[kind].prototype.valueOf.call(value));
    case "ArrayBuffer":
      if (value.detached) throw refusal("An ArrayBuffer is detached and could not be cloned.");
      return value.slice(0);
    case "SharedArrayBuffer":
      return value;
    case "DataView":
      return new DataView(copy(value.buffer), value.byteOffset, value.byteLength);
    case "Error": {
      const message = Object.hasOwn(value, "message") ? `${value.message}` : undefined;
      const error = new (Object.hasOwn(ERRORS, value.name) ? ERRORS[value.name] : Error)(message);
      error.stack = value.stack;
      return error;
    }
  }
  if (!ArrayBuffer.isView(value)) {
    throw refusal(`${typeof value === "function" ? value : `#<${kind}>`} could not be cloned.`);
  }
  return new globalThis[kind](copy(value.buffer), value.byteOffset, value.length);
}

function structuredClone(...args) {
  if (args.length === 0) throw new (require("internal/errors").codes.ERR_MISSING_ARGS)("value");
  const copies = new Map();

  function copy(value) {
    if (typeof value === "symbol") throw refusal(`${value.toString()} could not be cloned.`);
    const kind = native.classOf(value);
    if (kind === undefined) return value;
    if (copies.has(value)) return copies.get(value);
    const result = shell(value, kind, copy);
    copies.set(value, result);
    const define = (key, enumerable) => {
      Object.defineProperty(result, key, {
        value: copy(value[key]),
        enumerable,
        writable: true,
        configurable: true,
      });
    };
    if (kind === "Map") for (const [key, item] of value) result.set(copy(key), copy(item));
    if (kind === "Set") for (const item of value) result.add(copy(item));
    if (kind === "Error" && Object.hasOwn(value, "cause")) define("cause", false);
    if (kind === "Object" || kind === "Array")
      for (const key of Object.keys(value)) define(key, true);
    return result;
  }

  const result = copy(args[0]);
  for (const buffer of args[1]?.transfer ?? []) buffer.transfer();
  return result;
}

module.exports = { structuredClone };
