//! How the receiver's own run compares with what is required, and with the sender's.

use fumehood_record::{Decision, Outcome};
use serde_json::value::RawValue;

use super::own_run::{Own, StatedPath};
use super::submission::{input_of, path_in, senders_root};
use super::{Checked, Expectation};
use crate::{Run, Tool};
use fumehood_machine::path::{below, join};

/// Adds the problems and the differences that the receiver's own run shows.
pub(super) fn report(sent: &Run, own: &Own, tool: &Tool, expected: &Expectation, to: &mut Checked) {
    let fields = tool.fields();
    for (key, difference) in of_inputs(sent, own, &to.unstated) {
        // A receiver who states the submission too asks whether this is a run of it.
        let is_submission = fields.iter().any(|field| field.name == key && field.submission);
        let must_match = own.stated.contains_key(&key) && (is_submission || to.unstated.is_empty());
        if must_match { &mut to.problems } else { &mut to.differences }.push(difference);
    }

    let words = own.words.as_ref().map(|words| format!(": {words}")).unwrap_or_default();
    let (theirs, yours) = (ending(sent), ending(&own.run));
    let disagreement = format!("the sender's run gives {theirs}, and yours {yours}");
    match (expected.verdict, to.verdict) {
        (Some(wanted), verdict) => {
            to.problems.extend(shortfall(wanted, verdict, yours).map(|why| why + &words));
            to.differences.extend((theirs != yours).then_some(disagreement));
        }
        (None, _) if theirs != yours => to.problems.push(disagreement + &words),
        (None, _) if !tool.verifier && !has_same_output(sent, own) => {
            to.problems.push("the sender's run has another output than yours".to_owned());
        }
        (None, _) => {}
    }
}

/// A run's verdict, or with none its outcome.
fn ending(run: &Run) -> &'static str {
    let result = &run.record.result;
    result.verdict.map_or(result.outcome.code(), Decision::code)
}

fn shortfall(wanted: Decision, verdict: Option<Decision>, ending: &str) -> Option<String> {
    match verdict {
        Some(verdict) if verdict == wanted => None,
        Some(verdict) => Some(format!("the verdict is {verdict}, not {wanted}")),
        None => Some(format!("your run ended as {ending} with no verdict, not with {wanted}")),
    }
}

/// Each field that the two runs do not have alike, by its key.
fn of_inputs(sent: &Run, own: &Own, taken: &[String]) -> Vec<(String, String)> {
    let theirs = input_of(sent);
    let mut differences = Vec::new();
    for (key, value) in &theirs {
        if !taken.contains(key) && !own.stated.contains_key(key) {
            let difference = format!(
                "the sender set {key:.80} to {value:.200}, and your run has its default; state it with --expect, or allow it with --any"
            );
            differences.push((key.clone(), difference));
        }
    }
    for (key, yours) in &own.stated {
        let mut paths = own.paths.iter().filter(|path| path.key == *key).peekable();
        let difference = match theirs.get(key) {
            None => Some(format!("the sender's run has no field {key}")),
            Some(_) if paths.peek().is_some() => paths
                .find(|path| !read_the_same(sent, &own.run, path))
                .map(|path| format!("{key} differs from your {}", path.host.display())),
            Some(theirs) => (theirs != yours)
                .then(|| format!("the input field {key} is {theirs:.200}, not {yours:.200}")),
        };
        differences.extend(difference.map(|difference| (key.clone(), difference)));
    }
    differences
}

/// The path that the sender's run had in place of a stated one.
fn senders_path(sent: &Run, stated: &StatedPath) -> Option<String> {
    let value = *input_of(sent).get(&stated.key)?;
    match serde_json::from_str::<Vec<&RawValue>>(value) {
        Ok(items) => path_in(sent, items.get(stated.index)?.get()),
        Err(_) => path_in(sent, value),
    }
}

/// Whether the sender's run had every file and listing that the receiver's took from a stated path.
fn read_the_same(sent: &Run, own: &Run, stated: &StatedPath) -> bool {
    let Some(root) = senders_path(sent, stated) else { return false };
    let counterpart = |path: &str| {
        let rest = below(&stated.guest, path)?;
        Some(if rest.is_empty() { root.clone() } else { join(&root, rest) })
    };
    let (theirs, yours) = (&sent.record.observed, &own.record.observed);
    let same_files = yours.files.iter().all(|(path, file)| {
        counterpart(path).is_none_or(|path| theirs.files.get(&path) == Some(file))
    });
    let same_listings = yours.listings.iter().all(|(path, listing)| {
        counterpart(path).is_none_or(|path| theirs.listings.get(&path) == Some(listing))
    });
    same_files && same_listings
}

/// Whether two runs of a tool gave the same, apart from where their files were mounted.
fn has_same_output(sent: &Run, own: &Own) -> bool {
    let as_senders = |text: &str| {
        let mut text = text.replace(&senders_root(sent.id), "");
        for stated in &own.paths {
            text = text.replace(&stated.guest, &senders_path(sent, stated).unwrap_or_default());
        }
        text
    };
    let (theirs, yours) = (&sent.record.result, &own.run.record.result);
    own.run.output.as_deref().map(as_senders) == sent.output
        && as_senders(&own.run.stdout) == sent.stdout
        && (theirs.outcome != Outcome::Ok
            || (theirs.changes == yours.changes && theirs.executable == yours.executable))
}
