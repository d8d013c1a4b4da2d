//! `fumehood forget`

use anyhow::Result;
use fumehood_record::Retention;

use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run ids, prefixes of them, `last`, or the names of workspaces or evaluations, for all of theirs
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let store = context.store()?;
    let (collections, runs): (Vec<_>, Vec<_>) =
        args.runs.iter().cloned().partition(|name| store.has_collection(name));
    let mut retention = Retention::default();
    retention.forget = runs.iter().map(|name| store.resolve(name)).collect::<Result<_, _>>()?;
    retention.forget_collections = collections;
    retention.dry_run = args.dry_run;
    super::gc::collect(&store, &retention, context)
}
