//! The declarations that the plugin needs from `jv.h` and `jq.h`.
//!
//! A function consumes each [`Jv`] that it is given, and its caller owns any that it returns. The
//! exceptions are `jv_copy`, `jv_get_kind`, `jv_number_value` and `jv_string_value`, which borrow.

use std::ffi::{c_char, c_int, c_uint, c_void};

/// jq's `jv`: a JSON value, or an invalid one that may carry an error. Its fields are private to jq.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Jv([u64; 2]);

pub(super) const KIND_INVALID: c_int = 0;
pub(super) const KIND_NULL: c_int = 1;
pub(super) const KIND_FALSE: c_int = 2;
pub(super) const KIND_NUMBER: c_int = 4;
pub(super) const KIND_STRING: c_int = 5;
pub(super) const PRINT_PRETTY: c_int = 1;
pub(super) const PRINT_ASCII: c_int = 2;
pub(super) const PRINT_SORTED: c_int = 8;
pub(super) const PRINT_TAB: c_int = 64;
/// The flag for each space of an indent.
pub(super) const PRINT_SPACE: c_int = 256;

/// jq's `jq_state`.
pub(super) type State = *mut c_void;
type OnMessage = extern "C" fn(data: *mut c_void, message: Jv);
type OnInput = extern "C" fn(state: State, data: *mut c_void) -> Jv;

unsafe extern "C" {
    pub(super) safe fn jv_invalid() -> Jv;
    pub(super) safe fn jv_null() -> Jv;
    pub(super) safe fn jv_number(number: f64) -> Jv;
    pub(super) safe fn jv_array() -> Jv;
    pub(super) safe fn jv_object() -> Jv;
    pub(super) fn jv_string_sized(bytes: *const u8, length: c_int) -> Jv;
    pub(super) fn jv_invalid_with_msg(message: Jv) -> Jv;

    pub(super) fn jv_copy(value: Jv) -> Jv;
    pub(super) fn jv_free(value: Jv);
    pub(super) fn jv_get_kind(value: Jv) -> c_int;
    pub(super) fn jv_number_value(number: Jv) -> f64;
    pub(super) fn jv_string_value(string: Jv) -> *const u8;
    pub(super) fn jv_string_length_bytes(string: Jv) -> c_int;
    pub(super) fn jv_invalid_has_msg(invalid: Jv) -> c_int;
    pub(super) fn jv_invalid_get_msg(invalid: Jv) -> Jv;
    pub(super) fn jv_array_append(array: Jv, item: Jv) -> Jv;
    pub(super) fn jv_object_set(object: Jv, key: Jv, value: Jv) -> Jv;
    pub(super) fn jv_dump_string(value: Jv, flags: c_int) -> Jv;

    pub(super) safe fn jv_parser_new(flags: c_int) -> *mut c_void;
    pub(super) fn jv_parser_set_buf(parser: *mut c_void, bytes: *const u8, len: c_int, more: c_int);
    pub(super) fn jv_parser_remaining(parser: *mut c_void) -> c_int;
    pub(super) fn jv_parser_next(parser: *mut c_void) -> Jv;
    pub(super) fn jv_parser_free(parser: *mut c_void);

    pub(super) safe fn jq_init() -> State;
    pub(super) fn jq_set_attr(state: State, name: Jv, value: Jv);
    pub(super) fn jq_set_error_cb(state: State, callback: OnMessage, data: *mut c_void);
    pub(super) fn jq_set_debug_cb(state: State, callback: OnMessage, data: *mut c_void);
    pub(super) fn jq_set_stderr_cb(state: State, callback: OnMessage, data: *mut c_void);
    pub(super) fn jq_set_input_cb(state: State, callback: OnInput, data: *mut c_void);
    pub(super) fn jq_compile_args(state: State, filter: *const c_char, variables: Jv) -> c_int;
    pub(super) fn jq_start(state: State, input: Jv, flags: c_int);
    pub(super) fn jq_next(state: State) -> Jv;
    pub(super) fn jq_halt(state: State, status: Jv, message: Jv);
    pub(super) fn jq_halted(state: State) -> c_int;
    pub(super) fn jq_get_exit_code(state: State) -> Jv;
    pub(super) fn jq_get_error_message(state: State) -> Jv;
    pub(super) fn jq_teardown(state: *mut State);

    pub(super) safe fn onig_set_parse_depth_limit(depth: c_uint) -> c_int;
}
