//! Hints for the slips that people make in typing a call, which show only in its run.

use std::path::Path;

use fumehood_record::Access;
use fumehood_runtime::{Run, Tool};

use crate::sys;

/// The fields that stand for a tool's standard input.
const STDIN_FIELDS: [&str; 2] = ["stdin", "text"];

/// The hint for the commonest slip: a host path given as plain text, which the guest was denied.
pub(super) fn forgotten_at(words: &[String], target: &str) -> Option<String> {
    let (key, path) = fields(words).find(|(_, value)| {
        let name = value.trim_start_matches("./").trim_matches('/');
        target.strip_prefix('/') == Some(name) && std::fs::exists(value).unwrap_or(false)
    })?;
    Some(add_at(key, path))
}

/// Hints for what was meant for a tool, and did not reach it.
pub(super) fn undelivered(words: &[String], tool: &Tool, run: &Run) -> Vec<String> {
    let unopened = fields(words).filter_map(|(key, value)| unopened_file(key, value, tool, run));
    unopened.chain(unmounted_script(words, run)).chain(unread_stdin(words, tool)).collect()
}

/// A file was given to a field that takes text, so the tool took its path for the text.
fn unopened_file(key: &str, value: &str, tool: &Tool, run: &Run) -> Option<String> {
    let path = value.strip_prefix('@').filter(|path| !path.starts_with('@'))?;
    let parameter = tool.fields().into_iter().find(|one| one.name == key)?;
    let about = format!("{key} {}", parameter.description).to_lowercase();
    let takes_a_path = key.contains("file") || about.contains("path");
    let observed = &run.record.observed;
    let mut seen = observed.lookups.keys().chain(observed.files.keys());
    let is_opened = seen.any(|seen| seen.starts_with(&format!("/in/{key}/")));
    let opened_nothing = observed.files.keys().all(|file| !file.starts_with("/in/"));
    // A tool that stops at a fault in one file has no need of the others.
    let would_have = run.exit_status() == 0 || opened_nothing;
    (!takes_a_path && !is_opened && would_have).then(|| {
        format!(
            "{key}=@{path} passes a path, which the tool never opened; \
             to pass the file's text, write {key}=\"$(cat {path})\""
        )
    })
}

/// A script of the user's was named to a guest that has none of the user's files.
fn unmounted_script(words: &[String], run: &Run) -> Option<String> {
    let (key, path) = fields(words).find(|(key, _)| *key == "file")?;
    let has_none = run.record.request.mounts.values().all(|grant| grant.access == Access::Scratch);
    (run.exit_status() != 0 && has_none && Path::new(path).is_file()).then(|| add_at(key, path))
}

/// Something was piped to a tool, which takes its input in a field.
fn unread_stdin(words: &[String], tool: &Tool) -> Option<String> {
    let mut names = tool.fields().into_iter().map(|one| one.name);
    let key = names.find(|name| STDIN_FIELDS.contains(&name.as_str()))?;
    let is_given = fields(words).any(|(given, _)| given == key);
    (!is_given && sys::has_unread_stdin())
        .then(|| format!("stdin was not read; to pass it to the tool, write {key}=\"$(cat)\""))
}

fn add_at(key: &str, path: &str) -> String {
    format!("to pass your file, write {key}=@{path}")
}

fn fields(words: &[String]) -> impl Iterator<Item = (&str, &str)> {
    words.iter().filter_map(|word| word.split_once('='))
}
