//! Keeping the copy of a private file private.
//!
//! A guest sets no mode but the executable bit, and a record does not say which file a new one was copied from. So copies
//! are known by their content: a file that equals a private one, or a new file that is made mostly of
//! private files' lines.

use fumehood_record::sys::{self, MetadataExt};
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::path::{Path, PathBuf};

use fumehood_record::{BlobId, BlobRef, Kind, Record, Source};

use super::Plan;
use crate::edit::{Permissions, mount_of};
use fumehood_machine::path::is_plain;
use fumehood_machine::path::{below, join};

/// A larger file is known only by an exact copy.
const MAX_COMPARED: u64 = 4 << 20;
const OTHERS_READ: u32 = 0o004;
const OTHERS_ENTER: u32 = 0o001;
const GROUP_ENTER: u32 = 0o010;

/// A host file that not everybody can read.
struct Private {
    path: PathBuf,
    size: u64,
    /// What its group may do with it, as mode bits.
    group_bits: u32,
    group: u32,
    /// The folder that alone keeps it private, if its own mode does not.
    behind: Option<PathBuf>,
}

/// A file that a plan is to write.
struct Made {
    path: String,
    content: BlobRef,
    /// Its lines, if it is new and not too large.
    lines: Vec<Line>,
}

struct Line {
    hash: u64,
    length: usize,
}

/// The private files that each content, and each line by its hash, was found in.
#[derive(Default)]
struct Sightings<'p> {
    contents: HashMap<BlobRef, Vec<&'p Private>>,
    lines: HashMap<u64, Vec<&'p Private>>,
}

/// The host paths of the files that a run read. `mounts` has each mount's host path by guest path.
pub(super) fn files_read(record: &Record, mounts: &BTreeMap<String, PathBuf>) -> Vec<PathBuf> {
    let on_host = |path: &String| {
        let (guest, _) = mount_of(record, path)?;
        let root = mounts.get(guest)?;
        if path == guest {
            return Some(root.clone());
        }
        below(guest, path).filter(|rest| is_plain(rest)).map(|rest| root.join(rest))
    };
    record.observed.files.keys().filter_map(on_host).collect()
}

impl Plan {
    /// The files in a workspace's folder that its tools can read.
    pub(super) fn visible_files(&self, root: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut folders = vec![String::new()];
        while let Some(folder) = folders.pop() {
            for entry in root.join(&folder).read_dir().into_iter().flatten().flatten() {
                let Ok(name) = entry.file_name().into_string() else { continue };
                let path = if folder.is_empty() { name } else { join(&folder, &name) };
                let is_dir = entry.file_type().is_ok_and(|kind| kind.is_dir());
                match (self.target.hides(&path, is_dir), is_dir) {
                    (true, _) => {}
                    (false, true) => folders.push(path),
                    (false, false) => files.push(entry.path()),
                }
            }
        }
        files
    }

    /// Narrows the mode of each file that is a copy of one of the `originals`, which are host paths.
    pub(super) fn protect_copies(
        &mut self,
        originals: impl FnOnce(&Self) -> Vec<PathBuf>,
        source: &dyn Source,
    ) {
        let Some(root) = self.target.host_folder("") else { return };
        let mut made = self.made_files();
        if made.is_empty() {
            return;
        }
        let mut closed_folders = HashMap::new();
        let originals = originals(self).into_iter();
        let private = originals.filter_map(|path| Private::at(path, &mut closed_folders));
        let private: Vec<Private> = private.filter(|one| one.is_exposed_in(&root)).collect();
        if private.is_empty() {
            return;
        }

        let hasher = RandomState::new();
        for file in &mut made {
            let is_new = self.steps[&file.path].found.kind != Some(Kind::File);
            if is_new && file.content.size <= MAX_COMPARED {
                let bytes = source.blob(file.content).and_then(|blob| blob.to_vec());
                file.lines = lines(&bytes.unwrap_or_default(), &hasher).collect();
            }
        }
        let sightings = Sightings::of(&made, &private, &hasher);
        for file in &made {
            let originals = sightings.originals(file, &root.join(&file.path));
            if let Some(step) = self.steps.get_mut(&file.path) {
                for original in originals {
                    step.edit.permissions = Some(original.narrow(step.edit.permissions));
                }
            }
        }
    }

    /// The files to be written, except those that were moved and so have their source's mode.
    fn made_files(&self) -> Vec<Made> {
        let mut made = Vec::new();
        for (path, step) in self.steps.iter().filter(|(_, step)| step.is_ready()) {
            let is_moved = step.edit.from.is_some() && step.edit.permissions.is_some();
            let is_new =
                |content: &BlobRef| content.size > 0 && step.edit.before != step.edit.after;
            let content = step.edit.after.content().filter(is_new);
            if let Some(content) = content.filter(|_| !is_moved && step.merge.is_none()) {
                made.push(Made { path: path.clone(), content, lines: Vec::new() });
            }
        }
        made
    }
}

/// The innermost folder above a file that others cannot enter.
#[derive(Clone)]
struct Closed {
    folder: PathBuf,
    /// The group that can enter it, if any.
    open_to: Option<u32>,
}

