//! A model's text gives one final answer, and it is right.
//!
//! `markup` makes the text plain, `extract` finds all that it commits to, with `prose` for sentences, and
//! `reader` and `math` give each a meaning. Only then does `assess` look at the expected value, so a
//! response gains nothing by mentioning it among others.

mod assess;
mod candidate;
mod combination;
mod expected;
mod extract;
mod markup;
mod math;
mod prose;
mod reader;
mod unknowns;
mod words;

use fumehood_sdk::{Finding, Result, Value, Verdict, bail, input, json, verifier};

use crate::data::{Raw, Side, file, present};
use crate::number::Tolerance;
use assess::{Assessment, Reason, assess};
use expected::Expected;
use extract::{Absent, Extractor, Found, boxed, without_placeholders};
use markup::{CLOSE, MAX_BYTES, OPEN, plain};
use math::Setting;
use prose::Clues;

const MAX_MIB: u64 = 1;
/// The tags that models put around their reasoning.
const REASONING: [(&str, &str); 5] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
];

/// The right answer, and a model's text.
#[input]
pub struct Answer {
    /// The right answer, such as `18`, `\frac{1}{2}`, `B` or `Paris`, or a solution that marks it.
    /// A list holds several accepted answers.
    #[serde(default, deserialize_with = "present")]
    #[schemars(with = "Value", skip_serializing_if = "Option::is_none")]
    #[schemars(extend("items" = {"type": ["string", "number", "boolean"]}))]
    expected: Raw,
    /// The same in a text file.
    expected_file: Option<String>,
    /// The model's text.
    #[submission]
    response: Option<String>,
    /// The same in a file.
    #[submission]
    response_file: Option<String>,
    /// The prompt, so that copying it counts for nothing.
    question: Option<String>,
    /// The texts of the options A, B and so on.
    #[serde(default)]
    choices: Vec<String>,
    /// `math`, `choice` or `text`. The default is what `expected` looks like.
    kind: Option<Kind>,
    /// A difference of up to this much passes. The default is 0.
    absolute: Option<f64>,
    /// So does one of up to this fraction of the expected number. The default is 0.
    relative: Option<f64>,
    /// Accept only an answer that is boxed, follows `####`, or is announced as the answer.
    #[serde(default)]
    require_marker: bool,
    /// Judge the last box alone, whatever else the response offers. With no box it fails.
    #[serde(default)]
    last_box: bool,
}

/// A kind of answer.
#[input]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "doc comments would turn the schema's plain `enum` into a `oneOf`")]
pub enum Kind {
    Math,
    Choice,
    Text,
}

/// Finds the final answer in a model's text, and checks it. Several competing answers fail.
#[verifier]
pub fn answer(input: Answer) -> Result<Verdict> {
    let tolerance = Tolerance::new(input.absolute, input.relative)?;
    let side = Side::new("expected", &input.expected, &input.expected_file)?;
    let accepted = Expected::all(side, input.kind, &input.choices)?;
    let response = match (&input.response, &input.response_file) {
        (Some(text), None) if text.len() as u64 > MAX_MIB << 20 => {
            Err("it is over the limit of 1 MiB".to_owned())
        }
        (Some(text), None) => Ok(text.clone()),
        (None, Some(path)) => file::text(path, MAX_MIB).map_err(|fault| fault.message),
        _ => bail!("give either `response`, or a path as `response_file`"),
    };
    let question = input.question.as_deref().map(plain).unwrap_or_default();
    let clues = Clues { response: response.as_deref().unwrap_or_default(), question: &question };
    let text = response.as_ref().map_err(String::clone);
    let text = text.and_then(|response| Ok(own_words(response, &question)?));
    let against = |expected: &Expected| {
        let text = text.as_deref().map_err(String::as_str);
        match text.and_then(|text| input.find(text, clues, expected, &tolerance)) {
            Ok(found) => assess(found, expected, &tolerance, &question),
            Err(why) => Assessment::absent(why),
        }
    };
    let mut best = against(&accepted[0]);
    for expected in &accepted[1..] {
        if best.reason != Reason::Correct {
            best = std::cmp::min_by_key(best, against(expected), |assessment| assessment.reason);
        }
    }
    let summary = best.summary(&accepted);
    let mut verdict = match best.reason {
        Reason::Correct
            if input.question.is_none() && text.as_deref().is_ok_and(may_be_question) =>
        {
            let unchecked = "whether the response only repeats the question, which was not given";
            Verdict::pass(format!("{summary}; not checked: {unchecked}")).score(1.0)
        }
        Reason::Correct => Verdict::pass(summary).score(1.0),
        _ => Verdict::fail(&summary).finding(Finding::new(summary)).score(0.0),
    };
    verdict.findings.iter_mut().for_each(|finding| finding.file.clone_from(&input.response_file));
    verdict.details = json!({
        "extracted": best.extracted(),
        "canonical": best.canonical(),
        "candidates": best.candidates,
        "reason": best.reason,
    });
    Ok(verdict)
}

/// Whether a response asks something and boxes nothing, as a copy of a question does.
fn may_be_question(text: &str) -> bool {
    text.contains('?') && !text.contains(OPEN)
}

/// A response as plain text, without its reasoning, its empty boxes and its copies of the question.
fn own_words(response: &str, question: &str) -> Result<String, Absent> {
    let text = plain(&without_reasoning(response)?);
    // A question of a word or two could be the answer.
    match question.trim() {
        question if question.contains(' ') => without_placeholders(&text.replace(question, "\n")),
        _ => without_placeholders(&text),
    }
}

/// The first closing tag ends the reasoning, whose opening tag may have been in the prompt.
fn without_reasoning(response: &str) -> Result<String, Absent> {
    let mut text = response.to_owned();
    for (open, close) in REASONING {
        if !text.contains(char::from(open.as_bytes()[0])) {
            continue;
        }
        let mut pieces = text.split_once(close).map_or(&*text, |(_, after)| after).split(open);
        let mut kept = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            kept += "\n";
            kept += piece.split_once(close).ok_or("its reasoning is never closed")?.1;
        }
        text = kept;
    }
    Ok(text)
}

impl Answer {
    fn find(
        &self,
        text: &str,
        clues: Clues<'_>,
        expected: &Expected,
        tolerance: &Tolerance,
    ) -> Result<Found, Absent> {
        let reader = &expected.reader;
        if self.last_box {
            let content = boxed(text).next_back().ok_or("no answer is marked with \\boxed{}")?;
            return Extractor::run(reader, &format!("{OPEN}{content}{CLOSE}"), clues, true);
        }
        // A response that is only the expected answer needs no search, however odd that answer is.
        let may_be_bare = !self.require_marker
            && text.len() <= MAX_BYTES
            && !text.contains(['?', OPEN])
            && (reader.kind == Kind::Text || text.len() <= 2 * expected.text.len() + 8);
        let whole = if may_be_bare { reader.read(text, Setting::Prose) } else { Vec::new() };
        let is_copy = whole.len() == expected.parts.len()
            && whole.iter().zip(&expected.parts).all(|(one, wanted)| match reader.kind {
                Kind::Text => one.equals(wanted, tolerance),
                _ => one.is_spelled_as(wanted),
            });
        if is_copy {
            Ok(Found::only(whole))
        } else {
            Extractor::run(reader, text, clues, self.require_marker)
        }
    }
}
