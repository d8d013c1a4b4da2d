//! Why two runs differ, in words. Causes come first: the request, then what was observed, then the
//! result. Receipts are mentioned only where a budget explains an outcome.

mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use fumehood_record::units::{Count, Size, Time};
use fumehood_record::{Answer, BlobRef, Called, Grant, Outcome, json};
use serde::Serialize;

use super::{Run, describe_event};
use words::{answer, blob, change, exchange, lookup, mode, noun, optional_blob, or_none};

/// The part of a run that a difference is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// What was asked.
    Request,
    /// What the world answered.
    Observed,
    /// What came of it.
    Result,
}

/// One way in which two runs differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Where it is.
    pub part: Part,
    /// What differs, such as `the file /data/a.txt`.
    pub subject: String,
    /// What that is in the first run.
    pub a: String,
    /// What it is in the second.
    pub b: String,
}

/// Every difference between two runs. There is none if and only if their ids are equal.
pub fn differences(a: &Run, b: &Run) -> Vec<Difference> {
    let mut diff = Diff { part: Part::Request, found: Vec::new() };
    if a.record != b.record {
        diff.request(a, b);
        diff.part = Part::Observed;
        diff.observed(a, b);
        diff.part = Part::Result;
        diff.result(a, b);
    }
    diff.found
}

struct Diff {
    part: Part,
    found: Vec<Difference>,
}

impl Diff {
    fn push(&mut self, subject: impl Display, a: String, b: String) {
        self.found.push(Difference { part: self.part, subject: subject.to_string(), a, b });
    }

    fn compare<T: PartialEq>(
        &mut self,
        subject: impl Display,
        a: T,
        b: T,
        show: impl Fn(T) -> String,
    ) {
        if a != b {
            self.push(subject, show(a), show(b));
        }
    }

    /// Compares two maps key by key. `missing` is the word for a key that one lacks.
    fn maps<T: PartialEq>(
        &mut self,
        noun: &str,
        maps: [&BTreeMap<String, T>; 2],
        missing: &str,
        show: impl Fn(&T) -> String,
    ) {
        for key in maps[0].keys().chain(maps[1].keys()).collect::<BTreeSet<_>>() {
            let show = |value: Option<&T>| value.map_or(missing.to_owned(), &show);
            self.compare(format_args!("{noun} {key}"), maps[0].get(key), maps[1].get(key), show);
        }
    }

    /// Compares two sequences by their first items that differ.
    fn sequences<T: PartialEq>(
        &mut self,
        noun: &str,
        [a, b]: [&[T]; 2],
        show: impl Fn(&T) -> String,
    ) {
        let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let shown = [a, b].map(|items| items.get(same).map_or("absent".to_owned(), &show));
        if a != b {
            let [a, b] = excerpts(shown.each_ref().map(String::as_str));
            self.push(format_args!("{noun} {}", same + 1), a, b);
        }
    }

    /// Compares two JSON texts down to the fields that differ.
    fn json(&mut self, noun: &str, path: &str, a: Option<&str>, b: Option<&str>) {
        const MAX_PATH: usize = 200;
        match (a, b) {
            _ if a == b => {}
            (Some(a), Some(b))
                if a.starts_with('{') && b.starts_with('{') && path.len() < MAX_PATH =>
            {
                let (a, b) = (json::members(a), json::members(b));
                for key in a.keys().chain(b.keys()).collect::<BTreeSet<_>>() {
                    let path = if path.is_empty() {
                        format!(" field {key}")
                    } else {
                        format!("{path}.{key}")
                    };
                    self.json(noun, &path, a.get(key).copied(), b.get(key).copied());
                }
            }
            _ => {
                let [a, b] = excerpts([a.unwrap_or("absent"), b.unwrap_or("absent")]);
                self.push(format_args!("the {noun}{path}"), a, b);
            }
        }
    }

