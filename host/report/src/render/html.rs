//! Sets a document as one page. All but the explorer reads without its script.

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::Visible;
use super::document::{Block, Document, Table};
use crate::text::clip;

const STYLE: &str = include_str!("page/page.css");
const SCRIPT: &str = concat!(
    include_str!("page/common.js"),
    include_str!("page/trial.js"),
    include_str!("page/explorer.js")
);
const EXPLORER: &str = include_str!("page/explorer.html");
/// A table with more rows than this scrolls.
const TALL: usize = 14;

/// `data` is the explorer's JSON.
pub(super) fn write(document: &Document, data: &str, visible: Visible) -> String {
    let text = |text: &str| {
        let lines: Vec<String> =
            clip(text, 20_000).lines().map(|line| escape(&visible(line))).collect();
        lines.join("\n")
    };
    // A checkout may have CRLF, and a browser hashes what it parsed.
    let [style, script] = [STYLE, SCRIPT].map(|source| source.replace("\r\n", "\n"));
    let [style_hash, script_hash] =
        [&style, &script].map(|s| BASE64_STANDARD.encode(Sha256::digest(s)));
    let (kind, title) = (document.kind, text(&document.title));
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
         <meta name=\"generator\" content=\"fumehood\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri 'none'; \
         form-action 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}: {kind}</title>\n<style>{style}</style></head>\n<body><nav aria-label=\"Sections\">"
    );
    let anchor = |title: &str| title.split([' ', ',']).next().unwrap_or_default().to_lowercase();
    for (title, _) in &document.sections {
        let _ = write!(page, "<a href=\"#{}\">{title}</a>", anchor(title));
    }
    let _ = write!(
        page,
        "<a href=\"#grid\">Task-by-check grid</a><a href=\"#trials\">Trials and traces</a></nav>\n\
         <main><header><p class=\"kind\">{kind}</p><h1>{title}</h1><p class=\"lead\">{}</p><div class=\"tiles\">",
        text(&document.lead)
    );
    for tile in &document.tiles {
        let [label, value, remark] = tile.each_ref().map(|part| text(part));
        let _ = write!(page, "<div><span>{label}</span><b>{value}</b><span>{remark}</span></div>");
    }
    page.push_str("</div>");
    for warning in &document.warnings {
        let _ = write!(page, "<p class=\"warning\"><b>Warning</b> {}</p>", text(warning));
    }
    page.push_str("</header>\n");
    for (title, blocks) in &document.sections {
        let (class, body) = match &blocks[..] {
            [] => ("unstated", "<p>Not stated</p>".into()),
            _ => ("", blocks.iter().map(|of| block(of, &text)).collect::<Vec<_>>().join("\n")),
        };
        let id = anchor(title);
        let _ = writeln!(
            page,
            "<section id=\"{id}\" class=\"{class}\"><h2>{title}</h2>{body}</section>"
        );
    }
    // Without a `<`, nothing in the data can end its element.
    let data = data.replace('<', "\\u003c");
    let _ = write!(
        page,
        "{EXPLORER}</main>\n<script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script type=\"module\">{script}</script></body></html>\n"
    );
    page
}

fn block(block: &Block, text: &dyn Fn(&str) -> String) -> String {
    let each = |tag: &str, items: &[String]| -> String {
        items.iter().map(|item| format!("<{tag}>{}</{tag}>", text(item))).collect()
    };
    match block {
        Block::Heading(words) => format!("<h3>{}</h3>", text(words)),
        Block::Text(words) => format!("<p>{}</p>", text(words)),
        Block::Note(words) => format!("<p class=\"note\">{}</p>", text(words)),
        Block::Facts(facts) => {
            let fact = |(name, value): &(String, String)| {
                let class = if value == crate::words::NOT_STATED { " class=\"none\"" } else { "" };
                format!("<dt>{}</dt><dd{class}>{}</dd>", text(name), text(value))
            };
            format!("<dl>{}</dl>", facts.iter().map(fact).collect::<String>())
        }
        Block::Table(of) => table(of, text),
        Block::List(items) => format!("<ul>{}</ul>", each("li", items)),
        Block::Code(lines) => format!("<pre>{}</pre>", each("code", lines)),
        Block::Plots(plots) => {
            format!(
                "<div class=\"plots\">{}</div>",
                plots.iter().map(|p| p.draw(text)).collect::<String>()
            )
        }
    }
}

fn table(table: &Table, text: &dyn Fn(&str) -> String) -> String {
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
            let cell = text(&clip(cell, 400));
            let _ = match row.trial.filter(|_| column == 0) {
                Some(trial) => write!(out, "<td><a href=\"#trial-{trial}\">{cell}</a></td>"),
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
