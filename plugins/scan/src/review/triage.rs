//! Merges findings into the queue, and records decisions in it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fumehood_sdk::{Result, bail, ensure, output};

use super::queue::{Item, Queue, Status};
use super::{merge, read_logs, sources};
use crate::Triage;
use crate::files::write_json;
use crate::problem::Problem;

/// The queue, and counts of the findings in it.
#[output]
pub struct Report {
    /// Unconfirmed findings first, the most serious of them at the top.
    findings: Vec<Item>,
    /// Present findings that the earlier queue did not have.
    new: usize,
    unconfirmed: usize,
    confirmed: usize,
    false_positives: usize,
    /// Decided findings that are no longer reported.
    absent: usize,
    /// Results that repeat another's finding.
    duplicates: usize,
    /// Results that are suppressed, or claim no fault.
    ignored: usize,
    /// Runs that did not finish.
    unfinished: Vec<Problem>,
    /// The file that was written.
    queue: String,
}

pub(crate) fn run(input: &Triage) -> Result<Report> {
    ensure!(
        !input.sarif.is_empty() || input.queue.is_some(),
        "there is nothing to triage; give `sarif`, `queue` or both"
    );
    let mut queue = Queue::read(input.queue.as_deref())?;
    let mut logs = read_logs(&input.sarif)??;
    let (mut new, mut duplicates) = (0, 0);
    if !input.sarif.is_empty() {
        sources::resolve(&mut logs.alerts, input.source.as_deref(), &input.roots, queue.files())?;
        let count = logs.alerts.len();
        let items = merge::merge(logs.alerts);
        duplicates = count - items.len();
        new = queue.update(items);
    }
    decide(&mut queue, input)?;
    queue.findings.sort_by_cached_key(|item| {
        let decided = item.status != Status::Unconfirmed;
        (
            !item.present,
            decided,
            Reverse(item.level),
            item.file.clone(),
            item.line,
            item.fingerprint.clone(),
        )
    });
    let path = input.write.as_deref().unwrap_or("/out/queue.json").to_owned();
    write_json(&path, &queue)?;

    let findings = queue.findings;
    let count = |status| findings.iter().filter(|i| i.present && i.status == status).count();
    Ok(Report {
        new,
        unconfirmed: count(Status::Unconfirmed),
        confirmed: count(Status::Confirmed),
        false_positives: count(Status::FalsePositive),
        absent: findings.iter().filter(|item| !item.present).count(),
        duplicates,
        ignored: logs.ignored,
        unfinished: logs.unfinished,
        queue: path,
        findings,
    })
}

fn decide(queue: &mut Queue, input: &Triage) -> Result<()> {
    let mut decisions = BTreeMap::new();
    for (list, status) in
        [(&input.confirm, Status::Confirmed), (&input.dismiss, Status::FalsePositive)]
    {
        for fingerprint in list {
            let other = decisions.insert(fingerprint, status).filter(|other| *other != status);
            ensure!(other.is_none(), "{fingerprint} is both confirmed and dismissed; choose one");
        }
    }
    let named = input.by.as_ref().is_some_and(|by| !by.trim().is_empty());
    ensure!(named || decisions.is_empty(), "a decision needs `by`: the person who made it");
    for item in &mut queue.findings {
        if let Some(status) = decisions.remove(&item.fingerprint) {
            (item.status, item.by, item.note) = (status, input.by.clone(), input.note.clone());
        }
    }
    match decisions.into_keys().next() {
        Some(unknown) => bail!("no finding in the queue has the fingerprint {unknown}"),
        None => Ok(()),
    }
}
