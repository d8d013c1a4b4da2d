// Decodes bytes that come in pieces, holding back a character that is not yet whole.
//
// A decoder's state is 7 bytes: up to 4 that are held back, then the three fields below.

const { ENCODINGS, codecs, view } = require("./codecs.js");

const MISSING = 4;
const HELD = 5;
const ENCODING = 6;

/** How many of the last bytes must wait, and how many bytes their character has in all. */
function unfinished(bytes, encoding) {
  if (encoding.startsWith("base64")) return { held: bytes.length % 3, total: 3 };
  if (encoding === "utf16le") {
    const odd = bytes.length % 2;
    const opensPair = (bytes[bytes.length - odd - 1] & 0xfc) === 0xd8;
    return opensPair ? { held: 2 + odd, total: 4 } : { held: odd, total: 2 };
  }
  for (let held = 1; encoding === "utf8" && held <= Math.min(3, bytes.length); held++) {
    const leadingOnes = Math.clz32(~(bytes[bytes.length - held] << 24));
    if (leadingOnes > held && leadingOnes > 1 && leadingOnes <= 4)
      return { held, total: leadingOnes };
    if (leadingOnes !== 1) break;
  }
  return { held: 0, total: 0 };
}

/** Adds a piece to what was held back, and returns the bytes that are now whole. */
function takeWhole(state, piece) {
  let bytes = view(piece);
  if (state[HELD] > 0) {
    bytes = new Uint8Array(state[HELD] + piece.byteLength);
    bytes.set(view(state, 0, state[HELD]));
    bytes.set(view(piece), state[HELD]);
  }
  const { held, total } = unfinished(bytes, ENCODINGS[state[ENCODING]]);
  state.set(bytes.subarray(bytes.length - held));
  state[HELD] = held;
  state[MISSING] = held > 0 ? total - held : 0;
  return bytes.subarray(0, bytes.length - held);
}

/** Returns what was held back, and forgets it. */
function takeRest(state) {
  const rest = view(state, 0, state[HELD]).slice();
  state.fill(0, MISSING, ENCODING);
  return rest;
}

const decoderOf = (state) => codecs[ENCODINGS[state[ENCODING]]].decode;

module.exports = {
  encodings: ENCODINGS,
  kIncompleteCharactersStart: 0,
  kIncompleteCharactersEnd: 4,
  kMissingBytes: MISSING,
  kBufferedBytes: HELD,
  kEncodingField: ENCODING,
  kSize: 7,
  decode: (state, piece) => decoderOf(state)(takeWhole(state, piece)),
  flush: (state) => decoderOf(state)(takeRest(state)),
  takeRest,
  takeWhole,
};
