//! What a store and a bundle have in common.

use crate::{Blob, BlobRef, Receipt, Record, Result, RunId};

/// Somewhere that runs are read from. All that it returns has been checked against its digest.
pub trait Source: Send + Sync {
    /// A run's record.
    fn record(&self, run: RunId) -> Result<Record>;

    /// A run's receipts, with the one to replay by last. There is at least one.
    fn receipts(&self, run: RunId) -> Result<Vec<Receipt>>;

    /// A blob that one of its records names.
    fn blob(&self, blob: BlobRef) -> Result<Blob>;

    /// The receipt to replay a run by: the newest of those made here, or else of all.
    fn receipt(&self, run: RunId) -> Result<Receipt> {
        let newest = self.receipts(run)?.pop();
        newest.ok_or_else(|| crate::Error::UnknownRun(run.to_string()))
    }

    /// Some runs, and then all that they called, directly or not, each once.
    fn with_descendants(&self, runs: &[RunId]) -> Result<Vec<RunId>> {
        let mut seen = std::collections::HashSet::new();
        let mut all: Vec<RunId> = runs.iter().copied().filter(|run| seen.insert(*run)).collect();
        let mut next = 0;
        while let Some(&run) = all.get(next) {
            all.extend(self.record(run)?.children().filter(|child| seen.insert(*child)));
            next += 1;
        }
        Ok(all)
    }

    /// A blob as text. No blob is the empty text.
    fn text(&self, blob: Option<BlobRef>) -> Result<String> {
        blob.map_or(Ok(String::new()), |blob| self.blob(blob)?.to_text())
    }
}
