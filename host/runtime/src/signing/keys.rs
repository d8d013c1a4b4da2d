//! Ed25519 keys, in the PEM files that OpenSSL reads and writes.

use std::fmt;
use std::path::Path;

use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{
    DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes,
};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Serialize, Serializer};

use crate::{Error, Result, small_file};

const PREFIX: &str = "ed25519:";
const KEYGEN: &str =
    "`fumehood keygen NAME` writes NAME.key to sign with, and NAME.pub to check with";

/// A key to sign with.
pub struct PrivateKey(SigningKey);

/// A key to check signatures with. It is shown as `ed25519:` and its 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PublicKey(VerifyingKey);

impl PrivateKey {
    /// A new key, from the operating system's randomness.
    pub fn generate() -> Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed)
            .map_err(|error| Error::Host(format!("cannot get random bytes: {error}")))?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    /// Reads an unencrypted PKCS #8 key from a file or a pipe.
    pub fn open(path: &Path) -> Result<Self> {
        let pem = read_pem(path)?;
        SigningKey::from_pkcs8_pem(&pem).map(Self).map_err(|_| {
            let why = match () {
                () if pem.contains("PUBLIC KEY") => "is a public key, which cannot sign",
                () if pem.contains("ENCRYPTED") => "is encrypted; `openssl pkey` decrypts it",
                () => "is not an Ed25519 private key in PKCS #8 PEM",
            };
            Error::call(format!("{} {why}", path.display()), KEYGEN)
        })
    }

    /// The key that checks its signatures.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    /// What [`open`](Self::open) reads.
    pub fn to_pem(&self) -> String {
        // With the public half it would be version 2 of the format, which OpenSSL 3.0 refuses.
        let pair = KeypairBytes { secret_key: self.0.to_bytes(), public_key: None };
        pair.to_pkcs8_pem(LineEnding::LF).expect("a key has a fixed size").as_str().to_owned()
    }

    pub(super) fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(message).to_bytes().to_vec()
    }
}

impl PublicKey {
    /// A key as it is shown, or else the PEM file at that path from `folder`.
    pub fn open(key: impl AsRef<Path>, folder: &Path) -> Result<Self> {
        let key = key.as_ref();
        if let Some(id) = key.to_str().filter(|id| id.starts_with(PREFIX)) {
            return Self::from_id(id).ok_or_else(|| {
                let hint =
                    "copy all 64 digits that `fumehood keygen` showed, or name the .pub file";
                Error::call(format!("{id:.80} is not a public key"), hint)
            });
        }
        let path = folder.join(key);
        let pem = read_pem(&path)?;
        VerifyingKey::from_public_key_pem(&pem).map(Self).map_err(|_| {
            let why = match pem.contains("PRIVATE KEY") {
                true => "is a private key, and a public one is needed",
                false => "is not an Ed25519 public key in PEM",
            };
            Error::call(format!("{} {why}", path.display()), KEYGEN)
        })
    }

    /// What [`open`](Self::open) reads from a file.
    pub fn to_pem(&self) -> String {
        self.0.to_public_key_pem(LineEnding::LF).expect("a key has a fixed size")
    }

    pub(super) fn from_id(id: &str) -> Option<Self> {
        let bytes = blake3::Hash::from_hex(id.strip_prefix(PREFIX)?).ok()?;
        VerifyingKey::from_bytes(bytes.as_bytes()).ok().map(Self)
    }

    /// The strict check, which also refuses the weak keys that fit any message.
    pub(super) fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        Signature::from_slice(signature)
            .is_ok_and(|signature| self.0.verify_strict(message, &signature).is_ok())
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", blake3::Hash::from_bytes(self.0.to_bytes()).to_hex())
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for PublicKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A PEM file without the indentation and blank lines that pasting adds.
fn read_pem(path: &Path) -> Result<String> {
    let text = small_file::read(path).map_err(|error| {
        // A key that was given in place of its file's name must not reach a log.
        let name = path.to_string_lossy();
        let name =
            if name.contains("PRIVATE KEY") { "(its text was given, not its file)" } else { &name };
        Error::call(format!("cannot read the key {name}: {error}"), KEYGEN)
    })?;
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    Ok(lines.flat_map(|line| [line, "\n"]).collect())
}
