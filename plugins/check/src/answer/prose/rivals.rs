//! The other answers that a sentence leaves open.

use super::{MAX_MENTIONS, Mention, Sentence};
use crate::answer::Kind;
use crate::answer::candidate::Candidate;
use crate::answer::reader::Reader;
use crate::answer::words::{
    ALSO, CHECKING, Class, FILLERS, HEDGES, NEGATIONS, OFFERING, PREPOSITIONS,
};

const ENDORSING: Class = Class::of("correct right answer");
const ABLE: Class = Class::of("can could may might also");
const VAGUE: Class =
    Class::of("more less fewer so higher lower greater above below not something thereabouts");
/// These hedge only where the sentence is about the answer.
const WEAK: Class = Class::of("or either else instead rather unless otherwise options candidates");

/// What has been said between a marked answer and some later words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::answer) enum Since {
    /// They are the rest of its sentence.
    Nothing,
    OtherSentences,
    /// A check of the answer has begun.
    Check,
}

impl Sentence<'_> {
    /// Whether it has a word that offers another answer. "Options A and C" offers none.
    pub(in crate::answer) fn wavers(&self) -> bool {
        self.hedges(&self.bare)
    }

    fn hedges(&self, words: &[String]) -> bool {
        words
            .iter()
            .any(|word| HEDGES.has(word) && (word != "options" || !self.reader.wants_several()))
    }

    fn is_offered(&self, mention: &Mention) -> bool {
        let before = &self.bare[mention.start.saturating_sub(6)..mention.start];
        let after = &self.bare[mention.end..self.bare.len().min(mention.end + 4)];
        let endorsed = matches!(after, [is, rest @ ..] if is == "is" && ENDORSING.any(rest));
        let also = before.iter().rev().take(3).any(|word| word == "also")
            || ALSO.any(after)
            || after.last().is_some_and(|word| word == "too" && self.bare.last() == Some(word));
        if before.ends_with(&["if".into(), "not".into()]) {
            return true;
        }
        let has = |wanted: &str| before.iter().any(|word| word == wanted);
        let corrects = has("meant")
            || after == ["instead"]
            || (self.is_named_option(mention) && self.is_plain_statement() && after.is_empty())
            || (has("second") && has("thought"))
            || (has("but") && has("should"))
            || (has("correct") && before.last().is_some_and(|word| word == "is"));
        if !(self.hedges(before) || corrects || also || endorsed || mention.text.contains(" or ")) {
            return false;
        }
        let mut since_hedge =
            before.iter().rev().take_while(|word| !HEDGES.has(word) || *word == "or");
        let dismissed = NEGATIONS.any(after)
            || since_hedge.any(|word| NEGATIONS.has(word))
            || before.ends_with(&["rather".into(), "than".into()])
            || before.ends_with(&["instead".into(), "of".into()]);
        let is_pronoun = self.word(mention.start) == "one" && !after.is_empty();
        !dismissed && !is_pronoun
    }

    /// How many of the words just before a mention say nothing but that an answer is coming.
    fn lead(&self, mention: &Mention) -> usize {
        let offers = |word: &&String| {
            word.is_empty() || [OFFERING, FILLERS, HEDGES].iter().any(|class| class.has(word))
        };
        self.bare[..mention.start].iter().rev().take_while(offers).count()
    }

    /// Whether it says no more than "so it is 19".
    pub(in crate::answer) fn is_plain_statement(&self) -> bool {
        matches!(&self.mentions[..], [only] if only.start > 0 && self.lead(only) == only.start && !only.text.contains('='))
    }

    /// The `x` of a sentence that says no more than "so x = 19".
    pub(in crate::answer) fn assigned(&self) -> Option<&str> {
        let [only] = &self.mentions[..] else { return None };
        let (name, value) = only.text.split_once('=')?;
        let opening = &self.bare[..only.start - self.lead(only)];
        let is_alone = only.end == self.words.len()
            && opening.iter().all(|word| ["so", "hence", "wait", "no"].contains(&word.as_str()));
        let is_plain = name.trim().len() == 1 && !value.contains([',', '=']);
        (is_alone && is_plain).then_some(name.trim())
    }

    /// Whether a number that follows a marked answer is part of some working, and no answer itself.
    fn is_working(&self, mention: &Mention, since: Since, claimed: &[&Candidate]) -> bool {
        let before = &self.bare[..mention.start];
        let after = &self.bare[mention.end..self.bare.len().min(mention.end + 5)];
        let lead = &before[before.len() - self.lead(mention)..];
        let is_strong = |word: &String| HEDGES.has(word) && !WEAK.has(word);
        let is_calculation =
            mention.text.split_once('=').is_some_and(|(left, _)| left.trim().len() > 1);
        let opens_sentence =
            lead.len() == before.len() && (!lead.is_empty() || since != Since::Check);
        let is_put_forward = opens_sentence || lead.iter().any(is_strong) || ENDORSING.any(after);
        let follows_box =
            since == Since::Nothing && self.bare.iter().take(2).any(|word| word == "or");
        if follows_box || (is_put_forward && !is_calculation) {
            return false;
        }
        let is_method = before.windows(2).any(|pair| pair[0] == "we" && ABLE.has(&pair[1]));
        let is_last = self.mentions.last().is_some_and(|last| last.start == mention.start);
        if since == Since::Check
            || CHECKING.any(before)
            || is_method
            || (is_calculation && !is_last)
        {
            return true;
        }
        // What remains is working only as a list, such as "multiples of 2, 3 or 5".
        let is_list = mention.text.contains(" or ") || WEAK.any(before);
        if !is_list || before.iter().any(is_strong) || (lead.len() > 1 && WEAK.any(lead)) {
            return false;
        }
        let previous = before.last().map_or("", String::as_str);
        let repeats = || {
            self.read([mention])
                .iter()
                .any(|one| claimed.iter().any(|earlier| earlier.is_spelled_as(one)))
        };
        PREPOSITIONS.has(previous)
            || (since != Since::Nothing
                && !["is", "be", "either"].contains(&previous)
                && !repeats())
    }

    /// The other answers that it leaves open.
    pub(in crate::answer) fn rivals(&self) -> Vec<Candidate> {
        self.rivals_among(|_| true)
    }

    /// The same, for words that follow a marked answer, and so may explain it or check it.
    pub(in crate::answer) fn second_thoughts(
        &self,
        since: Since,
        claimed: &[&Candidate],
    ) -> Vec<Candidate> {
        let is_long = self.mentions.len() > MAX_MENTIONS;
        let mut rivals =
            self.rivals_among(|mention| is_long || !self.is_working(mention, since, claimed));
        rivals.retain(|rival| self.reader.could_be_final(rival));
        rivals
    }

    fn rivals_among(&self, counts: impl Fn(&Mention) -> bool) -> Vec<Candidate> {
        let offered =
            self.mentions.iter().filter(|mention| self.is_offered(mention) && counts(mention));
        let offered: Vec<&Mention> = offered.take(MAX_MENTIONS).collect();
        let mut rivals = self.read(offered.iter().copied());
        // "A or C" does not choose both.
        let is_doubted = |mention: &&Mention| {
            self.hedges(&self.bare[mention.start.saturating_sub(3)..mention.start])
        };
        if self.reader.kind == Kind::Choice
            && self.reader.wants_several()
            && offered.iter().any(is_doubted)
        {
            rivals.push(Reader::undecided());
        }
        let is_vague = |&at: &usize| {
            let after_number = || self.mentions.iter().rfind(|mention| mention.start < at);
            self.word(at) == "or"
                && VAGUE.has(self.word(at + 1))
                && after_number()
                    .map_or(at <= 2, |mention| counts(mention) && mention.end + 1 >= at)
        };
        let vague = (0..self.bare.len().min(200)).find(is_vague);
        rivals.extend(vague.map(|at| Reader::words(&self.bare[at..at + 2].join(" "))));
        rivals
    }
}
