// Reads a .env file, for `util.parseEnv` and `--env-file`.

const LINE =
  /^[ \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm;

module.exports = function parseEnv(text) {
  const variables = {};
  for (const [, name, double, single, backquoted, bare] of text
    .replaceAll("\r", "")
    .matchAll(LINE)) {
    variables[name] = double?.replaceAll("\\n", "\n") ?? single ?? backquoted ?? bare.trim();
  }
  return variables;
};
