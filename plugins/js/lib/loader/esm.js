// ES modules. The engine links and runs them, and asks the hooks here for their names and sources.
//
// A module's name is `node:ID`, a `data:` URL, or a real path with any query after it. Whatever is
// not an ES module is imported through a small one that is written here.

const { hooks, native, unsupported } = require("../engine.js");
const files = require("../files.js");
const builtins = require("./builtins.js");
const { compileFile, takeCompiled } = require("./compile.js");
const Module = require("./commonjs.js");
const { isRelative, resolve: resolveFile } = require("./resolve.js");

const errors = () => require("internal/errors").codes;
/** The sources that the loader has in hand already, by name. */
const sources = new Map();
/** The path of each name that has a query. */
const paths = new Map();
/** How each of the modules that are written here gets the exports that it stands for. */
const loaders = new Map();

const pathOf = (name) => paths.get(name) ?? name;

function urlOf(name) {
  if (!name.startsWith("/")) return name;
  const path = pathOf(name);
  const isPlain = /^[\w./@+-]*$/.test(path);
  const url = isPlain ? `file://${path}` : require("internal/url").pathToFileURL(path).href;
  return url + name.slice(path.length);
}

function notFound(specifier, parent) {
  if (!isRelative(specifier)) {
    const name = /^(@[^/]*\/)?[^/]*/.exec(specifier)[0];
    return new (errors().ERR_MODULE_NOT_FOUND)(name, parent, null);
  }
  const path = files.resolve(files.parent(parent), specifier);
  if (files.kind(path) === "folder")
    return new (errors().ERR_UNSUPPORTED_DIR_IMPORT)(path, parent, urlOf(path));
  return new (errors().ERR_MODULE_NOT_FOUND)(path, parent, urlOf(path));
}

/** The name of the module that another means by a specifier. With no parent it is a name already. */
function resolve(specifier, parentName) {
  if (parentName === "" || specifier.startsWith("data:")) return specifier;
  const id = builtins.idOf(specifier);
  if (id !== undefined) return `node:${id}`;
  if (specifier.startsWith("node:")) throw new (errors().ERR_UNKNOWN_BUILTIN_MODULE)(specifier);
  if (/^(?!file:)[a-z]+:/.test(specifier)) throw unsupported(`importing from ${specifier}`);

  const parent = files.absolute(pathOf(parentName));
  const [, address, query] = /^(?:file:\/\/)?(.?[^?#]*)(.*)$/s.exec(specifier);
  const wanted = decodeURIComponent(address);
  const path = resolveFile(wanted, parent, "import");
  if (!path) throw notFound(wanted, parent);
  if (query) paths.set(path + query, path);
  return path + query;
}

/** The names that a CommonJS file exports, which are found without running it. */
function exportedNames(path, seen = new Set()) {
  const { source, wrapper } = compileFile(path);
  if (!wrapper || seen.has(path)) return [];
  seen.add(path);
  let lexed;
  try {
    lexed = require("internal/deps/cjs-module-lexer/lexer").parse(source);
  } catch {
    return [];
  }
  const others = lexed.reexports.filter((specifier) => !Module.isBuiltin(specifier));
  const found = others.map((specifier) => resolveFile(specifier, path, "require")).filter(Boolean);
  return [...lexed.exports, ...found.flatMap((other) => exportedNames(other, seen))];
}

/** The source of a module that exports what `load` returns, and those of its properties. */
function facade(name, names, load) {
  loaders.set(name, load);
  const lines = ["const all = import.meta.load(); export default all;"];
  for (const [index, key] of [...new Set(names)].entries()) {
    const quoted = JSON.stringify(key);
    if (key !== "default")
      lines.push(`const v${index} = all?.[${quoted}]; export { v${index} as ${quoted} };`);
  }
  return lines.join(" ");
}

hooks.moduleSource = (name) => {
  if (sources.has(name)) return sources.get(name);
  if (name.startsWith("node:")) {
    const exports = builtins.find(name);
    return facade(name, Object.keys(exports), () => exports);
  }
  if (name.startsWith("data:")) {
    const [, base64, body] = /^data:text\/javascript[^,]*?(;base64)?,(.*)$/s.exec(name) ?? [];
    if (body === undefined) throw unsupported("importing a data: URL that is not text/javascript");
    return base64
      ? require("node:buffer").Buffer.from(body, "base64").toString()
      : decodeURIComponent(body);
  }
  const path = pathOf(name);
  const isJson = path.endsWith(".json");
  if (!isJson && !compileFile(path).wrapper) return takeCompiled(path).source;
  return facade(name, isJson ? [] : exportedNames(path), () =>
    Module._load(path, undefined, false),
  );
};

hooks.fillImportMeta = (name, meta) => {
  if (loaders.has(name)) {
    meta.load = loaders.get(name);
    return;
  }
  if (name.startsWith("/"))
    Object.assign(meta, { dirname: files.parent(pathOf(name)), filename: pathOf(name) });
  meta.resolve = (specifier) => {
    const isAddress = isRelative(specifier) || /^[a-z]+:/.test(specifier);
    if (isAddress) return new (require("internal/url").URL)(specifier, urlOf(name)).href;
    return urlOf(resolve(specifier, name));
  };
  meta.url = urlOf(name);
};

/** Gives a module's source in advance, and returns its name. */
function define(name, source) {
  sources.set(name, source);
  return name;
}

/** Runs an ES module for `require`, which cannot wait. */
function runNow(path, source) {
  const [ended, namespace] = native.runModule(define(path, source));
  const [state, reason] = native.promiseDetails(ended);
  ended.catch(() => {});
  if (state === 0) throw new (errors().ERR_REQUIRE_ASYNC_MODULE)(path, undefined);
  if (state === 2) throw reason;
  if ("module.exports" in namespace) return namespace["module.exports"];
  if (!("default" in namespace) || "__esModule" in namespace) return namespace;
  // Compiled code looks for this mark before it uses a default export.
  const from = JSON.stringify(urlOf(path));
  const marked = `export * from ${from}; export { default } from ${from}; export const __esModule = true;`;
  return native.runModule(define(`${path}?marked`, marked))[1];
}

/** Does what `import()` would do in a file of the working folder. */
async function importFromHere(specifier) {
  const [ended, namespace] = native.runModule(resolve(specifier, "[import]"));
  await ended;
  return namespace;
}

module.exports = { define, importFromHere, resolve, runNow };
