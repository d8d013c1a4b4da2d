//! The store's collections. Each is a folder of these files:
//!
//! - `head`, replaced in one step and synced: its kind, the blobs that it pins and its owner's state;
//! - `runs`, appended to: the ids, each written after its run is safe;
//! - `documents`, appended to likewise;
//! - `note`, overwritten: a few bytes that change with every run.
//!
//! The last three are synced only with `head`, so that a run which changes no state costs no second
//! sync. They survive a killed process, and a power cut may take their last changes.

use crate::sys::FileExt;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Store;
use super::layout::{Layout, Lock, replace_file, sync_folder};
use crate::{BlobId, BlobRef, Collection, Document, Error, Result, RunId};
use fumehood_format::Doing;

const ID: usize = 32;
/// A digest, a size and a kind that is padded with zeros.
const DOCUMENT: usize = ID + 8 + Document::MAX_KIND;

/// What a collection has besides its runs. None of it but the kind leaves this machine.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Head {
    /// What it is a list of.
    pub kind: String,
    /// Whether it stays even when it has no runs.
    pub keep: bool,
    /// Blobs that gc keeps, whichever runs go.
    pub pinned: Vec<BlobRef>,
    /// Its owner's state.
    #[serde(skip)]
    pub state: Vec<u8>,
}

/// The right to change one collection. While it is held, gc and other holders wait.
pub struct CollectionFiles {
    folder: PathBuf,
    _locks: [Lock; 2],
}

