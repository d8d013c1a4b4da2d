// QuickJS with the changes of build/edits.js, and the functions that need its private types.

#include "engine.h"

static void capture_stack(JSContext *ctx, JSValueConst error, JSValueConst above, const char *file,
                          int line, int column, int flags);
static JSValue reaction(JSContext *ctx, JSValueConst handler, bool is_second);
static JSValue throw_not_callable(JSContext *ctx);
void sort_as_v8(void *items, size_t count, size_t size,
                int (*compare)(const void *, const void *, void *), void *context);

#include "edited-quickjs.c"

#include "callee.h"

JSValue hooks;
bool tracks_reactions;

JSValue call_hook(JSContext *ctx, const char *name, int argc, JSValueConst *argv) {
  return JS_CallFree(ctx, JS_GetPropertyStr(ctx, hooks, name), hooks, argc, argv);
}

static void push(JSContext *ctx, JSValueConst array, JSValue item) {
  JS_DefinePropertyValueUint32(ctx, array, JS_VALUE_GET_OBJ(array)->u.array.count, item,
                               JS_PROP_C_W_E);
}

// Stacks. As in V8, an error notes its frames when it is made, and `stack` is written when it is
// first read. `data` is the error's frames, and then the value of `stack` once it has one.

static JSValue get_stack(JSContext *ctx, JSValueConst error, int argc, JSValueConst *argv,
                         int magic, JSValueConst *data) {
  if (JS_IsUninitialized(data[1])) {
    JSValue *stack = (JSValue *)&data[1];
    *stack = JS_UNDEFINED;
    JSValue text = call_hook(ctx, "formatStack", 2, (JSValueConst[]){error, data[0]});
    if (JS_IsException(text)) {
      *stack = JS_UNINITIALIZED;
      return text;
    }
    *stack = text;
  }
  return js_dup(data[1]);
}

// One function is both getter and setter, so that they share `data`.
static JSValue access_stack(JSContext *ctx, JSValueConst error, int argc, JSValueConst *argv,
                            int magic, JSValueConst *data) {
  if (argc == 0) {
    return get_stack(ctx, error, argc, argv, magic, data);
  }
  set_value(ctx, (JSValue *)&data[1], js_dup(argv[0]));
  return JS_UNDEFINED;
}

static void push_frame(JSContext *ctx, JSValueConst frames, const char *name, JSValue file,
                       int line, int column, bool constructs) {
  push(ctx, frames, JS_NewString(ctx, name ? name : ""));
  push(ctx, frames, file);
  push(ctx, frames, js_int32(line));
  push(ctx, frames, js_int32(column));
  push(ctx, frames, js_bool(constructs));
}

// The frames below the call of `above`, five values each. The library's have no file, and are left
// out.
static JSValue frames_below(JSContext *ctx, JSValueConst above, JSValue frames) {
  JSStackFrame *first = ctx->rt->current_stack_frame;
  for (JSStackFrame *frame = first; frame && JS_IsObject(above); frame = frame->prev_frame) {
    if (js_same_value(ctx, frame->cur_func, above)) {
      first = frame->prev_frame;
      break;
    }
  }
  double room = 0;
  if (JS_IsNumber(ctx->error_stack_trace_limit)) {
    JS_ToFloat64(ctx, &room, ctx->error_stack_trace_limit);
  }
  for (JSStackFrame *frame = first; frame && room >= 1; frame = frame->prev_frame) {
    JSFunctionBytecode *code = JS_GetFunctionBytecode(frame->cur_func);
    if (code && code->filename && frame->cur_pc) {
      int column;
      int line = find_line_num(ctx, code, frame->cur_pc - code->byte_code_buf - 1, &column);
      const char *name = get_func_name(ctx, frame->cur_func);
      JSValue file = JS_AtomToString(ctx, code->filename);
      push_frame(ctx, frames, name, file, line, column, frame->is_constructor);
      JS_FreeCString(ctx, name);
      room--;
    }
  }
  return frames;
}

// `file`, `line` and `column` are the place of a syntax error.
static void capture_stack(JSContext *ctx, JSValueConst error, JSValueConst above, const char *file,
                          int line, int column, int flags) {
  bool is_asked_for = flags & JS_BACKTRACE_FLAG_FILTER_FUNC;
  if (ctx->rt->in_build_stack_trace || !(is_asked_for || needs_backtrace(error))) {
    return;
  }
  ctx->rt->in_build_stack_trace = true;
  JSValue pending = JS_GetException(ctx);
  JSValue frames = JS_NewArray(ctx);
  if (!JS_IsException(frames)) {
    if (file) {
      push_frame(ctx, frames, NULL, JS_NewString(ctx, file), line, column, false);
    }
    JSValueConst data[] = {frames_below(ctx, above, frames), JS_UNINITIALIZED};
    JSValue access = JS_NewCFunctionData(ctx, access_stack, 0, 0, 2, data);
    if (!JS_IsException(access)) {
      JS_DefinePropertyGetSet(ctx, error, JS_ATOM_stack, js_dup(access), access,
                              JS_PROP_CONFIGURABLE);
    }
    JS_FreeValue(ctx, frames);
  }
  JS_Throw(ctx, pending);
  ctx->rt->in_build_stack_trace = false;
}

