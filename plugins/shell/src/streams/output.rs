//! Where a command writes.

use std::collections::HashMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use bashkit::{CommandOutput, Result};
use fumehood_sdk::process;

use super::escape;

/// The variable that is 1 for a command whose output is the script's own. bashkit would hold that back
/// until the command ends, and so lose it if the run is stopped.
pub(crate) const DIRECT: &str = "_fumehood_direct";
/// The variable that holds how deep the function is called whose output is the script's own.
pub(crate) const CALLEE: &str = "_fumehood_callee";
/// The variable that a command has if its stderr goes where its stdout does.
pub(crate) const MERGED: &str = "_fumehood_merged";
/// bashkit writes a file in pieces of this size, none of which may end inside an escape.
const PIECE: usize = 4096;

static IS_REDIRECTED: AtomicBool = AtomicBool::new(false);

/// Notes that `exec` may redirect the shell's own output.
pub(crate) fn note_redirected() {
    IS_REDIRECTED.store(true, Ordering::Relaxed);
}

pub(crate) fn is_redirected() -> bool {
    IS_REDIRECTED.load(Ordering::Relaxed)
}

enum Sink {
    Shell(CommandOutput),
    Stdout,
    Stderr,
}

pub(crate) struct Output {
    sink: Sink,
    /// The start of a character, which the next write may complete.
    held: Vec<u8>,
}

impl Output {
    pub(crate) fn stdout(shell: &CommandOutput, variables: &HashMap<String, String>) -> Self {
        Self::new(shell, variables, Sink::Stdout)
    }

    pub(crate) fn stderr(shell: &CommandOutput, variables: &HashMap<String, String>) -> Self {
        let own = if variables.contains_key(MERGED) { Sink::Stdout } else { Sink::Stderr };
        Self::new(shell, variables, own)
    }

    fn new(shell: &CommandOutput, variables: &HashMap<String, String>, own: Sink) -> Self {
        let is_direct = variables.get(DIRECT).is_some_and(|value| value == "1") && !is_redirected();
        Self { sink: if is_direct { own } else { Sink::Shell(shell.clone()) }, held: Vec::new() }
    }

    /// Whether it goes straight to a stream of this process.
    pub(crate) fn is_direct(&self) -> bool {
        !matches!(self.sink, Sink::Shell(_))
    }

    pub(crate) async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if self.is_direct() {
            return self.send(bytes).await;
        }
        let mut whole = std::mem::take(&mut self.held);
        whole.extend_from_slice(bytes);
        self.held = whole.split_off(escape::whole_length(&whole));
        self.send(&whole).await
    }

    /// Writes what is held back.
    pub(crate) async fn finish(&mut self) -> Result<()> {
        let held = std::mem::take(&mut self.held);
        if held.is_empty() { Ok(()) } else { self.send(&held).await }
    }

    async fn send(&self, bytes: &[u8]) -> Result<()> {
        match &self.sink {
            Sink::Stdout => process::stdout().write_all(bytes)?,
            Sink::Stderr => process::stderr().write_all(bytes)?,
            Sink::Shell(shell) => {
                let text = escape::encode(bytes);
                let mut rest = &*text;
                while !rest.is_empty() {
                    let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE));
                    shell.write_all(piece.as_bytes()).await?;
                    rest = after;
                }
            }
        }
        Ok(())
    }
}
