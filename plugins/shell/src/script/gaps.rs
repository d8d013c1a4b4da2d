//! The syntax that bashkit gets wrong in silence: long ranges such as `{1..50000}`, which it leaves as
//! they are, and tests such as `[[ -L x ]]`, which it takes for true.

use std::borrow::Cow;
use std::ops::Range;

use bashkit::parser::Parser;
use serde_json::Value;

use crate::quoting::quote_all;

/// The most numbers that bashkit makes of one range.
const MOST: u128 = 10_000;

/// The operators that `[` has and `[[` lacks.
const LACKING_TESTS: [&str; 8] = ["-L", "-h", "-p", "-S", "-b", "-c", "-O", "-N"];

struct LongRange {
    place: Range<usize>,
    /// A command that prints its numbers.
    command: String,
}

/// The script with `seq` in place of each long range, or else a script that says why it cannot run.
pub(super) fn adapt(text: &str) -> Cow<'_, str> {
    let ranges = long_ranges(text);
    let may_lack_test = text.contains("[[") && LACKING_TESTS.iter().any(|test| text.contains(test));
    if ranges.is_empty() && !may_lack_test {
        return text.into();
    }
    let tree = Parser::new(text).parse().ok().and_then(|tree| serde_json::to_value(tree).ok());
    let mut words = Vec::new();
    let mut tests = Vec::new();
    visit(&tree.unwrap_or_default(), &mut |node| {
        words.extend(unquoted(node));
        let condition = node["Conditional"].as_array().into_iter().flatten();
        let condition: Vec<String> =
            condition.map(|word| unquoted(word).unwrap_or_default()).collect();
        let clauses =
            condition.split(|word| matches!(word.as_str(), "&&" | "||" | "!" | "(" | ")"));
        tests.extend(clauses.filter(|clause| clause.len() == 2).map(|clause| clause[0].clone()));
    });
    if let Some(test) = tests.iter().find(|test| LACKING_TESTS.contains(&test.as_str())) {
        return refusal(&format!("[[ {test} ]] is not supported here; write [ {test} FILE ]"));
    }
    words.retain(|word| !long_ranges(word).is_empty());
    if words.is_empty() {
        return text.into();
    }
    // Each range of the text must be a whole word, so that none in a string or a here-document changes.
    let is_whole = |word: &String| ranges.iter().any(|range| text[range.place.clone()] == *word);
    if words.len() != ranges.len() || !words.iter().all(is_whole) {
        let fix = "loop over $(seq FIRST LAST)";
        return refusal(&format!(
            "{}: a range of over {MOST} numbers must be a word of its own; {fix}",
            words[0]
        ));
    }
    let mut adapted = text.to_owned();
    for range in ranges.into_iter().rev() {
        adapted.replace_range(range.place, &format!("$({})", range.command));
    }
    adapted.into()
}

fn long_ranges(text: &str) -> Vec<LongRange> {
    let range_at = |(start, _): (usize, &str)| {
        let rest = &text[start + 1..];
        let length = rest.find(|c: char| !matches!(c, '0'..='9' | '.' | '-'))?;
        let inside = rest[length..].starts_with('}').then(|| &rest[..length])?;
        Some(LongRange { place: start..start + length + 2, command: command_for(inside)? })
    };
    text.match_indices('{').filter_map(range_at).collect()
}

fn command_for(range: &str) -> Option<String> {
    let parts: Vec<&str> = range.split("..").collect();
    let first: i128 = parts.first()?.parse().ok()?;
    let last: i128 = parts.get(1)?.parse().ok()?;
    let step = parts.get(2).map_or(Some(1), |step| step.parse::<i64>().ok())?.unsigned_abs().max(1);
    let is_padded = parts[..2].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { parts[0].len().max(parts[1].len()) } else { 0 };
    let format = if is_padded { format!("-f %0{width}.0f ") } else { String::new() };
    let sign = if first > last { "-" } else { "" };
    let is_long = first.abs_diff(last) / u128::from(step) >= MOST;
    is_long.then(|| format!("seq {format}{first} {sign}{step} {last}"))
}

fn refusal(message: &str) -> Cow<'static, str> {
    format!("echo {} >&2; exit 2", quote_all(&[format!("bash: {message}")])).into()
}

/// The text of a word that is not in quotes, with `$` for each expansion, from a syntax tree as JSON.
fn unquoted(node: &Value) -> Option<String> {
    let parts = node["parts"].as_array().filter(|_| node["quoted"] == false)?;
    Some(parts.iter().map(|part| part["Literal"].as_str().unwrap_or("$")).collect())
}

/// Shows each node of a syntax tree to `see`, except those in here-documents.
fn visit(node: &Value, see: &mut dyn FnMut(&Value)) {
    see(node);
    match node {
        Value::Array(items) => items.iter().for_each(|item| visit(item, see)),
        Value::Object(fields) if !fields.contains_key("heredoc_delim") => {
            fields.values().for_each(|field| visit(field, see));
        }
        _ => {}
    }
}
