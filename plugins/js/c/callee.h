// Names what was called in "a.b is not a function", where the engine says only "not a function". It
// reads the caller's bytecode backwards from the call. This is a part of engine.c.

typedef struct {
  JSContext *ctx;
  JSFunctionBytecode *code;
  // Where each instruction up to the call starts.
  const uint8_t **starts;
  DynBuf name;
} Callee;

static int popped_by(const uint8_t *at) {
  const JSOpCode *info = &short_opcode_info(*at);
  if (info->fmt == OP_FMT_npop || info->fmt == OP_FMT_npop_u16) {
    return info->n_pop + get_u16(at + 1);
  }
  return info->n_pop + (info->fmt == OP_FMT_npopx ? *at - OP_call0 : 0);
}

// The variable that an instruction reads, if it reads one. `depth` is 1 for the last that it pushes.
static JSAtom variable_of(JSFunctionBytecode *code, const uint8_t *at, int depth) {
  JSVarDef *arguments = code->vardefs;
  JSVarDef *locals = arguments + code->arg_count;
  switch (*at) {
  case OP_get_var:
    return get_u32(at + 1);
  case OP_get_var_ref:
  case OP_get_var_ref_check:
    return code->closure_var[get_u16(at + 1)].var_name;
  case OP_get_var_ref0 ... OP_get_var_ref3:
    return code->closure_var[*at - OP_get_var_ref0].var_name;
  }
  switch (arguments ? *at : OP_invalid) {
  case OP_get_arg:
    return arguments[get_u16(at + 1)].var_name;
  case OP_get_arg0 ... OP_get_arg3:
    return arguments[*at - OP_get_arg0].var_name;
  case OP_get_loc:
  case OP_get_loc_check:
    return locals[get_u16(at + 1)].var_name;
  case OP_get_loc8:
    return locals[at[1]].var_name;
  case OP_get_loc0 ... OP_get_loc3:
    return locals[*at - OP_get_loc0].var_name;
  case OP_get_loc0_loc1:
    return locals[depth == 1].var_name;
  }
  return JS_ATOM_NULL;
}

static void add_atom(Callee *callee, JSAtom atom) {
  char text[ATOM_GET_STR_BUF_SIZE];
  dbuf_putstr(&callee->name, JS_AtomGetStr(callee->ctx, text, sizeof text, atom));
}

// Names the value that is `depth` from the top of the stack before an instruction. `room` is how many
// steps of a chain may still be named.
static void add_value(Callee *callee, int before, int depth, int room) {
  for (int index = before - 1; index >= 0 && room > 0; index--) {
    const uint8_t *at = callee->starts[index];
    const JSOpCode *info = &short_opcode_info(*at);
    if (info->fmt == OP_FMT_label || info->fmt == OP_FMT_label8 || info->fmt == OP_FMT_label16) {
      break;
    }
    if (depth > info->n_push) {
      depth += popped_by(at) - info->n_push;
      continue;
    }
    if (depth == 1 && (*at == OP_get_field || *at == OP_get_field2)) {
      add_value(callee, index, 1, room - 1);
      dbuf_putc(&callee->name, '.');
      return add_atom(callee, get_u32(at + 1));
    }
    if (*at == OP_call || *at == OP_call_method || info->fmt == OP_FMT_npopx) {
      add_value(callee, index, popped_by(at) - info->n_pop + 1, room - 1);
      return (void)dbuf_putstr(&callee->name, "(...)");
    }
    JSAtom variable = variable_of(callee->code, at, depth);
    if (variable != JS_ATOM_NULL) {
      return add_atom(callee, variable);
    }
    break;
  }
  dbuf_putstr(&callee->name, "(intermediate value)");
}

static JSValue throw_not_callable(JSContext *ctx) {
  JSStackFrame *frame = ctx->rt->current_stack_frame;
  Callee callee = {ctx, frame ? JS_GetFunctionBytecode(frame->cur_func) : NULL};
  int count = 0;
  if (callee.code && frame->cur_pc) {
    const uint8_t *at = callee.code->byte_code_buf;
    callee.starts = js_malloc_rt(ctx->rt, (frame->cur_pc - at + 1) * sizeof *callee.starts);
    for (; callee.starts && at < frame->cur_pc; at += short_opcode_info(*at).size) {
      callee.starts[count++] = at;
    }
  }
  js_dbuf_init(ctx, &callee.name);
  const JSOpCode *last = &short_opcode_info(count > 0 ? *callee.starts[count - 1] : OP_invalid);
  if (last->fmt == OP_FMT_npop || last->fmt == OP_FMT_npopx) {
    int arguments = popped_by(callee.starts[count - 1]) - last->n_pop;
    add_value(&callee, count - 1, arguments + 1, 8);
  } else {
    dbuf_putstr(&callee.name, "(intermediate value)");
  }
  JS_ThrowTypeError(ctx, "%.*s is not a function", (int)callee.name.size, callee.name.buf);
  dbuf_free(&callee.name);
  js_free_rt(ctx->rt, callee.starts);
  return JS_EXCEPTION;
}
