// `node --test`. This finds the files, and Node's own runner runs each as a process.

const fs = require("node:fs");
const path = require("node:path");
const { run: runFiles } = require("internal/test_runner/runner");
const { setupTestReporters } = require("internal/test_runner/utils");
const { print } = require("./engine.js");
const { options } = require("./options.js");
const process = require("./process.js");

const SOURCE = /(?<!\.d)\.[cm]?[jt]s$/;
const TEST_NAME = /^(test(-.+)?|.+[._-]test)\.[cm]?[jt]s$/;

/** The files below a folder that are not in a node_modules. */
function filesIn(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const inner = path.join(folder, entry.name);
    if (!entry.isDirectory()) return [inner];
    return entry.name === "node_modules" ? [] : filesIn(inner);
  });
}

/** The tests that an argument names: a file, those in a folder, or what a glob matches. */
function testsOf(given) {
  const whole = path.resolve(given);
  const found = fs.statSync(whole, { throwIfNoEntry: false });
  if (found?.isFile()) return [whole];
  if (found) {
    const isInTestFolder = (file) =>
      path.relative(path.dirname(whole), file).split("/").includes("test");
    const isTest = (file) =>
      TEST_NAME.test(path.basename(file)) || (isInTestFolder(file) && SOURCE.test(file));
    return filesIn(whole).filter(isTest);
  }
  const start = /^(.*?)\/[^/]*[*?[{]/.exec(whole)?.[1];
  const { minimatch } = require("internal/deps/minimatch/index");
  const candidates =
    start !== undefined && fs.existsSync(start || "/") ? filesIn(start || "/") : [];
  const matched = candidates.filter((file) => minimatch(file, whole));
  if (matched.length > 0) return matched;
  print(2, `Could not find '${whole}'\n`);
  process.exit(1);
}

function run(args) {
  const files = [...new Set((args.length > 0 ? args : ["."]).flatMap(testsOf))].sort();
  const timeout = Number(options["--test-timeout"]) || Infinity;
  // Processes take turns, so more at once would only hold more memory.
  const events = runFiles({ files, timeout, concurrency: 1, setup: setupTestReporters });
  events.on("test:fail", ({ todo }) => {
    if (todo === undefined || todo === false) process.exitCode = 1;
  });
}

module.exports = { run };
