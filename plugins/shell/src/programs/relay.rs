//! Runs a program on a shared stream, and gives back what it did not read.
//!
//! What is left in a pipe is lost with its last reader. So a relay holds the pipe, starts the program,
//! and afterwards moves the rest to a file. The file's being there tells the shell to stop writing.

use std::io::{self, Read, Write};

use fumehood_sdk::fs;
use fumehood_sdk::process::{self, Command};

use super::spawn::{complaint, spawn};

/// The first argument of a `bash` that is a relay. The file, the program and all its words follow.
pub(crate) const RELAY: &str = "--fumehood-relay";
/// The first byte of the file if the program was started.
const STARTED: u8 = 1;

/// What a relay has left.
pub(super) struct Leftover {
    pub(super) has_started: bool,
    pub(super) unread: Vec<u8>,
}

impl Leftover {
    /// Reads and removes the file. There is none if the relay was stopped.
    pub(super) fn take(path: &str) -> Option<Self> {
        let content = fs::read(path).ok()?;
        fs::remove_file(path).ok()?;
        let (first, unread) = content.split_first()?;
        Some(Self { has_started: *first == STARTED, unread: unread.to_vec() })
    }
}

pub(crate) fn relay(words: &[String]) -> io::Result<u8> {
    let [path, program, name, args @ ..] = words else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let started = spawn(program, || Command::new(program).arg0(name).args(args));
    let ending = started.ok().map(|mut child| child.wait());
    if let Some(why) = ending.as_ref().and_then(complaint) {
        writeln!(process::stderr(), "{name}: {why}")?;
    }
    fs::write(path, [if ending.is_some() { STARTED } else { 0 }])?;
    let mut unread = Vec::new();
    process::stdin().read_to_end(&mut unread)?;
    fs::append(path, unread)?;
    Ok(ending.map_or(0, |ending| ending.exit_code as u8))
}
