//! Reads CSV and its kin.

use std::collections::HashSet;

use fumehood_table::{Notation, Row, SEPARATORS, Table};

use super::fields::{Draft, Field, REQUIRED, folded};
use super::numbers::bare;
use super::{Fault, Rows};

pub(super) fn read(text: &str, rows: &mut Rows) -> Result<(), Fault> {
    let table = find(text)?;
    let columns = Columns::new(&table.header()?, rows)?;
    let body = || table.body().map(|body| body.filter(|row| !row.as_ref().is_ok_and(is_comment)));
    let mut notation = Notation::new(table.separator());
    let mut narrowest = usize::MAX;
    for row in body()? {
        let row = row?;
        narrowest = narrowest.min(row.count());
        for (index, _, field) in columns.known(&row) {
            match field {
                Field::Count(_) => notation.learn_count(index, bare(row.cell(index))),
                Field::Amount(_) => notation.learn(index, bare(row.cell(index))),
                _ => {}
            }
        }
    }
    for row in body()? {
        let row = row?;
        columns.check_width(&row, narrowest)?;
        let mut draft = Draft::default();
        let filled = columns.known(&row).try_for_each(|(index, name, field)| {
            draft.set_cell((name, field), row.cell(index), notation.column(index), &mut rows.room)
        });
        let pushed = filled.and_then(|()| rows.push(draft.finish()?, row.line));
        pushed.map_err(|fault| fault.at(row.line))?;
    }
    // With one pass in all, a row of sums would read as a trial.
    match rows.trials.split_last() {
        Some((last, rest))
            if ["total", "totals", "grandtotal"].contains(&folded(&last.task_id).as_str())
                && last.trial.is_none()
                && rest.iter().all(|trial| trial.task_id != last.task_id) =>
        {
            let hint = "remove it; if it is a task, give it a trial number";
            Err(Fault::new("this looks like a row of totals", hint).at(rows.lines[rest.len()]))
        }
        _ => Ok(()),
    }
}

/// The table, from the row that names the required columns.
fn find(text: &str) -> Result<Table<'_>, Fault> {
    let lacking = |row: &Row| -> Vec<&str> {
        let names: Vec<String> = row.cells().map(folded).collect();
        let required = ["task_id", "verifier_passed"].into_iter();
        required.filter(|name| !names.contains(&folded(name))).collect()
    };
    let table = Table::find(text, SEPARATORS, |row| lacking(row).len());
    let header = table.header();
    if header.as_ref().is_ok_and(|header| lacking(header).is_empty()) {
        return Ok(table);
    }
    let is_record = |line: &str| line.starts_with("{\"") && line.contains("task_id");
    if let Some(index) = text.lines().position(is_record) {
        let cause = "there is other text before this JSON record";
        return Err(Fault::new(cause, "remove it: JSON Lines has only records").at(index + 1));
    }
    let header = header?;
    Err(match lacking(&header)[..] {
        [name] => Fault::new(format!("the header has no column {name}"), REQUIRED).at(header.line),
        _ => Fault::new("no row names the columns task_id and verifier_passed", REQUIRED),
    })
}

struct Columns(Vec<(String, Option<Field>)>);

impl Columns {
    fn new(header: &Row, rows: &mut Rows) -> Result<Self, Fault> {
        let (mut columns, mut seen) = (Vec::new(), HashSet::new());
        for name in header.cells() {
            let (field, key) = Field::named(name).unzip();
            if key.is_some_and(|key| !seen.insert(key)) {
                let cause = format!("two columns are named {name:.60}");
                return Err(Fault::new(cause, "remove one").at(header.line));
            }
            if field.is_none() && !name.is_empty() {
                rows.ignored.insert(name.to_owned());
            }
            columns.push((name.to_owned(), field));
        }
        Ok(Self(columns))
    }

    /// The index, name and field of each column that a row reaches, and that means something here.
    fn known(&self, row: &Row) -> impl Iterator<Item = (usize, &str, &Field)> {
        let columns = self.0.iter().take(row.count()).enumerate();
        columns.filter_map(|(index, (name, field))| Some((index, name.as_str(), field.as_ref()?)))
    }

    fn may_split_number(&self, row: &Row, narrowest: usize) -> bool {
        let digits =
            |cell: &str| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
        self.known(row).any(|(index, _, field)| {
            let next = row.cell(index + 1);
            let suspect = match field {
                Field::Amount(_) => true,
                Field::Count(_) => row.count() > narrowest && next.len() == 3,
                _ => false,
            };
            suspect && digits(row.cell(index)) && digits(next)
        })
    }

    fn check_width(&self, row: &Row, narrowest: usize) -> Result<(), Fault> {
        let named =
            self.0.iter().rposition(|(name, _)| !name.is_empty()).map_or(0, |last| last + 1);
        // Empty cells past the header are harmless, unless a comma in a number pushed them there.
        let splits_number = row.count() > self.0.len() && self.may_split_number(row, narrowest);
        let is_cut_short = row.count() < named && !row.is_ended;
        if splits_number || is_cut_short {
            return Err(row.misfit(named).into());
        }
        Ok(row.fit(named)?)
    }
}

fn is_comment(row: &Row) -> bool {
    row.cell(0).starts_with('#') && row.width() == 1
}
