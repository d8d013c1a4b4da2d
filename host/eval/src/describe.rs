//! An evaluation as reports take it: its trials, and all that travels with them.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_record::{BlobId, Store};
use fumehood_report::{self as report, Layer, Settings};
use fumehood_runtime::Result;
use serde_json::{Value, json};

use crate::documents::{Budget, EVALUATION, Key, System, Task, encode, forged};
use crate::evaluation::systems_tried;
use crate::run::{cores, in_parallel};
use crate::withhold::withhold;
use crate::{Evaluation, Place};

/// How an evaluation is read for a report. By default nothing that its tasks hide is in it.
#[derive(Default)]
pub struct Reading<'a> {
    /// Where to look for other systems that were tried on its tasks.
    pub store: Option<&'a Store>,
    /// Where it is, for the commands that replay it.
    pub place: Place,
    /// Whether to keep what checks say of hidden answers and cases, and a reference solution's message.
    pub include_hidden: bool,
}

impl Evaluation {
    /// Derives every trial from its runs, and refuses one whose evidence they contradict.
    pub fn to_report(&self, reading: &Reading<'_>) -> Result<report::Evaluation> {
        let (plan, name) = (&self.plan, self.name());
        let keys: Vec<_> = self.trials.keys().copied().collect();
        let scored = in_parallel(&keys, cores(), |&(place, trial)| {
            let task = &self.tasks[place];
            let mut scored = self.verify((place, trial))?.map_err(|why| {
                forged(format!("trial {trial} of {} in {name} is not borne out: {why}", task.id))
            })?;
            if task.secret && !reading.include_hidden {
                withhold(&mut scored.trial, &plan.system);
            }
            Ok(scored)
        })?;
        let models: BTreeSet<String> = scored.iter().filter_map(|one| one.model.clone()).collect();
        let mut tasks = BTreeMap::new();
        for (task, reference) in self.tasks.iter().zip(&plan.tasks) {
            tasks.insert(task.id.clone(), describe(task, reference.digest, self.key(task)?));
        }
        let documents: Vec<_> = self.trials.values().map(|entry| entry.document).collect();
        let tried = reading.store.map(|store| systems_tried(store, plan)).transpose()?;
        let hides = self.tasks.iter().any(|task| task.secret);
        let commands =
            |place: &Place| [vec![plan.command.clone()], place.sharing(name, hides)].concat();
        Ok(report::Evaluation {
            name: name.to_owned(),
            digest: Some(BlobId::of(&encode(&(self.plan_document, documents))).to_string()),
            environment: Some(self.environment().to_string()),
            started: Some(plan.started.clone()),
            finished: self.finished().map(crate::time),
            claim: plan.claim.clone(),
            tasks,
            exclusions: plan.exclusions.clone(),
            planned: Some(self.summary().planned),
            systems_tried: Some(tried.unwrap_or(plan.systems_tried)),
            limitations: self.limitations(models.len()),
            settings: self.settings(models),
            commands: commands(&Place::default()),
            commands_here: Some(commands(&reading.place)),
            program: Some(reading.place.program_for_a_run()),
            trials: scored.into_iter().map(|one| one.trial).collect(),
        })
    }

    /// When the last of its trials' runs ended, in microseconds since 1970. A run that a later
    /// evaluation made again has that one's receipt too.
    fn finished(&self) -> Option<u64> {
        let name = self.name().split('@').next();
        let last_runs = self.trials.values().filter_map(|entry| {
            entry.runs.iter().rev().find_map(|run| self.source.receipts(*run).ok())
        });
        let own = last_runs
            .flatten()
            .filter(|receipt| receipt.labels.get(EVALUATION).map(String::as_str) == name);
        own.map(|receipt| receipt.started_us.saturating_add(receipt.wall_us)).max()
    }

    fn environment(&self) -> BlobId {
        let tools = self.tasks.iter().flat_map(|task| task.conditions.tools.values());
        let tools: BTreeSet<_> = tools.map(|table| table["guest"].as_str()).collect();
        let checks = self.tasks.iter().flat_map(|task| &task.checks);
        let verifiers: BTreeSet<_> = checks.map(|check| &check.verifier).collect();
        let agent = match &self.plan.system {
            System::Loop { guest, .. } => Some(guest),
            _ => None,
        };
        BlobId::of(&encode(&(&self.plan.fumehood, &self.plan.engine, agent, tools, verifiers)))
    }