/// The sole right to work on a collection for a long time. It holds up nothing but another claim.
pub struct CollectionLock(#[expect(dead_code, reason = "closing it unlocks")] File);

/// Keeps gc waiting for as long as it lives.
pub struct GcGuard(#[expect(dead_code, reason = "dropping it unlocks")] Lock);

impl Store {
    /// The names of its collections, in order.
    pub fn collections(&self) -> Result<Vec<String>> {
        names(&self.layout)
    }

    /// The collection with this name, if there is one.
    pub fn collection(&self, name: &str) -> Result<Option<Collection>> {
        if !self.has_collection(name) {
            return Ok(None);
        }
        let files = self.lock_collection(name)?;
        let (runs, documents) = (read_runs(&files.folder)?, read_documents(&files.folder)?);
        let name = name.to_owned();
        let Some(head) = files.head()? else { return Ok(None) };
        let mut collection = Collection::new(head.kind, name);
        collection.documents = documents;
        collection.runs = runs;
        Ok(Some(collection))
    }

    /// Whether a collection has this name.
    #[doc(hidden)]
    pub fn has_collection(&self, name: &str) -> bool {
        Collection::is_name(name) && self.layout.collections().join(name).join("head").exists()
    }

    /// Waits for the right to change a collection, which exists once it has a head.
    #[doc(hidden)]
    pub fn lock_collection(&self, name: &str) -> Result<CollectionFiles> {
        let folder = self.layout.collections().join(name);
        if !Collection::is_name(name) {
            return Err(io::Error::from(ErrorKind::InvalidFilename)).doing("use", &folder);
        }
        let locks = [self.layout.hold_off_removal()?, Layout::lock_own_folder(&folder)?];
        Ok(CollectionFiles { folder, _locks: locks })
    }

    /// Keeps gc waiting, as between committing a run and pinning its blobs.
    #[doc(hidden)]
    pub fn hold_off_gc(&self) -> Result<GcGuard> {
        self.layout.hold_off_removal().map(GcGuard)
    }

    /// Keeps a bundle's collection, whose runs are in the store, under a name that no other has.
    pub(super) fn import_collection(&self, collection: &Collection) -> Result<()> {
        let files = self.lock_collection(&Self::imported_name(collection))?;
        write_runs(&files.folder, &collection.runs)?;
        replace_file(&files.folder, "documents", &spell(&collection.documents))?;
        files.save(&Head { kind: collection.kind.clone(), ..Head::default() })
    }

    /// The name that a bundle's collection has once it is imported.
    #[doc(hidden)]
    pub fn imported_name(collection: &Collection) -> String {
        let own = collection.name.split('@').next().unwrap_or_default();
        format!("{own:.64}@{:.12}", collection.id())
    }
}

impl CollectionFiles {
    /// A digest that changes whenever the head does, and is quick to read. None if there is no head.
    pub fn version(&self) -> Result<Option<BlobId>> {
        let (path, mut digest) = (self.folder.join("head"), [0; ID]);
        let read = File::open(&path).and_then(|mut file| file.read_exact(&mut digest));
        Ok(unless_missing(read, &path)?.map(|()| BlobId(digest)))
    }

    /// The head, if there is one.
    pub fn head(&self) -> Result<Option<Head>> {
        read_head(&self.folder)
    }

    /// Replaces the head in one step. Once this returns, the whole collection would survive a crash.
    pub fn save(&self, head: &Head) -> Result<()> {
        self.sync()?;
        let body = [fumehood_format::encoding::encode(head).as_slice(), &head.state].concat();
        replace_file(&self.folder, "head", &[BlobId::of(&body).as_ref(), &body].concat())
    }

    /// Adds a run that is in the store.
    pub fn push(&self, run: RunId) -> Result<()> {
        self.extend(&[run], &[])
    }

    /// Adds runs and then documents, all of which are in the store.
    pub fn extend(&self, runs: &[RunId], documents: &[Document]) -> Result<()> {
        self.append("runs", ID, &runs.iter().flat_map(|run| run.0).collect::<Vec<_>>())?;
        self.append("documents", DOCUMENT, &spell(documents))
    }

    /// Makes what has been added survive a power cut.
    pub fn sync(&self) -> Result<()> {
        for name in ["runs", "documents", "note"] {
            let path = self.folder.join(name);
            unless_missing(File::open(&path).and_then(|file| file.sync_data()), &path)?;
        }
        Ok(())
    }

    /// Empties its lists, as of what a writer that died left in them.
    pub fn clear(&self) -> Result<()> {
        ["runs", "documents"].iter().try_for_each(|name| replace_file(&self.folder, name, &[]))
    }

    /// Claims it until the claim is dropped or its process dies. None if it is claimed already.
    pub fn claim(&self) -> Result<Option<CollectionLock>> {
        let path = self.folder.join("claim");
        let file = File::options().append(true).create(true).open(&path).doing("write", &path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(CollectionLock(file))),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error).doing("lock", &path),
        }
    }

    /// Appends to a file of entries of one size, over any that was cut off.
    fn append(&self, name: &str, entry: usize, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let path = self.folder.join(name);
        let append = || {
            let mut file = File::options().append(true).create(true).open(&path)?;
            let length = file.metadata()?.len();
            if length % entry as u64 != 0 {
                file.set_len(length - length % entry as u64)?;
            }
            file.write_all(bytes)
        };
        append().doing("write", &path)
    }

    /// The note, which is empty until it is set.
    pub fn note(&self) -> Result<Vec<u8>> {
        let path = self.folder.join("note");
        Ok(unless_missing(fs::read(&path), &path)?.unwrap_or_default())
    }

    /// Overwrites the note, which is short and always of one length.
    pub fn set_note(&self, note: &[u8]) -> Result<()> {
        let path = self.folder.join("note");
        let file = File::options().write(true).create(true).truncate(false).open(&path);
        file.and_then(|file| file.write_all_at(note, 0)).doing("write", &path)
    }
}

/// A collection as gc and verify see it, while nothing can remove it.
pub(super) struct Root {
    pub(super) name: String,
    pub(super) head: Result<Head>,
    pub(super) runs: Vec<RunId>,
    pub(super) documents: Vec<Document>,
}

impl Root {
    pub(super) fn all(layout: &Layout) -> Result<Vec<Self>> {
        let read = |name: String| {
            let folder = layout.collections().join(&name);
            let head = read_head(&folder).map(Option::unwrap_or_default);
            Ok(Self { name, head, runs: read_runs(&folder)?, documents: read_documents(&folder)? })
        };
        names(layout)?.into_iter().map(read).collect()
    }

    /// The runs that stay in it, if the collection itself stays.
    pub(super) fn remainder(&self, stays: &HashSet<RunId>, forgotten: bool) -> Option<Vec<RunId>> {
        let head = self.head.as_ref().ok()?;
        let runs = self.runs.iter().copied().filter(|run| !forgotten && stays.contains(run));
        let keep = head.keep || (!forgotten && !self.documents.is_empty());
        Some(runs.collect::<Vec<_>>()).filter(|runs| keep || !runs.is_empty())
    }

