//! The words for a record's codes. None of them is stored, so rewording one changes no id.

use fumehood_record::units::{Count, Size, Time};
use fumehood_record::{Access, Action, Cause, Denial, Event, Outcome, Record};
use serde::Serialize;

use super::Run;
use fumehood_machine::path::{below, is_plain_path};
use fumehood_machine::profile::{
    MAX_DEPTH, MAX_DRAW, MAX_EXCHANGES, MAX_HANDLES, MAX_HTTP_BODY, MAX_NODES, MAX_OPERATIONS,
    MAX_PIPES, MAX_PROCESSES, MAX_RANDOM, MAX_RECORD, MAX_STARTED, SETUP_FUEL, TRANSFER,
};

/// Something that a guest was refused.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Denied {
    /// What it tried.
    pub action: Action,
    /// The guest path, or whatever else it aimed at.
    pub target: String,
    /// The rule that refused it.
    pub reason: Denial,
    /// How often.
    pub count: u64,
    /// The same in words.
    pub message: String,
    /// The grant that is missing.
    pub hint: String,
}

/// An event in words.
pub fn describe_event(event: &Event) -> String {
    let verb = match event.action {
        Action::Open => "open",
        Action::List => "list",
        Action::Look => "look at",
        Action::Change => "change",
        Action::Grow => "grow memory",
        Action::Connect => "connect:",
        other => other.code(),
    };
    let end = match event.denial {
        Some(Denial::NotMounted) => ": denied, it is not mounted",
        Some(Denial::ReadOnly) => ": denied, it is read-only",
        Some(Denial::Escape) => ": denied, it leads out of its mount",
        Some(Denial::Special) => ": denied, it is a device, a pipe or a socket",
        Some(Denial::Memory) => ": denied, it would pass the limit",
        Some(Denial::Socket) => ": denied, guests have no sockets",
        Some(Denial::Http) => ": denied, that origin and method are not granted",
        Some(Denial::Private) => ": denied, the name leads to a private address",
        Some(Denial::NoFixture) => ": denied, the fixtures have no such request",
        Some(Denial::Tool) => ": denied, the tool is not granted or no more calls are",
        Some(_) => ": denied",
        None if event.failed => ": failed",
        None => "",
    };
    let times = if event.count > 1 { format!(" ({} times)", event.count) } else { String::new() };
    format!("{}{end}{times}", format!("{verb} {}", event.target).trim_end())
}

impl Run {
    /// What the guest was refused, each with the grant that is missing.
    pub fn denied(&self) -> Vec<Denied> {
        let denied = |event: &Event| {
            let reason = event.denial?;
            Some(Denied {
                action: event.action,
                target: event.target.clone(),
                reason,
                count: event.count,
                message: describe_event(event),
                hint: self.hint(reason, &event.target),
            })
        };
        self.record.result.events.iter().filter_map(denied).collect()
    }

    /// Whether the run itself had a right, so that only a process's starter can have withheld it.
    fn was_withheld(&self, denial: Denial, target: &str) -> bool {
        let Record { request, observed, result } = &self.record;
        let calls = result
            .events
            .iter()
            .filter(|event| event.action == Action::Call && event.denial.is_none());
        let has_started = calls.map(|event| event.count).sum::<u64>() > observed.calls.len() as u64;
        let mut mounts = request.mounts.iter().rev().filter(|_| is_plain_path(target));
        let access =
            mounts.find(|(mount, _)| below(mount, target).is_some()).map(|(_, grant)| grant.access);
        has_started
            && match denial {
                Denial::NotMounted => access.is_some(),
                Denial::ReadOnly => access.is_some_and(|access| access != Access::ReadOnly),
                Denial::Tool => observed.calls.is_empty() && request.toolbox.contains_key(target),
                _ => false,
            }
    }

    fn hint(&self, denial: Denial, target: &str) -> String {
        let request = &self.record.request;
        match denial {
            _ if self.was_withheld(denial, target) => "the guest withheld it from a process that it started, and no option changes that".to_owned(),
            Denial::NotMounted if request.tool.is_some() => {
                format!("grant it with --mount HOST:{target}, or pass a file as KEY=@FILE")
            }
            Denial::NotMounted => format!("grant it with --mount HOST:{target}"),
            Denial::ReadOnly => "let it write to a private copy with --overlay HOST:GUEST, or to an empty folder with --scratch GUEST".to_owned(),
            Denial::Escape => "`..`, absolute paths and links never leave a mount; grant the target itself with --mount".to_owned(),
            Denial::Special => "only regular files and folders can be opened; save the data to a file and --mount that".to_owned(),
            Denial::Memory => format!("raise the limit of {} with --memory", Size(request.limits.memory)),
            Denial::Socket => "sockets cannot be granted; a guest can use wasi:http, with --allow-http ORIGIN".to_owned(),
            Denial::Http => match method_and_origin(target) {
                ("GET" | "HEAD", origin) => format!("grant it with --allow-http {origin}"),
                (method, origin) => format!("grant it with --allow-http '{method} {origin}'"),
            },
            Denial::Private => format!("if you mean it to, grant it with --allow-http 'private {}'", method_and_origin(target).1),
            Denial::NoFixture => "record the request in a run with --allow-http, and give that run's bundle to --fixtures".to_owned(),
            Denial::Tool => format!("grant it with --allow-tool or --toolbox; tools nest {MAX_DEPTH} deep, and a toolbox's [budget] limits calls"),
            _ => "`fumehood help run` lists what a guest can be granted".to_owned(),
        }
    }

