//! One call of a command of ours: its words, its streams and its failures.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::pin::Pin;

use bashkit::{CommandContext, CommandStatus, async_trait};
use fumehood_sdk::fs;

use crate::files;
use crate::streams::{Input, Output, Source, Stdin, escape};

/// How much output is gathered before it is passed on.
const BUFFER: usize = 16 << 10;

/// Why a command stops early.
pub(crate) enum Stop {
    /// It prints this after its name, and ends with its usual status for trouble.
    Message(String),
    /// It prints this as its output, and succeeds.
    Help(String),
    /// The shell refused a read or a write, as when nobody reads the pipe.
    Shell(bashkit::Error),
}

pub(crate) type Result<T> = std::result::Result<T, Stop>;
pub(crate) type Running<'a> = Pin<Box<dyn Future<Output = Result<u8>> + Send + 'a>>;

impl From<bashkit::Error> for Stop {
    fn from(error: bashkit::Error) -> Self {
        Self::Shell(error)
    }
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<&str> for Stop {
    fn from(message: &str) -> Self {
        Self::Message(message.to_owned())
    }
}

/// Puts a path before the reason why it could not be used.
pub(crate) fn at(path: &str) -> impl FnOnce(io::Error) -> String {
    move |error| format!("{path}: {}", files::reason(&error))
}

/// A command, in the form that bashkit registers.
#[derive(Clone, Copy)]
pub(crate) struct Handler {
    pub(crate) run: for<'a> fn(&'a mut Call<'_>) -> Running<'a>,
    /// The status after a [`Stop::Message`].
    pub(crate) trouble: u8,
}

/// Makes a [`Handler`] of an `async fn(&mut Call) -> Result<u8>`.
macro_rules! handler {
    ($run:path, trouble = $trouble:expr) => {
        $crate::call::Handler { run: |call| Box::pin($run(call)), trouble: $trouble }
    };
}
pub(crate) use handler;

#[async_trait]
impl bashkit::Command for Handler {
    async fn execute(&self, shell: CommandContext<'_>) -> bashkit::Result<CommandStatus> {
        let mut call = Call {
            name: shell.name,
            args: shell.args,
            stdin: Stdin::of_command(&shell.stdin)?,
            stdout: Output::stdout(&shell.stdout, shell.env),
            stderr: Output::stderr(&shell.stderr, shell.env),
            shell,
            out: Vec::new(),
            has_failed: false,
        };
        let takes_any_bytes = matches!(call.name, "tr" | "awk")
            || call.args.first().is_some_and(|first| first == "bash");
        let result = match call.args.iter().any(|arg| escape::has_escapes(arg.as_bytes())) {
            true if !takes_any_bytes => {
                Err("an argument is not UTF-8; give such bytes in a file or a pipe".into())
            }
            _ => (self.run)(&mut call).await,
        };
        let status = match result {
            Ok(_) if call.has_failed => self.trouble,
            Ok(status) => status,
            Err(Stop::Message(message)) => {
                call.warn(message).await?;
                self.trouble
            }
            Err(Stop::Help(text)) => {
                call.print(text);
                0
            }
            Err(Stop::Shell(error)) => return Err(error),
        };
        call.flush().await?;
        call.stdout.finish().await?;
        call.stderr.finish().await?;
        call.stdin.leave().await;
        Ok(CommandStatus::with_code(status.into()))
    }
}

pub(crate) struct Call<'a> {
    pub(crate) name: &'a str,
    pub(crate) args: &'a [String],
    pub(crate) shell: CommandContext<'a>,
    pub(crate) stdin: Stdin,
    pub(crate) stdout: Output,
    pub(crate) stderr: Output,
    /// Output that has not been passed on yet.
    pub(crate) out: Vec<u8>,
    /// Whether it went on after some trouble, which then decides its status.
    pub(crate) has_failed: bool,
}

impl Call<'_> {
    /// The absolute path that an operand names.
    pub(crate) fn path(&self, operand: &str) -> String {
        files::resolve(self.shell.cwd, if operand.is_empty() { files::NOWHERE } else { operand })
    }

    pub(crate) fn print(&mut self, bytes: impl AsRef<[u8]>) {
        self.out.extend_from_slice(bytes.as_ref());
    }

    pub(crate) async fn flush(&mut self) -> bashkit::Result<()> {
        if !self.out.is_empty() {
            self.stdout.write(&self.out).await?;
            self.out.clear();
        }
        Ok(())
    }

    pub(crate) fn is_full(&self) -> bool {
        self.out.len() >= BUFFER
    }

    pub(crate) async fn flush_if_full(&mut self) -> bashkit::Result<()> {
        if self.is_full() { self.flush().await } else { Ok(()) }
    }

    /// Writes to stderr, after the output so far.
    pub(crate) async fn report(&mut self, text: impl AsRef<[u8]>) -> bashkit::Result<()> {
        self.flush().await?;
        self.stderr.write(text.as_ref()).await
    }

    /// Writes a line to stderr, after the command's name.
    pub(crate) async fn warn(&mut self, message: impl Display) -> bashkit::Result<()> {
        let line = format!("{}: {message}\n", self.name);
        self.report(line).await
    }

    /// Reports trouble after which the command goes on.
    pub(crate) async fn fail(&mut self, message: impl Display) -> bashkit::Result<()> {
        self.has_failed = true;
        self.warn(message).await
    }

    /// Opens an operand, of which `-` is stdin.
    pub(crate) async fn open(&self, operand: &str) -> io::Result<Input> {
        let path = self.path(operand);
        let stream = match path.as_str() {
            _ if operand.is_empty() => return Err(ErrorKind::NotFound.into()),
            _ if operand == "-" => self.stdin.clone(),
            "/dev/stdin" => self.stdin.clone(),
            "/dev/zero" => Stdin::new(Source::Zeros),
            "/dev/random" | "/dev/urandom" => Stdin::new(Source::Random),
            // Only bashkit knows the /dev/fd/N of a process substitution.
            _ if path.starts_with("/dev/") => {
                let read = self.shell.fs.read_file(Path::new(&path)).await;
                let text = read.map_err(|_| ErrorKind::NotFound)?;
                return Ok(Input::of(escape::decode(&text).into_owned()));
            }
            _ => return files::read(&path).map(Input::of),
        };
        Ok(Input::from_stream(stream))
    }

    /// Opens an operand, or reports why it cannot be opened.
    pub(crate) async fn open_or_fail(&mut self, operand: &str) -> Result<Option<Input>> {
        match self.open(operand).await {
            Ok(input) => Ok(Some(input)),
            Err(error) => Ok(self.fail(at(operand)(error)).await.map(|()| None)?),
        }
    }

    /// Reads all of an operand.
    pub(crate) async fn read(&self, operand: &str) -> Result<Vec<u8>> {
        Ok(self.open(operand).await.map_err(at(operand))?.all().await?)
    }

    /// Writes a file, or one of the call's own streams.
    pub(crate) async fn write(&mut self, operand: &str, bytes: &[u8]) -> Result<()> {
        match operand {
            "-" | "/dev/stdout" => self.print(bytes),
            "/dev/stderr" => self.report(bytes).await?,
            _ if operand.starts_with("/dev/") => {
                self.shell
                    .fs
                    .append_file(Path::new(operand), escape::encode(bytes).as_bytes())
                    .await?
            }
            _ => fs::write(self.path(operand), bytes).map_err(at(operand))?,
        }
        Ok(())
    }
}