impl Private {
    /// The file at a path, if it is a private one. `closed` remembers what is above each folder.
    fn at(path: PathBuf, closed: &mut HashMap<PathBuf, Option<Closed>>) -> Option<Self> {
        let file = path.symlink_metadata().ok().filter(|found| found.is_file())?;
        let folder = path.parent()?;
        let closed = closed.entry(folder.to_owned()).or_insert_with(|| closed_above(folder));
        let group_enters = closed.as_ref().is_none_or(|above| above.open_to == Some(file.gid()));
        let behind = match file.mode() & OTHERS_READ {
            0 => None,
            _ => Some(closed.as_ref()?.folder.clone()),
        };
        let group_bits = if group_enters { file.mode() & 0o070 } else { 0 };
        Some(Self { size: file.len(), group: file.gid(), group_bits, behind, path })
    }

    /// Whether a copy at or below this host path would need a mode to keep it private.
    fn is_exposed_in(&self, place: &Path) -> bool {
        self.behind.as_ref().is_none_or(|folder| !place.starts_with(folder))
    }

    /// Takes from a copy's permissions what this file does not grant. A new copy has none yet.
    fn narrow(&self, permissions: Option<Permissions>) -> Permissions {
        let user = sys::user_id();
        let new = Permissions { mode: 0o660, user, group: self.group };
        let permissions = permissions.unwrap_or(new);
        let group_bits = if permissions.group == self.group { self.group_bits } else { 0 };
        Permissions { mode: permissions.mode & (0o700 | group_bits), ..permissions }
    }

    /// A link or a pipe that has taken the file's place is not read.
    fn open(&self) -> Option<std::fs::File> {
        let file = sys::open_in_place(&self.path).ok()?;
        file.metadata().ok()?.is_file().then_some(file)
    }
}

fn closed_above(folder: &Path) -> Option<Closed> {
    folder.ancestors().find_map(|folder| {
        let found = folder.metadata().ok().filter(|found| found.mode() & OTHERS_ENTER == 0)?;
        let open_to = (found.mode() & GROUP_ENTER != 0).then(|| found.gid());
        Some(Closed { folder: folder.to_owned(), open_to })
    })
}

impl<'p> Sightings<'p> {
    /// Looks in the private files for the contents and the lines of those that were made.
    fn of(made: &[Made], private: &'p [Private], hasher: &RandomState) -> Self {
        let mut sightings = Self::default();
        for file in made {
            sightings.contents.insert(file.content, Vec::new());
            sightings.lines.extend(file.lines.iter().map(|line| (line.hash, Vec::new())));
        }
        let sizes: std::collections::HashSet<u64> =
            made.iter().map(|file| file.content.size).collect();
        for original in private {
            let compares_lines = original.size <= MAX_COMPARED && !sightings.lines.is_empty();
            if compares_lines || sizes.contains(&original.size) {
                sightings.search(original, hasher);
            }
        }
        sightings
    }

    fn search(&mut self, original: &'p Private, hasher: &RandomState) -> Option<()> {
        let mut file = original.open()?;
        let mut start = Vec::new();
        file.by_ref().take(MAX_COMPARED).read_to_end(&mut start).ok()?;
        for line in lines(&start, hasher) {
            note(self.lines.get_mut(&line.hash), original);
        }
        let mut digest = BlobId::hasher();
        digest.update(&start).update_reader(file).ok()?;
        let content = BlobRef { digest: digest.finalize().into(), size: digest.count() };
        note(self.contents.get_mut(&content), original);
        Some(())
    }

    /// The private files that a file at this host path is a copy of.
    fn originals(&self, file: &Made, place: &Path) -> Vec<&'p Private> {
        let exposed = |found: &Vec<&'p Private>| -> Vec<&'p Private> {
            found.iter().copied().filter(|original| original.is_exposed_in(place)).collect()
        };
        let mut originals = exposed(&self.contents[&file.content]);
        let mut quoted = Vec::new();
        let mut quoted_bytes = 0;
        for line in &file.lines {
            let found = exposed(&self.lines[&line.hash]);
            quoted_bytes += if found.is_empty() { 0 } else { line.length };
            found.into_iter().for_each(|original| note(Some(&mut quoted), original));
        }
        if 2 * quoted_bytes >= file.lines.iter().map(|line| line.length).sum() {
            originals.extend(quoted);
        }
        originals
    }
}

/// Adds a private file to a list, unless one that is guarded in the same way is there.
fn note<'p>(list: Option<&mut Vec<&'p Private>>, original: &'p Private) {
    let is_alike = |other: &&Private| {
        other.group == original.group
            && other.group_bits == original.group_bits
            && other.behind == original.behind
    };
    if let Some(list) = list.filter(|list| !list.iter().any(is_alike)) {
        list.push(original);
    }
}

/// The lines of a text that are not blank, without the spaces around them.
fn lines(bytes: &[u8], hasher: &RandomState) -> impl Iterator<Item = Line> {
    let trimmed = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    let filled = trimmed.filter(|line| !line.is_empty());
    filled.map(|line| Line { hash: hasher.hash_one(line), length: line.len() })
}
