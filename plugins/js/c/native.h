// What native.c and bytes.c share. lib/engine.js says what each of their functions does.

#include "engine.h"

#define NATIVE(name) JSValue name(JSContext *ctx, JSValueConst this, int argc, JSValueConst *argv)

typedef struct {
  const uint8_t *start;
  size_t length;
} Bytes;

// Reads a Uint8Array. Returns false if it threw.
bool bytes_of(JSContext *ctx, JSValueConst array, Bytes *bytes);

NATIVE(encode_utf8);
NATIVE(encode_units);
NATIVE(decode_units);
NATIVE(compare_bytes);
NATIVE(find_bytes);
NATIVE(serialize);
NATIVE(deserialize);
