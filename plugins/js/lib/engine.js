// What the engine and the host give to the library.
//
// `native` has the functions of c/native.c:
//   classOf(value)                 the name of an object's built-in class
//   compileScript(text, name)      a script, for runScript(script)
//   runModule(name)                runs an ES module, and returns the promise of its end and its namespace
//   runJobs()                      runs microtasks until there are none
//   library(id)                    the function that defines a module of the library
//   encodeUtf8(text), encodeUnits(text), decodeUnits(bytes)    units are UTF-16, and must be aligned
//   compareBytes(a, b), findBytes(all, part), serialize(value), deserialize(bytes)
//   namedKeys(object, onlyEnumerable), hiddenEntries(collection), promiseDetails(p), proxyDetails(p)
//   trackReactions(flag)           whether the hook `react` is called
//
// `hooks` has the functions that the engine calls:
//   formatStack(error, frames), noteRejection(promise, reason, isHandled), react(handler, isSecond),
//   resolveImport(specifier, parent), moduleSource(name), fillImportMeta(name, meta), parseDate(text)
// and boot.js calls loaded(id, exports) after it has loaded a module.

const { native, hooks, isLoaded } = require("sandbox/native");

const { stringify } = JSON;

/** Makes a request of src/system/mod.rs. A failure is thrown as its code alone, such as "ENOENT". */
function system(name, args = [], payload = undefined) {
  return native.systemCall(`{"${name}":${stringify(args)}}`, payload);
}

function print(fd, text) {
  system("write", [fd, null], native.encodeUtf8(text));
}

/** The error for something that Node has and the sandbox lacks. */
function unsupported(what) {
  const error = new Error(`unsupported: ${what} is not available in this sandbox`);
  error.code = "ERR_UNSUPPORTED";
  return error;
}

/** A function or a class that throws `unsupported` when it is used. */
function missing(what) {
  return function refuse() {
    throw unsupported(what);
  };
}

/** Gives an object a property whose value is made when it is first read. */
function defineLazily(object, name, make, enumerable = false) {
  const set = (value) => {
    Object.defineProperty(object, name, { value, writable: true, configurable: true, enumerable });
  };
  const get = () => {
    const value = make();
    set(value);
    return value;
  };
  Object.defineProperty(object, name, { get, set, configurable: true, enumerable });
}

module.exports = { native, hooks, isLoaded, system, print, unsupported, missing, defineLazily };
