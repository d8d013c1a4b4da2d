//! HTTP for an agent. Doc comments on tools and fields are what the model reads.
//!
//! The host decides which origins and methods are allowed, for each request by itself.

mod body;
mod html;
mod send;

use std::collections::BTreeMap;

use fumehood_sdk::http::Request;
use fumehood_sdk::{Result, input, output, tool};
use page::Next;

use crate::body::Body;

/// The most bytes that are shown of a title, a URL or one header.
const WIDTH: usize = 2000;
/// The most bytes of JSON that a response's headers take together.
const HEADER_ROOM: usize = 6000;

#[input]
struct Get {
    /// An http or https URL.
    url: String,
    /// Return HTML as it is, not as Markdown.
    #[serde(default)]
    raw: bool,
    /// Where to continue, from an earlier result's `next`.
    #[serde(default)]
    offset: usize,
}

#[output]
struct Document {
    /// The URL after any redirects.
    url: String,
    status: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(flatten)]
    content: Content,
}

#[output]
struct Content {
    /// The body's text. Empty if it is binary.
    content: String,
    /// What a binary body is.
    #[serde(skip_serializing_if = "Option::is_none")]
    binary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<Next>,
}

impl Content {
    fn of(body: Body, offset: usize) -> Result<Self> {
        Ok(match body {
            Body::Binary(what) => Self { content: String::new(), binary: Some(what), next: None },
            Body::Text(text) => {
                let (content, next) = page::at(&text, offset)?;
                Self { content, binary: None, next }
            }
        })
    }
}

/// Fetches a URL and returns its text, with HTML as Markdown. Follows redirects, and runs no
/// scripts. Only origins that the user allowed can be reached. If the result has `next`, there is
/// more: repeat the call with those fields.
#[tool(read_only)]
fn get(input: Get) -> Result<Document> {
    let (url, response) = send::follow(send::parse(&input.url)?)?;
    let content_type = send::header(&response, "content-type").map(|text| page::clip(text, 200));
    let (mut body, mut title) = (Body::decode(response.body, content_type.as_deref()), None);
    if let Body::Text(text) = &mut body
        && !input.raw
        && body::is_html(content_type.as_deref(), text)
    {
        (title, *text) = html::convert(text, &url)?;
    }
    Ok(Document {
        url: page::clip(url.as_str(), WIDTH),
        status: response.status,
        content_type,
        title: title.map(|title| page::clip(&title, 300)),
        content: Content::of(body, input.offset)?,
    })
}

#[input]
struct Exchange {
    /// An http or https URL.
    url: String,
    /// GET (the default), HEAD, POST, PUT, PATCH, DELETE or OPTIONS.
    method: Option<String>,
    /// Header names and their values.
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// The text to send. Give its content-type in headers.
    body: Option<String>,
    /// Where to continue, from an earlier result's `next`.
    #[serde(default)]
    offset: usize,
}

#[output]
struct Reply {
    status: u16,
    /// A repeated header has its values on separate lines. `…` marks a cut.
    headers: BTreeMap<String, String>,
    #[serde(flatten)]
    content: Content,
}

/// Sends one HTTP request, and returns the response's status, headers and unconverted text. Follows
/// no redirect. Only origins and methods that the user allowed work. If the result has `next`, there
/// is more, but a call with those fields sends the request again: make it only if that is harmless.
#[tool(read_only)]
fn request(input: Exchange) -> Result<Reply> {
    let url = send::parse(&input.url)?;
    let mut request = Request::new(input.method.as_deref().unwrap_or("GET").trim(), url);
    request.headers.extend(input.headers);
    let response = send::once(&request.body(input.body.unwrap_or_default()))?;
    let content_type = send::header(&response, "content-type").map(|text| page::clip(text, 200));
    let body = Body::decode(response.body, content_type.as_deref());
    let content = Content::of(body, input.offset)?;
    Ok(Reply { status: response.status, headers: shown(response.headers), content })
}

/// The headers that fit. The longest are the ones to go.
fn shown(mut all: Vec<(String, String)>) -> BTreeMap<String, String> {
    let total = all.len();
    all.sort_by_key(|(name, value)| name.len() + value.len());
    let (mut headers, mut used) = (BTreeMap::<String, String>::new(), 0);
    for (index, (name, value)) in all.into_iter().enumerate() {
        let value = page::clip(&value, WIDTH);
        used += page::cost(&name) + page::cost(&value) + r#""":"","#.len();
        if used > HEADER_ROOM {
            headers.insert("…".to_owned(), format!("{} more headers", total - index));
            break;
        }
        headers.entry(name).and_modify(|values| values.extend(["\n", &value])).or_insert(value);
    }
    headers
}
