//! Files as bytes, as text and as data.

use std::io::{self, ErrorKind};

use fumehood_sdk::fs;
use fumehood_sdk::text::{Unreadable, decode_lines};

use super::{Data, Json, table};
use crate::fault::{Fault, clipped};

/// The limit on a file that is parsed.
pub(crate) const MAX_DATA_MIB: u64 = 16;

fn unreadable(path: &str, error: &io::Error) -> Fault {
    let message = match error.kind() {
        ErrorKind::NotFound => "the file is missing".to_owned(),
        _ => clipped(&error.to_string().replace(&format!("{path}: "), "")),
    };
    Fault::new(0, message)
}

/// A file's bytes as they are stored.
pub(crate) fn stored(path: &str, most_mib: u64) -> Result<Vec<u8>, Fault> {
    let metadata = fs::metadata(path).map_err(|error| unreadable(path, &error))?;
    if metadata.kind != fs::Kind::File {
        return Err(Fault::new(0, "this is not a regular file"));
    }
    if metadata.size > most_mib << 20 {
        return Err(Fault::new(0, format!("the file is over the limit of {most_mib} MiB")));
    }
    fs::read(path).map_err(|error| unreadable(path, &error))
}

pub(crate) fn unpacked(bytes: Vec<u8>, most_mib: u64) -> Result<Vec<u8>, Fault> {
    fs::decompress(bytes, most_mib << 20).map_err(|error| Fault::new(0, error.to_string()))
}

impl From<Unreadable> for Fault {
    fn from(error: Unreadable) -> Self {
        Self::new(error.line as u32, error.cause.to_string())
    }
}

/// A file's text, which is not blank.
pub(crate) fn text(path: &str, most_mib: u64) -> Result<String, Fault> {
    let text = decode_lines(&unpacked(stored(path, most_mib)?, most_mib)?)?;
    if text.trim().is_empty() { Err(Fault::new(0, "the file is empty")) } else { Ok(text) }
}

/// A file's text as data, in the format that its name tells. `plain` reads what is not JSON.
pub(crate) fn data(path: &str, plain: fn(&str) -> Option<Json>) -> Result<Json, Fault> {
    let text = text(path, MAX_DATA_MIB)?;
    let name = path.to_ascii_lowercase();
    match name.trim_end_matches(".gz").rsplit('.').next() {
        Some("csv" | "tsv") => table::parse(&text),
        Some("jsonl" | "ndjson") => {
            let lines = text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty());
            let items = lines.map(|(text, line)| Json::parse(text, line));
            Ok(Json { line: 1, data: Data::Array(items.collect::<Result<_, _>>()?) })
        }
        Some("json") => Json::parse(&text, 1),
        _ => Json::parse(&text, 1).or_else(|fault| plain(&text).ok_or(fault)),
    }
}
