//! Sets bashkit up for one script, and runs it.

mod arguments;
mod buffered;
mod catalog;
mod gaps;
mod limits;
mod outline;
mod reads;

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::Arc;

use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::{Bash, BashBuilder, ExecOptions, MemoryLimits, SessionLimits, StreamData};
use fumehood_sdk::process;

use crate::files::{self, Bridge};
use crate::{executor, programs, utilities};
use buffered::Buffered;
use catalog::Catalog;
use outline::Outline;
use reads::Reads;

/// The variables that a script has unless it was given others.
const DEFAULT_VARIABLES: [(&str, &str); 3] =
    [("HOME", "/tmp"), ("PATH", "/usr/local/bin:/usr/bin:/bin"), ("PWD", "/tmp")];

pub(crate) enum Stdin {
    Empty,
    Given(Vec<u8>),
    /// The process's own, which others may share.
    Inherited,
}

pub(crate) struct Script {
    pub(crate) text: String,
    /// `$0`.
    pub(crate) name: String,
    pub(crate) args: Vec<String>,
    pub(crate) stdin: Stdin,
    /// Whether the text is that of the file `name`.
    pub(crate) is_file: bool,
    /// Whether it is the tool's, and not that of a shell which another program started.
    pub(crate) is_whole_run: bool,
}

impl Script {
    pub(crate) fn new(text: String) -> Self {
        let name = "bash".to_owned();
        Self {
            text,
            name,
            args: Vec::new(),
            stdin: Stdin::Empty,
            is_file: false,
            is_whole_run: false,
        }
    }

    /// Runs it with this process's stdout and stderr, and returns its status.
    pub(crate) fn run(self) -> u8 {
        self.try_run().unwrap_or_else(|message| {
            let _ = writeln!(process::stderr(), "{}", message.trim_end());
            2
        })
    }

    fn try_run(self) -> Result<u8, String> {
        let outline = Outline::of(&self.text);
        if self.is_whole_run && !outline.may_write {
            files::note_read_only_run();
        }
        let stdin = match self.stdin {
            Stdin::Given(bytes) => bytes,
            // bashkit needs its input whole and at the start, so it is left alone where it can be.
            Stdin::Inherited if outline.may_read_stdin => {
                let mut bytes = Vec::new();
                process::stdin().read_to_end(&mut bytes).map_err(|error| error.to_string())?;
                bytes
            }
            _ => Vec::new(),
        };
        // Only a file that is sourced sets BASH_SOURCE.
        let text = if self.is_file { r#"source "$0""#.into() } else { gaps::adapt(&self.text) };

        let reads = Arc::new(Reads::default());
        let mut bash = build(&outline, &reads, self.is_whole_run);
        let on_output = move |stdout: &StreamData, stderr: &StreamData| {
            reads.note_end_of_command();
            pass_on(stdout, process::stdout);
            pass_on(stderr, process::stderr);
        };
        let mut options = ExecOptions::new().streaming(Box::new(on_output));
        options = options.arg0(&self.name).positional(self.args);
        if !stdin.is_empty() {
            options = options.stdin(stdin);
        }
        programs::set_routes(outline.routes);
        match executor::block_on(bash.exec_with_options(&text, options)) {
            Some(Ok(result)) => Ok(result.exit_code as u8),
            Some(Err(error)) => {
                let report = error.syntax_report(&self.name, &text);
                Err(report.unwrap_or_else(|| format!("{}: {error}", self.name)))
            }
            None => Err(format!("{}: its commands all wait for each other", self.name)),
        }
    }
}

fn pass_on<W: Write>(data: &StreamData, stream: fn() -> W) {
    if !data.is_empty() {
        // The host ends a process whose output nobody reads.
        let _ = stream().write_all(data.as_bytes());
    }
}

fn build(outline: &Outline, reads: &Arc<Reads>, is_whole_run: bool) -> Bash {
    let watcher = Arc::clone(reads);
    let before_command = move |ToolEvent { name, args }| {
        let args = arguments::adapt(&name, args);
        watcher.note_command(&name, &args);
        HookAction::Continue(ToolEvent { name, args })
    };
    let files = Bridge { commands: Arc::new(Catalog), watcher: Arc::clone(reads) as _ };
    let mut builder = Bash::builder()
        .fs(Arc::new(files))
        .rootfs(false)
        .follow_symlinks(false)
        .hostname("fumehood")
        .limits(limits::widest())
        .session_limits(SessionLimits::unlimited())
        .memory_limits(MemoryLimits::unlimited())
        .concurrent_jobs(outline.may_overlap)
        .builtin_filter(catalog::is_kept)
        .before_tool(Box::new(before_command))
        .command_resolver(Arc::new(catalog::LastResort { asks_host: !is_whole_run }));
    // Only a registered command can read and write a pipe piece by piece.
    let named =
        outline.commands.iter().map(String::as_str).filter(|name| catalog::is_external(name));
    let mut commands = utilities::all(outline.may_overlap);
    commands.extend(named.chain([programs::START]).map(|name| (name, catalog::EXTERNAL)));
    for (name, handler) in commands {
        builder = match outline.redirects_itself {
            true => builder.builtin(name, Box::new(Buffered::new(name, handler))),
            false => builder.command(name, handler),
        };
    }
    with_variables(builder).build()
}

fn with_variables(mut builder: BashBuilder) -> BashBuilder {
    let defaults = DEFAULT_VARIABLES.map(|(name, value)| (name.to_owned(), value.to_owned()));
    let variables: BTreeMap<String, String> = defaults.into_iter().chain(process::vars()).collect();
    for (name, value) in variables {
        if name == "PWD" {
            builder = builder.cwd(&value);
        }
        builder = builder.env(name, value);
    }
    builder
}
