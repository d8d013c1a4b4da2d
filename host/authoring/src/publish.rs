//! Signing a plugin, and putting it in a registry.

use std::path::{Path, PathBuf};

use fumehood_record::{BlobId, Bundle};
use fumehood_runtime::Guest;
use fumehood_runtime::Installed;
use fumehood_runtime::signing::{PrivateKey, PublicKey, Signatures, Subject, take_turn};
use serde::Serialize;

use crate::environment::Environment;
use crate::error::{Result, refuse};
use crate::files;
use crate::registry::{self, Access, Reference, Registry};
use crate::source::{Fetched, Source};
use crate::web::Network;

#[derive(Serialize)]
pub struct Pushed {
    pub reference: String,
    /// The reference by the manifest's digest.
    pub pinned: String,
    manifest: String,
    pub digest: BlobId,
    pub signers: Vec<PublicKey>,
    /// The manifest that the tag led to before, if that was another.
    pub replaced: Option<String>,
}

#[derive(Serialize)]
pub struct Signed {
    pub digest: BlobId,
    sha256: String,
    pub key: PublicKey,
    /// Where the signature is kept.
    pub signature: String,
}

/// Uploads a plugin with the signatures that are beside it, and one by `key`.
pub fn push(
    file: &Path,
    reference: &str,
    key: Option<&PrivateKey>,
    network: Network,
) -> Result<Pushed> {
    let reference = Reference::parse(reference)?;
    let guest = Guest::open(file)?;
    let subject = Subject::guest(&guest)?;
    let mut signatures = Signatures::of_guest(file)?;
    if let Some(key) = key {
        signatures.merge(Signatures::sign(&subject, key))?;
    }
    // Signed only for an earlier build, it would be published unsigned by mistake.
    let signers = signatures.check(&subject, &[])?;
    signatures.retain(&subject);
    let mut registry = Registry::open(&reference, Access::Push, network)?;
    let pushed = registry::push(&mut registry, &guest, &signatures)?;
    Ok(Pushed {
        reference: reference.to_string(),
        pinned: reference.at(&pushed.manifest).to_string(),
        manifest: pushed.manifest,
        digest: guest.reference().digest,
        signers,
        replaced: pushed.replaced,
    })
}

/// Where a plugin's signatures are kept.
enum Place {
    File(PathBuf),
    Registry(Box<Registry>),
}

/// Signs a plugin's file, an installed plugin or one in a registry.
pub fn sign(
    env: &Environment<'_>,
    plugin: &Path,
    key: &PrivateKey,
    network: Network,
) -> Result<Signed> {
    let source = Source::parse(plugin)?;
    let installed = Installed::lookup(plugin, env.runtime.variables());
    let place = match (&source, installed) {
        (Source::Registry(reference), _) => {
            Place::Registry(Box::new(Registry::open(reference, Access::Push, network)?))
        }
        (Source::Local(_), Some(file)) => Place::File(Signatures::beside(&file)),
        (Source::Local(file), None) if file.is_file() && !Bundle::is_at(file) => {
            Place::File(Signatures::beside(file))
        }
        _ => Err(refuse(
            format!("{source} is not a plugin's file, an installed plugin or a reference"),
            "name one of those; a bundle is signed as it is made, by `fumehood export --sign KEY`",
        ))?,
    };
    let _turn = match &place {
        Place::File(path) => take_turn(path),
        Place::Registry(_) => None,
    };
    let Fetched { guest, mut signatures, pin } = source.fetch(env, network)?;
    let subject = Subject::guest(&guest)?;
    let own = Signatures::sign(&subject, key);
    signatures.retain(&subject);
    signatures.merge(own.clone())?;
    let signature = match place {
        Place::File(path) => {
            files::replace(&path, signatures.lines().collect::<String>().as_bytes())?;
            path.display().to_string()
        }
        Place::Registry(mut registry) => {
            registry::attach(&mut registry, &pin.manifest.unwrap_or_default(), &own)?;
            source.to_string()
        }
    };
    Ok(Signed { digest: pin.blake3, sha256: pin.sha256, key: key.public(), signature })
}
