//! Streams advisories from JSON, JSON Lines and zip files, and keeps those that name a locked package.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{BufRead, BufReader, Read};

use flate2::bufread::DeflateDecoder;
use fumehood_sdk::{Result, bail, fs};
use rawzip::{CompressionMethod, ZipArchive};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::lockfiles::Package;
use super::osv::{Advisory, Affected};
use super::versions::Ecosystem;
use crate::files::{File, Tree};
use crate::problem::Problem;

const MOST_MIB: u64 = 1024;
/// A zip is held in memory, since its index is at its end.
const MOST_ZIP_MIB: u64 = 512;
const EXTENSIONS: &[&str] = &["json", "jsonl", "ndjson", "zip"];

type Name = (Ecosystem, String);

#[derive(Default)]
pub(super) struct Database {
    wanted: BTreeSet<Name>,
    ecosystems: BTreeSet<Ecosystem>,
    latest: BTreeMap<String, Revision>,
}

/// The most recent state of one advisory.
#[derive(Default)]
struct Revision {
    modified: String,
    /// Its records of that date that are in force and name a wanted package.
    records: Vec<Advisory>,
}

impl Database {
    pub(super) fn read<'a>(
        path: &str,
        packages: impl Iterator<Item = &'a Package>,
        unchecked: &mut Vec<Problem>,
    ) -> Result<Self> {
        let wanted = packages.map(|package| (package.ecosystem, package.name.clone())).collect();
        let mut database = Self { wanted, ..Self::default() };
        let tree = Tree::at(path)?;
        for file in tree.matching(EXTENSIONS) {
            database.add_file(file)?;
        }
        if database.latest.is_empty() {
            bail!("{path} holds no advisories; give OSV records as JSON, JSON Lines or a zip");
        }
        let mut yaml = tree.files.iter().filter(|file| {
            !tree.single && file.has_extension(&["yaml", "yml"]) && !file.name.starts_with('.')
        });
        let reason = "advisories in YAML, such as this one, are not read; convert them to JSON";
        unchecked.extend(yaml.next().map(|file| file.problem(reason)));
        unchecked.extend(tree.unchecked);
        Ok(database)
    }

    pub(super) fn count(&self) -> usize {
        self.latest.len()
    }

    pub(super) fn newest(&self) -> Option<String> {
        let dates = self.latest.values().map(|revision| &revision.modified);
        dates.max().filter(|date| !date.is_empty()).cloned()
    }

    pub(super) fn covers(&self, ecosystem: Ecosystem) -> bool {
        self.ecosystems.contains(&ecosystem)
    }

    pub(super) fn by_package(&self) -> BTreeMap<Name, Vec<(&Advisory, &Affected)>> {
        let mut index: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for advisory in self.latest.values().flat_map(|revision| &revision.records) {
            for affected in advisory.affected.iter().flatten() {
                if let Some(name) = affected.package() {
                    index.entry(name).or_default().push((advisory, affected));
                }
            }
        }
        index
    }

    fn add_file(&mut self, file: &File) -> Result<()> {
        file.check_size(MOST_MIB)?;
        let mut stream = fs::stream(&file.path)?;
        let mut room = MOST_MIB << 20;
        if !stream.fill_buf()?.starts_with(b"PK") {
            return self.add_json(file, stream, &mut room);
        }
        file.check_size(MOST_ZIP_MIB)?;
        let bytes = fs::decompress(fs::read(&file.path)?, MOST_ZIP_MIB << 20)?;
        let damaged = |error| file.problem(format!("not a readable zip: {error}"));
        let archive = ZipArchive::from_slice(&bytes).map_err(damaged)?;
        let mut count = 0;
        for header in archive.entries() {
            let header = header.map_err(damaged)?;
            count += 1;
            let inner = String::from_utf8_lossy(header.file_path().as_ref()).into_owned();
            let member = File { path: String::new(), name: format!("{}/{inner}", file.name) };
            // macOS adds a `._` file of attributes for each file that it packs.
            if !member.has_extension(EXTENSIONS) || member.kind().starts_with("._") {
                continue;
            }
            let entry = archive.get_entry(header.wayfinder()).map_err(damaged)?;
            let content: Box<dyn Read> = match header.compression_method() {
                CompressionMethod::STORE => Box::new(entry.data()),
                CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
                other => bail!(member.problem(format!("packed with {other}; use Deflate"))),
            };
            self.add_json(&member, entry.verifying_reader(content), &mut room)?;
        }
        if count < archive.entries_hint() {
            bail!(file.problem("not a readable zip: its index is cut short"));
        }
        Ok(())
    }

    /// Reads a series of JSON values, of at most `room` bytes, and takes their size from `room`.
    fn add_json(&mut self, file: &File, content: impl Read, room: &mut u64) -> Result<()> {
        let mut content = content.take(*room);
        let mut buffered = BufReader::new(&mut content);
        if buffered.fill_buf().map_err(|e| file.problem(e))?.starts_with("\u{feff}".as_bytes()) {
            buffered.consume(3);
        }
        let mut json = serde_json::Deserializer::from_reader(buffered);
        let read = loop {
            let step = match json.end() {
                Err(more) if more.is_syntax() => self.deserialize(&mut json),
                ended => break ended,
            };
            if step.is_err() {
                break step;
            }
        };
        *room = content.limit();
        if *room == 0 {
            bail!(file.too_large(MOST_MIB));
        }
        Ok(read.map_err(|error| Problem::json(&file.name, "an OSV advisory", &error))?)
    }

    fn add(&mut self, mut advisory: Advisory) -> Result<(), &'static str> {
        if let Some(answers) = advisory.vulns.take() {
            return answers.into_iter().try_for_each(|answer| self.add(answer));
        }
        if advisory.id.is_empty() || advisory.id.len() > 200 {
            return Err("a record needs an `id`, of at most 200 bytes");
        }
        let affected = advisory.affected.get_or_insert_default();
        affected.retain(|one| {
            one.package().is_some_and(|name| {
                self.ecosystems.insert(name.0);
                self.wanted.contains(&name)
            })
        });
        let relevant =
            !affected.is_empty() && advisory.withdrawn.as_deref().is_none_or(str::is_empty);
        let modified = advisory.modified.take().unwrap_or_default();
        let revision = self.latest.entry(advisory.id.clone()).or_default();
        // Without the `Z`, times with and without a fraction of a second sort as text.
        match modified.trim_end_matches('Z').cmp(revision.modified.trim_end_matches('Z')) {
            Ordering::Less => return Ok(()),
            Ordering::Equal => {}
            Ordering::Greater => *revision = Revision { modified, records: Vec::new() },
        }
        revision.records.extend(relevant.then_some(advisory));
        Ok(())
    }
}

/// Adds each record as it is read, so that a long array is never in memory.
impl<'de> DeserializeSeed<'de> for &mut Database {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Database {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a record or an array of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        while records.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<(), A::Error> {
        self.add(Advisory::deserialize(MapAccessDeserializer::new(fields))?).map_err(Error::custom)
    }
}
