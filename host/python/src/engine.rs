//! A runtime with its store.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use fumehood_record::{Blob, BlobId, BlobRef, Source, Store};
use fumehood_runtime::{Ceiling, Installed, Replay, Runtime};
use pyo3::prelude::*;
use serde_json::json;

use crate::limits::Limits;
use crate::{Result, Stop, refuse, to_json, transfer};

/// A blob's digest and size.
type Named = (String, u64);

#[pyclass(frozen, module = "fumehood._native")]
pub(crate) struct Engine {
    pub(crate) runtime: Runtime,
    pub(crate) store: Arc<Store>,
    pub(crate) cache: Option<PathBuf>,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python<'_>, store: Option<PathBuf>, cache: Option<PathBuf>) -> Result<Self> {
        let homeless =
            || refuse("there is no home folder to keep runs in", "give `store` a folder");
        let folder = store.or_else(fumehood::store_folder).ok_or_else(homeless)?;
        let cache = cache.or_else(fumehood::cache_folder);
        let runtime = fumehood::runtime(cache.clone(), true);
        Ok(Self { runtime, store: Arc::new(py.detach(|| Store::open(&folder))?), cache })
    }

    fn store_folder(&self) -> PathBuf {
        self.store.path().to_owned()
    }

    /// The folders that no guest sees.
    fn private_folders(&self) -> Vec<PathBuf> {
        self.runtime.private(&self.store)
    }

    fn release(&self, py: Python<'_>) {
        py.detach(|| self.store.release());
    }

    /// A guest's name and digest.
    fn guest(&self, py: Python<'_>, name: &str) -> Result<(String, String)> {
        let guest = py.detach(|| self.runtime.guest(name))?;
        Ok((guest.name().to_owned(), guest.reference().digest.to_string()))
    }

    fn guest_bytes(&self, py: Python<'_>, name: &str) -> Result<Vec<u8>> {
        py.detach(|| Ok(self.runtime.guest(name)?.to_bytes()?))
    }

    /// What a runtime needs besides its guest: each file's path in the plugins folder, and here.
    fn guest_parts(&self, py: Python<'_>, name: &str) -> Result<Vec<(PathBuf, PathBuf)>> {
        py.detach(|| {
            let guest = self.runtime.guest(name)?;
            let Some(own) = guest.files()? else { return Ok(Vec::new()) };
            let installed = Installed::of(self.runtime.variables())?;
            let mut paths: BTreeSet<PathBuf> =
                own.blobs().map(|blob| installed.content(blob)).collect();
            for started in &self.runtime.describe(&guest, Arc::new(()))?.starts {
                if let Some(files) = installed.files(started) {
                    paths.extend(installed.find(started));
                    paths.extend(files.blobs().map(|blob| installed.content(blob)));
                }
            }
            let part =
                |path: PathBuf| Some((path.strip_prefix(installed.path()).ok()?.into(), path));
            Ok(paths.into_iter().filter(|path| path.exists()).filter_map(part).collect())
        })
    }

    fn describe(&self, py: Python<'_>, name: &str, stop: &Stop) -> Result<String> {
        py.detach(|| {
            Ok(to_json(&*self.runtime.describe(&self.runtime.guest(name)?, stop.watch())?))
        })
    }

    fn blob(&self, py: Python<'_>, digest: &str, size: u64) -> Result<Vec<u8>> {
        let blob = BlobRef { digest: parse(digest)?, size };
        py.detach(|| Ok(self.store.blob(blob)?.to_vec()?))
    }

    /// A run's whole id, and whether it was executed here.
    fn resolve(&self, py: Python<'_>, name: &str) -> Result<(String, bool)> {
        py.detach(|| {
            let run = self.store.resolve(name)?;
            let own = self.store.latest(run)?.imported_us.is_none();
            Ok((run.to_string(), own))
        })
    }

    /// Replays a run of the store's. One that is `trusted` gets room even if it was imported.
    fn replay(
        &self,
        py: Python<'_>,
        run: &str,
        trusted: bool,
        limits: &Limits,
        stop: &Stop,
    ) -> Result<String> {
        py.detach(|| {
            let run = self.store.resolve(run)?;
            let ceiling = match trusted {
                true => Ceiling::fitting(&*self.store, run)?,
                false => Ceiling::for_run(&self.store, run)?,
            };
            let store = Arc::clone(&self.store);
            Ok(replay_report(&self.runtime.replay(
                store,
                run,
                limits.over(ceiling),
                stop.watch(),
            )?))
        })
    }

    /// Packs stored runs without their large blobs, and lists those by digest and size.
    fn pack(&self, py: Python<'_>, runs: Vec<String>, large: u64) -> Result<(Vec<u8>, Vec<Named>)> {
        py.detach(|| {
            let receipts = runs.iter().map(|run| self.store.receipt(self.store.resolve(run)?));
            let receipts = receipts.collect::<fumehood_record::Result<_>>()?;
            let (bytes, left_out) =
                transfer::pack(&self.store, receipts, |blob| blob.size > large)?;
            Ok((bytes, left_out.iter().map(|blob| (blob.digest.to_string(), blob.size)).collect()))
        })
    }

    /// Stores a thin bundle's runs. `supply` gives the bytes of each digest that it and the store both lack.
    fn unpack(&self, py: Python<'_>, bytes: &[u8], supply: &Bound<'_, PyAny>) -> PyResult<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let mut bundle =
            py.detach(|| -> Result<_> { Ok(transfer::unpack(&self.store, bytes)?) })?;
        for blob in bundle.lacking() {
            bundle.supply(Blob::new(supply.call1((blob.digest.to_string(),))?.extract::<&[u8]>()?));
        }
        Ok(py.detach(|| -> Result<()> { Ok(self.store.import_runs(&bundle, bundle.runs())?) })?)
    }
}

pub(crate) fn replay_report(replay: &Replay) -> String {
    to_json(
        &json!({"run": replay.run.id, "replay": replay.status, "difference": replay.difference}),
    )
}

fn parse(digest: &str) -> Result<BlobId> {
    digest
        .parse()
        .map_err(|_| refuse(format!("{digest:.80?} is not a digest"), "give 64 hex digits"))
}

pub(crate) fn parse_all(digests: &[String]) -> Result<HashSet<BlobId>> {
    digests.iter().map(|digest| parse(digest)).collect()
}
