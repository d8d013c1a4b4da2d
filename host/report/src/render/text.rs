//! Sets a document for a terminal.

use super::Visible;
use super::document::{Block, Document, Table};
use super::words::{NOT_STATED, cut};

const MOST_ROWS: usize = 20;
const WIDEST_CELL: usize = 72;
const WIDEST_LINE: usize = 400;

pub(super) fn write(document: &Document, visible: Visible) -> String {
    let line = |text: &str| visible(&cut(text, WIDEST_LINE));
    let mut lines =
        vec![format!("{}: {}", document.kind, line(&document.title)), line(&document.lead)];
    lines.extend(document.warnings.iter().map(|warning| format!("warning: {}", visible(warning))));
    let mut after_blocks = true;
    for (title, blocks) in &document.sections {
        lines.extend((after_blocks || !blocks.is_empty()).then(String::new));
        after_blocks = !blocks.is_empty();
        lines.push(match after_blocks {
            true => title.to_uppercase(),
            false => format!("{}: {NOT_STATED}", title.to_uppercase()),
        });
        for (index, block) in blocks.iter().enumerate() {
            let set: Vec<String> = match block {
                Block::Heading(text) => {
                    lines.extend((index > 0).then(String::new));
                    vec![format!("{}:", line(text))]
                }
                Block::Text(text) => vec![line(text)],
                Block::Facts(facts) => {
                    let rows = facts.iter().map(|(name, value)| vec![line(name), line(value)]);
                    columns(&rows.collect::<Vec<_>>(), |_| false)
                }
                Block::Table(of) => table(of, visible),
                Block::List(items) => {
                    items.iter().map(|item| format!("- {}", line(item))).collect()
                }
                Block::Code(code) => {
                    code.iter().map(|text| format!("  {}", visible(text))).collect()
                }
                Block::Note(_) | Block::Plots(_) => continue,
            };
            lines.extend(set.into_iter().map(|line| format!("  {line}")));
        }
    }
    lines.join("\n") + "\n"
}

fn table(table: &Table, visible: Visible) -> Vec<String> {
    let shown = table.rows.iter().take(MOST_ROWS).map(|row| &row.cells);
    let rows: Vec<Vec<String>> = ([&table.head].into_iter().chain(shown))
        .map(|cells| cells.iter().map(|cell| visible(&cut(cell, WIDEST_CELL))).collect())
        .collect();
    let mut lines = columns(&rows, |column| table.is_numeric(column));
    lines.extend(table.rest(MOST_ROWS).map(|rest| format!("... {rest}")));
    lines
}

fn columns(rows: &[Vec<String>], flush_right: impl Fn(usize) -> bool) -> Vec<String> {
    let mut lines = vec![String::new(); rows.len()];
    for column in 0..rows.first().map_or(0, Vec::len) {
        let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let flush_right = flush_right(column);
        for (line, row) in lines.iter_mut().zip(rows) {
            let cell = &row[column];
            *line +=
                &if flush_right { format!("{cell:>width$}  ") } else { format!("{cell:width$}  ") };
        }
    }
    lines.iter().map(|line| line.trim_end().to_owned()).collect()
}
