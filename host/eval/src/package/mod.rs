//! Reading tasks from disk. All that can be wrong with one is found here, before any trial runs.

mod allowance;
mod dataset;
mod faults;
mod file;
mod folder;
pub(crate) mod parquet;
mod rows;
mod spreadsheet;
mod steps;
mod task;
mod template;
mod tools;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fumehood_record::Staging;
use fumehood_record::{BlobRef, Store};
use fumehood_report::Exclusion;
use fumehood_runtime::signing::PublicKey;
use fumehood_runtime::{Fixtures, Guest, HttpGrant, Lock, Result, Runtime, Secret, Toolbox, Watch};
use globset::Glob;
use serde::Serialize;

use crate::documents::{Key, Task, encode};
use crate::refuse;
use allowance::Allowance;
use folder::unreadable;

pub(crate) use faults::is_spreadsheet_error;
pub(crate) use template::escape;
pub(crate) use tools::globs;

pub(crate) const MAX_TASKS: usize = 100_000;
/// How many bytes a dataset may have, packed or unpacked.
const MAX_DATASET: u64 = 256 << 20;
const TASK_FILE: &str = "task.toml";
/// How deep in a suite its tasks may be.
const MAX_DEPTH: usize = 16;

/// Tasks that have been read and checked, with their files captured.
pub struct Suite {
    pub(crate) path: PathBuf,
    pub(crate) tasks: Vec<Loaded>,
    pub(crate) exclusions: Vec<Exclusion>,
    pub(crate) staging: Staging,
}

/// A task that can be run.
pub(crate) struct Loaded {
    pub(crate) task: Task,
    pub(crate) key: Key,
    pub(crate) grants: Arc<TaskGrants>,
    pub(crate) has_solution: bool,
    pub(crate) row: Option<FromRow>,
}

/// What is known of a task that a dataset's row made.
pub(crate) struct FromRow {
    /// `FILE:LINE`.
    pub(crate) place: String,
    /// Why it cannot be a fair task, if its cells show that.
    pub(crate) fault: Option<String>,
    /// The reference solution's final message.
    pub(crate) solution: Option<String>,
}

/// The host's side of a package's calls, which all of its rows share.
pub(crate) struct TaskGrants {
    pub(crate) toolbox: Toolbox,
    pub(crate) fixtures: Option<Fixtures>,
    pub(crate) checks: Vec<Grants>,
    /// The indexes of the checks that a row can change, by their input or by a file.
    pub(crate) checks_of_rows: Vec<usize>,
    pub(crate) generator: Option<Grants>,
}

#[derive(Clone)]
pub(crate) struct Grants {
    pub(crate) guest: Guest,
    pub(crate) toolbox: Toolbox,
    pub(crate) http: Vec<HttpGrant>,
    pub(crate) secrets: Vec<Secret>,
    /// Whether its tool says which of its inputs hold the work to be judged.
    pub(crate) marks_submission: bool,
}

/// What the packages of a suite share while they are read.
struct Loader<'a> {
    runtime: &'a Runtime,
    watch: &'a Arc<dyn Watch>,
    staging: RefCell<Staging>,
    guests: RefCell<HashMap<PathBuf, Guest>>,
    allowance: RefCell<Allowance>,
}

impl Loader<'_> {
    /// The guest that a task's or a toolbox's file names, if it is the one in that file's lock.
    fn guest(&self, file: &Path, name: &str, trusted: &[PublicKey]) -> Result<Guest> {
        Lock::beside(file)?
            .guest_by(name, trusted, self.runtime.variables(), &|place| self.open(place))
    }

    fn open(&self, name: &Path) -> Result<Guest> {
        let key = name.canonicalize().ok().filter(|_| name.components().count() > 1);
        let key = key.unwrap_or(name.to_owned());
        let mut guests = self.guests.borrow_mut();
        if !guests.contains_key(&key) {
            guests.insert(key.clone(), Guest::open_with(name, self.runtime.variables())?);
        }
        Ok(guests[&key].clone())
    }

    fn spend(&self, bytes: u64) -> Result<()> {
        self.allowance.borrow_mut().spend(bytes)
    }

    fn keep(&self, bytes: &[u8]) -> Result<BlobRef> {
        Ok(self.staging.borrow_mut().capture(bytes)?.expect("a slice can be read").reference())
    }

    fn keep_json(&self, document: &impl Serialize) -> Result<BlobRef> {
        self.keep(&encode(document))
    }
}

impl Suite {
    /// Reads a task file, a task's folder or a folder of tasks.
    pub fn read(
        path: &Path,
        runtime: &Runtime,
        store: &Store,
        watch: &Arc<dyn Watch>,
    ) -> Result<Self> {
        Self::read_with(path, runtime, store, watch, &[])
    }

