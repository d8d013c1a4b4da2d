//! `fumehood apply`, and `fumehood workspace apply`

use std::io::{self, BufRead, BufWriter, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fumehood_record::{Outcome, Source};
use fumehood_runtime::Error;
use fumehood_workspace::{Apply, Conflict, Plan, Selection, Status, Step, Workspace};
use serde_json::{Value, json};

use crate::changes::{change, describe, ignored_lines, name};
use crate::console::{Console, Echo, Tone};
use crate::context::{Context, Refusal};
use crate::text;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run id, a prefix of one, `last`, or a workspace's name
    run: String,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Write without asking
    #[arg(long, short, conflicts_with = "patch")]
    yes: bool,
    /// Only the changes at or below this path: as it is listed, or a guest or host path
    #[arg(long, value_name = "PATH")]
    only: Vec<PathBuf>,
    /// Write the paths that have no conflict, even if others have
    #[arg(long, conflicts_with = "patch")]
    partial: bool,
    /// Print a patch for `git apply` or `patch -p1`, and write nothing
    #[arg(long)]
    patch: bool,
    /// Take back what was applied, and keep the edits made since
    #[arg(long)]
    undo: bool,
    /// Where the overlay's files are [default: where the run was last executed here]
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// Never write matching paths. What the run excluded is never written anyway
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

/// What is being applied.
struct Subject {
    /// The command that applies it, for hints.
    command: String,
    /// The fields that name it in a report.
    fields: Value,
    outcome: Outcome,
}

impl Subject {
    fn report(&self, mut report: Value) -> Value {
        self.fields
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| report[key] = value.clone());
        report
    }
}

impl Options {
    fn selection(&self) -> Selection {
        let mut chosen = Selection::default();
        chosen.only = self.only.clone();
        chosen.exclude = self.exclude.clone();
        chosen.to = self.to.clone();
        chosen.undo = self.undo;
        chosen.patch_only = self.patch;
        chosen.partial = self.partial;
        chosen
    }
}

pub(crate) fn run(args: Args, context: &Context) -> Result<u8> {
    let store = context.store()?;
    let gc_guard = store.hold_off_gc()?;
    let found = Workspace::find(&store, &args.run)?;
    drop(gc_guard);
    if let Some(found) = found {
        return workspace(&found, args.options, context);
    }
    let run = store.resolve(&args.run)?;
    context.console.doing("comparing");
    let apply = Apply::prepare(&context.runtime(false), &store, run, &args.options.selection())?;
    let (command, outcome) =
        (format!("fumehood apply {run:.12}"), store.record(run)?.result.outcome);
    let subject = Subject { command, fields: json!({"run": run, "outcome": outcome}), outcome };
    review(apply, &subject, args.options, context)
}

pub(super) fn workspace(workspace: &Workspace, options: Options, context: &Context) -> Result<u8> {
    context.console.doing("comparing");
    let apply = Apply::prepare_workspace(&context.runtime(false), workspace, &options.selection())?;
    let (name, outcome) = (workspace.name(), Outcome::Ok);
    let command = format!("fumehood workspace apply {name}");
    review(
        apply,
        &Subject { command, fields: json!({"workspace": name}), outcome },
        options,
        context,
    )
}

/// Shows the changes, asks, and writes them.
fn review(
    mut apply: Apply<'_>,
    subject: &Subject,
    options: Options,
    context: &Context,
) -> Result<u8> {
    let (Options { yes, patch, undo, .. }, console) = (options, &context.console);
    if patch {
        return print_patch(&apply, subject, context);
    }
    let (diff, outcome) = (apply.diff()?, subject.outcome);
    apply.let_gc_run();
    if !context.json {
        if let Some(lines) = diff.strip_suffix('\n') {
            console.out(lines);
        }
        apply.plans().iter().for_each(|plan| list(console, plan));
        ignored_lines(apply.ignored()).iter().for_each(|line| console.note(line));
        if outcome != Outcome::Ok && !undo {
            console.note(&format!("the run ended as {outcome}, so its changes may be unfinished"));
        }
    }
    let (ready, foreseen) = (count(&apply, "ready"), conflicts(&apply));
    let can_write = ready > 0 && !apply.is_blocked();
    let asks = !yes && can_write && can_ask(context);
    let confirmed = yes || (asks && confirm(console, "Write", ready)?);
    if confirmed {
        console.doing("writing");
        apply.write(&*console.watch(Echo::Nothing))?;
    }

    let (written, left) = (count(&apply, "written"), conflicts(&apply));
    if context.json {
        let targets: Vec<Value> = apply.plans().iter().map(report).collect();
        console.json(&subject.report(json!({
            "undo": undo, "confirmed": confirmed,
            "written": written, "conflicts": left.len(), "targets": targets, "diff": diff,
            "ignored": apply.ignored(),
        })));
    } else {
        let late = left.iter().filter(|line| foreseen.binary_search(line).is_err());
        late.for_each(|line| console.note(line));
        summarise(console, &apply, &subject.command, undo);
    }
    if apply.is_blocked() && written == 0 && count(&apply, "ready") > 0 {
        console
            .hint("nothing was written; to write the paths that have no conflict, add --partial");
    } else if !confirmed && !asks && can_write {
        console.hint("nothing was written; to write these changes, add --yes");
    }
    Ok(u8::from(!left.is_empty() || (asks && !confirmed)))
}

