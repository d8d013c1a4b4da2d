//! Finding a stored run that a call would only repeat.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use fumehood_record::internal::{Called, Origin, Staging};
use fumehood_record::{
    Answer, Blob, BlobRef, Budget, Outcome, Receipt, Record, Request, RunId, Source, Store,
};

use crate::call::Resolved;
use crate::desk::Holdings;
use crate::host::Leash;
use crate::profile::MAX_RECORD;
use crate::toolbox::Family;
use crate::world::{Live, World};
use crate::{Call, Result, Run, Runtime, Watch, engine};

/// How many of a request's newest records are tried.
const TRIED: u32 = 32;
/// The labels of calls that an agent made, which a person may have had to approve.
const SERVED: [&str; 2] = ["workspace", "evaluation"];

impl Runtime {
    /// A run that was executed here, that fits the call's budgets, and whose observations still hold.
    pub(crate) fn reuse(
        &self,
        store: &Store,
        call: &Call,
        watch: &Arc<dyn Watch>,
    ) -> Result<Option<(Run, Staging)>> {
        call.check_receipt()?;
        let staging = Arc::new(Mutex::new(store.stage()));
        let family = Family::new(self.clone(), staging, self.private(store), call, None);
        let deadline = Instant::now().checked_add(call.budget.timeout());
        let leash = Leash { deadline, watch: Arc::clone(watch) };
        let mut search =
            Search { runtime: self, store, family, leash, calls_left: 0, children: Vec::new() };
        let mut today = search.today(call)?;
        for record in store.records_of(&today.request, TRIED)? {
            search.calls_left = call.toolbox.most_calls();
            search.children.clear();
            let Some(receipt) = search.confirm(call, &mut today, &record, false) else { continue };
            // One with a blob that is damaged, or that gc has just removed, is executed again.
            let Ok(mut run) = search.stage(call, record, receipt) else { continue };
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            (run.reused, run.receipt.started_us) = (true, now.as_micros() as u64);
            run.hidden = today.world.hidden(&run.record);
            run.receipt.guest.clone_from(&call.guest.name);
            run.receipt.labels.clone_from(&call.labels);
            run.receipt.labels.insert("reused".to_owned(), "true".to_owned());
            let mut staging = std::mem::replace(&mut *search.family.staging(), store.stage());
            staging.set_origin(today.origin);
            return Ok(Some((run, staging)));
        }
        Ok(None)
    }
}

struct Search<'a> {
    runtime: &'a Runtime,
    store: &'a Store,
    family: Family,
    leash: Leash,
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
    origin: Option<Origin>,
    world: World,
    /// The files that have been read from it, so that none is read twice.
    read: BTreeMap<String, Option<Answer<BlobRef>>>,
}

impl Search<'_> {
    fn today(&self, call: &Call) -> Result<Today> {
        let description = self.runtime.describe(&call.guest, Arc::clone(&self.leash.watch))?;
        let private = self.family.private();
        let Resolved { mut request, files, network, .. } =
            call.resolve(&description, &private, &self.runtime.options.proxies)?;
        let family = self.family.granting(call, &mut request, &self.leash.watch)?;
        let origin = crate::apply::origin(&request, &files, &call.exclude, &private);
        let live = Live::new((files, None, Holdings::of(call)), network, family, None);
        Ok(Today { request, origin, world: World::Live(Box::new(live)), read: BTreeMap::new() })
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
        let outside = !seen.exchanges.is_empty() || seen.stdin.is_some() || seen.stdin_ended;
        if outside || record.request != today.request {
            return None;
        }
        let executions = self.store.executions(record.id()).ok()?.into_iter().rev();
        let own = executions.filter(|one| one.imported_us.is_none() && one.child == child);
        let mut receipts = own.map(|execution| execution.receipt);
        let receipt = receipts.find(|receipt| fits(record, receipt, call.budget))?;
        let holds = today.agrees(record, &self.leash)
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
        let calls = parent.toolbox.calls_like(parent, &record.request);
        let mut confirmed = None;
        for mut call in calls {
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
            self.family.staging().add_stored_child(child.record, child.receipt);
        }
        Ok(run)
    }

    fn stage_blobs(&self, record: &Record, guest: &Blob) -> Result<Vec<Blob>> {
        let mut staging = self.family.staging();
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
    fn agrees(&mut self, record: &Record, leash: &Leash) -> bool {
        let (seen, world) = (&record.observed, &mut self.world);
        seen.lookups.iter().all(|(path, then)| world.lookup(path).is_ok_and(|now| now == *then))
            && (seen.listings.iter()).all(|(path, then)| {
                world.list(path, MAX_RECORD, leash).is_ok_and(|now| now == *then)
            })
            && seen.files.iter().all(|(path, then)| {
                let read = || world.read(path, record.request.limits.read, leash).ok().map(digest);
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
    let needed = match record.result.outcome {
        Outcome::Ok | Outcome::Error => receipt.fuel,
        // The count at such an end may be too low.
        Outcome::Trap => receipt.budget.fuel,
        _ => return false,
    };
    needed <= budget.fuel
        && receipt.wall_us <= budget.timeout_us
        && receipt.budget.stack <= budget.stack
        && receipt.engine == engine::version()
        && !SERVED.iter().any(|label| receipt.labels.contains_key(*label))
}
