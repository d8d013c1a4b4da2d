//! Redirections. Input that several commands may read becomes a shared stream.

use super::routes::DIRECT_MARK;
use super::words::Document;
use super::{DESCRIPTOR, LATER, Rewriter, SHARE, indirect, sharing};
use crate::quoting::quote_all;
use crate::script::expand;
use crate::streams::{self, STREAM_PATH};

/// Each operator comes before those that it starts with.
const OPERATORS: [&str; 12] =
    ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];
/// The variable that holds the number of the stream that was opened last.
const OPENED: &str = "_fumehood_opened";
/// What is added to a stream's number to make a descriptor for `{NAME}< FILE`.
const FIRST_NAMED: u32 = 100;

/// A command without its redirections.
pub(super) struct Body {
    pub(super) text: String,
    /// Whether it needs a stdin of its own as a shared stream.
    pub(super) shares: bool,
}

pub(super) struct Redirect {
    /// What comes before it.
    lead: String,
    /// A number, a name in braces or nothing.
    descriptor: String,
    operator: String,
    gap: String,
    target: String,
}

impl Redirect {
    pub(super) fn is_input(&self) -> bool {
        self.operator.starts_with('<')
    }

    pub(super) fn is_stderr_to_stdout(&self) -> bool {
        self.descriptor == "2" && self.operator == ">&" && self.target == "1"
    }

    /// Whether stderr goes where stdout does, after it.
    pub(super) fn merges(&self) -> bool {
        self.is_stderr_to_stdout() || self.operator.starts_with('&')
    }

    pub(super) fn copies_input(&self) -> bool {
        self.operator == "<&" && self.target != "0"
    }

    /// Whether it writes to commands, as in `> >(tee log)`.
    pub(super) fn feeds_commands(&self) -> bool {
        self.target.starts_with(">(")
    }

    /// Whether it makes another descriptor a copy of stdout or of stderr.
    fn saves_output(&self) -> bool {
        let is_other = !matches!(self.descriptor.as_str(), "" | "1" | "2");
        is_other && self.operator == ">&" && matches!(self.target.as_str(), "1" | "2")
    }

    fn is_stdout_to_other(&self) -> bool {
        let is_other = self.target.parse::<u8>().is_ok_and(|number| number > 2);
        is_other && self.operator == ">&" && matches!(self.descriptor.as_str(), "" | "1")
    }

    fn is_stdin(&self) -> bool {
        self.is_input() && matches!(self.descriptor.as_str(), "" | "0")
    }

    fn closes(&self) -> bool {
        self.operator.ends_with('&') && self.target == "-"
    }

    /// Whether it opens a descriptor other than stdin for reading.
    fn opens_other(&self) -> bool {
        let copies_output = self.operator == "<&" && matches!(self.target.as_str(), "1" | "2");
        self.is_input() && !self.is_stdin() && !self.closes() && !copies_output
    }

    fn is_from_file(&self) -> bool {
        self.operator == "<" && !self.target.starts_with("<(") && !self.target.starts_with("/dev/")
    }

    /// Makes `<&3` read the shared stream that stands for that descriptor.
    fn use_shared_stream(&mut self) {
        if self.operator != "<&" || matches!(self.target.as_str(), "-" | "0" | "1" | "2") {
            return;
        }
        let lookup = format!("name={DESCRIPTOR}{}; echo ${{!name:-closed}}", self.target);
        self.operator = "<".to_owned();
        self.target = format!("{STREAM_PATH}$({lookup})");
    }

    fn text(&self) -> String {
        [&*self.lead, &self.descriptor, &self.operator, &self.gap, &self.target].concat()
    }

    /// A command that shares what this reads, and puts the stream's number in [`OPENED`].
    fn opening(mut self) -> String {
        self.descriptor.clear();
        let kind = if self.is_from_file() { " file" } else { "" };
        format!("{{ {OPENED}=$({SHARE} 0{kind}); }}{}", self.text())
    }
}