    /// What went wrong, and for a limit, how to raise it. None if the outcome is `ok`.
    pub fn error(&self) -> Option<String> {
        let (request, result, budget) =
            (&self.record.request, &self.record.result, self.receipt.budget);
        let raise = |what: &str, limit: String, flag: &str| {
            format!("{what} of {limit}; raise it with {flag}")
        };
        Some(match (result.outcome, result.cause) {
            (Outcome::Ok, _) => return None,
            (Outcome::Error, Some(cause)) => {
                let wanted = if cause == Cause::BadVerdict { "a verdict" } else { "valid JSON" };
                format!("the tool's result is not {wanted}: {:.300}", self.message)
            }
            (Outcome::Error, None) => match (result.exit_code, &request.tool) {
                (Some(code), None) => format!("the command exited with status {code}"),
                (Some(code), Some(_)) if result.output.is_some() => {
                    format!("it exited with status {code}")
                }
                (Some(code), Some(_)) => format!(
                    "the tool exited with status {code}, and gave no result{}",
                    self.last_words()
                ),
                (None, _) if self.message.is_empty() => {
                    "the tool returned an error with no message".to_owned()
                }
                (None, _) => self.message.clone(),
            },
            (Outcome::OutOfFuel, Some(_)) => {
                format!(
                    "the guest's start-up used all of its fixed allowance of {} fuel",
                    Count(SETUP_FUEL)
                )
            }
            (Outcome::OutOfFuel, None) => {
                raise("the guest used up its fuel limit", Count(budget.fuel).to_string(), "--fuel")
            }
            (Outcome::OutOfMemory, _) => raise(
                "the guest needed more than its memory limit",
                Size(request.limits.memory).to_string(),
                "--memory",
            ),
            (Outcome::Timeout, _) => raise(
                "the guest passed its time limit",
                Time(budget.timeout()).to_string(),
                "--timeout",
            ),
            (Outcome::StackOverflow, _) => {
                raise("the guest overflowed its stack", Size(budget.stack).to_string(), "--stack")
            }
            (Outcome::Cancelled, _) => "the run was cancelled".to_owned(),
            (Outcome::Quota, cause) => match cause {
                Some(Cause::Output) => raise(
                    "the guest passed its output quota",
                    Size(request.limits.output).to_string(),
                    "--max-output",
                ),
                Some(Cause::Transfer) => raise(
                    "the guest's values take more room in the host than its quota",
                    Size(request.limits.output.saturating_add(TRANSFER)).to_string(),
                    "--max-output",
                ),
                Some(Cause::Read) => raise(
                    "the files that the guest read pass its quota",
                    Size(request.limits.read).to_string(),
                    "--max-read",
                ),
                Some(Cause::Scratch) => raise(
                    "the files that the guest wrote pass its quota",
                    Size(request.limits.scratch).to_string(),
                    "--max-scratch",
                ),
                fixed => format!("the guest passed a fixed quota: {}", fixed_quota(fixed)),
            },
            (Outcome::Trap, Some(Cause::MissingImport)) => format!(
                "the guest called {:.400}, which fumehood does not provide; build it without that import",
                self.message
            ),
            (Outcome::Trap, Some(Cause::Deadlock)) => {
                "deadlock: each of the guest's processes waits for another, or for a pipe"
                    .to_owned()
            }
            (Outcome::Trap, cause) => {
                format!("the guest crashed: {}{}", trap(cause), self.last_words())
            }
            (outcome, _) => format!("the run ended as {outcome}"),
        })
    }

    /// The end of stderr, where a panic's message is.
    fn last_words(&self) -> String {
        let stderr = self.stderr.trim_end();
        let tail = &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(2000))..];
        let last_lines = tail.rmatch_indices('\n').nth(2).map_or(0, |(at, _)| at + 1);
        match &tail[tail.rfind("panicked at").unwrap_or(last_lines)..] {
            "" => String::new(),
            words => format!("\n{words}"),
        }
    }
}

/// Takes an HTTP event's target, `METHOD URL`, apart.
fn method_and_origin(target: &str) -> (&str, &str) {
    let (method, url) = target.split_once(' ').unwrap_or(("GET", target));
    (method, url.match_indices('/').nth(2).map_or(url, |(path, _)| &url[..path]))
}

fn fixed_quota(cause: Option<Cause>) -> String {
    match cause {
        Some(Cause::Nodes) => format!("{MAX_NODES} new files, folders and links"),
        Some(Cause::Handles) => format!("{MAX_HANDLES} open handles; it must close what it opens"),
        Some(Cause::Random) => {
            format!("{} of random bytes, and {} at a time", Size(MAX_RANDOM), Size(MAX_DRAW))
        }
        Some(Cause::Http) => {
            format!("{MAX_EXCHANGES} HTTP requests, with {} of bodies", Size(MAX_HTTP_BODY))
        }
        Some(Cause::Processes) => format!(
            "{MAX_PROCESSES} processes and {MAX_PIPES} pipes at once, and {MAX_STARTED} processes in all"
        ),
        Some(Cause::Operations) => format!("{} host calls", Count(MAX_OPERATIONS)),
        _ => format!(
            "{} of recorded paths and events; give it fewer files at a time",
            Size(MAX_RECORD)
        ),
    }
}

fn trap(cause: Option<Cause>) -> &'static str {
    match cause {
        Some(Cause::Unreachable) => "it panicked or aborted (`unreachable`)",
        Some(Cause::OutOfBounds) => "an access out of bounds",
        Some(Cause::Arithmetic) => "a division by zero, or an overflow",
        Some(Cause::Exception) => "an exception that nothing caught",
        Some(Cause::BadCall) => "a call through a bad function pointer",
        _ => "it broke the rules for calling the host",
    }
}
