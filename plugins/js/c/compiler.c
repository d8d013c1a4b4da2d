// The program with which build/main.js turns the library into bytecode. It is not in the plugin.

#include <stdlib.h>
#include <string.h>

#include "quickjs.h"

#define EXPORTED(name) __attribute__((export_name(#name))) name

static const void *result;

void *EXPORTED(reserve)(size_t size) { return malloc(size); }
const void *EXPORTED(output)(void) { return result; }

// Returns the length of the output, which is negative if that is an error's message.
int EXPORTED(compile)(const char *name, const char *text) {
  JSContext *ctx = JS_NewContext(JS_NewRuntime());
  JS_SetMaxStackSize(JS_GetRuntime(ctx), 0);
  JSValue script = JS_Eval(ctx, text, strlen(text), name, JS_EVAL_FLAG_COMPILE_ONLY);
  size_t length;
  if (JS_IsException(script)) {
    result = JS_ToCStringLen(ctx, &length, JS_GetException(ctx));
    return -length;
  }
  int flags = JS_WRITE_OBJ_BYTECODE | JS_WRITE_OBJ_STRIP_SOURCE | JS_WRITE_OBJ_STRIP_DEBUG;
  result = JS_WriteObject(ctx, &length, script, flags);
  return length;
}
