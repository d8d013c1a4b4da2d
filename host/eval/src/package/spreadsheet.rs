//! A dataset's rows from a table, without what a spreadsheet adds: titles, decimal commas and totals.

use std::collections::HashSet;

use fumehood_table::{Fault, Row, SEPARATORS, Table};
use serde_json::value::to_raw_value;

use super::MAX_TASKS;
use super::template::{self, overlaps};

const MAX_CELLS: usize = 5_000_000;
/// How many of a row's cells are looked at to see whether it is the header.
const HEADER_CELLS: usize = 1000;

/// Each row's line and fields. `wanted` are the fields that the task names, by which the header
/// is found.
pub(super) fn rows(
    text: &str,
    wanted: &[&str],
) -> Result<impl Iterator<Item = Result<(usize, template::Row), Fault>> + use<>, Fault> {
    let table = Table::find(text, SEPARATORS, |row| {
        let has = |name| row.cells().take(HEADER_CELLS).any(|cell| overlaps(cell, name));
        wanted.iter().filter(|name| !has(name)).count()
    });
    let header = table.header()?;
    let mut seen = HashSet::new();
    if let Some(name) = header.cells().find(|name| !name.is_empty() && !seen.insert(*name)) {
        let cause = format!("two columns are named {name:?}");
        return Err(Fault { line: header.line, cause, hint: "remove or rename one" });
    }
    let is_used = |name| wanted.iter().any(|field| overlaps(name, field));
    let used: Vec<bool> = header.cells().map(is_used).collect();
    let rows = body(table)?;
    refuse_totals(&rows, &used)?;
    // In other tables, a cell such as `1,5` is more likely a list.
    let notation = (table.separator() == b';').then(|| table.notation());
    Ok(rows.into_iter().map(move |row| {
        let mut fields = template::Row::new();
        for (column, (name, cell)) in header.cells().zip(row.cells()).enumerate() {
            let value = match notation.as_ref().map(|it| it.column(column).respell(cell)) {
                Some(Ok(plain)) => plain,
                Some(Err(doubt)) if used[column] => return Err(doubt.at(row.line, name, cell)),
                _ => cell.into(),
            };
            if !name.is_empty() {
                fields.insert(name.to_owned(), to_raw_value(&value).expect("a string is JSON"));
            }
        }
        Ok((row.line, fields))
    }))
}

/// The rows below the header, up to one more than there may be tasks.
fn body(table: Table<'_>) -> Result<Vec<Row>, Fault> {
    let mut cells = 0;
    let counted = table.body()?.take(MAX_TASKS + 1).map(|row| {
        let row = row?;
        cells += row.count();
        if cells > MAX_CELLS {
            let cause = format!("a table may have {MAX_CELLS} cells");
            return Err(Fault { line: row.line, cause, hint: "split it" });
        }
        Ok(row)
    });
    counted.collect()
}

/// Refuses a row that starts with a word for a total, and has a gap where the task needs a field.
/// The last row needs no gap, if that word is `total` and no other row starts with it.
fn refuse_totals(rows: &[Row], used: &[bool]) -> Result<(), Fault> {
    const TOTALS: [&str; 3] = ["total", "totals", "grandtotal"];
    const OTHERS: [&str; 12] = [
        "subtotal",
        "sum",
        "average",
        "summe",
        "gesamt",
        "gesamtergebnis",
        "ergebnis",
        "somme",
        "totalgénéral",
        "totale",
        "totaal",
        "suma",
    ];
    let label = |row: &Row| {
        let first = row.cells().find(|cell| !cell.is_empty()).filter(|cell| cell.len() < 32);
        let first = first.map(|cell| cell.to_lowercase()).unwrap_or_default();
        first.replace([' ', ':'], "")
    };
    for (index, row) in rows.iter().enumerate() {
        let word = label(row);
        let is_total = TOTALS.contains(&&*word);
        let is_missing = |(at, used): (usize, &bool)| *used && row.cell(at).is_empty();
        let has_gap = || used.iter().enumerate().any(is_missing);
        let is_alone = || rows[..index].iter().all(|other| label(other) != word);
        if ((is_total || OTHERS.contains(&&*word)) && has_gap())
            || (is_total && index > 0 && index + 1 == rows.len() && is_alone())
        {
            let cause = "this looks like a row of totals".to_owned();
            let hint = "remove it, or if it is a task, change its first cell";
            return Err(Fault { line: row.line, cause, hint });
        }
    }
    Ok(())
}
