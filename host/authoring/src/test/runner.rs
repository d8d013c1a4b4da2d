//! Running cases in the sandbox, with a store that is thrown away.

use std::sync::Arc;

use fumehood_record::units::Count;
use fumehood_record::{Outcome, Source, Store};
use fumehood_runtime::{
    Call, Ceiling, Description, Guest, Mount, Replayed, Run, Runtime, Tool, Watch,
};
use tempfile::TempDir;

use super::case::{Case, Content};
use super::json::Json;
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use crate::files;

pub(super) struct Runner {
    runtime: Runtime,
    guest: Guest,
    description: Arc<Description>,
    watch: Arc<dyn Watch>,
    store: Arc<Store>,
    folder: TempDir,
}

impl Runner {
    pub(super) fn new(env: &Environment<'_>, guest: Guest) -> Result<Self> {
        let runtime = env.runtime.clone();
        let watch = env.progress.watch();
        let description = runtime.describe(&guest, watch.clone())?;
        let folder = files::temporary_folder()?;
        let store = Arc::new(Store::open(&folder.path().join("store"))?);
        Ok(Self { runtime, guest, description, watch, store, folder })
    }

    /// A folder for files that are made for one run.
    pub(super) fn scratch(&self) -> Result<TempDir> {
        TempDir::new_in(self.folder.path()).context("cannot make a temporary folder")
    }

    /// The inner error says why the call was refused.
    pub(super) fn run(&self, case: &Case) -> Result<Result<Run, String>> {
        let (mut call, mut input) = (Call::new(self.guest.clone()), case.input.clone());
        call.grant(case.grants.clone());
        let scratch = self.scratch()?;
        for (key, given) in &case.files {
            let mut paths = Vec::new();
            for file in &given.each {
                // As for KEY=@PATH.
                let mut guest = format!("/in/{key}/{}", file.name);
                if paths.contains(&Json::String(guest.clone())) {
                    guest = format!("/in/{key}.{}/{}", paths.len() + 1, file.name);
                }
                match &file.content {
                    Content::Host(path) => {
                        call.mounts.push(Mount::read_only(path, &guest).planted())
                    }
                    Content::Text(text) => {
                        let path = scratch.path().join(call.mounts.len().to_string());
                        std::fs::write(&path, text).context("cannot write a temporary file")?;
                        call.mounts.push(Mount::read_only(path, &guest));
                    }
                    Content::Absent => {}
                }
                paths.push(Json::String(guest));
            }
            let value = if given.listed { Some(Json::Array(paths)) } else { paths.pop() };
            input.extend(value.map(|value| (key.clone(), value)));
        }
        call.input = Some(Json::Object(input).to_string());
        call.tool = case.tool.clone();
        call.seed = case.seed;
        call.toolbox = case.toolbox.clone();
        match self.runtime.run(&self.store, call, Arc::clone(&self.watch)) {
            Ok(run) if run.record.result.outcome == Outcome::Cancelled => Err(Error::Cancelled),
            Err(Error::Call { message, .. }) if self.tool(case).is_ok() => Ok(Err(message)),
            Err(Error::Call { message, .. }) => Ok(Err(format!("{message}; {}", self.tools()))),
            run => Ok(Ok(run?)),
        }
    }

    fn tool(&self, case: &Case) -> Result<&Tool> {
        self.description.tool(self.guest.name(), case.tool.as_deref())
    }

    fn tools(&self) -> String {
        let names: Vec<&str> =
            self.description.tools.iter().map(|tool| tool.name.as_str()).collect();
        format!("set `tool` to one of: {}", names.join(", "))
    }

    /// The name of the tool that a case calls, if that is a verifier.
    pub(super) fn verifier(&self, case: &Case) -> Option<&str> {
        self.tool(case).ok().filter(|tool| tool.verifier).map(|tool| tool.name.as_str())
    }

