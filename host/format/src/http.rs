//! HTTP exchanges, as a record holds them.

use serde::{Deserialize, Serialize};

use crate::BlobRef;
use crate::encoding::is_default;

/// One request and its answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exchange {
    /// What came back.
    pub answer: HttpAnswer,
    /// The request's body, unless it was empty.
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Option<BlobRef>,
    /// The headers that the guest set. Those that the host added are not recorded.
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: Vec<(String, String)>,
    /// Its method.
    pub method: String,
    /// Its URL.
    pub url: String,
}

/// A response, or why there was none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HttpAnswer {
    /// The server answered.
    Response(Response),
    /// The name resolved to a private address, which was not granted.
    Private,
    /// The fixtures have no such request.
    NoFixture,
    /// The name did not resolve.
    Dns,
    /// The connection failed or broke.
    Connect,
    /// The server took longer than its grant allows.
    Stalled,
    /// The TLS handshake failed.
    Tls,
    /// The server's answer was malformed.
    Protocol,
    /// The response's body was too large.
    TooLarge,
}

/// A response as the guest got it: decompressed, and with secrets replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Response {
    /// Its body.
    pub body: BlobRef,
    /// Its headers, sorted by name.
    pub headers: Vec<(String, String)>,
    /// Its status.
    pub status: u16,
}

impl Exchange {
    /// The bodies of the request and of the response.
    pub fn blobs(&self) -> impl Iterator<Item = BlobRef> + use<> {
        self.body.into_iter().chain(self.answer.body())
    }
}

impl HttpAnswer {
    /// The response's body, if there was a response.
    pub fn body(&self) -> Option<BlobRef> {
        match self {
            Self::Response(response) => Some(response.body),
            _ => None,
        }
    }
}
