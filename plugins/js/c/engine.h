// What engine.c adds to QuickJS's own interface.

#include "quickjs.h"

// The object whose methods the engine calls. lib/engine.js lists them.
extern JSValue hooks;
// Whether each promise reaction is passed to the hook `react`.
extern bool tracks_reactions;

JSValue call_hook(JSContext *ctx, const char *name, int argc, JSValueConst *argv);
// Makes every later instruction throw what no handler can catch.
void stop_engine(JSContext *ctx);
// The name of an object's built-in class, whatever its prototype is.
JSValue class_name(JSContext *ctx, JSValueConst value);
// What a weak collection holds, or what an iterator of a Map or a Set has yet to give.
JSValue hidden_entries(JSContext *ctx, JSValueConst value);
// An object's own keys that are no array index, with no work for each element.
JSValue named_keys(JSContext *ctx, JSValueConst object, bool only_enumerable);
// Loads and runs a module at once. Returns the promise of its end, and its namespace.
JSValue evaluate_module(JSContext *ctx, const char *name);
