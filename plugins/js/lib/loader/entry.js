// Starts the program: a file, or text that came from the command line, stdin or the tool's input.

const { defineLazily, native } = require("../engine.js");
const files = require("../files.js");
const loop = require("../loop.js");
const { options } = require("../options.js");
const process = require("../process.js");

/** How many ES modules that the command line named are still waiting. */
let waiting = 0;

/** The built-in modules that code from no file can use without requiring them. */
const AT_HAND = [
  "assert",
  "child_process",
  "crypto",
  "events",
  "fs",
  "os",
  "path",
  "readline",
  "stream",
  "url",
  "util",
];

/** Waits for a module that `native.runModule` has begun, and then calls `next`. */
function follow([ended], next) {
  waiting++;
  const succeed = () => {
    waiting--;
    if (next) loop.defer(next);
  };
  ended.then(succeed, (error) => {
    waiting--;
    require("../uncaught.js").uncaught(error, true);
  });
  // In Node a module runs as a microtask, so the others come before any tick.
  loop.runMicrotasks();
}

/** Loads what `--require` and `--import` name, and then calls `start`. */
function afterPreloading(start) {
  // These ask for TypeScript, which is built in.
  const isNeeded = (specifier) => !/^(tsx|ts-node)(\/|$)/.test(specifier);
  const from = `${files.cwd}/[preload]`;
  if (options["--test"]) return start();
  for (const specifier of options["--require"].filter(isNeeded)) {
    require("./commonjs.js").createRequire(from)(specifier);
  }
  const imports = options["--import"].filter(isNeeded);
  const next = () => {
    if (imports.length === 0) return start();
    follow(native.runModule(require("./esm.js").resolve(imports.shift(), from)), next);
  };
  next();
}

function runFile(given) {
  const Module = require("./commonjs.js");
  process.argv[1] = files.resolve(files.cwd, given);
  const path = Module._resolveFilename(process.argv[1]);
  const { source, wrapper } = require("./compile.js").compileFile(path);
  if (options["--check"]) return wrapper ?? require("./compile.js").checkModule(source, path);
  if (wrapper || path.endsWith(".json")) Module._load(path, null, true);
  else follow(native.runModule(require("./esm.js").define(path, source)));
}

function runScript(script, name, isMain) {
  let module;
  const ownModule = () => {
    module ??= require("./commonjs.js").unsaved(name, files.resolve(files.cwd, name), isMain);
    return module;
  };
  defineLazily(globalThis, "module", ownModule);
  defineLazily(globalThis, "exports", () => ownModule().exports);
  defineLazily(globalThis, "require", () => require("./commonjs.js").requireFor(ownModule()));
  globalThis.__filename = name;
  globalThis.__dirname = isMain ? files.cwd : ".";
  for (const id of AT_HAND) defineLazily(globalThis, id, () => require("./builtins.js").find(id));
  const value = native.runScript(script);
  if (options["--print"]) require("../node/console.js").log(value);
}

/** Compiles text as a script or else begins it as the module `path`. Returns what then runs it. */
function prepare(source, name, path, isMain) {
  const type = options["--input-type"];
  if (!type.startsWith("module")) {
    try {
      const script = native.compileScript(source, name);
      return () => options["--check"] || runScript(script, name, isMain);
    } catch (error) {
      if (type.startsWith("commonjs") || !require("./compile.js").mayBeModule(source)) throw error;
    }
  }
  if (options["--print"]) throw new Error("--print cannot be used with an ES module");
  if (options["--check"]) return () => require("./compile.js").checkModule(source, name);
  const begun = native.runModule(require("./esm.js").define(path, source));
  return () => follow(begun);
}

/** Runs text from no file. It is read as TypeScript only if it is not JavaScript. */
function runText(text, name, isMain = false) {
  const path = files.resolve(files.cwd, name);
  files.unsaved.set(name, text).set(path, text).set(`${path}.ts`, text);
  let run;
  try {
    run = prepare(text, name, path, isMain);
  } catch (error) {
    const isOwn = [name, path].some((file) => error?.stack?.includes(`\n    at ${file}:`));
    if (!(error instanceof SyntaxError && isOwn)) throw error;
    run = prepare(require("./typescript.js")(text, name), name, `${path}.ts`, isMain);
  }
  run();
}

module.exports = { afterPreloading, isUnfinished: () => waiting > 0, runFile, runText };