impl Rewriter<'_> {
    /// Reads the redirections that come next.
    pub(super) fn redirects(&mut self) -> Option<Vec<Redirect>> {
        let mut redirects = Vec::new();
        loop {
            let mut ahead = self.cursor;
            let lead = ahead.take_gap();
            let descriptor = ahead.take(ahead.plain_word().len());
            let is_substitution = ahead.rest().starts_with("<(") || ahead.rest().starts_with(">(");
            let operator = ahead.take_any(&OPERATORS).filter(|operator| {
                descriptor.is_empty() || (is_descriptor(descriptor) && !operator.starts_with('&'))
            });
            let Some(operator) = operator.filter(|_| !is_substitution) else {
                return Some(redirects);
            };
            self.cursor = ahead;
            let mut redirect = Redirect {
                lead: if lead.is_empty() { " " } else { lead }.to_owned(),
                descriptor: descriptor.to_owned(),
                operator: operator.to_owned(),
                gap: self.cursor.take_gap().to_owned(),
                target: self.word()?.text(),
            };
            if matches!(operator, "<<" | "<<-") {
                self.documents.push(Document::new(&redirect.target, operator == "<<-"));
            }
            if !self.leaves_descriptors {
                redirect.use_shared_stream();
            }
            redirects.push(redirect);
        }
    }

    /// Puts a command and its redirections together. `is_piped` says that a pipe leads into it.
    pub(super) fn redirected(&mut self, body: Body, all: Vec<Redirect>, is_piped: bool) -> String {
        let (others, redirects): (Vec<Redirect>, Vec<Redirect>) =
            all.into_iter().partition(|one| one.opens_other() && !self.leaves_descriptors);
        let stdin = redirects.iter().rfind(|redirect| redirect.is_stdin());
        let mut text = body.text;
        if let Some(stdin) = stdin.filter(|_| body.shares) {
            text = format!("{{ {}; }}", sharing(&text, stdin.is_from_file()));
        }
        let is_group = !text.starts_with(DIRECT_MARK);
        if is_group && !redirects.iter().all(Redirect::is_input) {
            text = indirect(&text);
        }
        text.extend(redirects.iter().map(Redirect::text));
        if self.goes_astray(&redirects, body.shares) {
            text = format!("{{ {} 0 descriptor; {text}; }}", expand::COMMAND);
        }
        for other in others.into_iter().rev() {
            text = self.with_descriptor(&text, other);
        }
        if is_piped && body.shares && stdin.is_none() { sharing(&text, false) } else { text }
    }

    /// Whether bashkit would lose or capture what is written to a copy of stdout or of stderr.
    fn goes_astray(&self, redirects: &[Redirect], runs_others: bool) -> bool {
        let has_file = redirects.iter().any(|one| matches!(one.operator.as_str(), ">" | ">>"));
        let is_lost = runs_others && !has_file && redirects.iter().any(Redirect::saves_output);
        let may_be_captured = self.captures > 0 || redirects.first().is_some_and(Redirect::merges);
        let uses_copy = self.may_save_stdout && redirects.iter().any(Redirect::is_stdout_to_other);
        is_lost || (uses_copy && may_be_captured)
    }

    /// A command that has a descriptor open while it runs.
    fn with_descriptor(&mut self, command: &str, redirect: Redirect) -> String {
        if redirect.descriptor.starts_with('{') {
            return format!("{{ {} && {command}; }}", opening_for_good(redirect));
        }
        self.scopes += 1;
        let variable = format!("{DESCRIPTOR}{}", redirect.descriptor);
        let saved = format!("_fumehood_saved{}", self.scopes);
        // In a function these are local, so that a `return` closes the descriptor too.
        let open = format!("declare {saved}=${{{variable}-}} {variable}=${OPENED}");
        let close = format!("{variable}=${saved}$(exit $?) && :");
        format!("{{ if {}; then {open}; {command}; {close}; else false; fi; }}", redirect.opening())
    }

    /// What stands for an `exec` that has only redirections.
    pub(super) fn exec(&self, redirects: Vec<Redirect>) -> String {
        let mut steps = Vec::new();
        let mut left = String::new();
        for mut redirect in redirects {
            if redirect.is_stdin() && !redirect.closes() {
                steps.push(format!("{} && exec < {STREAM_PATH}${OPENED}", redirect.opening()));
                continue;
            }
            if redirect.opens_other() && !self.leaves_descriptors {
                steps.push(opening_for_good(redirect));
                continue;
            }
            if !redirect.is_input() && matches!(redirect.descriptor.as_str(), "" | "1" | "2") {
                streams::note_redirected();
            } else if redirect.closes() {
                steps.push(format!("unset {DESCRIPTOR}{}", redirect.descriptor.replace('{', "${")));
            }
            // bashkit would run it at once, on no input.
            if let Some(reader) = redirect.target.strip_prefix('>').filter(|r| r.starts_with('(')) {
                redirect.target = format!("$({LATER} {})", quote_all(&[reader.to_owned()]));
            }
            left += &redirect.text();
        }
        if steps.is_empty() {
            return format!("exec{left}");
        }
        format!("{{ {} && exec{left} || false; }}", steps.join(" && "))
    }
}

/// Commands that open a descriptor until it is closed.
fn opening_for_good(redirect: Redirect) -> String {
    let assignments = match redirect.descriptor.strip_prefix('{').and_then(|r| r.strip_suffix('}'))
    {
        Some(name) => {
            format!(
                "{name}=$(({OPENED} + {FIRST_NAMED})) && declare -g {DESCRIPTOR}${name}=${OPENED}"
            )
        }
        None => format!("{DESCRIPTOR}{}=${OPENED}", redirect.descriptor),
    };
    format!("{} && {assignments}", redirect.opening())
}

fn is_descriptor(word: &str) -> bool {
    match word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(name) => !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'),
        None => word.chars().all(|c| c.is_ascii_digit()),
    }
}
