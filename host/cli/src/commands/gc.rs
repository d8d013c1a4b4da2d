//! `fumehood gc`

use anyhow::Result;
use fumehood_record::units::{Size, Time};
use fumehood_record::{Retention, Store};
use serde_json::json;

use crate::context::{Context, Refusal};
use crate::text;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Remove runs last executed or imported longer ago than this, such as 30d
    #[arg(long, value_name = "TIME")]
    older_than: Option<Time>,
    /// Remove the oldest runs until the rest fit in this size
    #[arg(long, value_name = "SIZE")]
    max_size: Option<Size>,
    /// Go on in a damaged store, and remove what is left of the damaged runs
    #[arg(long)]
    drop_damaged: bool,
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let mut retention = Retention::default();
    retention.older_than = args.older_than.map(|time| time.0);
    retention.max_size = args.max_size.map(|size| size.0);
    retention.drop_damaged = args.drop_damaged;
    retention.dry_run = args.dry_run;
    collect(&*context.store()?, &retention, context)
}

pub(super) fn collect(store: &Store, retention: &Retention, context: &Context) -> Result<u8> {
    context.console.doing("collecting");
    let done = match store.collect(retention) {
        Err(error) if error.is_disk_full() => {
            let hint = "this disk needs free space even to overwrite or remove; delete some other \
                        file on it, and try again. The runs that were to stay are whole";
            return Err(Refusal::new(error.to_string(), hint).into());
        }
        done => done?,
    };
    let removed: std::collections::HashSet<_> = done.removed.iter().collect();
    for run in retention.forget.iter().filter(|run| !removed.contains(run)) {
        context.console.note(&format!(
            "run {run:.12} stays, since a run that is kept called it, or an evaluation rests on it; forget that one"
        ));
    }
    for name in retention.forget_collections.iter().filter(|name| done.collections.contains(name)) {
        context.console.note(&format!(
            "{name} keeps its unapplied changes; to lose those too, `fumehood workspace discard {name}`, and forget it again"
        ));
    }
    if (retention.older_than.is_some() || retention.max_size.is_some())
        && !done.collections.is_empty()
    {
        context.console.note(&format!(
            "the runs of {} stay, until `fumehood forget NAME`",
            done.collections.join(", ")
        ));
    }
    if context.json {
        context.console.json(&json!({
            "removed": done.removed, "kept": done.kept, "freed": done.freed, "size": done.size,
            "dry_run": retention.dry_run,
        }));
    } else {
        let (removed, freed) =
            if retention.dry_run { ("would remove", "free") } else { ("removed", "freed") };
        context.console.out(&format!(
            "{removed} {} and {freed} {}, leaving {} in {}",
            text::count(done.removed.len(), "run"),
            Size(done.freed),
            text::count(done.kept, "run"),
            Size(done.size),
        ));
    }
    Ok(0)
}
