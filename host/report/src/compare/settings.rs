//! Which pinned settings differ.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::evaluation::flat;
use crate::{Evaluation, Layer, Settings};

#[derive(Debug, Serialize)]
pub(crate) struct Changed<'a> {
    pub(crate) layer: Layer,
    pub(crate) name: &'a str,
    /// For a setting of tasks, the values are the first task's.
    pub(crate) a: Option<&'a Value>,
    pub(crate) b: Option<&'a Value>,
    /// The tasks in which it differs. Empty for a setting of the whole evaluation.
    pub(crate) tasks: Vec<&'a str>,
}

/// The settings that differ, and the tasks whose digests do. A file of trials pins nothing, so
/// nothing is known to differ from it.
pub(super) fn changed<'a>(
    a: &'a Evaluation,
    b: &'a Evaluation,
) -> (Vec<Changed<'a>>, Vec<&'a str>) {
    let (mut of_tasks, mut revised) = (BTreeMap::new(), Vec::new());
    for (id, task) in &a.tasks {
        let Some(other) = b.tasks.get(id) else { continue };
        for changed in differences(&task.settings, &other.settings) {
            of_tasks.entry((changed.layer, changed.name)).or_insert(changed).tasks.push(id);
        }
        if (&task.digest, &task.version) != (&other.digest, &other.version) {
            revised.push(id.as_str());
        }
    }
    let pinned = !a.settings.is_empty() && !b.settings.is_empty();
    let own = differences(&a.settings, &b.settings).filter(|_| pinned);
    let mut all: Vec<_> = own.chain(of_tasks.into_values()).collect();
    all.sort_by_key(|changed| changed.layer);
    (all, revised)
}

fn differences<'a>(a: &'a Settings, b: &'a Settings) -> impl Iterator<Item = Changed<'a>> {
    let mut both = BTreeMap::<_, [Option<&Value>; 2]>::new();
    for (side, settings) in [a, b].into_iter().enumerate() {
        for (key, value) in flat(settings).filter(|(_, value)| !value.is_null()) {
            both.entry(key).or_default()[side] = Some(value);
        }
    }
    (both.into_iter().filter(|(_, [a, b])| a != b)).map(|((layer, name), [a, b])| Changed {
        layer,
        name,
        a,
        b,
        tasks: Vec::new(),
    })
}
