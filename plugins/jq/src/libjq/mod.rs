//! A safe interface to jq's C library. All of the plugin's unsafe code is below this module.

#![expect(unsafe_code, reason = "jq is written in C")]

mod clib;
mod ffi;
mod json;
mod machine;
mod math;
mod system;

pub(crate) use json::{Json, Layout, Parser};
pub(crate) use machine::{Inputs, Machine, Rejected, Step};
pub(crate) use system::allow_system;
