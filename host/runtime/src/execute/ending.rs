//! From whatever stopped a guest to an outcome.

use fumehood_machine::{Halt, Machine};
use fumehood_meter::Reason;
use fumehood_record::{Cause, Decision, Outcome, json};
use serde::Deserialize;
use serde::de::IgnoredAny;
use wasmtime::{ThrownException, Trap, WasmBacktrace};

use super::{Failure, Output, Plan, Task};
use crate::Error;
use crate::host::Running;

/// How a guest came back of its own accord.
pub(super) enum Returned {
    Tool(Result<String, String>),
    Exit(u32),
}

/// All that is known of how a process stopped.
pub(super) struct Ended {
    pub(super) returned: wasmtime::Result<Returned>,
    /// Why the host stopped it, if it did.
    pub(super) halt: Option<Halt>,
    /// Why the meter would have.
    pub(super) reason: Option<Reason>,
    /// Whether its instantiation was over.
    pub(super) is_called: bool,
    pub(super) is_command: bool,
}

impl Ended {
    /// The end of a run between two turns.
    pub(super) fn by(halt: Halt) -> Self {
        let returned = Ok(Returned::Exit(0));
        Self { returned, halt: Some(halt), reason: None, is_called: true, is_command: true }
    }
}

pub(super) struct Ending {
    pub(super) outcome: Outcome,
    pub(super) cause: Option<Cause>,
    pub(super) exit_code: Option<u32>,
    pub(super) output: Option<String>,
    pub(super) message: Option<String>,
    pub(super) verdict: Option<Decision>,
    pub(super) backtrace: Vec<String>,
    /// Whether it is a replay's, which has got to where its run was stopped.
    pub(super) reached: bool,
}

impl Ending {
    pub(super) fn stopped(outcome: Outcome, cause: Option<Cause>) -> Self {
        Self {
            outcome,
            cause,
            exit_code: None,
            output: None,
            message: None,
            verdict: None,
            backtrace: Vec::new(),
            reached: false,
        }
    }

    /// `has_begun` is whether the first process's instantiation is over.
    pub(super) fn of(
        ended: Ended,
        running: &Running,
        plan: &Plan<'_>,
        has_begun: bool,
    ) -> Result<Self, Failure> {
        let Ended { returned, halt, reason, is_called, is_command } = ended;
        let machine = running.machine();
        let backtrace = returned.as_ref().err().map(frames).unwrap_or_default();
        let trap = returned.as_ref().err().and_then(|error| error.downcast_ref::<Trap>()).copied();
        let is_meters_stop =
            reason == Some(Reason::Stopped) && trap == Some(Trap::UnreachableCodeReached);
        let halt = halt.or_else(|| is_meters_stop.then(|| running.progress.stop.reason()));
        let was_refused_memory = machine.process.was_refused_memory;
        let out_of_fuel =
            Self::stopped(Outcome::OutOfFuel, (!has_begun).then_some(Cause::Instantiation));
        let ending = match (halt, reason, returned) {
            // Fuel is checked only here and there, so a guest can finish after it has run out.
            (Some(Halt::Exit(_)), ..) | (None, _, Ok(_)) if machine.fuel == 0 => out_of_fuel,
            (Some(Halt::OutOfFuel), ..) | (None, Some(Reason::OutOfFuel), _) => out_of_fuel,
            (Some(Halt::Exit(code)), ..) => Self::exited(code, is_command, plan),
            (Some(halt), ..) => Self::halted(halt, plan)?,
            (None, Some(Reason::OutOfStack), _) => Self::stopped(Outcome::StackOverflow, None),
            (None, Some(Reason::ExceptionHeap), _)
                if machine.room_below_ceiling() < machine.memory_room() =>
            {
                return Err(Error::Ceiling { flag: "--memory" }.into());
            }
            (None, Some(Reason::ExceptionHeap), _) => Self::stopped(Outcome::OutOfMemory, None),
            (None, _, Ok(Returned::Exit(code))) => Self::exited(code, is_command, plan),
            (None, _, Ok(Returned::Tool(result))) => Self::returned(result, &machine, plan.task)?,
            (None, _, Err(error)) => match trap {
                Some(Trap::OutOfFuel) => out_of_fuel,
                // The meter's own stack always runs out first.
                Some(Trap::StackOverflow) if plan.profile.has_own_meter => {
                    return Err(Error::engine(error).into());
                }
                Some(Trap::StackOverflow) => Self::stopped(Outcome::StackOverflow, None),
                Some(trap) => Self::stopped(Outcome::Trap, Some(cause_of(trap))),
                None if error.is::<ThrownException>() => {
                    Self::stopped(Outcome::Trap, Some(Cause::Exception))
                }
                None => Self::failed(error, is_called, was_refused_memory)?,
            },
        };
        let died = matches!(ending.outcome, Outcome::Trap | Outcome::Error)
            && !ending.reached
            && ending.cause != Some(Cause::Deadlock);
        let outcome =
            if died && was_refused_memory { Outcome::OutOfMemory } else { ending.outcome };
        Ok(Self { outcome, backtrace, ..ending })
    }

