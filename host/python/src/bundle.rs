//! Writing a bundle, replaying one, and the receiver's check of one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fumehood_eval::{Evaluation, Export};
use fumehood_record::{Bundle, ExportOptions, Source};
use fumehood_runtime::signing::{self, PrivateKey};
use fumehood_runtime::{Ceiling, Expectation, Installed, Run};
use pyo3::prelude::*;
use serde_json::json;

use crate::engine::{Engine, replay_report};
use crate::limits::Limits;
use crate::{Result, Stop, public_keys, refuse, to_json};

/// The keywords of `export`, as a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Exporting {
    /// None for a dry run.
    file: Option<PathBuf>,
    sign: Option<PathBuf>,
    deny: Vec<String>,
    include_hidden: bool,
    allow_secrets: bool,
    thin: bool,
}

/// What the receiver expects, as a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Expected {
    guest: Option<String>,
    tool: Option<String>,
    input: Option<String>,
    /// Each as `KEY=@PATH`.
    paths: Vec<String>,
    any: Vec<String>,
    require: Option<String>,
    keys: Vec<PathBuf>,
}

#[pyfunction]
pub(crate) fn export(
    py: Python<'_>,
    engine: &Engine,
    names: Vec<String>,
    given: Exporting,
    stop: &Stop,
) -> Result<String> {
    py.detach(|| {
        let key = given.sign.as_deref().map(PrivateKey::open).transpose()?;
        let mut options = ExportOptions::default();
        options.deny = given.deny;
        options.include_hidden = given.include_hidden;
        options.allow_secrets = given.allow_secrets;
        if given.thin {
            options.leave_out = Installed::of(engine.runtime.variables())?.reproducible_runtimes();
        }
        let mut export = Export::plan(&engine.store, &names, &options)?;
        if let Some(file) = given.file.filter(|_| !stop.watch().cancelled()) {
            export.write(&engine.store, &file, key.as_ref())?;
        }
        Ok(to_json(&export))
    })
}

fn open(file: &Path, keys: &[PathBuf], limits: &Limits) -> Result<Arc<Bundle>> {
    Ok(Arc::new(signing::open_bundle(file, limits.max_bundle, &public_keys(keys)?)?.0))
}

/// Audits a bundle's evaluations and replays its other runs, and gives what came of each run as JSON.
#[pyfunction]
pub(crate) fn replay_bundle(
    py: Python<'_>,
    engine: &Engine,
    file: PathBuf,
    limits: &Limits,
    stop: &Stop,
) -> Result<Vec<String>> {
    py.detach(|| {
        let bundle = open(&file, &[], limits)?;
        let source: Arc<dyn Source> = bundle.clone();
        let ceiling = limits.over(Ceiling::default());
        let replay = |run| engine.runtime.replay(source.clone(), run, ceiling, stop.watch());
        let (evaluations, others) =
            Evaluation::among(&source, bundle.runs(), bundle.collections())?;
        let mut reports = Vec::new();
        for evaluation in evaluations {
            evaluation.audit(None, replay, |run| reports.push(to_json(&run)))?;
        }
        for run in others {
            reports.push(replay_report(&replay(run)?));
        }
        Ok(reports)
    })
}

/// Checks each run of a bundle, and gives what came of each as JSON.
#[pyfunction]
pub(crate) fn check_bundle(
    py: Python<'_>,
    engine: &Engine,
    file: PathBuf,
    given: Expected,
    limits: &Limits,
    stop: &Stop,
) -> Result<Vec<String>> {
    py.detach(|| check(engine, &file, given, limits, stop))
}

fn check(
    engine: &Engine,
    file: &Path,
    given: Expected,
    limits: &Limits,
    stop: &Stop,
) -> Result<Vec<String>> {
    let bundle = open(file, &given.keys, limits)?;
    let mut expected = Expectation::default();
    expected.guest = given.guest.map(|name| engine.runtime.guest(&name)).transpose()?;
    expected.ceiling = limits.over(Ceiling::default());
    expected.tool = given.tool;
    expected.input = given.input;
    expected.fields = given.paths.iter().map(|field| field.parse()).collect::<Result<_, _>>()?;
    expected.any = given.any;
    expected.verdict = serde_json::from_value(given.require.into()).map_err(|_| {
        refuse("`require` is no verdict", "give \"pass\", \"fail\" or \"undecided\"")
    })?;

    let mut reports = Vec::new();
    for &id in bundle.runs() {
        let run = Run::load(&*bundle, id)?;
        let checked =
            engine.runtime.check(Arc::clone(&bundle) as _, &run, &expected, stop.watch())?;
        let mut report = json!(checked);
        report["run"] = json!(id);
        reports.push(to_json(&report));
    }
    Ok(reports)
}
