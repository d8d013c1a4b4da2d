//! `fumehood lock`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_authoring::lock::{Pinned, lock, manifests};

use crate::context::Context;
use crate::sharing::NetworkOptions;
use crate::text;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A toolbox's or a task's file, or a folder with a fumehood.toml or a task.toml
    #[arg(value_name = "FILE", default_value = ".")]
    files: Vec<PathBuf>,
    /// Accept guests that have changed, and tags that have moved
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    network: NetworkOptions,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let env = context.authoring();
    for path in &args.files {
        for manifest in manifests(path)? {
            let (lock, pins) = lock(&env, &manifest, args.update, args.network.into())?;
            if context.json {
                pins.iter().for_each(|pin| context.console.json(pin));
                continue;
            }
            let title = format!("{} pins {}", lock.display(), text::count(pins.len(), "guest"));
            let row = |Pinned { guest, status, digest, .. }| {
                [format!("  {status}"), format!("{digest:.12}"), guest]
            };
            let table = text::table(&Vec::from_iter(pins.into_iter().map(row)));
            context.console.out(&format!("{}\n{table}", text::line(&title)));
        }
    }
    Ok(0)
}
