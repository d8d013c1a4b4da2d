//! Ed25519 signatures of guests and bundles, as DSSE envelopes around in-toto statements.
//!
//! ```
//! use fumehood_runtime::Guest;
//! use fumehood_runtime::signing::{PrivateKey, Signatures, Subject};
//!
//! let (author, stranger) = (PrivateKey::generate()?, PrivateKey::generate()?);
//! let subject = Subject::guest(&Guest::from_bytes("empty.wat", "(module)".into())?)?;
//! let signatures = Signatures::sign(&subject, &author);
//!
//! assert_eq!(signatures.check(&subject, &[author.public()])?, [author.public()]);
//! assert!(signatures.check(&subject, &[stranger.public()]).is_err());
//! # Ok::<(), fumehood_runtime::Error>(())
//! ```

mod envelope;
mod keys;
mod statement;

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use fumehood_record::Bundle;

use crate::{Error, Guest, Installed, Result, small_file};
use envelope::Envelope;
use statement::{Claim, Kind};

pub use keys::{PrivateKey, PublicKey};
pub use statement::Subject;
#[doc(hidden)]
pub use statement::sha256;

/// The signatures that come with something. Nothing is known of them until they are checked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signatures {
    envelopes: Vec<Envelope>,
}

impl Signatures {
    /// The most that one thing may have.
    #[doc(hidden)]
    pub const MAX_COUNT: usize = 64;
    /// The most that they may take together, in bytes.
    #[doc(hidden)]
    pub const MAX_SIZE: u64 = small_file::LIMIT;

    /// A key's signature of a subject. The same key and subject always give the same one.
    pub fn sign(subject: &Subject, key: &PrivateKey) -> Self {
        Self { envelopes: vec![Envelope::sign(statement::TYPE, &subject.statement(), key)] }
    }

    /// Reads envelopes, one after another. Errors call them `name`.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let envelopes = serde_json::Deserializer::from_slice(bytes).into_iter();
        let envelopes = envelopes.collect::<Result<Vec<Envelope>, _>>().map_err(|error| {
            let message = format!("{name} is not a signature, or is damaged: {error}");
            Error::untrusted(message, "get a fresh copy, or have it signed again")
        })?;
        let mut all = Self::default();
        all.merge(Self { envelopes }).map(|()| all)
    }

    /// Those of the guest that [`Guest::open`] finds by this name.
    pub fn of_guest(name: impl AsRef<Path>) -> Result<Self> {
        let name = name.as_ref();
        if name.to_str().is_some_and(Guest::is_built_in) {
            return Ok(Self::default());
        }
        let path = Self::beside(&Installed::file_of(name, &crate::Variables::of_process()));
        let text = small_file::read_if_there(&path).map_err(|error| {
            let message = format!("cannot read {}: {error}", path.display());
            Error::untrusted(message, "get a fresh copy, or delete it")
        })?;
        Self::parse(&path.display().to_string(), text.unwrap_or_default().as_bytes())
    }

    /// Where the signatures of the guest in a file are kept.
    #[doc(hidden)]
    pub fn beside(file: &Path) -> PathBuf {
        file.with_added_extension("sig")
    }

    /// Adds those that it lacks.
    #[doc(hidden)]
    pub fn merge(&mut self, other: Self) -> Result<()> {
        for envelope in other.envelopes {
            if !self.envelopes.contains(&envelope) {
                self.envelopes.push(envelope);
            }
            if self.envelopes.iter().map(Envelope::count).sum::<usize>() > Self::MAX_COUNT {
                return Err(Error::untrusted(
                    format!("there are more signatures than the limit of {}", Self::MAX_COUNT),
                    "remove those that nobody checks",
                ));
            }
        }
        Ok(())
    }

    /// Drops those that are of something else, such as an earlier build.
    #[doc(hidden)]
    pub fn retain(&mut self, subject: &Subject) {
        self.envelopes.retain(|envelope| subject.claim(envelope) == Claim::This);
    }

    /// Each envelope as a line of JSON, with its newline.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let line = |envelope| serde_json::to_string(envelope).expect("an envelope is plain data");
        self.envelopes.iter().map(move |envelope| line(envelope) + "\n")
    }

    /// The keys that signed a subject, of which one must be among `trusted`. If none is trusted, it
    /// need not be signed, but signatures of which none holds are still an error.
    pub fn check(&self, subject: &Subject, trusted: &[PublicKey]) -> Result<Vec<PublicKey>> {
        let (mut signers, mut other, mut forged) = (Vec::new(), None, false);
        for envelope in &self.envelopes {
            let (keys, misnamed) = envelope.signers(trusted);
            forged |= misnamed;
            for key in keys {
                match subject.claim(envelope) {
                    Claim::This if signers.contains(&key) => {}
                    Claim::This => signers.push(key),
                    Claim::Other(sha256) => other = Some((key, sha256)),
                    Claim::Unrelated => {}
                }
            }
        }
        let accepted = |key: &PublicKey| trusted.is_empty() || trusted.contains(key);
        if signers.iter().any(accepted) {
            return Ok(signers);
        }
        let (name, how) = (&subject.name, subject.kind.how_to_sign());
        let list = |keys: &[PublicKey], joint| {
            keys.iter().map(PublicKey::to_string).collect::<Vec<_>>().join(joint)
        };
        let wanted = list(trusted, " or ");
        let fresh = format!("get a fresh copy; if the change is yours, sign it again with {how}");
        Err(match other {
            _ if !signers.is_empty() => Error::untrusted(
                format!(
                    "{name} is signed by the wrong key: by {}, and not by {wanted}",
                    list(&signers, " and ")
                ),
                "ask its author which key is theirs, by another way than the one that it came by",
            ),
            Some((key, signed)) => Error::untrusted(
                format!(
                    "{name} has changed since it was signed: its SHA-256 is {}, and {key} signed {signed}",
                    subject.sha256
                ),
                fresh,
            ),
            None if forged => Error::untrusted(
                format!("the signature of {name} is damaged or forged: its own key rejects it"),
                fresh,
            ),
            None if trusted.is_empty() => return Ok(signers),
            None => Error::untrusted(
                format!("{name} is not signed by {wanted}"),
                format!("ask its author to sign it with {how}"),
            ),
        })
    }
}

