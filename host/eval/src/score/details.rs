//! Reads what a verifier's `details` say of the answer that it found, and of the cases that failed.

use fumehood_record::{Record, RunId, Source};
use fumehood_report::FailedCase;
use fumehood_report::text::{clip, clip_middle};
use fumehood_runtime::Result;
use serde_json::Value;

/// What a verifier may say of the answer that it extracted.
const REASONS: [&str; 5] = ["correct", "wrong", "no-answer", "competing", "unevaluated"];
/// How many of a check's failed cases a trial's record keeps.
const MOST_CASES: usize = 3;
/// The most characters of an answer, and of a case's input or result.
const LONGEST: usize = 2000;

/// The answer that a verifier found in the reply.
pub(super) fn answer(details: &Value) -> Option<String> {
    reason(details).and(details["extracted"].as_str()).map(|answer| clip(answer, LONGEST))
}

/// What it made of that answer, or of there being none.
pub(super) fn reason(details: &Value) -> Option<String> {
    details.get("extracted")?;
    details["reason"].as_str().filter(|reason| REASONS.contains(reason)).map(String::from)
}

/// The first cases that ran and did not pass. A case's input is in its own run and not in the
/// verdict, since an agent that may call the verifier would learn hidden cases from that.
pub(super) fn failed_cases(
    source: &dyn Source,
    verifier: &Record,
    details: &Value,
) -> Result<Vec<FailedCase>> {
    let cases = details["cases"].as_array().into_iter().flatten().zip(1..);
    let failed = cases.filter(|(case, _)| case["status"] != "pass").filter_map(|(case, number)| {
        let run: RunId = case["run"].as_str()?.parse().ok()?;
        Some((number, case["reason"].as_str()?, run))
    });
    let mut all = Vec::new();
    for (case, reason, run) in failed.take(MOST_CASES) {
        if verifier.children().any(|child| child == run) {
            let input = source.text(source.record(run)?.request.input)?;
            let input = input.parse().ok().as_ref().and_then(case_input);
            all.push(FailedCase {
                case,
                input: input.map(|input| clip_middle(&input, LONGEST)),
                result: clip(reason, LONGEST),
                run: Some(run.to_string()),
            });
        }
    }
    Ok(all)
}

/// What a program was given to read, or the call of a function, from its interpreter's input.
fn case_input(input: &Value) -> Option<String> {
    let words: Vec<&str> =
        input["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let [_source, entry, args, keywords] = words[..] else {
        return input["stdin"].as_str().map(String::from);
    };
    let args = args.strip_prefix('[')?.strip_suffix(']')?;
    Some(match (args, keywords) {
        (_, "{}") => format!("{entry}({args})"),
        ("", _) => format!("{entry}(**{keywords})"),
        _ => format!("{entry}({args}, **{keywords})"),
    })
}
