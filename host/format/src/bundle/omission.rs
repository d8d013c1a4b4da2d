//! What a thin bundle leaves out.

use serde::{Deserialize, Serialize};

use crate::{BlobRef, Error};

/// The longest command that is shown to a receiver, in bytes.
const MAX_COMMAND: usize = 4096;

/// Blobs that a bundle's records name and that it does not hold, since its receiver can get them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Omission {
    /// The blobs.
    pub blobs: Vec<BlobRef>,
    /// The command that installs the runtime which has them. It is the sender's text.
    pub command: String,
    /// The version of fumehood that the sender had.
    pub release: String,
}

impl Omission {
    /// The error for a blob of these that nothing has supplied.
    pub(super) fn error(&self) -> Error {
        // A receiver may paste the command, so it is shown only if it can do nothing but install.
        let is_plain = |text: &str| {
            text.len() <= MAX_COMMAND
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b" +-.=_".contains(&byte))
        };
        let Self { command, release, .. } = self;
        let advice =
            if command.starts_with("fumehood install ") && is_plain(command) && is_plain(release) {
                format!("run `{command}`, as its sender did with fumehood {release:.20}")
            } else {
                "ask its sender how to install it".to_owned()
            };
        Error::LeftOut(advice)
    }
}
