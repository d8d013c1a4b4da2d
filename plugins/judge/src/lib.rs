//! Grades a Python solution against cases that it never sees.
//!
//! Each case is a child run of the `python` tool, which gets the solution and that case's input and
//! nothing else. What comes back is compared here, as plain data, where no Python code runs.

mod attempt;
mod case;
mod plain;

use fumehood_sdk::{Finding, Result, Verdict, bail, ensure, fs, input, json, verifier};

use attempt::{Attempt, Status};
use case::Case;

const MAX_CASES: usize = 1000;
const MAX_SOLUTION: usize = 1 << 20;
/// Once the cases that ran out have used this much fuel, the rest are skipped. It is half of a run's default.
const MAX_WASTED: u64 = 50_000_000_000;

/// A solution, and the cases to try it on.
#[input]
pub struct Python {
    /// The untrusted source.
    #[serde(default)]
    #[submission]
    solution: Option<String>,
    /// Or a file that holds it.
    #[serde(default)]
    #[submission]
    solution_file: Option<String>,
    /// Whether the solution is a model's reply, whose last block of Python is the source.
    #[serde(default)]
    markdown: bool,
    /// The function to call, such as `add` or `Solution.twoSum`. Without one, the source is a program.
    #[serde(default)]
    entry: Option<String>,
    /// `{"args", "expected"}` for a function, or `{"stdin", "stdout"}` for a program.
    #[serde(default)]
    cases: Option<Vec<Case>>,
    /// Or a file that holds them, as a JSON array or JSON Lines.
    #[serde(default)]
    cases_file: Option<String>,
    /// How far a float may be from the expected one: this much, or this share of it if that is more.
    #[serde(default)]
    tolerance: f64,
    /// The fuel for each case.
    #[serde(default = "usual_fuel")]
    fuel: u64,
    /// Whether to skip the rest once a case has failed.
    #[serde(default)]
    fail_fast: bool,
}

fn usual_fuel() -> u64 {
    5_000_000_000
}

/// Runs a Python solution on each case in a sandbox of its own, and compares what it returns or prints
/// outside that sandbox. The score is the share of cases passed. It needs the python tool granted.
#[verifier]
#[fumehood_sdk::needs("the python tool")]
pub fn python(input: Python) -> Result<Verdict> {
    let entry = input.entry.as_deref().map(str::trim).filter(|entry| !entry.is_empty());
    let cases = match (input.cases, &input.cases_file) {
        (Some(cases), None) => cases,
        (None, Some(path)) => case::read(path)?,
        _ => bail!("give either `cases`, or a path as `cases_file`"),
    };
    ensure!((1..=MAX_CASES).contains(&cases.len()), "give from 1 to {MAX_CASES} cases");
    ensure!(input.tolerance >= 0.0, "`tolerance` cannot be negative");
    ensure!(input.fuel > 0, "`fuel` cannot be 0");
    let trials = (cases.iter().zip(1..)).map(|(case, number)| {
        case.trial(entry).map_err(|why| why.context(format!("case {number}")))
    });
    let trials: Vec<_> = trials.collect::<Result<_>>()?;
    attempt::require_python()?;

    let source = match (input.solution, &input.solution_file) {
        (Some(source), None) => Ok(source),
        (None, Some(path)) => {
            fs::read_text(path, MAX_SOLUTION as u64).map_err(|error| error.to_string())
        }
        _ => bail!("give either `solution`, or a path as `solution_file`"),
    };
    let source = source.and_then(|text| match text.len() {
        0..=MAX_SOLUTION => Ok(text),
        _ => Err("the solution is larger than the limit of 1MiB".to_owned()),
    });
    let (mut attempts, mut wasted) = (Vec::new(), 0u64);
    let mut stop = source.as_ref().err().cloned();
    let source = source.unwrap_or_default();
    let source = if input.markdown { last_block(&source) } else { source };
    for trial in &trials {
        let attempt = match &stop {
            Some(why) => Attempt::skipped(why),
            None => trial.attempt(&source, input.fuel, input.tolerance)?,
        };
        wasted = wasted.saturating_add(u64::from(attempt.status == Status::OutOfFuel) * input.fuel);
        if stop.is_none() && wasted >= MAX_WASTED {
            stop = Some("too many cases ran out of fuel".to_owned());
        } else if stop.is_none() && input.fail_fast && attempt.status != Status::Pass {
            stop = Some("an earlier case failed".to_owned());
        }
        attempts.push(attempt);
    }
    Ok(verdict(&attempts))
}

fn verdict(attempts: &[Attempt]) -> Verdict {
    let failed = attempts.iter().zip(1..).filter(|(attempt, _)| attempt.status != Status::Pass);
    let failed: Vec<String> =
        failed.map(|(attempt, number)| format!("case {number}: {}", attempt.reason)).collect();
    let (total, passed) = (attempts.len(), attempts.len() - failed.len());
    let verdict = match failed.first() {
        None => Verdict::pass(format!("{passed} of {total} cases passed")),
        Some(first) => Verdict::fail(format!("{passed} of {total} cases passed; {first}")),
    };
    (failed.into_iter().take(20).map(Finding::new).fold(verdict, Verdict::finding))
        .score(passed as f64 / total as f64)
        .details(json!({"passed": passed, "total": total, "cases": attempts}))
}

/// The last fenced block that is marked as Python, or else the last unmarked one, or else all the text.
fn last_block(text: &str) -> String {
    let (mut marked, mut unmarked) = (None, None);
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let Some((indent, info)) = fence(line) else { continue };
        let mut block = String::new();
        // One that is further in belongs to the code, as in a docstring.
        let closed = lines.by_ref().any(|line| {
            let ends = fence(line).is_some_and(|(own, _)| own < indent + 4);
            if !ends {
                block += &line[indentation(line).min(indent)..];
            }
            ends
        });
        let language = info.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        match language.as_str() {
            "python" | "python3" | "py" | "py3" if closed => marked = Some(block),
            "" if closed => unmarked = Some(block),
            _ => {}
        }
    }
    marked.or(unmarked).unwrap_or_else(|| text.to_owned())
}

/// How far in a fence is, and what follows it.
fn fence(line: &str) -> Option<(usize, &str)> {
    let indent = indentation(line);
    Some((indent, line[indent..].strip_prefix("```")?.trim_start_matches('`')))
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_block_of_python_is_the_source() {
        let reply = "```python\na\n```\nOr:\r\n```Python\r\nb\r\n```\r\nIt prints\n```\nc\n```";
        assert_eq!(last_block(reply), "b\r\n");
        assert_eq!(last_block("```\na\n```\n```sh\nb\n```"), "a\n");
        assert_eq!(last_block("```py\na\n```\n```pycon\n>>> a\n```"), "a\n");
        let listed = "1. So:\n   ```python\n   def f():\n       ```\n\n   ```\n";
        assert_eq!(last_block(listed), "def f():\n    ```\n\n");
        assert_eq!(last_block("x = 1"), "x = 1");
    }
}
