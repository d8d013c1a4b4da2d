// The hashes and the random values of node:crypto. Random values follow from the run's seed.

const { Buffer } = require("node:buffer");
const { Transform } = require("node:stream");
const { codes } = require("internal/errors");
const { validateInteger } = require("internal/validators");
const { view } = require("../bindings/codecs.js");
const { system, unsupported } = require("../engine.js");
const loop = require("../loop.js");

/** Each hash's block size in bytes. */
const BLOCKS = { md5: 64, sha1: 64, sha224: 64, sha256: 64, sha384: 128, sha512: 128 };

function bytesOf(data, encoding) {
  if (typeof data === "string") return Buffer.from(data, encoding);
  if (ArrayBuffer.isView(data)) return view(data);
  throw new codes.ERR_INVALID_ARG_TYPE(
    "data",
    ["string", "Buffer", "TypedArray", "DataView"],
    data,
  );
}

function nameOf(algorithm) {
  const name = `${algorithm}`.toLowerCase().replace(/^sha-/, "sha");
  if (!Object.hasOwn(BLOCKS, name)) throw unsupported(`the hash ${algorithm}`);
  return name;
}

class Hash extends Transform {
  #fd;
  #finish;

  /** `finish` turns the plain digest into the result. */
  constructor(fd, finish = (digest) => digest) {
    super();
    this.#fd = fd;
    this.#finish = finish;
  }

  #open() {
    if (this.#fd === undefined) throw new codes.ERR_CRYPTO_HASH_FINALIZED();
    return this.#fd;
  }

  update(data, encoding) {
    system("write", [this.#open(), null], bytesOf(data, encoding));
    return this;
  }

  copy() {
    return new Hash(system("copyHash", [this.#open()]), this.#finish);
  }

  digest(encoding) {
    const digest = this.#finish(Buffer.from(system("read", [this.#open(), 0, null]).buffer));
    system("close", [this.#fd]);
    this.#fd = undefined;
    return Buffer.isEncoding(encoding) ? digest.toString(encoding) : digest;
  }

  _transform(piece, encoding, done) {
    this.update(piece, encoding);
    done();
  }

  _flush(done) {
    done(null, this.digest());
  }
}

const createHash = (algorithm) => new Hash(system("hash", [nameOf(algorithm)]));

function createHmac(algorithm, key) {
  const block = Buffer.alloc(BLOCKS[nameOf(algorithm)]);
  const secret = bytesOf(key);
  block.set(secret.length > block.length ? createHash(algorithm).update(secret).digest() : secret);
  const padded = (pad) => block.map((byte) => byte ^ pad);
  const finish = (inner) => createHash(algorithm).update(padded(0x5c)).update(inner).digest();
  return new Hash(system("hash", [nameOf(algorithm)]), finish).update(padded(0x36));
}

/** Returns a value or, if there is a callback, gives it to that later. */
function answer(value, callback) {
  return typeof callback === "function" ? loop.defer(() => callback(null, value)) : value;
}

function randomBytes(size, callback) {
  validateInteger(size, "size", 0, 2 ** 31 - 1);
  return answer(Buffer.from(system("random", [size]).buffer), callback);
}

function randomFillSync(target, offset = 0, size = undefined) {
  const unit = target.BYTES_PER_ELEMENT ?? 1;
  const part = view(target, offset * unit, size === undefined ? undefined : (offset + size) * unit);
  part.set(system("random", [part.length]));
  return target;
}

function randomInt(...args) {
  const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
  const [min, max] = args.length < 2 ? [0, ...args] : args;
  validateInteger(min, "min");
  validateInteger(max, "max", min + 1, min + 2 ** 48 - 1);
  const fair = 2 ** 48 - (2 ** 48 % (max - min));
  let drawn;
  do drawn = randomBytes(6).readUIntBE(0, 6);
  while (drawn >= fair);
  return answer(min + (drawn % (max - min)), callback);
}

function randomUUID() {
  const bytes = randomBytes(16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function timingSafeEqual(a, b) {
  if (a.byteLength === b.byteLength) return Buffer.compare(view(a), view(b)) === 0;
  const error = new RangeError("Input buffers must have the same byte length");
  throw Object.assign(error, { code: "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH" });
}

const getRandomValues = (target) => randomFillSync(target);
const subtle = {
  async digest(algorithm, data) {
    const digest = createHash(algorithm.name ?? algorithm)
      .update(view(data))
      .digest();
    return digest.buffer;
  },
};

module.exports = {
  Hash,
  createHash,
  createHmac,
  getHashes: () => Object.keys(BLOCKS),
  getRandomValues,
  hash: (algorithm, data, encoding = "hex") => createHash(algorithm).update(data).digest(encoding),
  randomBytes,
  randomFillSync,
  randomInt,
  randomUUID,
  subtle,
  timingSafeEqual,
  webcrypto: { getRandomValues, randomUUID, subtle },
};
