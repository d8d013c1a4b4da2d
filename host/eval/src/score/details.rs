//! Reads what a verifier's `details` say of the answer that it found, and of the cases that failed.

use fumehood_record::{Record, RunId, Source, json};
use fumehood_report::FailedCase;
use fumehood_report::text::{clip, clip_middle};
use fumehood_runtime::Result;
use serde_json::Value;
use serde_json::value::RawValue;

/// What a verifier may say of the answer that it extracted.
const REASONS: [&str; 5] = ["correct", "wrong", "no-answer", "competing", "unevaluated"];
/// How many of a check's failed cases a trial's record keeps.
const MOST_CASES: usize = 3;
/// The most characters of an answer, and of a case's input or result.
const LONGEST: usize = 2000;
/// The largest file of cases that an input is looked up in.
const LARGEST_FILE: u64 = 16 << 20;

/// The answer that a verifier found in the reply.
pub(super) fn answer(details: &Value) -> Option<String> {
    reason(details).and(details["extracted"].as_str()).map(|answer| clip(answer, LONGEST))
}

/// That answer in the spelling that all equal ones share, if it is another.
pub(super) fn canonical_answer(details: &Value) -> Option<String> {
    let canonical = answer(details).and(details["canonical"].as_str());
    canonical.filter(|text| details["extracted"] != *text).map(|text| clip(text, LONGEST))
}

/// What it made of that answer, or of there being none.
pub(super) fn reason(details: &Value) -> Option<String> {
    details.get("extracted")?;
    details["reason"].as_str().filter(|reason| REASONS.contains(reason)).map(String::from)
}

/// The first cases that ran and did not pass. A case's input is in its own run, or else among the
/// verifier's cases. It is not in the verdict, from which an agent that may call the verifier would
/// learn hidden cases.
pub(super) fn failed_cases(
    source: &dyn Source,
    verifier: &Record,
    details: &Value,
) -> Result<Vec<FailedCase>> {
    let cases = details["cases"].as_array().into_iter().flatten().zip(1..);
    let failed = cases.filter(|(case, _)| case["status"] != "pass" && case["status"] != "skipped");
    let failed = failed.filter_map(|(case, number)| Some((number, case["reason"].as_str()?, case)));
    let mut all = Vec::new();
    for (number, reason, case) in failed.take(MOST_CASES) {
        let child: Option<RunId> = case["run"].as_str().and_then(|run| run.parse().ok());
        let input = match child {
            Some(run) if !verifier.children().any(|own| own == run) => continue,
            Some(run) => {
                let input = source.text(source.record(run)?.request.input)?;
                input.parse().ok().as_ref().and_then(case_input)
            }
            None => own_case(source, verifier, number)?,
        };
        all.push(FailedCase {
            case: number,
            input: input.map(|input| clip_middle(&input, LONGEST)),
            result: clip(reason, LONGEST),
            run: Some(child.unwrap_or_else(|| verifier.id()).to_string()),
        });
    }
    Ok(all)
}

/// The input of a case that the verifier was given plainly, in `cases` or in a `cases_file`.
fn own_case(source: &dyn Source, verifier: &Record, number: usize) -> Result<Option<String>> {
    let input = source.text(verifier.request.input)?;
    let fields = json::members(&input);
    let text_of = |key| serde_json::from_str::<String>(fields.get(key)?).ok();
    let file = text_of("cases_file").and_then(|path| verifier.observed.files.get(&path)?.found());
    let listed = match file.filter(|file| file.size <= LARGEST_FILE) {
        Some(file) => source.blob(*file)?.to_vec()?,
        None => fields.get("cases").copied().unwrap_or_default().into(),
    };
    let lines = || serde_json::Deserializer::from_slice(&listed).into_iter().collect();
    let cases: Vec<&RawValue> =
        serde_json::from_slice(&listed).or_else(|_| lines()).unwrap_or_default();
    let is_plain = cases.iter().all(|case| case.get().starts_with('{'));
    let Some(case) = cases.get(number - 1).filter(|_| is_plain) else { return Ok(None) };
    let case = json::members(case.get());
    let kwargs = case.get("kwargs").copied().unwrap_or("{}");
    Ok(match (case.get("args"), case.get("stdin").or(case.get("input"))) {
        (Some(args), _) => text_of("entry").and_then(|entry| call(&entry, args, kwargs)),
        (None, stdin) => stdin.and_then(|stdin| serde_json::from_str(stdin).ok()),
    })
}

/// What a program was given to read, or the call of a function, from its interpreter's input.
fn case_input(input: &Value) -> Option<String> {
    let words: Vec<&str> =
        input["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let [_source, entry, args, keywords] = words[..] else {
        return input["stdin"].as_str().map(String::from);
    };
    call(entry, args, keywords)
}

/// A function's call, from its arguments and its keywords in JSON.
fn call(entry: &str, args: &str, keywords: &str) -> Option<String> {
    let args = args.strip_prefix('[')?.strip_suffix(']')?;
    Some(match (args, keywords) {
        (_, "{}") => format!("{entry}({args})"),
        ("", _) => format!("{entry}(**{keywords})"),
        _ => format!("{entry}({args}, **{keywords})"),
    })
}
