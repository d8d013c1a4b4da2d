//! What must be known of a script before bashkit runs it.

use bashkit::parser::{
    Command, ListOperator, Parser, Redirect, RedirectKind, SimpleCommand, Word, WordPart,
};
use bashkit::{ScriptAnalysis, analysis};
use fumehood_sdk::fs::{self, Kind};

use crate::programs::Route;

/// Commands that never read their stdin.
const NEVER_READ: &str = ": [ basename cd chmod cp date dirname du echo exit export false find git \
    hostname id ln ls mkdir mktemp mv printenv printf pwd readlink realpath rm rmdir seq set sleep stat \
    test touch true type uname which whoami yes";
/// Commands that do not read it if they are given a file.
const FILTERS: &str = "awk cat cut grep head md5sum sed sha256sum sort tail uniq wc";
/// Commands that write no files.
const NEVER_WRITE: &str = "cat cd echo git grep head ls pwd tail true wc";
/// Commands that run shell code which is not in the script, in this process.
const RUN_OTHER_CODE: [&str; 3] = [".", "make", "source"];

pub(super) struct Outline {
    /// The commands that it names.
    pub(super) commands: Vec<String>,
    pub(super) may_read_stdin: bool,
    pub(super) may_write: bool,
    /// Whether the stages of a pipeline, and background jobs, may run side by side.
    pub(super) may_overlap: bool,
    /// Whether `exec` may redirect the shell's own streams, which bashkit then applies wrongly to
    /// output that is written piece by piece.
    pub(super) redirects_itself: bool,
    /// The commands whose output is known to go somewhere.
    pub(super) routes: Vec<Route>,
}

impl Outline {
    pub(super) fn of(text: &str) -> Self {
        let (tree, _) = Parser::new(text).parse_recovering();
        let all = analysis::analyze(text).unwrap_or_default();
        let mut routes = Vec::new();
        for command in &tree.commands {
            find_routes(command, all.functions.is_empty(), &mut routes);
        }
        // A route is found by its words, so they must not be another command's too.
        routes.retain(|route| count(&all, &route.words) == 1);
        let redirects_itself = all.commands_named("exec").any(|exec| exec.args.is_empty());
        if all.truncated || redirects_itself {
            routes.clear();
        }
        Self {
            commands: all.command_names().into_iter().map(str::to_owned).collect(),
            may_read_stdin: tree.commands.iter().any(may_read_stdin),
            may_write: may_write(&all),
            may_overlap: !redirects_itself && may_overlap(text, &all),
            redirects_itself,
            routes,
        }
    }
}

/// Whether bashkit gets this script right with its stages side by side.
///
/// It then hands a stage's whole pipe to the first utility or program in it, even one that reads a file,
/// so a `while read` loop around that would end after one line. And its pipes hold only 4 KiB, so
/// under `pipefail`, a short output that `head` leaves unread would be a failure.
fn may_overlap(text: &str, all: &ScriptAnalysis) -> bool {
    let is_read = |word: &str| matches!(word, "read" | "mapfile" | "readarray");
    let names = all.command_names();
    let says_read = || text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_read);
    let reads = names.iter().copied().any(is_read) || (all.is_opaque() && says_read());
    let minds_pipes = text.contains("pipefail") && !names.contains(&"yes");
    let has_pipe = text.replace("||", "").contains('|');
    let runs_other_code = names.iter().any(|name| RUN_OTHER_CODE.contains(name));
    !(runs_other_code || (has_pipe && (reads || minds_pipes)))
}

fn may_write(all: &ScriptAnalysis) -> bool {
    let is_harmless = |name: &&str| is_in(NEVER_WRITE, name);
    let mut outputs = all.redirects.iter().filter(|redirect| redirect.mode.is_write());
    let has_output = outputs.any(|redirect| redirect.path.as_deref() != Some("/dev/null"));
    has_output || all.is_opaque() || !all.command_names().iter().all(is_harmless)
}

