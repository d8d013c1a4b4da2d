// Each of Buffer's encodings, as a function from text to bytes and one back.

const { native, system } = require("../engine.js");

const { toBase64, toHex } = Uint8Array.prototype;

/** A plain Uint8Array over part of any buffer or view. */
function view(data, start = 0, end = data.byteLength) {
  if (!ArrayBuffer.isView(data)) return new Uint8Array(data, start, end - start);
  return new Uint8Array(data.buffer, data.byteOffset + start, end - start);
}

function encodeLatin1(text) {
  return new Uint8Array(new Uint16Array(native.encodeUnits(text).buffer));
}

function decodeLatin1(bytes) {
  return native.decodeUnits(new Uint8Array(new Uint16Array(bytes).buffer));
}

/** Node takes both alphabets, skips any other character, and stops at padding. */
function encodeBase64(text) {
  const digits = text
    .split("=", 1)[0]
    .replace(/[^\w+/-]/g, "")
    .replaceAll("-", "+")
    .replaceAll("_", "/");
  return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
}

/** Node stops at the first pair that is not hexadecimal. */
function encodeHex(text) {
  const other = text.search(/[^\da-fA-F]/);
  return Uint8Array.fromHex(text.slice(0, (other < 0 ? text.length : other) & ~1));
}

const codecs = {
  ascii: { encode: encodeLatin1, decode: (bytes) => decodeLatin1(bytes.map((byte) => byte & 127)) },
  utf8: { encode: native.encodeUtf8, decode: (bytes) => system("decode", [false], bytes) },
  base64: { encode: encodeBase64, decode: (bytes) => toBase64.call(bytes) },
  utf16le: { encode: native.encodeUnits, decode: (bytes) => native.decodeUnits(bytes.slice()) },
  latin1: { encode: encodeLatin1, decode: decodeLatin1 },
  hex: { encode: encodeHex, decode: (bytes) => toHex.call(bytes) },
  base64url: {
    encode: encodeBase64,
    decode: (bytes) => toBase64.call(bytes, { alphabet: "base64url", omitPadding: true }),
  },
};

/** The encodings' names. Node passes one by its place here. */
const ENCODINGS = Object.keys(codecs);

/** How many of some UTF-8 bytes are whole characters that fit in `room`. */
function wholeCharacters(bytes, room) {
  if (bytes.length <= room) return bytes.length;
  let length = room;
  while ((bytes[length] & 0xc0) === 0x80) length--;
  return length;
}

/** The text of bytes that are UTF-8, or undefined if they are not. */
function strictUtf8(bytes) {
  try {
    return system("decode", [true], bytes);
  } catch (code) {
    if (code !== "EILSEQ") throw code;
  }
}

module.exports = { ENCODINGS, codecs, strictUtf8, view, wholeCharacters };
