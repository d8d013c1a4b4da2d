// Stack traces in V8's format. They have the program's frames, and none of the library's.

const { isLoaded } = require("./engine.js");
const files = require("./files.js");

/** A frame, as `Error.prepareStackTrace` is given it. */
class CallSite {
  #name;
  #file;
  #line;
  #column;
  #constructs;

  constructor(name, file, line, column, constructs) {
    this.#name = name === "<eval>" ? "" : name;
    this.#file = file;
    this.#line = line;
    this.#column =
      line === 1 ? Math.max(1, column - (files.firstLineShifts.get(file) ?? 0)) : column;
    this.#constructs = constructs;
  }

  getFileName = () => this.#file;
  getScriptNameOrSourceURL = () => this.#file;
  getLineNumber = () => this.#line;
  getColumnNumber = () => this.#column;
  getFunctionName = () => this.#name || null;
  isConstructor = () => this.#constructs;

  toString() {
    const place = `${this.#file}:${this.#line}:${this.#column}`;
    return this.#name ? `${this.#constructs ? "new " : ""}${this.#name} (${place})` : place;
  }
}

// The engine knows no more of a frame.
const UNKNOWN = {
  getThis: undefined,
  getFunction: undefined,
  getEvalOrigin: undefined,
  getTypeName: null,
  getMethodName: null,
  getPromiseIndex: null,
  isAsync: false,
  isEval: false,
  isNative: false,
  isPromiseAll: false,
  isToplevel: true,
};
for (const [name, value] of Object.entries(UNKNOWN)) CallSite.prototype[name] = () => value;

/** The value of an error's `stack`. `frames` has the five arguments of each CallSite in turn. */
function formatStack(error, frames) {
  const sites = [];
  for (let at = 0; at < frames.length; at += 5)
    sites.push(new CallSite(...frames.slice(at, at + 5)));
  if (isLoaded("internal/errors")) {
    return require("internal/errors").prepareStackTraceCallback(globalThis, error, sites);
  }
  if (typeof Error.prepareStackTrace === "function") return Error.prepareStackTrace(error, sites);
  return [Error.prototype.toString.call(error), ...sites].join("\n    at ");
}

/** The program's innermost frame. */
function caller() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = 1;
  Error.prepareStackTrace = (_, sites) => sites[0];
  const site = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return site;
}

module.exports = { caller, formatStack };
