//! The SQLite index of the packs. It holds nothing that they do not, so it is never synced for a
//! commit's sake, and a bad one is thrown away.

use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::Execution;
use super::outline::Outline;
use super::pack::{Entry, Kind, Pack, Place};
use crate::{Error, Record, Request, RunId};
use fumehood_format::encoding::{decode, encode};

/// An error of the store's, or of SQLite's.
pub(super) struct Failure(Error);

pub(super) type Result<T> = std::result::Result<T, Failure>;

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Self(Error::Index(error.to_string()))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

/// The version that [`SCHEMA`] sets. An older index is made again from the packs.
const VERSION: u32 = 2;
const SCHEMA: &str = "
    begin;
    drop table if exists packs;
    drop table if exists objects;
    drop table if exists executions;
    drop table if exists requests;
    create table packs (
        number integer primary key, generation integer, length integer);
    create table objects (
        digest blob, kind integer, pack integer, at integer, length integer,
        primary key (digest, kind)) without rowid;
    create table executions (
        pack integer, at integer, length integer, run blob, is_child integer,
        primary key (pack, at)) without rowid;
    create index executions_by_run on executions (run, is_child);
    create table requests (
        key integer, pack integer, at integer, length integer,
        primary key (key, pack, at)) without rowid;
    pragma user_version = 2;
    commit;";

/// How much of a digest finds an object. What is found is checked against all of it.
const KEY: usize = 16;

const EXECUTIONS: &str = "select pack, generation, at, executions.length, run
    from executions join packs on number = pack";

pub(super) struct Index(Connection);

/// What an entry is found by, besides its digest.
#[derive(Clone, Copy)]
pub(super) enum Key {
    None,
    /// An execution's run.
    Run {
        run: RunId,
        is_child: bool,
    },
    /// A record's [`request_key`].
    Request(i64),
}

impl Key {
    pub(super) fn of_execution(execution: &Execution) -> Self {
        Self::Run { run: execution.receipt.run, is_child: execution.child }
    }
}

/// Enough of a request's digest to find its records by.
pub(super) fn request_key(request: &Request) -> i64 {
    i64::from_be_bytes(blake3::hash(&encode(request)).as_bytes().as_chunks().0[0])
}

impl Index {
    /// Opens the index, or makes an empty one. The caller holds the write lock.
    pub(super) fn open(path: &Path) -> rusqlite::Result<Self> {
        let connection = Connection::open(path)?;
        connection.busy_timeout(Duration::from_secs(60))?;
        // Otherwise a statement is planned again for each new value.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        // Forgotten runs must not linger in free pages.
        connection.execute_batch(
            "pragma synchronous = normal; pragma secure_delete = on; pragma cache_size = -32768",
        )?;
        if connection.query_row("pragma user_version", [], |row| row.get::<_, u32>(0))? < VERSION {
            connection.query_row("pragma journal_mode = wal", [], |_| Ok(()))?;
            connection.execute_batch(SCHEMA)?;
        }
        Ok(Self(connection))
    }

