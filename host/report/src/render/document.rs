//! What a report says, apart from how it is set. Every string here is plain text.

use super::svg::Plot;
use crate::text::clip;
use crate::words::whole;

/// The most rows that any format shows of a table.
const MOST_ROWS: usize = 200;

/// How much a report says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    /// For a terminal: without rows that are all zeros, and what each task says of itself.
    Brief,
}

pub(super) struct Document {
    pub(super) kind: &'static str,
    pub(super) title: String,
    /// What the page says under the title, such as the model and the date.
    pub(super) subtitle: String,
    /// The result, in a sentence.
    pub(super) lead: String,
    /// Headline figures for the page: a label, a value and a remark.
    pub(super) tiles: Vec<[String; 3]>,
    pub(super) warnings: Vec<String>,
    pub(super) sections: Vec<Section>,
}

/// A section of a document. One with no blocks is marked as not stated.
pub(super) struct Section {
    pub(super) title: &'static str,
    pub(super) rank: Rank,
    pub(super) blocks: Vec<Block>,
}

/// Where the page puts a section.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rank {
    /// Before the trials or the calls.
    Leading,
    /// After them.
    Following,
    /// At the end, closed until it is asked for.
    Folded,
}

impl Rank {
    pub(super) fn section(self, title: &'static str, blocks: Vec<Block>) -> Section {
        Section { title, rank: self, blocks }
    }
}

pub(super) enum Block {
    Heading(String),
    Text(String),
    /// How to read what comes before it. A terminal does without.
    Note(String),
    Facts(Vec<(String, String)>),
    Table(Table),
    List(Vec<String>),
    /// Command lines.
    Code(Vec<String>),
    /// Blocks that the page shows on request, under a heading.
    Fold(String, Vec<Block>),
    /// Only the page has these.
    Plots(Vec<Plot>),
    /// The same, folded away.
    MorePlots(Vec<Plot>),
}

pub(super) struct Table {
    pub(super) head: Vec<String>,
    pub(super) rows: Vec<Row>,
    /// How many rows there would be.
    all: usize,
}

pub(super) struct Row {
    /// The trial or the run that the first cell links to, by its index on the page.
    pub(super) link: Option<usize>,
    pub(super) cells: Vec<String>,
}

impl<const N: usize> From<[String; N]> for Row {
    fn from(cells: [String; N]) -> Self {
        Self { link: None, cells: cells.into() }
    }
}

impl<const N: usize> From<(usize, [String; N])> for Row {
    fn from((link, cells): (usize, [String; N])) -> Self {
        Self { link: Some(link), cells: cells.into() }
    }
}

impl Block {
    /// A table, unless it has no rows. A column that is blank throughout is left out.
    pub(super) fn table<R: Into<Row>>(
        head: &[&str],
        rows: impl IntoIterator<Item = R>,
    ) -> Option<Self> {
        let mut rest = rows.into_iter();
        let mut rows: Vec<Row> = rest.by_ref().take(MOST_ROWS).map(R::into).collect();
        let mut head: Vec<String> = head.iter().map(|name| clip(name, 60)).collect();
        for column in (1..head.len()).rev() {
            if rows.iter().all(|row| row.cells[column] == crate::words::BLANK) {
                head.remove(column);
                rows.iter_mut().for_each(|row| _ = row.cells.remove(column));
            }
        }
        let all = rows.len() + rest.count();
        (all > 0).then_some(Self::Table(Table { head, rows, all }))
    }

    pub(super) fn facts<K: Into<String>>(
        facts: impl IntoIterator<Item = (K, String)>,
    ) -> Option<Self> {
        let facts: Vec<_> = facts.into_iter().map(|(name, value)| (name.into(), value)).collect();
        (!facts.is_empty()).then_some(Self::Facts(facts))
    }
}

/// The blocks that there are.
pub(super) fn present(blocks: impl IntoIterator<Item = Option<Block>>) -> Vec<Block> {
    blocks.into_iter().flatten().collect()
}

/// The same between a heading and a note, or nothing if there are none.
pub(super) fn part(
    heading: &str,
    blocks: impl IntoIterator<Item = Option<Block>>,
    note: &str,
) -> Vec<Block> {
    let mut blocks = present(blocks);
    if !blocks.is_empty() {
        blocks.insert(0, Block::Heading(heading.into()));
        blocks.extend((!note.is_empty()).then(|| Block::Note(note.into())));
    }
    blocks
}

/// The same, folded away in the page.
pub(super) fn fold(
    heading: &str,
    blocks: impl IntoIterator<Item = Option<Block>>,
    note: &str,
) -> Vec<Block> {
    let blocks: Vec<Block> = part(heading, blocks, note).into_iter().skip(1).collect();
    Vec::from_iter((!blocks.is_empty()).then(|| Block::Fold(heading.into(), blocks)))
}

impl Document {
    /// Opens every fold, for a format that has none.
    pub(super) fn unfolded(mut self) -> Self {
        for section in &mut self.sections {
            for block in std::mem::take(&mut section.blocks) {
                match block {
                    Block::Fold(heading, blocks) => {
                        section.blocks.push(Block::Heading(heading));
                        section.blocks.extend(blocks);
                    }
                    block => section.blocks.push(block),
                }
            }
        }
        self
    }
}

impl Table {
    /// Whether a column holds figures, which are set flush right.
    pub(super) fn is_numeric(&self, column: usize) -> bool {
        let is_figure = |cell: &str| {
            cell.len() < 32 && cell.starts_with(|c: char| c.is_ascii_digit() || "+-<–".contains(c))
        };
        column > 0 && self.rows.iter().all(|row| is_figure(&row.cells[column]))
    }

    /// What to say below it when only so many rows are shown.
    pub(super) fn rest(&self, shown: usize) -> Option<String> {
        let more = self.all - shown.min(self.rows.len());
        (more > 0).then(|| format!("and {} more; --json lists all", whole(more)))
    }
}
