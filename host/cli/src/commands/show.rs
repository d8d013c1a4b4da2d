//! `fumehood show`

mod page;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use fumehood_record::units::{Count, Size, Time};
use fumehood_record::{Answer, BlobRef, Change, Decision, Outcome, Receipt, Record};
use fumehood_runtime::{Guest, Report, Run, Variables, describe_event};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::console::Tone;
use crate::context::{BundleLimit, Context};
use crate::text;

/// How many rows of one kind are shown without `--all`.
const SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run id, a prefix of one, `last`, a workspace's or an evaluation's name, or a bundle
    #[arg(value_name = "RUN|BUNDLE|WORKSPACE")]
    target: PathBuf,
    /// Show every file, event and line, not only the first of each
    #[arg(long)]
    all: bool,
    /// Write one self-contained page: a timeline of the runs, or an evaluation's report. - is stdout
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Put in the page what may give a task's hidden files or answers away
    #[arg(long, requires = "html")]
    include_hidden: bool,
    #[command(flatten)]
    bundle: BundleLimit,
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    report: Report<'a>,
    known_as: Option<String>,
    input: Option<&'a RawValue>,
    #[serde(flatten)]
    record: &'a Record,
    receipts: &'a [Receipt],
}

/// A heading and its text.
type Row = [String; 2];

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let target = context.target(&args.target, &args.bundle)?;
    if let Some(file) = &args.html {
        page::write(file, args, &target, context)?;
        if !context.json {
            return Ok(0);
        }
    }
    let (evaluations, runs) = target.evaluations()?;
    for evaluation in &evaluations {
        super::evals::show(evaluation, args.all, context)?;
    }
    for (index, &id) in runs.iter().enumerate() {
        let (run, receipts) = (Run::load(&*target.source, id)?, target.source.receipts(id)?);
        if context.json {
            context.console.json(&Shown {
                report: run.report(),
                known_as: Guest::known_as(run.record.request.guest, &Variables::of_process())?,
                input: raw_input(&run),
                record: &run.record,
                receipts: &receipts,
            });
        } else {
            let rows = rows(&run, &receipts, if args.all { usize::MAX } else { SHOWN })?;
            context.console.out(&format!(
                "{}{}",
                if index > 0 { "\n" } else { "" },
                text::table(&rows)
            ));
        }
    }
    Ok(0)
}

pub(super) fn raw_input(run: &Run) -> Option<&RawValue> {
    serde_json::from_str(run.input.as_deref().filter(|input| !input.contains(['\n', '\r']))?).ok()
}

fn rows(run: &Run, receipts: &[Receipt], most: usize) -> Result<Vec<Row>> {
    let (limits, result) = (run.record.request.limits, &run.record.result);
    let lines = |heading, text: &str| some(heading, text.lines().map(String::from), most);
    let mut rows = vec![["run".into(), run.id.to_string()], result_row(run)];
    rows.extend(lines("error", &run.error().unwrap_or_default()));
    rows.extend(request_rows(run)?);
    let mounts = run.record.request.mounts.iter();
    rows.extend(some(
        "mounts",
        mounts.map(|(path, grant)| format!("{path} ({} {})", grant.access, grant.kind)),
        most,
    ));
    let [memory, output, read, scratch] =
        [limits.memory, limits.output, limits.read, limits.scratch].map(Size);
    rows.push([
        "limits".into(),
        format!("memory {memory}, output {output}, read {read}, scratch {scratch}"),
    ]);
    rows.extend(read_rows(run, most));
    rows.extend(some(
        "changed",
        result.changes.iter().map(|(path, change)| {
            let mode = match result.executable.get(path) {
                Some(true) => ", made executable",
                Some(false) => ", no longer executable",
                None => "",
            };
            change_in_words(path, change) + mode
        }),
        most,
    ));
    rows.extend(some("called", run.record.children().map(|child| child.to_string()), most));
    let allowed = result.events.iter().filter(|event| event.denial.is_none());
    rows.extend(some("events", allowed.map(describe_event), most));
    rows.extend(some(
        "denied",
        run.denied().iter().map(|denied| format!("{}; {}", denied.message, denied.hint)),
        most,
    ));
    rows.extend(lines("output", &run.output.as_deref().map(text::indented).unwrap_or_default()));
    rows.extend(lines("stdout", &run.stdout));
    rows.extend(lines("stderr", &run.stderr));
    rows.extend(some("backtrace", run.receipt.backtrace.iter().cloned(), most));
    rows.extend(some("executed", receipts.iter().rev().map(receipt_in_words), most));
    if most != usize::MAX {
        rows.iter_mut().for_each(|[_, text]| *text = format!("{text:.400}"));
    }
    Ok(rows)
}

