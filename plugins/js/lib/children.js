// Starts other programs. A name that is no granted command is left to the shell, which has the
// usual utilities and runs scripts.

const { system, unsupported } = require("./engine.js");
const files = require("./files.js");

const STREAMS = ["stdin", "stdout", "stderr"];

/** Ends of pipes and a process are all descriptors. */
function close(fd) {
  system("close", [fd]);
}

/** How a process ended, as Node reports it. `signal` is the one that it was sent, if any. */
function ending(fd, signal) {
  const { outcome, status } = system("wait", [fd]);
  close(fd);
  return outcome === "cancelled"
    ? { status: null, signal: signal ?? "SIGKILL" }
    : { status, signal: null };
}

function startThroughShell(request, stdio) {
  const inShell = (script, args) =>
    JSON.stringify({ ...request, program: "sh", name: "sh", args: ["-c", script, ...args] });
  const search = system("start", [
    inShell('command -v "$0"', [request.program]),
    [null, null, null],
  ]);
  if (ending(search).status !== 0) throw "ENOENT";
  return system("start", [inShell('"$0" "$@"', [request.program, ...request.args]), stdio]);
}

function startProgram({ file, args, cwd, envPairs }, stdio) {
  const folder = files.absolute(cwd || ".");
  const command = file.replace(/^(\/usr(\/local)?)?\/bin\//, "");
  const request = {
    program: command.includes("/") ? files.resolve(folder, command) : command,
    name: args[0],
    args: args.slice(1).map((arg) => `${arg}`.toWellFormed()),
    env: Object.fromEntries(envPairs.map((pair) => pair.toWellFormed().split(/=(.*)/s, 2))),
    folder: files.realPath(folder),
  };
  try {
    return system("start", [JSON.stringify(request), stdio]);
  } catch (code) {
    if (code !== "ENOEXEC" && (code !== "ENOENT" || command.includes("/"))) throw code;
    return startThroughShell(request, stdio);
  }
}

/** The `stdio` option as three entries, each with a `type` and perhaps an `fd`. */
function stdioOf(option) {
  const given = typeof option === "string" ? [option, option, option] : option;
  if (given.slice(3).some((choice) => choice && choice !== "ignore")) {
    throw unsupported("a channel between processes, or any descriptor past stderr,");
  }
  return STREAMS.map((name, index) => {
    const choice = given[index] ?? "pipe";
    if (choice === "pipe" || choice === "overlapped") return { type: "pipe" };
    if (choice === "ignore") return { type: "ignore" };
    const fd = choice === "inherit" ? index : (choice.fd ?? choice);
    if (typeof fd !== "number") throw unsupported(`${choice} as a child's ${name}`);
    return { type: "fd", fd };
  });
}

/** Starts a process. Returns its descriptor as `fd`, and this side's ends of its `pipes`. */
function start(options, stdio) {
  const pipes = [];
  const given = stdio.map(({ type, fd = null }, index) => {
    if (type !== "pipe") return fd;
    const [reader, writer] = system("pipe");
    pipes[index] = index === 0 ? writer : reader;
    return index === 0 ? reader : writer;
  });
  try {
    return { fd: startProgram(options, given), pipes };
  } catch (code) {
    pipes.forEach(close);
    throw code;
  } finally {
    for (const index in pipes) close(given[index]);
  }
}

module.exports = { close, ending, start, stdioOf };
