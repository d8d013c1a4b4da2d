// A syntax error that a parser other than the engine's has found.

module.exports = function syntaxError(message, path, line, column) {
  const error = new SyntaxError(message.replace(/ \(\d+:\d+\)$/, ""));
  error.stack = `${error}\n    at ${path}:${line}:${column}`;
  return error;
};