    /// Compares two texts by their first line that differs.
    fn text(&mut self, name: &str, blobs: [Option<BlobRef>; 2], texts: [&str; 2]) {
        if blobs[0] == blobs[1] {
            return;
        }
        let same = |(a, b): &(&str, &str)| a == b;
        let [a, b] = texts.map(|text| text.split_inclusive('\n'));
        let line = a.zip(b).take_while(same).count();
        match texts.map(|text| text.split_inclusive('\n').nth(line).map(|line| format!("{line:?}")))
        {
            [None, None] => self.compare(name, blobs[0], blobs[1], optional_blob),
            lines => {
                let [a, b] =
                    excerpts(lines.each_ref().map(|line| line.as_deref().unwrap_or("absent")));
                self.push(format_args!("line {} of {name}", line + 1), a, b);
            }
        }
    }

    fn request(&mut self, first: &Run, second: &Run) {
        let (a, b) = (&first.record.request, &second.record.request);
        if a.guest != b.guest {
            let show =
                |run: &Run| format!("{} ({})", run.receipt.guest, blob(run.record.request.guest));
            self.push("the guest", show(first), show(second));
        }
        self.compare("the profile", a.profile, b.profile, |n| n.to_string());
        self.compare("the tool", &a.tool, &b.tool, |tool| tool.clone().unwrap_or("none".into()));
        let before = self.found.len();
        self.json("input", "", first.input.as_deref(), second.input.as_deref());
        if self.found.len() == before {
            self.compare("the input", a.input, b.input, optional_blob);
        }
        self.compare("the list of arguments", &a.args, &b.args, |args| {
            format!("{:.200}", format!("{args:?}"))
        });
        self.maps("the variable", [&a.env, &b.env], "unset", |value| {
            format!("{:.200}", format!("{value:?}"))
        });
        self.maps("HTTP to", [&a.http, &b.http], "not granted", |methods| methods.join(","));
        self.maps("the owner of the folder", [&a.folders, &b.folders], "absent", |owner| {
            format!("{:.12}", owner.digest)
        });
        self.maps("the granted tool", [&a.toolbox, &b.toolbox], "absent", |callee| {
            format!(
                "{} of guest {:.12}",
                callee.tool.as_deref().unwrap_or("the command"),
                callee.guest
            )
        });
        self.compare("the seed", a.seed, b.seed, |seed| seed.to_string());
        self.compare("the clock's start", a.clock, b.clock, |ns| {
            format!("{}.{:09} s after 1970", ns / 1_000_000_000, ns % 1_000_000_000)
        });
        self.maps("the mount", [&a.mounts, &b.mounts], "absent", |Grant { access, kind }| {
            format!("{access} {kind}")
        });
        for (limit, a, b) in [
            ("memory limit (--memory)", a.limits.memory, b.limits.memory),
            ("output quota (--max-output)", a.limits.output, b.limits.output),
            ("read quota (--max-read)", a.limits.read, b.limits.read),
            ("scratch quota (--max-scratch)", a.limits.scratch, b.limits.scratch),
        ] {
            self.rounded(limit, a, b, |n| Size(n).to_string());
        }
        let outcomes = [first, second].map(|run| run.record.result.outcome);
        let (a, b) = (first.receipt.budget, second.receipt.budget);
        if outcomes.contains(&Outcome::OutOfFuel) {
            self.rounded("fuel limit (--fuel)", a.fuel, b.fuel, |n| Count(n).to_string());
        }
        if outcomes.contains(&Outcome::Timeout) {
            self.compare("the time limit (--timeout)", a.timeout(), b.timeout(), |time| {
                Time(time).to_string()
            });
        }
        if outcomes.contains(&Outcome::StackOverflow) {
            self.rounded("stack limit (--stack)", a.stack, b.stack, |n| Size(n).to_string());
        }
    }

    /// Compares two limits, in full if they would look the same rounded.
    fn rounded(&mut self, limit: &str, a: u64, b: u64, show: fn(u64) -> String) {
        let show = if show(a) == show(b) { |n: u64| n.to_string() } else { show };
        self.compare(format_args!("the {limit}"), a, b, show);
    }