fn count(all: &ScriptAnalysis, words: &[String]) -> usize {
    let is_same = |args: Vec<&str>| args == words[1..];
    let named = all.commands_named(&words[0]);
    named.filter(|command| command.literal_args().is_some_and(is_same)).count()
}

fn literal(word: &Word) -> Option<String> {
    let text = |part: &WordPart| match part {
        WordPart::Literal(text) => Some(text.clone()),
        _ => None,
    };
    word.parts.iter().map(text).collect()
}

fn words(command: &SimpleCommand) -> Option<Vec<String>> {
    [&command.name].into_iter().chain(&command.args).map(literal).collect()
}

fn is_input(redirect: &Redirect) -> bool {
    use RedirectKind::{HereDoc, HereDocStrip, HereString, Input};
    matches!(redirect.kind, Input | HereDoc | HereDocStrip | HereString)
}

fn joins_stderr(redirect: &Redirect) -> bool {
    let is_copy = redirect.kind == RedirectKind::DupOutput && redirect.fd == Some(2);
    is_copy && literal(&redirect.target).is_some_and(|target| target == "1")
}

/// Collects the routes of the simple commands in lists and pipelines. `is_last` says whether the
/// command's output is the script's.
fn find_routes(command: &Command, is_last: bool, routes: &mut Vec<Route>) {
    match command {
        Command::Simple(simple) => {
            let outputs: Vec<&Redirect> =
                simple.redirects.iter().filter(|r| !is_input(r)).collect();
            let is_both =
                |last: &&Redirect| joins_stderr(last) || last.kind == RedirectKind::OutputBoth;
            routes.extend(words(simple).map(|words| Route {
                words,
                is_direct: is_last && outputs.iter().all(|redirect| joins_stderr(redirect)),
                is_merged: outputs.last().is_some_and(is_both),
            }));
        }
        Command::Pipeline(pipeline) => {
            for (index, stage) in pipeline.commands.iter().enumerate() {
                find_routes(stage, is_last && index + 1 == pipeline.commands.len(), routes);
            }
        }
        Command::List(list) => {
            let has_job =
                list.rest.iter().any(|(operator, _)| *operator == ListOperator::Background);
            let rest = list.rest.iter().map(|(_, command)| command);
            for command in [&*list.first].into_iter().chain(rest) {
                find_routes(command, is_last && !has_job, routes);
            }
        }
        _ => {}
    }
}

/// Whether a command is a filter whose last argument is a file for it to read.
fn filters_file(words: &[String]) -> bool {
    let [name, .., last] = words else { return false };
    let least_operands = if matches!(name.as_str(), "awk" | "grep" | "sed") { 2 } else { 1 };
    let operands = words[1..].iter().filter(|word| !word.starts_with('-')).count();
    let is_value = matches!(words[words.len() - 2].as_str(), "-e" | "-f" | "-o");
    let is_file = || fs::metadata(last).is_ok_and(|found| found.kind == Kind::File);
    is_in(FILTERS, name) && operands >= least_operands && !is_value && is_file()
}

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

fn may_read_stdin(command: &Command) -> bool {
    match command {
        Command::Simple(simple) => {
            let name = literal(&simple.name).unwrap_or_default();
            let first = simple.args.first().and_then(literal).unwrap_or_default();
            let substitutes = |word: &Word| {
                word.parts.iter().any(|part| matches!(part, WordPart::CommandSubstitution(..)))
            };
            let leaves_it = is_in(NEVER_READ, &name)
                || (name == "command" && first == "-v")
                || simple.redirects.iter().any(is_input)
                || words(simple).is_some_and(|words| filters_file(&words));
            !leaves_it || simple.args.iter().any(substitutes)
        }
        Command::Pipeline(pipeline) => pipeline.commands.first().is_some_and(may_read_stdin),
        Command::List(list) => {
            may_read_stdin(&list.first) || list.rest.iter().any(|(_, next)| may_read_stdin(next))
        }
        _ => true,
    }
}
