//! Brace expansion to many words, which bashkit cuts short. As in bash, it works on a word's text.

const OPEN: char = '\u{10FF02}';
const COMMA: char = '\u{10FF03}';
const CLOSE: char = '\u{10FF04}';
/// The most words that are left to bashkit.
const MOST_LEFT: u64 = 10_000;
/// The most numbers that are written out if `seq` could print them.
const MOST_WRITTEN: u64 = 100_000;

/// A word, split at the first braces that expand.
struct Split<'a> {
    before: &'a str,
    inside: Inside<'a>,
    after: &'a str,
}

enum Inside<'a> {
    Choices(Vec<&'a str>),
    Range(Range),
}

struct Range {
    first: i64,
    step: i64,
    count: u64,
    width: usize,
    is_of_letters: bool,
}

/// What stands for a brace or a comma that is not quoted.
pub(super) fn mark(c: char) -> char {
    match c {
        '{' => OPEN,
        ',' => COMMA,
        _ => CLOSE,
    }
}

pub(super) fn unmarked(word: &str) -> String {
    let unmark = |c| match c {
        OPEN => '{',
        COMMA => ',',
        CLOSE => '}',
        _ => c,
    };
    word.chars().map(unmark).collect()
}

pub(super) fn expanded_if_large(word: &str) -> Option<String> {
    if count(word) <= MOST_LEFT {
        return None;
    }
    if let Split { before: "", inside: Inside::Range(range), after: "" } = split(word)?
        && range.count > MOST_WRITTEN
        && range.width == 0
    {
        let last = range.nth(range.count - 1);
        return Some(format!("$(seq {} {} {last})", range.first, range.step));
    }
    Some(unmarked(&expand(word).join(" ")))
}

fn count(mut word: &str) -> u64 {
    let mut product: u64 = 1;
    while let Some(Split { inside, after, .. }) = split(word) {
        product = product.saturating_mul(match inside {
            Inside::Choices(choices) => choices.into_iter().map(count).fold(0, u64::saturating_add),
            Inside::Range(range) => range.count,
        });
        word = after;
    }
    product
}

fn expand(word: &str) -> Vec<String> {
    let Some(Split { before, inside, after }) = split(word) else { return vec![word.to_owned()] };
    let middles: Vec<String> = match inside {
        Inside::Choices(choices) => choices.into_iter().flat_map(expand).collect(),
        Inside::Range(range) => (0..range.count).map(|index| range.nth(index)).collect(),
    };
    let ends = expand(after);
    let with_ends =
        |middle: &String| Vec::from_iter(ends.iter().map(|end| [before, middle, end].concat()));
    middles.iter().flat_map(with_ends).collect()
}

fn split(word: &str) -> Option<Split<'_>> {
    word.match_indices(OPEN).find_map(|(start, _)| split_at(word, start))
}

fn split_at(word: &str, start: usize) -> Option<Split<'_>> {
    let rest = &word[start + OPEN.len_utf8()..];
    let mut choices = Vec::new();
    let mut choice_start = 0;
    let mut depth = 0;
    for (index, c) in rest.char_indices() {
        match c {
            OPEN => depth += 1,
            CLOSE if depth > 0 => depth -= 1,
            COMMA | CLOSE if depth == 0 => {
                choices.push(&rest[choice_start..index]);
                choice_start = index + c.len_utf8();
                if c == CLOSE {
                    let inside = match choices[..] {
                        [only] => Inside::Range(Range::parse(only)?),
                        _ => Inside::Choices(choices),
                    };
                    return Some(Split {
                        before: &word[..start],
                        inside,
                        after: &rest[choice_start..],
                    });
                }
            }
            _ => {}
        }
    }
    None
}

impl Range {
    fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, "..");
        let ends = [parts.next()?, parts.next()?];
        let stride =
            parts.next().map_or(Some(1), |step| step.parse::<i64>().ok()?.checked_abs())?.max(1);
        let is_letter =
            |end: &&str| matches!(end.as_bytes(), [letter] if letter.is_ascii_alphabetic());
        let is_of_letters = ends.iter().all(is_letter);
        let value = |end: &str| {
            if is_of_letters { Some(end.as_bytes()[0].into()) } else { end.parse().ok() }
        };
        let first: i64 = value(ends[0])?;
        let last: i64 = value(ends[1])?;
        let is_padded =
            |end: &&str| matches!(end.trim_start_matches('-').as_bytes(), [b'0', _, ..]);
        Some(Self {
            first,
            step: if first > last { -stride } else { stride },
            count: (first.abs_diff(last) / stride.unsigned_abs()).saturating_add(1),
            width: if ends.iter().any(is_padded) { ends[0].len().max(ends[1].len()) } else { 0 },
            is_of_letters,
        })
    }

    fn nth(&self, index: u64) -> String {
        let value = i128::from(self.first) + i128::from(self.step) * i128::from(index);
        if self.is_of_letters {
            char::from(value as u8).to_string()
        } else {
            format!("{value:0width$}", width = self.width)
        }
    }
}
