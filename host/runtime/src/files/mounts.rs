//! All of one call's mounts, opened. A question about a guest path goes to the innermost that holds it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use fumehood_machine::profile::ENTRY_WEIGHT;
use fumehood_record::{Access, Answer, Blob, Event, Grant, Kind, Lookup, Origin};

use super::hiding::{HiddenPath, Hider, Includes};
use super::mount::Source;
use super::{Content, Files, HostFiles, Listing, Mount, Place, Viewer};
use crate::{Error, Result};

pub(crate) struct Mounts {
    /// The guest's side of each, as a request holds it.
    pub(crate) grants: BTreeMap<String, Grant>,
    /// Where they are on this computer, if some are overlays that could be applied there.
    pub(crate) origin: Option<Origin>,
    /// The guests whose own folders are among them.
    pub(crate) owners: Vec<Blob>,
    sources: BTreeMap<String, Arc<dyn Files>>,
    viewer: Viewer,
}

impl Mounts {
    /// `private` are folders that the guest must not see, even inside a mount.
    pub(crate) fn open(
        mounts: Vec<Mount>,
        exclude: &[String],
        include: &[String],
        private: &[PathBuf],
    ) -> Result<Self> {
        let may_be_on_host = mounts.iter().any(|mount| !matches!(mount.source, Source::Empty));
        let viewer = Viewer::new(exclude, if may_be_on_host { private } else { &[] })?;
        let included = Arc::new(Includes::new(include)?);
        let mut opened = Self {
            grants: BTreeMap::new(),
            origin: None,
            owners: Vec::new(),
            sources: BTreeMap::new(),
            viewer,
        };
        let mut origin = Origin::default();
        for Mount { source, guest, access, shows_credentials } in mounts {
            let files = match source {
                Source::Empty => None,
                Source::Files(files) => Some(files),
                Source::Host(path) => {
                    let hider = Hider::of_mount(&guest, Arc::clone(&included));
                    let files =
                        HostFiles::open(&path, (!shows_credentials).then_some(hider), private)?;
                    let paths = if access == Access::Overlay {
                        &mut origin.overlays
                    } else {
                        &mut origin.mounts
                    };
                    paths.insert(guest.clone(), files.path().into());
                    Some(Arc::new(files) as Arc<dyn Files>)
                }
            };
            let kind = files.as_ref().map_or(Kind::Dir, |files| files.kind());
            if opened.grants.insert(guest.clone(), Grant { access, kind }).is_some() {
                let message = format!("{guest} is mounted twice");
                return Err(Error::call(message, "give each mount a guest path of its own"));
            }
            opened.sources.extend(files.map(|files| (guest, files)));
        }
        if !origin.overlays.is_empty() {
            let private = private.iter().filter_map(|path| std::path::absolute(path).ok());
            origin.private = private.map(Into::into).collect();
            origin.exclude = exclude.to_vec();
            opened.origin = Some(origin);
        }
        Ok(opened)
    }

    /// Adds a folder that comes with a guest.
    pub(crate) fn add_folder(&mut self, path: String, files: Arc<dyn Files>, owner: Blob) {
        self.sources.insert(path, files);
        self.owners.push(owner);
    }

    /// Has long listings give up once this function is true.
    pub(crate) fn stop_when(&mut self, is_stopped: impl Fn() -> bool + Send + 'static) {
        self.viewer.is_stopped = Box::new(is_stopped);
    }

    /// The hidden paths that the guest met, given its run's events.
    pub(crate) fn hidden(&self, events: &[Event]) -> Vec<HiddenPath> {
        self.viewer.met.paths(events)
    }

    fn find<'p>(&self, guest: &'p str) -> Option<(Arc<dyn Files>, Place<'p>)> {
        let above =
            guest.rmatch_indices('/').map(|(at, _)| (&guest[..at.max(1)], &guest[at + 1..]));
        std::iter::once((guest, "")).chain(above).find_map(|(mount, path)| {
            Some((Arc::clone(self.sources.get(mount)?), Place { guest, path }))
        })
    }

    pub(crate) fn lookup(&mut self, guest: &str) -> Result<Lookup> {
        let Some((files, place)) = self.find(guest) else { return Ok(Lookup::Absent) };
        files.lookup(place, &mut self.viewer)
    }

    /// A folder's entries, if they weigh no more than `room`.
    pub(crate) fn list(&mut self, guest: &str, room: u64) -> Result<Answer<Listing>> {
        let Some((files, place)) = self.find(guest) else { return Ok(Answer::Unreadable) };
        let answer = files.list(place, room, &mut self.viewer)?;
        let names = answer.found().into_iter().flat_map(Listing::keys);
        let weight: u64 = names.map(|name| ENTRY_WEIGHT + name.len() as u64).sum();
        Ok(if weight > room { Answer::TooLarge } else { answer })
    }

    pub(crate) fn is_executable(&mut self, guest: &str) -> Result<bool> {
        let Some((files, place)) = self.find(guest) else { return Ok(false) };
        files.is_executable(place, &mut self.viewer)
    }

    pub(crate) fn read(&mut self, guest: &str) -> Result<Option<Content>> {
        let Some((files, place)) = self.find(guest) else { return Ok(None) };
        files.read(place, &mut self.viewer)
    }
}
