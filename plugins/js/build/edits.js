// The changes to quickjs.c, which make it behave as V8 does where programs can tell. Each replaces
// an exact text, so that a new version of the engine fails the build until it has been looked at.

/** Calls of what the C in ../c supplies. */
const HOOKS = [
  [
    "    rt = ctx->rt;\n    if (rt->in_build_stack_trace)\n",
    "    return capture_stack(ctx, error_val, filter_func, filename, line_num, col_num, backtrace_flags);\n$&",
  ],
  [
    "obj, JS_UNDEFINED, NULL, 0, 0, JS_BACKTRACE_FLAG_SKIP_FIRST_LEVEL);\n    return obj;\n exception:",
    "obj, new_target, NULL, 0, 0, 0);\n    return obj;\n exception:",
  ],
  [
    "        rd->handler = js_dup(handler);\n",
    "        rd->handler = reaction(ctx, handler, i);\n",
  ],
  // The engine keeps the two commonest forms of a date, in which it agrees with V8.
  [
    "    if (js_date_parse_isostring(buf, fields, &is_local)\n",
    `    bool is_common = (i == 10 || (i == 24 && buf[23] == 'Z')) && buf[4] == '-' && buf[7] == '-';
    if (!is_common || !js_date_parse_isostring(buf, fields, &is_local)) {
        rv = call_hook(ctx, "parseDate", 1, vc(&s));
        JS_FreeValue(ctx, s);
        return rv;
    }\n$&`,
  ],
  ["JS_ThrowTypeErrorNotAFunction(caller_ctx)", "throw_not_callable(caller_ctx)"],
  [
    "rqsort(array, pos, sizeof(*array), js_array_cmp_generic,",
    "sort_as_v8(array, pos, sizeof(*array), js_array_cmp_generic,",
  ],
];

const BEHAVIOUR = [
  [
    "/* XXX: tack the time zone code? */",
    'pos += snprintf(buf + pos, sizeof(buf) - pos, " (Coordinated Universal Time)");',
  ],
  ["    char buf[64];\n    double fields[9];", "    char buf[96];\n    double fields[9];"],
  // Only `require` can link a module while it runs.
  [
    "    if (m->status == JS_MODULE_STATUS_LINKING ||\n",
    `    if (m->status == JS_MODULE_STATUS_EVALUATING) {
        JS_ThrowTypeErrorAtom(ctx, "Cannot require() ES Module %s in a cycle.", m->module_name);
        return -1;
    }\n$&`,
  ],
];

/**
 * Functions that call themselves with so little of C's stack that the host's count of frames would
 * run out first, which no program can catch. Each is given this many more bytes.
 */
const PADDING = [
  ["js_parse_unary(JSParseState *s, int parse_flags)\n{", 512],
  ["js_parse_assign_expr2(JSParseState *s, int parse_flags)\n{", 256],
  ["json_parse_value(JSParseState *s, JSONParseRecord *pr)\n{", 128],
  [
    "JSValueConst mapperFunction,\n                                   JSValueConst thisArg)\n{",
    256,
  ],
  // This also looks through all that it is inside, so depth is dear.
  ["JSValueConst holder, JSValue val,\n                          JSValueConst indent)\n{", 512],
].map(([start, bytes]) => [start, `$&\n    char *volatile padding = alloca(${bytes});`]);

/** The messages that programs most often print or test for. */
const MESSAGES = [
  ["cannot read property '%s' of null", "Cannot read properties of null (reading '%s')"],
  ["cannot read property '%s' of undefined", "Cannot read properties of undefined (reading '%s')"],
  ["cannot set property '%s' of null", "Cannot set properties of null (setting '%s')"],
  ["cannot set property '%s' of undefined", "Cannot set properties of undefined (setting '%s')"],
  ["\"'%s' is read-only\"", "\"Cannot assign to read only property '%s' of object '#<Object>'\""],
  [
    "JS_ThrowTypeErrorReadOnly(ctx, JS_PROP_THROW, atom);",
    'JS_ThrowTypeError(ctx, "Assignment to constant variable.");',
  ],
  ['"%s is not initialized"', "\"Cannot access '%s' before initialization\""],
  ['"invalid array length"', '"Invalid array length"'],
  [
    'JS_ThrowInternalError(ctx, "string too long")',
    'JS_ThrowRangeError(ctx, "Invalid string length")',
  ],
  ['"empty array"', '"Reduce of empty array with no initial value"'],
  ["Date value is NaN", "Invalid time value"],
  ['"BigInt division by zero"', '"Division by zero"'],
  ["BigInt are forbidden in JSON.stringify", "Do not know how to serialize a BigInt"],
  ['(ctx, "circular reference")', '(ctx, "Converting circular structure to JSON")'],
];

function edited(source) {
  let text = source;
  for (const [old, replacement] of [...HOOKS, ...BEHAVIOUR, ...PADDING, ...MESSAGES]) {
    if (!text.includes(old)) throw new Error(`quickjs.c no longer has: ${old}`);
    text = text.replaceAll(old, replacement);
  }
  return text;
}

module.exports = { edited };