    /// Cuts it down to its remainder. The caller is gc.
    pub(super) fn prune(&self, layout: &Layout, remainder: Option<&[RunId]>) -> Result<()> {
        let folder = layout.collections().join(&self.name);
        match remainder {
            Some(runs) if runs.len() == self.runs.len() => Ok(()),
            Some(runs) => match write_runs(&folder, runs) {
                Err(error) if error.is_disk_full() => blank_other_runs(&folder, runs),
                written => written,
            },
            None => {
                // The head goes last, so that no later collection of this name inherits the rest.
                for name in ["runs", "documents", "note", "claim", "draft", "head"] {
                    unless_missing(fs::remove_file(folder.join(name)), &folder)?;
                }
                let _ = fs::remove_dir(&folder);
                sync_folder(&layout.collections())
            }
        }
    }
}

fn names(layout: &Layout) -> Result<Vec<String>> {
    let folder = layout.collections();
    let mut names = Vec::new();
    for entry in unless_missing(fs::read_dir(&folder), &folder)?.into_iter().flatten() {
        let entry = entry.doing("list", &folder)?;
        let name = entry.file_name().into_string().ok().filter(|name| Collection::is_name(name));
        names.extend(name.filter(|_| entry.path().join("head").exists()));
    }
    names.sort();
    Ok(names)
}

fn read_head(folder: &Path) -> Result<Option<Head>> {
    let path = folder.join("head");
    let Some(bytes) = unless_missing(fs::read(&path), &path)? else { return Ok(None) };
    let parse = || {
        let (digest, mut body) = bytes.split_first_chunk::<ID>()?;
        let whole = BlobId::of(body).0 == *digest;
        let head: Head = whole.then(|| rmp_serde::from_read(&mut body).ok())??;
        Some(Head { state: body.to_vec(), ..head })
    };
    let damaged = || Error::Damaged(format!("{} does not match its digest", path.display()));
    parse().map(Some).ok_or_else(damaged)
}

fn read_runs(folder: &Path) -> Result<Vec<RunId>> {
    let path = folder.join("runs");
    let bytes = unless_missing(fs::read(&path), &path)?.unwrap_or_default();
    // After a power cut, the file may have grown before its bytes were written.
    Ok(bytes.as_chunks().0.iter().filter(|id| **id != [0; ID]).map(|id| RunId(*id)).collect())
}

fn read_documents(folder: &Path) -> Result<Vec<Document>> {
    let path = folder.join("documents");
    let bytes = unless_missing(fs::read(&path), &path)?.unwrap_or_default();
    let read = |entry: &[u8; DOCUMENT]| {
        let (digest, rest) = entry.split_first_chunk()?;
        let (size, kind) = rest.split_first_chunk()?;
        let content = BlobRef { digest: BlobId(*digest), size: u64::from_le_bytes(*size) };
        let kind = str::from_utf8(kind).ok()?.trim_end_matches('\0').to_owned();
        Some(Document { content, kind }).filter(Document::has_valid_kind)
    };
    Ok(bytes.as_chunks().0.iter().filter_map(read).collect())
}

fn spell(documents: &[Document]) -> Vec<u8> {
    let spell = |Document { content, kind }: &Document| {
        let mut entry =
            [&content.digest.0[..], &content.size.to_le_bytes(), kind.as_bytes()].concat();
        entry.resize(DOCUMENT, 0);
        entry
    };
    documents.iter().flat_map(spell).collect()
}

fn write_runs(folder: &Path, runs: &[RunId]) -> Result<()> {
    replace_file(folder, "runs", &runs.iter().flat_map(|run| run.0).collect::<Vec<_>>())
}

/// Overwrites all but these runs with zeros, which readers pass over. It takes no free space.
fn blank_other_runs(folder: &Path, kept: &[RunId]) -> Result<()> {
    let path = folder.join("runs");
    let kept: HashSet<&RunId> = kept.iter().collect();
    let mut bytes = fs::read(&path).doing("read", &path)?;
    for id in bytes.as_chunks_mut::<ID>().0 {
        if !kept.contains(&RunId(*id)) {
            id.fill(0);
        }
    }
    let file = File::options().write(true).open(&path).doing("write", &path)?;
    file.write_all_at(&bytes, 0).and_then(|()| file.sync_data()).doing("write", &path)
}

fn unless_missing<T>(done: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match done {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        done => done.map(Some).doing("use", path),
    }
}
