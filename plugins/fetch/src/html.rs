//! HTML as Markdown that is short to read, with links that can be fetched as they stand.

use fumehood_sdk::{Result, ensure};
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, Options};
use htmd::{Element, HtmlToMarkdown};
use url::Url;

const MAX_HTML: usize = 16 << 20;
/// The converter recurses, so a deeper tree is given as plain text.
const MAX_DEPTH: usize = 200;
/// The parser's time grows with the square of the depth.
const MAX_UNCLOSED: usize = 10_000;
const UNSEEN: [&str; 7] = ["head", "title", "script", "style", "template", "svg", "iframe"];
/// Elements that have no end tag, or that the next of their kind ends.
const SELF_ENDING: &str = "area base br col dd dt embed hr img input li link meta option p param \
    source td th tr track wbr";

/// A page's title and text.
pub(crate) fn convert(html: &str, url: &Url) -> Result<(Option<String>, String)> {
    let mib = MAX_HTML >> 20;
    ensure!(html.len() <= MAX_HTML, "the page is over the limit of {mib} MiB of HTML; set raw");
    ensure!(
        most_unclosed(html) <= MAX_UNCLOSED,
        "the page has more than the limit of {MAX_UNCLOSED} unclosed elements; set raw"
    );
    let tree = HtmlToMarkdown::builder().scripting_enabled(false).build().html_to_tree(html)?;
    let root = tree.root();
    let first = |tag| descendants(&root).map(|(node, _)| node).find(|n| n.tag_name() == Some(tag));
    let title = first("title").and_then(|title| Some(one_line(&title.first_child()?.text()?)));
    let base = first("base").and_then(|base| url.join(&base.attr("href")?).ok());
    let text = match descendants(&root).any(|(_, depth)| depth > MAX_DEPTH) {
        true => plain(&root),
        false => converter(base.unwrap_or_else(|| url.clone())).convert(&tree)?,
    };
    Ok((title.filter(|title| !title.is_empty()), text))
}

/// An estimate of the tree's depth that needs no parser.
fn most_unclosed(html: &str) -> usize {
    let (mut open, mut most) = (0_usize, 0);
    for tag in html.split('<').skip(1) {
        let closes = tag.starts_with('/');
        let mut words = tag[usize::from(closes)..].split(|c: char| !c.is_ascii_alphanumeric());
        let name = words.next().unwrap_or_default();
        let nests = name.starts_with(char::is_alphabetic)
            && !tag.trim_end().ends_with("/>")
            && !SELF_ENDING.split(' ').any(|other| other.eq_ignore_ascii_case(name));
        if nests {
            open = if closes { open.saturating_sub(1) } else { open + 1 };
            most = most.max(open);
        }
    }
    most
}

/// Every node in document order, with its depth.
fn descendants<'a>(root: &Node<'a>) -> impl Iterator<Item = (Node<'a>, usize)> + use<'a> {
    let mut pending = Vec::from_iter(root.first_child().map(|child| (child, 1)));
    std::iter::from_fn(move || {
        let (node, depth) = pending.pop()?;
        pending.extend(node.next_sibling().map(|sibling| (sibling, depth)));
        pending.extend(node.first_child().map(|child| (child, depth + 1)));
        Some((node, depth))
    })
}

fn plain(root: &Node<'_>) -> String {
    let lines = descendants(root).filter_map(|(node, _)| {
        let seen = !UNSEEN.contains(&node.parent()?.tag_name()?);
        Some(one_line(&node.text()?)).filter(|line| seen && !line.is_empty())
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn converter(base: Url) -> HtmlToMarkdown {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(UNSEEN.to_vec())
        .add_handler(vec!["a"], move |handlers: &dyn Handlers, element: &Element| {
            Some(link(handlers, element, &base).into())
        })
        .add_handler(vec!["img"], image)
        .add_handler(vec!["table"], table)
        .build()
}

/// A link with a whole URL. One that leads nowhere else, or stands in code, is only its text.
fn link(handlers: &dyn Handlers, element: &Element, base: &Url) -> String {
    let content = handlers.walk_children_content(element.node, element.context);
    let target = (element.node.attr("href"))
        .filter(|href| !href.starts_with('#') && !element.context.literal)
        .and_then(|href| base.join(&href).ok())
        .filter(|url| matches!(url.scheme(), "http" | "https" | "mailto"));
    let Some(target) = target.filter(|_| !content.trim().is_empty()) else { return content };
    let target = target.as_str().replace('(', "%28").replace(')', "%29");
    let lead = &content[..content.len() - content.trim_start().len()];
    let trail = &content[content.trim_end().len()..];
    format!("{lead}[{}]({target}){trail}", one_line(&content))
}

/// An image's description. Its address is of no use to a reader of text.
fn image(_: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let description = one_line(&element.node.attr("alt")?);
    (!description.is_empty()).then(|| format!("(image: {description})").into())
}

/// A table without the spaces and dashes that line its columns up.
fn table(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let padded = handlers.fallback(element)?.content;
    let rows = padded.split('\n').map(|row| match row.starts_with('|') {
        true if row.contains("--") && row.chars().all(|c| matches!(c, '|' | '-' | ' ')) => {
            "|---".repeat(row.matches('|').count() - 1) + "|"
        }
        true => one_line(row),
        false => row.to_owned(),
    });
    Some(rows.collect::<Vec<_>>().join("\n").into())
}
