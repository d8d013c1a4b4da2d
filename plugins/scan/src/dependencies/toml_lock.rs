//! Cargo.lock, poetry.lock and uv.lock, which are all TOML with a `[[package]]` for each package.

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::{Spanned, Value};

use super::lockfiles::Contents;
use crate::problem::Problem;
use crate::text::Lines;

#[derive(Deserialize)]
struct Lock {
    /// Early releases of uv wrote `[[distribution]]`.
    #[serde(alias = "distribution")]
    package: Option<Vec<Locked>>,
    /// Early releases of Cargo kept the top crate apart.
    root: Option<Locked>,
    version: Option<IgnoredAny>,
    metadata: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Locked {
    name: Spanned<String>,
    version: Option<String>,
    source: Option<Value>,
}

pub(super) fn parse(file: &str, text: &str) -> Result<Contents, Problem> {
    let lines = Lines::new(text);
    let lock: Lock = toml::from_str(text).map_err(|error| {
        let line = lines.at(error.span().map_or(0, |span| span.start));
        Problem::at(file, line, format!("not a lockfile: {}", error.message()))
    })?;
    if lock.package.is_none() && lock.root.is_none() && lock.version.or(lock.metadata).is_none() {
        return Err(Problem::at(file, 1, "not a lockfile: it has no `[[package]]`"));
    }
    let mut contents = Contents::default();
    for package in lock.package.iter().flatten().chain(&lock.root) {
        let (line, name) = (lines.at(package.name.span().start), package.name.get_ref());
        contents.pin(line, name, package.version.as_deref());
        if package.source.as_ref().is_some_and(is_unreleased) {
            contents.unreleased(line, name);
        }
    }
    Ok(contents)
}

/// Cargo writes a source as a URL, Poetry as a table with a `type`, and uv as a table of one key.
fn is_unreleased(source: &Value) -> bool {
    match (source.as_str(), source.get("type").and_then(Value::as_str)) {
        (Some(url), _) => url.starts_with("git+"),
        (_, Some(kind)) => matches!(kind, "git" | "url"),
        _ => source.get("git").or(source.get("url")).is_some(),
    }
}
