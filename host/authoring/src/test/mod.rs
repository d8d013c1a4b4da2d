//! Testing a plugin against the cases in its `cases.toml`.

mod case;
mod json;
mod probes;
mod read;
mod report;
mod runner;
mod update;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use fumehood_record::Decision;
use fumehood_runtime::Guest;

use crate::environment::Environment;
use crate::error::{Result, refuse};
use crate::files::Text;
use case::Case;
pub use report::{Check, Status, junit};
use runner::Runner;

/// The cases of a file, or those of them that were asked for.
pub struct Suite {
    text: Text,
    filter: Option<String>,
    /// Each with its place in the file.
    cases: Vec<(usize, Case)>,
}

impl Suite {
    /// With a filter, only the cases whose names hold it.
    pub fn open(env: &Environment<'_>, path: &Path, filter: Option<String>) -> Result<Self> {
        let text = Text::read(path.to_owned(), read::HINT)?;
        let part = filter.as_deref().unwrap_or_default();
        let cases = read::cases(&text, env.runtime.variables())?.into_iter().enumerate();
        let cases: Vec<_> = cases.filter(|(_, case)| case.name.contains(part)).collect();
        if cases.is_empty() {
            let message = format!("no case in {} has {part:?} in its name", path.display());
            Err(refuse(message, "leave out --case to run them all"))?;
        }
        Ok(Self { text, filter, cases })
    }

    /// Runs each case and its probes, after revising the file if asked to, and reports as it goes.
    /// Returns the verifiers that went unprobed, since no case of theirs passes.
    pub fn run(
        mut self,
        env: &Environment<'_>,
        guest: Guest,
        update: bool,
        mut report: impl FnMut(Check),
    ) -> Result<Vec<String>> {
        let runner = Runner::new(env, guest)?;
        if update {
            for change in update::update(&runner, &self.text, &self.cases)? {
                env.progress.note(&format!("updated {change}"));
            }
            self = Self::open(env, &self.text.path, self.filter)?;
        }
        let mut has_pass = BTreeMap::new();
        for (_, case) in &self.cases {
            if let Some(verifier) = runner.verifier(case) {
                *has_pass.entry(verifier).or_default() |=
                    case.expected.verdict == Some(Decision::Pass);
            }
            let started = Instant::now();
            let run = match runner.run(case)? {
                Ok(run) => run,
                Err(why) => {
                    report(Check::new(&case.name, Status::Failed, why, started));
                    continue;
                }
            };
            let problems = runner.judge(case, &run)?;
            let status = if problems.is_empty() { Status::Ok } else { Status::Failed };
            let check = Check::new(&case.name, status, problems.join("\n"), started);
            let log = format!("{}{}", run.stdout, run.stderr);
            report(Check { fuel: Some(run.receipt.fuel), ..check.with_log(&log) });
            if status == Status::Ok {
                probes::probe(&runner, case, &run)?.into_iter().for_each(&mut report);
            }
        }
        has_pass.retain(|_, passes: &mut bool| !*passes && self.filter.is_none());
        Ok(has_pass.into_keys().map(String::from).collect())
    }
}
