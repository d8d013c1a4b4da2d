//! Sets bashkit up for one script, and runs it.

mod arguments;
mod buffered;
mod catalog;
mod command_line;
mod expand;
mod feed;
mod later;
mod outline;
mod reads;
mod rewrite;

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::{Bash, ExecOptions, StreamData};
use fumehood_sdk::process;

use crate::call::handler;
use crate::files::{self, Bridge};
use crate::streams::{Source, Stdin, escape};
use crate::{executor, limits, programs, utilities};
use buffered::Buffered;
use catalog::Catalog;
use outline::Outline;
use reads::Reads;

/// The variables that a script has unless it was given others.
const DEFAULT_VARIABLES: [(&str, &str); 3] =
    [("HOME", "/tmp"), ("PATH", "/usr/local/bin:/usr/bin:/bin"), ("PWD", "/tmp")];
/// The status of `bash -c` after an expansion that ends it, as `${x:?}` does.
const FAILED_EXPANSION: u8 = 127;

/// Where a script's text is from.
#[derive(PartialEq)]
enum Origin {
    /// The tool's input.
    Tool,
    /// The argument of `-c`.
    Argument,
    /// The file `$0`.
    File,
    Other,
}

pub(crate) struct Script {
    text: String,
    origin: Origin,
    /// `$0`.
    name: String,
    args: Vec<String>,
    stdin: Stdin,
    variables: BTreeMap<String, String>,
}

impl Script {
    fn new(text: String, origin: Origin) -> Self {
        let defaults = DEFAULT_VARIABLES.map(|(name, value)| (name.to_owned(), value.to_owned()));
        Self {
            text,
            origin,
            name: "bash".to_owned(),
            args: Vec::new(),
            stdin: Stdin::new(Source::Process),
            variables: defaults.into_iter().chain(process::vars()).collect(),
        }
    }

    pub(crate) fn of_tool(text: &str, input: String) -> Self {
        let stdin = Stdin::new(Source::Ended);
        stdin.put_back(input.into_bytes());
        Self { stdin, ..Self::new(escape::encode(text.as_bytes()).into_owned(), Origin::Tool) }
    }

    /// Runs it with this process's stdout and stderr, and returns its status.
    pub(crate) fn run(self) -> u8 {
        let status = self.try_run().unwrap_or_else(|message| {
            let _ = writeln!(process::stderr(), "{}", message.trim_end());
            2
        });
        for script in later::take_scripts() {
            script.run();
        }
        status
    }

    fn try_run(self) -> Result<u8, String> {
        let outline = Outline::of(&self.text);
        if self.origin == Origin::Tool && !outline.may_write {
            files::note_read_only_run();
        }
        let mut text = rewrite::main_script(&self.text);
        if self.variables.contains_key(rewrite::FUNCTIONS) {
            text = format!(r#"eval "${}"; {text}"#, rewrite::FUNCTIONS);
        }
        let reads = Arc::new(Reads::default());
        if self.origin == Origin::File {
            // Only a file that is sourced sets BASH_SOURCE.
            reads.set_next_source(std::mem::replace(&mut text, r#"source "$0""#.to_owned()));
        }
        let mut bash = self.build(&outline, &reads);
        let watcher = Arc::clone(&reads);
        let on_output = move |stdout: &StreamData, stderr: &StreamData| {
            watcher.note_end_of_command();
            // A command's trace comes before its output.
            if stderr.as_bytes().starts_with(b"+") {
                pass_on(stderr, process::stderr);
                pass_on(stdout, process::stdout);
            } else {
                pass_on(stdout, process::stdout);
                pass_on(stderr, process::stderr);
            }
        };
        let mut options = ExecOptions::new().streaming(Box::new(on_output));
        options = options.arg0(&self.name).positional(self.args);
        if !matches!(self.stdin.untouched_source(), Some(Source::Ended)) {
            options = options.stdin(self.stdin.token());
        }
        let status = match executor::block_on(bash.exec_with_options(&text, options)) {
            Some(Ok(result)) => result.exit_code as u8,
            Some(Err(error)) => {
                let report = error.syntax_report(&self.name, &text);
                return Err(report.unwrap_or_else(|| format!("{}: {error}", self.name)));
            }
            None => return Err(format!("{}: its commands all wait for each other", self.name)),
        };
        let is_inline = matches!(self.origin, Origin::Tool | Origin::Argument);
        let has_failed_expansion = status == 1 && is_inline && reads.ended_without_exit();
        Ok(if has_failed_expansion && !exits_on_errors(&bash) { FAILED_EXPANSION } else { status })
    }

    fn build(&self, outline: &Outline, reads: &Arc<Reads>) -> Bash {
        let watcher = Arc::clone(reads);
        let before_command = move |ToolEvent { name, args }| {
            let args = arguments::adapt(&name, args);
            watcher.note_command(&name, &args);
            HookAction::Continue(ToolEvent { name, args })
        };
        let watcher = Arc::clone(reads);
        let on_exit = move |event| {
            watcher.note_end_of_shell();
            HookAction::Continue(event)
        };
        let files = Bridge { commands: Arc::new(Catalog), watcher: Arc::clone(reads) as _ };
        let mut builder = limits::builder(Arc::new(files), &self.variables)
            .builtin_filter(catalog::is_kept)
            .before_tool(Box::new(before_command))
            .on_exit(Box::new(on_exit))
            .builtin(expand::COMMAND, Box::new(expand::Expand))
            .builtin(rewrite::FEED, Box::new(feed::Feed))
            .builtin(rewrite::LATER, Box::new(later::Later))
            .command_resolver(Arc::new(catalog::LastResort {
                asks_host: self.origin != Origin::Tool,
            }));
        // Only a registered command can read and write a pipe piece by piece.
        let named =
            outline.commands.iter().map(String::as_str).filter(|name| catalog::is_external(name));
        let mut commands = utilities::all();
        commands.push((rewrite::SHARE, handler!(feed::share, trouble = 1)));
        commands.extend(named.chain([programs::START]).map(|name| (name, catalog::EXTERNAL)));
        for (name, handler) in commands {
            builder = builder.builtin(name, Box::new(Buffered::after_exec(name, handler)));
        }
        let mut bash = builder.build();
        expand::define_breaks(&mut bash);
        bash
    }
}

/// Whether `set -e` is on.
fn exits_on_errors(bash: &Bash) -> bool {
    bash.shell_state().variables.get("SHOPT_e").is_some_and(|value| value == "1")
}

fn pass_on<W: Write>(data: &StreamData, stream: fn() -> W) {
    if !data.is_empty() {
        // The host ends a process whose output nobody reads.
        let _ = stream().write_all(&escape::decode(data.as_bytes()));
    }
}
