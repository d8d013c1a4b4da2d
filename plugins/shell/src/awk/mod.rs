//! `awk`: POSIX's language, with most of GNU's additions. bashkit's has fixed caps.
//!
//! It runs as a process of its own, so that it can simply wait for its input and for other commands.

mod parse;
mod run;
mod tree;
mod value;

use std::io::{Read, Write};

use fumehood_sdk::{fs, process};

use crate::call::{Call, Result, Stop, at};
use crate::options::Options;
use crate::programs::Launch;
use crate::streams::escape;

/// The first argument of a `bash` that is an awk.
pub(crate) const FLAG: &str = "--fumehood-awk";
const OPTIONS: &str =
    "F|field-separator= v|assign= f|file= e|source= posix re-interval traditional";
const TROUBLE: u8 = 2;

pub(crate) async fn run(call: &mut Call<'_>) -> Result<u8> {
    // Mistakes and `--help` are answered here.
    Options::parse_until(call.args, OPTIONS, 1)?;
    let launch = Launch::new("bash", &[&[FLAG.to_owned()], call.args].concat());
    Ok(launch.run(call).await?.map_err(at("bash"))?)
}

pub(crate) fn main(args: &[String]) -> u8 {
    interpret(args).unwrap_or_else(|stop| {
        if let Stop::Message(message) = stop {
            let _ = writeln!(process::stderr(), "awk: {message}");
        }
        TROUBLE
    })
}

fn interpret(args: &[String]) -> Result<u8> {
    let options = Options::parse_until(args, OPTIONS, 1)?;
    let mut operands = options.operands.as_slice();
    let mut sources = Vec::new();
    let mut assignments = Vec::new();
    for (key, value) in &options.given {
        match *key {
            "f" => sources.push(read_program(value).map_err(at(value))?),
            "e" => sources.push(escape::decode(value.as_bytes()).into_owned()),
            "F" => assignments.push(format!("FS={value}")),
            "v" => assignments.push(value.clone()),
            _ => {}
        }
    }
    if sources.is_empty() {
        let text = operands
            .split_off_first()
            .ok_or("give a program: awk [OPTION]... PROGRAM [FILE]...")?;
        sources.push(escape::decode(text.as_bytes()).into_owned());
    }
    let program = parse::program(&sources.join(&b'\n'))?;
    Ok(run::run(&program, &assignments, operands)?)
}

fn read_program(path: &str) -> std::io::Result<Vec<u8>> {
    if !matches!(path, "-" | "/dev/stdin") {
        return fs::read(path);
    }
    let mut text = Vec::new();
    process::stdin().read_to_end(&mut text)?;
    Ok(text)
}
