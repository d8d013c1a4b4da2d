//! Files as bytes, as text and as data.

use std::io::{self, ErrorKind, Read};

use fumehood_sdk::fs;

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
    let mut bytes = Vec::with_capacity(metadata.size as usize);
    let read = fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| unreadable(path, &error))
}

pub(crate) fn unpacked(bytes: Vec<u8>, most_mib: u64) -> Result<Vec<u8>, Fault> {
    fs::decompress(bytes, most_mib << 20).map_err(|error| Fault::new(0, error.to_string()))
}

/// Bytes as text, with no byte order mark and LF line ends.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, Fault> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = bytes.as_chunks();
        let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
        text.ok().filter(|_| odd.is_empty()).ok_or(Fault::new(0, "the file is damaged UTF-16"))
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => &utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => &utf16(rest, u16::from_be_bytes)?,
        _ => str::from_utf8(bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
            Fault::new(line as u32, "the file is not text in UTF-8")
        })?,
    };
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into()
    })
}

/// A file's text, which is not blank.
pub(crate) fn text(path: &str, most_mib: u64) -> Result<String, Fault> {
    let text = decode(&unpacked(stored(path, most_mib)?, most_mib)?)?;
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