/// Up to `most` rows under one heading, and then how many more there are.
fn some(heading: &str, mut items: impl Iterator<Item = String>, most: usize) -> Vec<Row> {
    let mut texts: Vec<String> = items.by_ref().take(most).collect();
    texts.extend(
        Some(items.count()).filter(|more| *more > 0).map(|more| format!("... and {more} more")),
    );
    let headings = std::iter::once(heading).chain(std::iter::repeat(""));
    headings.zip(texts).map(|(heading, text)| [heading.to_owned(), text]).collect()
}

/// The one word for how a run ended, and its colour.
pub(super) fn verdict_or_outcome(run: &Run) -> (Tone, &'static str) {
    let result = &run.record.result;
    let tone = match (result.outcome, result.verdict) {
        (Outcome::Ok, None | Some(Decision::Pass)) => Tone::Good,
        (Outcome::Ok, Some(Decision::Undecided)) => Tone::Doubtful,
        _ => Tone::Bad,
    };
    let verdict = result.verdict.filter(|_| result.outcome == Outcome::Ok);
    (tone, verdict.map_or(result.outcome.code(), Decision::code))
}

pub(super) fn result_row(run: &Run) -> Row {
    let (_, word) = verdict_or_outcome(run);
    match run.summary() {
        Some(summary) => ["verdict".into(), format!("{word}: {summary:.300}")],
        None if run.record.result.verdict.is_some() => ["verdict".into(), word.into()],
        None => ["outcome".into(), word.into()],
    }
}

/// What was asked. The name in the receipt is only the sender's word, so the digest decides.
pub(super) fn request_rows(run: &Run) -> Result<Vec<Row>> {
    let request = &run.record.request;
    let guest = match Guest::known_as(request.guest, &Variables::of_process())? {
        Some(name) if Guest::is_built_in(&name) => format!("the built-in {name}"),
        Some(name) => format!("your installed {name}"),
        None => format!("not known here; it was run as {:?}", format!("{:.80}", run.receipt.guest)),
    };
    let mut rows = vec![["guest".into(), format!("{} ({guest})", request.guest.digest)]];
    rows.extend(request.tool.iter().map(|tool| ["tool".into(), tool.clone()]));
    let input = fumehood_record::json::members(run.input.as_deref().unwrap_or_default());
    rows.extend(some(
        "input",
        input.iter().map(|(key, value)| format!("{key:.100} = {value:.200}")),
        SHOWN,
    ));
    rows.extend(some("arguments", request.args.iter().map(|arg| format!("{arg:?}")), SHOWN));
    rows.extend(some(
        "variables",
        request.env.iter().map(|(key, value)| format!("{key}={value}")),
        SHOWN,
    ));
    rows.push([
        "seed".into(),
        format!("{}, and the clock starts at {}", request.seed, text::time(request.clock / 1000)),
    ]);
    Ok(rows)
}

pub(super) fn read_rows(run: &Run, most: usize) -> Vec<Row> {
    let observed = &run.record.observed;
    let files = observed.files.iter().map(|(path, file)| match file {
        Answer::Found(blob) => file_in_words(path, *blob),
        Answer::Unreadable => format!("{path} (unreadable)"),
        Answer::TooLarge => format!("{path} (too large)"),
    });
    some(
        "read",
        observed.stdin.map(|stdin| file_in_words("stdin", stdin)).into_iter().chain(files),
        most,
    )
}

fn file_in_words(path: &str, blob: BlobRef) -> String {
    format!("{} {path} ({})", blob.digest, Size(blob.size))
}

fn change_in_words(path: &str, change: &Change) -> String {
    match change {
        Change::File { content, .. } => file_in_words(path, *content),
        Change::Dir => format!("{path} (a new folder)"),
        Change::Symlink(target) => format!("{path} (a link to {target})"),
        Change::Removed => format!("{path} (removed)"),
    }
}

fn receipt_in_words(receipt: &Receipt) -> String {
    let labels: String =
        receipt.labels.iter().map(|(key, value)| format!(", {key}={value}")).collect();
    format!(
        "{}: {} of {}, {}{} of {} fuel, {} of memory, {} of stack allowed, {}{labels}",
        text::time(receipt.started_us),
        Time(Duration::from_micros(receipt.wall_us)),
        Time(receipt.budget.timeout()),
        if receipt.fuel_exact { "" } else { "at least " },
        Count(receipt.fuel),
        Count(receipt.budget.fuel),
        Size(receipt.peak_memory),
        Size(receipt.budget.stack),
        receipt.engine,
    )
}
