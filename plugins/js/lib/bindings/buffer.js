// What Buffer does to its bytes: converting, comparing, filling and searching.

const { native } = require("../engine.js");
const { ENCODINGS, codecs, strictUtf8, view, wholeCharacters } = require("./codecs.js");

const errors = () => require("internal/errors").codes;

function slicer({ decode }) {
  return function slice(start = 0, end = this.length) {
    if (start < 0 || start > this.length || end > this.length)
      throw new (errors().ERR_BUFFER_OUT_OF_BOUNDS)();
    return decode(view(this, start, Math.max(start, end)));
  };
}

function writer(name) {
  return function write(text, offset = 0, length = this.length - offset) {
    if (typeof text !== "string")
      throw new (errors().ERR_INVALID_ARG_TYPE)("argument", "string", text);
    if (offset < 0 || offset > this.length) throw new (errors().ERR_BUFFER_OUT_OF_BOUNDS)("offset");
    const bytes = codecs[name].encode(text);
    let room = Math.min(length, this.length - offset, bytes.length);
    if (name === "utf8") room = wholeCharacters(bytes, room);
    if (name === "utf16le") room &= ~1;
    view(this).set(bytes.subarray(0, room), offset);
    return room;
  };
}

/** Finds `part`, from `offset` on or back. In UTF-16 it must start at a whole unit. */
function indexOf(buffer, part, offset, encoding, isForward) {
  const all = view(buffer);
  const isAligned = (at) => ENCODINGS[encoding] !== "utf16le" || at % 2 === 0;
  const start = Math.trunc(offset < 0 ? offset + all.length : offset);
  if (part.length === 0) return Math.min(Math.max(start, 0), all.length);
  if (isForward) {
    for (let from = Math.max(start, 0); from < all.length; from++) {
      const found = native.findBytes(all.subarray(from), part);
      if (found < 0) break;
      from += found;
      if (isAligned(from)) return from;
    }
    return -1;
  }
  for (let at = Math.min(start, all.length - part.length); at >= 0; at--) {
    if (all[at] !== part[0] || !isAligned(at)) continue;
    if (native.compareBytes(all.subarray(at, at + part.length), part) === 0) return at;
  }
  return -1;
}

/** Returns -1 for a value that has no bytes, and -2 for a range beyond the buffer. */
function fill(buffer, value, start, end, encoding) {
  if (start > end || end > buffer.length) return -2;
  const target = view(buffer, start, end);
  let pattern = Uint8Array.of(value & 255);
  if (typeof value === "string")
    pattern = view(require("node:buffer").Buffer.from(value, encoding));
  else if (ArrayBuffer.isView(value)) pattern = view(value);
  if (pattern.length === 0) return target.length > 0 ? -1 : 0;
  target.set(pattern.subarray(0, target.length));
  for (let filled = pattern.length; filled < target.length; filled *= 2)
    target.copyWithin(filled, 0, filled);
  return 0;
}

function swapper(size) {
  return (buffer) => {
    for (let at = 0; at < buffer.length; at += size) view(buffer, at, at + size).reverse();
    return buffer;
  };
}

/** Node throws its own error where this returns -1. */
function orFailure(convert) {
  return (text) => {
    try {
      return convert(text);
    } catch {
      return -1;
    }
  };
}

module.exports = {
  kMaxLength: 2 ** 31 - 1,
  kStringMaxLength: 2 ** 30 - 1,
  atob: orFailure(require("../globals.js").atob),
  btoa: orFailure(require("../globals.js").btoa),
  byteLengthUtf8: (text) => native.encodeUtf8(text).length,
  compare: (a, b) => native.compareBytes(view(a), view(b)),
  compareOffset(source, target, targetStart, sourceStart, targetEnd, sourceEnd) {
    return native.compareBytes(
      view(source).subarray(sourceStart, sourceEnd),
      view(target).subarray(targetStart, targetEnd),
    );
  },
  createUnsafeArrayBuffer: (size) => new ArrayBuffer(size),
  fill,
  indexOfBuffer: (buffer, part, ...rest) => indexOf(buffer, view(part), ...rest),
  indexOfNumber: (buffer, byte, offset, isForward) =>
    indexOf(buffer, Uint8Array.of(byte), offset, 0, isForward),
  indexOfString(buffer, text, offset, encoding, isForward) {
    return indexOf(buffer, codecs[ENCODINGS[encoding]].encode(text), offset, encoding, isForward);
  },
  isAscii: (data) => view(data).every((byte) => byte < 128),
  isUtf8: (data) => strictUtf8(view(data)) !== undefined,
  swap16: swapper(2),
  swap32: swapper(4),
  swap64: swapper(8),
};

for (const name of ENCODINGS) {
  const prefix = name === "utf16le" ? "ucs2" : name;
  module.exports[`${prefix}Slice`] = slicer(codecs[name]);
  module.exports[`${prefix}Write`] = writer(name);
}
