//! Measures a Parquet file before any row is built. With runs and dictionaries, a few bytes can
//! stand for gigabytes.

use parquet::basic::Compression;
use parquet::column::reader::ColumnReader;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{FileReader, RowGroupReader};

use super::Refusal;
use crate::package::{MAX_DATASET, MAX_TASKS};

/// How many values the columns that are read may have, with each item of a list.
const MAX_VALUES: u64 = 5_000_000;

/// What some columns come to.
#[derive(Default)]
struct Size {
    values: u64,
    bytes: u64,
}

impl Size {
    fn add(&mut self, values: u64, bytes: u64) -> Result<(), Refusal> {
        self.values = self.values.saturating_add(values);
        self.bytes = self.bytes.saturating_add(bytes);
        if self.values > MAX_VALUES {
            return Err(Refusal::too_large(&format!("{MAX_VALUES} values")));
        }
        if self.bytes > MAX_DATASET {
            return Err(Refusal::too_large("256MiB, once unpacked"));
        }
        Ok(())
    }
}

/// Refuses rows that have come to too much as JSON.
pub(super) fn check_text(bytes: usize) -> Result<(), Refusal> {
    Size::default().add(0, bytes as u64)
}

/// Refuses a file whose wanted columns are too large: by its footer, and then by what they hold.
pub(super) fn check(
    file: &dyn FileReader,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<(), Refusal> {
    let is_read = |chunk: &ColumnChunkMetaData| is_wanted(&chunk.column_path().parts()[0]);
    let mut rows = 0u64;
    let mut stated = Size::default();
    for group in file.metadata().row_groups() {
        rows = rows.saturating_add(count(group.num_rows())?);
        for chunk in group.columns().iter().filter(|chunk| is_read(chunk)) {
            stated.add(count(chunk.num_values())?, count(chunk.uncompressed_size())?)?;
            if matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO) {
                let cause = "it is compressed with Brotli or LZO, which are not read".to_owned();
                return Err(Refusal {
                    cause,
                    hint: "write it with Snappy, Zstandard, gzip or LZ4".into(),
                });
            }
        }
    }
    if rows > MAX_TASKS as u64 {
        return Err(Refusal::too_large(&format!("{MAX_TASKS} rows")));
    }
    let mut packed = Size::default();
    let mut expanded = Size::default();
    for index in 0..file.num_row_groups() {
        let group = file.get_row_group(index)?;
        let chunks = group.metadata().columns().iter().enumerate();
        for (column, chunk) in chunks.filter(|(_, chunk)| is_read(chunk)) {
            add_pages(&*group, column, &mut packed)?;
            expanded.add(0, count(chunk.num_values())?.saturating_mul(bytes_each(chunk)))?;
            add_strings(&*group, column, &mut expanded)?;
        }
    }
    Ok(())
}

fn count(stated: i64) -> Result<u64, Refusal> {
    u64::try_from(stated).map_err(|_| Refusal::damaged("a count is negative"))
}

/// What each value of a column takes besides any string: a fixed length, and its field's names.
fn bytes_each(chunk: &ColumnChunkMetaData) -> u64 {
    let names = chunk.column_path().parts().iter().skip(1).map(String::len).sum::<usize>();
    names as u64 + u64::try_from(chunk.column_descr().type_length()).unwrap_or(0)
}

/// Adds up a column's pages, which must have as many values as the footer says.
fn add_pages(group: &dyn RowGroupReader, column: usize, size: &mut Size) -> Result<(), Refusal> {
    let stated = count(group.metadata().column(column).num_values())?;
    let mut values = 0;
    for page in group.get_column_page_reader(column)? {
        let page = page?;
        size.add(0, page.buffer().len() as u64)?;
        match page.is_dictionary_page() {
            true => Size::default().add(page.num_values().into(), 0)?,
            false => values += u64::from(page.num_values()),
        }
    }
    match values == stated {
        true => Ok(()),
        false => Err(Refusal::damaged(format!("a column has {values} of its {stated} values"))),
    }
}

/// Adds up a column's strings, each time that it is used. None is copied.
fn add_strings(group: &dyn RowGroupReader, column: usize, size: &mut Size) -> Result<(), Refusal> {
    let ColumnReader::ByteArrayColumnReader(mut reader) = group.get_column_reader(column)? else {
        return Ok(());
    };
    loop {
        let mut strings = Vec::new();
        let (rows, ..) =
            reader.read_records(1, Some(&mut Vec::new()), Some(&mut Vec::new()), &mut strings)?;
        if rows == 0 {
            return Ok(());
        }
        size.add(0, strings.iter().map(|string| string.len() as u64).sum())?;
    }
}
