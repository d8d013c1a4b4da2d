//! What the user's variables and home folder say.

use std::ffi::OsString;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use fumehood_authoring::install::Indexes;

/// An environment variable, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The folder for compiled code and build tools.
pub fn cache_folder() -> Option<PathBuf> {
    let usual = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("fumehood"));
    variable("FUMEHOOD_CACHE").map(PathBuf::from).or_else(usual)
}

/// The package indexes that the variables of pip, uv and npm name.
pub fn package_indexes() -> Indexes {
    let first = |names: &[&str]| names.iter().find_map(|name| variable(name)?.into_string().ok());
    Indexes {
        pypi: first(&["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"]),
        npm: first(&["NPM_CONFIG_REGISTRY", "npm_config_registry"]),
    }
}

/// The folder for runs, unless another is named.
pub fn store_folder() -> Option<PathBuf> {
    let usual = || Some(etcetera::choose_base_strategy().ok()?.data_dir().join("fumehood"));
    variable("FUMEHOOD_STORE").map(PathBuf::from).or_else(usual)
}
