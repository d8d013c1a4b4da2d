// Conversions between strings and bytes, and the searches that Buffer needs.

#include <string.h>

#include "native.h"

bool bytes_of(JSContext *ctx, JSValueConst array, Bytes *bytes) {
  bytes->start = JS_GetUint8Array(ctx, &bytes->length, array);
  return bytes->start || !JS_HasException(ctx);
}

NATIVE(encode_utf8) {
  size_t length;
  const char *text = JS_ToCStringLen(ctx, &length, argv[0]);
  if (!text) {
    return JS_EXCEPTION;
  }
  JSValue array = JS_NewUint8ArrayCopy(ctx, (const uint8_t *)text, length);
  JS_FreeCString(ctx, text);
  if (JS_IsException(array)) {
    return array;
  }
  // Half of a surrogate pair becomes the replacement character.
  uint8_t *bytes = JS_GetUint8Array(ctx, &length, array);
  for (uint8_t *at = bytes; (at = memchr(at, 0xed, bytes + length - at)); at += 3) {
    if (at[1] >= 0xa0) {
      memcpy(at, "\xef\xbf\xbd", 3);
    }
  }
  return array;
}

NATIVE(encode_units) {
  size_t count;
  const uint16_t *units = JS_ToCStringLenUTF16(ctx, &count, argv[0]);
  if (!units) {
    return JS_EXCEPTION;
  }
  JSValue array = JS_NewUint8ArrayCopy(ctx, (const uint8_t *)units, count * 2);
  JS_FreeCStringUTF16(ctx, units);
  return array;
}

NATIVE(decode_units) {
  Bytes bytes;
  if (!bytes_of(ctx, argv[0], &bytes)) {
    return JS_EXCEPTION;
  }
  return JS_NewStringUTF16(ctx, (const uint16_t *)bytes.start, bytes.length / 2);
}

NATIVE(compare_bytes) {
  Bytes a, b;
  if (!bytes_of(ctx, argv[0], &a) || !bytes_of(ctx, argv[1], &b)) {
    return JS_EXCEPTION;
  }
  int order = memcmp(a.start, b.start, a.length < b.length ? a.length : b.length);
  if (order == 0) {
    order = (a.length > b.length) - (a.length < b.length);
  }
  return JS_NewInt32(ctx, (order > 0) - (order < 0));
}

NATIVE(find_bytes) {
  Bytes all, part;
  if (!bytes_of(ctx, argv[0], &all) || !bytes_of(ctx, argv[1], &part)) {
    return JS_EXCEPTION;
  }
  const uint8_t *found = memmem(all.start, all.length, part.start, part.length);
  return JS_NewInt32(ctx, found ? found - all.start : -1);
}

NATIVE(serialize) {
  size_t length;
  uint8_t *bytes = JS_WriteObject(ctx, &length, argv[0], JS_WRITE_OBJ_REFERENCE);
  if (!bytes) {
    return JS_EXCEPTION;
  }
  JSValue array = JS_NewUint8ArrayCopy(ctx, bytes, length);
  js_free(ctx, bytes);
  return array;
}

NATIVE(deserialize) {
  Bytes bytes;
  if (!bytes_of(ctx, argv[0], &bytes)) {
    return JS_EXCEPTION;
  }
  return JS_ReadObject(ctx, bytes.start, bytes.length, JS_READ_OBJ_REFERENCE);
}
