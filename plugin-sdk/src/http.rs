//! HTTP, to the origins that the caller granted. Each exchange is buffered and recorded whole.
//!
//! Run this with `--allow-http https://example.org`:
//!
//! ```
//! use fumehood_sdk::{Result, Value, ensure, http};
//!
//! fn release() -> Result<Value> {
//!     let request = http::Request::new("GET", "https://example.org/release.json");
//!     let response = request.header("accept", "application/json").send()?;
//!     ensure!(response.status == 200, "the server answered {}", response.status);
//!     Ok(str::from_utf8(&response.body)?.parse()?)
//! }
//! ```

pub use crate::types::{Request, Response};
use crate::{Context, Result, sys};

impl Request {
    /// A request with no headers and no body.
    pub fn new(method: &str, url: impl Into<String>) -> Self {
        Self {
            method: method.to_ascii_uppercase(),
            url: url.into(),
            headers: Vec::new(),
            body: Vec::new(),
        }
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    #[must_use]
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Sends it. Any status is a response; an error means that there was none.
    pub fn send(&self) -> Result<Response> {
        sys::send(self).with_context(|| format!("{} {}", self.method, self.url))
    }
}
