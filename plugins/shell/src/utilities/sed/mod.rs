//! `sed`: its options, and the lines that it reads.

mod execute;
mod parse;
mod script;
mod substitute;

use std::collections::VecDeque;

use fumehood_sdk::fs;

use super::pattern::Syntax;
use crate::call::{Call, Result, at};
use crate::options::Options;
use crate::reader::Input;
use execute::Editor;

const OPTIONS: &str = "n|quiet|silent e|expression= f|file= E|r|regexp-extended i|in-place? s|separate \
    z|null-data u|unbuffered posix follow-symlinks";

/// The lines of several files, as one stream.
struct Lines {
    unopened: VecDeque<String>,
    input: Input,
    block: Vec<u8>,
    /// Where the next line starts in the block.
    position: usize,
    end: u8,
    /// The number of the last line that was taken.
    number: u64,
    name: String,
    has_failed: bool,
}

struct Line {
    text: Vec<u8>,
    has_end: bool,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let mut options = Options::of(call, OPTIONS)?;
    let text = script_text(call, &mut options).await?;
    let syntax = if options.has("E") { Syntax::Extended } else { Syntax::Basic };
    let script = parse::script(&text, syntax)?;
    let end = if options.has("z") { 0 } else { b'\n' };
    let backup = options.value("i");
    if backup.is_some() && options.operands.is_empty() {
        return Err("no input files".into());
    }
    let streams = match backup.is_some() || options.has("s") {
        true => options.inputs().into_iter().map(|operand| vec![operand]).collect(),
        false => vec![options.inputs()],
    };
    let is_quiet = options.has("n") || text.starts_with("#n\n");
    let mut editor = Editor::new(&script, is_quiet, end);
    editor.is_in_place = backup.is_some();
    let mut status = 0;
    for operands in streams {
        let mut lines = Lines::new(operands, end);
        let quit = editor.run(call, &mut lines).await?;
        if lines.has_failed {
            status = 2;
        } else if let Some(suffix) = backup {
            replace(call, &lines.name, suffix, &editor.take_output())?;
        }
        if let Some(quit) = quit {
            status = status.max(quit);
            break;
        }
    }
    editor.write_files(call).await?;
    Ok(status)
}

/// Takes the script from the options, or else from the first operand.
async fn script_text(call: &Call<'_>, options: &mut Options) -> Result<String> {
    let mut parts = Vec::new();
    for (key, value) in &options.given {
        match *key {
            "e" => parts.push(value.clone()),
            "f" => parts.push(String::from_utf8_lossy(&call.read(value).await?).into_owned()),
            _ => {}
        }
    }
    match parts.is_empty() {
        false => Ok(parts.join("\n")),
        true if options.operands.is_empty() => {
            Err("give a script: sed [OPTION]... SCRIPT [FILE]...".into())
        }
        true => Ok(options.operands.remove(0)),
    }
}

fn replace(call: &Call<'_>, operand: &str, suffix: &str, content: &[u8]) -> Result<()> {
    let path = call.path(operand);
    let old = fs::read(&path).map_err(at(operand))?;
    if !suffix.is_empty() {
        fs::write(format!("{path}{suffix}"), &old).map_err(at(operand))?;
    }
    if old != content {
        fs::write(&path, content).map_err(at(operand))?;
    }
    Ok(())
}

impl Lines {
    fn new(operands: Vec<String>, end: u8) -> Self {
        Self {
            unopened: operands.into(),
            input: Input::of(Vec::new()),
            block: Vec::new(),
            position: 0,
            end,
            number: 0,
            name: String::new(),
            has_failed: false,
        }
    }

    /// Whether there is another line. It reads on as far as it must to know.
    async fn has_more(&mut self, call: &mut Call<'_>) -> Result<bool> {
        while self.position >= self.block.len() {
            if let Some(block) = self.input.lines(self.end).await? {
                self.block = block;
                self.position = 0;
                continue;
            }
            let Some(operand) = self.unopened.pop_front() else { return Ok(false) };
            match call.open(&operand).await {
                Ok(input) => self.input = input,
                Err(error) => {
                    self.has_failed = true;
                    call.warn(format!("can't read {}", at(&operand)(error))).await?;
                }
            }
            self.name = operand;
        }
        Ok(true)
    }

    /// Takes the line that [`Self::has_more`] found.
    fn take(&mut self) -> Line {
        let rest = &self.block[self.position..];
        let length = memchr::memchr(self.end, rest);
        let text = rest[..length.unwrap_or(rest.len())].to_vec();
        self.position += text.len() + 1;
        self.number += 1;
        Line { text, has_end: length.is_some() }
    }
}
