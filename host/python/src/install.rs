//! Installing a plugin or a language runtime.

use std::path::PathBuf;
use std::sync::Arc;

use fumehood_authoring::install::{Options, Origins, PackageChange};
use fumehood_authoring::{Environment, Network, Progress};
use fumehood_runtime::Watch;
use pyo3::prelude::*;

use crate::engine::Engine;
use crate::{Result, Stop, public_keys, refuse, to_json};

/// The keywords of `install`, as a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Installing {
    scientific: bool,
    from_files: Vec<PathBuf>,
    packages: Vec<String>,
    requirements: Vec<PathBuf>,
    without: Vec<String>,
    fresh: bool,
    name: Option<String>,
    digest: Option<String>,
    keys: Vec<PathBuf>,
    update: bool,
    plain_http: bool,
    timeout: String,
}

impl Progress for Stop {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }

    fn watch(&self) -> Arc<dyn Watch> {
        self.watch()
    }
}

#[pyfunction]
pub(crate) fn install(
    py: Python<'_>,
    engine: &Engine,
    source: PathBuf,
    given: Installing,
    stop: &Stop,
) -> Result<String> {
    let timeout = (given.timeout.parse())
        .map_err(|why| refuse(why, "give `timeout` seconds, or text such as \"10m\""))?;
    let options = Options {
        name: given.name,
        digest: given.digest,
        keys: public_keys(&given.keys)?,
        update: given.update,
        network: Network { plain_http: given.plain_http, timeout },
        variant: given.scientific.then_some("scientific"),
        origins: Origins { local: given.from_files, indexes: fumehood::package_indexes() },
        packages: PackageChange {
            with: given.packages,
            requirements: given.requirements,
            without: given.without,
            fresh: given.fresh,
        },
    };
    py.detach(|| {
        let env = Environment {
            runtime: engine.runtime.clone(),
            cache: engine.cache.clone(),
            progress: stop,
        };
        Ok(to_json(&fumehood_authoring::install::install(&env, &source, options)?))
    })
}
