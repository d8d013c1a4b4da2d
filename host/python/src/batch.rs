//! A stream of calls.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use fumehood_record::{Receipt, Store};
use fumehood_runtime::BatchOptions;
use pyo3::prelude::*;

use crate::engine::{Engine, parse_all};
use crate::{Result, refuse, to_json, transfer};

/// How long `take` keeps Python from its signals.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[pyclass(frozen, module = "fumehood._native")]
pub(crate) struct Batch {
    batch: fumehood_runtime::Batch,
    store: Arc<Store>,
    /// The receipts of what has been taken, if it is to be packed.
    kept: Option<Mutex<Vec<Receipt>>>,
}

#[pymethods]
impl Batch {
    #[new]
    fn new(engine: &Engine, jobs: usize, reuse: bool, keep: bool) -> Result<Self> {
        if jobs > fumehood_runtime::Batch::MAX_JOBS {
            return Err(refuse(format!("{jobs} jobs are too many"), "give `jobs` from 1 to 64"));
        }
        let mut options = BatchOptions::default();
        options.jobs = jobs;
        options.reuse = reuse;
        let (runtime, store) = (engine.runtime.clone(), Arc::clone(&engine.store));
        let batch =
            fumehood_runtime::Batch::new(runtime, Arc::clone(&store), options, Arc::new(()));
        Ok(Self { batch, store, kept: keep.then(Mutex::default) })
    }

    /// Queues a line, and says whether there is room for another.
    fn submit(&self, number: u64, line: String) -> bool {
        self.batch.submit(number, Ok(line))
    }

    /// Queues an error in a line's place.
    fn refuse(&self, number: u64, message: String, hint: &str) -> bool {
        self.batch.submit(number, Err(refuse(message, hint).0))
    }

    fn has_room(&self) -> bool {
        self.batch.wait_for_room(Duration::ZERO)
    }

    fn close(&self) {
        self.batch.close();
    }

    fn cancel(&self) {
        self.batch.cancel();
    }

    /// The next reports, of which there may be none yet. None at the end.
    fn take(&self, py: Python<'_>, wait: bool) -> Result<Option<Vec<String>>> {
        py.detach(|| {
            let group = self.batch.take(if wait { POLL_INTERVAL } else { Duration::ZERO })?;
            if let (Some(kept), Some(group)) = (&self.kept, &group) {
                let runs = group.iter().filter_map(|finished| finished.run.as_ref().ok());
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.extend(runs.map(|run| run.receipt.clone()));
            }
            Ok(group.map(|group| group.iter().map(to_json).collect()))
        })
    }

    /// Packs the runs that have been taken, without the blobs that the receiver has.
    fn pack(&self, py: Python<'_>, known: Vec<String>) -> Result<Vec<u8>> {
        let known = parse_all(&known)?;
        let kept =
            self.kept.as_ref().map(|kept| kept.lock().unwrap_or_else(PoisonError::into_inner));
        let receipts = kept.map(|mut kept| std::mem::take(&mut *kept)).unwrap_or_default();
        py.detach(|| {
            Ok(transfer::pack(&self.store, receipts, |blob| known.contains(&blob.digest))?.0)
        })
    }
}
