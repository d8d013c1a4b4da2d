//! The options of the commands that share plugins and bundles.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fumehood_authoring::Network;
use fumehood_record::units::Time;
use fumehood_runtime::signing::PublicKey;

/// The options of every command that may use the network.
#[derive(clap::Args, Clone, Copy)]
pub(crate) struct NetworkOptions {
    /// Allow HTTP without TLS to a host that is not this machine
    #[arg(long)]
    plain_http: bool,
    /// The most that a download or an upload may take
    #[arg(long, value_name = "TIME", default_value = "10m")]
    timeout: Time,
}

impl From<NetworkOptions> for Network {
    fn from(NetworkOptions { plain_http, timeout }: NetworkOptions) -> Self {
        Self { plain_http, timeout }
    }
}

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
