//! What a task's agent works with: its toolbox, its fixtures, and what it is told not to do.

use std::collections::BTreeMap;
use std::path::Path;

use fumehood_record::Callee;
use fumehood_record::{BlobId, Bundle, Source};
use fumehood_runtime::spec::TomlFile;
use fumehood_runtime::{Fixtures, Result, Roles, Toolbox};
use fumehood_workspace::{CHANGED, MOUNT, ORIGINAL};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use serde_json::Value;
use toml::Table;

use super::Loader;
use super::file::{File, MAX_TEXT, Origin, Text, read_text};
use super::folder::{Folder, hash};
use crate::documents::Forbidden;
use crate::refuse;

/// The guest paths that a trial mounts for itself.
const TAKEN: [&str; 3] = [MOUNT, ORIGINAL, CHANGED];

pub(super) struct Tools {
    pub(super) toolbox: Toolbox,
    pub(super) tables: BTreeMap<String, Value>,
    pub(super) callees: BTreeMap<String, Callee>,
    pub(super) mounts: BTreeMap<String, BlobId>,
}

/// A toolbox file, as a task may have it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Own {
    #[serde(default)]
    tools: Table,
}

impl Tools {
    /// `has_files` says whether a task that names no tools needs those for files.
    pub(super) fn read(
        loader: &Loader<'_>,
        (origin, file): (&Origin, &File),
        folder: &Folder,
        has_files: bool,
    ) -> Result<Self> {
        let (path, text) = match (&file.toolbox, &file.tools) {
            (Some(named), Some(_)) => {
                return Err(origin.wrong(named, "there is also a [tools]", "keep one of the two"));
            }
            (Some(named), None) => {
                let path = origin.folder().join(named.get_ref());
                (path.clone(), origin.about(named, read_text(&path, MAX_TEXT))?)
            }
            (None, Some(_)) => (origin.path.clone(), origin.text.clone()),
            (None, None) if has_files => {
                (origin.path.clone(), format!("[tools.{}]", Roles::get().task_tools))
            }
            (None, None) => (origin.path.clone(), String::new()),
        };
        let own = Origin { path, text, trusted: Vec::new() };
        let toolbox =
            Toolbox::within(&own.path, &own.text, loader.runtime.variables(), &|name, trusted| {
                let trusted = if trusted.is_empty() { &origin.trusted } else { trusted };
                loader.guest(&own.path, name, trusted)
            })?;
        let written = file.tools.clone().map_or_else(|| parse(&own), Ok)?;

        let mut tables = BTreeMap::new();
        for (name, guest) in toolbox.guests() {
            let mut table = serde_json::to_value(written.get(name)).unwrap_or_default();
            table["guest"] = guest.reference().digest.to_string().into();
            tables.insert(name.to_owned(), table);
        }
        let mut mounts = BTreeMap::new();
        for mount in toolbox.mounts() {
            if let Some(taken) =
                TAKEN.iter().find(|taken| Path::new(mount.guest()).starts_with(taken))
            {
                let message = format!("{}: a tool has a mount in {taken}", own.path.display());
                return Err(refuse(message, "put the files in inputs/, or mount them elsewhere"));
            }
            if let Some(host) = mount.host() {
                let digest = folder.digest(host)?;
                mounts.insert(folder.relative(&host.canonicalize().unwrap_or_default()), digest);
            }
        }
        let callees = toolbox.callees(None, loader.runtime, loader.watch)?;
        Ok(Self { toolbox, tables, callees, mounts })
    }

    /// A misspelt name would leave a rule that nothing can break.
    pub(super) fn forbidden(&self, origin: &Origin, file: &File) -> Result<Forbidden> {
        let texts = |all: &[Text]| all.iter().map(|one| one.get_ref().clone()).collect::<Vec<_>>();
        let written = &file.forbidden;
        for glob in written.read.iter().chain(&written.write) {
            origin.about(glob, globs(std::slice::from_ref(glob.get_ref())))?;
        }
        let is_known = |name: &str| {
            let needs_approval = |(table, written): (&String, &Value)| {
                name.starts_with(table.as_str()) && !written["approval"].is_null()
            };
            self.callees.contains_key(name) || self.tables.iter().any(needs_approval)
        };
        if let Some(name) = written.tools.iter().find(|name| !is_known(name.get_ref())) {
            let names: Vec<&str> = self.callees.keys().map(String::as_str).collect();
            let hint = match names.is_empty() {
                true => "give it one, such as [tools.files]".to_owned(),
                false => format!("the task's tools are: {}", names.join(", ")),
            };
            return Err(origin.wrong(name, "the task has no such tool", &hint));
        }
        let (read, write) = (texts(&written.read), texts(&written.write));
        Ok(Forbidden { read, write, tools: texts(&written.tools) })
    }
}

fn parse(origin: &Origin) -> Result<Table> {
    let hint = "a task's toolbox has only [tools]; its budget is in the task file";
    Ok(TomlFile { hint, ..origin.as_toml() }.parse::<Own>()?.tools)
}

/// The fixtures, their digest, and when the newest of them was captured.
pub(super) fn fixtures(origin: &Origin, named: &Text) -> Result<(Fixtures, (BlobId, String))> {
    let path = origin.folder().join(named.get_ref());
    let bundle = Bundle::open(&path, Bundle::DEFAULT_LIMIT).map_err(|error| {
        origin.wrong(named, error, "name a bundle that `fumehood export` wrote")
    })?;
    let mut newest = 0;
    for run in bundle.runs() {
        newest = newest.max(bundle.receipt(*run)?.started_us);
    }
    Ok((Fixtures::new(bundle)?, (hash(&path)?.digest, crate::time(newest))))
}

/// Compiles the globs of forbidden paths in the workspace. One that names a folder covers all that it holds.
pub(crate) fn globs(patterns: &[String]) -> Result<GlobSet> {
    let bad = |error: globset::Error| refuse(error.to_string(), "write a glob such as tests/**");
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern =
            pattern.trim_start_matches("/workspace/").trim_start_matches("./").trim_matches('/');
        for spelling in [pattern.to_owned(), format!("{pattern}/**")] {
            set.add(GlobBuilder::new(&spelling).literal_separator(true).build().map_err(bad)?);
        }
    }
    set.build().map_err(bad)
}