    /// The same, where `plugins` take the place of the built-in ones of their names.
    pub(crate) fn read_with(
        path: &Path,
        runtime: &Runtime,
        store: &Store,
        watch: &Arc<dyn Watch>,
        plugins: &[Guest],
    ) -> Result<Self> {
        let real = path.canonicalize().map_err(|error| {
            let hint = "name a task's folder, a folder of tasks, or a .toml task file";
            refuse(format!("cannot read the tasks {}: {error}", path.display()), hint)
        })?;
        let staging = RefCell::new(store.stage());
        let guests =
            RefCell::new(plugins.iter().map(|one| (one.name().into(), one.clone())).collect());
        let loader = Loader { runtime, watch, staging, guests, allowance: RefCell::default() };
        let (mut tasks, mut ids) = (Vec::new(), HashSet::new());
        for (file, place) in find(path)? {
            for loaded in rows::read(&loader, &file, place.as_deref(), &name_of(&real))? {
                if !ids.insert(loaded.task.id.clone()) {
                    let message = format!("two tasks have the id {:?}", loaded.task.id);
                    return Err(refuse(message, "rename a folder, or a dataset's row"));
                }
                tasks.push(loaded);
            }
            if tasks.len() > MAX_TASKS {
                let message = format!("{} has more than {MAX_TASKS} tasks", path.display());
                return Err(refuse(message, "split it, and evaluate each part"));
            }
        }
        Ok(Self { path: real, tasks, exclusions: Vec::new(), staging: loader.staging.into_inner() })
    }

    /// What it is called: its folder's name, or its file's.
    pub fn name(&self) -> String {
        name_of(&self.path)
    }

    /// Keeps the tasks that a pattern names: by id, by a folder above them, or by a glob.
    pub fn select(&mut self, patterns: &[String]) -> Result<()> {
        let mut chosen = vec![patterns.is_empty(); self.tasks.len()];
        for pattern in patterns {
            let glob = Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
            let folder = format!("{}/", pattern.trim_end_matches('/'));
            let mut any = false;
            for (Loaded { task, .. }, chosen) in self.tasks.iter().zip(&mut chosen) {
                let named = format!("{}/", task.id).starts_with(&folder)
                    || glob.as_ref().is_some_and(|glob| glob.is_match(&task.id));
                (any, *chosen) = (any || named, *chosen || named);
            }
            if !any {
                let some: Vec<&str> = self.tasks.iter().take(5).map(|one| &*one.task.id).collect();
                let hint = format!("the first ids are {}", some.join(", "));
                return Err(refuse(format!("no task matches {pattern:?}"), hint));
            }
        }
        self.exclude("not chosen by --task", |index| !chosen[index]);
        Ok(())
    }

    /// Keeps the first tasks.
    pub fn limit(&mut self, most: usize) {
        self.exclude(&format!("past --limit {most}"), |index| index >= most);
    }

    /// Sets one limit of every task's budget, as [`Budget::set`](crate::Budget::set) does.
    pub fn set_budget(&mut self, key: &str, value: &str) -> Result<()> {
        let set = |one: &mut Loaded| one.task.conditions.budget.set(key, value);
        (self.tasks.iter_mut().try_for_each(set))
            .map_err(|why| refuse(format!("--budget: {why}"), "write it as tokens=20k or time=5m"))
    }

    fn exclude(&mut self, reason: &str, excluded: impl Fn(usize) -> bool) {
        let all = std::mem::take(&mut self.tasks).into_iter().enumerate();
        let (gone, kept): (Vec<_>, Vec<_>) = all.partition(|(index, _)| excluded(*index));
        self.tasks = kept.into_iter().map(|(_, one)| one).collect();
        if !gone.is_empty() {
            let tasks = gone.into_iter().map(|(_, one)| one.task.id).collect();
            self.exclusions.push(Exclusion { reason: reason.to_owned(), tasks });
        }
    }
}

fn name_of(real: &Path) -> String {
    let name = match real.parent() {
        Some(folder) if real.ends_with(TASK_FILE) => folder.file_name(),
        _ if real.is_file() => real.file_stem(),
        _ => real.file_name(),
    };
    name.map_or("tasks".into(), |name| name.to_string_lossy().into_owned())
}

/// Each task file, in order, with its folder's path in the suite if there is a suite.
fn find(path: &Path) -> Result<Vec<(PathBuf, Option<String>)>> {
    if !path.is_dir() {
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            let hint =
                "a dataset needs a short task file that names it, as `fumehood help eval` shows";
            return Err(refuse(format!("{} is not a .toml task file", path.display()), hint));
        }
        return Ok(vec![(path.to_owned(), None)]);
    }
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![(path.to_owned(), Vec::<String>::new())];
    while let Some((folder, names)) = pending.pop() {
        if !seen.insert(folder.canonicalize().map_err(unreadable(&folder))?) {
            continue;
        }
        if folder.join(TASK_FILE).exists() {
            found.push((folder.join(TASK_FILE), (!names.is_empty()).then(|| names.join("/"))));
            continue;
        }
        // Passing over it would quietly make the suite smaller.
        if folder.join("instruction.md").exists() || names.len() == MAX_DEPTH {
            let hint = format!("each task needs one, at most {MAX_DEPTH} folders down");
            return Err(refuse(format!("{} has no {TASK_FILE}", folder.display()), hint));
        }
        for entry in folder.read_dir().map_err(unreadable(&folder))? {
            let entry = entry.map_err(unreadable(&folder))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !name.starts_with('.') && entry.path().is_dir() {
                pending.push((entry.path(), [names.as_slice(), &[name]].concat()));
            }
        }
    }
    if found.is_empty() {
        let hint =
            format!("a task is a folder with a {TASK_FILE}; name any other task file itself");
        return Err(refuse(format!("{} holds no task", path.display()), hint));
    }
    found.sort();
    Ok(found)
}
