//! `judge python`.

use std::collections::BTreeSet;

use fumehood_sdk::{Result, Value, Verdict, bail, ensure, input, verifier};
use serde_json::value::RawValue;

use crate::attempt::{Attempt, Tally};
use crate::case::{self, Call, Case, Exchange, MAX_CASES};
use crate::contest::{Contest, Jury};
use crate::limits::Limits;
use crate::paired::{self, Job};
use crate::program::Program;
use crate::published::{self, Cases};
use crate::scratch::Scratch;
use crate::source::{self, Code, Source};
use crate::{outline, process, reply};

/// A solution in Python, and the tests or the cases to try it on.
#[input]
#[schemars(extend("x-meters-processes" = true))]
pub struct Python {
    /// The untrusted source.
    #[serde(default)]
    #[submission]
    solution: Option<String>,
    /// Or a file that holds it.
    #[serde(default)]
    #[submission]
    solution_file: Option<String>,
    /// Whether the solution is a model's reply, with the source in a fenced block.
    #[serde(default)]
    markdown: bool,
    /// The function to call, such as `add` or `Solution.twoSum`. Cases without one are for a program.
    #[serde(default)]
    entry: Option<String>,
    /// Tests in Python: asserts, `check(candidate)`, unittest or pytest. Each item of a list is one test.
    #[serde(default)]
    tests: Option<Code>,
    /// Or a file that holds them.
    #[serde(default)]
    tests_file: Option<String>,
    /// Python that runs before the solution and before the tests, such as imports and shared classes.
    #[serde(default)]
    prelude: Option<Code>,
    /// Python that runs after the solution, at the start of the tests.
    #[serde(default)]
    setup: Option<Code>,
    /// Whether the tests run in the solution's interpreter, where they can mock it and it can cheat them.
    #[serde(default)]
    together: bool,
    /// `{"args", "expected"}` for a function, `{"stdin", "stdout"}` for a program, or a data set's own.
    #[serde(default)]
    #[schemars(with = "Option<Vec<Case>>", skip_serializing_if = "Option::is_none")]
    #[schemars(extend("type" = ["array", "object", "string", "null"]))]
    cases: Option<Box<RawValue>>,
    /// Or a file that holds them, as a JSON array or JSON Lines.
    #[serde(default)]
    cases_file: Option<String>,
    /// LiveCodeBench's, whose `func_name` is the entry.
    #[serde(default)]
    metadata: Value,
    /// A program in Python or C++ that is given the paths of the input, the output and the answer,
    /// and exits with 0 if the output is right.
    #[serde(default)]
    checker: Option<String>,
    /// Or a file that holds it.
    #[serde(default)]
    checker_file: Option<String>,
    /// Such a program that talks with the solution through its stdin and stdout.
    #[serde(default)]
    interactor: Option<String>,
    /// Or a file that holds it.
    #[serde(default)]
    interactor_file: Option<String>,
    /// How far a float may be from the expected one: this much, or this share of it if that is more.
    #[serde(default)]
    tolerance: Option<f64>,
    /// The limit for each case or test, in seconds of native Python. The default is 6.
    #[serde(default)]
    seconds: Option<f64>,
    /// Or that limit as fuel.
    #[serde(default)]
    fuel: Option<u64>,
    /// The solution's memory, in MiB. By default it has what is left of the run's.
    #[serde(default)]
    megabytes: Option<u64>,
    /// Whether to skip the rest once one has failed.
    #[serde(default)]
    fail_fast: bool,
}

/// What a solution is tried on.
enum Trial {
    Tests(Code),
    Calls(Vec<Call>),
    Exchanges(Vec<Exchange>),
}

/// The task's side of the input, read and checked.
struct Task {
    trial: Trial,
    entry: Option<String>,
    prelude: String,
    jury: Jury,
}

