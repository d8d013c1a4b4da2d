//! The command that works out the expansions and patterns which bashkit would get wrong.
//!
//! A rewritten script calls it in a substitution, as `COMMAND STATUS VERB ARGUMENT...`. It ends with that
//! status. Where it cannot give what bash would, it ends the script with a message.

mod glob;

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use bashkit::{Bash, Builtin, BuiltinContext, Error, ExecResult, async_trait};

use crate::executor::lock;
use glob::{Glob, Token};

pub(super) const COMMAND: &str = "fumehood-expand";
/// The array whose element N is N line breaks. It puts back those that a substitution drops.
pub(super) const BREAKS: &str = "_fumehood_breaks";
/// In a pattern, this starts the characters that were quoted.
pub(super) const QUOTED: char = '\u{10FF06}';
/// In a pattern, this starts the characters that may be wildcards.
pub(super) const ACTIVE: char = '\u{10FF07}';
/// The most line breaks that a result may end with.
const MOST_BREAKS: usize = 16;
/// The most bytes that bashkit gives of one expansion.
const MOST_BYTES: usize = 10 << 20;

/// How many line breaks were at the end of the last result, by the number of its place in the script.
static DROPPED: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

pub(super) fn define_breaks(bash: &mut Bash) {
    let mut state = bash.shell_state();
    let breaks = (1..=MOST_BREAKS).map(|count| (count, "\n".repeat(count)));
    state.arrays.insert(BREAKS.to_owned(), breaks.collect());
    bash.restore_shell_state(&state);
}

pub(super) struct Expand;

#[async_trait]
impl Builtin for Expand {
    async fn execute(&self, context: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        let args: Vec<&str> = context.args.iter().map(String::as_str).collect();
        let [status, request @ ..] = args.as_slice() else { return Ok(ExecResult::default()) };
        let output = answer(request, &Settings(context.variables)).map_err(Error::Execution)?;
        Ok(ExecResult { exit_code: status.parse().unwrap_or(0), ..ExecResult::ok(output) })
    }
}

/// The shell's variables, among which bashkit keeps its options.
struct Settings<'a>(&'a HashMap<String, String>);

impl Settings<'_> {
    fn is_on(&self, option: &str) -> bool {
        self.0.get(&format!("SHOPT_{option}")).is_some_and(|value| value == "1")
    }

    /// The pattern of `[[`, of `case` or of an expansion's operator.
    fn glob(&self, operator: &str, pattern: &str) -> Glob {
        let is_extended = operator == "[[" || self.is_on("extglob");
        let ignores_case = !operator.starts_with(['#', '%']) && self.is_on("nocasematch");
        Glob::new(&tokens(pattern), is_extended, ignores_case)
    }
}

fn answer(request: &[&str], settings: &Settings<'_>) -> Result<String, String> {
    match *request {
        ["operand", text] if text.ends_with('\n') => {
            Err("a value inside an expansion ends with a line break; put it in a variable first"
                .into())
        }
        ["operand", text] => Ok(text.to_owned()),
        ["text", place, text] => keeping_breaks(place, text.to_owned()),
        ["edit", place, operator, pattern, text, ref values @ ..] => {
            let edit = Edit::new(operator, pattern, text, settings);
            let results: Vec<String> = values.iter().map(|value| edit.apply(value)).collect();
            keeping_breaks(place, results.join(" "))
        }
        ["breaks", place] => Ok(lock(&DROPPED).remove(place).unwrap_or(0).to_string()),
        ["expression", pattern] => Ok(regular_expression(pattern)),
        // The answer is a pattern that matches everything, or nothing.
        ["match", operator, pattern, value] => {
            let text: Vec<char> = value.chars().collect();
            let ends = settings.glob(operator, pattern).ends(&text, vec![0]);
            Ok(if ends.last() == Some(&text.len()) { '*' } else { QUOTED }.to_string())
        }
        // The words are the values, and then what bashkit has made of them.
        ["check", name, operator, pattern, text, count, ref words @ ..] => {
            let count = count.parse().unwrap_or(0).min(words.len());
            let (values, results) = words.split_at(count);
            let edit = Edit::new(operator, pattern, text, settings);
            let is_right = match operator {
                "" => values.len() == results.len() && values.concat().len() <= MOST_BYTES,
                _ => values.iter().map(|value| edit.apply(value)).eq(results.iter().copied()),
            };
            is_right.then(String::new).ok_or_else(|| {
                format!("${{{name}{operator}...}}: too long or too complex here; use sed or a loop")
            })
        }
        ["descriptor"] => Err("a copy such as 3>&1 cannot be used so here; use a file".into()),
        _ => Err(format!("{COMMAND} is for the shell's own use")),
    }
}

