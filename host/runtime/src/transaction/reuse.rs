//! Finding a stored run that a call would only repeat.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::SystemTime;

use fumehood_machine::World;
use fumehood_machine::profile::MAX_RECORD;
use fumehood_record::{
    Action, Answer, Blob, BlobRef, Budget, Called, Outcome, Receipt, Record, Request, RunId,
    Source, Store,
};

use super::call_tree::{CallTree, Prepared};
use crate::live::Live;
use crate::watch::StopSignal;
use crate::{Call, Result, Run, Watch};

/// How many of a request's newest records are tried.
const TRIED: u32 = 32;
/// The labels of calls that an agent made, which a person may have had to approve.
const SERVED: [&str; 2] = ["workspace", "evaluation"];

/// Stages a run that was executed here, that fits the call's budgets, and whose observations still hold.
pub(super) fn find(
    tree: &Arc<CallTree>,
    call: &Call,
    watch: &Arc<dyn Watch>,
) -> Result<Option<Run>> {
    let stop = StopSignal::after(call.budget.timeout(), Arc::clone(watch));
    let store = &tree.staged.store;
    let mut search = Search { tree, store, stop, calls_left: 0, children: Vec::new() };
    let mut today = search.today(call)?;
    for record in store.records_of(&today.request, TRIED)? {
        search.calls_left = call.toolbox.allowance().most_children();
        search.children.clear();
        let Some(receipt) = search.confirm(call, &mut today, &record, false) else { continue };
        // One with a blob that is damaged, or that gc has just removed, is executed again.
        let Ok(mut run) = search.stage(call, record, receipt) else { continue };
        let mounts = today.world.mounts;
        run.reused = true;
        run.hidden = mounts.hidden(&run.record.result.events);
        run.receipt.started_us =
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        run.receipt.guest.clone_from(&call.guest.name);
        run.receipt.labels.clone_from(&call.labels);
        run.receipt.labels.insert("reused".to_owned(), "true".to_owned());
        tree.staged.staging().add_run(run.record.clone(), run.receipt.clone(), mounts.origin);
        return Ok(Some(run));
    }
    Ok(None)
}

struct Search<'a> {
    tree: &'a Arc<CallTree>,
    store: &'a Store,
    stop: StopSignal,
    calls_left: u64,
    /// The descendants of the record that is being tried, each before the run that called it.
    children: Vec<Child>,
}

/// A stored run that another called.
struct Child {
    record: Record,
    receipt: Receipt,
    guest: Blob,
}

/// What a call asks, and the world that it would meet.
struct Today {
    request: Request,
    world: Live,
    /// The files that have been read from it, so that none is read twice.
    read: BTreeMap<String, Option<Answer<BlobRef>>>,
}