    /// The fields that a case's tool marks as the submission.
    pub(super) fn marked(&self, case: &Case) -> Vec<String> {
        let fields = self.tool(case).map(|tool| tool.fields()).unwrap_or_default();
        fields.into_iter().filter(|field| field.submission).map(|field| field.name).collect()
    }

    /// The text of a file that a run left.
    pub(super) fn written(&self, run: &Run, path: &str) -> Result<Option<String>> {
        let content = run.record.result.changes.get(path).and_then(|change| change.content());
        Ok(content.map(|content| self.store.text(Some(content))).transpose()?)
    }

    /// All that is wrong with a case's run.
    pub(super) fn judge(&self, case: &Case, run: &Run) -> Result<Vec<String>> {
        let mut problems = self.unexpected(case, run)?;
        if let Some(output) = &run.output {
            let fits = serde_json::from_str(output).map_err(|error| error.to_string());
            let tool = self.tool(case)?;
            // A number that is too large for a float cannot be checked, which matters only with a schema.
            let fits = fits.and_then(|output| tool.validate_output(&output));
            let misfit = fits.err().filter(|_| tool.output_schema.is_some());
            problems.extend(misfit.map(|why| format!("the output does not fit its schema: {why}")));
        }
        let ceiling = Ceiling::fitting(&*self.store, run.id)?;
        let store = Arc::clone(&self.store);
        let replay = self.runtime.replay(store, run.id, ceiling, Arc::clone(&self.watch))?;
        if replay.status == Replayed::Diverged {
            problems
                .push(format!("the replay diverged: {}", replay.difference.unwrap_or_default()));
        }
        Ok(problems)
    }

    fn unexpected(&self, case: &Case, run: &Run) -> Result<Vec<String>> {
        let (expected, result) = (&case.expected, &run.record.result);
        let error = run.error().unwrap_or_default();
        if expected.is_nothing() {
            let advice = "state a `verdict`, an `output` or an `error`, or let --update do so";
            return Ok(vec![format!("it expects nothing, and got {}\n{advice}", ending(run))]);
        }
        if result.outcome == Outcome::OutOfFuel && expected.outcome() != result.outcome {
            let budget = Count(case.fuel());
            return Ok(vec![format!(
                "it needs more than its budget of {budget} fuel; raise `fuel`"
            )]);
        }
        if result.outcome != expected.outcome() {
            let wanted =
                expected.verdict.map_or(expected.outcome().code(), |verdict| verdict.code());
            return Ok(vec![format!("expected {wanted}, got {}", ending(run))]);
        }
        let mut problems = Vec::new();
        if let Some(verdict) = expected.verdict.filter(|verdict| result.verdict != Some(*verdict)) {
            let none = if result.verdict.is_none() { ", which is no verdict" } else { "" };
            problems.push(format!("expected {verdict}, got {}{none}", ending(run)));
        }
        if let Some(part) = expected.error.as_ref().filter(|part| !error.contains(*part)) {
            problems.push(format!("expected an error with {part:?}, got {}", ending(run)));
        }
        if let Some(wanted) = &expected.output {
            problems.extend(match output(run) {
                Some(found) => wanted.mismatch(&found, "output"),
                None => Some(format!("expected an output, got {}", ending(run))),
            });
        }
        for (path, wanted) in &expected.written {
            problems.extend(match self.written(run, path)? {
                Some(found) => Json::String(wanted.clone()).mismatch(&Json::String(found), path),
                None => Some(format!("{path} was not written")),
            });
        }
        Ok(problems)
    }
}

pub(super) fn output(run: &Run) -> Option<Json> {
    Json::parse(run.output.as_deref()?).ok()
}

/// How a run ended, in words.
pub(super) fn ending(run: &Run) -> String {
    let result = &run.record.result;
    let word = result.verdict.map_or(result.outcome.code(), |verdict| verdict.code());
    match run.error().or(run.summary()).filter(|text| !text.is_empty()) {
        Some(text) => format!("{word}: {text:.4000}"),
        None => word.to_owned(),
    }
}