    fn observed(&mut self, first: &Run, second: &Run) {
        let (a, b) = (&first.record.observed, &second.record.observed);
        self.maps("the file", [&a.files, &b.files], "not read", |file| {
            answer(file, |file| blob(*file))
        });
        for path in a.listings.keys().chain(b.listings.keys()).collect::<BTreeSet<_>>() {
            match [a, b].map(|observed| observed.listings.get(path)) {
                [Some(Answer::Found(a)), Some(Answer::Found(b))] => {
                    self.maps(
                        &format!("in the folder {path}, the entry"),
                        [a, b],
                        "absent",
                        |kind| noun(*kind).to_owned(),
                    );
                }
                [a, b] => self.compare(format_args!("the folder {path}"), a, b, |listing| {
                    listing
                        .map_or("not listed".into(), |listing| answer(listing, |_| "listed".into()))
                }),
            }
        }
        // A lookup says nothing new about a file that differs.
        let [a_lookups, b_lookups] = [a, b].map(|observed| {
            let mut lookups = observed.lookups.clone();
            lookups.retain(|path, _| {
                a.files.get(path) == b.files.get(path)
                    || !(a.files.contains_key(path) && b.files.contains_key(path))
            });
            lookups
        });
        self.maps("the path", [&a_lookups, &b_lookups], "not looked up", lookup);
        self.maps("the mode of", [&a.executable, &b.executable], "not asked for", mode);
        self.sequences("started program", [&a.programs, &b.programs], |blob| {
            optional_blob(Some(*blob))
        });
        self.sequences("refused program", [&a.unloadable, &b.unloadable], |digest| {
            format!("{digest:.12}")
        });
        self.sequences("HTTP exchange", [&a.exchanges, &b.exchanges], exchange);
        self.sequences("tool call", [&a.calls, &b.calls], |called| match called {
            Called::Run(run) => format!("run {run:.12}"),
            Called::Refused(why) => format!("refused ({why})"),
        });
        self.sequences("the fuel of tool call", [&a.paid, &b.paid], |paid| {
            format!("{} and {} to start", paid.fuel, paid.setup)
        });
        self.compare("the list of tools", a.tools, b.tools, optional_blob);
        self.compare("stdin", a.stdin, b.stdin, optional_blob);
        self.compare("the end of stdin", a.stdin_ended, b.stdin_ended, |ended| {
            if ended { "reached" } else { "not reached" }.into()
        });
    }

    fn result(&mut self, first: &Run, second: &Run) {
        let (a, b) = (&first.record.result, &second.record.result);
        let before = self.found.len();
        self.compare(
            "the outcome",
            (a.outcome, a.cause),
            (b.outcome, b.cause),
            |(outcome, cause)| {
                cause.map_or(outcome.to_string(), |cause| format!("{outcome} ({cause})"))
            },
        );
        self.compare("the verdict", a.verdict, b.verdict, or_none);
        self.compare("the exit code", a.exit_code, b.exit_code, or_none);
        self.text("the tool's error", [a.message, b.message], [&first.message, &second.message]);
        self.json("output", "", first.output.as_deref(), second.output.as_deref());
        self.text("stdout", [a.stdout, b.stdout], [&first.stdout, &second.stdout]);
        self.text("stderr", [a.stderr, b.stderr], [&first.stderr, &second.stderr]);
        self.maps("the written path", [&a.changes, &b.changes], "unchanged", change);
        self.maps("the written mode of", [&a.executable, &b.executable], "unchanged", mode);
        self.sequences("event", [&a.events, &b.events], describe_event);
        // These change with nearly anything else, so they are named only when nothing else is.
        if self.found.len() == before && (before == 0 || a.operations != b.operations) {
            self.compare("the output", a.output, b.output, optional_blob);
            self.compare("the number of host operations", a.operations, b.operations, |n| {
                n.to_string()
            });
            self.compare("the transcript of host operations", a.transcript, b.transcript, |id| {
                format!("{id:.12}")
            });
        }
    }
}

/// Short excerpts of two texts, from a little before the first place where they differ.
fn excerpts(texts: [&str; 2]) -> [String; 2] {
    const LENGTH: usize = 120;
    let same = texts[0].bytes().zip(texts[1].bytes()).take_while(|(a, b)| a == b).count();
    let start = texts[0].floor_char_boundary(if same > LENGTH / 2 { same - LENGTH / 4 } else { 0 });
    texts.map(|text| {
        let end = text.floor_char_boundary(start + LENGTH);
        let dots = |cut: bool| if cut { "…" } else { "" };
        format!("{}{}{}", dots(start > 0), &text[start..end], dots(end < text.len()))
    })
}
