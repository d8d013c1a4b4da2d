//! Running an evaluation.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use fumehood_eval::{Caller, Evaluated, Options};
use fumehood_mcp::Shell;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use serde_json::{Map, Value, json};

use crate::engine::Engine;
use crate::{Raised, Stop, refuse, to_json};

/// Gives the summary as JSON, and the warnings. `keywords` is a JSON object, and `words` is the
/// command that would do the same, for the report.
#[pyfunction]
pub(crate) fn evaluate(
    py: Python<'_>,
    engine: &Engine,
    tasks: PathBuf,
    keywords: &str,
    words: Vec<OsString>,
    stop: &Stop,
) -> PyResult<(String, Vec<String>)> {
    let options = Options { tasks, ..read_keywords(keywords)? };
    let evaluated = py.detach(|| {
        let shell =
            options.agent_command.clone().map(|command| Shell { command, signals: stop.watch() });
        let caller = Caller {
            runtime: match Options::fits_a_pool(options.jobs()) {
                true => engine.runtime.clone(),
                false => fumehood::runtime(engine.cache.clone(), false),
            },
            store: Arc::clone(&engine.store),
            watch: stop.watch(),
            launcher: shell.as_ref().map(|shell| shell as _),
            progress: &(),
            command: fumehood::command_line(&words, &options.tasks),
        };
        fumehood_eval::evaluate(&options, caller)
    });
    let Evaluated { evaluation, warnings, .. } = evaluated.map_err(Raised)?;
    Ok((to_json(&evaluation.summary()), warnings))
}

/// Reads each keyword by itself first, so that a refusal can name it.
fn read_keywords(text: &str) -> PyResult<Options> {
    let mut keywords: Map<String, Value> = serde_json::from_str(text).unwrap_or_default();
    for (key, value) in &mut keywords {
        let misfit = |value: &Value| serde_json::from_value::<Options>(json!({key: value})).err();
        let Some(why) = misfit(value).map(|error| error.to_string()) else { continue };
        if why.starts_with("unknown field") {
            let message = format!("evaluate() got an unexpected keyword argument '{key}'");
            return Err(PyTypeError::new_err(message));
        }
        if value.is_null() {
            continue;
        }
        // Text may be as on the command line: one of a list, a number, or numbers with commas.
        let typed =
            value.as_str().into_iter().flat_map(|text| [text.to_owned(), format!("[{text}]")]);
        let mut readings = [json!([value])].into_iter().chain(typed.flat_map(|text| text.parse()));
        let reading = readings.find(|reading| misfit(reading).is_none());
        drop(readings);
        let hint = "the keywords take what the options of `fumehood eval` do";
        *value = reading.ok_or_else(|| refuse(format!("`{key}`: {why}"), hint))?;
    }
    keywords.retain(|_, value| !value.is_null());
    Ok(serde_json::from_value(keywords.into()).expect("each keyword has been read"))
}
