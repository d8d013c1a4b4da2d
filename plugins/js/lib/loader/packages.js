// Reads package.json files, and follows their `exports` and `imports`.

const files = require("../files.js");
const { options } = require("../options.js");

const errors = () => require("internal/errors").codes;
const packages = new Map();

/** The package in a folder, as its `folder` and its `manifest`, or undefined if it has none. */
function packageAt(folder) {
  if (!packages.has(folder)) {
    const path = files.resolve(folder, "package.json");
    const text =
      files.kindIn(folder, "package.json") === "file" ? files.readSource(path) : undefined;
    try {
      packages.set(folder, text && { folder, manifest: Object(JSON.parse(text)) });
    } catch (error) {
      throw new (errors().ERR_INVALID_PACKAGE_CONFIG)(path, undefined, error.message);
    }
  }
  return packages.get(folder);
}

/** The nearest package that holds a folder. */
function scopeOf(folder) {
  if (folder.endsWith("/node_modules")) return undefined;
  return packageAt(folder) || (folder === "/" ? undefined : scopeOf(files.parent(folder)));
}

/** The string that a target comes to. It is null if that is excluded, and undefined if none applies. */
function chosen(target, condition) {
  if (typeof target === "string" || target === null) return target;
  const conditions = ["node", "module-sync", "default", condition, ...options["--conditions"]];
  for (const [key, inner] of Object.entries(target)) {
    const found =
      Array.isArray(target) || conditions.includes(key) ? chosen(inner, condition) : undefined;
    if (found !== undefined) return found;
  }
}

/** Looks a key up in `exports` or `imports`, where the most specific pattern wins. */
function lookUp(table, key, condition) {
  if (Object.hasOwn(table, key)) return chosen(table[key], condition);
  const patterns = Object.keys(table).filter((pattern) => pattern.includes("*"));
  patterns.sort((a, b) => b.indexOf("*") - a.indexOf("*") || b.length - a.length);
  for (const pattern of patterns) {
    const [start, end] = pattern.split("*");
    if (key.startsWith(start) && key.endsWith(end) && key.length >= pattern.length) {
      const matched = key.slice(start.length, key.length - end.length);
      return chosen(table[pattern], condition)?.replaceAll("*", () => matched);
    }
  }
}

/** The path that a package exports as `subpath`, which is "." or starts with "./". */
function exported({ folder, manifest: { exports } }, subpath, condition, parent) {
  const hasSubpaths = typeof exports === "object" && Object.keys(exports)[0]?.startsWith(".");
  const target = lookUp(hasSubpaths ? exports : { ".": exports }, subpath, condition);
  const base = condition === "import" ? parent : undefined;
  if (!target) throw new (errors().ERR_PACKAGE_PATH_NOT_EXPORTED)(`${folder}/`, subpath, base);
  if (!target.startsWith("./") || target.split("/").includes("..")) {
    throw new (errors().ERR_INVALID_PACKAGE_TARGET)(`${folder}/`, subpath, target, false, base);
  }
  return files.resolve(folder, target);
}

/** What a `#name` stands for in a file's package: a path, or another package's name. */
function imported(name, condition, parent) {
  const scope = scopeOf(files.parent(parent));
  const target = lookUp(scope?.manifest.imports ?? {}, name, condition);
  if (!target) {
    throw new (errors().ERR_PACKAGE_IMPORT_NOT_DEFINED)(name, scope && `${scope.folder}/`, parent);
  }
  return target.startsWith("./") ? files.resolve(scope.folder, target) : target;
}

module.exports = { exported, imported, packageAt, scopeOf };
