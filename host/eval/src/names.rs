//! Finding runs and evaluations in a store by the names that users give.

use std::sync::Arc;

use fumehood_record::{Collection, RunId, Store};
use fumehood_runtime::Result;

use crate::{Evaluation, refuse};

/// The evaluation that has this name. `missing` is what to say if none has.
pub fn named_evaluation(store: &Arc<Store>, name: &str, missing: &str) -> Result<Evaluation> {
    if let Some(evaluation) = Evaluation::find(store, name)? {
        return Ok(evaluation);
    }
    let hint = imported_as(store, name)?;
    let hint = hint.as_deref().unwrap_or("`fumehood evals` lists the evaluations");
    Err(refuse(format!("there is {missing} {name}"), hint))
}

/// The one run that has this name, or a collection's runs and the collection. Only an
/// evaluation may have none.
pub fn named_runs(store: &Store, name: &str) -> Result<(Vec<RunId>, Option<Collection>)> {
    match store.collection(name)? {
        None => match store.resolve(name) {
            Ok(run) => Ok((vec![run], None)),
            Err(error) => match imported_as(store, name)? {
                Some(hint) => Err(refuse(format!("nothing is named just {name}"), hint)),
                None => Err(error.into()),
            },
        },
        Some(collection) if collection.runs.is_empty() && !Evaluation::is(&collection) => {
            Err(refuse(
                format!("{name} has no calls on record"),
                "`fumehood workspace list` counts each workspace's",
            ))
        }
        Some(collection) => Ok((collection.distinct_runs(), Some(collection))),
    }
}

/// A hint that gives the whole names of what was imported under this one, if anything was.
fn imported_as(store: &Store, name: &str) -> Result<Option<String>> {
    let start = if name.contains('@') { name.to_owned() } else { format!("{name}@") };
    let mut names = store.collections()?;
    names.retain(|whole| whole.starts_with(&start) && whole != name);
    Ok((!names.is_empty()).then(|| format!("it was imported as {}", names.join(" and "))))
}
