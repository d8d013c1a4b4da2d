//! The English that extraction knows.

/// A word in lower case, without the punctuation around it.
pub(super) fn bare(word: &str) -> String {
    word.trim_matches(|c: char| !c.is_alphanumeric()).to_ascii_lowercase()
}

/// A class of words, separated by spaces.
#[derive(Clone, Copy)]
pub(super) struct Class(pub(super) &'static str);

impl Class {
    /// Whether it has this bare word.
    pub(super) fn has(self, word: &str) -> bool {
        self.position(word).is_some()
    }

    fn position(self, word: &str) -> Option<usize> {
        self.0.as_bytes().split(|&byte| byte == b' ').position(|known| known == word.as_bytes())
    }

    pub(super) fn any(self, words: &[String]) -> bool {
        words.iter().any(|word| self.has(word))
    }
}

/// These are not products of variables.
pub(super) const SHORT_WORDS: Class = Class(
    "so it is the we get be if in of or and not are was has he she no to for all one two its you can may",
);
/// These offer another answer.
pub(super) const HEDGES: Class = Class(
    "or and/or maybe perhaps possibly alternatively alternative alternately either could might may otherwise \
     actually instead rather unless else possibility possibilities options candidates guess guesses correction",
);
/// So do these, after what they offer.
pub(super) const ALSO: Class = Class("also possible plausible acceptable");
pub(super) const NEGATIONS: Class = Class(
    "not isn't aren't wasn't cannot can't never neither nor doesn't don't wrong incorrect except eliminate",
);
/// These make a number a bound, or part of another number.
pub(super) const BOUNDS: Class = Class(
    "than least between under above below exceeds minus plus twice half double root square factorial",
);
/// After a number, these are not its unit.
pub(super) const NOT_UNITS: Class = Class(
    "plus minus squared cubed half halves third thirds fourths fifths tenths factorial root one through ish if",
);
/// These start an explanation.
pub(super) const REASONS: Class =
    Class("because since as which where when so given while whereas but —");
/// A number after one of these is a circumstance.
pub(super) const PREPOSITIONS: Class = Class(
    "after before in for from of with over per on at by the all each every during among across step",
);
/// A result follows one of these.
pub(super) const VERBS: Class = Class(
    "is are was were be has have had makes make made gets get got equals gives needs need costs cost takes take \
     earns earn earned pays pay paid spends spend spent leaves leaving obtain",
);
pub(super) const LINKS: Class = Class("and then to that it left remain remaining total altogether");
/// These may come between "the answer is" and the answer.
pub(super) const FILLERS: Class = Class(
    "approximately about exactly roughly equal to therefore thus then just simply indeed clearly still option \
     choice letter the definitely likely most probably",
);
/// A sentence that starts with one of these asks, or supposes.
pub(super) const ASKING: Class = Class(
    "what how which who why find compute calculate determine evaluate solve simplify express suppose assume let \
     choose select question problem q consider",
);
/// "The answer is" claims nothing soon after one of these.
pub(super) const SUPPOSING: Class = Class("if whether suppose assume assuming unless");
/// Nor does "the answer:" soon after one of these.
pub(super) const SEEKING: Class =
    Class("find get verify check compute calculate determine confirm your");

/// The number that a bare word spells, up to ninety-nine.
pub(super) fn spelled(word: &str) -> Option<usize> {
    const SMALL: Class = Class(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen \
         seventeen eighteen nineteen",
    );
    let tens = |word| {
        Class("twenty thirty forty fifty sixty seventy eighty ninety")
            .position(word)
            .map(|at| 20 + 10 * at)
    };
    match word.split_once('-') {
        Some((first, second)) => Some(tens(first)? + SMALL.position(second)?),
        None => SMALL.position(word).or_else(|| tens(word)),
    }
}

/// What a bare word multiplies the number before it by.
pub(super) fn scale(word: &str) -> Option<u64> {
    Some(match word.trim_end_matches('s') {
        "dozen" => 12,
        "hundred" => 100,
        "thousand" => 1_000,
        "million" => 1_000_000,
        "billion" => 1_000_000_000,
        "trillion" => 1_000_000_000_000,
        _ => return None,
    })
}
