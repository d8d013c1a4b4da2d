//! Compares findings with what is known, and gives the verdict.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::{Finding, Result, Verdict, ensure, output};

use super::known::{self, Known};
use super::matching::Matcher;
use super::queue::{Item, Queue, Status};
use super::{merge, read_logs, sources};
use crate::Score;
use crate::problem::Problem;

const MOST_TOLERANCE: usize = 100;
const MOST_SHOWN: usize = 100;

#[output]
#[derive(Default)]
struct Details {
    /// How many vulnerabilities are known.
    known: usize,
    recall: Option<f64>,
    /// The ids of those that were found, and of those that were not.
    found: Vec<String>,
    missed: Vec<String>,
    false_positives: Vec<Item>,
    /// New findings that a person has confirmed, and those that nobody has decided on.
    confirmed: Vec<Item>,
    unconfirmed: Vec<Item>,
    /// The share of findings that are true, if every unconfirmed one is false and if every one is true.
    precision: Option<[f64; 2]>,
    duplicates: usize,
    ignored: usize,
    unfinished: Vec<Problem>,
}

pub(crate) fn run(input: &Score) -> Result<Verdict> {
    let min_recall = input.min_recall.unwrap_or(1.0);
    ensure!((0.0..=1.0).contains(&min_recall), "`min_recall` is from 0 to 1, not {min_recall}");
    ensure!(input.tolerance <= MOST_TOLERANCE, "`tolerance` is at most {MOST_TOLERANCE} lines");
    let known = known::read(&input.known)?;
    let mut queue = Queue::read(input.queue.as_deref())?;
    let mut logs = match read_logs(std::slice::from_ref(&input.sarif))? {
        Ok(logs) => logs,
        Err(problem) => {
            let finding =
                Finding::new(&problem.reason).at(&problem.file, problem.line.unwrap_or(1));
            return Ok(Verdict::fail(problem.to_string()).score(0.0).finding(finding));
        }
    };
    let files = known.iter().filter_map(|known| known.file.as_deref()).chain(queue.files());
    sources::resolve(&mut logs.alerts, input.source.as_deref(), &input.roots, files)?;
    let results = logs.alerts.len();
    queue.update(merge::merge(logs.alerts));
    queue.findings.retain(|item| item.present);

    let mut details = compare(queue.findings, &known, input);
    let distinct =
        details.true_findings() + details.false_positives.len() + details.unconfirmed.len();
    details.duplicates = results.saturating_sub(distinct);
    (details.ignored, details.unfinished) = (logs.ignored, logs.unfinished);
    let share = |count: usize| count as f64 / distinct as f64;
    let least = details.true_findings();
    details.precision =
        (distinct > 0).then(|| [share(least), share(least + details.unconfirmed.len())]);
    Ok(verdict(details, &known, input, min_recall))
}

impl Details {
    fn true_findings(&self) -> usize {
        self.found.len() + self.confirmed.len()
    }
}

fn compare(mut items: Vec<Item>, known: &[Known], input: &Score) -> Details {
    let (mut matcher, mut details) = (Matcher::new(known, input), Details::default());
    // A finding that states its weakness has first choice.
    items.sort_by_key(|item| item.cwe.is_empty());
    for item in items {
        match (matcher.claim(&item), item.status) {
            (Some(known), _) if !known.safe => {}
            (_, Status::Confirmed) => details.confirmed.push(item),
            (None, Status::Unconfirmed) if !input.exhaustive => details.unconfirmed.push(item),
            _ => details.false_positives.push(item),
        }
    }
    for (index, known) in known.iter().enumerate().filter(|(_, known)| !known.safe) {
        let list = if matcher.is_claimed(index) { &mut details.found } else { &mut details.missed };
        list.push(known.id.clone());
        details.known += 1;
    }
    details.recall = (details.known > 0).then(|| details.found.len() as f64 / details.known as f64);
    details
}

fn verdict(details: Details, known: &[Known], input: &Score, min_recall: f64) -> Verdict {
    let (wrong, open) = (details.false_positives.len(), details.unconfirmed.len());
    let mut summary = format!(
        "found {} of {} known; false positives: {wrong}; new: {} confirmed, {open} unconfirmed",
        details.found.len(),
        details.known,
        details.confirmed.len(),
    );
    let files: BTreeSet<_> = known.iter().filter_map(|known| known.file.as_ref()).collect();
    let mut strays = details.unconfirmed.iter().filter_map(|item| item.file.as_ref());
    if details.found.is_empty() && open > 0 && !strays.any(|file| files.contains(file)) {
        summary += "; no finding is in a known file, so check `roots` or `source`";
    }
    let too_few = details.recall.is_some_and(|recall| recall < min_recall);
    let mut verdict = if too_few || wrong > input.max_false_positives {
        Verdict::fail(summary)
    } else if details.known == 0 {
        Verdict::undecided(summary + "; no vulnerability is known, so there is nothing to find")
    } else if let Some(problem) = details.unfinished.first() {
        Verdict::undecided(format!("{summary}; {problem}"))
    } else if open > input.max_unconfirmed {
        Verdict::undecided(summary + "; decide on the new findings with `triage`")
    } else {
        Verdict::pass(summary)
    };
    if details.known > 0 {
        let noise = wrong + open.saturating_sub(input.max_unconfirmed);
        verdict = verdict.score(details.found.len() as f64 / (details.known + noise) as f64);
    }

    let by_id: BTreeMap<_, _> = known.iter().map(|known| (&known.id, known)).collect();
    let missed = details.missed.iter().map(|id| {
        placed(format!("missed {id}"), &by_id[id].file, by_id[id].lines.map(|(line, _)| line))
    });
    let listed =
        [("false positive", &details.false_positives), ("unconfirmed", &details.unconfirmed)];
    let others = listed.into_iter().flat_map(|(what, items)| {
        items.iter().map(move |i| placed(format!("{what} {}", i.fingerprint), &i.file, i.line))
    });
    missed.chain(others).take(MOST_SHOWN).fold(verdict, Verdict::finding).details(&details)
}

fn placed(message: String, file: &Option<String>, line: Option<usize>) -> Finding {
    let mut finding = Finding::new(message);
    (finding.file, finding.line) = (file.clone(), line);
    finding
}
