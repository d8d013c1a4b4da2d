// node build.js PROJECT WORK
//
// Bundles PROJECT/plugin.js, and writes WORK/plugin.wasm for the world `script` of WORK/wit, and
// WORK/sources.json, the files that went into it. Stdout gets the line that entry.js prints.

import { readFileSync, writeFileSync } from "node:fs";
import { SourceMap, createRequire } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { componentize } from "@bytecodealliance/componentize-js";
import { _addPreopen } from "@bytecodealliance/preview2-shim/filesystem";
import { build } from "esbuild";

import { propertiesIn } from "./properties.js";

const [project, work] = process.argv.slice(2);
const entry = fileURLToPath(new URL("entry.js", import.meta.url));

async function bundle() {
  const manifest = join(project, "package.json");
  const { name, version, description, main } = JSON.parse(
    readFileSync(manifest, "utf8").trimStart(),
  );
  writeFileSync(join(work, "about.json"), JSON.stringify({ name, version, description }));
  const contract = join(dirname(createRequire(manifest).resolve("fumehood-sdk")), "tools.js");
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    absWorkingDir: project,
    alias: {
      "fumehood:package": join(work, "about.json"),
      "fumehood:plugin": resolve(project, main ?? "plugin.js"),
      "fumehood:tools": contract,
    },
    external: ["wasi:*"],
    bundle: true,
    format: "esm",
    // The engine has the web's APIs, and none of Node's.
    platform: "browser",
    // A literal with a Unicode property would not parse, and esbuild misses one inside a class. So each
    // with the flag u or v becomes a call of RegExp, where prelude.js can spell its properties out.
    supported: { "regexp-set-notation": false, "regexp-sticky-and-unicode-flags": false },
    loader: { ".txt": "text" },
    outfile: "bundle.js",
    sourcemap: "external",
    metafile: true,
    write: false,
    logLevel: "warning",
  });
  const text = (ending) => outputFiles.find(({ path }) => path.endsWith(ending)).text;
  const own = (path) => [dirname(entry), work].includes(dirname(resolve(project, path)));
  const sources = Object.keys(metafile.inputs).filter((path) => !own(path));
  writeFileSync(join(work, "sources.json"), JSON.stringify(sources));

  // For stacks: the file and line that each line of the bundle came from.
  const map = new SourceMap(JSON.parse(text(".map")));
  const places = text(".js")
    .split("\n")
    .map((code, line) => {
      const { originalSource: source, originalLine } = map.findEntry(line, code.length);
      const hidden = !source || own(source) || source === relative(project, contract);
      return hidden ? 0 : `${source}:${originalLine + 1}`;
    });
  const tables = { fumehoodPlaces: places, fumehoodProperties: propertiesIn(text(".js")) };
  // On the first line, so that the others keep their numbers.
  return `Object.assign(globalThis, ${JSON.stringify(tables)}); ${text(".js")}`;
}

try {
  const sourcePath = join(work, "bundle.js");
  writeFileSync(sourcePath, await bundle());
  process.chdir(work);
  // componentize-js reads the WIT from WebAssembly, through this shim.
  _addPreopen(work, work);
  const { component } = await componentize({
    sourcePath,
    witPath: join(work, "wit"),
    worldName: "script",
    disableFeatures: ["http", "fetch-event"],
  });
  writeFileSync(join(work, "plugin.wasm"), component);
} catch (error) {
  // esbuild has printed its own.
  if (!error.errors) console.error(error.message);
  process.exitCode = 1;
}
