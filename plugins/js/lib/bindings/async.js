// The state of async hooks: the current task's id, and the stack of those that it interrupted.

/** The places in `async_hook_fields`, and then those in `async_id_fields`. */
const constants = {
  kInit: 0,
  kBefore: 1,
  kAfter: 2,
  kDestroy: 3,
  kPromiseResolve: 4,
  kTotals: 5,
  kCheck: 6,
  kStackLength: 7,
  kUsesExecutionAsyncResource: 8,
  kExecutionAsyncId: 0,
  kTriggerAsyncId: 1,
  kAsyncIdCounter: 2,
  kDefaultTriggerAsyncId: 3,
};

const fields = new Uint32Array(9);
const ids = Float64Array.of(0, 0, 1, -1);
/** Resources that have ended. Hooks are told in batches, since one may still be in use just after. */
const ended = [];

function clearAsyncIdStack() {
  ids.fill(0, constants.kExecutionAsyncId, constants.kAsyncIdCounter);
  fields[constants.kStackLength] = 0;
  binding.execution_async_resources.length = 0;
}

const binding = {
  constants,
  async_hook_fields: fields,
  async_id_fields: ids,
  async_ids_stack: new Float64Array(64),
  execution_async_resources: [],
  Providers: {},
  clearAsyncIdStack,
  executionAsyncResource: () => undefined,
  registerDestroyHook() {},
  setCallbackTrampoline() {},

  /** Node calls this when the stack is full. */
  pushAsyncContext(id, trigger) {
    const larger = new Float64Array(binding.async_ids_stack.length * 2);
    larger.set(binding.async_ids_stack);
    binding.async_ids_stack = larger;
    const resource = binding.execution_async_resources[fields[constants.kStackLength]];
    require("internal/async_hooks").pushAsyncContext(id, trigger, resource);
  },

  /** Node calls this when a task ends that is not the current one, as after an uncaught exception. */
  popAsyncContext() {
    clearAsyncIdStack();
    return false;
  },

  queueDestroyAsyncId(id) {
    if (ended.push(id) < 4096) return;
    for (const old of ended.splice(0, 2048))
      require("internal/async_hooks").nativeHooks.destroy(old);
  },
};

module.exports = binding;
