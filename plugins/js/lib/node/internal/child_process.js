// The part of node:child_process that runs a process, at once or beside the event loop.

const EventEmitter = require("node:events");
const { Buffer } = require("node:buffer");
const { ErrnoException } = require("internal/errors");
const { convertToValidSignal } = require("internal/util");
const { view } = require("../../bindings/codecs.js");
const { close, ending, start, stdioOf } = require("../../children.js");
const { missing, system } = require("../../engine.js");
const loop = require("../../loop.js");
const process = require("../../process.js");

const PIECE = 64 << 10;

let lastPid = process.pid;

function signalName(signal) {
  const { signals } = require("sandbox/constants").os;
  const number = convertToValidSignal(signal ?? "SIGTERM");
  return Object.keys(signals).find((name) => signals[name] === number);
}

/** The error for a code that a system call threw. Anything else that was thrown is thrown on. */
function failure(code, syscall, { file, args }) {
  if (typeof code !== "string") throw code;
  const [errno] = require("sandbox/system-errors").find(([, [name]]) => name === code);
  return Object.assign(new ErrnoException(errno, `${syscall} ${file}`), {
    path: file,
    spawnargs: args.slice(1),
  });
}

/** Feeds a process and collects its output until it ends. Returns a code if it must be stopped. */
function exchange({ fd, pipes }, { stdio, timeout, maxBuffer }, collected) {
  const deadline = timeout > 0 ? loop.now() + timeout : undefined;
  let input = view(stdio[0].input ?? new Uint8Array());
  let total = 0;
  const waiting = new Set([fd, ...Object.values(pipes)]);
  const finish = (end) => {
    waiting.delete(end);
    if (end !== fd) close(end);
  };
  const serve = (end) => {
    if (end === fd) return finish(end);
    if (end === pipes[0]) {
      try {
        input = input.subarray(system("offer", [end], input));
      } catch {
        input = input.subarray(0, 0);
      }
      return input.length > 0 || finish(end);
    }
    const bytes = system("read", [end, PIECE, null]);
    collected[pipes.indexOf(end)].push(bytes);
    total += bytes.length;
    return bytes.length > 0 || finish(end);
  };
  let stopped;
  while (waiting.size > 0 && !stopped) {
    const ready = system("poll", [
      [...waiting],
      deadline === undefined ? null : Math.max(0, deadline - loop.now()),
    ]);
    ready.forEach(serve);
    if (ready.length === 0) stopped = "ETIMEDOUT";
    if (total > maxBuffer) stopped = "ENOBUFS";
  }
  waiting.forEach(finish);
  return stopped;
}

function spawnSync(options) {
  // As in Node, input takes the place of whatever stdin was to be.
  if (options.stdio[0].input) options.stdio[0].type = "pipe";
  let child;
  try {
    child = start(options, options.stdio);
  } catch (code) {
    const error = failure(code, "spawnSync", options);
    return { error, status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null };
  }
  const collected = [null, ...[1, 2].map((index) => (index in child.pipes ? [] : null))];
  const stopped = exchange(child, options, collected);
  if (stopped) system("kill", [child.fd]);
  const isText = options.encoding && options.encoding !== "buffer";
  const output = collected.map((pieces) => {
    const bytes = pieces && Buffer.concat(pieces);
    return bytes && isText ? bytes.toString(options.encoding) : bytes;
  });
  return {
    ...(stopped && { error: failure(stopped, "spawnSync", options) }),
    ...ending(child.fd, signalName(options.killSignal)),
    output,
    pid: ++lastPid,
    stdout: output[1],
    stderr: output[2],
  };
}

class ChildProcess extends EventEmitter {
  connected = false;
  signalCode = null;
  exitCode = null;
  killed = false;
  #fd;
  #signal;
  #owner = { isHeld: true };
  /** How many of the process and its output streams have yet to end. */
  #open = 1;

  spawn(options) {
    const streams = require("../../streams.js");
    const stdio = stdioOf(options.stdio ?? "pipe");
    this.spawnfile = options.file;
    this.spawnargs = options.args;
    let pipes;
    try {
      ({ fd: this.#fd, pipes } = start(options, stdio));
      this.pid = ++lastPid;
      process.nextTick(() => this.emit("spawn"));
      // As in libuv, output that is ready is read before the end is reported.
      loop.watch(this.#fd, this.#owner, () => loop.defer(() => this.#exited()));
    } catch (code) {
      const error = failure(code, "spawn", options);
      process.nextTick(() => {
        this.exitCode = error.errno;
        this.emit("error", error);
        this.#drain();
      });
    }
    this.stdio = stdio.map(({ type }, index) => {
      if (type !== "pipe") return null;
      if (!pipes)
        return index === 0
          ? new (require("node:stream").PassThrough)()
          : require("node:stream").Readable.from([]);
      return index === 0 ? streams.writer(pipes[0]) : streams.reader(pipes[index]);
    });
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    for (const stream of [this.stdout, this.stderr].filter(Boolean)) {
      this.#open++;
      stream.on("close", () => this.#closeOne());
    }
  }

  #exited() {
    const { status, signal } = ending(this.#fd, this.#signal);
    this.#fd = undefined;
    this.exitCode = status;
    this.signalCode = signal;
    this.stdin?.destroy();
    this.emit("exit", status, signal);
    process.nextTick(() => this.#drain());
  }

  /** Lets output that nobody reads flow away, so that its streams can close. */
  #drain() {
    for (const stream of [this.stdout, this.stderr]) {
      if (stream?.readable && stream.listenerCount("readable") === 0) stream.resume();
    }
    this.#closeOne();
  }

  #closeOne() {
    if (--this.#open === 0) this.emit("close", this.exitCode, this.signalCode);
  }

  /** Every signal but 0 ends the process, which cannot handle it. */
  kill(signal) {
    if (this.#fd === undefined) return false;
    if (signal === 0) return true;
    this.#signal ??= signalName(signal);
    system("kill", [this.#fd]);
    this.killed = true;
    return true;
  }

  ref() {
    this.#owner.isHeld = true;
  }

  unref() {
    this.#owner.isHeld = false;
  }
}

module.exports = {
  ChildProcess,
  getValidStdio: (option) => ({ stdio: stdioOf(option) }),
  setupChannel: missing("a channel between processes"),
  spawnSync,
  stdioStringToArray: missing("child_process.fork"),
};
