//! in-toto statements: what a signature says, and of which bytes.

use std::io::{self, Read};

use fumehood_record::BlobId;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::envelope::Envelope;
use crate::{Guest, Result};

pub(super) const TYPE: &str = "application/vnd.in-toto+json";
const STATEMENT: &str = "https://in-toto.io/Statement/v1";

/// Something to sign or to check, by its digests.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) sha256: String,
    blake3: BlobId,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Guest,
    Bundle,
}

/// What an envelope's statement is of.
#[derive(PartialEq, Eq)]
pub(super) enum Claim {
    This,
    /// The same kind of thing, with this SHA-256.
    Other(String),
    Unrelated,
}

impl Kind {
    fn predicate_type(self) -> &'static str {
        match self {
            Self::Guest => "urn:fumehood:plugin:v1",
            Self::Bundle => "urn:fumehood:bundle:v1",
        }
    }

    pub(super) fn how_to_sign(self) -> &'static str {
        match self {
            Self::Guest => "`fumehood sign`",
            Self::Bundle => "`fumehood export --sign`",
        }
    }
}

impl Subject {
    /// A guest's binary, under the guest's name.
    pub fn guest(guest: &Guest) -> Result<Self> {
        let (name, blake3) = (guest.name().to_owned(), guest.reference().digest);
        Ok(Self { kind: Kind::Guest, name, sha256: sha256(&guest.to_bytes()?), blake3 })
    }

    /// The same under another name, for errors to call it by. No check compares names.
    #[doc(hidden)]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(super) fn read(kind: Kind, name: &str, mut bytes: impl Read) -> io::Result<Self> {
        let (mut sha256, mut blake3, mut chunk) = (Sha256::new(), BlobId::hasher(), Vec::new());
        while bytes.by_ref().take(1 << 20).read_to_end(&mut chunk)? > 0 {
            sha256.update(&chunk);
            blake3.update(&chunk);
            chunk.clear();
        }
        let (sha256, blake3) = (hex(&sha256.finalize()), blake3.finalize().into());
        Ok(Self { kind, name: name.to_owned(), sha256, blake3 })
    }

    pub(super) fn statement(&self) -> Vec<u8> {
        let digest = json!({"blake3": self.blake3, "sha256": self.sha256});
        let statement = json!({
            "_type": STATEMENT,
            "predicate": {},
            "predicateType": self.kind.predicate_type(),
            "subject": [{"digest": digest, "name": self.name}],
        });
        statement.to_string().into_bytes()
    }

    pub(super) fn claim(&self, envelope: &Envelope) -> Claim {
        let statement: Value = serde_json::from_slice(&envelope.payload).unwrap_or_default();
        if envelope.payload_type != TYPE
            || statement["_type"] != STATEMENT
            || statement["predicateType"] != self.kind.predicate_type()
        {
            return Claim::Unrelated;
        }
        // Other tools know only SHA-256, so BLAKE3 may be left out, though it may not be wrong.
        let is_this = |subject: &Value| {
            let digest = &subject["digest"];
            digest["sha256"] == self.sha256
                && digest.get("blake3").is_none_or(|blake3| *blake3 == self.blake3.to_string())
        };
        if statement["subject"].as_array().is_some_and(|subjects| subjects.iter().any(is_this)) {
            return Claim::This;
        }
        let first = statement["subject"][0]["digest"]["sha256"].as_str();
        first.map_or(Claim::Unrelated, |sha256| Claim::Other(format!("{sha256:.64}")))
    }
}

/// The SHA-256 of some bytes, as `sha256sum` prints it.
pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
