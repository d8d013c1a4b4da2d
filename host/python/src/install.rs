//! Installing a plugin.

use std::path::PathBuf;
use std::sync::Arc;

use fumehood_authoring::install::Options;
use fumehood_authoring::{Environment, Network, Progress};
use fumehood_runtime::Watch;
use pyo3::prelude::*;

use crate::engine::Engine;
use crate::{Result, Stop, public_keys, refuse, to_json};

/// The keywords of `install`, as a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Installing {
    packages: Vec<String>,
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
    let Installing { packages, name, digest, keys, update, plain_http, timeout } = given;
    let timeout = timeout
        .parse()
        .map_err(|why| refuse(why, "give `timeout` seconds, or text such as \"10m\""))?;
    let network = Network { plain_http, timeout };
    let options = Options { name, digest, keys: public_keys(&keys)?, update, network, packages };
    py.detach(|| {
        let env = Environment {
            runtime: engine.runtime.clone(),
            cache: engine.cache.clone(),
            progress: stop,
        };
        Ok(to_json(&fumehood_authoring::install::install(&env, &source, options)?))
    })
}
