//! Getting guests from files, URLs and registries, and putting them in registries.

mod artifact;
mod interfaces;
mod login;
mod reference;
mod registry;
mod source;
mod web;

use std::path::{Path, PathBuf};

use anyhow::Result;
use fumehood_runtime::Error;
use fumehood_runtime::signing::PublicKey;

pub(crate) use artifact::{attach, push};
pub(crate) use interfaces::Interfaces;
pub(crate) use reference::Reference;
pub(crate) use registry::{Access, Registry};
pub(crate) use source::{Fetched, Source};
pub(crate) use web::Network;

/// The option of every command that checks signatures.
#[derive(clap::Args)]
pub(crate) struct Trust {
    /// Require a signature by this key: a .pub file, or ed25519:HEX. If repeated, by any of them
    #[arg(long, value_name = "PUBLIC")]
    key: Vec<PathBuf>,
}

impl Trust {
    pub(crate) fn is_required(&self) -> bool {
        !self.key.is_empty()
    }

    pub(crate) fn keys(&self) -> Result<Vec<PublicKey>> {
        self.key.iter().map(|key| Ok(PublicKey::open(key, Path::new(""))?)).collect()
    }

    /// Says who signed something that has passed its check.
    pub(crate) fn in_words(&self, signers: &[PublicKey]) -> String {
        let keys = signers.iter().map(PublicKey::to_string).collect::<Vec<_>>().join(" and ");
        match signers {
            [] => "not signed".to_owned(),
            _ if self.is_required() => format!("signed by {keys}"),
            _ => format!(
                "signed by {keys}, which could be anyone's; --key requires one that you know"
            ),
        }
    }
}

/// The error for bytes that are not the ones that were named or pinned.
pub(crate) fn untrusted(message: String, hint: &str) -> Error {
    Error::Untrusted { message, hint: hint.to_owned() }
}
