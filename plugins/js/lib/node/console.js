// The global `console`. Plain printing goes straight to the descriptor until the program touches
// stdout, stderr or another method. From then on everything is done by Node's own console.

const { defineLazily, isLoaded, print } = require("../engine.js");
const process = require("../process.js");

const PRINTERS = { log: 1, info: 1, debug: 1, warn: 2, error: 2 };
const OTHERS =
  "assert clear count countReset dir dirxml group groupCollapsed groupEnd table time timeEnd timeLog trace";

let own;
function nodeConsole() {
  if (!own) {
    own = require("internal/console/global");
    // Node's methods print through `this.log` and its like, which a program may have replaced.
    for (const name of Object.keys(PRINTERS)) {
      printers[name] = own[name];
      own[name] = (...values) => console[name](...values);
    }
  }
  return own;
}

/** The line for some values, unless it needs Node's formatting. */
function plainLine(values) {
  if (values.length > 1 && typeof values[0] === "string" && values[0].includes("%")) return;
  let line = "";
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    const type = typeof value;
    if (value !== null && (type === "object" || type === "function")) return;
    const text = type === "bigint" ? `${value}n` : Object.is(value, -0) ? "-0" : String(value);
    line += index > 0 ? ` ${text}` : text;
  }
  return line;
}

const console = {};
const printers = {};
for (const [name, fd] of Object.entries(PRINTERS)) {
  console[name] = {
    [name](...values) {
      if (own || isLoaded("sandbox/streams") || "FORCE_COLOR" in process.env) {
        nodeConsole();
        return printers[name](...values);
      }
      print(fd, `${plainLine(values) ?? require("internal/util/inspect").format(...values)}\n`);
    },
  }[name];
}
for (const name of OTHERS.split(" ")) console[name] = (...values) => nodeConsole()[name](...values);
defineLazily(console, "Console", () => require("internal/console/constructor").Console, true);
Object.defineProperty(console, Symbol.toStringTag, { value: "console", configurable: true });

module.exports = console;
