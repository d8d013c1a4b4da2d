// Turns TypeScript into JavaScript with Sucrase. Every line keeps its number, and no type is checked.

const { parse, transform } = require("sandbox/sucrase");
const { unsupported } = require("../engine.js");
const syntaxError = require("./syntax-error.js");

const VALUE_KEYWORDS = new Set(["class", "const", "enum", "function", "let", "var"]);

/** Throws if a namespace holds values, which Sucrase would drop as if they were types. */
function refuseNamespaces(source, path) {
  if (!/\b(namespace|module)\s+[^\s{=(]+\s*\{/.test(source)) return;
  const { tokens } = parse(source, false, true, false);
  const words = tokens.map(({ start, end }) => source.slice(start, end));
  for (let at = 0; at < words.length; at++) {
    const opens = ["namespace", "module", "global"].includes(words[at]) && tokens[at].isType;
    if (!opens || !/^[\w$"'{]/.test(words[at + 1])) continue;
    const isDeclared = words[at - 1] === "declare";
    const name = words[at + 1];
    at = words.indexOf("{", at);
    if (at < 0) return;
    for (let depth = 1; depth > 0 && ++at < words.length; ) {
      if (words[at] === "{" || words[at] === "${") depth++;
      if (words[at] === "}") depth--;
      const isValue = VALUE_KEYWORDS.has(words[at]) && !/^[:?(]$/.test(words[at + 1]);
      if (!isDeclared && isValue) {
        throw unsupported(`a TypeScript namespace that holds values (${name} in ${path})`);
      }
    }
  }
}

module.exports = function stripTypes(source, path) {
  let code;
  try {
    code = transform(source, { transforms: ["typescript"], disableESTransforms: true }).code;
  } catch (error) {
    throw error.loc ? syntaxError(error.message, path, error.loc.line, error.loc.column) : error;
  }
  refuseNamespaces(source, path);
  return code;
};
