//! Reading cases in the forms that data sets publish them in.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::ZlibDecoder;
use fumehood_sdk::{Context, Result, Value, bail, ensure, fs};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::case::{Case, MAX_CASES, Rules};

/// The most bytes of cases, once they are unpacked.
const MAX_BYTES: u64 = 256 << 20;
/// How deeply lists and texts of cases may lie inside each other.
const MAX_DEPTH: u32 = 8;

/// The modules whose names LiveCodeBench gives a solution, in its order.
const STAR_IMPORTS: &str = "string re datetime collections heapq bisect copy math random \
    statistics itertools functools operator io sys json builtins typing";

/// What the cases' own harness runs before a solution.
pub(crate) fn prelude_of(cases: &[Case]) -> Option<String> {
    cases.iter().find_map(|case| match case.rules {
        Rules::LiveCodeBench => Some(livecodebench_prelude()),
        Rules::Apps => Some(livecodebench_prelude() + "import time, fractions\n"),
        Rules::Own | Rules::CodeContests => None,
    })
}

fn livecodebench_prelude() -> String {
    let modules = STAR_IMPORTS.split(' ');
    let stars: String = modules.clone().map(|name| format!("from {name} import *\n")).collect();
    let whole: Vec<&str> = modules.filter(|name| !["builtins", "typing"].contains(name)).collect();
    format!("{stars}import {}\nsys.setrecursionlimit(50000)\n", whole.join(", "))
}

/// The function that LiveCodeBench's `metadata` names, which is an object or its JSON text.
pub(crate) fn function_in(metadata: &Value) -> Result<Option<String>> {
    match metadata {
        Value::String(text) if !text.trim().is_empty() => {
            function_in(&serde_json::from_str(text).context("`metadata` is not JSON")?)
        }
        _ => Ok(metadata["func_name"].as_str().map(str::to_owned)),
    }
}

/// All of a task's cases.
#[derive(Default)]
pub(crate) struct Cases {
    pub(crate) list: Vec<Case>,
    /// The function that they name.
    pub(crate) entry: Option<String>,
    unpacked: u64,
}

/// The form of APPS, TACO and verl, and with its other names, of CodeContests.
#[derive(Deserialize)]
struct Columns<'a> {
    #[serde(borrow, alias = "input")]
    inputs: Vec<&'a RawValue>,
    #[serde(alias = "output")]
    outputs: Vec<&'a RawValue>,
    fn_name: Option<String>,
}

/// Enough of an object to tell that form from a case.
#[derive(Deserialize)]
struct Shape<'a> {
    #[serde(borrow)]
    inputs: Option<&'a RawValue>,
    input: Option<&'a RawValue>,
}

impl Shape<'_> {
    /// The rules of an object that has that form.
    fn rules_of_columns(&self) -> Option<Rules> {
        let is_listed = self.input.is_some_and(|input| input.get().starts_with('['));
        self.inputs.map(|_| Rules::Apps).or(is_listed.then_some(Rules::CodeContests))
    }
}

impl Cases {
    pub(crate) fn read(given: Option<&RawValue>, path: Option<&str>) -> Result<Self> {
        let mut cases = Self::default();
        match (given, path) {
            (Some(given), None) => cases.add(given, 0).context("`cases` cannot be read")?,
            (None, Some(path)) => {
                let text = fs::read_text(path, MAX_BYTES)?;
                cases.add_text(&text, 0).with_context(|| format!("{path} does not hold cases"))?;
            }
            _ => bail!("give either `cases`, or a path as `cases_file`"),
        }
        ensure!((1..=MAX_CASES).contains(&cases.list.len()), "give from 1 to {MAX_CASES} cases");
        Ok(cases)
    }

