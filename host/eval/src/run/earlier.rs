//! Going on with an evaluation that an earlier release began. Its later trials must meet the agent, the
//! tools and the checks that its first ones met, so the built-in plugins come from its own runs.

use std::collections::HashMap;

use fumehood_record::Source;
use fumehood_runtime::{Guest, Result, Runtime};

use super::Job;
use crate::Evaluation;

impl Job {
    /// The built-in plugins as an evaluation's runs had them, if another release began it.
    pub(crate) fn plugins_of_earlier_release(&self, evaluation: &Evaluation) -> Result<Vec<Guest>> {
        let plan = &evaluation.plan;
        if plan.fumehood == env!("CARGO_PKG_VERSION") && plan.engine == Runtime::engine() {
            return Ok(Vec::new());
        }
        let mut found = HashMap::new();
        // The latest come first, since `rescore` may have changed a check.
        let mut runs = evaluation.collection.runs.clone();
        runs.reverse();
        for run in self.store.with_descendants(&runs)? {
            // An imported receipt's name for its guest is only its sender's word.
            let executions = self.store.executions(run)?.into_iter();
            for name in
                executions.filter(|one| one.imported_us.is_none()).map(|one| one.receipt.guest)
            {
                if Guest::is_built_in(&name) && !found.contains_key(&name) {
                    let bytes = self.store.blob(self.store.record(run)?.request.guest)?.to_vec()?;
                    found.insert(name.clone(), Guest::from_bytes(&name, bytes)?);
                }
            }
        }
        Ok(found.into_values().collect())
    }
}
