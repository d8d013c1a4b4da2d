//! Rewrites a Parquet file as JSON Lines, with a line for each row.

mod json;
mod size;

use std::cell::Cell;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::panic;
use std::path::Path;
use std::sync::Once;

use fumehood_runtime::Result;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::Type;

use super::folder::unreadable;
use super::template::overlaps;
use crate::refuse;

/// How a Parquet file starts: with its mark, and then the header of a page.
pub(super) const START: &[u8] = b"PAR1\x15";
const END: &[u8] = b"PAR1";
/// The footer describes the file, and is parsed whole.
const MAX_FOOTER: u32 = 16 << 20;

/// Why a Parquet file is not read.
struct Refusal {
    cause: String,
    hint: &'static str,
}

impl Refusal {
    fn damaged(why: impl std::fmt::Display) -> Self {
        let cause = format!("it is damaged, or is not Parquet: {:.200}", why.to_string());
        Self { cause, hint: "download or write it again, or save it as JSON Lines" }
    }

    fn too_large(what: &str) -> Self {
        Self {
            cause: format!("it is over the limit of {what}"),
            hint: "split it, and evaluate each part",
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
    let lines = catching(|| read(file, required, &[required, optional].concat()));
    lines.map_err(|Refusal { cause, hint }| refuse(format!("{}: {cause}", path.display()), hint))
}

fn read(file: File, required: &[&str], wanted: &[&str]) -> Result<String, Refusal> {
    check_footer(&file)?;
    let reader = SerializedFileReader::new(file)?;
    let schema = reader.metadata().file_metadata().schema();
    check_columns(schema, required)?;
    let is_wanted = |name: &str| wanted.iter().any(|field| overlaps(name, field));
    size::check(&reader, &is_wanted)?;

    let kept = schema.get_fields().iter().filter(|column| is_wanted(column.name()));
    let kept =
        Type::group_type_builder(schema.name()).with_fields(kept.cloned().collect()).build()?;
    let mut writer = json::Writer::new(wanted);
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

fn check_columns(schema: &Type, required: &[&str]) -> Result<(), Refusal> {
    let names = || schema.get_fields().iter().map(|column| column.name());
    let Some(field) = required.iter().find(|field| !names().any(|name| overlaps(name, field)))
    else {
        return Ok(());
    };
    let some: Vec<&str> = names().take(20).collect();
    let cause = format!("there is no field {field:?}, only {:.500}", some.join(", "));
    Err(Refusal { cause, hint: "name fields that the dataset has" })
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

/// Turns a panic into a refusal, and prints nothing of it. The `parquet` crate panics on some damage.
fn catching<T>(
    work: impl FnOnce() -> Result<T, Refusal> + panic::UnwindSafe,
) -> Result<T, Refusal> {
    thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_CATCHING.get() {
                usual(panic);
            }
        }));
    });
    IS_CATCHING.set(true);
    let outcome = panic::catch_unwind(work);
    IS_CATCHING.set(false);
    outcome.unwrap_or_else(|_| Err(Refusal::damaged("its parts do not fit together")))
}