    fn add(&mut self, value: &RawValue, depth: u32) -> Result<()> {
        ensure!(depth < MAX_DEPTH, "they lie too deeply in lists and texts");
        ensure!(self.list.len() <= MAX_CASES, "give from 1 to {MAX_CASES} cases");
        let json = value.get();
        if json.starts_with('"') {
            self.add_text(&serde_json::from_str::<String>(json)?, depth + 1)
        } else if json.starts_with('[') {
            let items: Vec<&RawValue> = serde_json::from_str(json)?;
            items.into_iter().try_for_each(|item| self.add(item, depth + 1))
        } else if let Some(rules) = serde_json::from_str::<Shape<'_>>(json)?.rules_of_columns() {
            self.add_columns(serde_json::from_str(json)?, rules)
        } else {
            let case = serde_json::from_str(json);
            let mut case: Case = case.with_context(|| format!("case {}", self.list.len() + 1))?;
            if case.input.is_some() || case.output.is_some() {
                case.rules = Rules::LiveCodeBench;
            }
            self.list.push(case);
            Ok(())
        }
    }

    /// Adds the cases of a text, which is JSON, JSON Lines, or packed as LiveCodeBench's private tests.
    fn add_text(&mut self, text: &str, depth: u32) -> Result<()> {
        let text = text.trim();
        if !text.is_empty() && !text.starts_with(['[', '{', '"']) {
            let pickle = self.unpack(text).context("the text is neither JSON nor packed cases")?;
            let json = text_in_pickle(&pickle).context("the pickle does not hold just a text")?;
            ensure!(json.starts_with('['), "the pickle does not hold a list in JSON");
            return self.add_text(json, depth);
        }
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
        values.try_for_each(|value| self.add(value?, depth))
    }

    fn unpack(&mut self, text: &str) -> Result<Vec<u8>> {
        let packed = STANDARD.decode(text)?;
        let mut bytes = Vec::new();
        ZlibDecoder::new(&packed[..])
            .take(MAX_BYTES - self.unpacked + 1)
            .read_to_end(&mut bytes)?;
        self.unpacked += bytes.len() as u64;
        ensure!(self.unpacked <= MAX_BYTES, "it unpacks to more than the limit of 256MiB");
        Ok(bytes)
    }

    fn add_columns(&mut self, columns: Columns<'_>, rules: Rules) -> Result<()> {
        let Columns { inputs, outputs, fn_name } = columns;
        ensure!(inputs.len() == outputs.len(), "`inputs` and `outputs` differ in length");
        ensure!(inputs.len() <= MAX_CASES, "give from 1 to {MAX_CASES} cases");
        self.entry = fn_name.filter(|name| !name.is_empty());
        let is_wrapped = outputs.iter().all(|output| {
            serde_json::from_str::<Vec<&RawValue>>(output.get()).is_ok_and(|items| items.len() == 1)
        });
        for (input, output) in inputs.into_iter().zip(outputs) {
            let mut case = Case::default();
            case.rules = rules;
            if self.entry.is_some() && input.get().starts_with('[') {
                case.args = Some(input.to_owned());
                case.expected = Some(output.to_owned());
                case.is_wrapped = is_wrapped;
            } else {
                case.input = Some(lines(input)?);
                case.output = Some(lines(output)?);
            }
            self.list.push(case);
        }
        Ok(())
    }
}

/// A text, which may be given as a list of its lines.
fn lines(value: &RawValue) -> Result<String> {
    let lines: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]);
    let text = |line: &RawValue| match line.get() {
        json if json.parse::<f64>().is_ok() => Ok(json.to_owned()),
        json => serde_json::from_str(json).context("an input or an output is no text"),
    };
    Ok(lines.into_iter().map(text).collect::<Result<Vec<String>>>()?.join("\n"))
}

/// The text that a pickle starts with. Nothing is unpickled, so nothing in it can run.
fn text_in_pickle(pickle: &[u8]) -> Option<&str> {
    const PROTOCOL: u8 = 0x80;
    const FRAME: u8 = 0x95;
    let [PROTOCOL, _, rest @ ..] = pickle else { return None };
    let rest = if rest.first() == Some(&FRAME) { rest.get(9..)? } else { rest };
    let (opcode, rest) = rest.split_first()?;
    let width = match opcode {
        0x8c => 1,
        b'X' => 4,
        _ => return None,
    };
    let (length, rest) = rest.split_at_checked(width)?;
    let length = length.iter().rev().fold(0, |sum, byte| sum << 8 | usize::from(*byte));
    str::from_utf8(rest.get(..length)?).ok()
}
