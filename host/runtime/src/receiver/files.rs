//! Whether the files that a run saw are the receiver's.
//!
//! A stated file may draw on others: a challenge includes its base. So each question that the run
//! put to the world is put again at the same place relative to the receiver's file, and must get the
//! same answer, unless it was about a file that the sender supplied.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fumehood_record::internal::Lookup;
use fumehood_record::{Answer, BlobId, BlobRef, Denial, Kind, Record};

use crate::fs::below;
use crate::host::Halt;
use crate::world::HostFiles;
use crate::{Error, Result};

/// How many differing paths are named.
const NAMED: usize = 5;

/// A file or folder of the receiver's, and the guest path that the run had in its place.
pub(super) struct Stated {
    pub(super) key: String,
    pub(super) guest: String,
    pub(super) mine: PathBuf,
}

/// A stated path, with the receiver's files around it as the guest would have seen them.
struct Place<'a> {
    stated: &'a Stated,
    path: String,
    /// The path itself if it is a folder, and else the folder that holds it.
    folder: String,
    around: HostFiles,
}

/// `senders` are the guest paths of the files and folders that were the sender's to supply.
pub(super) fn compare(
    record: &Record,
    stated: &[Stated],
    senders: &[String],
) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    let mut places = Vec::new();
    for stated in stated {
        match Place::new(record, stated)? {
            Ok(place) => places.push(place),
            Err(why) => problems.push(format!("{} {why}", stated.key)),
        }
    }
    if !problems.is_empty() || places.is_empty() {
        return Ok(problems);
    }
    let senders: Vec<String> = senders.iter().filter_map(|path| plain(path)).collect();
    let holds_stated = |own: &String| places.iter().any(|place| below(own, &place.path).is_some());
    let senders: Vec<&String> = senders.iter().filter(|own| !holds_stated(own)).collect();

    let observed = &record.observed;
    let refused =
        record.result.events.iter().filter(|event| event.denial == Some(Denial::NotMounted));
    let refused: BTreeSet<String> = refused.filter_map(|event| plain(&event.target)).collect();
    let paths = observed.lookups.keys().chain(observed.listings.keys()).chain(&refused);
    for path in paths.collect::<BTreeSet<_>>() {
        let shared = |place: &&mut Place<'_>| {
            place.path.split('/').zip(path.split('/')).take_while(|(a, b)| a == b).count()
        };
        let Some(place) = places.iter_mut().max_by_key(shared) else { break };
        let near = below(&place.folder, path).is_some();
        let mine = place.around.lookup(path)?;
        let supplied = senders.iter().any(|own| {
            below(own, path).is_some()
                || (below(path, own).is_some() && observed.lookups.get(path) == Some(&Lookup::Dir))
        });
        let same = match () {
            // The run's name for a stated file must not be that of another file of the receiver's,
            // which an include could then be mistaken for.
            () if *path == place.path && place.path != place.folder => {
                !matches!(mine, Lookup::File(_))
                    || same_file(&mut place.around, path, observed.files.get(path))?
            }
            () if refused.contains(path) => !near || mine == Lookup::Absent,
            // Nor may a supplied file stand where the receiver has one of their own.
            () if supplied && (!near || mine == Lookup::Absent) => true,
            () => place.agrees(record, path, &mine)?,
        };
        if !same && problems.len() < NAMED {
            let (key, yours) = (&place.stated.key, place.stated.mine.display());
            problems
                .push(format!("{path} is not as it is at your {yours}, and {key} may draw on it"));
        }
    }
    Ok(problems)
}

impl<'a> Place<'a> {
    /// The inner error says how the run's file is not the receiver's.
    fn new(record: &Record, stated: &'a Stated) -> Result<Result<Self, String>> {
        let Stated { guest, mine, .. } = stated;
        let Some(path) = plain(guest) else {
            return Ok(Err(format!("is {guest:?}, and a path with `..` cannot be checked")));
        };
        let (observed, mut own) = (&record.observed, HostFiles::new(&[], &[])?);
        let is_folder = own.mount(mine, &path)? == Kind::Dir;
        let inside = |other: &String| below(&path, other).is_some_and(|rest| !rest.is_empty());
        let seen = observed.listings.contains_key(&path) || observed.lookups.keys().any(inside);
        // Observations are by the path with no link in it, so one that has a link is never found.
        if !(if is_folder { seen } else { observed.files.contains_key(&path) }) {
            return Ok(Err(format!(
                "is {guest}, which the run never read, or only through a link"
            )));
        }
        if !is_folder && !same_file(&mut own, &path, observed.files.get(&path))? {
            return Ok(Err(format!("differs from your {}", mine.display())));
        }
        if let Some(inner) = record.request.mounts.keys().find(|other| inside(other)) {
            return Ok(Err(format!("had something else mounted in it, at {inner}")));
        }

        let up = usize::from(!is_folder);
        let folder = Path::new(&path).ancestors().nth(up).unwrap_or(Path::new("/"));
        let beside = mine.ancestors().nth(up).filter(|parent| *parent != Path::new(""));
        let beside = beside.unwrap_or(Path::new(".")).canonicalize();
        let beside = beside.map_err(|error| Error::unreadable(guest, &error))?;
        let mut around = HostFiles::new(&[], &[])?;
        // Level by level, since the folders need not have the same names on both sides.
        for (host, level) in beside.ancestors().zip(folder.ancestors()) {
            around.mount(host, &level.to_string_lossy())?;
        }
        let folder = folder.to_string_lossy().into_owned();
        Ok(Ok(Self { stated, path, folder, around }))
    }

    /// Whether all that the run learnt of a path is true of the receiver's.
    fn agrees(&mut self, record: &Record, path: &str, mine: &Lookup) -> Result<bool> {
        let observed = &record.observed;
        // The folders on the way to a stated path are there on both sides, by whatever name.
        let on_the_way = below(path, &self.path).is_some();
        if !on_the_way && observed.lookups.get(path).is_some_and(|theirs| theirs != mine) {
            return Ok(false);
        }
        if let Some(theirs) = observed.listings.get(path) {
            return match self.around.list(path, u64::MAX, &|| Ok(())) {
                Err(Halt::Host(error)) => Err(error),
                mine => Ok(mine.is_ok_and(|mine| mine == *theirs)),
            };
        }
        let theirs = observed.files.get(path);
        Ok(theirs.is_none() || same_file(&mut self.around, path, theirs)?)
    }
}

/// A guest path in its simplest spelling. One with `..` has none without following links.
fn plain(path: &str) -> Option<String> {
    let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    (!names.contains(&"..")).then(|| format!("/{}", names.join("/")))
}

fn same_file(
    files: &mut HostFiles,
    path: &str,
    recorded: Option<&Answer<BlobRef>>,
) -> Result<bool> {
    let (Some(Answer::Found(recorded)), Some((file, size))) = (recorded, files.open(path)?) else {
        return Ok(false);
    };
    let mut hasher = BlobId::hasher();
    Ok(size == recorded.size && {
        hasher.update_reader(file).map_err(|error| Error::unreadable(path, &error))?;
        recorded.digest == hasher.finalize().into()
    })
}