    fn settings(&self, revisions: BTreeSet<String>) -> Settings {
        let mut settings = Settings::new();
        let mut set = |layer, name: &str, value: Value| {
            settings.entry(layer).or_default().insert(name.to_owned(), value);
        };
        match &self.plan.system {
            System::Loop { guest, input, seeded } => {
                let model = self.plan.system.label();
                let (provider, id) = model.split_once('/').unwrap_or(("", model));
                set(Layer::Model, "provider", provider.into());
                set(Layer::Model, "id", id.into());
                set(Layer::Model, "seeded", (*seeded).into());
                set(Layer::Scaffold, "agent", format!("loop@{guest}").into());
                set(Layer::Scaffold, "system", "".into());
                for (name, value) in input.iter().filter(|(name, _)| *name != "model") {
                    match (name.as_str(), value) {
                        ("sampling", Value::Object(members)) => {
                            members
                                .iter()
                                .for_each(|(name, one)| set(Layer::Model, name, one.clone()));
                        }
                        ("base_url" | "protocol" | "prices", _) => {
                            set(Layer::Model, name, value.clone())
                        }
                        _ => set(Layer::Scaffold, name, value.clone()),
                    }
                }
            }
            System::Command(command) => set(Layer::Scaffold, "agent", command.as_str().into()),
            System::Completions { file, digest, .. } => {
                set(Layer::Model, "replies", format!("{file}@{digest}").into());
                set(Layer::Scaffold, "agent", "replies from a file".into());
            }
            System::Solution => set(Layer::Scaffold, "agent", "the reference solution".into()),
        }
        if !revisions.is_empty() {
            set(Layer::Model, "revision", Vec::from_iter(revisions).join(", ").into());
        }
        set(Layer::Environment, "fumehood", self.plan.fumehood.as_str().into());
        set(Layer::Environment, "engine", self.plan.engine.as_str().into());
        set(Layer::Environment, "seed", self.plan.seed.into());
        settings
    }

    fn limitations(&self, revisions: usize) -> Vec<String> {
        let withheld = self.tasks.iter().filter(|task| self.is_withheld(task)).count();
        let retried = self.trials.values().filter(|entry| entry.retried > 0).count();
        let rescored = self.plan.rescored;
        let all = [
            (
                matches!(self.plan.system, System::Command(_)),
                "The agent's own process ran outside the sandbox. Only its tool calls were confined and \
                 recorded, and its tokens, turns and cost are its own word."
                    .to_owned(),
            ),
            (
                matches!(self.plan.system, System::Completions { .. }),
                "The replies were read from a file. Nothing shows who wrote them, what the \
                 prompts were, or what they cost."
                    .to_owned(),
            ),
            (
                withheld > 0,
                format!(
                    "The hidden files and checks of {withheld} of the tasks were withheld from the \
                     bundle, so their verdicts are the sender's word."
                ),
            ),
            (retried > 0, format!("{retried} of the trials replaced an infrastructure failure.")),
            (rescored > 0, format!("The checks were changed after trials had run ({rescored}×).")),
            (revisions > 1, format!("The replies came from {revisions} revisions of the model.")),
        ];
        all.into_iter().filter_map(|(holds, text)| holds.then_some(text)).collect()
    }
}

fn describe(task: &Task, digest: BlobId, key: Option<Key>) -> report::Task {
    let (about, conditions) = (task.about.clone(), &task.conditions);
    let Budget { tokens, turns, calls, fuel, time_us, cost } = conditions.budget;
    let asked = BlobId::of(&encode(&(&task.instruction, &conditions.formats, task.inputs)));
    let fixtures = conditions.fixtures.as_ref();
    let fixtures = fixtures.map(|(digest, date)| json!({"digest": digest, "captured": date}));
    let check = |(index, check): (usize, &crate::documents::Check)| {
        // An answer is in a check's input and its hidden files, so only their digest is given.
        let own = key.as_ref().map(|key| BlobId::of(&encode(&(key.checks.get(index), key.hidden))));
        (check.name.clone(), json!({"role": check.role, "verifier": check.verifier, "digest": own}))
    };
    let mounts =
        conditions.mounts.iter().map(|(path, digest)| (format!("mount {path}"), json!(digest)));
    let named = |all: Vec<(&str, Value)>| {
        let stated = all.into_iter().filter(|(_, value)| !value.is_null());
        stated.map(|(name, value)| (name.to_owned(), value)).collect()
    };
    let budget = named(vec![
        ("tokens", json!(tokens)),
        ("turns", json!(turns)),
        ("calls", json!(calls)),
        ("fuel", json!(fuel)),
        ("seconds", json!(time_us as f64 / 1e6)),
        ("cost", json!(cost)),
    ]);
    let settings = [
        (Layer::Tools, conditions.tools.clone().into_iter().chain(mounts).collect()),
        (
            Layer::Environment,
            named(vec![("instruction and inputs", json!(asked)), ("fixtures", json!(fixtures))]),
        ),
        (Layer::Budget, budget),
        (Layer::Evaluator, task.checks.iter().enumerate().map(check).collect()),
    ];
    report::Task {
        version: about.version,
        digest: Some(digest.to_string()),
        objective: about.objective,
        not_tested: about.not_tested,
        date: about.date,
        overlap: about.overlap,
        settings: settings.into(),
    }
}