fn steps<'a>(apply: &'a Apply<'_>) -> impl Iterator<Item = (&'a str, &'a Step)> {
    apply.plans().iter().flat_map(Plan::steps)
}

fn count(apply: &Apply<'_>, status: &str) -> usize {
    steps(apply).filter(|(_, step)| step.status().code() == status).count()
}

/// A line for each conflict, sorted.
fn conflicts(apply: &Apply<'_>) -> Vec<String> {
    let refused = steps(apply).filter(|(_, step)| step.status().conflict().is_some());
    let mut lines: Vec<String> = refused.map(|(path, step)| describe(path, step)).collect();
    lines.sort();
    lines
}

fn list(console: &Console, plan: &Plan) {
    let host = plan.host().unwrap_or_default();
    console.note(&format!("in {} (the guest's {}):", host.display(), name(plan.guest())));
    plan.steps().for_each(|(path, step)| console.note(&describe(path, step)));
}

pub(super) fn can_ask(context: &Context) -> bool {
    !context.json && io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub(super) fn confirm(console: &Console, verb: &str, changes: usize) -> Result<bool> {
    console.flush();
    write!(io::stderr(), "{verb} {}? [y/N] ", text::count(changes, "change"))?;
    let mut answer = Vec::new();
    io::stdin().lock().take(4096).read_until(b'\n', &mut answer)?;
    Ok(matches!(&answer.trim_ascii().to_ascii_lowercase()[..], b"y" | b"yes"))
}

fn summarise(console: &Console, apply: &Apply<'_>, command: &str, undo: bool) {
    let [ready, written, already, skipped, conflicts] =
        ["ready", "written", "already", "skipped", "conflict"].map(|status| count(apply, status));
    let (tone, word, mut rest) = match (ready, written) {
        (0, 0) => {
            (Tone::Good, if undo { "nothing to undo" } else { "nothing to apply" }, String::new())
        }
        (0, _) => {
            let word = if undo { "undid" } else { "applied" };
            (Tone::Good, word, format!(" {}", text::count(written, "change")))
        }
        _ => (Tone::Doubtful, "not written", format!(": {}", text::count(ready, "change"))),
    };
    if already > 0 {
        rest += &format!(", {already} already there");
    }
    if skipped > 0 {
        rest += &format!(", {skipped} skipped");
    }
    if conflicts > 0 {
        rest += &format!(", {} left alone", text::count(conflicts, "conflict"));
    }
    console.headline(if conflicts > 0 { Tone::Bad } else { tone }, word, &rest);
    let failed = |step: &Step| matches!(step.status(), Status::Conflict(Conflict::Failed(_)));
    if steps(apply).any(|(_, step)| failed(step)) {
        console.hint("once what failed is put right, the same command writes what is left");
    }
    let mergeable = |step: &Step| {
        !failed(step) && step.status().conflict().is_some_and(|why| !why.is_refusal())
    };
    if !undo && steps(apply).any(|(_, step)| mergeable(step)) {
        console.hint(&format!(
            "to merge by hand, `{command} --patch --only PATH` prints a file's change"
        ));
    }
    if !undo && written > 0 {
        console.hint(&format!("`{command} --undo` takes this back"));
    }
}

fn report(plan: &Plan) -> Value {
    let host = plan.host().map(|host| host.display().to_string());
    let changes: Vec<Value> = plan.steps().map(|(path, step)| change(path, step)).collect();
    json!({"guest": plan.guest(), "host": host, "changes": changes})
}

/// Byte for byte, unless stdout is a terminal.
fn print_patch(apply: &Apply<'_>, subject: &Subject, context: &Context) -> Result<u8> {
    let (console, stdout) = (&context.console, Path::new("stdout"));
    let refused: Vec<_> = steps(apply).filter(|(_, step)| step.status().is_left_out()).collect();
    if context.json || io::stdout().is_terminal() {
        let mut bytes = Vec::new();
        apply.patch(&mut bytes, stdout)?;
        if context.json {
            let patch = str::from_utf8(&bytes).map_err(|_| {
                Refusal::new("the patch is not UTF-8, so JSON cannot hold it", "leave out --json")
            })?;
            let left_out: Vec<&str> = refused.iter().map(|(path, _)| *path).collect();
            console.json(&subject.report(json!({"patch": patch, "left_out": left_out})));
        } else if let Some(lines) = String::from_utf8_lossy(&bytes).strip_suffix('\n') {
            console.out(lines);
        }
    } else {
        console.flush();
        let mut writer = BufWriter::new(io::stdout().lock());
        let written = apply.patch(&mut writer, stdout).and_then(|()| {
            let action = "write stdout".to_owned();
            Ok(writer.flush().map_err(|error| fumehood_record::Error::Io { action, error })?)
        });
        match written {
            Err(Error::Record(fumehood_record::Error::Io { error, .. }))
                if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written?,
        }
    }
    if !refused.is_empty() {
        console.note("left out of the patch:");
        refused.iter().for_each(|(path, step)| console.note(&describe(path, step)));
    }
    Ok(u8::from(!refused.is_empty()))
}
