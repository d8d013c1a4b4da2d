//! `fumehood replay`

mod evaluation;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use fumehood_record::{BlobRef, Decision, Outcome, RunId};
use fumehood_runtime::{
    Ceiling, Checked, Expectation, FuelCheck, Guest, Replay, Replayed, Runtime,
};
use serde::Serialize;
use serde_json::value::RawValue;

use super::show;
use crate::console::{Console, Echo, Tone};
use crate::context::{BundleLimit, Context, Target};
use crate::options::{self, LimitOptions};

/// From this many runs on, a pool of instances pays for itself.
const MANY: usize = 16;
/// How many of a run's files are listed after its replay.
const SHOWN_FILES: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run id, a prefix of one, `last`, a workspace's or an evaluation's name, or a bundle
    #[arg(value_name = "RUN|BUNDLE")]
    target: PathBuf,
    /// Accept only `identical`, and not a run that was stopped from outside
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    bundle: BundleLimit,
    #[command(flatten)]
    expected: Expected,
    #[command(flatten)]
    audit: evaluation::Options,
    #[command(flatten)]
    limits: LimitOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The receiver's check")]
struct Expected {
    /// The guest that it must be a run of: a built-in plugin or a file
    #[arg(long)]
    guest: Option<PathBuf>,
    /// The tool that it must be a run of
    #[arg(long)]
    tool: Option<String>,
    /// An input field that it must have; KEY=@PATH is compared by content
    #[arg(long, value_name = "KEY=VALUE", num_args = 1..)]
    expect: Vec<String>,
    /// The verdict that it must have
    #[arg(long, value_name = "VERDICT", value_parser = options::code::<Decision>(Decision::CODES))]
    require: Option<Decision>,
}

#[derive(Serialize)]
struct Line<'a> {
    run: RunId,
    replay: Replayed,
    #[serde(skip_serializing_if = "Option::is_none")]
    difference: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<Check<'a>>,
    outcome: Outcome,
    /// Left out unless the replay bears it out.
    verdict: Option<Decision>,
    guest: BlobRef,
    known_as: Option<String>,
    tool: Option<&'a str>,
    /// In full only with `--json`: it may be long.
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<std::collections::BTreeMap<&'a str, BlobRef>>,
    fuel_check: FuelCheck,
}

#[derive(Serialize)]
struct Check<'a> {
    passed: bool,
    #[serde(flatten)]
    checked: &'a Checked,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<u8> {
    let expectation = args.expected.into_expectation()?;
    let target = context.target(&args.target, &args.bundle)?;
    let runtime = context.runtime(target.runs.len() >= MANY);
    let watch = context.console.watch(Echo::Nothing);
    let mut all_good = true;
    let replayer = Replayer { context, runtime: &runtime, target: &target, limits: &args.limits };
    let (evaluations, others) = target.evaluations()?;
    args.audit.suits(!evaluations.is_empty(), expectation.is_some())?;
    for one in &evaluations {
        all_good &= evaluation::replay(one, &replayer, &args.audit, args.strict)?;
    }
    for id in others {
        let replay = replayer.replay(id)?;
        let checked = (expectation.as_ref())
            .map(|expected| {
                runtime.check(Arc::clone(&target.source), &replay.run, expected, watch.clone())
            })
            .transpose()?;
        let accepted = match replay.status {
            Replayed::Identical => true,
            // Where a run was stopped is its sender's word, and a check takes nothing on trust.
            Replayed::IdenticalUntilStop => !args.strict && checked.is_none(),
            Replayed::Diverged => false,
        };
        let passed = accepted && checked.as_ref().is_none_or(|checked| checked.problems.is_empty());
        all_good &= passed;
        let check = checked.as_ref().map(|checked| Check { passed, checked });
        print(context, &replay, check)?;
    }
    Ok((!all_good).into())
}

/// Replays a target's runs, each within the limits that apply to it.
struct Replayer<'a> {
    context: &'a Context,
    runtime: &'a Runtime,
    target: &'a Target,
    limits: &'a LimitOptions,
}

