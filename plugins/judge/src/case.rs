//! Cases as they are written, and as they are tried.

use fumehood_sdk::{Result, Value, bail, ensure, input};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

pub(crate) const MAX_CASES: usize = 5000;

/// JSON that is not parsed, so that its numbers keep their digits.
type Raw = Option<Box<RawValue>>;

/// Whose rules a case is judged by, which follows from the form that it came in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Rules {
    #[default]
    Own,
    LiveCodeBench,
    Apps,
    CodeContests,
}

/// One case, or a text that holds cases.
#[input]
#[derive(Default)]
#[schemars(extend("type" = ["object", "string"]))]
pub(crate) struct Case {
    /// The function's arguments, as a list.
    #[serde(default)]
    #[schemars(with = "Option<Vec<Value>>", skip_serializing_if = "Option::is_none")]
    pub(crate) args: Raw,
    /// Its keyword arguments.
    #[serde(default)]
    #[schemars(
        with = "Option<serde_json::Map<String, Value>>",
        skip_serializing_if = "Option::is_none"
    )]
    kwargs: Raw,
    /// What it must return.
    #[serde(default, deserialize_with = "present")]
    #[schemars(with = "Value", skip_serializing_if = "Option::is_none")]
    pub(crate) expected: Raw,
    /// `args` as a Python expression, for values that JSON lacks.
    #[serde(default)]
    python_args: Option<String>,
    /// `kwargs` as a Python expression.
    #[serde(default)]
    python_kwargs: Option<String>,
    /// `expected` as a Python expression.
    #[serde(default)]
    python_expected: Option<String>,
    /// What the program reads.
    #[serde(default)]
    pub(crate) stdin: Option<String>,
    /// What it must print.
    #[serde(default)]
    pub(crate) stdout: Option<String>,
    /// LiveCodeBench's: what the program reads, or the function's arguments as lines of JSON.
    /// CodeContests' is a list, with a text for each case.
    #[serde(default)]
    #[schemars(extend("type" = ["string", "array", "null"]))]
    pub(crate) input: Option<String>,
    /// LiveCodeBench's: what it must print, or return as JSON.
    #[serde(default)]
    #[schemars(extend("type" = ["string", "array", "null"]))]
    pub(crate) output: Option<String>,
    /// LiveCodeBench's: `stdin` or `functional`.
    #[serde(default)]
    testtype: Option<String>,
    #[serde(skip)]
    pub(crate) rules: Rules,
    /// Whether `expected` may be a list around the answer.
    #[serde(skip)]
    pub(crate) is_wrapped: bool,
}

/// Here `null` is a value like any other.
fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Raw, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

/// A value as the task spelt it.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Spelt {
    Json(String),
    Python(String),
}

impl Spelt {
    fn of(name: &str, json: Raw, python: Option<String>) -> Result<Option<Self>> {
        Ok(match (json, python) {
            (Some(json), None) => Some(Self::Json(json.get().to_owned())),
            (Some(json), Some(_)) if json.get() != "null" => {
                bail!("give `{name}` or `python_{name}`, and not both")
            }
            (_, python) => python.map(Self::Python),
        })
    }

    fn is_json_without(&self, bracket: char) -> bool {
        matches!(self, Self::Json(text) if !text.starts_with(bracket))
    }
}

/// A case for a function.
#[derive(Serialize)]
pub(crate) struct Call {
    args: Spelt,
    kwargs: Spelt,
    expected: Spelt,
    rules: Rules,
    is_wrapped: bool,
}

/// A case for a program.
pub(crate) struct Exchange {
    pub(crate) stdin: String,
    pub(crate) stdout: String,
    pub(crate) rules: Rules,
}

impl Case {
    pub(crate) fn into_call(self) -> Result<Call> {
        let is_for_program = self.stdin.is_some() || self.stdout.is_some();
        let is_for_program = is_for_program || self.testtype.as_deref() == Some("stdin");
        let shape = "with `entry`, a case has `args` and `expected`";
        ensure!(!is_for_program, "{shape}");
        let no_kwargs = Spelt::Json("{}".to_owned());
        if let (Some(input), Some(output)) = (self.input, self.output) {
            let lines: Vec<&str> = input.lines().filter(|line| !line.trim().is_empty()).collect();
            let args = format!("[{}]", lines.join(","));
            let is_json = |text| serde_json::from_str::<&RawValue>(text).is_ok();
            ensure!(is_json(&args), "each line of `input` must be an argument in JSON");
            ensure!(is_json(&output), "`output` must be JSON");
            let args = Spelt::Json(args);
            let expected = Spelt::Json(output);
            let rules = Rules::LiveCodeBench;
            return Ok(Call { args, kwargs: no_kwargs, expected, rules, is_wrapped: false });
        }
        let args = Spelt::of("args", self.args, self.python_args)?;
        let args = args.unwrap_or(Spelt::Json("[]".to_owned()));
        let kwargs = Spelt::of("kwargs", self.kwargs, self.python_kwargs)?.unwrap_or(no_kwargs);
        ensure!(!args.is_json_without('['), "`args` must be a list");
        ensure!(!kwargs.is_json_without('{'), "`kwargs` must be an object");
        let Some(expected) = Spelt::of("expected", self.expected, self.python_expected)? else {
            bail!("{shape}")
        };
        Ok(Call { args, kwargs, expected, rules: self.rules, is_wrapped: self.is_wrapped })
    }

    pub(crate) fn into_exchange(self, has_jury: bool) -> Result<Exchange> {
        let is_functional = self.testtype.as_deref() == Some("functional");
        ensure!(
            !is_functional,
            "a functional case needs `entry`, or `metadata` with a `func_name`"
        );
        let is_for_function = self.args.is_some()
            || self.kwargs.is_some()
            || self.python_args.is_some()
            || self.python_expected.is_some()
            || self.expected.is_some_and(|expected| expected.get() != "null");
        let stdout = self.stdout.or(self.output).or(has_jury.then(String::new));
        let Some(stdout) = stdout.filter(|_| !is_for_function) else {
            bail!("without `entry`, a case has `stdin` and `stdout`")
        };
        // Contests that ran on Windows publish its line ends, which their programs never saw.
        let input = self.input.map(|input| input.replace("\r\n", "\n"));
        Ok(Exchange { stdin: self.stdin.or(input).unwrap_or_default(), stdout, rules: self.rules })
    }
}

/// Converts each case, and names the first that is wrong.
pub(crate) fn each<T>(cases: Vec<Case>, convert: impl Fn(Case) -> Result<T>) -> Result<Vec<T>> {
    let convert =
        |(case, number)| convert(case).map_err(|why| why.context(format!("case {number}")));
    cases.into_iter().zip(1..).map(convert).collect()
}
