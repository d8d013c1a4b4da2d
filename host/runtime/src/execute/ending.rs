//! From whatever stopped a guest to an outcome.

use fumehood_record::{Cause, Decision, Outcome, json};
use serde::Deserialize;
use serde::de::IgnoredAny;
use wasmtime::{Trap, WasmBacktrace};

use super::{Failure, Plan, Task};
use crate::Error;
use crate::host::Host;
use fumehood_machine::Halt;

/// How a guest came back of its own accord.
pub(super) enum Returned {
    Tool(Result<String, String>),
    Exit(u32),
}

pub(super) struct Ending {
    pub(super) outcome: Outcome,
    pub(super) cause: Option<Cause>,
    pub(super) exit_code: Option<u32>,
    pub(super) output: Option<String>,
    pub(super) message: Option<String>,
    pub(super) verdict: Option<Decision>,
}

impl Ending {
    pub(super) fn stopped(outcome: Outcome, cause: Option<Cause>) -> Self {
        Self { outcome, cause, exit_code: None, output: None, message: None, verdict: None }
    }

    /// `called` is whether instantiation had finished, and `exhausted` whether no fuel is left.
    pub(super) fn of(
        returned: wasmtime::Result<Returned>,
        host: &mut Host,
        plan: &Plan<'_>,
        called: bool,
        exhausted: bool,
    ) -> Result<Self, Failure> {
        let out_of_fuel =
            Self::stopped(Outcome::OutOfFuel, (!called).then_some(Cause::Instantiation));
        let ending = match (host.halt.take(), returned) {
            // Fuel is checked only here and there, so a guest can finish after it has run out.
            (Some(Halt::Exit(_)), _) | (None, Ok(_)) if exhausted => out_of_fuel,
            (Some(Halt::Exit(code)), _) => Self::returned(Returned::Exit(code), host, plan.task)?,
            (None, Ok(returned)) => Self::returned(returned, host, plan.task)?,
            (Some(Halt::OutOfFuel), _) => out_of_fuel,
            (Some(Halt::Quota(cause)), _) => Self::stopped(Outcome::Quota, Some(cause)),
            (Some(Halt::Abi), _) => Self::stopped(Outcome::Trap, Some(Cause::Abi)),
            (Some(Halt::Timeout), _) => Self::stopped(Outcome::Timeout, None),
            (Some(Halt::Cancelled), _) => Self::stopped(Outcome::Cancelled, None),
            (Some(Halt::Reached), _) => {
                match plan.until.map(|result| (result.outcome, result.cause)) {
                    Some((Outcome::OutOfFuel, Some(Cause::Instantiation))) => {
                        Self::stopped(Outcome::OutOfFuel, Some(Cause::Instantiation))
                    }
                    until => Self::stopped(
                        until.map_or(Outcome::Cancelled, |(outcome, _)| outcome),
                        None,
                    ),
                }
            }
            (Some(other), _) => return Err(Failure::of_halt(other)),
            (None, Err(error)) => match error.downcast_ref::<Trap>() {
                Some(Trap::OutOfFuel) => out_of_fuel,
                Some(Trap::StackOverflow) => Self::stopped(Outcome::StackOverflow, None),
                Some(trap) => Self::stopped(Outcome::Trap, Some(cause_of(*trap))),
                None => Self::failed(error, called, host.machine.memory.refused)?,
            },
        };
        Ok(match ending.outcome {
            Outcome::Trap | Outcome::Error if host.machine.memory.refused => {
                Self { outcome: Outcome::OutOfMemory, ..ending }
            }
            _ => ending,
        })
    }

    /// An error of wasmtime's that is not a trap: the guest's doing, or the machine's.
    fn failed(error: wasmtime::Error, called: bool, refused: bool) -> Result<Self, Error> {
        let of_the_machine = error.chain().any(|cause| {
            cause.is::<std::io::Error>()
                || cause.is::<fumehood_record::sys::OsError>()
                || cause.is::<wasmtime::OutOfMemory>()
                || cause.is::<wasmtime::PoolConcurrencyLimitError>()
        });
        if of_the_machine || !(called || refused || error.is::<WasmBacktrace>()) {
            Err(Error::engine(error))
        } else if super::transfer::is_exceeded(&error) {
            Ok(Self::stopped(Outcome::Quota, Some(Cause::Transfer)))
        } else {
            Ok(Self::stopped(Outcome::Trap, (called || !refused).then_some(Cause::Abi)))
        }
    }

    fn returned(returned: Returned, host: &Host, task: Task<'_>) -> Result<Self, Error> {
        let error = |cause, message| Self { message, ..Self::stopped(Outcome::Error, cause) };
        let result = match (returned, task) {
            (Returned::Tool(result), _) => result,
            (Returned::Exit(code), task) => {
                // A tool that exits has given no result, whatever its status.
                let ok = code == 0 && matches!(task, Task::Command);
                return Ok(Self {
                    exit_code: Some(code),
                    ..Self::stopped(if ok { Outcome::Ok } else { Outcome::Error }, None)
                });
            }
        };
        let (Ok(text) | Err(text)) = &result;
        match host.machine.within(Cause::Output, host.machine.stdio.written() + text.len() as u64) {
            Err(Halt::Ceiling(flag)) => return Err(Error::Ceiling { flag }),
            Err(_) => return Ok(Self::stopped(Outcome::Quota, Some(Cause::Output))),
            Ok(()) => {}
        }
        let text = match result {
            Ok(text) => text,
            Err(message) => return Ok(error(None, Some(message))),
        };
        let Ok(output) = json::canonical(&text) else {
            return Ok(error(Some(Cause::BadOutput), Some(text)));
        };
        let verdict = match task {
            Task::Tool { verifier: true, .. } => match verdict_in(&output) {
                Some(verdict) => Some(verdict),
                None => return Ok(error(Some(Cause::BadVerdict), Some(text))),
            },
            _ => None,
        };
        Ok(Self { output: Some(output), verdict, ..Self::stopped(Outcome::Ok, None) })
    }
}

fn cause_of(trap: Trap) -> Cause {
    match trap {
        Trap::UnreachableCodeReached => Cause::Unreachable,
        Trap::MemoryOutOfBounds | Trap::TableOutOfBounds => Cause::OutOfBounds,
        Trap::IntegerOverflow | Trap::IntegerDivisionByZero | Trap::BadConversionToInteger => {
            Cause::Arithmetic
        }
        Trap::IndirectCallToNull | Trap::BadSignature | Trap::NullReference => Cause::BadCall,
        _ => Cause::Abi,
    }
}

/// The verdict in a canonical output, if the output has a verdict's shape.
fn verdict_in(output: &str) -> Option<Decision> {
    #[derive(Deserialize)]
    #[expect(dead_code, reason = "read only to check their types")]
    struct Shape {
        verdict: String,
        summary: Option<String>,
        score: Option<f64>,
        findings: Option<Vec<IgnoredAny>>,
    }
    let shape: Shape = serde_json::from_str(output).ok().filter(|_| output.starts_with('{'))?;
    serde_json::from_value(shape.verdict.into()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_verdict_is_a_verdict() {
        assert_eq!(verdict_in(r#"{"verdict":"pass"}"#), Some(Decision::Pass));
        for output in [
            r#""pass""#,
            r#"["pass",null,null,null]"#,
            r#"{"verdict":"PASS"}"#,
            r#"{"verdict":{"pass":null}}"#,
            r#"{"verdict":true}"#,
            r#"{"score":"high","verdict":"pass"}"#,
            "{}",
        ] {
            assert_eq!(verdict_in(output), None, "{output}");
        }
    }
}
