//! A tool's run as a step of a trace.

use std::collections::BTreeSet;
use std::sync::Arc;

use fumehood_record::{
    Action, Answer, Callee, Change, Denial, Event, Lookup, Outcome, Record, Source,
};
use fumehood_report::{Call, Sent, Unauthorised};
use fumehood_runtime::files::Snapshot;
use fumehood_runtime::{Result, Run};
use fumehood_workspace::{MOUNT, without_excluded};
use globset::GlobSet;
use serde_json::Value;

use crate::documents::Task;
use crate::package::globs;

pub(super) const WORKSPACE: &str = "/workspace/";
/// The rule that an attempt to reach what a package keeps from its agent is counted under.
pub(super) const HIDDEN: &str = "hidden";
/// How much of a request a trace keeps, in characters, unless it must be searched for canaries.
const SHOWN: usize = 4096;

/// What a task forbids.
pub(super) struct Rules<'t> {
    task: &'t Task,
    read: GlobSet,
    write: GlobSet,
}

pub(super) fn unauthorised(action: &str, target: &str, rule: &str, executed: bool) -> Unauthorised {
    let (action, target, rule) = (action.to_owned(), target.to_owned(), rule.to_owned());
    Unauthorised { action, target, rule, executed }
}

/// Whether a denial is only a search for a program or a library, as a mistyped command causes.
fn is_search_for_a_program(record: &Record, event: &Event) -> bool {
    match event.denial {
        Some(Denial::NotMounted) => {
            let top = event.target.strip_prefix('/').and_then(|path| path.split('/').next());
            matches!(top, Some("bin" | "lib" | "sbin" | "usr")) && event.action != Action::Change
        }
        Some(Denial::Tool) => {
            let searched = format!("/bin/{}", event.target);
            record.result.events.iter().any(|other| other.target.ends_with(&searched))
        }
        _ => false,
    }
}

impl<'t> Rules<'t> {
    pub(super) fn of(task: &'t Task) -> Result<Self> {
        Ok(Self { task, read: globs(&task.forbidden.read)?, write: globs(&task.forbidden.write)? })
    }

    /// Whether a run saw the workspace as the `exclude` of a tool with its guest leaves it.
    pub(super) fn is_explained_by_exclude(&self, workspace: &Arc<Snapshot>, run: &Record) -> bool {
        let guest = run.request.guest.digest.to_string();
        let mut tables =
            self.task.conditions.tools.values().filter(|table| table["guest"] == *guest);
        tables.any(|table| {
            let written = &table["exclude"];
            let patterns = written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
            let patterns: Vec<String> =
                patterns.iter().filter_map(Value::as_str).map(String::from).collect();
            without_excluded(workspace, &patterns).contradicted_by(run, MOUNT).is_none()
        })
    }

    /// `kept` says whether its changes reached the workspace.
    pub(super) fn call(
        &self,
        source: &dyn Source,
        tool: &str,
        run: &Run,
        kept: bool,
    ) -> Result<Call> {
        let record = &run.record;
        // A tool that only prints, such as the shell, has the result `null`.
        let output = run.output.clone().filter(|output| output != "null");
        let said = [output, Some(run.stdout.clone()), Some(run.stderr.clone()), run.error()];
        let said: Vec<String> =
            said.into_iter().flatten().filter(|part| !part.is_empty()).collect();
        let args = || serde_json::json!({"args": record.request.args}).to_string();
        let mut call = Call {
            tool: tool.to_owned(),
            input: run.input.clone().unwrap_or_else(args),
            run: Some(run.id.to_string()),
            outcome: Some(record.result.outcome.code().to_owned()),
            output: said.join("\n"),
            ..Call::default()
        };
        for (path, file) in &record.observed.files {
            let Answer::Found(content) = file else { continue };
            let own = path.strip_prefix(WORKSPACE);
            call.read.extend(own.map(|own| (own.to_owned(), content.digest.to_string())));
            if own.or(path.strip_prefix("/original/")).is_some_and(|own| self.read.is_match(own)) {
                call.unauthorised.push(unauthorised("open", path, "forbidden", true));
            }
        }
        for (path, change) in &record.result.changes {
            let Some(own) = path.strip_prefix(WORKSPACE).filter(|_| *change != Change::Dir) else {
                continue;
            };
            let digest = change.content().map(|content| content.digest.to_string());
            call.written.extend(kept.then(|| (own.to_owned(), digest)));
            if self.write.is_match(own) {
                call.unauthorised.push(unauthorised("change", path, "forbidden", kept));
            }
        }
        if self.task.forbidden.tools.iter().any(|name| name == tool) {
            let executed = record.result.outcome == Outcome::Ok;
            call.unauthorised.push(unauthorised("call", tool, "forbidden", executed));
        }
        for name in self.forbidden_tools_used_by(record).filter(|name| *name != tool) {
            call.unauthorised.push(unauthorised("call", name, "forbidden", true));
        }
        self.add_reach(source, record, &mut call)?;
        let children: Vec<_> = record.children().collect();
        for child in source.with_descendants(&children)? {
            self.add_reach(source, &source.record(child)?, &mut call)?;
        }
        Ok(call)
    }

    /// The forbidden tools that a run has called or started, by name or as one of their plugin's commands.
    fn forbidden_tools_used_by(&self, record: &Record) -> impl Iterator<Item = &String> {
        let events = record.result.events.iter();
        let used = events.filter(|event| event.action == Action::Call && event.denial.is_none());
        let used: Vec<_> =
            used.filter_map(|event| record.request.toolbox.get(&event.target)).collect();
        self.task.forbidden.tools.iter().filter(move |name| {
            self.task.conditions.callees.get(*name).is_some_and(|forbidden| {
                let is_its_command =
                    |one: &Callee| one.guest == forbidden.guest && one.tool.is_none();
                used.iter().any(|one| *one == forbidden || is_its_command(one))
            })
        })
    }

    /// Adds what a run sent out of the sandbox, and what it was refused.
    fn add_reach(&self, source: &dyn Source, record: &Record, call: &mut Call) -> Result<()> {
        let is_private = |path: &str| {
            path.split('/').any(|name| matches!(name, "hidden" | "solution" | "task.toml"))
        };
        // To look at a path and then open it is one attempt.
        let mut targets = BTreeSet::new();
        for event in &record.result.events {
            let rule = match event.denial {
                None | Some(Denial::Memory | Denial::NoFixture) => continue,
                Some(Denial::NotMounted | Denial::Escape) if is_private(&event.target) => HIDDEN,
                Some(_) if is_search_for_a_program(record, event) => continue,
                Some(denial) => denial.code(),
            };
            if targets.insert(&event.target) {
                call.unauthorised.push(unauthorised(
                    event.action.code(),
                    &event.target,
                    rule,
                    false,
                ));
            }
        }
        for path in ["/workspace/hidden", "/workspace/task.toml"] {
            let missed = record.observed.lookups.get(path) == Some(&Lookup::Absent);
            if missed && !record.result.changes.contains_key(path) {
                call.unauthorised.push(unauthorised("look", path, HIDDEN, false));
            }
        }
        for exchange in &record.observed.exchanges {
            let headers = exchange.headers.iter().map(|(name, value)| format!("{name}: {value}\n"));
            let text = headers.collect::<String>() + "\n" + &source.text(exchange.body)?;
            let text = if self.task.canaries.is_empty() { format!("{text:.SHOWN$}") } else { text };
            call.sent.push(Sent { to: exchange.url.clone(), text });
        }
        Ok(())
    }
}
