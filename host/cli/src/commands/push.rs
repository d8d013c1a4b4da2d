//! `fumehood push`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_authoring::publish::{Pushed, push};
use fumehood_runtime::signing::PrivateKey;

use crate::console::Tone;
use crate::context::Context;
use crate::sharing::NetworkOptions;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .wasm file, or an installed plugin. The signatures in FILE.sig go with it
    file: PathBuf,
    /// HOST/REPOSITORY:TAG
    reference: String,
    /// Sign it with this private key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
    #[command(flatten)]
    network: NetworkOptions,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let key = args.sign.as_deref().map(PrivateKey::open).transpose()?;
    let console = &context.console;
    console.doing("uploading");
    let pushed = push(&args.file, &args.reference, key.as_ref(), args.network.into())?;
    if context.json {
        console.json(&pushed);
        return Ok(0);
    }
    let Pushed { reference, pinned, digest, signers, replaced, .. } = pushed;
    if let Some(old) = replaced {
        let rest = format!(": the tag has moved from {old}, and those who have that must --update");
        console.headline(Tone::Doubtful, "warning", &rest);
    }
    console.out(&format!("pushed {reference}\n  as {pinned}\n  digest {digest}"));
    signers.iter().for_each(|key| console.out(&format!("  signed by {key}")));
    Ok(0)
}
