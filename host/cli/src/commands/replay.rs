//! `fumehood replay`

mod evaluation;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use fumehood_record::{BlobRef, Decision, Outcome, RunId};
use fumehood_runtime::{
    CallReader, Ceiling, Checked, Error, Expectation, FuelCheck, Guest, Replay, Replayed, Run,
    Runtime, Variables,
};
use serde::Serialize;
use serde_json::value::RawValue;

use super::show;
use crate::console::{Console, Echo, Tone};
use crate::context::{self, BundleLimit, Context, Target};
use crate::grants::Grants;
use crate::options::{self, LimitOptions};
use crate::sharing::Trust;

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
    trust: Trust,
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
    /// Your copy of the guest that it must be a run of: a plugin's name, or a file
    #[arg(long)]
    guest: Option<PathBuf>,
    /// The tool that it must be a run of
    #[arg(long)]
    tool: Option<String>,
    /// An input field of your own run; KEY=@PATH passes a file or a folder of yours
    #[arg(long, value_name = "KEY=VALUE", num_args = 1..)]
    expect: Vec<String>,
    /// An input field that the sender may choose, besides the submission
    #[arg(long, value_name = "KEY")]
    any: Vec<String>,
    /// The verdict that your own run must give
    #[arg(long, value_name = "VERDICT", value_parser = options::code::<Decision>(Decision::CODES))]
    require: Option<Decision>,
    #[command(flatten, next_help_heading = "What your own run sees")]
    grants: Grants,
}

#[derive(Serialize)]
struct Line<'a> {
    run: RunId,
    replay: Replayed,
    #[serde(skip_serializing_if = "Option::is_none")]
    difference: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<&'a Checked>,
    outcome: Outcome,
    /// The receiver's own under a check. Left out unless the replay and the check bear it out.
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

pub(crate) fn run(args: Args, context: &Context) -> Result<u8> {
    let mut expectation = args.expected.into_expectation(context)?;
    let target = match context.signed_target(&args.target, &args.bundle, &args.trust.keys()?) {
        Err(error) if matches!(error.downcast_ref(), Some(Error::Untrusted { .. })) => {
            context.console.error(&error.to_string());
            context::hint(&error).inspect(|hint| context.console.hint(hint));
            return Ok(1);
        }
        target => target?,
    };
    let runtime = context.runtime(target.runs.len() >= MANY);
    let mut all_good = true;
    let replayer = Replayer { context, runtime: &runtime, target: &target, limits: &args.limits };
    let (evaluations, others) = target.evaluations()?;
    args.audit.suits(!evaluations.is_empty(), expectation.is_some())?;
    for one in &evaluations {
        all_good &= evaluation::replay(one, &replayer, &args.audit, args.strict)?;
    }
    for id in others {
        if let Some(expected) = &mut expectation {
            let checked = replayer.check(id, expected)?;
            all_good &= checked.passed;
            print(context, checked.replay.as_ref().expect("a check replays"), Some(&checked))?;
        } else {
            let replay = replayer.replay(id)?;
            let weakest =
                if args.strict { Replayed::Identical } else { Replayed::IdenticalUntilStop };
            all_good &= replay.status <= weakest;
            print(context, &replay, None)?;
        }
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
    fn replay(&self, id: RunId) -> Result<Replay, Error> {
        let source = Arc::clone(&self.target.source);
        let watch = self.context.console.watch(Echo::Nothing);
        self.runtime.replay(source, id, self.ceiling(id)?, watch)
    }

    fn check(&self, id: RunId, expected: &mut Expectation) -> Result<Checked> {
        expected.ceiling = self.ceiling(id)?;
        let source = Arc::clone(&self.target.source);
        let run = Run::load(&*source, id)?;
        Ok(self.runtime.check(source, &run, expected, self.context.console.watch(Echo::Nothing))?)
    }

    fn ceiling(&self, id: RunId) -> Result<Ceiling, Error> {
        let stored = self.target.store.as_ref().map(|store| Ceiling::for_run(store, id));
        let mut ceiling = stored.transpose()?.unwrap_or_default();
        self.limits.given().apply(&mut ceiling.limits, &mut ceiling.budget);
        Ok(ceiling)
    }
}

impl Expected {
    fn into_expectation(self, context: &Context) -> Result<Option<Expectation>> {
        let names_a_guest = self.guest.is_some() || self.tool.is_some();
        if !names_a_guest && self.expect.is_empty() && self.require.is_none() {
            if !self.any.is_empty() || self.grants != Grants::default() {
                return Err(context::Refusal::new(
                    "a replay takes all that it needs from the record",
                    "--any and the grants are for the receiver's check; add --require or --expect",
                ))?;
            }
            return Ok(None);
        }
        let mut expected = Expectation::default();
        expected.guest = self.guest.map(Guest::open).transpose()?;
        expected.tool = self.tool;
        expected.fields =
            self.expect.iter().map(|field| field.parse()).collect::<Result<_, _>>()?;
        expected.any = self.any;
        expected.verdict = self.require;
        let reader = CallReader::new(context.runtime(false));
        let spec = self.grants.into_spec();
        expected.grant(move |call| reader.grant(&spec, call));
        Ok(Some(expected))
    }
}

/// Stdout gets a line of JSON either way. Without `--json`, stderr gets the same in words.
fn print(context: &Context, replay: &Replay, check: Option<&Checked>) -> Result<()> {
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
        check.inspect(|check| print_check(console, check));
    }
    let verdict = match check {
        Some(check) if !check.passed => check.verdict.filter(|own| *own != Decision::Pass),
        Some(check) => check.verdict.or(result.verdict),
        None => result.verdict.filter(|_| holds),
    };
    let read = run.record.observed.files.iter();
    let files = read.filter_map(|(path, file)| Some((path.as_str(), *file.found()?)));
    console.json(&Line {
        run: run.id,
        replay: replay.status,
        difference: replay.difference.as_deref(),
        check,
        outcome: result.outcome,
        verdict,
        guest: request.guest,
        known_as: Guest::known_as(request.guest, &Variables::of_process())?,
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

fn print_check(console: &Console, checked: &Checked) {
    for difference in &checked.differences {
        console.headline(Tone::Doubtful, "unlike yours", &format!(": {difference}"));
    }
    for problem in &checked.problems {
        console.headline(Tone::Bad, "not as expected", &format!(": {problem}"));
    }
    if checked.passed {
        let chosen = match checked.unstated.as_slice() {
            [] => String::new(),
            keys => format!("; the sender chose {}", keys.join(", ")),
        };
        console.headline(Tone::Good, "as expected", &chosen);
    }
}
