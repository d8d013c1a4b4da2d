// CommonJS: the `Module` class, and `require`.

const files = require("../files.js");
const process = require("../process.js");
const builtins = require("./builtins.js");
const { takeCompiled, wrap } = require("./compile.js");
const { EXTENSIONS, isRelative, resolve, searchPath } = require("./resolve.js");

const errors = () => require("internal/errors").codes;
/** The path that each specifier came to, by the folder that it was asked for in. */
const resolved = new Map();

function notFound(specifier, parent) {
  const requireStack = [];
  for (let module = parent; module?.filename; module = module.parent)
    requireStack.push(module.filename);
  const stack = requireStack.length > 0 ? `\nRequire stack:\n- ${requireStack.join("\n- ")}` : "";
  const error = new Error(`Cannot find module '${specifier}'${stack}`);
  return Object.assign(error, { code: "MODULE_NOT_FOUND", requireStack });
}

function parseJson(source, path) {
  try {
    return JSON.parse(source);
  } catch (error) {
    error.message = `${path}: ${error.message}`;
    throw error;
  }
}

function loadFile(module, path) {
  const { source, wrapper } = takeCompiled(path);
  if (wrapper) run(module, wrapper, path);
  else if (path.endsWith(".json")) module.exports = parseJson(source, path);
  else module.exports = require("./esm.js").runNow(path, source);
}

function run(module, wrapper, path) {
  const { exports } = module;
  return wrapper.call(
    exports,
    exports,
    Module.requireFor(module),
    module,
    path,
    files.parent(path),
  );
}

class Module {
  static _cache = { __proto__: null };
  static _extensions = { __proto__: null };
  static builtinModules = builtins.names;
  static _nodeModulePaths = (folder) => searchPath(files.resolve(files.cwd, folder));
  static isBuiltin = (specifier) => builtins.idOf(specifier) !== undefined;

  constructor(id = "", parent = undefined) {
    Object.assign(this, { id, path: files.parent(id), exports: {}, filename: null, loaded: false });
    this.children = [];
    Object.defineProperty(this, "parent", { value: parent, writable: true, configurable: true });
    parent?.children?.push(this);
  }

  load(path) {
    this.filename = path;
    this.paths = searchPath(files.parent(path));
    const extension = path.slice(path.lastIndexOf("."));
    (Module._extensions[extension] ?? Module._extensions[".js"])(this, path);
    this.loaded = true;
  }

  require(specifier) {
    if (typeof specifier !== "string")
      throw new (errors().ERR_INVALID_ARG_TYPE)("id", "string", specifier);
    if (specifier === "")
      throw new (errors().ERR_INVALID_ARG_VALUE)("id", "", "must be a non-empty string");
    return Module._load(specifier, this, false);
  }

  _compile(source, path) {
    return run(this, wrap(source, path), path);
  }

  static _resolveFilename(specifier, parent, _isMain, options) {
    if (Module.isBuiltin(specifier)) return specifier;
    if (specifier.startsWith("node:")) throw new (errors().ERR_UNKNOWN_BUILTIN_MODULE)(specifier);
    const from = parent?.filename ?? `${files.cwd}/[main]`;
    let path;
    if (options?.paths) {
      for (const folder of options.paths)
        path ??= resolve(specifier, `${files.absolute(folder)}/x`, "require");
    } else {
      const key = `${files.parent(from)}\0${specifier}`;
      const known = resolved.get(key);
      if (known in Module._cache) return known;
      path = resolve(specifier, from, "require", parent?.paths);
      resolved.set(key, path);
    }
    if (!path) throw notFound(specifier, parent);
    return path;
  }

  static _load(specifier, parent, isMain) {
    const path = Module._resolveFilename(specifier, parent, isMain);
    const known = Module._cache[path];
    if (known) return known.exports;
    if (!path.startsWith("/")) return builtins.find(path);
    const module = new Module(path, parent);
    if (isMain) {
      module.id = ".";
      process.mainModule = module;
    }
    Module._cache[path] = module;
    try {
      module.load(path);
    } catch (error) {
      delete Module._cache[path];
      parent?.children?.splice(parent.children.indexOf(module), 1);
      throw error;
    }
    return module.exports;
  }

  /** The `require` that a module is given. */
  static requireFor(module) {
    const require = (specifier) => module.require(specifier);
    require.resolve = (specifier, options) =>
      Module._resolveFilename(specifier, module, false, options);
    require.resolve.paths = (specifier) => {
      if (Module.isBuiltin(specifier)) return null;
      return isRelative(specifier) ? [module.path] : [...module.paths];
    };
    return Object.assign(require, {
      main: process.mainModule,
      extensions: Module._extensions,
      cache: Module._cache,
    });
  }

  /** A module for code that is in no file. */
  static unsaved(id, path, isMain) {
    const module = new Module(id);
    Object.assign(module, {
      filename: path,
      path: files.parent(path),
      paths: searchPath(files.parent(path)),
    });
    if (isMain) process.mainModule = module;
    return module;
  }

  static createRequire(from) {
    const path = `${from}`.startsWith("file:") ? require("internal/url").fileURLToPath(from) : from;
    if (typeof path !== "string" || !path.startsWith("/")) {
      const why = "must be a file URL object, file URL string, or absolute path string";
      throw new (errors().ERR_INVALID_ARG_VALUE)("filename", from, why);
    }
    return Module.requireFor(Module.unsaved(path, path, false));
  }
}

for (const extension of EXTENSIONS) Module._extensions[extension] = loadFile;
// An ES module can import only the names that are enumerable.
for (const name of ["_load", "_resolveFilename", "createRequire"]) {
  Object.defineProperty(Module, name, { enumerable: true });
}
Module.Module = Module;

module.exports = Module;
