// Runs what the tool's input or the command line asks for, to its end.

const { hooks, print, system } = require("./engine.js");
const files = require("./files.js");
const process = require("./process.js");
const loop = require("./loop.js");
const { options, takeOptions } = require("./options.js");
require("./globals.js");

const USAGE = `Usage: node [options] [FILE | -e CODE | -p CODE | -] [arguments]
       node --test [options] [FILE | FOLDER | GLOB]...

FILE is JavaScript or TypeScript, as an ES module or CommonJS. Types are removed, and not checked.
Options: ${Object.keys(options).join(" ")}
`;

hooks.formatStack = (error, frames) => require("./stack.js").formatStack(error, frames);
hooks.parseDate = (text) => require("./dates.js")(text);
hooks.resolveImport = (specifier, parent) => require("./loader/esm.js").resolve(specifier, parent);
hooks.loaded = (id, exports) => {
  if (id === "events") {
    Object.setPrototypeOf(process, Object.create(exports.prototype));
    exports.call(process);
  } else if (id === "internal/console/global") {
    exports[require("internal/console/constructor").kBindStreamsLazy](process);
  } else if (id === "internal/util/debuglog") {
    exports.initializeDebugEnv(process.env.NODE_DEBUG);
  } else if (id === "internal/process/task_queues") {
    require("./ticks.js");
  }
};

function refuse(message) {
  print(2, `node: ${message}\n`);
  process.reallyExit(9);
}

function readCommandLine([name, ...args]) {
  if (name === "npm" || name === "npx") return () => require("./npm.js")[name](args);
  try {
    const inherited = process.env.NODE_OPTIONS?.split(" ").filter(Boolean) ?? [];
    takeOptions(inherited);
    if (inherited.length > 0) throw `${inherited[0]} is not allowed in NODE_OPTIONS`;
    process.execArgv = takeOptions(args);
    if (options["--print"] && options["--eval"] === undefined) {
      options["--eval"] = args.shift();
      takeOptions(args);
    }
    // Unlike Node 20, this also takes options after the paths of tests, rather than as more paths.
    for (let at = 0; options["--test"] && at < args.length; at++) {
      const rest = args.splice(at);
      process.execArgv.push(...takeOptions(rest));
      args.push(...rest);
    }
  } catch (message) {
    refuse(message);
  }
  for (const path of options["--env-file"]) process.loadEnvFile(path);

  if (options["--help"]) return () => print(1, USAGE);
  if (options["--version"]) return () => print(1, `${process.version}\n`);
  process.argv.push(...args);
  if (options["--test"]) return () => require("./tests.js").run(args);
  if (options["--eval"] !== undefined) return (entry) => entry.runText(options["--eval"], "[eval]");
  if (args.length === 0 || args[0] === "-")
    return (entry) => entry.runText(files.readRest(0), "[stdin]");
  return (entry) => entry.runFile(args[0]);
}

function readToolInput({ code, file, args }) {
  process.argv.push(file ?? "[eval]", ...args);
  return (entry) => (file === null ? entry.runText(code, "[eval]", true) : entry.runFile(file));
}

const entry = require("./loader/entry.js");
// The program may replace this with a mock.
const { exit } = process;
loop.call(() => {
  const [task, variables, mounts] = system("task");
  files.mounts = mounts;
  for (const [name, value] of variables) process.env[name] = value;
  files.cwd = files.resolve("/", process.env.PWD ?? files.cwd);
  process.argv.push(process.execPath);
  const start = task.commandLine ? readCommandLine(task.commandLine) : readToolInput(task);
  entry.afterPreloading(() => start(entry));
});
do {
  loop.run();
  if (Object.hasOwn(process, "_events"))
    loop.call(() => process.emit("beforeExit", process.exitCode ?? 0));
} while (loop.isAlive());
if (entry.isUnfinished() && process.exitCode === undefined) {
  print(2, "node: a top-level await never ended\n");
  process.exitCode = 13;
}
loop.call(exit);
system("exit", [(process.exitCode ?? 0) & 255, null]);
