//! Trying a program on each case in a fresh process, with a checker or an interactor if there is one.

use fumehood_sdk::process::{Stdio, pipe};
use fumehood_sdk::{Result, bail, fs};

use crate::attempt::{Attempt, Status, Tally};
use crate::case::{self, Case, Exchange};
use crate::driver::{self, Report};
use crate::limits::Limits;
use crate::output::same_output;
use crate::process::{Ended, follow};
use crate::program::Program;
use crate::scratch::Scratch;
use crate::source::Source;

/// The exit status of a process whose reader has gone.
const BROKEN_PIPE: u32 = 141;
/// The status by which a checker says that the task is wrong, as in testlib.
const CHECKER_FAILED: u32 = 3;

/// The task's own programs.
pub(crate) struct Jury {
    pub(crate) checker: Option<Source>,
    pub(crate) interactor: Option<Source>,
}

impl Jury {
    pub(crate) fn is_empty(&self) -> bool {
        self.checker.is_none() && self.interactor.is_none()
    }

    /// The cases as a program's. With a jury, they need not say what to print.
    pub(crate) fn exchanges(&self, cases: Vec<Case>) -> Result<Vec<Exchange>> {
        case::each(cases, |case| case.into_exchange(!self.is_empty()))
    }
}

pub(crate) struct Contest<'a> {
    scratch: &'a Scratch,
    checker: Option<Program>,
    interactor: Option<Program>,
    limits: Limits,
    tolerance: Option<f64>,
}

impl<'a> Contest<'a> {
    pub(crate) fn new(
        scratch: &'a Scratch,
        jury: &Jury,
        limits: Limits,
        tolerance: Option<f64>,
    ) -> Result<Self> {
        let prepare = |name: &str, source: &Option<Source>| {
            let Some(source) = source else { return Ok(None) };
            match Program::of_task(scratch, name, &source.text, source.folder.as_deref())? {
                Ok(program) => Ok(Some(program)),
                Err(attempt) => bail!("the {name} cannot be used: {}", attempt.reason),
            }
        };
        let checker = prepare("checker", &jury.checker)?;
        let interactor = prepare("interactor", &jury.interactor)?;
        Ok(Self { scratch, checker, interactor, limits, tolerance })
    }

    pub(crate) fn run(
        &self,
        solution: &Program,
        cases: &[Exchange],
        tally: &mut Tally,
    ) -> Result<()> {
        while let Some(index) = tally.next() {
            self.scratch.clear()?;
            let attempt = match &self.interactor {
                Some(interactor) => self.converse(solution, interactor, &cases[index]),
                None => self.attempt(solution, &cases[index]),
            };
            tally.add(attempt.map_err(|error| error.context(format!("case {}", index + 1)))?);
        }
        Ok(())
    }

    fn attempt(&self, solution: &Program, case: &Exchange) -> Result<Attempt> {
        let input = format!("{}/input", solution.folder);
        fs::write(&input, &case.stdin)?;
        let command = solution.command(&[], Some(&input), &self.scratch.work, &self.limits)?;
        let [ended] = follow([command.stdout(Stdio::piped()).spawn()?])?;
        if let Some(failure) = failure(&ended)? {
            return Ok(failure);
        }
        if let Some(checker) = &self.checker {
            return self.check(checker, case, &ended.stdout);
        }
        let printed = String::from_utf8_lossy(&ended.stdout);
        if same_output(&printed, &case.stdout, case.rules, self.tolerance) {
            return Ok(Attempt::pass());
        }
        Ok(Attempt::new(Status::Wrong, format!("it printed {:?}", format!("{printed:.200}"))))
    }

    fn check(&self, checker: &Program, case: &Exchange, output: &[u8]) -> Result<Attempt> {
        let args = lay_out(checker, case, output)?;
        let command = checker.command(&args, None, &checker.folder, &self.limits.for_task())?;
        let [ended] = follow([command.stdout(Stdio::null()).spawn()?])?;
        ruling("checker", &ended)
    }

    fn converse(
        &self,
        solution: &Program,
        interactor: &Program,
        case: &Exchange,
    ) -> Result<Attempt> {
        let args = lay_out(interactor, case, b"")?;
        let (from_interactor, to_solution) = pipe()?;
        let (from_solution, to_interactor) = pipe()?;
        let asking =
            interactor.command(&args, None, &interactor.folder, &self.limits.for_task())?;
        let asking = asking.stdin(from_solution).stdout(to_solution).spawn()?;
        let answering = solution.command(&[], None, &self.scratch.work, &self.limits)?;
        let answering = answering.stdin(from_interactor).stdout(to_interactor).spawn()?;
        let [asked, answered] = follow([asking, answering])?;

        let ruling = ruling("interactor", &asked)?;
        // A solution that the interactor has walked out on crashes, and that is not the news.
        let failure = failure(&answered)?.filter(|failure| {
            let is_crash = failure.status == Status::Error && answered.mishap().is_none();
            ruling.status == Status::Pass || !is_crash
        });
        match (failure, &self.checker) {
            (Some(failure), _) => Ok(failure),
            (None, Some(checker)) if ruling.status == Status::Pass => {
                self.check(checker, case, &fs::read(&args[1])?)
            }
            (None, _) => Ok(ruling),
        }
    }
}

/// Writes the three files that testlib's programs take as arguments, and gives their paths.
fn lay_out(program: &Program, case: &Exchange, output: &[u8]) -> Result<Vec<String>> {
    let files =
        [("input", case.stdin.as_bytes()), ("output", output), ("answer", case.stdout.as_bytes())];
    let write = |(name, bytes)| {
        let path = format!("{}/{name}", program.folder);
        fs::write(&path, bytes)?;
        Ok(path)
    };
    files.into_iter().map(write).collect()
}

/// How a program failed, if it did not exit with 0.
fn failure(ended: &Ended) -> Result<Option<Attempt>> {
    if let Some(mishap) = ended.mishap() {
        return Ok(Some(mishap));
    }
    if ended.ending.success() {
        return Ok(None);
    }
    let status = ended.ending.exit_code;
    // The solution can write any report but the first, so one is believed only where it is bad news.
    if let Some(Report::Fault { reason }) = driver::reports(&ended.stderr, "").next() {
        bail!("{reason:.300}");
    }
    Ok(Some(match driver::reports(&ended.stderr, "").last() {
        Some(Report::Result(said))
            if matches!(said.status, Status::Error | Status::Unsupported) =>
        {
            Attempt::new(said.status, format!("{:.300}", said.reason))
        }
        _ => Attempt::new(Status::Error, format!("it exited with the status {status}")),
    }))
}

/// What a checker's or an interactor's end says of the solution. Its words could hold the answer.
fn ruling(name: &str, ended: &Ended) -> Result<Attempt> {
    let failure = failure(ended).map_err(|error| error.context(format!("the {name} is faulty")))?;
    let Some(failure) = failure else { return Ok(Attempt::pass()) };
    Ok(match ended.ending.exit_code {
        _ if failure.status == Status::Unsupported => failure,
        _ if ended.mishap().is_some() => {
            Attempt::new(Status::Error, format!("the {name} did not finish: {}", failure.reason))
        }
        CHECKER_FAILED => bail!("the {name} exited with 3, which says that the task is wrong"),
        BROKEN_PIPE => Attempt::new(Status::Wrong, "it stopped listening too soon"),
        _ => Attempt::new(Status::Wrong, format!("the {name} did not accept it")),
    })
}
