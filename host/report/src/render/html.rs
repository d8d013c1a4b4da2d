//! Sets a document as one page. All but its [`App`] reads without a script.

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::Visible;
use super::document::{Block, Document, Rank, Section, Table};
use super::svg::Plot;
use crate::text::{clip, short_digests};
use crate::words::NOT_STATED;

const STYLE: &str = concat!(include_str!("page/page.css"), include_str!("page/runs.css"));
const COMMON: &str = include_str!("page/common.js");
/// A table with more rows than this scrolls.
const TALL: usize = 14;

/// The part of a page that a script draws. It follows the document's leading sections.
pub(super) struct App {
    /// The anchor and the title of each of its sections.
    pub(super) sections: &'static [[&'static str; 2]],
    pub(super) markup: &'static str,
    /// What follows `common.js`.
    pub(super) script: &'static str,
    /// The script's JSON.
    pub(super) data: String,
}

/// Makes any text safe between tags.
type Escape<'a> = &'a dyn Fn(&str) -> String;

pub(super) fn write(document: &Document, app: &App, visible: Visible) -> String {
    let text = |text: &str| {
        let lines: Vec<String> =
            clip(text, 20_000).lines().map(|line| escape(&visible(line))).collect();
        lines.join("\n")
    };
    // A checkout may have CRLF, and a browser hashes what it parsed.
    let style = STYLE.replace("\r\n", "\n");
    let script = [COMMON, app.script].concat().replace("\r\n", "\n");
    let [style_hash, script_hash] =
        [&style, &script].map(|s| BASE64_STANDARD.encode(Sha256::digest(s)));
    let ranked =
        |rank| document.sections.iter().filter(move |of| of.rank == rank && !of.blocks.is_empty());
    let link = |anchor: &str, title: &str| format!("<a href=\"#{anchor}\">{title}</a>");
    let links = |rank| ranked(rank).map(|of| link(&anchor(of), of.title)).collect::<String>();
    let bodies = |rank| ranked(rank).map(|of| section(of, &text)).collect::<String>();
    let mut method = bodies(Rank::Folded);
    for of in document.sections.iter().filter(|of| of.blocks.is_empty()) {
        let _ = write!(method, "<p class=\"unstated\">{}: <i>{NOT_STATED}</i></p>", of.title);
    }
    let mut nav = links(Rank::Leading);
    nav.extend(app.sections.iter().map(|[anchor, title]| link(anchor, title)));
    nav += &links(Rank::Following);
    if !method.is_empty() {
        nav += &link("method", "Method");
        method = format!("<section id=\"method\"><h2>Method</h2>{method}</section>\n");
    }
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
         <meta name=\"generator\" content=\"fumehood\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri 'none'; \
         form-action 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}: {kind}</title>\n<style>{style}</style></head>\n\
         <body><nav aria-label=\"Sections\">{nav}</nav>\n\
         <main>{header}{leading}{markup}{following}{method}</main>\n\
         <script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script type=\"module\">{script}</script></body></html>\n",
        title = text(&document.title),
        kind = document.kind,
        header = header(document, &text),
        leading = bodies(Rank::Leading),
        markup = app.markup,
        following = bodies(Rank::Following),
        // Without a `<`, nothing in the data can end its element.
        data = app.data.replace('<', "\\u003c"),
    )
}

fn anchor(section: &Section) -> String {
    section.title.split([' ', ',']).next().unwrap_or_default().to_lowercase()
}

fn header(document: &Document, text: Escape<'_>) -> String {
    let mut out = format!(
        "<header><p class=\"kind\">{}</p><h1>{}</h1><p class=\"subtitle\">{}</p>\
         <p class=\"lead\">{}</p><div class=\"tiles\">",
        document.kind,
        text(&document.title),
        text(&document.subtitle),
        text(&document.lead),
    );
    for tile in &document.tiles {
        let [label, value, remark] = tile.each_ref().map(|part| text(part));
        let _ = write!(out, "<div><span>{label}</span><b>{value}</b><span>{remark}</span></div>");
    }
    out.push_str("</div>");
    for warning in &document.warnings {
        let warning = text(&short_digests(warning));
        let _ = write!(out, "<p class=\"warning\"><b>Warning</b> {warning}</p>");
    }
    out + "</header>\n"
}

fn section(section: &Section, text: Escape<'_>) -> String {
    let (id, title) = (anchor(section), section.title);
    let body = blocks(&section.blocks, section.rank != Rank::Leading, text);
    match section.rank {
        Rank::Folded => folded(title, &body),
        _ => format!("<section id=\"{id}\"><h2>{title}</h2>{body}</section>\n"),
    }
}

