//! Reads a Parquet file in a process of its own, with limited memory. The `parquet` crate believes
//! the sizes that a page states, and panics on some damage.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::process::Stdio;

use fumehood_record::sys;
use fumehood_runtime::compiler;
use serde::{Deserialize, Serialize};

use super::Refusal;

/// The variable that makes this program the reader. It holds the [`Columns`], as JSON.
const JOB: &str = "FUMEHOOD_READ_PARQUET";
/// The reader's memory, of which the allocator may reserve half before any is used.
const MAX_MEMORY: u64 = 2 << 30;
/// The reader's status when its stdout is a [`Refusal`].
const REFUSED: i32 = 3;

/// The fields that a task names.
#[derive(Serialize, Deserialize)]
pub(super) struct Columns {
    pub(super) required: Vec<String>,
    pub(super) optional: Vec<String>,
}

/// Reads the Parquet file on stdin and exits, if this process was started for that.
pub fn become_reader_if_asked() {
    if let Ok(job) = std::env::var(JOB) {
        sys::exit_now(serve(&job).unwrap_or(1));
    }
}

fn serve(job: &str) -> io::Result<i32> {
    sys::forbid_core_dumps()?;
    sys::limit_memory(MAX_MEMORY);
    let file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (status, text) = match super::read(file, &serde_json::from_str(job)?) {
        Ok(lines) => (0, lines),
        Err(refusal) => (REFUSED, serde_json::to_string(&refusal)?),
    };
    io::stdout().write_all(text.as_bytes())?;
    io::stdout().flush()?;
    Ok(status)
}

/// Has the reader rewrite a file as JSON Lines. The outer error is the machine's.
pub(super) fn read(file: File, columns: &Columns) -> io::Result<Result<String, Refusal>> {
    let mut reader = compiler::command().map_err(io::Error::other)?;
    reader.env(JOB, serde_json::to_string(columns)?).stdin(file).stderr(Stdio::null());
    let output = reader.output()?;
    Ok(match output.status.code() {
        Some(0) => String::from_utf8(output.stdout).map_err(Refusal::damaged),
        Some(REFUSED) => Err(serde_json::from_slice(&output.stdout)?),
        _ if sys::crashed(output.status) => {
            Err(Refusal::damaged("it takes more memory to read than the limit of 2GiB"))
        }
        _ => Err(Refusal::damaged("its parts do not fit together")),
    })
}
