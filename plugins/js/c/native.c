// Starts the engine, and gives lib/boot.js the functions that JavaScript cannot supply itself.

#include <string.h>

#include "native.h"

// How much of C's stack the engine may use before it throws a RangeError. The host counts frames in
// its own way, and must not be the first to run out, even in a process, which gets 8 MiB.
#define STACK_LIMIT (3500 << 10)

// The answer to a system call, as ../src/ffi.rs gives it. It lasts until the next.
typedef struct {
  enum { JSON, BYTES, TEXT, FAILURE, EXITED } kind;
  Bytes content;
} Reply;

void host_call(const char *request, size_t length, const Bytes *payload, Reply *reply);
bool host_library(const char *id, Bytes *bytecode);

static NATIVE(system_call) {
  size_t length;
  Bytes payload = {0};
  if (!JS_IsUndefined(argv[1]) && !bytes_of(ctx, argv[1], &payload)) {
    return JS_EXCEPTION;
  }
  const char *request = JS_ToCStringLen(ctx, &length, argv[0]);
  if (!request) {
    return JS_EXCEPTION;
  }
  Reply reply;
  host_call(request, length, &payload, &reply);
  JS_FreeCString(ctx, request);
  const char *text = (const char *)reply.content.start;
  switch (reply.kind) {
  case JSON:
    return JS_ParseJSON(ctx, text, reply.content.length, "");
  case BYTES:
    return JS_NewUint8ArrayCopy(ctx, reply.content.start, reply.content.length);
  case TEXT:
    return JS_NewStringLen(ctx, text, reply.content.length);
  case FAILURE:
    return JS_Throw(ctx, JS_NewStringLen(ctx, text, reply.content.length));
  case EXITED:
    stop_engine(ctx);
    return JS_EXCEPTION;
  }
}

static JSValue library_module(JSContext *ctx, const char *id) {
  Bytes bytecode;
  if (!host_library(id, &bytecode)) {
    return JS_UNDEFINED;
  }
  JSValue script = JS_ReadObject(ctx, bytecode.start, bytecode.length, JS_READ_OBJ_BYTECODE);
  return JS_IsException(script) ? script : JS_EvalFunction(ctx, script);
}

static JSValue with_name(JSContext *ctx, JSValueConst name,
                         JSValue (*use)(JSContext *, const char *)) {
  const char *text = JS_ToCString(ctx, name);
  JSValue result = text ? use(ctx, text) : JS_EXCEPTION;
  JS_FreeCString(ctx, text);
  return result;
}

static JSValue evaluate(JSContext *ctx, JSValueConst source, const char *name, int flags) {
  size_t length;
  const char *text = JS_ToCStringLen(ctx, &length, source);
  JSValue result = text ? JS_Eval(ctx, text, length, name, flags) : JS_EXCEPTION;
  JS_FreeCString(ctx, text);
  return result;
}

static NATIVE(compile_script) {
  const char *name = JS_ToCString(ctx, argv[1]);
  JSValue script = name ? evaluate(ctx, argv[0], name, JS_EVAL_FLAG_COMPILE_ONLY) : JS_EXCEPTION;
  JS_FreeCString(ctx, name);
  return script;
}

