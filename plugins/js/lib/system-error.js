// The error that Node throws for a failed system call.

/** `code` is what a system call threw. Anything else that was thrown is returned as it is. */
module.exports = function systemError(code, syscall, path, dest) {
  if (typeof code !== "string") return code;
  const [errno, [, text]] = require("sandbox/system-errors").find(([, [name]]) => name === code);
  const from = path === undefined ? "" : ` '${path}'`;
  const to = dest === undefined ? "" : ` -> '${dest}'`;
  const error = new Error(`${code}: ${text}, ${syscall}${from}${to}`);
  Object.assign(error, { errno, code, syscall });
  if (path !== undefined) error.path = `${path}`;
  if (dest !== undefined) error.dest = `${dest}`;
  return error;
};
