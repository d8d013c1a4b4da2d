// node main.js OUT
//
// Writes the engine to OUT/libengine.a and OUT/libc.a, the library's bytecode to OUT/library, and
// the Rust that finds a module in it to OUT/library.rs.

const fs = require("node:fs");
const { join } = require("node:path");

const { buildEngine } = require("./engine.js");
const { sources } = require("./library.js");

/** The release whose own modules are the library. lib/bindings is written for exactly these. */
const NODE = "v20.20.2";

/** Returns a function from a script's name and text to its bytecode, made by the engine itself. */
function compilerOf(wasm) {
  const imports = { env: { host_microseconds: () => 0n, host_random: () => {} } };
  const engine = new WebAssembly.Instance(new WebAssembly.Module(wasm), imports).exports;
  const put = (text) => {
    const bytes = Buffer.from(`${text}\0`);
    const address = engine.reserve(bytes.length);
    Buffer.from(engine.memory.buffer).set(bytes, address);
    return address;
  };
  return (name, text) => {
    const length = engine.compile(put(name), put(text));
    const output = Buffer.from(engine.memory.buffer, engine.output(), Math.abs(length));
    if (length < 0) throw new Error(`${name}: ${output}`);
    return Buffer.from(output);
  };
}

if (process.version !== NODE) throw new Error(`this needs Node ${NODE}; run scripts/setup`);
const out = process.argv[2];
const compile = compilerOf(buildEngine(out));
const arms = [];
for (const [id, text] of sources()) {
  const file = join(out, "library", `${id}.bin`);
  fs.mkdirSync(join(file, ".."), { recursive: true });
  fs.writeFileSync(file, compile(`node:${id}`, text));
  arms.push(`"${id}" => Some(include_bytes!("library/${id}.bin")),`);
}
fs.writeFileSync(join(out, "library.rs"), `match id {\n${arms.join("\n")}\n_ => None,\n}\n`);
