// The serializer with which a test's process reports to Node's runner. Its format is the engine's
// and not V8's, so programs are not given it.

const { Buffer } = require("node:buffer");
const { native } = require("../engine.js");

/** What the runner looks for among a test's own output. No text has these bytes. */
const HEADER = Uint8Array.of(0xff, 0x0f);

class DefaultSerializer {
  #pieces = [];

  writeHeader() {
    this.#pieces.push(HEADER);
  }

  writeRawBytes(bytes) {
    this.#pieces.push(bytes);
  }

  writeValue(value) {
    this.#pieces.push(native.serialize(value));
  }

  releaseBuffer() {
    return Buffer.concat(this.#pieces.splice(0));
  }
}

class DefaultDeserializer {
  #bytes;

  constructor(bytes) {
    this.#bytes = bytes;
  }

  readHeader() {
    this.#bytes = this.#bytes.subarray(HEADER.length);
  }

  readValue() {
    return native.deserialize(this.#bytes);
  }
}

module.exports = {
  DefaultDeserializer,
  DefaultSerializer,
  deserialize: native.deserialize,
  serialize: (value) => Buffer.from(native.serialize(value).buffer),
};
