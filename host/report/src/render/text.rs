//! Sets a document for a terminal.

use super::Visible;
use super::document::{Block, Document, Table};
use crate::words::{NOT_STATED, cut};

const MOST_ROWS: usize = 20;
const WIDEST_CELL: usize = 72;
const LONGEST_TEXT: usize = 400;
/// Where text is wrapped.
const WIDTH: usize = 110;

pub(super) fn write(document: &Document, visible: Visible) -> String {
    let line = |text: &str| visible(&cut(&short_digests(text), LONGEST_TEXT));
    let mut lines = vec![format!("{}: {}", document.kind, line(&document.title))];
    lines.extend(wrap("", &line(&document.lead)));
    for warning in &document.warnings {
        lines.extend(wrap("warning: ", &visible(&short_digests(warning))));
    }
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
                Block::Text(text) => wrap("", &line(text)),
                Block::Facts(facts) => {
                    let width = facts.iter().map(|(name, _)| line(name).chars().count()).max();
                    let start = |name| format!("{:1$}  ", line(name), width.unwrap_or(0));
                    facts
                        .iter()
                        .flat_map(|(name, value)| wrap(&start(name), &line(value)))
                        .collect()
                }
                Block::Table(of) => table(of, visible),
                Block::List(items) => {
                    items.iter().flat_map(|item| wrap("- ", &line(item))).collect()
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

/// Cuts each digest to the 12 digits that the commands show.
fn short_digests(text: &str) -> String {
    let words = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric());
    let short = words.flat_map(|word| {
        let (digits, rest) = word.split_at(word.bytes().take_while(u8::is_ascii_hexdigit).count());
        let is_digest = digits.len() == 64 && !rest.starts_with(char::is_alphanumeric);
        [if is_digest { &digits[..12] } else { digits }, rest]
    });
    short.collect()
}

/// Breaks a text at spaces. Later lines are indented, so that none can pass for one of the report's own.
fn wrap(start: &str, text: &str) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), start.to_owned());
    let indent = start.chars().count().max(2);
    for (index, word) in text.split(' ').enumerate() {
        if index > 0 && line.chars().count() + 1 + word.chars().count() > WIDTH {
            lines.push(std::mem::replace(&mut line, " ".repeat(indent)));
        } else if index > 0 {
            line.push(' ');
        }
        line += word;
    }
    lines.push(line);
    lines
}

fn table(table: &Table, visible: Visible) -> Vec<String> {
    let shown = table.rows.iter().take(MOST_ROWS).map(|row| &row.cells);
    let rows: Vec<Vec<String>> = ([&table.head].into_iter().chain(shown))
        .map(|cells| {
            cells.iter().map(|cell| visible(&cut(&short_digests(cell), WIDEST_CELL))).collect()
        })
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
