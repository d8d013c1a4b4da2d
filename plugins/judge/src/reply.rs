//! Finding the code in a model's reply.

pub(crate) const PYTHON: &[&str] = &["python", "python3", "py", "py3", "pypy", "pypy3"];
pub(crate) const CPP: &[&str] =
    &["cpp", "c++", "cxx", "cc", "c", "c++11", "c++14", "c++17", "c++20"];
const FENCE: &str = "```";
/// The tags that start and end a model's thinking.
const THINKING: [[&str; 2]; 3] =
    [["<think>", "</think>"], ["<thinking>", "</thinking>"], ["[THINK]", "[/THINK]"]];
/// The tags that start and end its answer.
const ANSWER: [[&str; 2]; 3] =
    [["<answer>", "</answer>"], ["<solution>", "</solution>"], ["[PYTHON]", "[/PYTHON]"]];

pub(crate) struct Block {
    pub(crate) code: String,
    /// Whether it has both of its fences.
    is_closed: bool,
    /// Whether its fence names the language. Otherwise it names none.
    is_marked: bool,
}

impl Block {
    fn of_text(text: &str) -> Self {
        Self { code: text.to_owned(), is_closed: false, is_marked: false }
    }
}

/// The blocks of a reply's answer that are in one of the languages, or name none. If it has no
/// such block, all of it is one.
pub(crate) fn blocks(reply: &str, languages: &[&str]) -> Result<Vec<Block>, String> {
    let answer = answer(reply)?;
    let mut blocks = fenced(answer, languages);
    // A prompt may end with the first fence, so that the reply starts in the code.
    if let Some((before, after)) = answer.split_once(FENCE)
        && after.lines().next().unwrap_or_default().trim().is_empty()
        && answer.matches(FENCE).count() % 2 == 1
    {
        blocks.push(Block::of_text(before));
    }
    blocks.retain(|block| !block.code.trim().is_empty());
    if blocks.is_empty() {
        blocks.push(Block::of_text(answer));
    }
    Ok(blocks)
}

/// The code of the last of the fittest blocks. Closed ones come first, and then marked ones.
pub(crate) fn best<T: Ord>(blocks: &[Block], fitness: impl Fn(&str) -> T) -> &str {
    let rank = |block: &&Block| (fitness(&block.code), block.is_closed, block.is_marked);
    blocks.iter().max_by_key(rank).map_or("", |block| &block.code)
}

/// The part of a reply that is its answer: what follows its thinking, and is in tags if any is.
fn answer(reply: &str) -> Result<&str, String> {
    let mut text = reply;
    for [opening, closing] in THINKING {
        text = after_last(text, closing).unwrap_or(text);
        if let Some(start) = tags(text, opening).next() {
            text = &text[..start];
            if !text.contains(FENCE) {
                return Err("the reply ends before its thinking does".to_owned());
            }
        }
    }
    for [opening, closing] in ANSWER {
        let Some(start) = tags(text, opening).last() else { continue };
        let before = &text[..start];
        let inner = &text[start + opening.len()..];
        let inner = &inner[..tags(inner, closing).next().unwrap_or(inner.len())];
        // Some replies give the code first, and only a summary as the answer.
        let is_summary = text.contains(FENCE) && !inner.contains(FENCE);
        let is_in_block = before.matches(FENCE).count() % 2 == 1;
        if !is_summary && !is_in_block {
            text = inner;
        }
    }
    Ok(text)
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

fn fenced(text: &str, languages: &[&str]) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let Some((before, info)) = line.rsplit_once(FENCE) else { continue };
        let ends_a_span = line.matches(FENCE).count() % 2 == 0;
        let follows_prose = !before.trim().trim_end_matches('`').is_empty();
        if ends_a_span || (follows_prose && info.split_whitespace().count() > 1) {
            continue;
        }
        // The name may be as in `{python}`, `python3.12` or `python:add.py`.
        let mut names = info.split(|c: char| !c.is_alphanumeric() && c != '+');
        let language = names.find(|name| !name.is_empty()).map(str::to_ascii_lowercase);
        let is_marked = language.as_deref().is_some_and(|name| languages.contains(&name));
        let indent = if follows_prose { 0 } else { indentation(line) };
        let block = rest_of_block(&mut lines, indent, is_marked);
        if is_marked || language.is_none() {
            blocks.push(block);
        }
    }
    blocks
}

/// The lines up to a closing fence or the end, without the block's own indentation.
fn rest_of_block<'a>(
    lines: &mut impl Iterator<Item = &'a str>,
    indent: usize,
    is_marked: bool,
) -> Block {
    let mut code = String::new();
    for line in lines {
        // A fence that is further in belongs to the code, as in a docstring.
        if line.trim_start().starts_with(FENCE) && indentation(line) < indent + 4 {
            return Block { code, is_closed: true, is_marked };
        }
        code += &line[indentation(line).min(indent)..];
    }
    // The fence may follow the last line of code directly.
    let end = code.rfind(FENCE);
    code.truncate(end.unwrap_or(code.len()));
    Block { code, is_closed: end.is_some(), is_marked }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outline::{fitness_for, names_wanted};

    fn found(reply: &str) -> Result<String, String> {
        let names = names_wanted("def test(): assert f(1)");
        Ok(best(&blocks(reply, PYTHON)?, |code| fitness_for(code, &names)).to_owned())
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
