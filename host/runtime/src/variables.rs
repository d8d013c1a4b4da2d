//! The environment variables that a library is handed, and the folders that they name.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

type Lookup = dyn Fn(&str) -> Option<OsString> + Send + Sync;

/// Environment variables, which hold secrets and say where the installed guests are. No guest sees
/// them. The default is [`of_process`](Self::of_process).
#[derive(Clone)]
pub struct Variables(Arc<Lookup>);

impl Variables {
    /// The variables that a function gives. The home folder is its `HOME`.
    pub fn new(lookup: impl Fn(&str) -> Option<OsString> + Send + Sync + 'static) -> Self {
        Self(Arc::new(lookup))
    }

    /// This process's variables, each read when it is needed.
    pub fn of_process() -> Self {
        Self::new(|name| match name {
            "HOME" => std::env::home_dir().map(OsString::from),
            name => std::env::var_os(name),
        })
    }

    /// A variable's value, unless it is unset or empty.
    pub fn get(&self, name: &str) -> Option<OsString> {
        self.0(name).filter(|value| !value.is_empty())
    }

    /// A variable's value, if that is Unicode and not empty.
    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.into_string().ok()
    }

    /// fumehood's folder among the user's data.
    pub fn data_folder(&self) -> Option<PathBuf> {
        self.own_folder("XDG_DATA_HOME", ".local/share")
    }

    /// fumehood's folder among the user's caches.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        self.own_folder("XDG_CACHE_HOME", ".cache")
    }

    /// By the XDG rules, a variable that holds a relative path is ignored.
    fn own_folder(&self, variable: &str, in_home: &str) -> Option<PathBuf> {
        let named = self.get(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        let base = named.or_else(|| Some(PathBuf::from(self.get("HOME")?).join(in_home)))?;
        Some(base.join("fumehood"))
    }
}

impl Default for Variables {
    fn default() -> Self {
        Self::of_process()
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Variables")
    }
}
