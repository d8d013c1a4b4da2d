// The file system as node:fs calls it. A call whose last argument is a request is done at once all
// the same, and its result is delivered by the event loop.

const loop = require("../loop.js");
const calls = require("./fs-calls.js");

/** The request of a call that has a callback. */
class FSReqCallback {}
/** The request of a call that returns a promise. */
const kUsePromises = Symbol("usePromises");

/** Makes a call take a request. */
function requestable(call) {
  return (...args) => {
    const request = args.at(-1);
    if (request !== kUsePromises && !(request instanceof FSReqCallback)) return call(...args);
    let outcome;
    try {
      const value = call(...args.slice(0, -1));
      outcome = value === undefined ? [null] : [null, value];
    } catch (error) {
      outcome = [error];
    }
    if (request !== kUsePromises) return loop.defer(() => request.oncomplete(...outcome));
    const [error, value] = outcome;
    return new Promise((resolve, reject) =>
      loop.defer(() => (error ? reject(error) : resolve(value))),
    );
  };
}

function openFileHandle(path, flags, mode) {
  const fd = calls.open(path, flags, mode);
  return { fd, getAsyncId: () => 0, close: () => requestable(calls.close)(fd, kUsePromises) };
}

/** An open folder. Each read gives names and kinds in turn, and null at the end. */
function opendir(path, encoding) {
  const [names, kinds] = calls.readdir(path, encoding, true, "opendir");
  const entries = names.flatMap((name, index) => [name, kinds[index]]);
  return {
    read: requestable(() => (entries.length > 0 ? entries.splice(0, 64) : null)),
    close: requestable(() => {}),
  };
}

Object.assign(exports, { FSReqCallback, kUsePromises, statValues: new Float64Array(18) });
for (const [name, call] of Object.entries({
  ...calls,
  openFileHandle,
  opendir,
  opendirSync: opendir,
})) {
  exports[name] = requestable(call);
}
