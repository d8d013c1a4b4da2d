//! `judge cpp`.

use fumehood_sdk::{Result, Verdict, ensure, input, verifier};
use serde_json::value::RawValue;

use crate::attempt::{Attempt, Tally};
use crate::case::Case;
use crate::contest::{Contest, Jury};
use crate::limits::Limits;
use crate::program::Program;
use crate::published::Cases;
use crate::scratch::Scratch;
use crate::source::{self, Source};
use crate::{process, reply};

/// A program in C++, and the cases to try it on.
#[input]
#[schemars(extend("x-meters-processes" = true))]
pub struct Cpp {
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
    /// `{"stdin", "stdout"}` for each case, or a data set's own.
    #[serde(default)]
    #[schemars(with = "Option<Vec<Case>>", skip_serializing_if = "Option::is_none")]
    #[schemars(extend("type" = ["array", "object", "string", "null"]))]
    cases: Option<Box<RawValue>>,
    /// Or a file that holds them, as a JSON array or JSON Lines.
    #[serde(default)]
    cases_file: Option<String>,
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
    /// The limit for each case, in seconds of native C++. The default is 6.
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

/// Compiles a C++ program once, and runs it on each case in a sandbox of its own. The score is the
/// share of cases passed. It needs the cc tool granted.
#[verifier]
#[fumehood_sdk::needs("the cc tool, for C++")]
pub fn cpp(input: Cpp) -> Result<Verdict> {
    let jury = Jury {
        checker: Source::read("checker", input.checker, input.checker_file.as_deref())?,
        interactor: Source::read("interactor", input.interactor, input.interactor_file.as_deref())?,
    };
    let cases = Cases::read(input.cases.as_deref(), input.cases_file.as_deref())?;
    let exchanges = jury.exchanges(cases.list)?;
    let limits = Limits::new(input.seconds, input.fuel, input.megabytes)?;
    ensure!(input.tolerance.unwrap_or(0.0) >= 0.0, "`tolerance` cannot be negative");
    process::require("c++", "cc")?;

    let mut source = source::solution(input.solution, input.solution_file.as_deref())?;
    if input.markdown {
        let has_main = |code: &str| code.contains("main(") || code.contains("main (");
        let blocks = source.and_then(|text| reply::blocks(&text, reply::CPP));
        source = blocks.map(|blocks| reply::best(&blocks, has_main).to_owned());
    }
    let scratch = Scratch::new()?;
    let program = match source {
        Ok(source) => Program::compile(&scratch, "solution", &source, None)?,
        Err(why) => Err(Attempt::skipped(&why)),
    };
    let mut tally = Tally::new("case", exchanges.len(), &limits, input.fail_fast);
    match program {
        Ok(program) => {
            let contest = Contest::new(&scratch, &jury, limits, input.tolerance)?;
            contest.run(&program, &exchanges, &mut tally)?;
        }
        Err(attempt) => tally.fill(&attempt),
    }
    tally.verdict(false)
}
