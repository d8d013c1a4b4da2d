//! `fumehood push`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_runtime::Guest;
use fumehood_runtime::signing::{PrivateKey, Signatures, Subject};
use serde_json::json;

use crate::console::Tone;
use crate::context::Context;
use crate::sharing::{self, Access, Network, Reference, Registry};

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
    network: Network,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let (reference, guest) = (Reference::parse(&args.reference)?, Guest::open(&args.file)?);
    let (subject, mut signatures) = (Subject::guest(&guest)?, Signatures::of_guest(&args.file)?);
    if let Some(key) = &args.sign {
        signatures.merge(Signatures::sign(&subject, &PrivateKey::open(key)?))?;
    }
    // Signed only for an earlier build, it would be published unsigned by mistake.
    let signers = signatures.check(&subject, &[])?;
    signatures.retain(&subject);

    let console = &context.console;
    console.doing("uploading");
    let mut registry = Registry::open(&reference, Access::Push, args.network)?;
    let pushed = sharing::push(&mut registry, &guest, &signatures)?;
    let (digest, pinned) = (guest.reference().digest, reference.at(&pushed.manifest).to_string());
    if context.json {
        console.json(&json!({
            "reference": reference.to_string(), "pinned": pinned, "manifest": pushed.manifest,
            "digest": digest, "signers": signers, "replaced": pushed.replaced,
        }));
        return Ok(0);
    }
    if let Some(old) = pushed.replaced {
        let rest = format!(": the tag has moved from {old}, and those who have that must --update");
        console.headline(Tone::Doubtful, "warning", &rest);
    }
    console.out(&format!("pushed {reference}\n  as {pinned}\n  digest {digest}"));
    signers.iter().for_each(|key| console.out(&format!("  signed by {key}")));
    Ok(0)
}
