//! What the user's variables and home folder say.

use std::ffi::OsString;
use std::path::PathBuf;

use etcetera::BaseStrategy;

/// An environment variable, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The folder for compiled code and build tools.
pub fn cache_folder() -> Option<PathBuf> {
    let usual = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("fumehood"));
    variable("FUMEHOOD_CACHE").map(PathBuf::from).or_else(usual)
}

/// The folder for runs, unless another is named.
pub fn store_folder() -> Option<PathBuf> {
    let usual = || Some(etcetera::choose_base_strategy().ok()?.data_dir().join("fumehood"));
    variable("FUMEHOOD_STORE").map(PathBuf::from).or_else(usual)
}
