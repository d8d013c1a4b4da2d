//! CSV and TSV as data.

use fumehood_table::{Row, Table};

use super::{Data, Json};
use crate::fault::Fault;
use crate::number::Decimal;

/// Every row repeats the header's keys, so this bounds the memory that a table takes.
const MAX_HELD: usize = 256 << 20;

impl From<fumehood_table::Fault> for Fault {
    fn from(fault: fumehood_table::Fault) -> Self {
        Self::new(fault.line as u32, fault.to_string())
    }
}

pub(super) fn parse(text: &str) -> Result<Json, Fault> {
    // A matrix may be wider than a spreadsheet.
    let table = Table::guess(text, b",;\t").with_most_columns(MAX_HELD / size_of::<Json>());
    let first = table.header()?;
    // Where commas separate, a cell's own commas are text.
    let notation = (table.separator() != b',').then(|| table.notation());
    let is_number = |(column, text): (usize, &str)| {
        let number =
            notation.as_ref().map_or(Ok(text.into()), |it| it.column(column).respell(text));
        number.map_or(true, |number| matches!(data(text, &number), Data::Number(_)))
    };
    let header = (!first.cells().enumerate().all(is_number)).then_some(&first);
    let keys: usize = header.iter().flat_map(|row| row.cells()).map(|name| name.len() + 64).sum();

    let mut items = Vec::new();
    let mut widths = Vec::new();
    let mut held = 0;
    let mut last = first.clone();
    for row in table.rows().skip(usize::from(header.is_some())) {
        let row = row?;
        let line = row.line as u32;
        held += 96 * row.count() + keys;
        if held > MAX_HELD {
            return Err(Fault::new(line, "the table is over the limit of 256 MiB in memory"));
        }
        let cell = |(column, text): (usize, &str)| {
            let Some(notation) = &notation else {
                return Ok(Json { line, data: data(text, text) });
            };
            let number = notation.column(column).respell(text).map_err(|doubt| {
                let name =
                    header.map_or(format!("column {}", column + 1), |row| row.cell(column).into());
                doubt.at(row.line, &name, text)
            })?;
            Ok(Json { line, data: data(text, &number) })
        };
        let cells = row.cells().enumerate().map(cell).collect::<Result<_, Fault>>()?;
        items.push(match header {
            Some(header) => object(header, &row, cells)?,
            None => Json { line, data: Data::Array(cells) },
        });
        widths.push(row.width());
        last = row;
    }
    let Some((last_width, earlier)) = widths.split_last() else {
        return Err(Fault::new(first.line as u32, "the table has no rows"));
    };
    if *last_width < first.width()
        && earlier.iter().all(|width| *width == first.width())
        && (header.is_none() || !last.is_ended && !earlier.is_empty())
    {
        let message = "only the last row lacks its last cell; is the file cut short?";
        return Err(Fault::new(last.line as u32, message));
    }
    Ok(Json { line: 1, data: Data::Array(items) })
}

/// A cell's value. `number` is its text with a decimal point.
fn data(text: &str, number: &str) -> Data {
    // `007` is a name.
    let padded = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    match Decimal::parse(number) {
        Some(_) if !padded => Data::Number(number.to_owned()),
        _ if text.eq_ignore_ascii_case("true") => Data::Bool(true),
        _ if text.eq_ignore_ascii_case("false") => Data::Bool(false),
        _ => Data::Text(text.to_owned()),
    }
}

fn object(header: &Row, row: &Row, cells: Vec<Json>) -> Result<Json, Fault> {
    row.fit(header.count())?;
    if row.count() < header.width() {
        return Err(row.misfit(header.count()).into());
    }
    let members = (header.cells().zip(cells))
        .filter(|(name, cell)| !name.is_empty() || cell.text() != Some(""))
        .map(|(name, cell)| (name.to_owned(), cell));
    Json::object(row.line as u32, members.collect())
}
