//! Reading `cases.toml`.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use fumehood_record::{Decision, Outcome};
use fumehood_runtime::spec::{Grants, path_from};
use fumehood_runtime::{Guest, Toolbox, Variables};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::case::{Case, Content, Expected, File, Files, Probe, Probing};
use super::json::Json;
use crate::error::Result;
use crate::files::Text;

pub(super) const HINT: &str = "each [[case]] has a `name`, its `input` or `files`, and a `verdict`, an `output` \
                               or an `error`; `fumehood help test` lists every key";
const SEEDS: u32 = 8;
/// The keys that a case shares with any call, and that are read as a toolbox's are.
const CALL_KEYS: &str =
    "mount overlay scratch env fuel memory timeout stack max-output max-scratch max-read";
/// The keys of [`Written`].
const OWN_KEYS: &str =
    "name tool input files toolbox allow-tool seed outcome verdict output error written probes";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    /// For the cases that name none.
    tool: Option<String>,
    #[serde(default)]
    probes: Probes,
    #[serde(default)]
    case: Vec<Written>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Probes {
    submission: Option<String>,
    allow: Option<Vec<Probe>>,
    seeds: Option<u16>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Written {
    name: Spanned<String>,
    tool: Option<String>,
    input: Option<Spanned<Value>>,
    #[serde(default)]
    files: BTreeMap<Spanned<String>, Value>,
    toolbox: Option<Spanned<String>>,
    #[serde(default)]
    allow_tool: Vec<Spanned<String>>,
    #[serde(default)]
    seed: u64,
    outcome: Option<Outcome>,
    verdict: Option<Decision>,
    output: Option<Spanned<Value>>,
    error: Option<String>,
    #[serde(default)]
    written: BTreeMap<String, String>,
    #[serde(default)]
    probes: Probes,
}

/// A file that is written out in the case.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Inline {
    name: Option<String>,
    text: String,
}

pub(super) fn cases(text: &Text, variables: &Variables) -> Result<Vec<Case>> {
    let Document { tool, probes, case: written } = text.toml()?;
    if written.is_empty() {
        return Err(text.at(0, "there is no [[case]], so nothing would be tested"));
    }
    let mut names = HashSet::new();
    if let Some(Written { name, .. }) =
        written.iter().find(|case| !names.insert(case.name.get_ref()))
    {
        return Err(text.at(name.span().start, format!("two cases are named {:?}", name.get_ref())));
    }
    let file = text.as_toml();
    let document = file.document()?;
    let tables = document.get_ref().get("case").and_then(|all| all.get_ref().as_array());
    let reader = Reader { text, variables };
    let mut cases = Vec::new();
    for (mut case, table) in written.into_iter().zip(tables.into_iter().flatten()) {
        case.tool = case.tool.or(tool.clone());
        let grants = file.grants(table, &file.spec(table, CALL_KEYS, OWN_KEYS)?, variables)?;
        cases.push(reader.case(case, grants.planted(), &probes)?);
    }
    Ok(cases)
}

struct Reader<'a> {
    text: &'a Text,
    variables: &'a Variables,
}

impl Reader<'_> {
    /// Reads a value, and places any mistake at it.
    fn with<V, T, E: std::fmt::Display>(
        &self,
        value: &Spanned<V>,
        read: impl FnOnce(&V) -> Result<T, E>,
    ) -> Result<T> {
        read(value.get_ref()).map_err(|why| self.text.at(value.span().start, why))
    }

    fn json(&self, value: Option<&Spanned<Value>>) -> Result<Option<Json>> {
        value.map(|value| self.with(value, Json::stated)).transpose()
    }

    fn path(&self, path: &str) -> PathBuf {
        path_from(self.text.as_toml().folder(), Path::new(path))
    }

    fn existing(&self, path: &str) -> Result<PathBuf, String> {
        let path = self.path(path);
        path.metadata().map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        Ok(path)
    }

    fn file(&self, key: &str, value: &Value) -> Result<File, String> {
        if let Some(path) = value.as_str() {
            let (content, path) = (Content::Host(self.existing(path)?), path.replace('\\', "/"));
            let name = Path::new(&path).file_name().and_then(|name| name.to_str());
            return Ok(File { name: name.unwrap_or("dir").to_owned(), content });
        }
        let Inline { name, text } = value.clone().try_into().map_err(
            |_| "expected a path, a table with `text` and perhaps `name`, or an array of these",
        )?;
        Ok(File { name: name.unwrap_or(format!("{key}.txt")), content: Content::Text(text) })
    }

    fn files(&self, key: &str, value: &Value) -> Result<Files, String> {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let each = values.iter().map(|value| self.file(key, value));
        Ok(Files { listed: value.is_array(), each: each.collect::<Result<_, _>>()? })
    }

    fn toolbox(&self, written: &Written) -> Result<Toolbox> {
        let open = |file| {
            self.with(file, |path: &String| Toolbox::open_with(&self.path(path), self.variables))
        };
        let mut toolbox = written.toolbox.as_ref().map(open).transpose()?.unwrap_or_default();
        for guest in &written.allow_tool {
            self.with(guest, |name| {
                let is_file = name.contains(['.', '/']);
                let place = if is_file { self.path(name) } else { name.into() };
                toolbox.add(Guest::open_with(place, self.variables)?)
            })?;
        }
        Ok(toolbox)
    }

    fn case(&self, written: Written, grants: Grants, shared: &Probes) -> Result<Case> {
        let object = |value: &Value| match Json::stated(value)? {
            Json::Object(members) => Ok(members),
            _ => Err("the input must be a table, or a string that holds a JSON object".to_owned()),
        };
        let input = written.input.as_ref().map(|input| self.with(input, object));
        let input = input.transpose()?.unwrap_or_default();
        let mut files = BTreeMap::new();
        for (key, value) in &written.files {
            let read = self.with(key, |key| match input.contains_key(key) {
                true => Err(format!("{key} is in both `input` and `files`")),
                false => self.files(key, value),
            })?;
            files.insert(key.get_ref().clone(), read);
        }
        Ok(Case {
            input,
            files,
            grants,
            toolbox: self.toolbox(&written)?,
            expected: Expected {
                output: self.json(written.output.as_ref())?,
                outcome: written.outcome,
                verdict: written.verdict,
                error: written.error,
                written: written.written,
            },
            probing: Probing {
                submission: written.probes.submission.or(shared.submission.clone()),
                allow: written.probes.allow.or(shared.allow.clone()).unwrap_or_default(),
                seeds: written.probes.seeds.or(shared.seeds).map_or(SEEDS, u32::from),
            },
            name: written.name.into_inner(),
            tool: written.tool,
            seed: written.seed,
        })
    }
}
