//! Lock files, which pin the guests of a toolbox or a task by digest.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use fumehood_record::BlobId;
use serde::{Deserialize, Serialize};

use crate::signing::{PublicKey, Signatures, Subject, sha256};
use crate::{Error, Guest, Installed, Result, Variables, small_file};

const VERSION: u32 = 1;
const HEADING: &str =
    "# Written by `fumehood lock`. Commit it with the file that it is named after.\n";

/// Opens the guests that a toolbox or a task names. If `NAME.lock` is beside its `NAME.toml`, each
/// must be the one that is pinned there. It never uses the network.
#[derive(Clone, Debug)]
pub struct Lock {
    manifest: PathBuf,
    /// None if there is no lock file.
    pins: Option<BTreeMap<String, Pin>>,
}

/// The digests that a guest must have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Pin {
    /// The digest that records name it by.
    pub blake3: BlobId,
    /// The digest that other tools name it by.
    pub sha256: String,
    /// If it is from a registry, the digest of its manifest there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u32,
    #[serde(default)]
    guests: BTreeMap<String, Pin>,
}

impl Pin {
    /// The pin of a guest as it is.
    pub fn of(guest: &Guest) -> Result<Self> {
        let blake3 = guest.reference().digest;
        Ok(Self { blake3, sha256: sha256(&guest.to_bytes()?), manifest: None })
    }

    /// Whether both are of the same bytes, wherever those came from.
    pub fn matches(&self, other: &Self) -> bool {
        (self.blake3, &self.sha256) == (other.blake3, &other.sha256)
    }
}

impl Lock {
    /// The lock of a toolbox's or a task's file, which pins nothing if there is no lock file.
    pub fn beside(manifest: &Path) -> Result<Self> {
        let mut lock = Self { manifest: manifest.to_owned(), pins: None };
        let path = lock.path();
        let unreadable = |why: &dyn Display| {
            let message = format!("cannot read the lock {}: {why}", path.display());
            Error::call(message, "restore it, or delete it and run `fumehood lock`")
        };
        if let Some(text) = small_file::read_if_there(&path).map_err(|why| unreadable(&why))? {
            let file: File = toml::from_str(&text).map_err(|why| unreadable(&why))?;
            if file.version != VERSION {
                return Err(unreadable(&"it is of a version that this fumehood does not read"));
            }
            lock.pins = Some(file.guests);
        }
        Ok(lock)
    }

    /// The guest that the file calls `name`: a built-in or installed plugin, a path from the file's
    /// folder, or a URL that `fumehood lock` has fetched. Unless it is built in or `trusted` is
    /// empty, one of those keys must have signed it.
    pub fn guest(&self, name: &str, trusted: &[PublicKey]) -> Result<Guest> {
        let variables = Variables::of_process();
        self.guest_by(name, trusted, &variables, &|place| Guest::open_with(place, &variables))
    }

    /// The same, read by `open`, which may keep what [`Guest::open`] gave it for many files.
    #[doc(hidden)]
    pub fn guest_by(
        &self,
        name: &str,
        trusted: &[PublicKey],
        variables: &Variables,
        open: &dyn Fn(&Path) -> Result<Guest>,
    ) -> Result<Guest> {
        let command = format!("`fumehood lock {}`", self.manifest.display());
        let (lock, pin) = (self.path(), self.pin(name));
        let lock = lock.display();
        let place = match (self.local(name), pin) {
            // A file may use a built-in plugin by default, without naming it.
            (Some(place), None) if self.pins.is_none() || Guest::is_built_in(name) => place,
            (Some(place), Some(_)) => place,
            (None, Some(pin)) => Some(Installed::of(variables)?.pinned(pin.blake3))
                .filter(|file| file.exists())
                .ok_or_else(|| {
                    Error::guest(format!("{name} has not been fetched"), format!("run {command}"))
                })?,
            (_, None) => {
                let message = format!("{name} is not pinned in {lock}");
                return Err(Error::untrusted(message, format!("run {command}")));
            }
        };
        let mut guest = open(&place)?;
        if self.local(name).is_none() {
            name.rsplit('/').next().unwrap_or(name).clone_into(&mut guest.name);
        }
        if let Some(pin) = pin {
            let now = Pin::of(&guest)?;
            if !pin.matches(&now) {
                return Err(Error::untrusted(
                    format!(
                        "{name} has changed since it was locked: its digest is {}, and {lock} pins {}",
                        now.blake3, pin.blake3
                    ),
                    format!("restore it, or accept the change by running {command} with --update"),
                ));
            }
        }
        if !trusted.is_empty() && !Guest::is_built_in(name) {
            let signatures = Signatures::of_guest(Installed::file_of(&place, variables))?;
            signatures.check(&Subject::guest(&guest)?.named(name), trusted)?;
        }
        Ok(guest)
    }

    /// What [`Guest::open`] finds a guest by, whatever its pin. None for a URL.
    #[doc(hidden)]
    pub fn local(&self, name: &str) -> Option<PathBuf> {
        let folder = self.manifest.parent().unwrap_or(Path::new(""));
        let place = if name.contains(['.', '/']) { folder.join(name) } else { name.into() };
        (!name.contains("://")).then_some(place)
    }

    /// A guest's pin, if it has one.
    #[doc(hidden)]
    pub fn pin(&self, name: &str) -> Option<&Pin> {
        self.pins.as_ref()?.get(name)
    }

    /// The lock file, which may not exist.
    #[doc(hidden)]
    pub fn path(&self) -> PathBuf {
        self.manifest.with_extension("lock")
    }

    /// The text of a lock file with these pins.
    #[doc(hidden)]
    pub fn to_text(guests: BTreeMap<String, Pin>) -> String {
        let text = toml::to_string(&File { version: VERSION, guests });
        HEADING.to_owned() + &text.expect("a lock is plain data")
    }
}
