//! Sets a document for a terminal.

use unicode_width::UnicodeWidthStr;

use super::Visible;
use super::document::{Block, Document, Section, Table};
use crate::text::{clip, columns, padding, short_digests};
use crate::words::NOT_STATED;

const MOST_ROWS: usize = 20;
const WIDEST_CELL: usize = 72;
const LONGEST_TEXT: usize = 400;
/// Where text is wrapped.
const WIDTH: usize = 110;

pub(super) fn write(document: Document, visible: Visible) -> String {
    let document = document.unfolded();
    let line = |text: &str| visible(&clip(&short_digests(text), LONGEST_TEXT));
    let wrap = |start: &str, text: &str| crate::text::wrap(start, text, WIDTH);
    let mut lines = vec![format!("{}: {}", document.kind, line(&document.title))];
    lines.extend(wrap("", &line(&document.lead)));
    for warning in &document.warnings {
        lines.extend(wrap("warning: ", &visible(&short_digests(warning))));
    }
    let mut after_blocks = true;
    for Section { title, blocks, .. } in &document.sections {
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
                    let width = facts.iter().map(|(name, _)| line(name).width()).max();
                    let start = |name| line(name) + &padding(&line(name), width.unwrap_or(0) + 2);
                    facts
                        .iter()
                        .flat_map(|(name, value)| wrap(&start(name), &line(value)))
                        .collect()
                }
                Block::Table(of) => {
                    let follows_table = index > 0 && matches!(blocks[index - 1], Block::Table(_));
                    lines.extend(follows_table.then(String::new));
                    table(of, visible)
                }
                Block::List(items) => {
                    items.iter().flat_map(|item| wrap("- ", &line(item))).collect()
                }
                Block::Code(code) => {
                    code.iter().map(|text| format!("  {}", visible(text))).collect()
                }
                Block::Note(_) | Block::Plots(_) | Block::MorePlots(_) | Block::Fold(..) => {
                    continue;
                }
            };
            lines.extend(set.into_iter().map(|line| format!("  {line}")));
        }
    }
    lines.join("\n") + "\n"
}

fn table(table: &Table, visible: Visible) -> Vec<String> {
    let shown = table.rows.iter().take(MOST_ROWS).map(|row| &row.cells);
    let rows: Vec<Vec<String>> = ([&table.head].into_iter().chain(shown))
        .map(|cells| {
            cells.iter().map(|cell| visible(&clip(&short_digests(cell), WIDEST_CELL))).collect()
        })
        .collect();
    let mut lines = columns(&rows, usize::MAX, |column| table.is_numeric(column));
    lines.extend(table.rest(MOST_ROWS).map(|rest| format!("... {rest}")));
    lines
}
