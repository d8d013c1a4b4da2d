//! What the text after the last marked answer adds to it, or offers instead.

use super::boxes::name_before;
use super::{Extractor, retracts, words};
use crate::answer::Kind;
use crate::answer::candidate::{Candidate, trimmed};
use crate::answer::combination::combination_after;
use crate::answer::markup::OPEN;
use crate::answer::prose::{Sentence, Since};
use crate::answer::reader::Reader;
use crate::answer::words::{ALSO, CHECKING, Class, HEDGES, NEGATIONS, is_function_word};

/// How many of the claimed answers later words are compared with.
const MAX_COMPARED: usize = 8;
const STARTS_CHECK: Class =
    Class::of("check checking verify verifying verification confirm proof prove");

impl Extractor<'_> {
    pub(super) fn afterthoughts(&mut self) {
        // Lines that are only more answers continue a list.
        let mut listing = true;
        let mut since = Since::OtherSentences;
        // After "wait", even a plain "it is 19" is a new answer.
        let mut doubting = false;
        for index in self.last + 1..self.sentences.len() {
            if self.check_limit().is_err() {
                return;
            }
            let text = self.sentences[index];
            let sentence = self.sentence(text);
            if disowns(&sentence.bare) {
                self.found.rivals.push(Reader::words(&trimmed(text)));
            } else if self.reader.kind == Kind::Text {
                let bare = &sentence.bare;
                let hedged =
                    HEDGES.any(&bare[..bare.len().min(3)]) || (bare.len() <= 5 && ALSO.any(bare));
                listing &= bare.len() <= 2 && !text.ends_with(':') && !text.starts_with('#');
                self.found
                    .rivals
                    .extend((hedged || listing).then(|| Reader::words(&trimmed(text))));
            } else if index == self.last + 1 && self.is_combination(index) {
                self.found.rivals.extend(self.reader.by_text(text));
            } else if !(listing && self.continues_list(index, &sentence)) {
                listing &= self.is_options_text(index, &sentence);
                if STARTS_CHECK.any(&sentence.bare) {
                    since = Since::Check;
                }
                self.add_second_thoughts(&sentence, since);
                doubting |= retracts(text);
                if (retracts(text) && !CHECKING.any(&sentence.bare))
                    || (doubting && sentence.is_plain_statement())
                    || (since != Since::Check
                        && (doubting || index == self.last + 1)
                        && self.reassigns(index, &sentence))
                {
                    self.found.rivals.extend(sentence.result());
                }
            }
        }
    }

    pub(super) fn add_second_thoughts(&mut self, sentence: &Sentence<'_>, since: Since) {
        let claimed: Vec<&Candidate> = self.found.claimed().take(MAX_COMPARED).collect();
        let rivals = sentence.second_thoughts(since, &claimed);
        self.found.rivals.extend(rivals);
    }

    /// Whether a sentence is only `x = 19`, where `x` could be what the marked answer is the value of.
    fn reassigns(&self, index: usize, sentence: &Sentence<'_>) -> bool {
        let Some(name) = sentence.assigned().filter(|_| self.reader.shape.is_number) else {
            return false;
        };
        // In "\boxed{18}, which occurs at" and then "x = 3", one sentence has two lines.
        let previous = self.sentences[index - 1];
        let goes_on = previous.ends_with([':', ','])
            || (previous.ends_with(char::is_alphabetic)
                && words(previous).last().is_some_and(|word| is_function_word(word)));
        let before_box = self.sentences[self.last].rsplit_once(OPEN).map(|(before, _)| before);
        let claimed = self.found.claimed().last().and_then(|one| one.text.split_once('='));
        let answered = before_box.and_then(name_before).or(claimed.map(|(left, _)| left.trim()));
        !goes_on && answered.is_none_or(|answered| answered == name)
    }

    /// Claims a sentence that is only another answer, and says whether it was one.
    fn continues_list(&mut self, index: usize, sentence: &Sentence<'_>) -> bool {
        let text = self.sentences[index];
        let is_statement = text.contains(['=', '≈', '<', '>', '≤', '≥']);
        let answers = match self.reader.bare(text).filter(|_| !is_statement) {
            Some(alone) => alone,
            None if sentence.is_labelled() && !NEGATIONS.any(&sentence.bare) => sentence.result(),
            None => return false,
        };
        self.claim(index, answers);
        true
    }

    /// Whether a sentence is the `Both A and B` of `D. Both A and B`.
    fn is_combination(&self, index: usize) -> bool {
        if self.reader.kind != Kind::Choice || self.reader.wants_several() {
            return false;
        }
        let label = self.sentences[index - 1].rsplit(' ').next().unwrap_or_default();
        let words: Vec<&str> = self.sentences[index].split_whitespace().collect();
        combination_after(label, &words) == words.len()
    }

    /// Adds a rival if several answers come with words such as "I am not sure which".
    pub(super) fn indecision(&mut self) {
        const GUESSING: Class = Class::of("maybe perhaps possibly");
        const UNSURE: Class = Class::of("unsure uncertain unclear");
        const KNOWING: Class = Class::of("sure certain know tell decide idea");
        if !self.reader.wants_several() {
            return;
        }
        for (distance, text) in self.sentences[self.last..].iter().take(3).enumerate() {
            let words = words(text);
            let denies_knowing = |pair: &[String]| {
                (NEGATIONS.has(&pair[0]) || pair[0] == "no") && KNOWING.has(&pair[1])
            };
            if UNSURE.any(&words)
                || words.windows(2).any(denies_knowing)
                || (distance == 0 && GUESSING.any(&words))
            {
                return self.found.rivals.push(Reader::undecided());
            }
        }
    }

    /// Whether a sentence is the `Paris` of `B. Paris`.
    fn is_options_text(&self, index: usize, sentence: &Sentence<'_>) -> bool {
        let label = self.sentences[index - 1].trim_end_matches('.').rsplit(' ').next();
        self.reader.kind == Kind::Choice
            && label.is_some_and(|word| word.len() == 1)
            && sentence.bare.len() <= 4
            && !self.sentences[index].ends_with(':')
    }
}

/// Whether a sentence says that the answer is wrong.
fn disowns(words: &[String]) -> bool {
    const LEADING: Class = Class::of("wait no oops sorry but actually hmm however");
    let admits =
        |three: &[String]| three[0] == "made" && (three[2] == "mistake" || three[2] == "error");
    if words.windows(3).any(admits)
        && !NEGATIONS.any(words)
        && !words.iter().any(|word| word == "if" || word == "no")
    {
        return true;
    }
    let start = words.iter().take_while(|word| LEADING.has(word)).count();
    let words: Vec<&str> = words[start..].iter().take(6).map(String::as_str).collect();
    let verdict = match &words[..] {
        ["that's" | "it's", rest @ ..] | ["that" | "this" | "it", "is" | "was", rest @ ..] => rest,
        ["that" | "this" | "my", "answer", "is" | "was", rest @ ..] => rest,
        _ => return false,
    };
    matches!(verdict, ["wrong" | "incorrect"] | ["not", "right" | "correct"])
}
