//! A response's bytes as text, or a description if they are not.

use encoding_rs::{Encoding, UTF_8};
use fumehood_sdk::fs;

const MAX_UNPACKED: u64 = 64 << 20;
/// How many first bytes are searched for a NUL, or for a declared charset.
const SNIFFED: usize = 4096;

pub(crate) enum Body {
    Text(String),
    Binary(String),
}

impl Body {
    pub(crate) fn decode(bytes: Vec<u8>, content_type: Option<&str>) -> Self {
        let (size, media) = (bytes.len(), media_type(content_type));
        let binary = |why: &str| {
            let media = if media.is_empty() { "an unknown type" } else { &media };
            Self::Binary(format!("{size} bytes of {media}, not shown{why}"))
        };
        let Ok(bytes) = fs::decompress(bytes, MAX_UNPACKED) else { return binary("") };
        let charset = declared(&bytes, content_type, &media);
        let (text, encoding, malformed) = charset.unwrap_or(UTF_8).decode(&bytes);
        if text.bytes().take(SNIFFED).any(|byte| byte == 0) || text.starts_with("%PDF-") {
            return binary("");
        }
        if malformed && charset.is_none() {
            let why = format!(": it is not {}, and the server names no charset", encoding.name());
            return binary(if is_textual(&media) { &why } else { "" });
        }
        Self::Text(text.into_owned())
    }
}

fn media_type(content_type: Option<&str>) -> String {
    content_type.and_then(|text| text.split(';').next()).unwrap_or_default().trim().to_lowercase()
}

/// The encoding that the header names, or else the markup. A byte order mark overrides both.
fn declared(bytes: &[u8], content_type: Option<&str>, media: &str) -> Option<&'static Encoding> {
    let in_markup = || {
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(SNIFFED)]).to_lowercase();
        let found = start.split('<').find_map(|tag| match tag.split('>').next()? {
            tag if tag.starts_with("meta") => label_after(tag, "charset"),
            tag if tag.starts_with("?xml") => label_after(tag, "encoding"),
            _ => None,
        });
        // Markup that could be read as ASCII is not UTF-16, whatever it says.
        found.filter(|_| media.is_empty() || media.ends_with("ml")).map(Encoding::output_encoding)
    };
    content_type.and_then(|text| label_after(&text.to_lowercase(), "charset")).or_else(in_markup)
}

fn label_after(text: &str, key: &str) -> Option<&'static Encoding> {
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?;
    let mut words = value.split(['"', '\'', ';', ' ', '/']);
    Encoding::for_label_no_replacement(words.find(|word| !word.is_empty())?.as_bytes())
}

fn is_textual(media: &str) -> bool {
    media.starts_with("text/") || media.ends_with("json") || media.ends_with("xml")
}

pub(crate) fn is_html(content_type: Option<&str>, text: &str) -> bool {
    match media_type(content_type).as_str() {
        "text/html" | "application/xhtml+xml" => true,
        "" => {
            let start = page::clip(text.trim_start(), 14).to_lowercase();
            start.starts_with("<!doctype html") || start.starts_with("<html")
        }
        _ => false,
    }
}