static NATIVE(run_jobs) {
  JSContext *failed;
  int ran;
  while ((ran = JS_ExecutePendingJob(JS_GetRuntime(ctx), &failed)) > 0) {
  }
  return ran < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

static NATIVE(promise_details) {
  JSValue details[] = {JS_NewInt32(ctx, JS_PromiseState(ctx, argv[0])), JS_PromiseResult(ctx, argv[0])};
  return JS_NewArrayFrom(ctx, 2, details);
}

static NATIVE(proxy_details) {
  JSValue target = JS_GetProxyTarget(ctx, argv[0]);
  if (JS_IsException(target)) {
    return target;
  }
  return JS_NewArrayFrom(ctx, 2, (JSValue[]){target, JS_GetProxyHandler(ctx, argv[0])});
}

static NATIVE(track_reactions) {
  tracks_reactions = JS_ToBool(ctx, argv[0]);
  return JS_UNDEFINED;
}

static NATIVE(library) { return with_name(ctx, argv[0], library_module); }
static NATIVE(run_module) { return with_name(ctx, argv[0], evaluate_module); }
static NATIVE(run_script) { return JS_EvalFunction(ctx, JS_DupValue(ctx, argv[0])); }
static NATIVE(class_of) { return class_name(ctx, argv[0]); }
static NATIVE(entries_of) { return hidden_entries(ctx, argv[0]); }
static NATIVE(keys_of) { return named_keys(ctx, argv[0], JS_ToBool(ctx, argv[1])); }

static const JSCFunctionListEntry FUNCTIONS[] = {
    JS_CFUNC_DEF("classOf", 1, class_of),
    JS_CFUNC_DEF("compareBytes", 2, compare_bytes),
    JS_CFUNC_DEF("compileScript", 2, compile_script),
    JS_CFUNC_DEF("decodeUnits", 1, decode_units),
    JS_CFUNC_DEF("deserialize", 1, deserialize),
    JS_CFUNC_DEF("encodeUnits", 1, encode_units),
    JS_CFUNC_DEF("encodeUtf8", 1, encode_utf8),
    JS_CFUNC_DEF("findBytes", 2, find_bytes),
    JS_CFUNC_DEF("hiddenEntries", 1, entries_of),
    JS_CFUNC_DEF("library", 1, library),
    JS_CFUNC_DEF("namedKeys", 2, keys_of),
    JS_CFUNC_DEF("promiseDetails", 1, promise_details),
    JS_CFUNC_DEF("proxyDetails", 1, proxy_details),
    JS_CFUNC_DEF("runJobs", 0, run_jobs),
    JS_CFUNC_DEF("runModule", 1, run_module),
    JS_CFUNC_DEF("runScript", 1, run_script),
    JS_CFUNC_DEF("serialize", 1, serialize),
    JS_CFUNC_DEF("systemCall", 2, system_call),
    JS_CFUNC_DEF("trackReactions", 1, track_reactions),
};

// The engine's calls of the hooks.

static char *resolve_import(JSContext *ctx, const char *parent, const char *specifier, void *unused) {
  JSValue args[] = {JS_NewString(ctx, specifier), JS_NewString(ctx, parent)};
  JSValue name = call_hook(ctx, "resolveImport", 2, args);
  JS_FreeValue(ctx, args[0]);
  JS_FreeValue(ctx, args[1]);
  const char *text = JS_IsException(name) ? NULL : JS_ToCString(ctx, name);
  char *copy = text ? js_strdup(ctx, text) : NULL;
  JS_FreeCString(ctx, text);
  JS_FreeValue(ctx, name);
  return copy;
}

static JSModuleDef *load_import(JSContext *ctx, const char *name, void *unused,
                                JSValueConst attributes) {
  JSValue args[] = {JS_NewString(ctx, name), JS_UNDEFINED};
  JSValue source = call_hook(ctx, "moduleSource", 1, args);
  int flags = JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY;
  JSValue compiled = JS_IsException(source) ? JS_EXCEPTION : evaluate(ctx, source, name, flags);
  JSModuleDef *module = JS_IsException(compiled) ? NULL : JS_VALUE_GET_PTR(compiled);
  if (module) {
    args[1] = JS_GetImportMeta(ctx, module);
    if (JS_IsException(call_hook(ctx, "fillImportMeta", 2, args))) {
      module = NULL;
    }
  }
  JS_FreeValue(ctx, args[0]);
  JS_FreeValue(ctx, args[1]);
  JS_FreeValue(ctx, source);
  JS_FreeValue(ctx, compiled);
  return module;
}

static void note_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason,
                           bool is_handled, void *unused) {
  // This must not fail for lack of stack, since that may be the very reason.
  JS_SetMaxStackSize(JS_GetRuntime(ctx), STACK_LIMIT + (128 << 10));
  JSValueConst args[] = {promise, reason, JS_NewBool(ctx, is_handled)};
  if (JS_IsException(call_hook(ctx, "noteRejection", 3, args))) {
    JS_FreeValue(ctx, JS_GetException(ctx));
  }
  JS_SetMaxStackSize(JS_GetRuntime(ctx), STACK_LIMIT);
}

// Runs the program, which ends by the system call `exit`. If it could not, this returns why.
const char *run_engine(void) {
  JSRuntime *runtime = JS_NewRuntime();
  JSContext *ctx = runtime ? JS_NewContext(runtime) : NULL;
  if (!ctx) {
    return "out of memory";
  }
  JS_SetMaxStackSize(runtime, STACK_LIMIT);
  // Loading the library makes no garbage, so the first collection can wait.
  JS_SetGCThreshold(runtime, 8 << 20);
  JS_SetModuleLoaderFunc2(runtime, resolve_import, load_import, NULL, NULL);
  JS_SetHostPromiseRejectionTracker(runtime, note_rejection, NULL);

  JSValue native = JS_NewObject(ctx);
  JS_SetPropertyFunctionList(ctx, native, FUNCTIONS, sizeof FUNCTIONS / sizeof *FUNCTIONS);
  hooks = JS_NewObject(ctx);
  JS_Call(ctx, library_module(ctx, "sandbox/boot"), JS_UNDEFINED, 2, (JSValueConst[]){native, hooks});
  JSValue error = JS_GetException(ctx);
  const char *why = JS_IsNull(error) ? NULL : JS_ToCString(ctx, error);
  return why ? why : "out of memory";
}
