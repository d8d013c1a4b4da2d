// Streams over descriptors: the process's own stdio, and the pipes to its children.

const { Readable, Writable } = require("node:stream");
const { Buffer } = require("node:buffer");
const { system } = require("./engine.js");
const loop = require("./loop.js");
const systemError = require("./system-error.js");

const PIECE = 64 << 10;

/** Gives a stream the methods that say whether the program waits for it. */
function holdable(stream, owner) {
  const setter = (isHeld) => () => {
    owner.isHeld = isHeld;
    return stream;
  };
  return Object.assign(stream, { ref: setter(true), unref: setter(false) });
}

function closer(fd) {
  return (error, done) => {
    loop.unwatch(fd);
    if (fd > 2) system("close", [fd]);
    done(error);
  };
}

function reader(fd) {
  const owner = { isHeld: true };
  const stream = new Readable({
    highWaterMark: PIECE,
    destroy: closer(fd),
    read() {
      loop.watch(fd, owner, () => {
        const bytes = system("read", [fd, PIECE, null]);
        stream.push(bytes.length > 0 ? Buffer.from(bytes.buffer) : null);
      });
    },
  });
  return holdable(stream, owner);
}

/** A pipe to a child. It never blocks, since the child may be waiting to be read. */
function writer(fd) {
  const owner = { isHeld: true };
  function write(bytes, encoding, done) {
    let rest;
    try {
      rest = bytes.subarray(system("offer", [fd], bytes));
    } catch (code) {
      return done(systemError(code, "write"));
    }
    if (rest.length === 0) return done();
    loop.watch(fd, owner, () => write(rest, encoding, done));
  }
  return holdable(new Writable({ write, destroy: closer(fd) }), owner);
}

function stdin() {
  const stream = reader(0);
  stream.on("pause", stream.unref).on("resume", stream.ref);
  return Object.assign(stream, { fd: 0 });
}

/** Stdout or stderr, which are written at once and cannot be closed. */
function output(fd) {
  const stream = new Writable({
    write(bytes, _, done) {
      system("write", [fd, null], bytes);
      done();
    },
    destroy(error, done) {
      done(error);
      stream._undestroy();
    },
  });
  return Object.assign(stream, { fd, _isStdio: true });
}

module.exports = { reader, writer, stdin, stdout: () => output(1), stderr: () => output(2) };
