//! The receiver's check: is this a run of my verifier, on my inputs, with the verdict that I need?
//!
//! Replay cannot say. Anyone can record an honest run of a guest that always passes, or of an easier
//! challenge.

mod files;

use std::collections::BTreeSet;
use std::sync::Arc;

use fumehood_record::{Decision, Source, json};
use serde::Serialize;
use serde_json::Value;

use crate::fields::Given;
use crate::replay::recorded_guest;
use crate::world::HostFiles;
use crate::{Error, Field, Guest, Result, Run, Runtime, Watch, profile};
use files::Stated;

/// What the receiver of a record expects of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Expectation {
    /// The guest, byte for byte. If a verdict is required and this is left out, the guest must be
    /// one that is known here.
    pub guest: Option<Guest>,
    /// The tool.
    pub tool: Option<String>,
    /// Input fields. A `KEY=@PATH` is compared by content.
    pub fields: Vec<Field>,
    /// The verdict.
    pub verdict: Option<Decision>,
}

/// How a record compares with an expectation.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// Each way in which it falls short. None if it meets the expectation.
    pub problems: Vec<String>,
    /// What the expectation does not state, and the sender therefore chose: input fields, by key,
    /// and whatever else the guest was given.
    pub unstated: Vec<String>,
}

impl Runtime {
    /// Compares a run with what its receiver expects. It takes the record at its word, so it means
    /// something only together with a [replay](Runtime::replay) that is identical.
    pub fn check(
        &self,
        source: Arc<dyn Source>,
        run: &Run,
        expected: &Expectation,
        watch: Arc<dyn Watch>,
    ) -> Result<Checked> {
        let (request, result) = (&run.record.request, &run.record.result);
        let mut problems = Vec::new();
        let digest = request.guest.digest;
        match &expected.guest {
            Some(mine) if mine.reference() != request.guest => problems.push(format!(
                "the guest is {digest:.12}, not your {} ({:.12})",
                mine.name(),
                mine.reference().digest
            )),
            None if expected.verdict.is_some() && Guest::built_in_as(request.guest)?.is_none() => problems.push(format!(
                "the guest {digest:.12} is not known here, so its verdict shows nothing; name your verifier with --guest"
            )),
            _ => {}
        }
        if let Some(tool) =
            expected.tool.as_ref().filter(|tool| request.tool.as_ref() != Some(tool))
        {
            problems.push(format!(
                "the tool is {}, not {tool}",
                request.tool.as_deref().unwrap_or("none")
            ));
        }
        match (expected.verdict, result.verdict) {
            (Some(wanted), Some(verdict)) if wanted != verdict => {
                problems.push(format!("the verdict is {verdict}, not {wanted}"))
            }
            (Some(wanted), None) => problems.push(format!(
                "the run ended as {} with no verdict, not with {wanted}",
                result.outcome
            )),
            _ => {}
        }

        let input = json::members(run.input.as_deref().unwrap_or_default());
        let is_stated = |key: &String| expected.fields.iter().any(|field| field.key == *key);
        let mut unstated: Vec<String> =
            input.keys().filter(|key| !is_stated(key)).cloned().collect();
        if !expected.fields.is_empty() {
            self.check_fields(&*source, run, &expected.fields, watch, &mut problems)?;
        }
        let observed = &run.record.observed;
        let others = [
            ("the arguments", request.args.is_empty()),
            ("the variables", request.env.is_empty()),
            ("the seed", request.seed == 0),
            ("the clock", request.clock == profile::CLOCK_START),
            ("stdin", observed.stdin.is_none()),
            ("the HTTP responses", observed.exchanges.is_empty()),
            ("the tools that it called", observed.calls.is_empty()),
        ];
        unstated
            .extend(others.iter().filter(|(_, none)| !none).map(|(what, _)| (*what).to_owned()));
        Ok(Checked { problems, unstated })
    }

    /// Compares the stated values and files.
    fn check_fields(
        &self,
        source: &dyn Source,
        run: &Run,
        fields: &[Field],
        watch: Arc<dyn Watch>,
        problems: &mut Vec<String>,
    ) -> Result<()> {
        for field in fields {
            if let Given::Path(path) = &field.value {
                HostFiles::new(&[], &[])?.mount(path, "/mine").map_err(|_| {
                    let message = format!(
                        "cannot read {}, which is expected as {}",
                        path.display(),
                        field.key
                    );
                    Error::call(message, "name a regular file or a folder of your own")
                })?;
            }
        }
        let input = json::members(run.input.as_deref().unwrap_or_default());
        let (present, missing): (Vec<Field>, Vec<Field>) =
            fields.iter().cloned().partition(|field| input.contains_key(&field.key));
        let missing: BTreeSet<String> = missing.into_iter().map(|field| field.key).collect();
        problems.extend(missing.iter().map(|key| format!("the run's input has no field {key}")));
        if present.is_empty() {
            return Ok(());
        }

        let description = self.describe(&recorded_guest(source, run)?, watch)?;
        let mut stated = Vec::new();
        let mut senders = Vec::new();
        let typed =
            description.tool("the guest", run.record.request.tool.as_deref()).and_then(|tool| {
                // Any string can be made to look like a path, so an optional field counts only if it
                // was given as KEY=@PATH, which puts its file in a folder of its own.
                let required = |key: &str| {
                    tool.fields().iter().any(|field| field.required && field.name == key)
                };
                for (key, value) in
                    input.iter().filter(|(key, _)| fields.iter().all(|field| field.key != **key))
                {
                    let own_mount = |path: &String| {
                        let folder = path
                            .strip_prefix("/in/")
                            .and_then(|rest| rest.split(['/', '.']).next());
                        folder == Some(key) && run.record.request.mounts.contains_key(path)
                    };
                    senders.extend(
                        strings(value).into_iter().filter(|path| required(key) || own_mount(path)),
                    );
                }
                tool.type_fields(&present, |key, index, mine| {
                    let guest = strings(input[key]).into_iter().nth(index).unwrap_or_default();
                    stated.push(Stated {
                        key: key.to_owned(),
                        guest: guest.clone(),
                        mine: mine.to_owned(),
                    });
                    Ok(guest)
                })
            });
        match typed {
            Err(error) => problems.push(error.to_string()),
            Ok(typed) => {
                let differing = typed.iter().filter(|(key, mine)| input[*key] != mine.as_str());
                problems.extend(differing.map(|(key, mine)| {
                    format!("the input field {key} is {:.200}, not {mine:.200}", input[key])
                }));
            }
        }
        problems.extend(files::compare(&run.record, &stated, &senders)?);
        Ok(())
    }
}

/// The strings in a JSON text that is one, or an array of them.
fn strings(value: &str) -> Vec<String> {
    match serde_json::from_str(value) {
        Ok(Value::String(string)) => vec![string],
        Ok(Value::Array(items)) => {
            items.iter().filter_map(Value::as_str).map(String::from).collect()
        }
        _ => Vec::new(),
    }
}
