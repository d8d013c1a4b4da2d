//! Pairs trials, and finds where the traces of a pair part.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Evaluation, Event, Speaker, Trial, words};

/// The same attempt at the same task, in A and in B.
#[derive(Debug)]
pub(crate) struct Pair<'a> {
    pub(crate) indexes: [usize; 2],
    pub(crate) trials: [&'a Trial; 2],
}

/// A trial of one side.
#[derive(Debug, Serialize)]
pub(crate) struct Listed<'a> {
    #[serde(skip)]
    pub(crate) index: usize,
    pub(crate) task_id: &'a str,
    pub(crate) trial: Option<u64>,
    pub(crate) result: &'static str,
}

#[derive(Debug, Serialize)]
pub(crate) struct Discordant<'a> {
    /// In A.
    #[serde(skip)]
    pub(crate) index: usize,
    pub(crate) task_id: &'a str,
    pub(crate) trial: Option<u64>,
    pub(crate) a: &'static str,
    pub(crate) b: &'static str,
    pub(crate) first_difference: Option<Parting>,
}

/// The first step at which two traces differ.
#[derive(Debug, Serialize)]
pub(crate) struct Parting {
    pub(crate) step: usize,
    pub(crate) kind: &'static str,
    pub(crate) a: String,
    pub(crate) b: String,
}

/// The pairs, and what is left over on each side.
#[derive(Default)]
pub(super) struct Pairing<'a> {
    pub(super) pairs: Vec<Pair<'a>>,
    pub(super) tasks: [Vec<&'a str>; 2],
    pub(super) trials: [Vec<Listed<'a>>; 2],
}

impl<'a> Listed<'a> {
    pub(super) fn new((index, trial): (usize, &'a Trial)) -> Self {
        Self { index, task_id: &trial.task_id, trial: trial.trial, result: trial.result() }
    }
}

impl<'a> Pairing<'a> {
    /// A task's trials are paired by number, or in their order if any lacks one.
    pub(super) fn of(sides: [&'a Evaluation; 2]) -> Self {
        let mut tasks = BTreeMap::<&str, [Vec<(usize, &Trial)>; 2]>::new();
        for (side, evaluation) in sides.into_iter().enumerate() {
            for (index, trial) in evaluation.trials.iter().enumerate() {
                tasks.entry(&trial.task_id).or_default()[side].push((index, trial));
            }
        }
        let mut pairing = Self::default();
        for (task, trials) in tasks {
            let numbered = trials.iter().flatten().all(|(_, trial)| trial.trial.is_some());
            let key = |position: usize, trial: &Trial| {
                trial.trial.filter(|_| numbered).unwrap_or(position as u64)
            };
            let mut positions = [0, 0];
            loop {
                let next = [0, 1].map(|side| trials[side].get(positions[side]).copied());
                let keys = [0, 1].map(|side| next[side].map(|(_, t)| key(positions[side], t)));
                let Some(least) = keys.into_iter().flatten().min() else { break };
                let taken = [0, 1].map(|side| next[side].filter(|_| keys[side] == Some(least)));
                if let [Some((i, a)), Some((j, b))] = taken {
                    pairing.pairs.push(Pair { indexes: [i, j], trials: [a, b] });
                }
                for side in 0..2 {
                    let alone = taken[side].filter(|_| taken[1 - side].is_none());
                    pairing.trials[side].extend(alone.map(Listed::new));
                    positions[side] += usize::from(taken[side].is_some());
                }
            }
            for side in (0..2).filter(|side| trials[1 - side].is_empty()) {
                pairing.tasks[side].push(task);
            }
        }
        pairing
    }
}

impl Pair<'_> {
    pub(crate) fn passed(&self) -> [bool; 2] {
        self.trials.map(|trial| trial.verifier_passed)
    }

    /// None if either has no trace, and then none again if the traces are the same.
    pub(crate) fn parting(&self) -> Option<Option<Parting>> {
        let [a, b] = [self.trials[0].trace.as_ref()?, self.trials[1].trace.as_ref()?];
        let steps = a.steps.len().max(b.steps.len());
        let in_steps = (0..steps).find_map(|step| {
            let events = [a, b].map(|trace| trace.steps.get(step).map(|step| &step.event));
            let kind = difference(events)?;
            let [a, b] = match (kind, events) {
                ("tool result", [Some(Event::Call(a)), Some(Event::Call(b))]) => {
                    [a, b].map(|call| format!("{} returned {}", call.tool, call.output))
                }
                _ => events.map(|event| event.map_or("the end".into(), words::event)),
            };
            Some(Parting::new(step, kind, &a, &b))
        });
        Some(in_steps.or_else(|| {
            let [a, b] = [a, b].map(|trace| trace.answer.as_deref().unwrap_or_default());
            (a != b).then(|| Parting::new(steps, "final answer", a, b))
        }))
    }
}

impl Parting {
    fn new(step: usize, kind: &'static str, a: &str, b: &str) -> Self {
        let [a, b] = words::where_they_differ(a, b);
        Self { step, kind, a, b }
    }
}

/// What kind of difference there is between two events. Run ids and budgets do not count.
fn difference(events: [Option<&Event>; 2]) -> Option<&'static str> {
    Some(match events {
        [a, b] if a == b => return None,
        [Some(Event::Call(a)), Some(Event::Call(b))] => match () {
            () if a.tool != b.tool => "choice of tool",
            () if a.plain_input() != b.plain_input() => "tool input",
            () if (&a.outcome, &a.output) != (&b.outcome, &b.output) => "tool result",
            () => return None,
        },
        [Some(Event::Message { from, .. }), Some(Event::Message { from: other, .. })]
            if from == other =>
        {
            match from {
                Speaker::System | Speaker::User => "prompt",
                Speaker::Assistant => "agent's message",
                Speaker::Human => "intervention",
            }
        }
        [Some(_), Some(_)] => "kind of step",
        _ => "one stopped",
    })
}

/// The discordant pairs, losses first, and the count of all pairs by where they part.
pub(super) fn divergences<'a>(
    pairs: &[Pair<'a>],
) -> (Vec<Discordant<'a>>, BTreeMap<&'static str, usize>) {
    let (mut discordant, mut kinds) = (Vec::new(), BTreeMap::new());
    for pair in pairs {
        let ([a, b], parting) = (pair.trials, pair.parting());
        if let Some(parting) = &parting {
            *kinds.entry(parting.as_ref().map_or("none", |parting| parting.kind)).or_default() += 1;
        }
        if a.verifier_passed != b.verifier_passed {
            discordant.push(Discordant {
                index: pair.indexes[0],
                task_id: &a.task_id,
                trial: a.trial.or(b.trial),
                a: a.result(),
                b: b.result(),
                first_difference: parting.flatten(),
            });
        }
    }
    discordant.sort_by_key(|pair| pair.a != "pass");
    (discordant, kinds)
}
