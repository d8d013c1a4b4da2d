//! Rewrites a Parquet file as JSON Lines, with a line for each row.

mod json;
mod process;
mod size;

use std::fs::File;
use std::path::Path;

use fumehood_record::sys::FileExt;
use fumehood_runtime::{Error, Result};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::Type;
use serde::{Deserialize, Serialize};

use super::folder::unreadable;
use super::template::overlaps;
use crate::refuse;
use process::Columns;
pub use process::become_reader_if_asked;

/// How a Parquet file starts: with its mark, and then the header of a page.
pub(crate) const START: &[u8] = b"PAR1\x15";
const END: &[u8] = b"PAR1";
/// The footer describes the file, and is parsed whole.
const MAX_FOOTER: u32 = 16 << 20;

/// Why a Parquet file is not read.
#[derive(Serialize, Deserialize)]
struct Refusal {
    cause: String,
    hint: String,
}

impl Refusal {
    fn damaged(why: impl std::fmt::Display) -> Self {
        let cause = format!("it is damaged, or is not Parquet: {:.200}", why.to_string());
        Self { cause, hint: "download or write it again, or save it as JSON Lines".into() }
    }

    fn too_large(what: &str) -> Self {
        Self {
            cause: format!("it is over the limit of {what}"),
            hint: "split it, and evaluate each part".into(),
        }
    }
}

impl From<ParquetError> for Refusal {
    fn from(error: ParquetError) -> Self {
        Self::damaged(error)
    }
}

/// Only the columns that hold these fields are read, so that others may be of any size.
pub(super) fn to_lines(path: &Path, required: &[&str], optional: &[&str]) -> Result<String> {
    let file = File::open(path).map_err(unreadable(path))?;
    let owned = |fields: &[&str]| fields.iter().map(|&field| field.to_owned()).collect();
    let columns = Columns { required: owned(required), optional: owned(optional) };
    let lines = process::read(file, &columns)
        .map_err(|error| Error::Host(format!("cannot start the reader of Parquet: {error}")))?;
    lines.map_err(|Refusal { cause, hint }| refuse(format!("{}: {cause}", path.display()), hint))
}

fn read(file: File, columns: &Columns) -> Result<String, Refusal> {
    let wanted: Vec<&str> =
        columns.required.iter().chain(&columns.optional).map(String::as_str).collect();
    check_footer(&file)?;
    let reader = SerializedFileReader::new(file)?;
    let schema = reader.metadata().file_metadata().schema();
    check_columns(schema, &columns.required)?;
    let is_wanted = |name: &str| wanted.iter().any(|field| overlaps(name, field));
    size::check(&reader, &is_wanted)?;

    let kept = schema.get_fields().iter().filter(|column| is_wanted(column.name()));
    let kept =
        Type::group_type_builder(schema.name()).with_fields(kept.cloned().collect()).build()?;
    let mut writer = json::Writer::new(&wanted);
    let mut count = 0;
    for row in reader.get_row_iter(Some(kept.clone()))? {
        count += 1;
        writer.row(&row?, &kept).map_err(|refusal| Refusal {
            cause: format!("row {count}: {}", refusal.cause),
            ..refusal
        })?;
        size::check_text(writer.lines.len())?;
    }
    match reader.metadata().file_metadata().num_rows() {
        stated if stated == count => Ok(writer.lines),
        stated => Err(Refusal::damaged(format!("it has {count} of its {stated} rows"))),
    }
}

fn check_columns(schema: &Type, required: &[String]) -> Result<(), Refusal> {
    let names = || schema.get_fields().iter().map(|column| column.name());
    let Some(field) = required.iter().find(|field| !names().any(|name| overlaps(name, field)))
    else {
        return Ok(());
    };
    let some: Vec<&str> = names().take(20).collect();
    let cause = format!("there is no field {field:?}, only {:.500}", some.join(", "));
    Err(Refusal { cause, hint: "name fields that the dataset has".into() })
}

fn check_footer(file: &File) -> Result<(), Refusal> {
    let mut end = [0; 8];
    let size = file.metadata().map_err(Refusal::damaged)?.len();
    let is_read = file.read_exact_at(&mut end, size.saturating_sub(8)).is_ok();
    let [a, b, c, d, magic @ ..] = end;
    if !is_read || magic != END {
        return Err(Refusal::damaged("it has no footer, so it may have been cut short"));
    }
    match u32::from_le_bytes([a, b, c, d]) {
        footer if u64::from(footer) > size => Err(Refusal::damaged("its footer is too long")),
        footer if footer > MAX_FOOTER => Err(Refusal::too_large("16MiB for its footer")),
        _ => Ok(()),
    }
}
