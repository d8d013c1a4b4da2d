// What happens to an exception that nothing caught.

const { isLoaded, print, system } = require("./engine.js");
const files = require("./files.js");
const process = require("./process.js");

/** The line that an error's first frame names, with a mark under its column. */
function excerpt(error) {
  const place = /\n {4}at (?:.*? \()?(.+?):(\d+):(\d+)\)?$/m.exec(error?.stack);
  if (!place) return "";
  const [, file, line, column] = place;
  const source = files.unsaved.get(file) ?? (files.kind(file) && files.readSource(file));
  const text = source?.split("\n")[line - 1];
  if (!text || text.length > 300) return "";
  return `${file}:${line}\n${text}\n${text.slice(0, column - 1).replace(/[^\t]/g, " ")}^\n\n`;
}

/** Prints an exception, and ends the program with it. */
function die(error, status) {
  let summary = "an exception that cannot be printed";
  try {
    const { inspect } = require("internal/util/inspect");
    const isError = error instanceof Error;
    summary = isError ? `${error}` : `Uncaught ${inspect(error)}`;
    if (isError && error.code === "ERR_UNSUPPORTED") summary = error.message;
    print(2, isError ? `${excerpt(error)}${inspect(error)}\n` : `${summary}\n`);
  } catch {
    print(2, `${summary}\n`);
  }
  system("exit", [status & 255, summary.slice(0, 2000).toWellFormed()]);
}

/** Gives an exception to the program's handlers. If it has none, this does not return. */
function uncaught(error, fromPromise = false) {
  const origin = fromPromise ? "unhandledRejection" : "uncaughtException";
  let isHandled;
  try {
    process.emit("uncaughtExceptionMonitor", error, origin);
    isHandled = process.emit("uncaughtException", error, origin);
  } catch (second) {
    die(second, 7);
  }
  if (isHandled) {
    if (isLoaded("internal/async_hooks")) require("internal/async_hooks").clearAsyncIdStack();
    return;
  }
  if (!process._exiting) {
    process._exiting = true;
    process.exitCode = 1;
    try {
      process.emit("exit", 1);
    } catch {
      // The first exception is the one to report.
    }
  }
  die(error, process.exitCode || 1);
}

module.exports = { uncaught };
