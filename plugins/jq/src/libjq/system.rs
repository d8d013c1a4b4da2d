//! The clock and the variables that `c/system.c` gives jq. Only the command has them.

use std::ffi::{CString, c_char};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use fumehood_sdk::clock;

/// C's `environ`, or null while a filter may not use the system.
static VARIABLES: AtomicPtr<*mut c_char> = AtomicPtr::new(null_mut());

/// Lets filters use the clock, local time, which is UTC, and these variables.
pub(crate) fn allow_system(variables: &[(String, String)]) {
    let texts =
        variables.iter().filter_map(|(name, value)| CString::new(format!("{name}={value}")).ok());
    let list: Vec<*mut c_char> = texts.map(CString::into_raw).chain([null_mut()]).collect();
    VARIABLES.store(list.leak().as_mut_ptr(), Ordering::Relaxed);
}

pub(super) fn is_allowed() -> bool {
    !given_variables().is_null()
}

#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
extern "C" fn given_variables() -> *mut *mut c_char {
    VARIABLES.load(Ordering::Relaxed)
}

#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
extern "C" fn microseconds_now() -> u64 {
    if is_allowed() { clock::now().as_micros() as u64 } else { 0 }
}