/// Waits for any other signer in a file's folder, and keeps the next out while the result lives.
/// Adding a signature replaces a file, so the lock is on the folder. Some filesystems have none.
#[doc(hidden)]
pub fn take_turn(file: &Path) -> Option<File> {
    let folder = File::open(std::path::absolute(file).ok()?.parent()?).ok()?;
    folder.lock().ok().map(|()| folder)
}

/// Signs a bundle, and so all its records and receipts. The signatures that it has stay. Returns
/// its new size.
pub fn sign_bundle(path: &Path, key: &PrivateKey) -> Result<u64> {
    let _turn = take_turn(path);
    let name = path.display().to_string();
    let unreadable = |error| fumehood_record::Error::Io { action: format!("read {name}"), error };
    let (seal, _) =
        Bundle::read_seal(&File::open(path).map_err(unreadable)?, path)?.unwrap_or_default();
    let mut signatures = Signatures::parse(&format!("the seal of {name}"), &seal)?;
    Ok(Bundle::seal(path, |covered| {
        let subject = Subject::read(Kind::Bundle, "bundle", covered)?;
        signatures.merge(Signatures::sign(&subject, key)).map_err(std::io::Error::other)?;
        Ok(signatures.lines().collect::<String>().into_bytes())
    })?)
}

/// Opens a bundle as [`Bundle::open`] does, and checks its signature as [`Signatures::check`] does.
/// A thin one gets what it leaves out from the runtimes that are installed.
pub fn open_bundle(
    path: &Path,
    limit: u64,
    trusted: &[PublicKey],
) -> Result<(Bundle, Vec<PublicKey>)> {
    let name = path.display().to_string();
    let unreadable = |error| fumehood_record::Error::Io { action: format!("read {name}"), error };
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(unreadable(std::io::Error::other("a bundle must be a regular file")).into());
    }
    // Opened once, so that both checks are of one file even if another takes its name.
    let mut file = File::open(path).map_err(unreadable)?;
    let mut bundle = Bundle::read(&file, path, limit)?;
    let (seal, covered) = Bundle::read_seal(&file, path)?.unwrap_or_default();
    file.rewind().map_err(unreadable)?;
    let subject = Subject::read(Kind::Bundle, &name, file.take(covered)).map_err(unreadable)?;
    let signatures = Signatures::parse(&format!("the seal of {name}"), &seal)?;
    let signers = signatures.check(&subject, trusted)?;
    if let Ok(installed) = Installed::of(&crate::Variables::of_process()) {
        installed.supply(&mut bundle);
    }
    Ok((bundle, signers))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn subject(kind: Kind) -> Subject {
        Subject::read(kind, "a", &b"bytes"[..]).unwrap()
    }

    #[test]
    fn a_signature_of_one_kind_of_thing_is_not_one_of_another() {
        let key = PrivateKey::generate().unwrap();
        let signatures = Signatures::sign(&subject(Kind::Bundle), &key);
        assert!(signatures.check(&subject(Kind::Bundle), &[key.public()]).is_ok());
        assert!(signatures.check(&subject(Kind::Guest), &[key.public()]).is_err());

        let other_type = Envelope::sign("text/plain", &subject(Kind::Guest).statement(), &key);
        let signatures = Signatures { envelopes: vec![other_type] };
        assert!(signatures.check(&subject(Kind::Guest), &[key.public()]).is_err());
    }

    #[test]
    fn only_the_unsigned_hint_may_change() {
        let (key, subject) = (PrivateKey::generate().unwrap(), subject(Kind::Guest));
        let line: String = Signatures::sign(&subject, &key).lines().collect();
        let start = line.find("keyid").unwrap();
        let hint = start..line.find(",\"sig\"").unwrap();
        for at in (0..line.len()).filter(|at| !hint.contains(at)) {
            let mut bytes = line.clone().into_bytes();
            bytes[at] ^= 1;
            let parsed = Signatures::parse("a", &bytes);
            assert!(parsed.and_then(|all| all.check(&subject, &[key.public()])).is_err(), "{at}");
        }
        let renamed = line.replace(&key.public().to_string(), "anything");
        let renamed = Signatures::parse("a", renamed.as_bytes()).unwrap();
        assert_eq!(renamed.check(&subject, &[key.public()]).unwrap(), [key.public()]);
    }

    #[test]
    fn their_number_is_limited() {
        let sign = |_| Signatures::sign(&subject(Kind::Guest), &PrivateKey::generate().unwrap());
        let lines: Vec<String> = (0..65).map(sign).map(|one| one.lines().collect()).collect();
        assert!(Signatures::parse("a", lines[..64].concat().as_bytes()).is_ok());
        assert!(Signatures::parse("a", lines.concat().as_bytes()).is_err());
    }
}
