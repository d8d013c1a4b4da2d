//! The changes that `apply`, `workspace` and `run --out` list, in words and as JSON.

use std::collections::HashSet;

use fumehood_record::Kind;
use fumehood_workspace::{Status, Step};
use serde_json::{Value, json};

/// A guest's name for a file, in quotes unless it can be taken for nothing else.
pub(crate) fn name(path: &str) -> String {
    let bare = |c: char| c.is_alphanumeric() || "/._-+~@".contains(c);
    if !path.is_empty() && path.chars().all(bare) { path.to_owned() } else { format!("{path:?}") }
}

fn row(word: &str, path: &str, step: &Step) -> String {
    format!("  {word:8} {}{}", name(path), if step.kind() == Kind::Dir { "/" } else { "" })
}

/// A line that says what a step does.
pub(crate) fn action(path: &str, step: &Step) -> String {
    row(step.action(), path, step)
}

/// The same, unless the host's files keep it from being done.
pub(crate) fn describe(path: &str, step: &Step) -> String {
    match step.status() {
        Status::Conflict(why) => format!("{}: {why}", row("conflict", path, step)),
        Status::Already => row("already", path, step),
        Status::Skipped(why) => format!("{}: {why}", row("skip", path, step)),
        _ if step.is_merged() => row("merge", path, step),
        _ => action(path, step),
    }
}

/// The lines that list ignored paths apart. A folder stands for all that it holds.
pub(crate) fn ignored_lines(paths: &[String]) -> Vec<String> {
    let all: HashSet<&str> = paths.iter().map(String::as_str).collect();
    let folders: HashSet<&str> =
        paths.iter().filter_map(|path| Some(path.rsplit_once('/')?.0)).collect();
    let mut lines = Vec::new();
    for path in paths {
        if path.rsplit_once('/').is_none_or(|(folder, _)| !all.contains(folder)) {
            let slash = if folders.contains(path.as_str()) { "/" } else { "" };
            lines.push(format!("  ignored  {}{slash}", name(path)));
        }
    }
    if !lines.is_empty() {
        lines.insert(0, "ignored by git, and written only if --only names them:".to_owned());
    }
    lines
}

/// A step as JSON.
pub(crate) fn change(path: &str, step: &Step) -> Value {
    let (reason, message) = match step.status() {
        Status::Conflict(why) => (Some(why.code()), Some(why.to_string())),
        Status::Skipped(why) => (Some(why.code()), Some(why.to_string())),
        _ => (None, None),
    };
    json!({
        "path": path, "action": step.action(), "kind": step.kind(), "status": step.status().code(),
        "merged": step.is_merged(), "reason": reason, "message": message,
    })
}
