//! URLs, parsed and changed as the URL Standard says.

use fumehood_sdk::{Value, json};
use url::{Url, quirks};

/// Parses a URL. Returns null if it is not valid.
pub(crate) fn parse(text: &str, base: Option<&str>) -> Value {
    let parsed = match base {
        Some(base) => Url::parse(base).and_then(|base| base.join(text)),
        None => Url::parse(text),
    };
    parsed.map_or(Value::Null, |url| described(&url))
}

/// Sets one part of a URL. Returns null if that leaves it as it was.
pub(crate) fn update(href: &str, part: &str, value: &str) -> Value {
    let Ok(mut url) = Url::parse(href) else { return Value::Null };
    let mut set = |setter: fn(&mut Url, &str)| {
        setter(&mut url, value);
        Ok(())
    };
    let changed = match part {
        "pathname" => set(quirks::set_pathname),
        "search" => set(quirks::set_search),
        "hash" => set(quirks::set_hash),
        "protocol" => quirks::set_protocol(&mut url, value),
        "username" => quirks::set_username(&mut url, value),
        "password" => quirks::set_password(&mut url, value),
        "host" => quirks::set_host(&mut url, value),
        "hostname" => quirks::set_hostname(&mut url, value),
        "port" => quirks::set_port(&mut url, value),
        _ => Err(()),
    };
    changed.map_or(Value::Null, |()| described(&url))
}

/// A URL's text, and where its parts are in that.
fn described(url: &Url) -> Value {
    let parts = quirks::internal_components(url);
    json!({
        "href": url.as_str(),
        "schemeEnd": parts.scheme_end,
        "usernameEnd": parts.username_end,
        "hostStart": parts.host_start,
        "hostEnd": parts.host_end,
        "port": parts.port,
        "pathStart": parts.path_start,
        "queryStart": parts.query_start,
        "fragmentStart": parts.fragment_start,
    })
}
