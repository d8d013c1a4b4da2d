//! `fumehood run`

mod slips;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use fumehood_record::units::{Count, Size, Time};
use fumehood_record::{Outcome, Source, Store, bounded};
use fumehood_runtime::{
    Call, CallReader, Ceiling, Channel, GuestKind, Overrides, Replayed, Report, Run, Runtime, Watch,
};
use fumehood_workspace::Out;
use serde::Serialize;

use crate::console::{Console, Echo};
use crate::context::{Context, Refusal};
use crate::grants::Grants;
use crate::options::{self, LimitOptions};
use crate::text;

/// How many denials are spelt out after a run.
const SHOWN_DENIALS: usize = 3;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A built-in plugin, or a .wasm or .wat file
    guest: PathBuf,
    /// The tool, unless there is only one; then KEY=VALUE for each input field, or KEY=@PATH to
    /// mount a file or folder and pass its path
    #[arg(value_name = "TOOL | KEY=VALUE")]
    words: Vec<String>,
    /// A command's arguments
    #[arg(last = true)]
    args: Vec<String>,

    /// The whole input: JSON, @FILE, or - for stdin
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
    /// Copy the files left in /out to this folder. A file that is replaced is kept as NAME.~N~
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replay the run at once from its record, and report that too
    #[arg(long)]
    replay: bool,
    /// Take a stored run in place of executing, if all that it observed still holds
    #[arg(long)]
    reuse: bool,
    /// A note on the receipt, to find the run by
    #[arg(long, value_name = "K=V", value_parser = options::key_value)]
    label: Vec<(String, String)>,

    #[command(flatten)]
    grants: Grants,
    #[command(flatten)]
    limits: LimitOptions,
    /// Files and stdin captured into the record [default: 4GiB]
    #[arg(long, value_name = "SIZE")]
    max_read: Option<Size>,
}

#[derive(Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    report: Report<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replay: Option<Replayed>,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<u8> {
    let (replay, words, out) = (args.replay, args.words.clone(), args.out.clone());
    let (runtime, console) = (context.runtime(false), &context.console);
    // Unpacking a guest takes the processor about as long as opening a store takes the disk.
    let (call, store) = std::thread::scope(|scope| {
        let (call, store) = (scope.spawn(|| args.into_call(&runtime)), context.store());
        (call.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), store)
    });
    let (mut call, store) = (call?, store?);
    let out = out.map(|folder| Out::prepare(&runtime, &store, &mut call, &folder)).transpose()?;
    let mut watch = console.watch(Echo::Nothing);
    let description = runtime.describe(&call.guest, watch.clone())?;
    let is_command = description.kind == GuestKind::Command;
    // A tool that returns nothing, such as python, leaves stdout free for what it prints.
    let tool = description.tool(call.guest.name(), call.tool.as_deref()).ok();
    let schema = tool.and_then(|tool| tool.output_schema.as_ref());
    let prints = is_command || schema.is_some_and(|schema| schema["type"] == "null");
    if is_command {
        call.stdin = Some(Box::new(io::stdin()));
    }
    if !context.json {
        watch = console.watch(if prints { Echo::Stdio } else { Echo::Log });
    }
    console.give_up_at(Instant::now().checked_add(call.budget.timeout()));
    let run = runtime.run(&store, call, watch.clone())?;
    let status = super::out::copy_out(console, out, &store, &run);

    let cancelled = run.record.result.outcome == Outcome::Cancelled;
    let replayed = (replay && !cancelled).then(|| {
        runtime.replay(
            Arc::clone(&store) as _,
            run.id,
            Ceiling::fitting(&*store, run.id)?,
            watch.clone(),
        )
    });
    if context.json {
        let replay = replayed.as_ref().and_then(|replay| Some(replay.as_ref().ok()?.status));
        console.json(&Printed { report: run.report(), replay });
    } else {
        if run.reused {
            repeat_output(&*watch, &store, &run)?;
        }
        if let Some(output) = run.output.as_ref().filter(|output| !(prints && *output == "null")) {
            console.out(&text::indented(output));
        }
        let slips = tool.map(|tool| slips::undelivered(&words, tool, &run));
        slips.iter().flatten().for_each(|hint| console.hint(hint));
        print(console, &run, &words);
    }
    let Some(replayed) = replayed.transpose()? else {
        return Ok(status);
    };
    if !context.json {
        super::replay::print_status(console, &replayed);
    }
    Ok(status.max((replayed.status == Replayed::Diverged).into()))
}