impl Replayer<'_> {
    fn replay(&self, id: RunId) -> Result<Replay> {
        let source = Arc::clone(&self.target.source);
        let mut ceiling = match self.target.local {
            true => Ceiling::fitting(&*source, id)?,
            false => Ceiling::default(),
        };
        self.limits.apply(&mut ceiling.limits, &mut ceiling.budget);
        Ok(self.runtime.replay(source, id, ceiling, self.context.console.watch(Echo::Nothing))?)
    }
}

impl Expected {
    fn into_expectation(self) -> Result<Option<Expectation>> {
        if self.guest.is_none()
            && self.tool.is_none()
            && self.expect.is_empty()
            && self.require.is_none()
        {
            return Ok(None);
        }
        let mut expected = Expectation::default();
        expected.guest = self.guest.map(Guest::open).transpose()?;
        expected.fields =
            self.expect.iter().map(|field| field.parse()).collect::<Result<_, _>>()?;
        (expected.tool, expected.verdict) = (self.tool, self.require);
        Ok(Some(expected))
    }
}

/// Stdout gets a line of JSON either way. Without `--json`, stderr gets the same in words.
fn print(context: &Context, replay: &Replay, check: Option<Check<'_>>) -> Result<()> {
    let (run, console) = (&replay.run, &context.console);
    let (request, result) = (&run.record.request, &run.record.result);
    let holds = replay.status != Replayed::Diverged;
    if !context.json {
        print_status(console, replay);
        if holds {
            let mut rows = vec![show::result_row(run)];
            rows.extend(show::request_rows(run)?);
            rows.extend(show::read_rows(run, SHOWN_FILES));
            crate::text::table(&rows).lines().for_each(|row| console.note(&format!("  {row}")));
        }
        check.iter().for_each(|check| print_check(console, check));
    }
    let read = run.record.observed.files.iter();
    let files = read.filter_map(|(path, file)| Some((path.as_str(), *file.found()?)));
    console.json(&Line {
        run: run.id,
        replay: replay.status,
        difference: replay.difference.as_deref(),
        check,
        outcome: result.outcome,
        verdict: result.verdict.filter(|_| holds),
        guest: request.guest,
        known_as: Guest::known_as(request.guest)?,
        tool: request.tool.as_deref(),
        input: show::raw_input(run).filter(|_| context.json),
        files: context.json.then(|| files.collect()),
        fuel_check: replay.fuel,
    });
    Ok(())
}

pub(super) fn print_status(console: &Console, replay: &Replay) {
    let run = &replay.run;
    let fuel = match replay.fuel {
        FuelCheck::Compared => String::new(),
        FuelCheck::OtherEngine => {
            format!("; fuel was not compared, since it was counted by {:.40}", run.receipt.engine)
        }
        _ => "; fuel was not compared, since its count is not exact for such a run".to_owned(),
    };
    match replay.status {
        Replayed::Identical => console.headline(
            Tone::Good,
            "identical",
            &format!(": run {:.12} replays bit for bit{fuel}", run.id),
        ),
        Replayed::IdenticalUntilStop => console.headline(
            Tone::Doubtful,
            "identical-until-stop",
            &format!(
                ": run {:.12} replays up to where it, or a run that it called, was stopped from outside{fuel}",
                run.id
            ),
        ),
        Replayed::Diverged => {
            let difference = replay.difference.as_deref().unwrap_or_default();
            console.headline(Tone::Bad, "diverged", &format!(": run {:.12}: {difference}", run.id));
        }
    }
}

fn print_check(console: &Console, Check { passed, checked }: &Check<'_>) {
    for problem in &checked.problems {
        console.headline(Tone::Bad, "not as expected", &format!(": {problem}"));
    }
    if *passed {
        let chosen = match checked.unstated.as_slice() {
            [] => String::new(),
            keys => format!("; the sender chose {}", keys.join(", ")),
        };
        console.headline(Tone::Good, "as expected", &chosen);
    }
}
