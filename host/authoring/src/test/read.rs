//! Reading `cases.toml`.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use fumehood_record::{Budget, Decision, Limits, Outcome};
use fumehood_runtime::Overrides;
use fumehood_runtime::spec::split_mount;
use fumehood_runtime::{Guest, Mount, Toolbox};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::case::{Case, Content, Expected, File, Files, Probe, Probing};
use super::json::Json;
use crate::error::Result;
use crate::files::Text;

pub(super) const HINT: &str = "each [[case]] has a `name`, its `input` or `files`, and a `verdict`, an `output` \
                               or an `error`; `fumehood help test` lists every key";
const SEEDS: u32 = 8;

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
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    name: Spanned<String>,
    tool: Option<String>,
    input: Option<Spanned<Value>>,
    #[serde(default)]
    files: BTreeMap<Spanned<String>, Value>,
    #[serde(default)]
    mount: Vec<Spanned<String>>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    toolbox: Option<Spanned<String>>,
    #[serde(default)]
    allow_tool: Vec<Spanned<String>>,
    #[serde(default)]
    seed: u64,
    fuel: Option<Spanned<Value>>,
    memory: Option<Spanned<Value>>,
    timeout: Option<Spanned<Value>>,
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

pub(super) fn cases(text: &Text) -> Result<Vec<Case>> {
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
    let with_tool = |case: Written| Written { tool: case.tool.or(tool.clone()), ..case };
    written.into_iter().map(|case| Reader(text).case(with_tool(case), &probes)).collect()
}

struct Reader<'a>(&'a Text);

impl Reader<'_> {
    /// Reads a value, and places any mistake at it.
    fn with<V, T, E: std::fmt::Display>(
        &self,
        value: &Spanned<V>,
        read: impl FnOnce(&V) -> Result<T, E>,
    ) -> Result<T> {
        read(value.get_ref()).map_err(|why| self.0.at(value.span().start, why))
    }

    fn json(&self, value: Option<&Spanned<Value>>) -> Result<Option<Json>> {
        value.map(|value| self.with(value, Json::stated)).transpose()
    }

    /// A limit, written as a number or as on the command line.
    fn amount<T: FromStr<Err = String>>(
        &self,
        value: Option<&Spanned<Value>>,
    ) -> Result<Option<T>> {
        let read = |value: &Value| value.as_str().map_or(value.to_string(), String::from).parse();
        value.map(|value| self.with(value, read)).transpose()
    }

    /// Paths are relative to the file, and may have Windows' separator.
    fn path(&self, path: &str) -> PathBuf {
        let folder = self.0.path.parent().unwrap_or(Path::new(""));
        let literal = folder.join(path);
        if literal.exists() { literal } else { folder.join(path.replace('\\', "/")) }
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

    fn mount(&self, text: &str) -> Result<Mount, String> {
        let (host, guest) = split_mount(text.as_ref()).map_err(|error| error.to_string())?;
        Ok(Mount::read_only(self.existing(&host.to_string_lossy())?, guest))
    }

    fn toolbox(&self, written: &Written) -> Result<Toolbox> {
        let open = |file| self.with(file, |path: &String| Toolbox::open(&self.path(path)));
        let mut toolbox = written.toolbox.as_ref().map(open).transpose()?.unwrap_or_default();
        for guest in &written.allow_tool {
            self.with(guest, |name| {
                let is_file = name.contains(['.', '/']);
                toolbox.add(Guest::open(if is_file { self.path(name) } else { name.into() })?)
            })?;
        }
        Ok(toolbox)
    }

    fn case(&self, written: Written, shared: &Probes) -> Result<Case> {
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
        let (mut limits, mut budget) = (Limits::default(), Budget::default());
        let given = Overrides {
            fuel: self.amount(written.fuel.as_ref())?,
            memory: self.amount(written.memory.as_ref())?,
            timeout: self.amount(written.timeout.as_ref())?,
            ..Overrides::default()
        };
        given.apply(&mut limits, &mut budget);
        let mounts = written.mount.iter().map(|mount| self.with(mount, |text| self.mount(text)));
        Ok(Case {
            input,
            files,
            mounts: mounts.collect::<Result<_>>()?,
            toolbox: self.toolbox(&written)?,
            limits,
            budget,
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
            env: written.env,
            seed: written.seed,
        })
    }
}
