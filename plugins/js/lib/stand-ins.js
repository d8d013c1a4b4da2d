// What Node's modules get when they require one of its internals that the library leaves out.

const { missing, unsupported } = require("./engine.js");

const STAND_INS = {
  "internal/blob": () => ({
    Blob: missing("Blob"),
    createBlobFromFilePath: missing("Blob"),
    isBlob: () => false,
    resolveObjectURL: missing("Blob"),
  }),
  "internal/bootstrap/realm": () => ({
    BuiltinModule: { exists: (id) => require("./loader/builtins.js").idOf(id) !== undefined },
  }),
  "internal/file": () => ({ File: missing("File") }),
  "internal/fs/recursive_watch": () => ({ FSWatcher: missing("watching files") }),
  "internal/fs/watchers": () => ({
    FSWatcher: missing("watching files"),
    StatWatcher: missing("watching files"),
    watch: missing("watching files"),
  }),
  "internal/modules/cjs/loader": () => ({ Module: require("./loader/commonjs.js") }),
  "internal/modules/esm/loader": () => ({
    getOrInitializeCascadedLoader: () => ({ import: require("./loader/esm.js").importFromHere }),
  }),
  "internal/options": () => ({ getOptionValue: (name) => require("./options.js").options[name] }),
  "internal/process/permission": () => ({ isEnabled: () => false }),
  "internal/promise_hooks": () => require("./contexts.js"),
  "internal/util/inspector": () => ({
    isInspectorMessage: () => false,
    isUsingInspector: () => false,
  }),
  "internal/v8/startup_snapshot": () => ({ namespace: { isBuildingSnapshot: () => false } }),
  "internal/watch_mode/files_watcher": () => ({ FilesWatcher: missing("watching files") }),
  "internal/webstreams/adapters": () =>
    new Proxy({}, { get: () => missing("converting web streams") }),
  "internal/worker/io": () => ({ MessageChannel: missing("MessageChannel") }),
  "internal/worker/js_transferable": () => ({
    JSTransferable: class {},
    kClone: Symbol("clone"),
    kDeserialize: Symbol("deserialize"),
    kTransfer: Symbol("transfer"),
    kTransferList: Symbol("transferList"),
    makeTransferable: (object) => object,
  }),
};

module.exports = function standIn(id) {
  const exports = STAND_INS[id]?.() ?? require("./loader/builtins.js").find(id);
  if (exports === undefined) throw unsupported(`Node's ${id}`);
  return exports;
};
