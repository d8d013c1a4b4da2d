//! The copying of `/out` that ends `fumehood run --out`

use fumehood_record::Store;
use fumehood_runtime::Run;
use fumehood_workspace::{Out, Plan};

use crate::changes::name;
use crate::console::Console;
use crate::{OWN_ERROR, text};

/// How many backups, and how many files that were not copied, are named after a run.
const SHOWN_FILES: usize = 10;

/// Copies a run's `/out`, if that was asked for, and returns the exit status: the run's, unless that
/// would call it a success when a file was not copied.
pub(super) fn copy_out(console: &Console, out: Option<Out>, store: &Store, run: &Run) -> u8 {
    let Some(out) = out else {
        return run.exit_status();
    };
    console.doing("copying /out");
    let whole = match out.copy(store, &run.record) {
        Ok(plan) => report_copy(console, &plan),
        Err(error) => {
            console.error(&error.to_string());
            false
        }
    };
    if !whole {
        console.hint(&format!("the store has every file: `fumehood cat {:.12} /out/NAME`", run.id));
    }
    match run.exit_status() {
        0 if !whole => OWN_ERROR,
        status => status,
    }
}

/// Names what was replaced and what was not copied, and says whether all was.
fn report_copy(console: &Console, plan: &Plan) -> bool {
    let folder = plan.host().unwrap_or_default();
    let replaced = plan.steps().filter_map(|(path, step)| {
        Some(format!("  {}: the old one is now {}", name(path), name(step.backup()?)))
    });
    let missed = plan.steps().filter_map(|(path, step)| {
        Some(format!("  {}: {}", name(path), step.status().conflict()?))
    });
    let (replaced, missed): (Vec<_>, Vec<_>) = (replaced.collect(), missed.collect());
    for (lines, what) in [(&replaced, "replaced in"), (&missed, "not copied to")] {
        if !lines.is_empty() {
            console.note(&format!(
                "{} {what} {}:",
                text::count(lines.len(), "file"),
                folder.display()
            ));
            lines.iter().take(SHOWN_FILES).for_each(|line| console.note(line));
        }
    }
    missed.is_empty()
}
