//! Sets a document in GitHub's Markdown.

use super::Visible;
use super::document::{Block, Document, Section, Table};
use crate::text::clip;

const MOST_ROWS: usize = 50;

pub(super) fn write(document: Document, visible: Visible) -> String {
    let document = document.unfolded();
    let text = |text: &str| escape(&visible(&clip(text, 2000)));
    let mut parts =
        vec![format!("# {}: {}", document.kind, text(&document.title)), text(&document.lead)];
    parts.extend(
        document.warnings.iter().map(|warning| format!("> **Warning:** {}", text(warning))),
    );
    for Section { title, blocks, .. } in &document.sections {
        parts.push(format!("## {title}"));
        parts.extend(blocks.is_empty().then(|| "Not stated.".to_owned()));
        let list = |items: Vec<String>| format!("- {}", items.join("\n- "));
        parts.extend(blocks.iter().filter_map(|block| {
            Some(match block {
                Block::Heading(heading) => format!("### {}", text(heading)),
                Block::Text(words) | Block::Note(words) => text(words),
                Block::Facts(facts) => list(
                    facts.iter().map(|(k, v)| format!("**{}:** {}", text(k), text(v))).collect(),
                ),
                Block::Table(of) => table(of, text),
                Block::List(items) => list(items.iter().map(|item| text(item)).collect()),
                Block::Code(lines) => {
                    let code =
                        lines.iter().map(|line| visible(line)).collect::<Vec<_>>().join("\n");
                    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
                    let fence = "`".repeat(longest.max(2) + 1);
                    format!("{fence}\n{code}\n{fence}")
                }
                Block::Plots(_) | Block::MorePlots(_) | Block::Fold(..) => return None,
            })
        }));
    }
    parts.join("\n\n") + "\n"
}

fn table(table: &Table, text: impl Fn(&str) -> String) -> String {
    let row = |cells: &Vec<String>| {
        format!("| {} |", cells.iter().map(|cell| text(cell)).collect::<Vec<_>>().join(" | "))
    };
    let rule = (0..table.head.len()).map(|at| if table.is_numeric(at) { "--:|" } else { "---|" });
    let mut lines = vec![row(&table.head), format!("|{}", rule.collect::<String>())];
    lines.extend(table.rows.iter().take(MOST_ROWS).map(|of| row(&of.cells)));
    lines.extend(table.rest(MOST_ROWS).map(|rest| format!("\n… {rest}.")));
    lines.join("\n")
}

/// One line of text, which no longer makes markup, a link, a formula or a mention.
fn escape(text: &str) -> String {
    let text = text.trim();
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let starts_list = || {
            before.bytes().all(|byte| byte.is_ascii_digit())
                && !after.starts_with(|c: char| c.is_ascii_digit())
        };
        let active = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '&' | '#' | '~' | '$' => true,
            '_' => {
                !before.ends_with(char::is_alphanumeric)
                    || !after.starts_with(char::is_alphanumeric)
            }
            ':' => after.starts_with("//"),
            '.' if before
                .get(at.saturating_sub(3)..)
                .is_some_and(|w| w.eq_ignore_ascii_case("www")) =>
            {
                true
            }
            '.' | ')' | '-' | '+' => starts_list(),
            _ => false,
        };
        escaped.extend(active.then_some('\\'));
        escaped.push(c);
        // Mentions, addresses and issue numbers are linked after escapes are undone.
        if c == '@' || c == '#' && after.starts_with(|c: char| c.is_ascii_digit()) {
            escaped.push_str("&NoBreak;");
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn markup_is_escaped_and_figures_are_not() {
        for plain in ["task_id", "45.7%", "-5.0 to +1.5", "Wilson (95%): 1. Yes"] {
            assert_eq!(escape(plain), plain);
        }
        assert_eq!(escape("1. a|b"), r"1\. a\|b");
        assert_eq!(escape("    - _x_ <b>"), r"\- \_x\_ \<b\>");
        assert_eq!(escape("![](a://b) www.b @c"), r"!\[\](a\://b) www\.b @&NoBreak;c");
    }
}
