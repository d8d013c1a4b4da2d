//! Reports for people. Each is written once, as a [`Document`](document::Document), and then set
//! as text, Markdown or HTML. Only those three writers know of markup, and each escapes all text.

mod comparison;
mod document;
mod explorer;
mod failures;
mod headline;
mod html;
mod markdown;
mod plots;
mod results;
mod setup;
pub(crate) mod sheet;
mod svg;
mod text;
mod timeline;

use crate::{Comparison, Report};
use document::Extent;

/// A form of output, other than JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For a terminal.
    Text,
    /// GitHub's Markdown.
    Markdown,
    /// A row for each trial, or for each pair.
    Csv,
    /// One page that loads nothing.
    Html,
}

/// Makes a piece of text into one line, with whatever a terminal would act on written out.
type Visible = fn(&str) -> String;

/// Something that can be written out.
pub trait Render {
    /// Writes it. `visible` must make any text into one line that is safe to show.
    fn render(&self, format: Format, visible: fn(&str) -> String) -> String;
}

impl Render for Report {
    fn render(&self, format: Format, visible: Visible) -> String {
        let document = || results::document(self, Extent::Whole);
        match format {
            Format::Text => {
                let rest =
                    "\nThis is the short form; --html, --markdown and --json have the rest.\n";
                text::write(results::document(self, Extent::Brief), visible) + rest
            }
            Format::Markdown => markdown::write(document(), visible),
            Format::Csv => sheet::trials(self),
            Format::Html => html::write(&document(), &explorer::app(&[self], &[]), visible),
        }
    }
}

impl Render for Comparison<'_> {
    fn render(&self, format: Format, visible: Visible) -> String {
        let document = || comparison::document(self);
        match format {
            Format::Text => text::write(document(), visible),
            Format::Markdown => markdown::write(document(), visible),
            Format::Csv => sheet::pairs(self),
            Format::Html => {
                let app = explorer::app(&[self.a.report, self.b.report], &self.pairs);
                html::write(&document(), &app, visible)
            }
        }
    }
}
