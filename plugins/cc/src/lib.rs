//! The commands `cc` and `c++`.
//!
//! clang's own driver starts its compiler and its linker as processes, which a WASI program cannot
//! do. This one starts them instead, from the installed command `llvm`. The files that it names
//! under /usr come from runtimes/cc.

mod arguments;
mod compile;
mod formats;
mod link;
mod llvm;
mod source;
mod tokens;
mod widen;

use std::io::Read;

use arguments::{Input, Job, Stage};
use fumehood_sdk::process::{self, Command, Stdio};
use fumehood_sdk::{Context, Result, bail, ensure, fs};
use source::Source;

/// The largest source file, in bytes.
const MAX_SOURCE: u64 = 64 << 20;
/// The call stack of a program that the tool runs, in bytes.
const CALL_STACK: u64 = 64 << 20;

fumehood_sdk::program!(
    main,
    commands = ["cc", "c++", "gcc", "g++", "clang", "clang++"],
    starts = ["llvm"]
);

fn main() -> u8 {
    let args = process::args();
    let name = args.first().map_or("cc", |path| path.rsplit('/').next().unwrap_or(path));
    let built = Job::parse(name.ends_with("++"), args.get(1..).unwrap_or_default())
        .and_then(|job| build(&job, process::stdin()));
    match built {
        Ok(succeeded) => u8::from(!succeeded),
        Err(error) => {
            llvm::say(&format!("{name}: error: {error:#}\n"));
            1
        }
    }
}

/// A program to compile and run.
#[fumehood_sdk::input]
pub struct Run {
    /// The source of the whole program. Give this or `file`.
    #[serde(default)]
    code: Option<String>,
    /// The path of a source file to compile instead.
    #[serde(default)]
    file: Option<String>,
    /// What the program reads.
    #[serde(default)]
    stdin: String,
    /// Options for the compiler, after `-O2`. `code` is C++20 unless they have `-xc`.
    #[serde(default)]
    options: Vec<String>,
}

/// Compiles a C or C++ program with clang, and runs it. What it prints is the result. It has one thread,
/// and its pointers and size_t have 32 bits. In a shell, the same compiler is `cc` and `c++`.
#[fumehood_sdk::tool]
#[fumehood_sdk::needs("a folder to write in, such as /tmp")]
pub fn run(input: Run) -> Result<()> {
    ensure!(input.code.is_some() != input.file.is_some(), "give either `code` or `file`");
    let folder = Scratch::new(None)?;
    let program = folder.file("program");
    let mut args = vec!["-O2".to_owned(), "-o".to_owned(), program.clone()];
    args.extend(input.options);
    args.push(input.file.unwrap_or_else(|| "-".to_owned()));
    let job = Job::parse(input.code.is_some(), &args)?;
    ensure!(build(&job, input.code.unwrap_or_default().as_bytes())?, "it does not compile");

    let stdin = folder.file("stdin");
    fs::write(&stdin, input.stdin)?;
    let command = Command::new(program).stack(CALL_STACK);
    let ending = command.stdin(Stdio::from(fs::File::open(stdin)?)).status()?;
    drop(folder);
    if let Some(how) = llvm::stopped(&ending) {
        llvm::say(&format!("the program {how}\n"));
    }
    process::exit(ending.exit_code as u8)
}

/// Does all that a command line asks. False means that the compiler or the linker has said why not.
fn build(job: &Job, mut stdin: impl Read) -> Result<bool> {
    if job.inputs.is_empty() {
        ensure!(job.asks_about_compiler, "no input files");
        let clang =
            llvm::command("clang").arg(format!("--config={}/c.cfg", llvm::OWN)).args(&job.options);
        return llvm::succeeded(&clang.status().map_err(llvm::missing)?);
    }
    let links = job.stage == Stage::Link;
    let scratch = links.then(|| Scratch::new(job.output.as_deref())).transpose()?;
    let mut linked = Vec::new();
    let mut compiled = true;
    for (number, input) in job.inputs.iter().enumerate() {
        match input {
            Input::Linked(argument) => linked.push(argument.clone()),
            Input::Source { path, language } => {
                let text = match path.as_str() {
                    "-" => read_source(&mut stdin),
                    path => read_source(fs::File::open(path)?),
                };
                let text = text.with_context(|| format!("cannot read {path}"))?;
                let source = Source::new(path, language, text);
                let name = format!("{number}-{:.100}.o", arguments::stem(path));
                let object = scratch.as_ref().map(|folder| folder.file(&name));
                let output = object.clone().or_else(|| job.output_of(path));
                compiled &= compile::compile(job, &source, output.as_deref())?;
                linked.extend(object);
            }
        }
    }
    if compiled && links { link::link(job, &linked) } else { Ok(compiled) }
}

fn read_source(from: impl Read) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    from.take(MAX_SOURCE + 1).read_to_end(&mut text)?;
    ensure!(text.len() as u64 <= MAX_SOURCE, "it is larger than the limit of 64MiB");
    Ok(text)
}

/// A folder of this process's own, which is removed with all that it holds.
struct Scratch(String);

impl Scratch {
    /// Makes one in TMPDIR, in /tmp, or else beside the output.
    fn new(output: Option<&str>) -> Result<Self> {
        let named = arguments::variable("TMPDIR");
        let beside = output.and_then(|path| Some(path.rsplit_once('/')?.0)).unwrap_or(".");
        let usual = arguments::is_in_root("tmp").then_some("/tmp");
        for parent in [named.as_deref(), usual, Some(beside)].into_iter().flatten() {
            let mut paths = (0..).map(|number| format!("{parent}/.cc-{number}"));
            let free = paths.find(|path| fs::metadata(path).is_err()).unwrap_or_default();
            if fs::metadata(parent).is_ok() && fs::create_dir_all(&free).is_ok() {
                return Ok(Self(arguments::anchored(&free)));
            }
        }
        bail!("there is no folder to write in; grant one with `--scratch /tmp`")
    }

    fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.0)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        for entry in fs::read_dir(&self.0).unwrap_or_default() {
            let _ = fs::remove_file(self.file(&entry.name));
        }
        let _ = fs::remove_dir(&self.0);
    }
}
