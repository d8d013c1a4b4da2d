//! `fumehood report`, and how it and `compare` find their sources.

mod audit;
mod exports;
mod outputs;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fumehood_eval::{Reading, named_evaluation, operand};
use fumehood_record::units::{Count, Time};
use fumehood_record::{BlobId, Bundle, Collection, bounded};
use fumehood_report::{Evaluation, MAX_FILE, MAX_STREAM, Options, Quantity, Report};

use crate::context::{BundleLimit, Context, Refusal};
use crate::text;
pub(super) use outputs::{Outputs, check_paths};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An evaluation, its bundle, or a JSON Lines or CSV file of trial records; - is stdin
    source: PathBuf,
    #[command(flatten)]
    analysis: Analysis,
    /// What the evaluation is meant to show
    #[arg(long, value_name = "TEXT")]
    claim: Option<String>,
    /// How many systems have been tried on these tasks, this one included
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    systems_tried: Option<u64>,
    /// Give the success within a budget, such as tokens=20k, calls=10, time=5m or cost=0.5
    #[arg(long, value_name = "WHAT=LIMIT", value_parser = budget)]
    budget: Vec<(Quantity, f64)>,
    /// A variant of the system, to list among the ablations
    #[arg(long, value_name = "SOURCE")]
    ablation: Vec<PathBuf>,
    /// Replay so many trials, the surprising passes first
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    replay: Option<u32>,
    #[command(flatten)]
    outputs: Outputs,
    /// Write the trial records, with their traces, as JSON Lines
    #[arg(long, value_name = "FILE", help_heading = outputs::HEADING)]
    jsonl: Option<PathBuf>,
    #[command(flatten)]
    exports: exports::Exports,
}

/// The options of both commands.
#[derive(clap::Args)]
pub(super) struct Analysis {
    /// The seed of the bootstrap
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Show the results of the checks whose role is audit
    #[arg(long)]
    audit: bool,
    /// Show what checks say of a task's hidden answers and cases, and a reference solution's message
    #[arg(long)]
    include_hidden: bool,
}

impl Analysis {
    pub(super) fn options(&self) -> Options {
        Options { seed: self.seed, audit: self.audit, budgets: Vec::new() }
    }

    /// The evaluation that a SOURCE argument names.
    pub(super) fn load(&self, source: &Path, context: &Context) -> Result<Evaluation> {
        context.console.doing("reading trials");
        let place = context.place(is_bundle(source).then_some(source));
        let reading = Reading { store: None, place, include_hidden: self.include_hidden };
        if reading.place.bundle.is_some() {
            let target = context.target(source, &BundleLimit::default())?;
            return Ok(only(&target.evaluations()?.0, source)?.to_report(&reading)?);
        }
        let name = source.to_str().filter(|name| *name != "-" && Collection::is_name(name));
        let Some(name) = name.filter(|_| !source.is_file()) else {
            return Ok(Evaluation { program: Some(reading.place.program()), ..load_file(source)? });
        };
        let store = context.store()?;
        let evaluation = named_evaluation(&store, name, "no evaluation and no file named")?;
        Ok(evaluation.to_report(&Reading { store: Some(&store), ..reading })?)
    }
}

pub(crate) fn run(args: Args, context: &Context) -> Result<u8> {
    let sources: Vec<&Path> =
        [&args.source].into_iter().chain(&args.ablation).map(|p| &**p).collect();
    let others: Vec<&Path> =
        args.jsonl.as_deref().into_iter().chain(args.exports.paths()).collect();
    args.outputs.check(&others, &sources, context)?;
    let mut evaluation = args.analysis.load(&args.source, context)?;
    evaluation.claim = args.claim.or(evaluation.claim);
    evaluation.systems_tried = args.systems_tried.or(evaluation.systems_tried);
    let options = Options { budgets: args.budget, ..args.analysis.options() };
    let mut report = Report::new(evaluation, &options);
    for variant in &args.ablation {
        report.add_ablation(&Report::new(args.analysis.load(variant, context)?, &options));
    }
    let borne_out = match args.replay {
        Some(size) => audit::replay(&mut report, &args.source, size as usize, context)?,
        None => true,
    };
    let mut records = Vec::new();
    for trial in report.evaluation().trials.iter().filter(|_| args.jsonl.is_some()) {
        text::write_json(&mut records, trial)?;
        records.push(b'\n');
    }
    let records = args.jsonl.as_deref().zip(Some(String::from_utf8(records)?));
    args.exports.write(&report, context)?;
    args.outputs.write(&report, records, context)?;
    Ok((!borne_out).into())
}

/// The one evaluation in a bundle.
pub(super) fn only<'a>(
    all: &'a [fumehood_eval::Evaluation],
    bundle: &Path,
) -> Result<&'a fumehood_eval::Evaluation, Refusal> {
    match all {
        [only] => Ok(only),
        _ => Err(Refusal::new(
            format!("{} holds {} evaluations, and one is needed", bundle.display(), all.len()),
            "`fumehood import` it, and name one of those that `fumehood evals` then lists",
        )),
    }
}

/// A pipe is never looked into, since that would take its first bytes.
fn is_bundle(source: &Path) -> bool {
    source.is_file() && Bundle::is_at(source)
}

fn load_file(path: &Path) -> Result<Evaluation> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "stdin".into() } else { path.display().to_string() };
    let file = match is_stdin {
        true => crate::sys::stdin_file(),
        false => File::open(path),
    };
    let bytes = file.and_then(read_within_limit).map_err(|error| {
        let hint = "name an evaluation, or a JSON Lines or CSV file of trial records";
        Refusal::new(format!("cannot read {name}: {error}"), hint)
    })?;
    let mut evaluation = fumehood_report::read(&name, &bytes)
        .map_err(|error| Refusal::new(error.to_string(), error.hint))?;
    evaluation.digest = Some(BlobId::of(&bytes).to_string());
    // What came through a pipe cannot be read again.
    if !is_stdin && path.is_file() {
        evaluation.commands.push(format!("fumehood report {}", operand(&name)));
    }
    Ok(evaluation)
}

fn read_within_limit(file: File) -> io::Result<Vec<u8>> {
    let found = file.metadata()?;
    let (most, excess) = match found.is_file() {
        true => (MAX_FILE, "it holds more than 1GiB"),
        false => (MAX_STREAM, "it gave more than 256MiB, the limit for what is not a regular file"),
    };
    if found.len() > most {
        return Err(io::Error::other(excess));
    }
    bounded::bytes_within(file, most)?.ok_or_else(|| io::Error::other(excess))
}

fn budget(text: &str) -> Result<(Quantity, f64), String> {
    let (what, limit) = text.split_once('=').ok_or("expected WHAT=LIMIT, such as tokens=20k")?;
    let quantity: Quantity = what.parse()?;
    let limit = match quantity {
        Quantity::WallClockHours => limit.parse::<Time>()?.0.as_secs_f64() / 3600.0,
        Quantity::Cost => (limit.parse().ok())
            .filter(|cost| (0.0..f64::INFINITY).contains(cost))
            .ok_or("expected an amount such as 0.5")?,
        _ => limit.parse::<Count>()?.0 as f64,
    };
    Ok((quantity, limit))
}