    fn halted(halt: Halt, plan: &Plan<'_>) -> Result<Self, Failure> {
        let trap = |cause| Self::stopped(Outcome::Trap, Some(cause));
        Ok(match (halt, plan.until) {
            (Halt::Quota(cause), _) => Self::stopped(Outcome::Quota, Some(cause)),
            (Halt::Abi, _) => trap(Cause::Abi),
            (Halt::Deadlock, _) => trap(Cause::Deadlock),
            (Halt::MissingImport(name), _) => {
                Self { message: Some(name), ..trap(Cause::MissingImport) }
            }
            (Halt::Timeout, _) => Self::stopped(Outcome::Timeout, None),
            (Halt::Cancelled, _) => Self::stopped(Outcome::Cancelled, None),
            (Halt::Reached, Some(until)) => {
                let was_in_setup = |cause: &Cause| {
                    until.outcome == Outcome::OutOfFuel && *cause == Cause::Instantiation
                };
                Self {
                    reached: true,
                    ..Self::stopped(until.outcome, until.cause.filter(was_in_setup))
                }
            }
            (other, _) => return Err(Failure::of_halt(other)),
        })
    }

    /// A tool that exits has given no result, so it has failed unless it has none to give.
    fn exited(code: u32, is_command: bool, plan: &Plan<'_>) -> Self {
        let only_prints = plan.profile.has_system
            && !is_command
            && matches!(plan.task, Task::Tool { output: Output::Nothing, .. });
        let is_ok = code == 0 && (is_command || only_prints);
        Self {
            exit_code: Some(code),
            output: only_prints.then(|| "null".to_owned()),
            ..Self::stopped(if is_ok { Outcome::Ok } else { Outcome::Error }, None)
        }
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

    fn returned(
        result: Result<String, String>,
        machine: &Machine,
        task: Task<'_>,
    ) -> Result<Self, Error> {
        let error = |cause, message| Self { message, ..Self::stopped(Outcome::Error, cause) };
        let (Ok(text) | Err(text)) = &result;
        match machine.within(Cause::Output, machine.output.written() + text.len() as u64) {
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
            Task::Tool { output: Output::Verdict, .. } => match verdict_in(&output) {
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
        Trap::UncaughtException => Cause::Exception,
        _ => Cause::Abi,
    }
}

/// The guest's frames at an error, by the names that the guest gave them.
fn frames(error: &wasmtime::Error) -> Vec<String> {
    let frames = error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames);
    let name = |frame: &wasmtime::FrameInfo| {
        let mut name = String::new();
        match frame.func_name().map(|raw| wasmtime_environ::demangle_function_name(&mut name, raw))
        {
            Some(Ok(())) => format!("{name:.200}"),
            _ => format!("function {}", frame.func_index()),
        }
    };
    frames.unwrap_or_default().iter().map(name).collect()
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
