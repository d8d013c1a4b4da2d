//! Telling an agent that it has met hidden paths, and how the user can show them.

use fumehood_record::terminal;
use fumehood_runtime::{HiddenAs, HiddenPath, Run};

/// How many of the paths that it asked for are named.
const NAMED: usize = 3;

/// A line for each path that a run asked for, and one for what its listings left out.
pub(crate) fn notice(run: &Run) -> Option<String> {
    let (asked, left_out): (Vec<_>, Vec<_>) = run.hidden.iter().partition(|hidden| hidden.asked);
    let mut lines: Vec<String> = asked.into_iter().take(NAMED).map(asked_for).collect();
    // The names are the user's own, and the agent has not asked for them.
    let mut kinds: Vec<&str> = left_out.iter().map(|hidden| in_plural(hidden.reason)).collect();
    kinds.sort_unstable();
    kinds.dedup();
    if !kinds.is_empty() {
        lines.push(format!(
            "Hidden from listings: {}. Only the user can show a path, with `fumehood serve --include GLOB`.",
            kinds.join(", ")
        ));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn asked_for(hidden: &HiddenPath) -> String {
    let path = &hidden.path;
    let in_workspace = path.strip_prefix("/workspace/").or(path.strip_prefix("/original/"));
    let why = match hidden.reason {
        HiddenAs::Ignored => "git ignores it",
        HiddenAs::Excluded => "the user has excluded it",
        _ => "it is a credential",
    };
    let how = match (in_workspace, hidden.reason) {
        (None, _) => "`include` in the tool's table of the toolbox file".to_owned(),
        (Some(_), HiddenAs::Excluded) => {
            "`fumehood serve --include GLOB`, for the glob that was excluded".to_owned()
        }
        (Some(path), _) => format!("`fumehood serve {}`", terminal::include_option(path)),
    };
    format!("{path:?} exists, and is hidden since {why}. Only the user can show it, with {how}.")
}

fn in_plural(reason: HiddenAs) -> &'static str {
    match reason {
        HiddenAs::Ignored => "paths that git ignores",
        HiddenAs::Excluded => "paths that the user has excluded",
        _ => "credentials",
    }
}
