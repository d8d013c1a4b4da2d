//! Finding the solution in a model's reply.

use std::collections::BTreeSet;

pub(crate) const PYTHON: &[&str] = &["python", "python3", "py", "py3"];
pub(crate) const CPP: &[&str] = &["cpp", "c++", "cxx", "cc", "c"];
const FENCE: &str = "```";

struct Block {
    /// Whether its fence names the language. Otherwise it names none.
    is_marked: bool,
    code: String,
}

/// The source in a reply: its last block that `is_solution`, or else its last block, or else all of
/// it. Blocks that are marked with one of `languages` come before those that are not marked.
pub(crate) fn source(
    reply: &str,
    languages: &[&str],
    is_solution: impl Fn(&str) -> bool,
) -> Result<String, String> {
    let answer = answer(reply)?;
    let blocks = blocks(answer, languages).into_iter();
    let best = blocks.max_by_key(|block| (is_solution(&block.code), block.is_marked));
    Ok(best.map_or_else(|| answer.to_owned(), |block| block.code))
}

/// Whether some Python defines a function or a class with one of these names, or assigns to one
/// a lambda.
pub(crate) fn defines_any(code: &str, names: &BTreeSet<&str>) -> bool {
    code.lines().any(|line| defined_by(line).is_some_and(|name| names.contains(name)))
}

/// The names that some tests use, and do not define.
pub(crate) fn names_wanted(tests: &str) -> BTreeSet<&str> {
    let mut names: BTreeSet<&str> = words(tests).collect();
    for name in tests.lines().filter_map(defined_by) {
        names.remove(name);
    }
    names
}

fn defined_by(line: &str) -> Option<&str> {
    let mut words = words(line).skip_while(|word| *word == "async");
    match (words.next()?, words.next()?) {
        _ if line.trim_start().starts_with('#') => None,
        ("def" | "class", name) | (name, "lambda") => Some(name),
        _ => None,
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The part of a reply that is its answer: what follows its thinking, and is in `<answer>` if any is.
fn answer(reply: &str) -> Result<&str, String> {
    let mut text = after_last(reply, "</think>").unwrap_or(reply);
    if let Some(start) = tags(text, "<think>").next() {
        text = &text[..start];
        if !text.contains(FENCE) {
            return Err("the reply ends before its thinking does".to_owned());
        }
    }
    let Some(inner) = after_last(text, "<answer>") else { return Ok(text) };
    let inner = &inner[..tags(inner, "</answer>").next().unwrap_or(inner.len())];
    // Some replies give the code first, and only a summary as the answer.
    Ok(if text.contains(FENCE) && !inner.contains(FENCE) { text } else { inner })
}

fn after_last<'a>(text: &'a str, tag: &'a str) -> Option<&'a str> {
    tags(text, tag).last().map(|start| &text[start + tag.len()..])
}

/// Where a tag is. One that is quoted, as in code that parses tags, does not count.
fn tags<'a>(text: &'a str, tag: &'a str) -> impl Iterator<Item = usize> {
    text.match_indices(tag).map(|(start, _)| start).filter(move |&start| {
        let before = &text[..start];
        let after = &text[start + tag.len()..];
        let is_in = |quote| before.ends_with(quote) && after.starts_with(quote);
        let is_in_span = is_in('`') && !before.ends_with(FENCE);
        !(is_in('"') || is_in('\'') || is_in_span)
    })
}

/// The closed blocks that are in one of the languages, or name none.
fn blocks(text: &str, languages: &[&str]) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let Some((before, info)) = line.rsplit_once(FENCE) else { continue };
        let ends_a_span = line.matches(FENCE).count() % 2 == 0;
        let language = info.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        let is_marked = languages.contains(&language.as_str());
        let follows_prose = !before.trim().trim_end_matches('`').is_empty();
        if ends_a_span || (follows_prose && info.split_whitespace().count() > 1) {
            continue;
        }
        let indent = if follows_prose { 0 } else { indentation(line) };
        if let Some(code) = rest_of_block(&mut lines, indent)
            && (is_marked || language.is_empty())
        {
            blocks.push(Block { is_marked, code });
        }
    }
    blocks
}

/// The lines up to a closing fence, without the block's own indentation.
fn rest_of_block<'a>(lines: &mut impl Iterator<Item = &'a str>, indent: usize) -> Option<String> {
    let mut code = String::new();
    for line in lines {
        // A fence that is further in belongs to the code, as in a docstring.
        if line.trim_start().starts_with(FENCE) && indentation(line) < indent + 4 {
            return Some(code);
        }
        code += &line[indentation(line).min(indent)..];
    }
    code.trim_end().strip_suffix(FENCE).map(str::to_owned)
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(reply: &str) -> Result<String, String> {
        source(reply, PYTHON, |code| defines_any(code, &names_wanted("def test(): assert f(1)")))
    }

    #[test]
    fn the_last_block_of_python_is_the_source() {
        for (reply, code) in [
            ("```python\na\n```\nOr:\r\n```Python\r\nb\r\n```\r\nIt prints\n```\nc\n```", "b\r\n"),
            ("```\na\n```\n```sh\nb\n```", "a\n"),
            ("```py\na\n```\n```pycon\n>>> a\n```", "a\n"),
            ("1. So:\n   ```python\n   def f():\n       ```\n\n   ```\n", "def f():\n    ```\n\n"),
            ("Use ```x``` so: ```python\na\n```", "a\n"),
            ("```python\na```", "a"),
            ("x = 1", "x = 1"),
        ] {
            assert_eq!(found(reply).unwrap(), code, "{reply}");
        }
    }

    #[test]
    fn an_example_of_use_is_not_the_solution() {
        let solution = "def f(x): return x\n";
        for example in ["print(f(1))", "def test():\n    assert f(1)", "# def f\nf(2)"] {
            let reply = format!("```python\n{solution}```\nTry:\n```python\n{example}\n```");
            assert_eq!(found(&reply).unwrap(), solution);
        }
    }

    #[test]
    fn thinking_is_never_the_answer() {
        let draft = "```python\ndef f(): 0\n```";
        for (reply, code) in [
            (format!("<think>{draft}</think>```python\na\n```"), "a\n"),
            (format!("{draft}\n</think>\n<answer>```python\na\n```</answer>"), "a\n"),
            (format!("<think>\n{draft}\n</think>No idea."), "No idea."),
            ("<answer>\na\n</answer>".to_owned(), "\na\n"),
            ("```python\ns.split('</think>')\n```".to_owned(), "s.split('</think>')\n"),
        ] {
            assert_eq!(found(&reply).unwrap(), code, "{reply}");
        }
        assert!(found(&format!("<think>\n{draft}\n")).is_err());
        assert!(found(&format!("<think>a</think><think>{draft}")).is_err());
    }
}
