//! `fumehood batch`

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use fumehood_record::json;
use fumehood_record::text::text_reader;
use fumehood_record::units::Size;
use fumehood_runtime::{Batch, BatchOptions, Error, Watch};
use serde_json::value::RawValue;

use crate::console::Echo;
use crate::context::Context;
use crate::options::{self, LimitOptions};
use crate::{INTERRUPTED, OWN_ERROR, text};

/// How long a result may wait for others to share its sync with.
const LINGER: Duration = Duration::from_millis(100);
/// How much more of a line that is too long is read in search of the next.
const MAX_SKIPPED: u64 = 1 << 30;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// JSON Lines with a call on each, or - for stdin
    file: PathBuf,
    /// How many calls run at once [default: one for each processor]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=Batch::MAX_JOBS as i64))]
    jobs: Option<u16>,
    /// Take a stored run in place of executing, if all that it observed still holds
    #[arg(long)]
    reuse: bool,
    /// A guest whose tools every call may call, with no grants
    #[arg(long, value_name = "GUEST")]
    allow_tool: Vec<String>,
    /// A note on every receipt, to find the runs by
    #[arg(long, value_name = "K=V", value_parser = options::key_value)]
    label: Vec<(String, String)>,
    #[command(flatten)]
    limits: LimitOptions,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<u8> {
    let name = args.file.display().to_string();
    let source = open(&args.file).with_context(|| format!("cannot read {name}"))?;
    let mut options = BatchOptions::default();
    options.jobs = args.jobs.unwrap_or(0).into();
    options.reuse = args.reuse;
    options.allow_tool = args.allow_tool;
    options.labels = args.label.into_iter().collect();
    options.overrides = args.limits.given();
    let console = &context.console;
    let watch: Arc<dyn Watch> = console.watch(Echo::Nothing);
    let batch =
        Arc::new(Batch::new(context.runtime(true), context.store()?, options, Arc::clone(&watch)));

    // It may wait for stdin for ever, so it is joined only once it has closed the batch.
    let feeder = std::thread::spawn({
        let batch = Arc::clone(&batch);
        move || (feed(source, &batch), batch.close()).0
    });
    let (mut lines, mut bad, mut first_bad) = (0, 0, None);
    while let Some(group) = batch.take(LINGER)? {
        let mut reports = Vec::new();
        for finished in &group {
            text::write_json(&mut reports, finished)?;
            reports.push(b'\n');
            bad += usize::from(finished.run.is_err());
            first_bad = first_bad.or(finished.run.is_err().then_some(finished.line));
        }
        lines += group.len();
        if !console.stream(&reports) {
            return Ok(0);
        }
    }
    if watch.cancelled() {
        console.note(&format!("interrupted after {}", text::count(lines, "call")));
        return Ok(INTERRUPTED);
    }
    let fed = feeder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    fed.with_context(|| format!("cannot read {name}"))?;
    let Some(first) = first_bad else { return Ok(0) };
    let calls = text::count(lines, "call");
    console.error(&format!("{bad} of {calls} had no run; the first is on line {first}"));
    Ok(OWN_ERROR)
}

fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if path.as_os_str() == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// Submits each line that is not blank or a comment, under its number.
fn feed(source: Box<dyn Read + Send>, batch: &Batch) -> io::Result<()> {
    let mut text = BufReader::with_capacity(1 << 16, text_reader(source));
    // No more than the first line is waited for, since the caller may want its result first.
    let (mut start, mut peek) = (Vec::new(), text.by_ref().take(4096));
    while start.trim_ascii().is_empty() && peek.read_until(b'\n', &mut start)? > 0 {}
    let after_bracket = start.trim_ascii().strip_prefix(b"[").map(<[u8]>::trim_ascii_start);
    let is_array = matches!(after_bracket, Some([] | [b'{', ..]));
    let mut source: Box<dyn BufRead> = Box::new(io::Cursor::new(start).chain(text));
    if is_array {
        source = Box::new(io::Cursor::new(lines_of_array(source)?));
    }
    for number in 1.. {
        let mut bytes = Vec::new();
        if source.by_ref().take(Batch::MAX_LINE + 1).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        let refuse = |message: String, hint: &str| Err(Error::call(message, hint));
        let line = if bytes.len() as u64 > Batch::MAX_LINE && !bytes.ends_with(b"\n") {
            if source.by_ref().take(MAX_SKIPPED).skip_until(b'\n')? as u64 == MAX_SKIPPED {
                let why = format!("line {number} has no end within {}", Size(MAX_SKIPPED));
                return Err(io::Error::other(why + "; give JSON Lines, with a call on each"));
            }
            let message = format!("the line is longer than the limit of {}", Size(Batch::MAX_LINE));
            refuse(message, "pass bulk data as a mount")
        } else {
            match String::from_utf8(bytes) {
                Ok(line) if is_idle(line.trim()) => continue,
                Ok(line) => Ok(line),
                Err(_) => refuse("the line is not Unicode text".into(), "save the file as UTF-8"),
            }
        };
        let mut room = batch.submit(number, line);
        while !room {
            room = batch.wait_for_room(LINGER);
        }
    }
    Ok(())
}

/// Whether a line is blank or a comment. One that goes on after a carriage return may hide calls.
fn is_idle(line: &str) -> bool {
    let is_comment = ["#", "//", "```"].iter().any(|mark| line.starts_with(mark));
    line.is_empty() || (is_comment && !line.contains('\r'))
}

/// The items of a JSON array as JSON Lines. It is read whole, so it has a line's limit.
fn lines_of_array(source: impl Read) -> io::Result<String> {
    let text = io::read_to_string(source.take(Batch::MAX_LINE + 1))?;
    if text.len() as u64 > Batch::MAX_LINE || json::is_too_heavy(&text) {
        return Err(io::Error::other(
            "it is too large to read as one array; save it as JSON Lines",
        ));
    }
    let Ok(calls) = serde_json::from_str::<Vec<&RawValue>>(&text) else { return Ok(text) };
    Ok(calls.iter().map(|call| call.get().replace(['\r', '\n'], " ") + "\n").collect())
}
