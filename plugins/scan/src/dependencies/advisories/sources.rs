//! Streams advisories from JSON, JSON Lines, YAML and zip files.

use std::io::{BufRead, BufReader, Read};

use flate2::bufread::DeflateDecoder;
use fumehood_sdk::text::decoder;
use fumehood_sdk::{Result, bail, fs};
use rawzip::{CompressionMethod, ZipArchive};
use serde::de::DeserializeSeed;

use super::Database;
use super::records::{EachRecord, Records};
use crate::dependencies::yaml;
use crate::files::File;
use crate::problem::Problem;
use crate::text;

const MOST_MIB: u64 = 1024;
/// A zip is held in memory, since its index is at its end.
const MOST_ZIP_MIB: u64 = 512;
const MOST_YAML_MIB: u64 = 64;
/// How many first bytes tell the kind of a file.
const SNIFFED: u64 = 8 << 10;
const JSON: &[&str] = &["json", "jsonl", "ndjson"];
const YAML: &[&str] = &["yaml", "yml"];
/// Files that may hold advisories, but are not read.
const UNREAD: &[&str] = &["7z", "bz2", "tar", "tgz", "xz", "zst"];
const EXPECTED: &str = "an OSV advisory";

/// Reads a file of the caller's folder, or the `single` file that the caller named.
pub(super) fn read(database: &mut Database, file: &File, single: bool) -> Result<()> {
    let is_named = file.has_extension(JSON) || file.has_extension(YAML);
    if !single && !is_named && is_hidden(file) {
        return Ok(());
    }
    file.check_size(MOST_MIB)?;
    let mut stream = fs::stream(&file.path).map_err(|error| file.problem(error))?;
    let mut reader = Reader { database, room: MOST_MIB << 20 };
    let start = stream.fill_buf().map_err(|error| file.problem(error))?;
    if start.starts_with(b"PK\x03\x04") || file.has_extension(&["zip"]) {
        reader.zip(file)
    } else {
        reader.text(file, &mut stream, single)
    }
}

/// Whether a file is under a name such as `.github`, where a repository keeps its own settings.
fn is_hidden(file: &File) -> bool {
    file.name.split('/').any(|part| part.starts_with('.'))
}

struct Reader<'a> {
    database: &'a mut Database,
    /// How many more bytes the file may unpack to.
    room: u64,
}

impl Reader<'_> {
    fn zip(&mut self, file: &File) -> Result<()> {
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
            if header.is_dir() || member.kind().starts_with("._") {
                continue;
            }
            let entry = archive.get_entry(header.wayfinder()).map_err(damaged)?;
            let content: Box<dyn Read> = match header.compression_method() {
                CompressionMethod::STORE => Box::new(entry.data()),
                CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
                other => bail!(member.problem(format!("packed with {other}; use Deflate"))),
            };
            self.text(&member, &mut decoder(entry.verifying_reader(content)), false)?;
        }
        if count < archive.entries_hint() {
            bail!(file.problem("not a readable zip: its index is cut short"));
        }
        Ok(())
    }

    /// Reads a file that is no zip, and takes its size from `room`.
    fn text(&mut self, file: &File, content: &mut dyn Read, single: bool) -> Result<()> {
        let mut content = content.take(self.room);
        // A decoder's first read may give only a few bytes, too few to tell the kind of file.
        let mut start = Vec::new();
        let sniffed = (&mut content).take(SNIFFED).read_to_end(&mut start);
        sniffed.map_err(|error| file.problem(error))?;
        let read =
            self.by_kind(file, BufReader::new(&mut start.as_slice().chain(&mut content)), single);
        self.room = content.limit();
        if self.room == 0 {
            bail!(file.too_large(MOST_MIB));
        }
        Ok(read?)
    }

    fn by_kind(
        &mut self,
        file: &File,
        mut content: BufReader<&mut dyn Read>,
        single: bool,
    ) -> Result<(), Problem> {
        let start = content.fill_buf().map_err(|error| file.problem(error))?.trim_ascii_start();
        let like_json = matches!(start.first(), Some(b'{' | b'['));
        let like_records = || String::from_utf8_lossy(start).contains("\"modified\"");
        let like_rustsec = start.starts_with(b"```toml") || start.starts_with(b"[advisory]");
        if file.has_extension(JSON) || like_json && (single || like_records()) {
            self.json(file, content)
        } else if file.has_extension(UNREAD) || file.has_extension(&["zip"]) || like_rustsec {
            let problem = file.problem("this is not read; give OSV records as JSON, YAML or a zip");
            if single {
                return Err(problem);
            }
            self.database.unchecked.push(problem);
            Ok(())
        } else if single || file.has_extension(YAML) {
            self.yaml(file, content, single)
        } else {
            Ok(())
        }
    }

    /// Reads a series of JSON values.
    fn json(&mut self, file: &File, content: BufReader<&mut dyn Read>) -> Result<(), Problem> {
        let mut add = |advisory| self.database.add(&file.name, advisory);
        let mut json = serde_json::Deserializer::from_reader(content);
        let malformed = |error| Problem::json(&file.name, EXPECTED, &error);
        loop {
            match json.end() {
                Err(more) if more.is_syntax() => {
                    EachRecord(&mut add).deserialize(&mut json).map_err(malformed)?;
                }
                ended => return ended.map_err(malformed),
            }
        }
    }

    fn yaml(&mut self, file: &File, content: impl Read, single: bool) -> Result<(), Problem> {
        let mut bytes = Vec::new();
        let mut content = content.take((MOST_YAML_MIB << 20) + 1);
        content.read_to_end(&mut bytes).map_err(|error| file.problem(error))?;
        if content.limit() == 0 {
            return Err(file.too_large(MOST_YAML_MIB));
        }
        let text = match text::decode(file, &bytes) {
            Err(problem) if !single => {
                self.database.unchecked.push(problem);
                return Ok(());
            }
            text => text?,
        };
        // Repositories of advisories hold other YAML too, and some have a format of their own.
        let keys = text.lines().filter_map(|line| Some(line.split_once(':')?.0));
        let mut keys = keys.map(|key| key.trim_matches([' ', '-', '"', '\'']));
        if !single && !keys.any(|key| key == "affected" || key == "modified") {
            let reason = "not in OSV's format, so any advisory in it was not read";
            self.database.unchecked.extend((!is_hidden(file)).then(|| file.problem(reason)));
            return Ok(());
        }
        let documents: Vec<Records> = yaml::documents(&file.name, EXPECTED, &text)?;
        for advisory in documents.into_iter().flat_map(|records| records.0) {
            let added = self.database.add(&file.name, advisory);
            added.map_err(|cause| Problem::syntax(&file.name, 1, EXPECTED, &cause))?;
        }
        Ok(())
    }
}
