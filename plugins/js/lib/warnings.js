// `process.emitWarning`, whose warnings are printed unless an option says not to.

const { emitWarning, onWarning } = require("internal/process/warning");
const { options } = require("./options.js");
const process = require("./process.js");

if (!options["--no-warnings"] && process.env.NODE_NO_WARNINGS !== "1") {
  process.on("warning", onWarning);
}
process.noDeprecation ||= options["--no-deprecation"];

module.exports = emitWarning;
