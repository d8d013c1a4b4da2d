//! Taking entries out of a pack.
//!
//! The pack is copied without them. If the disk has no room for the copy, they are overwritten where
//! they lie, and the blocks that they filled are given back.

use crate::sys::{FileExt, MetadataExt};
use std::fs::{self, File};
use std::io;
use std::ops::Range;

use super::Store;
use super::layout::sync_folder;
use super::pack::{Appender, Entry, HEADER, Kind, Pack, Place, Reader};
use crate::{Error, Result};
use fumehood_format::CHUNK;
use fumehood_format::Doing;

/// A pack's entries, sorted into those that stay and those that go. Both are in the pack's order.
pub(super) struct Thinned<'a> {
    pub(super) pack: Pack,
    pub(super) kept: Vec<&'a Entry>,
    pub(super) dead: Vec<&'a Entry>,
}

impl Thinned<'_> {
    /// The bytes of the entries that stay.
    pub(super) fn size(&self) -> u64 {
        self.kept.iter().map(|entry| HEADER + u64::from(entry.place.length)).sum()
    }
}

impl Store {
    /// Removes a pack's dead entries. If that left gaps, it returns the pack for [`Self::close_gaps`].
    pub(super) fn compact<'a>(&self, mut thinned: Thinned<'a>) -> Result<Option<Thinned<'a>>> {
        if self.rewrite(&thinned)? {
            return Ok(None);
        }
        // A new generation makes every index read the pack again, even if this process dies half way.
        let folder = &self.layout.packs;
        let old_path = thinned.pack.path(folder);
        thinned.pack = thinned.pack.next_generation();
        let path = thinned.pack.path(folder);
        fs::rename(old_path, &path).doing("write", &path)?;
        sync_folder(folder)?;
        let file = File::options().write(true).open(&path);
        file.and_then(|file| leave_gaps(&file, &thinned)).doing("write", &path)?;
        Ok(Some(thinned))
    }

    /// Rewrites a pack that has gaps, if there is room by now. Returns the bytes that they still take.
    pub(super) fn close_gaps(&self, thinned: &Thinned<'_>) -> Result<u64> {
        if self.rewrite(thinned)? {
            return Ok(0);
        }
        let path = thinned.pack.path(&self.layout.packs);
        let file = path.metadata().doing("read", &path)?;
        let on_disk = file.len().min(file.blocks() * 512);
        Ok(on_disk.saturating_sub(thinned.size()))
    }

    /// Replaces a pack with its next generation, and says whether there was room. An emptied pack
    /// stays as an empty file, so that its number is never taken for a loss or used again.
    fn rewrite(&self, thinned: &Thinned<'_>) -> Result<bool> {
        match self.write_next_generation(thinned) {
            Err(error) if error.is_disk_full() => return Ok(false),
            written => written?,
        }
        sync_folder(&self.layout.packs)?;
        self.remove_superseded()?;
        Ok(true)
    }

    fn write_next_generation(&self, thinned: &Thinned<'_>) -> Result<()> {
        let folder = &self.layout.packs;
        let next = thinned.pack.next_generation();
        let mut staging = self.stage();
        let (draft, _) = staging.new_file()?;
        let mut appender = Appender::open(draft.clone(), next, 0)?;
        let mut reader = Reader::new(folder);
        for entry in &thinned.kept {
            let place = Place { pack: thinned.pack, ..entry.place };
            let changed = || Error::Damaged("a pack changed during gc".to_owned());
            let (_, bytes) = reader.read(place)?.ok_or_else(changed)?;
            appender.push(entry.kind, entry.digest, &bytes)?;
        }
        appender.sync()?;
        fs::rename(draft, next.path(folder)).doing("write", &next.path(folder))
    }

    /// Removes each pack that has a later generation.
    pub(super) fn remove_superseded(&self) -> Result<()> {
        for pair in Pack::all(&self.layout.packs)?.windows(2) {
            if pair[0].0.number == pair[1].0.number {
                let path = pair[0].0.path(&self.layout.packs);
                fs::remove_file(&path).doing("remove", &path)?;
            }
        }
        Ok(())
    }
}

/// Overwrites all but the kept entries of a pack. After each step the pack is whole.
fn leave_gaps(file: &File, thinned: &Thinned<'_>) -> io::Result<()> {
    let mut gaps = Vec::new();
    let mut end = 0;
    for entry in &thinned.kept {
        if entry.place.offset >= end + HEADER {
            gaps.push(end..entry.place.offset);
        }
        end = entry.place.end();
    }
    file.set_len(end)?;

    // Executions go first, so that no run is ever listed without its record or its blobs.
    for entry in thinned.dead.iter().rev() {
        if entry.kind == Kind::Execution && entry.place.offset < end {
            mark_gap(file, thinned.pack, &(entry.place.offset..entry.place.end()))?;
        }
    }
    file.sync_data()?;
    for gap in &gaps {
        mark_gap(file, thinned.pack, gap)?;
    }
    file.sync_data()?;
    for gap in gaps {
        erase(file, gap.start + HEADER..gap.end)?;
    }
    file.sync_data()
}

/// Writes the header that makes readers pass over a part of a pack.
fn mark_gap(file: &File, pack: Pack, gap: &Range<u64>) -> io::Result<()> {
    let length = u32::try_from(gap.end - gap.start - HEADER).map_err(io::Error::other)?;
    let place = Place { pack, offset: gap.start, length };
    let entry = Entry { kind: Kind::Gap, digest: Kind::Gap.digest(&[]), place };
    file.write_all_at(&entry.header(), gap.start)
}

/// Makes a part of a file read as zeros, and frees its blocks where the system can.
fn erase(file: &File, part: Range<u64>) -> io::Result<()> {
    if crate::sys::punch_hole(file, part.clone()) {
        return Ok(());
    }
    for start in part.clone().step_by(CHUNK) {
        let length = (part.end - start).min(CHUNK as u64);
        file.write_all_at(&vec![0; length as usize], start)?;
    }
    Ok(())
}