impl Search<'_> {
    fn today(&self, call: &Call) -> Result<Today> {
        let Prepared { request, mut world, .. } = self.tree.prepare(call, 0, self.stop.clone())?;
        world.begin(self.stop.clone(), None);
        Ok(Today { request, world, read: BTreeMap::new() })
    }

    /// The receipt by which a record may stand for a call. Any doubt is a no.
    fn confirm(
        &mut self,
        call: &Call,
        today: &mut Today,
        record: &Record,
        child: bool,
    ) -> Option<Receipt> {
        let seen = &record.observed;
        let outside = !seen.exchanges.is_empty()
            || !seen.unloadable.is_empty()
            || seen.stdin.is_some()
            || seen.stdin_ended;
        if outside || record.request != today.request {
            return None;
        }
        let executions = self.store.executions(record.id()).ok()?.into_iter().rev();
        let own = executions.filter(|one| one.imported_us.is_none() && one.child == child);
        let mut receipts = own.map(|execution| execution.receipt);
        let receipt = receipts.find(|receipt| fits(record, receipt, call.budget))?;
        let holds = today.agrees(record)
            && seen.calls.iter().all(|called| match called {
                Called::Run(run) => self.confirm_child(call, *run).is_some(),
                Called::Refused(_) => false,
            });
        holds.then_some(receipt)
    }

    fn confirm_child(&mut self, parent: &Call, run: RunId) -> Option<()> {
        self.calls_left = self.calls_left.checked_sub(1)?;
        let record = self.store.record(run).ok()?;
        let input = record.request.input.map(|input| self.store.text(Some(input)));
        let input = input.transpose().ok()?;
        let mut confirmed = None;
        // The child may have come from any table of its guest, so each of them must agree.
        let tables = parent.toolbox.granted().map(|(_, table)| table);
        for table in tables.filter(|table| table.guest.reference() == record.request.guest) {
            let description = self.tree.runtime.describe(&table.guest, Arc::new(())).ok()?;
            let mut call =
                Call::of_table(&parent.toolbox, table, &description, parent.limits, parent.budget);
            call.tool.clone_from(&record.request.tool);
            call.args.clone_from(&record.request.args);
            call.seed = record.request.seed;
            call.clock = record.request.clock;
            call.input.clone_from(&input);
            let mut today = self.today(&call).ok()?;
            confirmed = Some((self.confirm(&call, &mut today, &record, true)?, call.guest.blob));
        }
        let (receipt, guest) = confirmed?;
        self.children.push(Child { record, receipt, guest });
        Some(())
    }

    /// Stages a record's blobs and its descendants, so that its commit needs nothing that gc can remove.
    fn stage(&mut self, call: &Call, record: Record, receipt: Receipt) -> Result<Run> {
        let mut seen = HashSet::new();
        self.children.retain(|child| seen.insert(child.receipt.run));
        for child in &self.children {
            self.stage_blobs(&child.record, &child.guest)?;
        }
        let blobs = self.stage_blobs(&record, &call.guest.blob)?;
        let input = record.request.input.map(|input| crate::run::text_of(&blobs, Some(input)));
        let run = Run::executed(record, receipt, input.transpose()?, &blobs)?;
        for child in self.children.drain(..) {
            self.tree.staged.staging().add_child(child.record, child.receipt, true);
        }
        Ok(run)
    }

    fn stage_blobs(&self, record: &Record, guest: &Blob) -> Result<Vec<Blob>> {
        let mut staging = self.tree.staged.staging();
        staging.add(guest.clone());
        let stage = |blob| match staging.blob(blob) {
            Some(staged) => Ok(staged),
            None => Ok(staging.add_stored(self.store.blob(blob)?)?),
        };
        record.blobs().map(stage).collect()
    }
}

impl Today {
    /// Whether it answers each of a record's questions as the record does.
    fn agrees(&mut self, record: &Record) -> bool {
        let (seen, world) = (&record.observed, &mut self.world);
        seen.lookups.iter().all(|(path, then)| world.lookup(path).is_ok_and(|now| now == *then))
            && (seen.listings.iter())
                .all(|(path, then)| world.list(path, MAX_RECORD).is_ok_and(|now| now == *then))
            && (seen.executable.iter())
                .all(|(path, then)| world.is_executable(path).is_ok_and(|now| now == *then))
            && seen.files.iter().all(|(path, then)| {
                let read = || world.read(path, record.request.limits.read).ok().map(digest);
                self.read.entry(path.clone()).or_insert_with(read).as_ref() == Some(then)
            })
    }
}

fn digest(answer: Answer<Blob>) -> Answer<BlobRef> {
    match answer {
        Answer::Found(blob) => Answer::Found(blob.reference()),
        Answer::Unreadable => Answer::Unreadable,
        Answer::TooLarge => Answer::TooLarge,
    }
}

/// Whether an execution shows that the run would end the same way under a budget.
fn fits(record: &Record, receipt: &Receipt, budget: Budget) -> bool {
    // A child or a process that had run out of a smaller stack would not show in the outcome.
    let had_others = record.result.events.iter().any(|event| event.action == Action::Call);
    matches!(record.result.outcome, Outcome::Ok | Outcome::Error | Outcome::Trap)
        && receipt.fuel <= budget.fuel
        && receipt.wall_us <= budget.timeout_us
        && (receipt.budget.stack == budget.stack
            || (receipt.budget.stack < budget.stack && !had_others))
        && !SERVED.iter().any(|label| receipt.labels.contains_key(*label))
}
