//! What the user's variables and home folder say, for the command and the wheel to hand on.

use std::ffi::OsString;
use std::path::PathBuf;

use fumehood_authoring::install::Indexes;
use fumehood_runtime::{Installed, Options, Proxies, Runtime, Variables};

/// An environment variable, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    Variables::of_process().get(name)
}

/// The folder for compiled code and build tools.
pub fn cache_folder() -> Option<PathBuf> {
    variable("FUMEHOOD_CACHE").map(PathBuf::from).or_else(|| Variables::of_process().cache_folder())
}

/// The folder for runs, unless another is named.
pub fn store_folder() -> Option<PathBuf> {
    variable("FUMEHOOD_STORE").map(PathBuf::from).or_else(|| Variables::of_process().data_folder())
}

/// The guests that the user has installed.
pub(crate) fn installed() -> fumehood_runtime::Result<Installed> {
    Installed::of(&Variables::of_process())
}

/// The package indexes that the variables of pip, uv and npm name.
pub fn package_indexes() -> Indexes {
    let first = |names: &[&str]| names.iter().find_map(|name| Variables::of_process().text(name));
    Indexes {
        pypi: first(&["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"]),
        npm: first(&["NPM_CONFIG_REGISTRY", "npm_config_registry"]),
    }
}

/// A runtime with the user's variables and proxies.
pub fn runtime(cache: Option<PathBuf>, long_lived: bool) -> Runtime {
    let mut options = Options::default();
    options.cache = cache;
    options.long_lived = long_lived;
    options.proxies = Proxies::from_variables(&|name| options.variables.text(name));
    Runtime::new(options)
}
