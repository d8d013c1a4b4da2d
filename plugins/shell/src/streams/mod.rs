//! A command's input and output, with what bashkit's lack: any bytes, and a stdin that commands share.

pub(crate) mod escape;
mod input;
mod output;
mod stdin;

pub(crate) use input::Input;
pub(crate) use output::{CALLEE, DIRECT, MERGED, Output, is_redirected, note_redirected};
pub(crate) use stdin::{STREAM_PATH, Source, Stdin, is_any_shared, note_statuses_count, token_at};
