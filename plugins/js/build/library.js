// The text of every module in the library: Node's own, ours from ../lib, and two bundles.

const fs = require("node:fs");
const { builtinModules, createRequire } = require("node:module");
const { dirname, join, posix } = require("node:path");

const { adaptNode, adaptSucrase } = require("./adapt.js");

const LIB = join(__dirname, "../lib");
const TOOLS = join(__dirname, "../../../.tools/js");
const esbuild = createRequire(join(TOOLS, "package.json"))("esbuild");

/** The public modules that are Node's own. */
const PUBLIC = `
  _stream_duplex _stream_passthrough _stream_readable _stream_transform _stream_writable assert
  assert/strict async_hooks buffer child_process constants diagnostics_channel events fs fs/promises
  os path path/posix path/win32 punycode querystring readline readline/promises stream
  stream/consumers stream/promises stream/web string_decoder test test/reporters timers
  timers/promises url util util/types`
  .trim()
  .split(/\s+/);

/** Node's modules that only ours require, or that are required by a computed name. */
const INTERNAL = `
  console/global fs/sync_write_stream mime per_context/domexception per_context/primordials
  process/warning util/parse_args/parse_args test_runner/reporter/v8-serializer
  deps/cjs-module-lexer/lexer deps/minimatch/index`
  .trim()
  .split(/\s+/)
  .map((id) => `internal/${id}`);

/** Node's modules that need what there is not. lib/stand-ins.js has those that are still required. */
const LEFT_OUT =
  /^internal\/(blob|bootstrap\/|crypto\/|file$|fs\/(watchers|recursive_watch)|heap_utils|modules\/|options|perf\/observe|process\/(execution|permission|policy)|promise_hooks|source_map\/|test_runner\/coverage|util\/inspector|v8\/|watch_mode\/|webstreams\/(adapters|transfer)|worker)/;

/** Our modules by id: lib/node/X.js takes the place of Node's X, and lib/X.js is sandbox/X. */
function ownModules() {
  const idOf = (file) => `sandbox/${file}`.replace(/^sandbox\/node\/|\.js$/g, "");
  const files = fs.readdirSync(LIB, { recursive: true }).filter((file) => file.endsWith(".js"));
  return files.sort().map((file) => {
    const byId = (_, path) => `require("${idOf(posix.join(dirname(file), path))}")`;
    const written = fs.readFileSync(join(LIB, file), "utf8");
    const text = written
      .replaceAll('require("node:', 'require("')
      .replace(/require\("(\.[^"]+)"\)/g, byId);
    const parameters = file === "boot.js" ? "native, hooks" : "exports, require, module";
    return [idOf(file), `(function (${parameters}) { "use strict"; ${text}\n})`];
  });
}

/** Node's modules by id: those named above, and all that they require. */
function nodeModules(replaced) {
  const all = process.binding("natives");
  const wanted = new Set([...PUBLIC, ...INTERNAL]);
  for (const id of wanted) {
    const code = all[id].replace(/^\s*(\/\/|\/?\*).*/gm, "");
    for (const [, required] of code.matchAll(
      /\b(?:require|defineLazyProperties)\([^')]*'(internal\/[^']+)'/g,
    )) {
      if (!LEFT_OUT.test(required) && !replaced.has(required)) wanted.add(required);
    }
  }
  const parameters = "exports, require, module, process, internalBinding, primordials";
  const modules = new Map([...wanted].map((id) => [id, all[id]]));
  adaptNode(modules);
  return [...modules].map(([id, text]) => [id, `(function (${parameters}) { ${text}\n})`]);
}

function bundled(contents, resolveDir) {
  const options = {
    bundle: true,
    format: "cjs",
    minify: true,
    write: false,
    mainFields: ["module", "main"],
  };
  const { outputFiles } = esbuild.buildSync({ stdin: { contents, resolveDir }, ...options });
  return `(function (exports, require, module) { "use strict"; ${outputFiles[0].text}\n})`;
}

/** Each of an object's exports: its value if that is plain, and else `{ type }`. */
function outline(exports) {
  const entries = Object.keys(exports).map((name) => {
    // A getter's value could be a fact about the machine that builds.
    const { value = {} } = Object.getOwnPropertyDescriptor(exports, name);
    const isPlain = Object(value) !== value || ["METHODS", "STATUS_CODES"].includes(name);
    return [name, isPlain ? value : { type: typeof value }];
  });
  return Object.fromEntries(entries);
}

function data(value) {
  return `(function (exports, require, module) { module.exports = JSON.parse(${JSON.stringify(JSON.stringify(value))}); })`;
}

/** Yields each module's id and text. */
function* sources() {
  const own = new Map(ownModules());
  yield* own;
  yield* nodeModules(own);

  const sucrase = `
    export { transform } from "sucrase";
    export { parse } from "sucrase/dist/esm/parser/index.js";`;
  yield ["sandbox/sucrase", adaptSucrase(bundled(sucrase, TOOLS))];
  const builder = join(__dirname, "../../../plugin-sdk/javascript/builder");
  yield ["sandbox/locale", bundled('export * from "./locale.js";', builder)];

  const { errno, signals, priority } = require("node:os").constants;
  const errors = [...require("node:util").getSystemErrorMap()];
  const constants = { fs: require("node:fs").constants, os: { errno, signals, priority } };
  yield ["sandbox/constants", data(constants)];
  yield ["sandbox/system-errors", data(errors)];

  // The modules that are not Node's own are outlined, so that a missing name can say that it is.
  const others = builtinModules.filter(
    (id) => !PUBLIC.includes(id) && !/^(_|sys|console|process)/.test(id),
  );
  process.removeAllListeners("warning");
  yield [
    "sandbox/outlines",
    data(Object.fromEntries(others.map((id) => [id, outline(require(id))]))),
  ];
  const whole = [...PUBLIC, "console", "process"];
  yield ["sandbox/public", data({ names: [...whole, ...others].sort(), whole })];
}

module.exports = { sources };
