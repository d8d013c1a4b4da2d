//! BLAKE3 digests, a type for each kind of thing that is hashed.

use std::fmt;
use std::str::FromStr;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! digest {
    ($(#[$doc:meta])* pub $name:ident, $hasher:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(#[doc(hidden)] pub [u8; 32]);

        impl $name {
            /// A hasher for this kind of object.
            #[doc(hidden)]
            pub fn hasher() -> blake3::Hasher {
                $hasher
            }

            /// The digest of these bytes.
            pub fn of(bytes: &[u8]) -> Self {
                Self::hasher().update(bytes).finalize().into()
            }
        }

        #[doc(hidden)]
        impl From<blake3::Hash> for $name {
            fn from(hash: blake3::Hash) -> Self {
                Self(*hash.as_bytes())
            }
        }

        impl AsRef<[u8]> for $name {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }

        /// 64 hex digits; a precision, as in `{:.12}`, shortens it.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&blake3::Hash::from_bytes(self.0).to_hex())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = blake3::HexError;
            fn from_str(text: &str) -> Result<Self, Self::Err> {
                blake3::Hash::from_hex(text).map(Self::from)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    serializer.serialize_bytes(&self.0)
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(DigestVisitor).map(Self)
            }
        }
    };
}

digest! {
    /// The digest of a file or any other run of bytes: what `b3sum` prints.
    pub BlobId, blake3::Hasher::new()
}
digest! {
    /// The digest of a run's record.
    pub RunId, blake3::Hasher::new_derive_key("fumehood 1 run")
}
digest! {
    /// The digest of a collection.
    pub CollectionId, blake3::Hasher::new_derive_key("fumehood 1 collection")
}
digest! {
    /// The running hash of a run's host operations.
    pub TranscriptId, blake3::Hasher::new_derive_key("fumehood 1 transcript")
}
digest! {
    /// The digest of a receipt.
    pub ReceiptId, blake3::Hasher::new_derive_key("fumehood 1 receipt")
}

struct DigestVisitor;

impl Visitor<'_> for DigestVisitor {
    type Value = [u8; 32];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a 32-byte digest")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        (bytes.try_into()).map_err(|_| E::invalid_length(bytes.len(), &self))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        let hash = blake3::Hash::from_hex(text).map_err(E::custom)?;
        Ok(*hash.as_bytes())
    }
}
