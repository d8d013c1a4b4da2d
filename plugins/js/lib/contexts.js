// Async hooks for promises. Node's test runner and AsyncLocalStorage follow a task through them.
//
// V8 makes a promise for each `then` and `await`, and tells Node of it. Here each gets an empty
// object in that promise's place.

const { hooks, native } = require("./engine.js");
const loop = require("./loop.js");

/** Does what `v8.promiseHooks.createHook` does. Returns the function that undoes it. */
function createHook({ init, before, after }) {
  const { emitDestroy, symbols } = require("internal/async_hooks");

  function current() {
    const resource = {};
    init?.(resource);
    return resource;
  }

  function bind(callback, resource = current()) {
    return (value) => {
      before(resource);
      // An exception leaves the context in force, for the handlers of uncaught ones.
      const result = callback(value);
      after(resource);
      emitDestroy(resource[symbols.async_id_symbol]);
      return result;
    };
  }

  let shared;
  hooks.react = (handler, isSecond) => {
    if (!isSecond) shared = current();
    const resource = shared;
    return (value) => {
      before(resource);
      try {
        if (handler) return handler(value);
        if (isSecond) throw value;
        return value;
      } finally {
        after(resource);
        emitDestroy(resource[symbols.async_id_symbol]);
      }
    };
  };
  loop.context = { bind, current };
  native.trackReactions(true);
  return () => {
    loop.context = undefined;
    native.trackReactions(false);
  };
}

module.exports = { createHook };
