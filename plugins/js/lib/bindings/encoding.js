// TextEncoder and TextDecoder, and the little else that Node's modules ask of ICU.

const { missing, native, unsupported } = require("../engine.js");
const { ENCODINGS, codecs, strictUtf8, view, wholeCharacters } = require("./codecs.js");
const pieces = require("./string-decoder.js");

/** The flags of a converter, and of each of its calls. */
const FLUSH = 1;
const FATAL = 2;
const KEEP_MARK = 4;

/** The encodings that TextDecoder has here, by the names that Buffer gives them. */
const DECODABLE = { "utf-8": "utf8", "utf-16le": "utf16le", "windows-1252": "latin1" };

const errors = () => require("internal/errors").codes;
const encodeIntoResults = new Uint32Array(2);

function bytesOf(input) {
  if (ArrayBuffer.isView(input) || native.classOf(input)?.endsWith("ArrayBuffer"))
    return view(input);
  throw new (errors().ERR_INVALID_ARG_TYPE)("input", ["ArrayBuffer", "ArrayBufferView"], input);
}

function textOf(bytes, label, isFatal) {
  let text =
    label === "utf-8" && isFatal ? strictUtf8(bytes) : codecs[DECODABLE[label]].decode(bytes);
  if (label === "utf-16le") {
    const whole = text.toWellFormed() + (bytes.length % 2 ? "\ufffd" : "");
    text = isFatal && whole !== text ? undefined : whole;
  }
  if (text === undefined) throw new (errors().ERR_ENCODING_INVALID_ENCODED_DATA)(label, 12);
  return text;
}

const withoutMark = (text) => (text.startsWith("\ufeff") ? text.slice(1) : text);

function getConverter(label, flags) {
  // Node reads this as Latin-1 only when it is given all at once.
  if (label === "windows-1252") throw unsupported(`decoding ${label} in pieces`);
  if (!Object.hasOwn(DECODABLE, label)) throw unsupported(`decoding ${label}`);
  const state = new Uint8Array(pieces.kSize);
  state[pieces.kEncodingField] = ENCODINGS.indexOf(DECODABLE[label]);
  return { label, flags, state, isAtStart: true };
}

function decode(converter, input, flags) {
  const { label, state } = converter;
  const isFatal = (converter.flags & FATAL) !== 0;
  let text = textOf(pieces.takeWhole(state, bytesOf(input)), label, isFatal);
  if (flags & FLUSH) text += textOf(pieces.takeRest(state), label, isFatal);
  const dropsMark = converter.isAtStart && !(converter.flags & KEEP_MARK);
  converter.isAtStart = (flags & FLUSH) !== 0 || (converter.isAtStart && text === "");
  return dropsMark ? withoutMark(text) : text;
}

const ZERO_WIDTH = /(?!\xad)[\p{Cc}\p{Cf}\p{Me}\p{Mn}\p{Emoji_Modifier}]/u;
const DOUBLE_WIDTH =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2329\u232a\u2e80-\u303e\u3040-\u3247\u3250-\u4dbf\u4e00-\ua4c6\ua960-\ua97c\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6b\uff01-\uff60\uffe0-\uffe6\u{1b000}-\u{1b2ff}\u{1f200}-\u{1f251}\u{20000}-\u{3fffd}]/u;

/** How many columns of a terminal a text takes. */
function getStringWidth(text) {
  let width = 0;
  for (const character of text) {
    if (!ZERO_WIDTH.test(character)) width += DOUBLE_WIDTH.test(character) ? 2 : 1;
  }
  return width;
}

module.exports = {
  decode,
  decodeLatin1: (input) => textOf(bytesOf(input), "windows-1252", false),
  decodeUTF8(input, keepsMark, isFatal) {
    const text = textOf(bytesOf(input), "utf-8", isFatal);
    return keepsMark ? text : withoutMark(text);
  },
  encodeInto(text, target) {
    const bytes = native.encodeUtf8(text);
    const fitting = bytes.subarray(0, wholeCharacters(bytes, target.length));
    target.set(fitting);
    encodeIntoResults.set([codecs.utf8.decode(fitting).length, fitting.length]);
  },
  encodeIntoResults,
  encodeUtf8String: native.encodeUtf8,
  getConverter,
  getStringWidth,
  toASCII: (host) => require("./url.js").asciiOnly(host).toLowerCase(),
  transcode: missing("buffer.transcode"),
};