impl Args {
    fn into_call(self, runtime: &Runtime) -> Result<Call> {
        let mut words = self.words.into_iter().peekable();
        let mut spec = self.grants.into_spec();
        spec.guest = Some(self.guest);
        spec.tool = words.next_if(|word| !word.contains('='));
        spec.args = Some(self.args);
        spec.reuse = Some(self.reuse);
        spec.labels = Some(self.label.into_iter().collect());

        let given = Overrides { max_read: self.max_read, ..self.limits.given() };
        let reader = CallReader::new(runtime.clone()).overriding(given);
        let mut call = reader.call(spec, Default::default(), Default::default())?;
        call.fields = words.map(|word| word.parse()).collect::<Result<_, _>>()?;
        call.input = self.input.map(read_input).transpose()?;
        Ok(call)
    }
}

fn read_input(given: String) -> Result<String> {
    let (name, reader): (&str, Box<dyn Read>) = match given.strip_prefix('@') {
        Some(path) => {
            (path, Box::new(File::open(path).with_context(|| format!("cannot read {path}"))?))
        }
        None if given == "-" => ("stdin", Box::new(io::stdin())),
        None => return Ok(given),
    };
    let bytes = bounded::bytes_within(reader, Call::MAX_INPUT)
        .with_context(|| format!("cannot read {name}"))?;
    let bytes = bytes.ok_or_else(|| {
        let message =
            format!("{name} is larger than the limit of {} for an input", Size(Call::MAX_INPUT));
        Refusal::new(message, "pass bulk data as a file: KEY=@FILE")
    })?;
    bounded::decode(bytes).with_context(|| format!("cannot read {name}"))
}

/// Shows what a stored run printed, as if it had just done so.
fn repeat_output(watch: &dyn Watch, store: &Store, run: &Run) -> Result<()> {
    let result = &run.record.result;
    for (channel, blob) in [(Channel::Stdout, result.stdout), (Channel::Stderr, result.stderr)] {
        if let Some(blob) = blob {
            watch.output(channel, &store.blob(blob)?.to_vec()?);
        }
    }
    Ok(())
}

/// Says on stderr how it ended, and last in one line that has the run id.
fn print(console: &Console, run: &Run, words: &[String]) {
    let result = &run.record.result;
    // A command that exits with a status has said what it had to.
    let said_it_all = run.record.request.tool.is_none() && result.outcome == Outcome::Error;
    if let Some(error) = run.error().filter(|_| !said_it_all) {
        // The rest of a crash's message is the end of stderr, which has just been shown.
        let crashed = result.outcome == Outcome::Trap;
        console.error(error.lines().next().filter(|_| crashed).unwrap_or(&error));
    }
    let denied = run.denied();
    if run.exit_status() != 0 {
        // A program that looks at a path and then opens it lacks only one grant.
        let mut seen = HashSet::new();
        let distinct = denied.iter().rev().filter(|one| seen.insert((&one.target, &one.hint)));
        for denial in Vec::from_iter(distinct.take(SHOWN_DENIALS)).into_iter().rev() {
            let hint =
                slips::forgotten_at(words, &denial.target).unwrap_or_else(|| denial.hint.clone());
            console.hint(&format!("{}; {hint}", denial.message));
        }
    }
    if let Some(first) = run.hidden.first() {
        let path = &first.path;
        console.hint(&match run.hidden.len() {
            1 => format!("{path} is hidden as a credential; to show it, add {}", text::include_option(path)),
            _ => format!(
                "{path} and more are hidden as credentials, which --json lists; to show one, add {}",
                text::include_option(path)
            ),
        });
    }
    let (tone, word) = super::show::verdict_or_outcome(run);
    let summary = run.summary().filter(|summary| !summary.is_empty());
    let summary = summary.map(|summary| format!(": {summary:.200}")).unwrap_or_default();
    let exit = result.exit_code.filter(|_| said_it_all).map(|code| format!(": exit status {code}"));
    let denials = match denied.len() {
        0 => String::new(),
        some => format!(", {}", text::count(some, "denial")),
    };
    let (time, fuel) = (Time(Duration::from_micros(run.receipt.wall_us)), Count(run.receipt.fuel));
    let reused = if run.reused { "reused; " } else { "" };
    let cost = format!("{reused}{time}, {fuel} fuel, {}{denials}", Size(run.receipt.peak_memory));
    console.headline(
        tone,
        word,
        &format!("{summary}{} ({cost}) run {}", exit.unwrap_or_default(), run.id),
    );
}
