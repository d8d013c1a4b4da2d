// The commands `npm` and `npx`, as far as they run what a project already has.

const { spawnSync } = require("node:child_process");
const { print } = require("./engine.js");
const files = require("./files.js");
const { scopeOf } = require("./loader/packages.js");
const { searchPath } = require("./loader/resolve.js");
const process = require("./process.js");

/** The scripts that are commands of their own. */
const SHORTCUTS = { t: "test", test: "test", start: "start", stop: "stop" };
const QUIET = ["-s", "--silent"];
/** Programs that only run TypeScript, as `node` does here. */
const RUNNERS = ["tsx", "ts-node"];

const quoted = (word) =>
  /^[\w./=:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** The folders of packages' commands, for a program that works in `folder`. */
function binFolders(folder) {
  const present = searchPath(folder).filter((modules) =>
    files.kindIn(files.parent(modules), "node_modules"),
  );
  return present.map((modules) => `${modules}/.bin`);
}

function fail(message) {
  print(2, `${message}\n`);
  process.exit(1);
}

/** Runs a line in the shell, with the packages' commands on its PATH. Exits if that fails. */
function runLine(line, cwd, variables) {
  const PATH = [...binFolders(cwd), process.env.PATH ?? "/usr/local/bin:/usr/bin:/bin"].join(":");
  const env = { ...process.env, ...variables, PATH };
  const script = line.replace(new RegExp(`(^|&& |; )(${RUNNERS.join("|")}) `, "g"), "$1node ");
  const { error, status } = spawnSync("sh", ["-c", script], { cwd, env, stdio: "inherit" });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

function npm(all) {
  const dashes = all.includes("--") ? all.indexOf("--") : all.length;
  const own = all.slice(0, dashes);
  const [command, ...words] = own.filter((word) => !QUIET.includes(word));
  const option = [command, ...words].find((word) => word?.startsWith("-"));
  const name = ["run", "run-script"].includes(command) ? words.shift() : SHORTCUTS[command];
  if (!name || option) {
    const what = `npm ${all.join(" ")}`.trim();
    fail(
      `unsupported: ${what} is not available in this sandbox, which has no registry; only npm test and npm run NAME [-- ARGS] are`,
    );
  }
  const { folder, manifest } =
    scopeOf(files.cwd) ?? fail(`npm: there is no package.json in or above ${files.cwd}`);
  const scripts = { __proto__: null, ...manifest.scripts };
  if (!(name in scripts))
    fail(`npm: Missing script: "${name}". There are: ${Object.keys(scripts).join(", ") || "none"}`);

  for (const step of [`pre${name}`, name, `post${name}`].filter((step) => step in scripts)) {
    const args = step === name ? [...words, ...all.slice(dashes + 1)] : [];
    const line = [scripts[step], ...args.map(quoted)].join(" ");
    const title =
      manifest.name && manifest.version ? `${manifest.name}@${manifest.version} ${step}` : step;
    if (!own.some((word) => QUIET.includes(word))) print(1, `\n> ${title}\n> ${line}\n\n`);
    runLine(line, folder, {
      INIT_CWD: files.cwd,
      npm_lifecycle_event: step,
      npm_package_name: manifest.name,
      npm_package_version: manifest.version,
    });
  }
}

function npx(all) {
  const words = all.slice(
    Math.max(
      0,
      all.findIndex((word) => !["-y", "--yes", "--no-install", "--"].includes(word)),
    ),
  );
  const [name = ""] = words;
  const isThere = (bin) => files.kind(`${bin}/${name}`) === "file";
  if (![...RUNNERS, "node"].includes(name) && !binFolders(files.cwd).some(isThere)) {
    fail(
      `npx: ${name || "the command"} is not in node_modules/.bin, and this sandbox has no registry to fetch it from`,
    );
  }
  runLine(words.map(quoted).join(" "), files.cwd, {});
}

module.exports = { npm, npx };
