//! `sed`: its options, and its files.

mod execute;
mod parse;
mod script;
mod streams;
mod substitute;

use fumehood_sdk::fs;

use crate::call::{Call, Result, at};
use crate::options::Options;
use crate::pattern::Syntax;
use execute::Editor;
use streams::Lines;

const OPTIONS: &str = "n|quiet|silent e|expression= f|file= E|r|regexp-extended i|in-place? s|separate \
    z|null-data u|unbuffered posix follow-symlinks";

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
            lines.stop();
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
