//! HTTP for an agent. Doc comments on tools and fields are what the model reads.
//!
//! The host decides which origins and methods are allowed, for each request by itself.

mod body;
mod html;
mod send;

use std::collections::BTreeMap;

use fumehood_sdk::http::Request;
use fumehood_sdk::{Result, ensure, fs, input, output, tool};
use page::Next;

use crate::body::Body;

/// The most bytes that are shown of a title, a URL or one header.
const WIDTH: usize = 2000;
/// The most bytes of JSON that a response's headers take together.
const HEADER_ROOM: usize = 4000;
/// The methods that only read, and so may be sent again for a later page.
const REPEATABLE: [&str; 3] = ["GET", "HEAD", "OPTIONS"];
/// The most bytes of JSON that a text takes which cannot be paged, and is given whole.
const WHOLE_ROOM: usize = 4 << 20;
/// Where a longer one is left.
const RESPONSE_FILE: &str = "/out/response.txt";

#[input]
struct Get {
    url: String,
    /// Return HTML as it is, not as Markdown.
    #[serde(default)]
    raw: bool,
    /// From `next`.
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
    #[schemars(extend("x-text" = true))]
    content: String,
    /// What a binary body is.
    #[serde(skip_serializing_if = "Option::is_none")]
    binary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<Next>,
    /// The file that has the whole text, if `content` is only its start and there is no `next`.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
}

impl Content {
    fn text(content: String) -> Self {
        Self { content, binary: None, next: None, file: None }
    }

    /// The page of a body that starts at an offset.
    fn page(body: Body, offset: usize) -> Result<Self> {
        Ok(match body {
            Body::Binary(what) => Self { binary: Some(what), ..Self::text(String::new()) },
            Body::Text(text) => {
                let (content, next) = page::at(&text, offset)?;
                Self { next, ..Self::text(content) }
            }
        })
    }

    /// All of a body that cannot be asked for again.
    fn whole(body: Body) -> Result<Self> {
        match body {
            Body::Binary(_) => Self::page(body, 0),
            Body::Text(text) if page::cost(&text) <= WHOLE_ROOM => Ok(Self::text(text)),
            Body::Text(text) => {
                fs::write(RESPONSE_FILE, &text)?;
                let start = page::fit(&text).to_owned();
                Ok(Self { file: Some(RESPONSE_FILE.to_owned()), ..Self::text(start) })
            }
        }
    }
}

/// Gets a URL's text, with HTML as Markdown, from an origin that the user allowed.
/// If a result has `next`, there is more: repeat the call with those fields.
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
        content: Content::page(body, input.offset)?,
    })
}

#[input]
struct Exchange {
    url: String,
    /// GET (the default), HEAD, POST, PUT, PATCH, DELETE or OPTIONS.
    method: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// The text to send. Give its content-type in headers.
    body: Option<String>,
    /// From `next`.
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

/// Sends one HTTP request that the user allowed. Gives the status, headers and unconverted text.
/// Follows no redirect. Never repeat a POST, PUT, PATCH or DELETE to read more of its response.
#[tool(read_only)]
fn request(input: Exchange) -> Result<Reply> {
    let url = send::parse(&input.url)?;
    let mut request = Request::new(input.method.as_deref().unwrap_or("GET").trim(), url);
    let is_repeatable = REPEATABLE.contains(&request.method.as_str());
    ensure!(
        is_repeatable || input.offset == 0,
        "nothing was sent: a later page would send the {} again. The first call's result has the \
         whole response",
        page::clip(&request.method, 20)
    );
    request.headers.extend(input.headers);
    let response = send::once(&request.body(input.body.unwrap_or_default()))?;
    let content_type = send::header(&response, "content-type").map(|text| page::clip(text, 200));
    let body = Body::decode(response.body, content_type.as_deref());
    let content =
        if is_repeatable { Content::page(body, input.offset)? } else { Content::whole(body)? };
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
