// Decides whether a source is CommonJS or an ES module, and removes TypeScript's types from it.

const { native } = require("../engine.js");
const files = require("../files.js");
const { scopeOf } = require("./packages.js");

const WRAPPER = "(function (exports, require, module, __filename, __dirname) { ";

/** What has been compiled and not yet run, since both loaders look before either runs it. */
const compiled = new Map();

const isTypeScript = (path) => /\.[cm]?ts$/.test(path);

/** Whether a source that failed as a script may be an ES module. If not, that failure stands. */
function mayBeModule(source) {
  return /\b(import|export|await)\b|\b(const|let|class)\s+(require|module|exports|__(file|dir)name)\b/.test(
    source,
  );
}

/** The function that runs a CommonJS module. */
function wrap(source, path) {
  const body = source.startsWith("#!") ? `//${source.slice(2)}` : source;
  files.firstLineShifts.set(path, WRAPPER.length);
  return native.runScript(native.compileScript(`${WRAPPER}${body}\n})`, path));
}

/** "module" or "commonjs", or undefined if the syntax decides. */
function declaredType(path) {
  if (/\.m[jt]s$/.test(path)) return "module";
  if (/\.c[jt]s$/.test(path)) return "commonjs";
  const type = scopeOf(files.parent(path))?.manifest.type;
  // TypeScript is written with `import` even where it is compiled to CommonJS.
  return type === "module" || (type === "commonjs" && !isTypeScript(path)) ? type : undefined;
}

function compile(path) {
  const text = files.readSource(path);
  if (path.endsWith(".json")) return { source: text };
  if (/\.(node|wasm|[jt]sx)$/.test(path)) {
    throw require("../engine.js").unsupported(`${path}: a native addon, WebAssembly or JSX`);
  }
  const source = isTypeScript(path) ? require("./typescript.js")(text, path) : text;
  const type = declaredType(path);
  if (type === "module") return { source };
  try {
    return { source, wrapper: wrap(source, path) };
  } catch (error) {
    if (type === "commonjs" && /^\s*(import|export)\s/m.test(source)) {
      error.message +=
        '. For an ES module, name the file .mjs or set "type": "module" in package.json';
    }
    if (type === "commonjs" || !mayBeModule(source)) throw error;
    files.firstLineShifts.delete(path);
    return { source };
  }
}

/** A file's JavaScript or JSON as `source` and, if it is CommonJS, its function as `wrapper`. */
function compileFile(path) {
  if (!compiled.has(path)) compiled.set(path, compile(path));
  return compiled.get(path);
}

/** The same, for the loader that runs it. A file that is loaded again is read again. */
function takeCompiled(path) {
  const result = compileFile(path);
  compiled.delete(path);
  return result;
}

/** Throws an ES module's syntax error. Nothing is run, and no import is looked for. */
function checkModule(source, path) {
  try {
    const { Parser } = require("internal/deps/acorn/acorn/dist/acorn");
    Parser.parse(source, { ecmaVersion: "latest", sourceType: "module" });
  } catch (error) {
    if (!error.loc) throw error;
    throw require("./syntax-error.js")(error.message, path, error.loc.line, error.loc.column + 1);
  }
}

module.exports = { checkModule, compileFile, mayBeModule, takeCompiled, wrap };
