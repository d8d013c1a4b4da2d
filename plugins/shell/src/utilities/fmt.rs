//! `fmt`, which breaks a paragraph where its lines cost least. The costs are those of GNU's.

use crate::call::{Call, Result};
use crate::options::Options;

const LINE: i64 = 70 * 70;
const AFTER_SENTENCE: i64 = -50 * 50;
const AFTER_ABBREVIATION: i64 = 600 * 600;
const AT_PUNCTUATION: i64 = -40 * 40;
const WIDOW: i64 = 200 * 200;
const ORPHAN: i64 = 150 * 150;
const TAB: usize = 8;

struct Style {
    width: usize,
    goal: usize,
    is_uniform: bool,
    /// Whether the input has had a tab between words. Gaps are then written with tabs.
    has_tabs: bool,
}

struct Word<'a> {
    text: &'a [u8],
    /// The columns between it and the next.
    gap: usize,
    has_period: bool,
    ends_sentence: bool,
}

/// The best way to set the words from one on.
#[derive(Clone, Copy, Default)]
struct Setting {
    cost: i64,
    line_length: usize,
    /// The word that starts the next line.
    next: usize,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "w|width= g|goal= # s|split-only u|uniform-spacing")?;
    let goal: Option<usize> = options.number("g")?;
    let width =
        options.number("w")?.or(options.number("#")?).or(goal.map(|goal| goal + 10)).unwrap_or(75);
    for operand in options.inputs() {
        let Some(input) = call.open_or_fail(&operand).await? else { continue };
        let text = input.all().await?;
        let goal = goal.unwrap_or(width.saturating_mul(187) / 200);
        let mut style = Style { width, goal, is_uniform: options.has("u"), has_tabs: false };
        let lines: Vec<&[u8]> = text.split_inclusive(|byte| *byte == b'\n').collect();
        let is_blank = |line: &[u8]| line.trim_ascii().is_empty();
        let joins = |first: &&[u8], second: &&[u8]| {
            !options.has("s")
                && !is_blank(first)
                && !is_blank(second)
                && indent(first) == indent(second)
        };
        for paragraph in lines.chunk_by(joins) {
            let words = style.words(paragraph);
            style.write(&words, indent(paragraph[0]), &mut call.out);
        }
    }
    Ok(0)
}

fn advance(column: usize, byte: &u8) -> usize {
    if *byte == b'\t' { (column + 1).next_multiple_of(TAB) } else { column + 1 }
}

fn indent(line: &[u8]) -> usize {
    line.iter().take_while(|byte| b" \t".contains(byte)).fold(0, advance)
}

impl Style {
    fn words<'a>(&mut self, lines: &[&'a [u8]]) -> Vec<Word<'a>> {
        let mut words = Vec::new();
        for line in lines {
            self.has_tabs |= line.contains(&b'\t');
            let mut column = indent(line);
            let mut rest = line.trim_ascii();
            while !rest.is_empty() {
                let length = rest.iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
                let (text, after) = rest.split_at(length);
                rest = after.trim_ascii_start();
                let end = column + length;
                column = after[..after.len() - rest.len()].iter().fold(end, advance);
                let has_period = text
                    .iter()
                    .rfind(|byte| !b")]'\"".contains(byte))
                    .is_some_and(|last| b".?!".contains(last));
                let ends_sentence = has_period && (rest.is_empty() || column - end > 1);
                let gap = if rest.is_empty() || self.is_uniform {
                    1 + usize::from(ends_sentence)
                } else {
                    column - end
                };
                words.push(Word { text, gap, has_period, ends_sentence });
            }
        }
        if let Some(last) = words.last_mut() {
            last.has_period = true;
            last.ends_sentence = true;
        }
        words
    }

    fn settings(&self, words: &[Word<'_>], indent: usize) -> Vec<Setting> {
        let square = |columns: i64| 100 * columns * columns;
        let mut best = vec![Setting::default(); words.len() + 1];
        for start in (0..words.len()).rev() {
            let mut choice = Setting { cost: i64::MAX, ..Setting::default() };
            let mut line_length = indent + words[start].text.len();
            for next in start + 1..=words.len() {
                let mut cost = best[next].cost;
                if next < words.len() {
                    cost += square(self.goal as i64 - line_length as i64);
                    if best[next].next < words.len() {
                        cost += square(line_length as i64 - best[next].line_length as i64) / 2;
                    }
                }
                if cost < choice.cost {
                    choice = Setting { cost, line_length, next };
                }
                line_length +=
                    words[next - 1].gap + words.get(next).map_or(0, |word| word.text.len());
                if line_length >= self.width {
                    break;
                }
            }
            choice.cost += cost_of_break(words, start);
            best[start] = choice;
        }
        best
    }

    fn write(&self, words: &[Word<'_>], indent: usize, out: &mut Vec<u8>) {
        let settings = self.settings(words, indent);
        let mut start = 0;
        while start < words.len() {
            let mut column = 0;
            let mut gap = indent;
            for word in &words[start..settings[start].next] {
                self.write_gap(column, column + gap, out);
                out.extend_from_slice(word.text);
                column += gap + word.text.len();
                gap = word.gap;
            }
            start = settings[start].next;
            out.extend((start < words.len()).then_some(b'\n'));
        }
        out.push(b'\n');
    }

    fn write_gap(&self, mut column: usize, end: usize, out: &mut Vec<u8>) {
        let last_stop = end / TAB * TAB;
        if self.has_tabs && column + 1 < last_stop {
            out.extend(std::iter::repeat_n(b'\t', end / TAB - column / TAB));
            column = last_stop;
        }
        out.extend(std::iter::repeat_n(b' ', end - column));
    }
}

/// The cost of starting a line with a word.
fn cost_of_break(words: &[Word<'_>], start: usize) -> i64 {
    let per_length = |cost: i64, word: &Word<'_>| cost / (word.text.len() as i64 + 2);
    let after = match &words[..start] {
        [.., last] if last.ends_sentence => AFTER_SENTENCE,
        [.., last] if last.has_period => AFTER_ABBREVIATION,
        [.., last] if last.text.last().is_some_and(u8::is_ascii_punctuation) => AT_PUNCTUATION,
        [.., before, last] if before.ends_sentence => per_length(WIDOW, last),
        _ => 0,
    };
    let before = match &words[start] {
        word if b"(['`\"".contains(&word.text[0]) => AT_PUNCTUATION,
        word if word.ends_sentence => per_length(ORPHAN, word),
        _ => 0,
    };
    LINE + after + before
}
