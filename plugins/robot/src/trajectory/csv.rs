//! A trajectory as a table: a header, then a row for each sample.

use fumehood_table::{Row, Table};

use super::Builder;
use crate::source::{Fault, Lines, quoted};

const SEPARATORS: &[u8] = b",;\t| ";
const MAX_LINE: usize = 1 << 20;

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), Fault> {
    if text.trim().is_empty() {
        return Ok(());
    }
    if let Some(long) = text.lines().find(|line| line.len() > MAX_LINE) {
        return Err(Fault::new(Lines::new(text).of(long), "the line is over the limit of 1 MiB"));
    }
    let Header { table, line: top, names, time } = Header::find(text, builder)?;
    // A column with no name is a row index, or empty.
    let named: Vec<usize> =
        (0..names.len()).filter(|&at| at != time && !names[at].is_empty()).collect();
    let picked = builder.pick(&named.iter().map(|&at| &names[at]).collect::<Vec<_>>());
    let picked = picked.map_err(|why| Fault::new(top, why))?;
    let last_named = named.last().copied().unwrap_or(0);

    let notation = table.notation();
    for row in rows(table).skip(1) {
        let row = row?;
        if is_comment(row.cell(0)) {
            continue;
        }
        row.fit(names.len())?;
        // With a cell too few, values would slip under the wrong names.
        if row.count() <= last_named && picked.places.len() < named.len() {
            return Err(row.misfit(names.len()).into());
        }
        let cell = |at: usize| {
            let text = row.cell(at).trim_matches('"');
            let number = notation.column(at).respell(text);
            let number = number.map_err(|doubt| doubt.at(row.line, &quoted(&names[at]), text))?;
            number.parse().map_err(|_| {
                let found = if text.is_empty() { "nothing".to_owned() } else { quoted(text) };
                let problem = format!("{} needs a number, and has {found}", quoted(&names[at]));
                Fault::new(row.line, problem)
            })
        };
        let values: Vec<f64> =
            picked.places.iter().map(|&at| cell(named[at])).collect::<Result<_, _>>()?;
        builder.push(row.line, cell(time)?, &picked.joints, &values)?;
    }
    Ok(())
}

/// A table's rows, each on one line, so that no quotation can hide a sample.
pub(super) fn rows(table: Table<'_>) -> impl Iterator<Item = Result<Row, Fault>> {
    table.rows().map(|row| match row? {
        row if row.spans_lines() => {
            Err(Fault::new(row.line, "a quotation runs over lines; give each sample a line"))
        }
        row => Ok(row),
    })
}

/// Whether a text has a header with the time and one of the robot's joints.
pub(super) fn names_joints(text: &str, builder: &Builder) -> bool {
    Header::find(text, builder).is_ok_and(|header| lacks(&header.names, builder) == 0)
}

/// A spreadsheet's errors, such as `#N/A` and `#DIV/0!`, are not comments.
fn is_comment(cell: &str) -> bool {
    let is_error = cell == "#N/A" || (cell.ends_with(['!', '?']) && !cell.contains(' '));
    cell.starts_with('#') && !is_error
}

struct Header<'a> {
    table: Table<'a>,
    line: usize,
    names: Vec<String>,
    /// The time's column.
    time: usize,
}

impl<'a> Header<'a> {
    /// The first line that names the time and a joint, or else the first that names the time. Only
    /// text may come before it, so that no sample is passed over.
    fn find(text: &'a str, builder: &Builder) -> Result<Self, Fault> {
        let table = Table::find(text, SEPARATORS, |row| lacks(&names(row), builder));
        let header = rows(table).next().transpose()?.unwrap_or_default();
        let names = names(&header);
        let time = names.iter().position(|name| builder.is_time(name));
        let problem = "no header: the first row must name `time`, in seconds, and the joints";
        let mut titles = text.lines().take(header.line.saturating_sub(1));
        let time = time.filter(|_| !titles.any(is_sample)).ok_or(Fault::new(1, problem))?;
        Ok(Self { table, line: header.line, names, time })
    }
}

/// How far some names are from a header: 0 with the time and a joint, and 1 with only the time.
fn lacks(names: &[String], builder: &Builder) -> usize {
    match names.iter().any(|name| builder.is_time(name)) {
        true => usize::from(!names.iter().any(|name| builder.could_be_joint(name))),
        false => 2,
    }
}

fn names(header: &Row) -> Vec<String> {
    // NumPy writes its header as a comment.
    let first = header.cell(0).trim_start_matches('#').trim_start();
    let first = Some(first).filter(|name| !name.is_empty() || header.cell(0).is_empty());
    let cells = first.into_iter().chain(header.cells().skip(1));
    cells.map(|cell| without_unit(cell.trim_matches('"')).into()).collect()
}

fn is_sample(line: &str) -> bool {
    let cells = line.split(|letter| SEPARATORS.iter().any(|&byte| letter == char::from(byte)));
    let mut cells = cells.map(|cell| cell.trim_matches(['"', '−'])).filter(|cell| !cell.is_empty());
    cells.clone().next().is_some() && cells.all(|cell| cell.parse::<f64>().is_ok())
}

/// Other units stay in the name, which is then no joint's.
fn without_unit(name: &str) -> &str {
    let units = ["(s)", "[s]", "(rad)", "[rad]", "(m)", "[m]"];
    units.iter().find_map(|unit| name.strip_suffix(unit)).unwrap_or(name).trim_end()
}
