//! Running tests in one Python process against a solution in another.
//!
//! The solution is loaded once, and has one case's limits for as many cases as they last. The case
//! that meets a limit starts again in a fresh pair, so it fails only if it meets the limit alone.

use std::hash::{DefaultHasher, Hasher};

use fumehood_sdk::process::{Stdio, pipe};
use fumehood_sdk::{Result, bail, ensure, fs};
use serde::Serialize;

use crate::attempt::{Attempt, Status, Tally};
use crate::case::Call;
use crate::driver::{self, Driver, Report, Role};
use crate::limits::Limits;
use crate::process::{Ended, follow};
use crate::scratch::Scratch;
use crate::source::Code;

/// The most tests that a module may define.
const MAX_TESTS: usize = 100_000;

/// What the tests' process is told to do.
#[derive(Serialize)]
pub(crate) struct Job<'a> {
    pub(crate) source: &'a str,
    pub(crate) prelude: &'a str,
    pub(crate) setup: &'a str,
    pub(crate) entry: Option<&'a str>,
    /// With none, there are calls.
    pub(crate) tests: Option<&'a Code>,
    pub(crate) together: bool,
    pub(crate) tolerance: f64,
    pub(crate) fail_fast: bool,
}

/// A job, and where one pair of processes takes it up.
#[derive(Serialize)]
struct Stage<'a> {
    #[serde(flatten)]
    job: &'a Job<'a>,
    /// What starts each report. A mock may let the solution write as the tests, but not guess this.
    tag: &'a str,
    /// The tests' own folder.
    folder: &'a str,
    /// The file of calls, one to a line.
    cases: &'a str,
    /// The index of the first test to run.
    first: usize,
    /// Where that one is in the file.
    offset: usize,
}

/// Runs every test or call into the tally.
pub(crate) fn run(job: &Job<'_>, calls: &[Call], limits: &Limits, tally: &mut Tally) -> Result<()> {
    let scratch = Scratch::new()?;
    let driver = Driver::install(&scratch)?;
    let folder = scratch.folder("tests")?;
    let cases = format!("{folder}/cases");
    let mut offsets = Vec::new();
    let mut lines = Vec::new();
    for call in calls {
        offsets.push(lines.len());
        serde_json::to_writer(&mut lines, call)?;
        lines.push(b'\n');
    }
    fs::write(&cases, lines)?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&serde_json::to_vec(job)?);
    let tag = hasher.finish().to_string();

    while let Some(first) = tally.next() {
        let offset = offsets.get(first).copied().unwrap_or_default();
        let stage = Stage { job, tag: &tag, folder: &folder, cases: &cases, first, offset };
        scratch.clear()?;
        let pair = Pair::run(&stage, &driver, &scratch.work, limits)?;
        pair.count(&stage, tally)?;
    }
    Ok(())
}

/// The two processes, once they have ended.
struct Pair {
    tests: Ended,
    /// None if the solution ran together with the tests.
    solution: Option<Ended>,
}

impl Pair {
    fn run(stage: &Stage<'_>, driver: &Driver, work: &str, limits: &Limits) -> Result<Self> {
        let path = format!("{}/job", stage.folder);
        fs::write(&path, serde_json::to_vec(stage)?)?;
        let own_limits = if stage.job.together { *limits } else { limits.for_task() };
        let tests = driver.command(Role::Tests, &path, work, &own_limits);
        let tests = tests.writable(stage.folder).stderr(Stdio::piped());
        if stage.job.together {
            let [tests] = follow([tests.stdin(Stdio::null()).stdout(Stdio::null()).spawn()?])?;
            return Ok(Self { tests, solution: None });
        }
        let (from_tests, to_solution) = pipe()?;
        let (from_solution, to_tests) = pipe()?;
        let tests = tests.stdin(from_solution).stdout(to_solution).spawn()?;
        let solution = driver.command(Role::Solution, "", work, limits).stderr(Stdio::null());
        let solution = solution.stdin(from_tests).stdout(to_tests).spawn()?;
        let [tests, solution] = follow([tests, solution])?;
        Ok(Self { tests, solution: Some(solution) })
    }

    /// Adds what the tests reported to the tally, and then what cut them short.
    fn count(&self, stage: &Stage<'_>, tally: &mut Tally) -> Result<()> {
        let first = stage.first;
        let mut is_ready = false;
        let mut broken = None;
        for report in driver::reports(&self.tests.stderr, stage.tag) {
            match report {
                Report::Ready => is_ready = true,
                Report::Plan { total } => {
                    ensure!(
                        total <= MAX_TESTS,
                        "there are more tests than the limit of {MAX_TESTS}"
                    );
                    tally.total = total;
                }
                Report::Result(attempt) => tally.add(attempt),
                Report::Broken { reason } => broken = Some(Attempt::new(Status::Error, reason)),
                Report::Fault { reason } => bail!("{reason}"),
                Report::Unused => ensure!(
                    first > 0 || tally.has_failure(),
                    "the tests never use the solution, so any would pass"
                ),
                Report::Fatal(attempt) => {
                    tally.total = tally.total.max(first + 1);
                    tally.fill(&attempt);
                    return Ok(());
                }
                Report::Finished => {
                    tally.fill(&Attempt::new(Status::Error, "it was not run"));
                    return Ok(());
                }
            }
        }
        let attempt = broken.unwrap_or_else(|| self.interruption());
        let has_met_limit = matches!(attempt.status, Status::OutOfFuel | Status::OutOfMemory);
        match tally.next() {
            _ if !is_ready => tally.fill(&attempt),
            Some(next) if has_met_limit && next > first => {}
            _ => tally.add(attempt),
        }
        Ok(())
    }

    /// Why the tests did not finish.
    fn interruption(&self) -> Attempt {
        let of_solution = self.solution.as_ref().and_then(Ended::mishap);
        (of_solution.or_else(|| self.tests.mishap()))
            .unwrap_or_else(|| Attempt::new(Status::Error, "it exited before it had answered"))
    }
}
