//! What an agent must know of a call, besides what the call gave.

use fumehood_record::Denial;
use fumehood_runtime::Run;
use fumehood_workspace::{ChangeOutcome, Reply};

use crate::images::Images;
use crate::recall;

/// How many denials, files or contested paths are named.
const SHOWN: usize = 5;

/// A line for each thing.
pub(crate) fn of(reply: &Reply, images: &Images, failed: bool) -> Vec<String> {
    let mut notes = Vec::from_iter(dropped(&reply.kept));
    if let ChangeOutcome::Full(most) = reply.kept_in_tmp {
        notes.push(format!("Its changes to /tmp were not kept: that holds {most} paths at most."));
    }
    notes.extend(denials(&reply.run, failed));
    notes.extend(reply.contested.iter().take(SHOWN).map(|path| {
        format!("The user has also edited {path:?} since you changed it. You see your version; theirs is under /original.")
    }));
    notes.extend(images.notes.iter().cloned());
    notes.extend(left_in_out(&reply.run, images));
    notes.extend(reply.exhausted.iter().map(|why| format!("Budget: {why}.")));
    notes
}

fn dropped(kept: &ChangeOutcome) -> Option<String> {
    match kept {
        ChangeOutcome::Unfinished => {
            Some("Its changes to the workspace were dropped, since it did not finish.".to_owned())
        }
        ChangeOutcome::Conflict(path) => Some(format!(
            "conflict: {path:?} changed while this call ran, so none of its changes were kept. Look at the file, and call again if they are still wanted."
        )),
        ChangeOutcome::Full(most) => Some(format!(
            "None of its changes were kept: a workspace holds {most} changed paths, until the user applies or discards them."
        )),
        _ => None,
    }
}

/// The latest denials that may explain a result.
fn denials(run: &Run, failed: bool) -> Vec<String> {
    let mut denied = run.denied();
    denied.retain(|denial| match denial.reason {
        // A script can succeed although its `curl -s` was refused.
        Denial::Http | Denial::Private => true,
        // Programs search for files and commands all the time, and say so themselves if it matters.
        Denial::NotMounted | Denial::Tool => {
            failed && run.stdout.is_empty() && run.stderr.is_empty()
        }
        _ => failed,
    });
    let latest = denied.iter().rev().take(SHOWN).map(|denial| match denial.reason {
        Denial::Http | Denial::Private => {
            let how = denial.hint.trim_start_matches("if you mean it to, ");
            format!("{:.300}. Only the user can {how:.300}", denial.message)
        }
        _ => format!("{:.300}", denial.message),
    });
    latest.collect()
}

/// The note of the files in `/out`, which no later call sees.
fn left_in_out(run: &Run, images: &Images) -> Option<String> {
    let files = run.record.result.changes.iter().filter(|(_, change)| change.content().is_some());
    let paths = files.map(|(path, _)| path).filter(|path| path.starts_with("/out/"));
    let mut left: Vec<_> = paths.filter(|path| !images.paths.contains(path)).collect();
    left.first()?;
    let more = match left.len().saturating_sub(SHOWN) {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    left.truncate(SHOWN);
    Some(format!(
        "It wrote {left:?}{more}, outside the workspace. {} reads each as a `part` of run {:.16}.",
        recall::NAME,
        run.id
    ))
}
