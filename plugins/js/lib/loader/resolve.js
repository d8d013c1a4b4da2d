// Finds the file that `require` or `import` means, by Node's rules. A file of TypeScript may also
// leave out an extension, or write .js for .ts, as its compiler allows.

const files = require("../files.js");
const process = require("../process.js");
const { exported, imported, packageAt, scopeOf } = require("./packages.js");

const EXTENSIONS = [".js", ".json", ".node", ".ts"];

const isFile = (path) => files.kind(path) === "file";
const isRelative = (specifier) => /^(\.\.?(\/|$)|\/)/.test(specifier);

function asFile(path) {
  const asTypeScript = path.replace(/\.([cm]?)js$/, ".$1ts");
  return [path, ...EXTENSIONS.map((extension) => path + extension), asTypeScript].find(isFile);
}

function asFolder(folder) {
  const main = packageAt(folder)?.manifest.main;
  const path = typeof main === "string" && main && files.resolve(folder, main);
  return (path && (asFile(path) ?? asFile(`${path}/index`))) || asFile(`${folder}/index`);
}

/** Each node_modules folder that a file in `folder` may take packages from, nearest first. */
function searchPath(folder) {
  const own = folder.endsWith("/node_modules") ? [] : [files.resolve(folder, "node_modules")];
  return folder === "/" ? own : [...own, ...searchPath(files.parent(folder))];
}

function inPackage(specifier, parent, condition, complete, folders) {
  const [, name, rest] = /^((?:@[^/]*\/)?[^/]*)(.*)$/s.exec(specifier);
  const throughExports = (found) => [exported(found, `.${rest}`, condition, parent)].find(isFile);
  const scope = scopeOf(files.parent(parent));
  if (scope?.manifest.name === name && scope.manifest.exports) return throughExports(scope);

  const extra = condition === "require" ? (process.env.NODE_PATH?.split(":") ?? []) : [];
  for (const modules of [...(folders ?? searchPath(files.parent(parent))), ...extra]) {
    const whole = files.resolve(files.cwd, modules);
    if (!files.kindIn(files.parent(whole), whole.slice(whole.lastIndexOf("/") + 1))) continue;
    const folder = files.resolve(whole, name);
    const found = packageAt(folder);
    if (found?.manifest.exports) return throughExports(found);
    const path = rest === "" && condition === "import" ? asFolder(folder) : complete(folder + rest);
    if (path) return path;
  }
}

/**
 * The real path of the file that `parent` means by a specifier, or undefined if there is none.
 * `condition` is "require" or "import". `folders` takes the place of the usual node_modules.
 */
function resolve(specifier, parent, condition, folders) {
  const isLenient = condition === "require" || /(\.[cm]?ts|\[eval\])$/.test(parent);
  const namesFolder = /(^|\/)\.{0,2}$/.test(specifier);
  const complete = (given) => {
    const path = files.resolve("/", given);
    if (!isLenient) return [path].find(isFile);
    return (namesFolder ? undefined : asFile(path)) ?? asFolder(path);
  };
  const meant = specifier.startsWith("#") ? imported(specifier, condition, parent) : specifier;
  const path = isRelative(meant)
    ? complete(files.resolve(files.parent(parent), meant))
    : inPackage(meant, parent, condition, complete, folders);
  return path && files.realPath(path);
}

module.exports = { EXTENSIONS, isRelative, resolve, searchPath };
