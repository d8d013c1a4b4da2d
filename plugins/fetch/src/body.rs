//! A response's bytes as text, or a description if they are not.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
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
        let text = fs::decompress(bytes, MAX_UNPACKED).ok().and_then(|bytes| {
            let encoding =
                declared(&bytes, content_type, &media).or_else(|| guessed(&bytes, &media))?;
            let text = encoding.decode(&bytes).0;
            let has_nul = text.bytes().take(SNIFFED).any(|byte| byte == 0);
            (!has_nul && !text.starts_with("%PDF-")).then(|| text.into_owned())
        });
        let media = if media.is_empty() { "an unknown type" } else { &media };
        text.map_or_else(|| Self::Binary(format!("{size} bytes of {media}, not shown")), Self::Text)
    }
}

fn media_type(content_type: Option<&str>) -> String {
    content_type.and_then(|text| text.split(';').next()).unwrap_or_default().trim().to_lowercase()
}

/// The encoding that a byte order mark, the header or the markup names, in that order.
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
    (Encoding::for_bom(bytes).map(|(encoding, _)| encoding))
        .or_else(|| label_after(&content_type?.to_lowercase(), "charset"))
        .or_else(in_markup)
}

fn label_after(text: &str, key: &str) -> Option<&'static Encoding> {
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?;
    let mut words = value.split(['"', '\'', ';', ' ', '/']);
    Encoding::for_label_no_replacement(words.find(|word| !word.is_empty())?.as_bytes())
}

/// Valid UTF-8 is text under any type. Other bytes are only if the type says so.
fn guessed(bytes: &[u8], media: &str) -> Option<&'static Encoding> {
    let textual = media.starts_with("text/") || media.ends_with("json") || media.ends_with("xml");
    match std::str::from_utf8(bytes) {
        Ok(_) => Some(UTF_8),
        Err(_) => textual.then_some(WINDOWS_1252),
    }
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
