// The event loop, with libuv's phases: timers, then input and output, then immediates. Node's own
// modules keep the queues, and share their state through the arrays here.

const { hooks, isLoaded, native, system } = require("./engine.js");

/** Whether a tick is waiting, and whether a rejection is. */
const tickInfo = new Uint8Array(2);
/** How many immediates there are, how many keep the program alive, and whether some were left over. */
const immediateInfo = new Uint32Array(3);
/** How many timers keep the program alive. */
const timeoutInfo = new Int32Array(1);

/** Timers count in steps of this many milliseconds, which floating point holds exactly. */
const STEP = 1 / 8;

const loop = {
  tickInfo,
  immediateInfo,
  timeoutInfo,
  /** Node's own functions, which it hands over through the bindings. */
  processTicks: undefined,
  reportRejection: undefined,
  /** While async hooks are on, this makes a callback run in the context of whoever set it up. */
  context: undefined,
};

/** Rejections that Node has not been told of. Most are handled before it need be loaded. */
const rejections = new Map();
/** What to call when each descriptor is ready. */
const watchers = new Map();
let deferred = [];
let timerDue = Infinity;

const uncaught = (error) => require("./uncaught.js").uncaught(error);

loop.now = () => Math.floor(system("now") / 1e6 / STEP) * STEP;

/** A timer fires a little late, so that those which were set together are all due together. */
loop.scheduleTimer = (milliseconds) => {
  timerDue = loop.now() + milliseconds + STEP;
};

/** Calls a function in the next phase of input and output. */
loop.defer = (callback) => {
  deferred.push(loop.context?.bind(callback) ?? callback);
};

/** Calls a function once, when a descriptor is ready. Only if `owner.isHeld` does the program wait. */
loop.watch = (fd, owner, callback) => {
  watchers.set(fd, { owner, callback: loop.context?.bind(callback) ?? callback });
};

loop.unwatch = (fd) => watchers.delete(fd);

hooks.noteRejection = (promise, reason, isHandled) => {
  if (!isHandled) rejections.set(promise, { reason, resource: loop.context?.current() });
  else if (!rejections.delete(promise)) loop.reportRejection?.(1, promise);
};

loop.runMicrotasks = () => {
  native.runJobs();
  if (rejections.size === 0) return;
  require("./ticks.js");
  for (const [promise, { reason, resource }] of rejections) {
    // Node finds a rejection's context in properties of its promise.
    if (resource && Object.isExtensible(promise)) Object.assign(promise, resource);
    loop.reportRejection(0, promise, reason);
  }
  rejections.clear();
};

/** Runs a callback, and then every tick and microtask. */
loop.call = (callback) => {
  try {
    callback();
  } catch (error) {
    uncaught(error);
  }
  for (;;) {
    try {
      if (!tickInfo[0]) loop.runMicrotasks();
      if (tickInfo[0] || tickInfo[1]) loop.processTicks();
      return;
    } catch (error) {
      uncaught(error);
    }
  }
};

let timerCallbacks;
function timers() {
  const runTicks = () => loop.call(() => {});
  timerCallbacks ??= require("internal/timers").getTimerCallbacks(runTicks);
  return timerCallbacks;
}

function runTimers() {
  // After an exception the others are still due.
  while (loop.now() >= timerDue) {
    let isDone = false;
    loop.call(() => {
      const next = timers().processTimers(loop.now());
      timerDue = next === 0 ? Infinity : Math.abs(next) + STEP;
      isDone = true;
    });
    if (isDone) return;
  }
}

function runInputAndOutput() {
  const isBusy = deferred.length > 0 || immediateInfo[1] > 0 || !isAlive();
  const wait = isBusy ? 0 : Math.max(0, timerDue - loop.now());
  if (watchers.size > 0 || wait > 0) {
    for (const fd of system("poll", [[...watchers.keys()], wait === Infinity ? null : wait])) {
      const watcher = watchers.get(fd);
      if (watchers.delete(fd)) loop.call(watcher.callback);
    }
  }
  const batch = deferred;
  deferred = [];
  for (const callback of batch) loop.call(callback);
}

function isAlive() {
  if (deferred.length > 0 || immediateInfo[1] > 0) return true;
  if (timeoutInfo[0] > 0 && timerDue < Infinity) return true;
  return watchers.size > 0 && [...watchers.values()].some(({ owner }) => owner.isHeld);
}

/** Runs until nothing is left to wait for. */
loop.run = () => {
  // Starting takes Node over a millisecond, so there the shortest timers come before immediates.
  if (isLoaded("internal/timers") && timerDue - loop.now() < 1.5)
    system("poll", [[], 1 + 2 * STEP]);
  while (isAlive()) {
    if (timerDue < Infinity) runTimers();
    runInputAndOutput();
    if (immediateInfo[0] === 0) continue;
    do loop.call(timers().processImmediate);
    while (immediateInfo[2]);
  }
};

loop.isAlive = isAlive;

module.exports = loop;
