//! What a block of Python defines and uses, judged from its lines.

use std::collections::BTreeSet;

type Names<'a> = BTreeSet<&'a str>;

const WAYS_IN: &[&str] = &["input", "fileinput", "stdin", "open(0", "read(0"];
const WAYS_OUT: &[&str] = &["print", "stdout", "open(1", "write(1"];
/// The most blocks that are put before a solution.
const MAX_HELPERS: usize = 16;

/// How much some code is like a whole program: 1 if it reads, and 2 if it also writes.
pub(crate) fn fitness_as_program(code: &str) -> u8 {
    let has =
        |ways: &[&str]| statements(code).any(|line| ways.iter().any(|way| mentions(line, way)));
    u8::from(has(WAYS_IN)) * (1 + u8::from(has(WAYS_OUT)))
}

/// How much some code is like a solution: 1 if it defines one of the names, and 2 if it is no stub.
pub(crate) fn fitness_for(code: &str, names: &Names<'_>) -> u8 {
    let defines = code.lines().filter_map(defined_by).any(|name| names.contains(name));
    let is_idle = |line: &str| {
        let is_heading = [":", "...", " pass"].iter().any(|end| line.ends_with(end));
        is_heading || line.starts_with('@') || is_import(line) || line == "pass"
    };
    u8::from(defines) * (1 + u8::from(!statements(code).map(str::trim).all(is_idle)))
}

/// The names that some tests use, and do not define.
pub(crate) fn names_wanted(tests: &str) -> Names<'_> {
    let mut names: Names<'_> = words(tests).collect();
    for name in tests.lines().filter_map(defined_by) {
        names.remove(name);
    }
    names
}

/// A solution, after the other blocks that only define things and have one that it or its tests lack.
pub(crate) fn completed<'a>(
    solution: &'a str,
    blocks: impl DoubleEndedIterator<Item = &'a str>,
    wanted: &Names<'a>,
) -> String {
    let is_indented = statements(solution).next().is_some_and(|line| line.starts_with([' ', '\t']));
    if is_indented || solution.contains("__future__") {
        return solution.to_owned();
    }
    let helpers = blocks.rev().filter(|block| *block != solution && only_defines(block));
    let mut helpers: Vec<&str> = helpers.take(MAX_HELPERS).collect();
    let mut parts = vec![solution];
    while !helpers.is_empty() {
        let lines = || parts.iter().copied().flat_map(statements);
        let bound: Names<'_> = lines().flat_map(bound_by).collect();
        let used: Names<'_> = lines().flat_map(words).collect();
        let is_lacking =
            |name| !bound.contains(name) && (used.contains(name) || wanted.contains(name));
        let supplies = |block: &&'a str| top_level(block).flat_map(bound_by).any(is_lacking);
        let Some(index) = helpers.iter().position(supplies) else { break };
        parts.insert(0, helpers.remove(index));
    }
    parts.join("\n")
}

fn only_defines(code: &str) -> bool {
    let defines = |line: &str| !bound_by(line).is_empty() || line.starts_with(['@', ')']);
    let starts_at_margin = statements(code).next() == top_level(code).next();
    starts_at_margin && top_level(code).all(defines)
}

/// The names that a line binds as a function, a class, an import or a constant.
fn bound_by(line: &str) -> Vec<&str> {
    if is_import(line) {
        let (_, names) = line.split_once("import ").unwrap_or_default();
        let alias_or_first = |name| {
            let (_, alias) = str::split_once(name, " as ").unwrap_or(("", name));
            words(alias).next()
        };
        return names.split(',').filter_map(alias_or_first).collect();
    }
    let is_constant = |name: &&str| name.chars().all(|c| matches!(c, 'A'..='Z' | '_'));
    let constant = line.split_once(" = ").filter(|(_, value)| !value.contains('('));
    let constant = constant.map(|(name, _)| name).filter(is_constant);
    defined_by(line).or(constant).into_iter().collect()
}

/// The name that a line gives to a function, a class or a lambda.
fn defined_by(line: &str) -> Option<&str> {
    let mut words = words(line).skip_while(|word| *word == "async");
    match (words.next()?, words.next()?) {
        _ if line.trim_start().starts_with('#') => None,
        ("def" | "class", name) | (name, "lambda") => Some(name),
        _ => None,
    }
}

fn is_import(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("import ") || (line.starts_with("from ") && line.contains(" import "))
}

/// The lines that are neither empty nor comments.
fn statements(code: &str) -> impl Iterator<Item = &str> {
    code.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
}

fn top_level(code: &str) -> impl Iterator<Item = &str> {
    statements(code).filter(|line| !line.starts_with([' ', '\t']))
}

/// Whether a line has some text, other than as a part of a longer name.
fn mentions(line: &str, text: &str) -> bool {
    line.match_indices(text).any(|(start, _)| {
        !line[..start].ends_with(is_in_word) && !line[start + text.len()..].starts_with(is_in_word)
    })
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}