    /// An index that needs no disk, for a store that is full or read-only.
    pub(super) fn in_memory() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(SCHEMA)?;
        Ok(Self(connection))
    }

    /// Each pack that is indexed, and how far.
    pub(super) fn packs(&self) -> Result<Vec<(Pack, u64)>> {
        let sql = "select number, generation, length from packs order by number";
        let mut statement = self.0.prepare_cached(sql)?;
        let rows = statement.query_map([], |row| Ok((pack(row)?, offset(row)?)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// Brings the index level with the packs. The caller holds the write lock.
    ///
    /// What it knows of a pack that has shrunk or gone is kept, so that the loss is reported.
    pub(super) fn catch_up(&self, folder: &Path) -> Result<()> {
        let known = self.packs()?;
        for (pack, size) in Pack::current(folder)? {
            let before = known.iter().find(|(known, _)| known.number == pack.number);
            let from = match before {
                Some(&(known, length)) if known == pack && length >= size => continue,
                Some(&(known, length)) if known == pack => length,
                _ => 0,
            };
            // A writer may have died between its write and its sync. Nothing is listed, or relied
            // on by a later commit, until it is safe. A read-only store cannot sync and need not.
            let _ = std::fs::File::open(pack.path(folder)).and_then(|file| file.sync_data());
            let transaction = self.0.unchecked_transaction()?;
            if from == 0 && before.is_some() {
                for table in ["objects", "executions", "requests"] {
                    let sql = format!("delete from {table} where pack = ?");
                    self.0.execute(&sql, [pack.number])?;
                }
            }
            let scanned = pack.scan(folder, from..size, |entry, bytes| {
                let key = match entry.kind {
                    Kind::Blob | Kind::Gap => Ok(Key::None),
                    Kind::Record => decode(bytes)
                        .map(|record: Record| Key::Request(request_key(&record.request))),
                    Kind::Execution => decode(bytes).map(|one: Execution| Key::of_execution(&one)),
                    Kind::Outline => Ok(Outline::decode(bytes, RunId(entry.digest))
                        .map_or(Key::None, |outline| Key::Request(outline.request_key))),
                };
                Ok(self.insert(&entry, key.unwrap_or(Key::None))?)
            })?;
            self.set_length(pack, scanned.end)?;
            transaction.commit()?;
        }
        Ok(())
    }

    /// Starts again from the packs alone. Readers see the old index until it is done.
    pub(super) fn rebuild(&self, folder: &Path) -> Result<()> {
        // No pack is of this generation, so each is read again, and the rows of lost ones are found.
        self.0.execute("update packs set generation = ?", [u32::MAX])?;
        self.catch_up(folder)?;
        let transaction = self.0.unchecked_transaction()?;
        self.0.execute("delete from packs where generation = ?", [u32::MAX])?;
        self.0.execute_batch(
            "delete from objects where pack not in (select number from packs);
             delete from requests where pack not in (select number from packs);
             delete from executions where pack not in (select number from packs);",
        )?;
        Ok(transaction.commit()?)
    }

    /// Gives free pages back to the disk, if no reader is in the way.
    pub(super) fn shrink(&self) {
        let _ = self.0.execute_batch("vacuum");
        self.empty_log();
    }

    /// Empties the log, which has old copies of pages, if no reader is in the way.
    pub(super) fn empty_log(&self) {
        let _ = (self.0).query_row("pragma wal_checkpoint(truncate)", [], |_| Ok(()));
    }

    /// Adds what a commit appended.
    pub(super) fn append(&self, entries: &[(Entry, Key)]) -> Result<()> {
        let transaction = self.0.unchecked_transaction()?;
        for (entry, key) in entries {
            self.insert(entry, *key)?;
        }
        if let Some((last, _)) = entries.last() {
            self.set_length(last.place.pack, last.place.end())?;
        }
        Ok(transaction.commit()?)
    }

    fn insert(&self, entry: &Entry, key: Key) -> Result<()> {
        let Place { pack, length, .. } = entry.place;
        let at = entry.place.offset.cast_signed();
        if entry.kind != Kind::Execution {
            (self.0)
                .prepare_cached("insert or replace into objects values (?, ?, ?, ?, ?)")?
                .execute(params![
                    &entry.digest[..KEY],
                    entry.kind.of_object() as u8,
                    pack.number,
                    at,
                    length
                ])?;
        }
        match key {
            Key::None => 0,
            Key::Run { run, is_child } => (self.0)
                .prepare_cached("insert or replace into executions values (?, ?, ?, ?, ?)")?
                .execute(params![pack.number, at, length, run.0, is_child])?,
            Key::Request(key) => (self.0)
                .prepare_cached("insert or replace into requests values (?, ?, ?, ?)")?
                .execute(params![key, pack.number, at, length])?,
        };
        Ok(())
    }

    fn set_length(&self, pack: Pack, length: u64) -> Result<()> {
        (self.0)
            .prepare_cached("insert or replace into packs values (?, ?, ?)")?
            .execute(params![pack.number, pack.generation, length.cast_signed()])?;
        Ok(())
    }

    pub(super) fn locate(&self, kind: Kind, digest: &[u8; 32]) -> Result<Option<Place>> {
        let sql = "select pack, generation, at, objects.length
            from objects join packs on number = pack where digest = ? and kind = ?";
        let mut statement = self.0.prepare_cached(sql)?;
        let found = statement.query_row(params![&digest[..KEY], kind as u8], place);
        Ok(found.optional()?)
    }

    /// The same for many, under one lock.
    pub(super) fn locate_all(&self, objects: &[(Kind, [u8; 32])]) -> Result<Vec<Option<Place>>> {
        let _reading = self.0.unchecked_transaction()?;
        objects.iter().map(|(kind, digest)| self.locate(*kind, digest)).collect()
    }

    /// The records whose requests have a key, newest first.
    pub(super) fn records_of(&self, key: i64, most: u32) -> Result<Vec<Place>> {
        let sql = "select pack, generation, at, requests.length
            from requests join packs on number = pack where key = ?
            order by pack desc, at desc limit ?";
        let mut statement = self.0.prepare_cached(sql)?;
        let rows = statement.query_map(params![key, most], place)?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// A run's executions, oldest first.
    pub(super) fn executions_of(&self, run: RunId) -> Result<Vec<Place>> {
        let sql = format!("{EXECUTIONS} where run = ? order by pack, at");
        let mut statement = self.0.prepare_cached(&sql)?;
        let rows = statement.query_map([run.0], place)?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// Up to `count` executions that come before a place, newest first.
    pub(super) fn executions_before(
        &self,
        before: Option<Place>,
        count: u32,
    ) -> Result<Vec<(Place, RunId)>> {
        let sql =
            format!("{EXECUTIONS} where (pack, at) < (?, ?) order by pack desc, at desc limit ?");
        let (pack, at) = before.map_or((u32::MAX, 0), |place| (place.pack.number, place.offset));
        let mut statement = self.0.prepare_cached(&sql)?;
        let rows = statement.query_map(params![pack, at.cast_signed(), count], |row| {
            Ok((place(row)?, RunId(row.get(4)?)))
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// How many runs there are that were not only called by others.
    pub(super) fn count_runs(&self) -> Result<usize> {
        let sql = "select count(distinct run) from executions where not is_child";
        Ok(self.0.query_row(sql, [], |row| row.get::<_, u32>(0))? as usize)
    }

    /// The first two runs whose ids lie in a range.
    pub(super) fn runs_between(&self, low: RunId, high: RunId) -> Result<Vec<RunId>> {
        let sql = "select distinct run from executions where run between ? and ? limit 2";
        let mut statement = self.0.prepare_cached(sql)?;
        let rows = statement.query_map([low.0, high.0], |row| row.get(0).map(RunId))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}

impl Drop for Index {
    /// Folding the log into the database takes four syncs, so a short one is left for the next to read.
    fn drop(&mut self) {
        let log = self.0.path().and_then(|path| std::fs::metadata(format!("{path}-wal")).ok());
        let is_short = log.is_some_and(|log| log.len() < 256 << 10);
        let _ = self.0.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_short);
    }
}

fn pack(row: &Row<'_>) -> rusqlite::Result<Pack> {
    Ok(Pack { number: row.get(0)?, generation: row.get(1)? })
}

fn offset(row: &Row<'_>) -> rusqlite::Result<u64> {
    row.get::<_, i64>(2).map(i64::unsigned_abs)
}

fn place(row: &Row<'_>) -> rusqlite::Result<Place> {
    Ok(Place { pack: pack(row)?, offset: offset(row)?, length: row.get(3)? })
}