/// Runs a Python solution in a sandbox of its own, against tests or cases that it never sees. The
/// score is the share that pass. It needs the python tool granted.
#[verifier]
#[fumehood_sdk::needs("the python tool")]
pub fn python(mut input: Python) -> Result<Verdict> {
    let task = Task::take_from(&mut input)?;
    let limits = Limits::new(input.seconds, input.fuel, input.megabytes)?;
    ensure!(input.tolerance.unwrap_or(0.0) >= 0.0, "`tolerance` cannot be negative");
    process::require("python3", "python")?;

    let (noun, total) = match &task.trial {
        Trial::Tests(Code::Whole(_)) => ("test", 1),
        Trial::Tests(Code::Pieces(pieces)) => ("test", pieces.len()),
        Trial::Calls(calls) => ("case", calls.len()),
        Trial::Exchanges(exchanges) => ("case", exchanges.len()),
    };
    let mut tally = Tally::new(noun, total, &limits, input.fail_fast);
    let source = source::solution(input.solution, input.solution_file.as_deref())?;
    let source =
        source.and_then(|text| if input.markdown { task.source_in(&text) } else { Ok(text) });
    let source = match source {
        Ok(source) => source,
        Err(why) => {
            tally.fill(&Attempt::skipped(&why));
            return tally.verdict(input.together);
        }
    };
    let job = Job {
        source: &source,
        prelude: &task.prelude,
        setup: &input.setup.as_ref().map(Code::joined).unwrap_or_default(),
        entry: task.entry.as_deref(),
        tests: None,
        together: input.together,
        tolerance: input.tolerance.unwrap_or(0.0),
        fail_fast: input.fail_fast,
    };
    match &task.trial {
        Trial::Tests(tests) => {
            paired::run(&Job { tests: Some(tests), ..job }, &[], &limits, &mut tally)?;
        }
        Trial::Calls(calls) => paired::run(&job, calls, &limits, &mut tally)?,
        Trial::Exchanges(exchanges) => {
            let scratch = Scratch::new()?;
            let contest = Contest::new(&scratch, &task.jury, limits, input.tolerance)?;
            let program = Program::python_solution(&scratch, &task.prelude, &source)?;
            contest.run(&program, exchanges, &mut tally)?;
        }
    }
    tally.verdict(input.together)
}

impl Task {
    fn take_from(input: &mut Python) -> Result<Self> {
        let entry = input.entry.as_deref().map(str::trim).filter(|entry| !entry.is_empty());
        let mut entry = entry.map(str::to_owned).or(published::function_in(&input.metadata)?);
        let mut prelude = input.prelude.as_ref().map(Code::joined);
        let checker = Source::read("checker", input.checker.take(), input.checker_file.as_deref())?;
        let interactor =
            Source::read("interactor", input.interactor.take(), input.interactor_file.as_deref())?;
        let jury = Jury { checker, interactor };
        let file = Source::read("tests", None, input.tests_file.as_deref())?;
        let file = file.map(|file| Code::Whole(file.text));
        let has_cases = input.cases.is_some() || input.cases_file.is_some();
        let trial = match (input.tests.take(), file, has_cases) {
            (Some(tests), None, false) | (None, Some(tests), false) => {
                Trial::Tests(checked(tests)?)
            }
            (None, None, true) => {
                let cases =
                    Cases::read(input.cases.take().as_deref(), input.cases_file.as_deref())?;
                entry = entry.or(cases.entry);
                prelude = prelude.or_else(|| published::prelude_of(&cases.list));
                match entry {
                    Some(_) => Trial::Calls(case::each(cases.list, Case::into_call)?),
                    None => Trial::Exchanges(jury.exchanges(cases.list)?),
                }
            }
            _ => bail!("give one of `tests`, `tests_file`, `cases` and `cases_file`"),
        };
        let is_code = matches!(trial, Trial::Tests(_));
        ensure!(is_code || !input.together, "`together` is for `tests`");
        ensure!(is_code || input.setup.is_none(), "`setup` is for `tests`");
        ensure!(!is_code || input.tolerance.unwrap_or(0.0) == 0.0, "`tolerance` is for `cases`");
        let is_program = matches!(trial, Trial::Exchanges(_));
        ensure!(
            is_program || jury.is_empty(),
            "a checker or an interactor is for a program's cases"
        );
        Ok(Self { trial, entry, prelude: prelude.unwrap_or_default(), jury })
    }

    /// The block of a reply that this task can use, rather than an example of its use.
    fn source_in(&self, reply: &str) -> Result<String, String> {
        let tests;
        let names = match (&self.entry, &self.trial) {
            (Some(entry), _) => BTreeSet::from_iter(entry.rsplit('.').next()),
            (None, Trial::Tests(code)) => {
                tests = code.joined();
                outline::names_wanted(&tests)
            }
            (None, _) => BTreeSet::new(),
        };
        let blocks = reply::blocks(reply, reply::PYTHON)?;
        let best = reply::best(&blocks, |code| match self.trial {
            Trial::Exchanges(_) => outline::fitness_as_program(code),
            _ => outline::fitness_for(code, &names),
        });
        let others = blocks.iter().map(|block| block.code.as_str());
        Ok(outline::completed(best, others, &names))
    }
}

fn checked(mut tests: Code) -> Result<Code> {
    if let Code::Pieces(pieces) = &mut tests {
        pieces.retain(|piece| !piece.trim().is_empty());
        ensure!((1..=MAX_CASES).contains(&pieces.len()), "give from 1 to {MAX_CASES} tests");
    }
    ensure!(!tests.joined().trim().is_empty(), "`tests` is empty");
    Ok(tests)
}
