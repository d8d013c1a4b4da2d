// The `process` object. It becomes an EventEmitter, and gets its streams, only when they are used.

const { defineLazily, missing, print, system, unsupported } = require("./engine.js");
const files = require("./files.js");

const VERSION = "20.20.2";

const started = system("now");
const variables = {};
let umask = 0o022;
let exitCode;

function setVariable(_, name, value) {
  const text = `${value}`;
  if (name === "TZ" && !/^(|:?(Etc\/)?(UTC|GMT)0?)$/.test(text)) {
    throw unsupported(`the time zone ${text}, or any but UTC,`);
  }
  variables[name] = text;
  return true;
}

function hrtime(earlier) {
  const nanoseconds = system("now") - (earlier ? earlier[0] * 1e9 + earlier[1] : 0);
  return [Math.floor(nanoseconds / 1e9), nanoseconds % 1e9];
}
hrtime.bigint = () => BigInt(system("now"));

const prototype = {};
const process = {
  __proto__: prototype,
  title: "node",
  version: `v${VERSION}`,
  versions: { node: VERSION, quickjs: "0.18.0" },
  release: { name: "node", lts: "Iron" },
  features: { inspector: false, tls: false, require_module: true, typescript: "transform" },
  config: { variables: {} },
  arch: "wasm32",
  platform: "linux",
  pid: 2,
  ppid: 1,
  argv0: "node",
  execPath: "/usr/bin/node",
  argv: [],
  execArgv: [],
  env: new Proxy(variables, { set: setVariable }),
  _exiting: false,
  hrtime,
  uptime: () => (system("now") - started) / 1e9,
  cwd: () => files.cwd,
  getuid: () => 0,
  geteuid: () => 0,
  getgid: () => 0,
  getegid: () => 0,
  getgroups: () => [0],
  abort: () => system("exit", [134, null]),
  reallyExit: (status) => system("exit", [status & 255, null]),
  _rawDebug: (...values) => print(2, `${require("node:util").format(...values)}\n`),
  getBuiltinModule: (id) => require("./loader/builtins.js").find(id),

  get exitCode() {
    return exitCode;
  },

  set exitCode(code) {
    const status = typeof code === "string" && code !== "" && !Number.isNaN(+code) ? +code : code;
    if (code !== undefined && code !== null && !Number.isInteger(status)) {
      require("internal/validators").validateInteger(status, "code");
    }
    exitCode = status ?? undefined;
  },

  exit(...args) {
    if (args[0] !== undefined) process.exitCode = args[0];
    if (!process._exiting) {
      process._exiting = true;
      if (Object.hasOwn(process, "_events")) process.emit("exit", exitCode ?? 0);
    }
    process.reallyExit(exitCode ?? 0);
  },

  chdir(folder) {
    require("internal/validators").validateString(folder, "directory");
    try {
      const real = files.realPath(files.absolute(folder));
      if (files.kind(real) !== "folder") throw "ENOTDIR";
      files.cwd = real;
    } catch (code) {
      throw require("./system-error.js")(code, "chdir", files.cwd, folder);
    }
  },

  umask(mask) {
    const before = umask;
    if (mask !== undefined) umask = require("internal/validators").parseFileMode(mask, "mask");
    return before;
  },

  loadEnvFile(path = ".env") {
    const text = require("node:fs").readFileSync(path, "utf8");
    for (const [name, value] of Object.entries(require("node:util").parseEnv(text))) {
      process.env[name] ??= value;
    }
  },
};

for (const name of ["binding", "cpuUsage", "dlopen", "kill", "memoryUsage", "resourceUsage"]) {
  process[name] = missing(`process.${name}`);
}
Object.defineProperty(process, Symbol.toStringTag, { value: "process", writable: true });
for (const name of ["stdin", "stdout", "stderr"]) {
  defineLazily(process, name, () => require("./streams.js")[name](), true);
}
defineLazily(process, "nextTick", () => require("./ticks.js").nextTick, true);
defineLazily(process, "emitWarning", () => require("./warnings.js"), true);

// Loading node:events replaces this prototype: see `loaded` in main.js.
const EMITTER = `addListener emit eventNames getMaxListeners listenerCount listeners off on once
prependListener prependOnceListener rawListeners removeAllListeners removeListener setMaxListeners`;
for (const name of EMITTER.replace("\n", " ").split(" ")) {
  prototype[name] = (...args) => require("node:events").prototype[name].apply(process, args);
}

module.exports = process;