fn keeping_breaks(place: &str, result: String) -> Result<String, String> {
    let count = result.len() - result.trim_end_matches('\n').len();
    if count > MOST_BREAKS {
        return Err(format!("an expansion ends with over {MOST_BREAKS} line breaks; use sed"));
    }
    lock(&DROPPED).insert(place.to_owned(), count);
    Ok(result)
}

fn tokens(pattern: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut is_active = true;
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            ACTIVE | QUOTED => is_active = c == ACTIVE,
            '\\' if is_active => {
                let escaped = chars.next_if(|next| ![ACTIVE, QUOTED].contains(next));
                tokens.push(Token::Quoted(escaped.unwrap_or(c)));
            }
            _ if is_active => tokens.push(Token::Active(c)),
            _ => tokens.push(Token::Quoted(c)),
        }
    }
    tokens
}

/// A regular expression in which the quoted characters stand for themselves.
fn regular_expression(pattern: &str) -> String {
    let mut expression = String::new();
    let mut is_active = true;
    for c in pattern.chars() {
        match c {
            ACTIVE | QUOTED => is_active = c == ACTIVE,
            _ if !is_active && r"\.[]{}()*+?^$|".contains(c) => expression.extend(['\\', c]),
            _ => expression.push(c),
        }
    }
    // A substitution would drop a line break at the end.
    if expression.ends_with('\n') { expression + "{1}" } else { expression }
}

/// What `${x#PATTERN}`, `${x/PATTERN/TEXT}` or their like does to a value.
struct Edit<'a> {
    operator: &'a str,
    glob: Glob,
    is_pattern_empty: bool,
    text: &'a str,
}

impl<'a> Edit<'a> {
    fn new(operator: &'a str, pattern: &str, text: &'a str, settings: &Settings<'_>) -> Self {
        let is_pattern_empty = pattern.trim_matches([ACTIVE, QUOTED]).is_empty();
        Self { operator, glob: settings.glob(operator, pattern), is_pattern_empty, text }
    }

    fn apply(&self, value: &str) -> String {
        let chars: Vec<char> = value.chars().collect();
        let part = |chars: &[char]| String::from_iter(chars);
        let choose = |lengths: Vec<usize>| match self.operator {
            "#" | "%" => lengths.first().copied(),
            _ => lengths.last().copied(),
        };
        let edited = match self.operator {
            "#" | "##" | "/#" => choose(self.glob.ends(&chars, vec![0]))
                .map(|length| self.text.to_owned() + &part(&chars[length..])),
            "%" | "%%" | "/%" => choose(self.backward_ends(&chars, vec![0]))
                .map(|length| part(&chars[..chars.len() - length]) + self.text),
            _ if self.is_pattern_empty => None,
            _ => Some(self.replace(&chars)),
        };
        edited.unwrap_or_else(|| value.to_owned())
    }

    /// Matches from right to left, with places that are counted from the end.
    fn backward_ends(&self, chars: &[char], starts: Vec<usize>) -> Vec<usize> {
        self.glob.reversed().ends(&Vec::from_iter(chars.iter().rev().copied()), starts)
    }

    fn replace(&self, chars: &[char]) -> String {
        let from_end = self.backward_ends(chars, (0..=chars.len()).collect());
        let mut result = String::new();
        let mut done = 0;
        for start in from_end.iter().rev().map(|distance| chars.len() - distance) {
            // Nothing matches after the last character.
            if start < done || (start == chars.len() && start > 0) {
                continue;
            }
            result.extend(&chars[done..start]);
            result += self.text;
            done = self.glob.ends(chars, vec![start]).pop().unwrap_or(start);
            if self.operator != "//" {
                break;
            }
        }
        result.extend(&chars[done..]);
        result
    }
}