fn folded(heading: &str, body: &str) -> String {
    format!("<details class=\"fold\"><summary>{heading}</summary>{body}</details>")
}

fn blocks(blocks: &[Block], whole_digests: bool, text: Escape<'_>) -> String {
    let each = |start: &str, end: &str, items: &mut dyn Iterator<Item = String>| -> String {
        items.map(|item| format!("{start}{}{end}", text(&item))).collect()
    };
    let plots = |plots: &[Plot]| {
        let figures: String = plots.iter().map(|plot| plot.draw(text)).collect();
        format!("<div class=\"plots\">{figures}</div>")
    };
    let block = |block: &Block| match block {
        Block::Heading(words) => format!("<h3>{}</h3>", text(words)),
        Block::Text(words) => format!("<p>{}</p>", text(words)),
        Block::Note(words) => format!("<p class=\"note\">{}</p>", text(words)),
        Block::Facts(facts) => {
            let fact = |(name, value): &(String, String)| {
                let class = if value == NOT_STATED { " class=\"none\"" } else { "" };
                format!("<dt>{}</dt><dd{class}>{}</dd>", text(name), text(value))
            };
            format!("<dl>{}</dl>", facts.iter().map(fact).collect::<String>())
        }
        Block::Table(of) => table(of, whole_digests, text),
        Block::List(items) => {
            format!("<ul>{}</ul>", each("<li>", "</li>", &mut items.iter().cloned()))
        }
        Block::Code(lines) => {
            let mut lines = lines.iter().map(|line| without_name(line));
            each("<div class=\"command\"><code>", "</code></div>", &mut lines)
        }
        Block::Fold(heading, inner) => {
            folded(&text(heading), &self::blocks(inner, whole_digests, text))
        }
        Block::Plots(all) => plots(all),
        Block::MorePlots(all) => folded("More plots", &plots(all)),
    };
    blocks.iter().map(block).collect::<Vec<_>>().join("\n")
}

fn table(table: &Table, whole_digests: bool, text: Escape<'_>) -> String {
    let classes: Vec<&str> = (0..table.head.len())
        .map(|at| if table.is_numeric(at) { " class=\"n\"" } else { "" })
        .collect();
    let tall = if table.rows.len() > TALL { " tall\" tabindex=\"0" } else { "" };
    let mut out = format!("<div class=\"scroll{tall}\"><table><thead><tr>");
    for (name, class) in table.head.iter().zip(&classes) {
        let _ = write!(out, "<th{class}>{}</th>", text(name));
    }
    out.push_str("</tr></thead><tbody>");
    for row in &table.rows {
        out.push_str("<tr>");
        for (column, (cell, class)) in row.cells.iter().zip(&classes).enumerate() {
            let cell = clip(cell, 1000);
            let cell = text(&if whole_digests { cell } else { short_digests(&cell) });
            // The script gives each link its address, which is a name and not this index.
            let _ = match row.link.filter(|_| column == 0) {
                Some(index) => write!(out, "<td><a data-index=\"{index}\">{cell}</a></td>"),
                None => write!(out, "<td{class}>{cell}</td>"),
            };
        }
        out.push_str("</tr>");
    }
    let rest = table.rest(usize::MAX).map(|rest| format!("<p class=\"note\">… {rest}.</p>"));
    out + "</tbody></table></div>" + &rest.unwrap_or_default()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A command without its `--name NAME`. An evaluation has taken its name, so with that the command
/// that started it could not be pasted.
fn without_name(command: &str) -> String {
    let mut kept = Vec::new();
    let mut is_quoted = false;
    let mut words = command.split(' ');
    while let Some(word) = words.next() {
        if !is_quoted && word == "--name" {
            words.next();
        } else if is_quoted || !word.starts_with("--name=") {
            is_quoted ^= word.replace(r"'\''", "").matches('\'').count() % 2 == 1;
            kept.push(word);
        }
    }
    kept.join(" ")
}

#[cfg(test)]
mod tests {
    use super::without_name;

    #[test]
    fn only_the_evaluations_own_name_is_dropped() {
        let agent = r"--agent-command 'it'\''s --name x'";
        assert_eq!(without_name(&format!("eval t {agent} --name a")), format!("eval t {agent}"));
        assert_eq!(without_name("eval --name=a t"), "eval t");
    }
}