// What a promise calls in place of a handler. Each `then` and `await` has two handlers.
static JSValue reaction(JSContext *ctx, JSValueConst handler, bool is_second) {
  if (tracks_reactions) {
    JSValue wrapped = call_hook(ctx, "react", 2, (JSValueConst[]){handler, js_bool(is_second)});
    if (!JS_IsException(wrapped)) {
      return wrapped;
    }
    JS_FreeValue(ctx, JS_GetException(ctx));
  }
  return js_dup(handler);
}

static int interrupt(JSContext *ctx, void *unused) {
  ctx->interrupt_counter = 0;
  return 1;
}

void stop_engine(JSContext *ctx) {
  JS_SetInterruptHandler(ctx->rt, interrupt, NULL);
  ctx->interrupt_counter = 0;
  JS_ThrowInterrupted(ctx);
}

JSValue class_name(JSContext *ctx, JSValueConst value) {
  JSClassID id = JS_GetClassID(value);
  switch (id) {
  case JS_INVALID_CLASS_ID:
    return JS_UNDEFINED;
  case JS_CLASS_MODULE_NS:
    return JS_NewString(ctx, "Module");
  case JS_CLASS_PROXY:
    return JS_NewString(ctx, "Proxy");
  default:
    return JS_AtomToString(ctx, ctx->rt->class_array[id].class_name);
  }
}

// The first item says whether the rest are pairs.
JSValue hidden_entries(JSContext *ctx, JSValueConst value) {
  JSClassID id = JS_GetClassID(value);
  JSIteratorKindEnum kind = JS_ITERATOR_KIND_KEY_AND_VALUE;
  JSMapRecord *last_given = NULL;
  if (id == JS_CLASS_MAP_ITERATOR || id == JS_CLASS_SET_ITERATOR) {
    JSMapIteratorData *iterator = JS_GetOpaque(value, id);
    kind = iterator->kind;
    last_given = iterator->cur_record;
    value = iterator->obj;
    id = JS_GetClassID(value);
  } else if (id == JS_CLASS_SET || id == JS_CLASS_WEAKSET) {
    kind = JS_ITERATOR_KIND_KEY;
  }
  JSValue entries = JS_NewArray(ctx);
  if (JS_IsException(entries)) {
    return entries;
  }
  push(ctx, entries, js_bool(kind == JS_ITERATOR_KIND_KEY_AND_VALUE));
  if (id < JS_CLASS_MAP || id > JS_CLASS_WEAKSET) {
    return entries;
  }
  struct list_head *end = &((JSMapState *)JS_GetOpaque(value, id))->records;
  for (struct list_head *at = (last_given ? &last_given->link : end)->next; at != end; at = at->next) {
    JSMapRecord *record = list_entry(at, JSMapRecord, link);
    if (!record->empty && kind != JS_ITERATOR_KIND_VALUE) {
      push(ctx, entries, js_dup(record->key));
    }
    if (!record->empty && kind != JS_ITERATOR_KIND_KEY) {
      push(ctx, entries, js_dup(id == JS_CLASS_SET ? record->key : record->value));
    }
  }
  return entries;
}

JSValue named_keys(JSContext *ctx, JSValueConst object, bool only_enumerable) {
  JSValue keys = JS_NewArray(ctx);
  if (JS_IsException(keys) || !JS_IsObject(object)) {
    return keys;
  }
  JSShape *shape = JS_VALUE_GET_OBJ(object)->shape;
  for (JSAtomKindEnum kind = JS_ATOM_KIND_STRING; kind <= JS_ATOM_KIND_SYMBOL; kind++) {
    for (int i = 0; i < shape->prop_count; i++) {
      JSShapeProperty *property = &get_shape_prop(shape)[i];
      uint32_t index;
      if (property->atom != JS_ATOM_NULL && JS_AtomGetKind(ctx, property->atom) == kind &&
          (!only_enumerable || property->flags & JS_PROP_ENUMERABLE) &&
          !JS_AtomIsArrayIndex(ctx, &index, property->atom)) {
        push(ctx, keys, JS_AtomToValue(ctx, property->atom));
      }
    }
  }
  return keys;
}

JSValue evaluate_module(JSContext *ctx, const char *name) {
  JSModuleDef *module = js_host_resolve_imported_module(ctx, "", name, JS_UNDEFINED);
  if (!module) {
    return JS_EXCEPTION;
  }
  if (js_resolve_module(ctx, module) < 0) {
    js_free_modules(ctx, JS_FREE_MODULE_NOT_RESOLVED);
    return JS_EXCEPTION;
  }
  JSValue ended = JS_EvalFunction(ctx, JS_NewModuleValue(ctx, module));
  if (JS_IsException(ended)) {
    return ended;
  }
  return JS_NewArrayFrom(ctx, 2, (JSValue[]){ended, JS_GetModuleNamespace(ctx, module)});
}
