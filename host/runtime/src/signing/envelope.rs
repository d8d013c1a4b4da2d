//! DSSE envelopes.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{PrivateKey, PublicKey};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Envelope {
    pub(super) payload_type: String,
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    pub(super) payload: Vec<u8>,
    signatures: Vec<Signature>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Signature {
    /// A hint that nothing signs. Ours is the public key itself, so that a refusal can name it.
    #[serde(default)]
    keyid: Option<String>,
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    sig: Vec<u8>,
}

impl Envelope {
    pub(super) fn sign(payload_type: &str, payload: &[u8], key: &PrivateKey) -> Self {
        let sig = key.sign(&signed_bytes(payload_type, payload));
        Self {
            payload_type: payload_type.to_owned(),
            payload: payload.to_vec(),
            signatures: vec![Signature { keyid: Some(key.public().to_string()), sig }],
        }
    }

    /// What it counts as against the limit on signatures.
    pub(super) fn count(&self) -> usize {
        self.signatures.len().max(1)
    }

    /// The keys that signed it, among these and those that it names, and whether it names one that
    /// did not.
    pub(super) fn signers(&self, known: &[PublicKey]) -> (Vec<PublicKey>, bool) {
        let message = signed_bytes(&self.payload_type, &self.payload);
        let (mut signers, mut misnamed) = (Vec::new(), false);
        for Signature { keyid, sig } in &self.signatures {
            let named = keyid.as_deref().and_then(PublicKey::from_id);
            let signer = named.iter().chain(known).find(|key| key.signed(&message, sig));
            misnamed |= named.is_some() && signer.is_none();
            signers.extend(signer.copied());
        }
        (signers, misnamed)
    }
}

/// DSSE's pre-authentication encoding.
fn signed_bytes(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    let head = format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len());
    [head.as_bytes(), payload].concat()
}

fn encode<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&STANDARD.encode(bytes))
}

/// DSSE allows either alphabet.
fn decode<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    let text = String::deserialize(deserializer)?.replace('-', "+").replace('_', "/");
    STANDARD_NO_PAD.decode(text.trim_end_matches('=')).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_in_bytes_and_both_alphabets_are_read() {
        assert_eq!(signed_bytes("é", b"a b"), "DSSEv1 2 é 3 a b".as_bytes());
        for payload in ["+/8=", "-_8=", "-_8"] {
            let text = format!(r#"{{"payloadType":"","payload":"{payload}","signatures":[]}}"#);
            assert_eq!(serde_json::from_str::<Envelope>(&text).unwrap().payload, [0xfb, 0xff]);
        }
    }
}
