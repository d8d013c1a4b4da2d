//! A mount, as a caller states it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fumehood_record::{Access, Blob};

use super::Files;

/// A file or a folder at an absolute guest path.
#[derive(Clone, Debug)]
pub struct Mount {
    pub(super) source: Source,
    pub(super) guest: String,
    pub(super) access: Access,
    pub(super) shows_credentials: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Empty,
    /// A host path, which is opened when the call runs.
    Host(PathBuf),
    Files(Arc<dyn Files>),
}

impl Mount {
    /// A host file or folder that the guest can only read.
    pub fn read_only(host: impl Into<PathBuf>, guest: impl Into<String>) -> Self {
        Self::new(Source::Host(host.into()), guest.into(), Access::ReadOnly)
    }

    /// A host file or folder of which the guest changes a private copy.
    pub fn overlay(host: impl Into<PathBuf>, guest: impl Into<String>) -> Self {
        Self::new(Source::Host(host.into()), guest.into(), Access::Overlay)
    }

    /// A read-only file with these bytes. A run cannot tell it from a host file.
    pub fn file(guest: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self::of(Arc::new(Blob::new(content)), guest, Access::ReadOnly)
    }

    /// An empty folder that the guest can write to.
    pub fn scratch(guest: impl Into<String>) -> Self {
        Self::new(Source::Empty, guest.into(), Access::Scratch)
    }

    /// Files from any other source.
    #[doc(hidden)]
    pub fn of(files: Arc<dyn Files>, guest: impl Into<String>, access: Access) -> Self {
        Self::new(Source::Files(files), guest.into(), access)
    }

    /// The same with no credential hidden, for the folder of a task or a test, whose author has
    /// planted what it holds.
    #[doc(hidden)]
    pub fn planted(self) -> Self {
        Self { shows_credentials: true, ..self }
    }

    /// Its guest path.
    pub fn guest(&self) -> &str {
        &self.guest
    }

    /// Its host path, if it has one.
    pub fn host(&self) -> Option<&Path> {
        match &self.source {
            Source::Host(path) => Some(path),
            Source::Empty | Source::Files(_) => None,
        }
    }

    fn new(source: Source, guest: String, access: Access) -> Self {
        let names: Vec<&str> = guest.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        let guest = if guest.starts_with('/') { format!("/{}", names.join("/")) } else { guest };
        Self { source, guest, access, shows_credentials: false }
    }
}
