// node:perf_hooks, on the virtual clock.

const { missing } = require("../engine.js");
const process = require("../process.js");

const now = () => process.uptime() * 1000;

exports.performance = { now, timeOrigin: Date.now() - now() };
for (const name of [
  "mark",
  "measure",
  "getEntries",
  "getEntriesByName",
  "getEntriesByType",
  "timerify",
]) {
  exports.performance[name] = missing(`performance.${name}`);
}
