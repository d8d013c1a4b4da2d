// `internalBinding`: what Node's modules expect of its C++. The larger parts have files beside this.

const { missing, native, system, unsupported } = require("../engine.js");
const loop = require("../loop.js");
const process = require("../process.js");

/** An object that has a symbol for any name that is asked for. */
function symbols() {
  const made = { __proto__: null };
  const get = (_, name) => {
    made[name] ??= Symbol(name);
    return made[name];
  };
  return new Proxy(made, { get });
}

const nothing = () => {};

const BINDINGS = {
  async_wrap: () => require("./async.js"),
  buffer: () => require("./buffer.js"),
  encoding_binding: () => require("./encoding.js"),
  fs: () => require("./fs.js"),
  fs_dir: () => require("./fs.js"),
  icu: () => require("./encoding.js"),
  os: () => require("./os.js"),
  string_decoder: () => require("./string-decoder.js"),
  types: () => require("./types.js"),
  url: () => require("./url.js"),
  symbols,

  config: () => ({ hasIntl: true, hasInspector: false }),
  constants: () => require("sandbox/constants"),
  credentials: () => ({ safeGetenv: (name) => process.env[name] }),
  errors: () => ({
    exitCodes: { kGenericUserError: 1 },
    noSideEffectsToString: (value) =>
      native.classOf(value) ? `#<${native.classOf(value)}>` : String(value),
    triggerUncaughtException: (error, fromPromise) =>
      require("../uncaught.js").uncaught(error, fromPromise),
  }),
  messaging: () => ({
    DOMException: require("internal/per_context/domexception").DOMException,
    structuredClone: require("../clone.js").structuredClone,
  }),
  performance: () => ({
    constants: {
      NODE_PERFORMANCE_MILESTONE_TIME_ORIGIN: 0,
      NODE_PERFORMANCE_MILESTONE_TIME_ORIGIN_TIMESTAMP: 1,
    },
    milestones: [0, 0],
    now: () => process.uptime() * 1000,
  }),
  pipe_wrap: () => ({ Pipe: missing("a channel between processes") }),
  task_queue: () => ({
    tickInfo: loop.tickInfo,
    runMicrotasks: loop.runMicrotasks,
    enqueueMicrotask: require("../globals.js").enqueueMicrotask,
    promiseRejectEvents: { kPromiseRejectWithNoHandler: 0, kPromiseHandlerAddedAfterReject: 1 },
    setPromiseRejectCallback: (reportRejection) => Object.assign(loop, { reportRejection }),
    setTickCallback: (processTicks) => Object.assign(loop, { processTicks }),
  }),
  timers: () => ({
    immediateInfo: loop.immediateInfo,
    timeoutInfo: loop.timeoutInfo,
    getLibuvNow: loop.now,
    scheduleTimer: loop.scheduleTimer,
    // The loop reads the counts above instead.
    toggleImmediateRef: nothing,
    toggleTimerRef: nothing,
  }),
  trace_events: () => ({ trace: nothing }),
  uv: () => ({ getErrorMap: () => new Map(require("sandbox/system-errors")) }),
  util: () => ({
    constants: { kPending: 0, kFulfilled: 1, kRejected: 2, ALL_PROPERTIES: 0, ONLY_ENUMERABLE: 2 },
    privateSymbols: symbols(),
    getConstructorName: native.classOf,
    getOwnNonIndexProperties(object, filter) {
      const isProxy = native.classOf(object) === "Proxy";
      if (!isProxy) return native.namedKeys(object, filter === 2);
      const isShown = (key) =>
        filter !== 2 || Object.getOwnPropertyDescriptor(object, key).enumerable;
      return Reflect.ownKeys(object).filter(
        (key) => !/^(0|[1-9]\d*)$/.test(key.toString()) && isShown(key),
      );
    },
    getPromiseDetails: native.promiseDetails,
    getProxyDetails(value, showsHandler = true) {
      if (native.classOf(value) !== "Proxy") return undefined;
      let details = [null, null];
      try {
        details = native.proxyDetails(value);
      } catch {
        // It has been revoked.
      }
      return showsHandler ? details : details[0];
    },
    previewEntries(collection, saysIfPairs) {
      const [arePairs, ...entries] = native.hiddenEntries(collection);
      return saysIfPairs ? [entries, arePairs] : entries;
    },
    getCallerLocation() {
      const site = require("../stack.js").caller();
      return site && [site.getLineNumber(), site.getColumnNumber(), site.getFileName()];
    },
    isArrayBufferDetached: (buffer) => buffer.detached === true,
    isInsideNodeModules: () =>
      require("../stack.js").caller()?.getFileName().includes("/node_modules/"),
    parseEnv: (text) => require("./dotenv.js")(text),
    sleep: (milliseconds) => system("poll", [[], milliseconds]),
  }),
};

const made = { __proto__: null };

module.exports = function internalBinding(name) {
  if (!Object.hasOwn(BINDINGS, name)) throw unsupported(`the ${name} part of Node`);
  made[name] ??= BINDINGS[name]();
  return made[name];
};
