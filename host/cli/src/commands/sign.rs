//! `fumehood sign`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_record::Bundle;
use fumehood_runtime::internal::Installed;
use fumehood_runtime::signing::{PrivateKey, Signatures, Subject};
use serde_json::json;

use crate::author;
use crate::context::{Context, Refusal};
use crate::sharing::{self, Access, Fetched, Network, Registry, Source};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A plugin's file, an installed plugin, or a registry's HOST/REPOSITORY:TAG
    #[arg(value_name = "PLUGIN")]
    source: PathBuf,
    /// The private key
    #[arg(long, value_name = "KEY")]
    key: PathBuf,
    #[command(flatten)]
    network: Network,
}

enum Place {
    File(PathBuf),
    Registry(Box<Registry>),
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let (key, source) = (PrivateKey::open(&args.key)?, Source::parse(&args.source)?);
    let installed = args.source.to_str().and_then(|name| Installed::here().ok()?.find(name));
    let place = match (&source, installed) {
        (Source::Registry(reference), _) => {
            Place::Registry(Box::new(Registry::open(reference, Access::Push, args.network)?))
        }
        (Source::Local(_), Some(file)) => Place::File(Signatures::beside(&file)),
        (Source::Local(file), None) if file.is_file() && !Bundle::is_at(file) => {
            Place::File(Signatures::beside(file))
        }
        _ => Err(Refusal::new(
            format!("{source} is not a plugin's file, an installed plugin or a reference"),
            "name one of those; a bundle is signed as it is made, by `fumehood export --sign KEY`",
        ))?,
    };
    let Fetched { guest, mut signatures, pin } = source.fetch(context, args.network)?;
    let subject = Subject::guest(&guest)?;
    let own = Signatures::sign(&subject, &key);
    signatures.retain(&subject);
    signatures.merge(own.clone())?;
    let kept = match place {
        Place::File(path) => {
            author::replace(&path, signatures.lines().collect::<String>().as_bytes())?;
            path.display().to_string()
        }
        Place::Registry(mut registry) => {
            sharing::attach(&mut registry, &pin.manifest.unwrap_or_default(), &own)?;
            source.to_string()
        }
    };
    let (key, digest) = (key.public(), pin.blake3);
    if context.json {
        let report = json!({"digest": digest, "sha256": pin.sha256, "key": key, "signature": kept});
        context.console.json(&report);
    } else {
        context.console.out(&format!("signed digest {digest}\nas {key}, in {kept}"));
    }
    Ok(0)
}
