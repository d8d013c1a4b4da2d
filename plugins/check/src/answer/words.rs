//! The English that extraction knows.

/// A word in lower case, without the punctuation around it.
pub(super) fn bare(word: &str) -> String {
    word.trim_matches(|c: char| !c.is_alphanumeric()).to_ascii_lowercase()
}

/// A class of words.
#[derive(Clone, Copy)]
pub(super) struct Class {
    /// Separated by spaces.
    words: &'static str,
    /// Two bits for each word, which rule most other words out with no search.
    sieve: u128,
}

const fn sieve(first: u8, last: u8, length: usize) -> u128 {
    let start = (first as usize * 5 + length * 11) % 64;
    let end = (last as usize * 3 + length * 7 + first as usize) % 64;
    (1 << start) | (1 << (64 + end))
}

impl Class {
    /// Call it in a constant, so that the sieve is made at compile time.
    pub(super) const fn of(words: &'static str) -> Self {
        let bytes = words.as_bytes();
        let (mut class, mut start, mut at) = (Self { words, sieve: 0 }, 0, 0);
        while at <= bytes.len() {
            if at == bytes.len() || bytes[at] == b' ' {
                class.sieve |= sieve(bytes[start], bytes[at - 1], at - start);
                start = at + 1;
            }
            at += 1;
        }
        class
    }

    /// Whether it has this bare word.
    pub(super) fn has(&self, word: &str) -> bool {
        self.position(word).is_some()
    }

    fn position(&self, word: &str) -> Option<usize> {
        let word = word.as_bytes();
        let bits = sieve(*word.first()?, *word.last()?, word.len());
        if self.sieve & bits != bits {
            return None;
        }
        self.words.as_bytes().split(|&byte| byte == b' ').position(|known| known == word)
    }

    pub(super) fn any(&self, words: &[String]) -> bool {
        words.iter().any(|word| self.has(word))
    }
}

/// These are not products of variables.
pub(super) const SHORT_WORDS: Class = Class::of(
    "so it is the we get be if in of or and not are was has he she no to for all one two its you can may",
);
/// These offer another answer.
pub(super) const HEDGES: Class = Class::of(
    "or and/or maybe perhaps possibly alternatively alternative alternately either could might may otherwise \
     actually instead rather unless else possibility possibilities options candidates guess guesses correction",
);
/// So do these, after what they offer.
pub(super) const ALSO: Class = Class::of("also possible plausible acceptable");
pub(super) const NEGATIONS: Class = Class::of(
    "not isn't aren't wasn't cannot can't never neither nor doesn't don't wrong incorrect except eliminate",
);
/// These make a number a bound, or part of another number.
pub(super) const BOUNDS: Class = Class::of(
    "than least between under above below exceeds minus plus twice half double root square factorial",
);
/// After a number, these are not its unit.
pub(super) const NOT_UNITS: Class = Class::of(
    "plus minus squared cubed half halves third thirds fourths fifths tenths factorial root one through ish if \
     least most sixths sevenths eighths ninths twelfths hundredths thousandths millionths",
);
/// These start an explanation.
pub(super) const REASONS: Class =
    Class::of("because since as which where when so given while whereas but —");
/// A number after one of these is a circumstance.
pub(super) const PREPOSITIONS: Class = Class::of(
    "after before in for from of with over per on at by the all each every during among across step",
);
/// A result follows one of these.
pub(super) const VERBS: Class = Class::of(
    "is are was were be has have had makes make made gets get got equals gives needs need costs cost takes take \
     earns earn earned pays pay paid spends spend spent leaves leaving obtain",
);
pub(super) const LINKS: Class =
    Class::of("and then to that it left remain remaining total altogether");
/// These may come between "the answer is" and the answer.
pub(super) const FILLERS: Class = Class::of(
    "approximately about exactly roughly equal to therefore thus then just simply indeed clearly still option \
     options choice choices letter letters both the definitely likely most probably",
);
/// A sentence that starts with one of these asks, or supposes.
pub(super) const ASKING: Class = Class::of(
    "what how which who why find compute calculate determine evaluate solve simplify express suppose assume let \
     choose select question problem q consider show prove",
);
/// "The answer is" claims nothing soon after one of these.
pub(super) const SUPPOSING: Class = Class::of("if whether suppose assume assuming unless");
/// Nor does "the answer:" soon after one of these.
pub(super) const SEEKING: Class =
    Class::of("find get verify check compute calculate determine confirm your");

pub(super) const VERDICTS: Class = Class::of("yes no true false");
/// A sentence that starts with one of these, and a comma, takes back what came before.
pub(super) const RETRACTIONS: Class = Class::of("wait no oops sorry");
/// The numbers after one of these belong to a check, or to another method.
pub(super) const CHECKING: Class = Class::of(
    "check checking verify verifying verification confirm test testing plug plugging substitute \
     substituting note notice proof prove remark remarks method use using solve  expand",
);
/// With nothing but these and hedges before it, a number is put forward as the answer.
pub(super) const OFFERING: Class = Class::of(
    "it it's that that's this is be as well even just a an another answer result value total number \
     sum i we think say get should would can will but however though although if not then of course \
     hmm also possible",
);
/// After a number, these make it the start of a recipe, as in "1 minus the chance of rain".
pub(super) const OPERATIONS: Class = Class::of("plus minus times divided multiplied choose");

/// Whether a bare word only joins or qualifies others, and so names no thing.
pub(super) fn is_function_word(word: &str) -> bool {
    const OTHERS: Class = Class::of(
        "here overall only alone again now too based according due considering being seems fits works \
         best above below",
    );
    let classes =
        [PREPOSITIONS, REASONS, VERBS, LINKS, HEDGES, NEGATIONS, ALSO, FILLERS, OFFERING, OTHERS];
    word.ends_with("ly") || classes.iter().any(|class| class.has(word))
}

/// The symbol for a set that a whole text names in words.
pub(super) fn idiom(text: &str) -> Option<&'static str> {
    const IDIOMS: [(&str, &[&str]); 3] = [
        ("∅", &["∅", "no solution", "no solutions", "empty set", "the empty set"]),
        ("ℝ", &["ℝ", "all real numbers", "all reals"]),
        ("DNE", &["dne", "does not exist"]),
    ];
    let is_meant = |spelling: &&str| spelling.eq_ignore_ascii_case(text.trim());
    IDIOMS.iter().find(|(_, spellings)| spellings.iter().any(is_meant)).map(|(symbol, _)| *symbol)
}

/// The number that a bare word spells, up to ninety-nine.
pub(super) fn spelled(word: &str) -> Option<usize> {
    const SMALL: Class = Class::of(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen \
         seventeen eighteen nineteen",
    );
    const TENS: Class = Class::of("twenty thirty forty fifty sixty seventy eighty ninety");
    let tens = |word| TENS.position(word).map(|at| 20 + 10 * at);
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
        "thousand" | "grand" => 1_000,
        "lakh" | "lac" => 100_000,
        "crore" => 10_000_000,
        "million" => 1_000_000,
        "billion" | "bn" => 1_000_000_000,
        "trillion" => 1_000_000_000_000,
        "quadrillion" => 1_000_000_000_000_000,
        "quintillion" => 1_000_000_000_000_000_000,
        _ => return None,
    })
}
