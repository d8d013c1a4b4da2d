// Compiles QuickJS-ng and ../c with the pinned Zig. The source and the C library come from the
// rquickjs-sys crate, which Cargo.lock pins.

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { basename, dirname, join } = require("node:path");

const { edited } = require("./edits.js");

const OWN = join(__dirname, "..");
const ZIG = join(OWN, "../../.tools/jq/ziglang/zig");
const TARGET = [
  "--target=wasm32-freestanding",
  "-mcpu=mvp+bulk_memory+sign_ext+nontrapping_fptoint",
];
// As Emscripten, the engine expects no threads and no operating system.
const OPTIONS = ["-O2", "-g0", "-w", "-DNDEBUG", "-D_GNU_SOURCE", "-DEMSCRIPTEN=1"];

function crateFolder() {
  const args = ["metadata", "--locked", "--format-version=1"];
  // The flags for WebAssembly would fail where Cargo asks about this machine.
  const env = { ...process.env, CARGO_ENCODED_RUSTFLAGS: "", CARGO_MAKEFLAGS: undefined };
  const printed = execFileSync(process.env.CARGO, args, { cwd: OWN, env, maxBuffer: 1 << 28 });
  const crate = JSON.parse(printed).packages.find(({ name }) => name === "rquickjs-sys");
  return dirname(crate.manifest_path);
}

/** Writes a file unless it is the same already, so that Zig's cache still holds its object. */
function update(path, text) {
  if (!fs.existsSync(path) || fs.readFileSync(path, "utf8") !== text) fs.writeFileSync(path, text);
}

/** Writes libengine.a and libc.a to `out`, and returns the bytecode compiler as WebAssembly. */
function buildEngine(out) {
  const crate = crateFolder();
  const quickjs = join(crate, "quickjs");
  const cache = join(out, "zig");
  const env = { ZIG_GLOBAL_CACHE_DIR: cache, ZIG_LOCAL_CACHE_DIR: cache };
  const zig = (...args) => execFileSync(ZIG, args, { cwd: out, env, stdio: ["ignore", 2, 2] });
  const headers = [out, quickjs, `${crate}/vendor/wasi-libc/include`, `${crate}/wasm-shim/include`];
  const compile = (source) => {
    const object = basename(source).replace(/c$/, "o");
    const search = headers.flatMap((folder) => ["-isystem", folder]);
    zig("cc", ...TARGET, ...OPTIONS, ...search, "-c", source, "-o", object);
    return object;
  };

  update(join(out, "edited-quickjs.c"), edited(fs.readFileSync(`${quickjs}/quickjs.c`, "utf8")));
  fs.copyFileSync(`${crate}/vendor/wasi-libc/lib/libc.a`, join(out, "libc.a"));
  const own = (name) => compile(join(OWN, "c", `${name}.c`));
  const theirs = (name) => compile(join(quickjs, `${name}.c`));
  const engine = [
    ...["engine", "sort", "system"].map(own),
    ...["dtoa", "libregexp", "libunicode"].map(theirs),
  ];

  fs.rmSync(join(out, "libengine.a"), { force: true });
  zig("ar", "rs", "libengine.a", ...engine, own("native"), own("bytes"));
  const linking = ["-O2", "-s", "-Wl,--no-entry", "-Wl,-z,stack-size=8388608"];
  zig("cc", ...TARGET, ...linking, ...engine, own("compiler"), "libc.a", "-o", "compiler.wasm");
  return fs.readFileSync(join(out, "compiler.wasm"));
}

module.exports = { buildEngine };
