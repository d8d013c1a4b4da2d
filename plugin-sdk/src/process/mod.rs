//! Other programs, in the same run. They share its files, its clock, its limits and its record.
//!
//! A program is a command that the caller granted, or a WASI command in a file. One process runs at a
//! time, and gives up its turn only when it must wait. So bound a program by its fuel, not by a timer.
//!
//! ```
//! use fumehood_sdk::process::Command;
//! use fumehood_sdk::{Result, Verdict};
//!
//! fn doubles(program: &str) -> Result<Verdict> {
//!     let untrusted = Command::new(program).no_files().confined().fuel(10_000_000).memory(16 << 20);
//!     let output = untrusted.output_with(b"21\n")?;
//!     Ok(match output.ending.success() {
//!         true if output.stdout == b"42\n" => Verdict::pass("it doubled 21"),
//!         true => Verdict::fail("wrong answer"),
//!         false => Verdict::fail(format!("it ended as {}", output.ending.outcome)),
//!     })
//! }
//!
//! let error = doubles("/in/double.wasm").unwrap_err();
//! assert_eq!(error.to_string(), "/in/double.wasm: programs can be started only in the sandbox");
//! ```

mod child;
mod own;
mod poll;
mod stdio;

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;

use crate::fs::at;
pub use crate::types::Ending;
use crate::{Value, sys};
pub use child::{Child, Output};
pub use own::{args, exit, stderr, stdin, stdout, vars};
pub use poll::{Event, wait_for_any};
pub use stdio::{PipeReader, PipeWriter, Stdio, pipe};

/// A program, and what it is started with. By default it has all that its starter has.
#[must_use]
pub struct Command {
    request: Request,
    stdin: Option<Stdio>,
    stdout: Option<Stdio>,
    stderr: Option<Stdio>,
    merges_output: bool,
}

/// A request to start a process, as `wit/deps/system.wit` has it.
#[derive(Default, Serialize)]
struct Request {
    program: String,
    name: Option<String>,
    args: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<Value>,
    env: Option<BTreeMap<String, String>>,
    folder: Option<String>,
    files: Option<Vec<Shown>>,
    confined: bool,
    fuel: Option<u64>,
    memory: Option<u64>,
    stack: Option<u64>,
}

#[derive(Serialize)]
struct Shown {
    path: String,
    writable: bool,
}

impl Command {
    /// A granted command by its name or, if this has a slash, a file by its path.
    pub fn new(program: impl Into<String>) -> Self {
        let request = Request { program: program.into(), ..Request::default() };
        Self { request, stdin: None, stdout: None, stderr: None, merges_output: false }
    }

    /// Sets the name that the program is told it has.
    pub fn arg0(mut self, name: impl Into<String>) -> Self {
        self.request.name = Some(name.into());
        self
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl Into<String>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.request.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets the input, if the program is a granted tool. Its result then goes to its stdout as a line
    /// of JSON, or its error to its stderr, with the status 1.
    pub fn input(mut self, input: Value) -> Self {
        self.request.input = Some(input);
        self
    }

    /// Sets a variable, beside the starter's.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let all = self.request.env.get_or_insert_with(|| BTreeMap::from_iter(sys::variables()));
        all.insert(name.into(), value.into());
        self
    }

    /// Removes every variable but `PWD`, which names the working folder.
    pub fn env_clear(mut self) -> Self {
        self.request.env = Some(BTreeMap::new());
        self
    }

    /// Sets the working folder. The command's other paths still start from the starter's.
    pub fn current_dir(mut self, folder: impl Into<String>) -> Self {
        self.request.folder = Some(folder.into());
        self
    }

    /// Hides every file that [`Self::readable`] and [`Self::writable`] do not name.
    pub fn no_files(mut self) -> Self {
        self.request.files.get_or_insert_default();
        self
    }

    /// Shows a file or a folder for reading, and hides all that is not shown.
    pub fn readable(self, path: impl Into<String>) -> Self {
        self.show(Shown { path: path.into(), writable: false })
    }

    /// Shows a file or a folder for writing too, and hides all that is not shown.
    pub fn writable(self, path: impl Into<String>) -> Self {
        self.show(Shown { path: path.into(), writable: true })
    }

    fn show(mut self, shown: Shown) -> Self {
        self.request.files.get_or_insert_default().push(shown);
        self
    }

    /// Takes away the network, the toolbox and the right to start programs.
    pub fn confined(mut self) -> Self {
        self.request.confined = true;
        self
    }

    /// Limits the fuel that it and the processes that it starts may use. Each byte that they write
    /// costs 1, so this bounds their output too.
    pub fn fuel(mut self, fuel: u64) -> Self {
        self.request.fuel = Some(fuel);
        self
    }

    /// Limits the bytes of memory that it and the processes that it starts may hold.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.request.memory = Some(bytes);
        self
    }

    /// Sets the bytes of its stack, which count as the starter's memory. The default is at most 8 MiB.
    pub fn stack(mut self, bytes: u64) -> Self {
        self.request.stack = Some(bytes);
        self
    }

    /// Sets its stdin.
    pub fn stdin(mut self, from: impl Into<Stdio>) -> Self {
        self.stdin = Some(from.into());
        self
    }

    /// Sets its stdout. A file is written at its end.
    pub fn stdout(mut self, to: impl Into<Stdio>) -> Self {
        self.stdout = Some(to.into());
        self
    }

    /// Sets its stderr. A file is written at its end.
    pub fn stderr(mut self, to: impl Into<Stdio>) -> Self {
        self.stderr = Some(to.into());
        self
    }

    /// Gives it its stdout as its stderr too, so that what it writes to the two stays in order.
    pub fn stderr_to_stdout(mut self) -> Self {
        self.merges_output = true;
        self
    }

    /// Starts it, with the starter's stdio unless another is set. It runs once the starter waits.
    pub fn spawn(self) -> io::Result<Child> {
        let program = self.request.program.clone();
        self.start().map_err(at(&program))
    }

    /// Starts it as [`Self::spawn`] does, and waits for its end.
    pub fn status(self) -> io::Result<Ending> {
        Ok(self.spawn()?.wait())
    }

    /// Runs it to its end, and collects its stdout and its stderr unless they are set. Its stdin is
    /// empty unless that is set.
    pub fn output(mut self) -> io::Result<Output> {
        self.stdin.get_or_insert_with(Stdio::null);
        self.collect(&[])
    }

    /// The same, with these bytes as its stdin. It need not read them all.
    pub fn output_with(self, input: &[u8]) -> io::Result<Output> {
        self.stdin(Stdio::piped()).collect(input)
    }

    fn collect(mut self, input: &[u8]) -> io::Result<Output> {
        self.stdout.get_or_insert_with(Stdio::piped);
        self.stderr.get_or_insert_with(Stdio::piped);
        self.spawn()?.exchange(input)
    }

    /// The ends that the process is given are closed here, so that only it holds them.
    fn start(self) -> io::Result<Child> {
        let stdin = self.stdin.unwrap_or_else(Stdio::inherit).for_input()?;
        let stdout = self.stdout.unwrap_or_else(Stdio::inherit).for_output(sys::stdout)?;
        let stderr = self.stderr.unwrap_or_else(Stdio::inherit).for_output(sys::stderr)?;
        let process = sys::start(
            &serde_json::to_string(&self.request)?,
            stdin.given.as_ref(),
            stdout.given.as_ref(),
            if self.merges_output { stdout.given.as_ref() } else { stderr.given.as_ref() },
        )?;
        Ok(Child { process, stdin: stdin.kept, stdout: stdout.kept, stderr: stderr.kept })
    }
}
