//! `fumehood sign`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_authoring::publish;
use fumehood_runtime::signing::PrivateKey;

use crate::context::Context;
use crate::sharing::NetworkOptions;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A plugin's file, an installed plugin, or a registry's HOST/REPOSITORY:TAG
    #[arg(value_name = "PLUGIN")]
    source: PathBuf,
    /// The private key
    #[arg(long, value_name = "KEY")]
    key: PathBuf,
    #[command(flatten)]
    network: NetworkOptions,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let key = PrivateKey::open(&args.key)?;
    let signed = publish::sign(&context.authoring(), &args.source, &key, args.network.into())?;
    if context.json {
        context.console.json(&signed);
    } else {
        let publish::Signed { digest, key, signature, .. } = signed;
        context.console.out(&format!("signed digest {digest}\nas {key}, in {signature}"));
    }
    Ok(0)
}
