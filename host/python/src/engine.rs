//! A runtime with its store.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use fumehood_record::{BlobId, BlobRef, Bundle, RunId, Source, Store};
use fumehood_runtime::Installed;
use fumehood_runtime::{Ceiling, Options, Runtime};
use pyo3::prelude::*;
use serde_json::json;

use crate::check::{self, Expected};
use crate::parcel::Parcel;
use crate::{Result, Stop, refuse, to_json};

/// A blob's digest and size.
type Named = (String, u64);

#[pyclass(frozen, module = "fumehood._native")]
pub(crate) struct Engine {
    pub(crate) runtime: Runtime,
    pub(crate) store: Arc<Store>,
    cache: Option<PathBuf>,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python<'_>, store: Option<PathBuf>, cache: Option<PathBuf>) -> Result<Self> {
        let homeless =
            || refuse("there is no home folder to keep runs in", "give `store` a folder");
        let folder = store.or_else(fumehood::store_folder).ok_or_else(homeless)?;
        let cache = cache.or_else(fumehood::cache_folder);
        let mut options = Options::default();
        (options.cache, options.long_lived) = (cache.clone(), true);
        options.proxies =
            fumehood_runtime::Proxies::from_variables(&|name| std::env::var(name).ok());
        let runtime = Runtime::new(options);
        Ok(Self { runtime, store: Arc::new(py.detach(|| Store::open(&folder))?), cache })
    }

    /// The folders that no guest sees: the store's, and then the cache's and the plugins'.
    fn folders(&self) -> Vec<PathBuf> {
        let plugins = Installed::here().ok().map(|installed| installed.path().to_owned());
        [self.store.path().to_owned()]
            .into_iter()
            .chain(self.cache.clone())
            .chain(plugins)
            .collect()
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

    /// Replays a run of the store's. Only a trusted one gets more than a run's default limits.
    fn replay(&self, py: Python<'_>, run: &str, trusted: bool, stop: &Stop) -> Result<String> {
        py.detach(|| {
            let run = self.store.resolve(run)?;
            let ceiling = trusted.then(|| Ceiling::fitting(&*self.store, run)).transpose()?;
            self.again(Arc::clone(&self.store) as _, run, ceiling.unwrap_or_default(), stop)
        })
    }

    fn replay_bundle(&self, py: Python<'_>, path: PathBuf, stop: &Stop) -> Result<Vec<String>> {
        py.detach(|| {
            let bundle = Arc::new(Bundle::open(&path, Bundle::DEFAULT_LIMIT)?);
            let again =
                |run: &RunId| self.again(Arc::clone(&bundle) as _, *run, Ceiling::default(), stop);
            bundle.runs().iter().map(again).collect()
        })
    }

    fn check(
        &self,
        py: Python<'_>,
        path: PathBuf,
        expected: Expected,
        stop: &Stop,
    ) -> Result<Vec<String>> {
        py.detach(|| check::bundle(self, &path, expected, stop))
    }

    /// Packs stored runs without their large blobs, and lists those by digest and size.
    fn pack(&self, py: Python<'_>, runs: Vec<String>, large: u64) -> Result<(Vec<u8>, Vec<Named>)> {
        py.detach(|| {
            let receipts = runs.iter().map(|run| self.store.receipt(self.store.resolve(run)?));
            let receipts = receipts.collect::<fumehood_record::Result<_>>()?;
            let parcel = Parcel::of(&self.store, receipts, |blob| blob.size > large)?;
            let left_out = parcel.left_out().map(|blob| (blob.digest.to_string(), blob.size));
            Ok((parcel.to_bytes(), left_out.collect()))
        })
    }

    /// Stores a parcel's runs. `supply` gives the bytes of each digest that it and the store both lack.
    fn unpack(&self, py: Python<'_>, bytes: &[u8], supply: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut parcel = py.detach(|| Parcel::from_bytes(bytes))?;
        for blob in py.detach(|| parcel.fill_from(&self.store)) {
            parcel.supply(supply.call1((blob.digest.to_string(),))?.extract::<&[u8]>()?);
        }
        Ok(py.detach(|| parcel.import(&self.store))?)
    }
}

impl Engine {
    fn again(
        &self,
        source: Arc<dyn Source>,
        run: RunId,
        ceiling: Ceiling,
        stop: &Stop,
    ) -> Result<String> {
        let replay = self.runtime.replay(source, run, ceiling, stop.watch())?;
        Ok(to_json(&json!({"run": run, "replay": replay.status, "difference": replay.difference})))
    }
}

fn parse(digest: &str) -> Result<BlobId> {
    digest
        .parse()
        .map_err(|_| refuse(format!("{digest:.80?} is not a digest"), "give 64 hex digits"))
}

pub(crate) fn parse_all(digests: &[String]) -> Result<HashSet<BlobId>> {
    digests.iter().map(|digest| parse(digest)).collect()
}
