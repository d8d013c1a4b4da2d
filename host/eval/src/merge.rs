//! Joining the shards of an evaluation.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use fumehood_record::Store;
use fumehood_runtime::Result;

use crate::documents::{PLAN, TRIAL};
use crate::journal::Journal;
use crate::{Evaluation, refuse};

impl Evaluation {
    /// A new evaluation with the trials of some in the store that have the same agent, tasks and seed.
    pub fn merge(store: &Arc<Store>, shards: &[Self], name: &str) -> Result<Self> {
        let hint = "merge the shards of one `fumehood eval --shard` command";
        let first = shards.first().ok_or_else(|| refuse("there is nothing to merge", hint))?;
        let is_withheld = |shard: &&Self| shard.tasks.iter().any(|task| shard.is_withheld(task));
        if let Some(shard) = shards.iter().find(is_withheld) {
            let message = format!("{} lacks its hidden files and checks", shard.name());
            return Err(refuse(message, "export it with --include-hidden"));
        }
        let mut trials = HashMap::new();
        for shard in shards {
            let (own, theirs) = (&first.plan, &shard.plan);
            let parts = [
                ("agents", own.system == theirs.system),
                ("tasks", own.tasks == theirs.tasks),
                ("seeds", own.seed == theirs.seed),
                ("numbers of trials", (own.trials, &own.fewer) == (theirs.trials, &theirs.fewer)),
                ("versions", (&own.fumehood, &own.engine) == (&theirs.fumehood, &theirs.engine)),
            ];
            if let Some((part, _)) = parts.iter().find(|(_, same)| !same) {
                let message =
                    format!("{} and {} have different {part}", first.name(), shard.name());
                return Err(refuse(message, hint));
            }
            // To choose between two results of a trial would be to pick a score.
            for (&(place, trial), entry) in &shard.trials {
                if trials
                    .insert((place, trial), entry.document)
                    .is_some_and(|one| one != entry.document)
                {
                    let task = &shard.tasks[place].id;
                    return Err(refuse(format!("trial {trial} of {task} was run twice"), hint));
                }
            }
        }

        let journal = Journal::require(store, name)?;
        if journal.read()?.is_some() {
            return Err(refuse(format!("the evaluation {name} exists"), "give another --name"));
        }
        let (counted, mut seen): (HashSet<_>, _) = (trials.into_values().collect(), HashSet::new());
        let documents = shards.iter().flat_map(|shard| &shard.collection.documents);
        let documents = documents
            .filter(|one| one.kind != PLAN && (one.kind != TRIAL || counted.contains(&one.content)))
            .filter(|one| seen.insert(*one));
        let runs = shards.iter().flat_map(|shard| &shard.collection.runs);
        let mut plan = first.plan.clone();
        for shard in shards {
            plan.started = plan.started.min(shard.plan.started.clone());
            plan.systems_tried = plan.systems_tried.max(shard.plan.systems_tried);
            plan.rescored = plan.rescored.max(shard.plan.rescored);
        }
        journal.adopt(&Vec::from_iter(runs.copied()), &Vec::from_iter(documents.cloned()))?;
        journal.add_plan(&plan, Path::new(""))?;
        journal.read()?.ok_or_else(|| refuse(format!("{name} was forgotten"), "merge it again"))
    }
}
