//! What a task file's rows share, and the task that one row makes of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use fumehood_record::{BlobId, BlobRef};
use fumehood_report::Role;
use fumehood_runtime::Result;
use fumehood_runtime::files::{Item, Snapshot};
use toml::Spanned;

use super::allowance::{ITEM, Templates};
use super::file::{File, MAX_LISTED, MAX_TEXT, Origin, Step, Text, read_text};
use super::folder::{Folder, Reader};
use super::steps::{Checks, Prepared};
use super::template::{MESSAGE, Row, fields, fill, overlaps, strings};
use super::tools::{Tools, fixtures};
use super::{Loaded, Loader, TaskGrants};
use crate::documents::{About, Conditions, Key, Solution, Task, encode};
use crate::refuse;

const MAX_ID: usize = 200;
const FOLDERS: [&str; 3] = ["inputs", "hidden", "solution"];

/// All that a task file's rows share.
pub(super) struct Package<'a> {
    loader: &'a Loader<'a>,
    origin: &'a Origin,
    file: &'a File,
    /// In the order of [`FOLDERS`].
    trees: Vec<(Snapshot, BlobRef)>,
    checks: Vec<Prepared>,
    generator: Option<Prepared>,
    grants: Arc<TaskGrants>,
    /// With its instruction still a template.
    common: Task,
    /// What each row's copy of that, and of the trees that it changes, takes besides its text.
    overhead: u64,
}

/// The fields that an agent, or the reader of a report, gets to see.
fn shown<'f>(file: &'f File, instruction: &'f str) -> BTreeSet<&'f str> {
    let inputs = file.files.iter().filter(|(path, _)| path.get_ref().starts_with("inputs/"));
    let texts = inputs.map(|(_, text)| text).chain(&file.group).chain(&file.family);
    let texts = texts.chain(&file.canaries).map(|text| text.get_ref().as_str());
    let id = file.dataset.iter().flat_map(|dataset| &dataset.id).map(|id| id.get_ref().as_str());
    texts.chain([instruction]).flat_map(fields).chain(id).collect()
}

fn inputs_of(steps: &[Spanned<Step>]) -> impl Iterator<Item = &str> {
    steps.iter().flat_map(|step| step.get_ref().input.values()).flat_map(strings)
}

/// The fields that checks are given.
fn checked(file: &File) -> impl Iterator<Item = &str> {
    inputs_of(&file.checks).flat_map(fields).filter(|name| *name != MESSAGE)
}

/// Every text of a task file that a row fills in.
fn templates<'f>(file: &'f File, instruction: &'f str) -> Templates<'f> {
    let texts = file.files.values().chain(&file.group).chain(&file.family);
    let texts = texts.chain(&file.canaries).chain(&file.solution);
    let inputs = inputs_of(&file.checks).chain(inputs_of(file.generate.as_slice()));
    Templates::new(texts.map(|text| text.get_ref().as_str()).chain(inputs).chain([instruction]))
}

/// The checks that a row can change: all if it fills in a file, and else those that name a field.
fn checks_of_rows(file: &File) -> Vec<usize> {
    let files = file.files.iter().filter(|(path, _)| !path.get_ref().starts_with("solution/"));
    let in_files = files.flat_map(|(_, text)| fields(text.get_ref())).next().is_some();
    let names_a_field = |index: &usize| {
        inputs_of(&file.checks[*index..=*index]).flat_map(fields).any(|name| name != MESSAGE)
    };
    let all = (0..file.checks.len()).filter(|_| file.dataset.is_some());
    all.filter(|index| in_files || names_a_field(index)).collect()
}

impl<'a> Package<'a> {
    pub(super) fn new(loader: &'a Loader<'a>, origin: &'a Origin, file: &'a File) -> Result<Self> {
        let root = origin.folder();
        let data = file.dataset.iter().map(|dataset| root.join(dataset.file.get_ref()));
        let folder = Folder::new(root, data.chain([origin.path.clone()]))?;
        let instruction = instruction(origin, file, &folder)?;
        if file.dataset.is_some() && templates(file, &instruction).fields().count() > MAX_LISTED {
            return Err(origin.too_many("fields"));
        }
        let seen = shown(file, &instruction);
        let hidden = file.dataset.iter().flat_map(|dataset| &dataset.hidden);
        if let Some(name) =
            hidden.clone().find(|name| seen.iter().any(|one| overlaps(one, name.get_ref())))
        {
            let why = format!("{:?} is hidden, and the task would show it", name.get_ref());
            let hint = "use it only in checks, the solution, and files under hidden/ or solution/";
            return Err(origin.wrong(name, why, hint));
        }

        let mut trees = Vec::new();
        for name in FOLDERS {
            let reader = if name == "inputs" { Reader::Agent } else { Reader::Check };
            let tree =
                folder.capture(&root.join(name), reader, &mut loader.staging.borrow_mut())?;
            let reference = loader.keep_json(&tree)?;
            trees.push((tree, reference));
        }
        let Checks { prepared, listed, formats } = Checks::read(loader, origin, &folder, file)?;
        let generator = file.generate.as_ref().map(|step| match step.get_ref() {
            Step { name: None, role: None, guest: Some(_), .. } => {
                Prepared::new(loader, origin, step.clone())
            }
            _ => Err(origin.at(
                step.span().start,
                "a generator has a guest, and no name or role",
                None,
            )),
        });
        let generator = generator.transpose()?;
        let has_files = !trees[0].0.is_empty()
            || generator.is_some()
            || file.files.keys().any(|path| path.get_ref().starts_with("inputs/"))
            || file.outputs.iter().any(|output| output.path.is_some())
            || inputs_of(&file.checks).any(|text| text.contains("/workspace"));
        let tools = Tools::read(loader, (origin, file), &folder, has_files)?;
        let forbidden = tools.forbidden(origin, file)?;
        let captured = file.fixtures.as_ref().map(|named| fixtures(origin, named)).transpose()?;
        let (captured, dated) = captured.unzip();

        let mut milestones: Vec<(String, usize)> = Vec::new();
        for milestone in &file.milestones {
            let (check, wanted) = (&milestone.check, milestone.check.get_ref());
            let name = milestone.name.as_ref().unwrap_or(wanted);
            let found =
                listed.iter().position(|one| one.name == *wanted && one.role != Role::Audit);
            let hint = "give it the `name` of a reward or validation check";
            let index = found.ok_or_else(|| origin.wrong(check, "there is no such check", hint))?;
            if milestones.iter().any(|(other, _)| other == name) {
                let why = format!("two milestones are named {name:?}");
                return Err(origin.wrong(check, why, "give each a `name` of its own"));
            }
            milestones.push((name.clone(), index));
        }
        let scalar =
            |value: &Option<_>| value.as_ref().map(|value| origin.scalar(value)).transpose();
        let is_unseen = |name: &str| !seen.iter().any(|one| one.eq_ignore_ascii_case(name));
        let secret = generator.is_some()
            || hidden.count() > 0
            || BTreeSet::from_iter(checked(file)).into_iter().any(is_unseen);
        let common = Task {
            id: String::new(),
            about: About {
                version: scalar(&file.version)?,
                objective: file.objective.clone(),
                not_tested: file.not_tested.clone(),
                date: scalar(&file.date)?,
                overlap: file.overlap.clone(),
            },
            group: None,
            family: None,
            instruction,
            inputs: trees[0].1,
            conditions: Conditions {
                formats,
                tools: tools.tables,
                callees: tools.callees,
                mounts: tools.mounts,
                fixtures: dated,
                budget: origin.budget(file)?,
                solution: trees[2].1,
            },
            canaries: Vec::new(),
            forbidden,
            checks: listed,
            milestones,
            key: trees[1].1,
            secret,
        };
        let grants = Arc::new(TaskGrants {
            toolbox: tools.toolbox,
            fixtures: captured,
            checks: prepared.iter().map(|check| check.grants.clone()).collect(),
            checks_of_rows: checks_of_rows(file),
            generator: generator.as_ref().map(|generator| generator.grants.clone()),
        });
        let is_changed =
            |folder: &str| file.files.keys().any(|path| path.get_ref().starts_with(folder));
        let changed = FOLDERS.iter().zip(&trees).filter(|(folder, _)| is_changed(folder));
        let copied: u64 = changed.map(|(_, (_, tree))| 4 * tree.size).sum();
        let in_tools =
            encode(&common.conditions.tools).iter().filter(|byte| **byte == b',').count();
        let listed: usize = file.lists().iter().map(|(_, count)| count).sum();
        let overhead = copied + ITEM * (listed + in_tools) as u64;
        Ok(Self {
            loader,
            origin,
            file,
            trees,
            checks: prepared,
            generator,
            grants,
            common,
            overhead,
        })
    }

    /// The instruction, still a template.
    pub(super) fn instruction(&self) -> &str {
        &self.common.instruction
    }

    pub(super) fn templates(&self) -> Templates<'_> {
        templates(self.file, self.instruction())
    }

    /// The fields that the agent or a check is given.
    pub(super) fn given(&self) -> Vec<&str> {
        let hidden =
            self.file.files.iter().filter(|(path, _)| path.get_ref().starts_with("hidden/"));
        let mut all = shown(self.file, self.instruction());
        all.extend(checked(self.file).chain(hidden.flat_map(|(_, text)| fields(text.get_ref()))));
        all.into_iter().collect()
    }

    /// One row's task. Its templates must have been paid for.
    pub(super) fn task(&self, id: String, row: Option<&Row>) -> Result<Loaded> {
        let Self { loader, origin, file, .. } = *self;
        if id.trim().is_empty() || id.len() > MAX_ID || id.contains(char::is_control) {
            let hint = format!("an id is one line of at most {MAX_ID} bytes");
            return Err(refuse(format!("{:?} cannot be a task's id", format!("{id:.80}")), hint));
        }
        loader.spend(self.overhead)?;
        let filled = |text: &Text| {
            fill(text.get_ref(), row).map_err(|why| origin.at(text.span().start, why, None))
        };
        let optional = |text: &Option<Text>| text.as_ref().map(filled).transpose();
        let instruction = fill(&self.common.instruction, row).and_then(|text| match text.trim() {
            "" => Err("the instruction is empty".to_owned()),
            text => Ok(text.to_owned()),
        });
        let instruction = instruction.map_err(|why| match &file.instruction {
            Some(text) => origin.at(text.span().start, why, None),
            None => {
                let path = origin.folder().join("instruction.md");
                refuse(
                    format!("{}: {why}", path.display()),
                    "write in it what the agent is asked; `fumehood help eval` shows a task",
                )
            }
        })?;

        let mut changed: [Option<Snapshot>; 3] = Default::default();
        for (path, text) in &file.files {
            let (top, rest) = path.get_ref().split_once('/').unwrap_or_default();
            let hint = "start it with inputs/, hidden/ or solution/";
            let index = FOLDERS.iter().position(|name| *name == top);
            let index = index.ok_or_else(|| origin.wrong(path, "no file can go there", hint))?;
            let content = Item::File(loader.keep(filled(text)?.as_bytes())?);
            let tree = changed[index].get_or_insert_with(|| self.trees[index].0.clone());
            origin.about(path, tree.insert(rest, content))?;
        }
        let tree = |index: usize| match &changed[index] {
            Some(tree) => loader.keep_json(tree).map(|reference| (reference, true)),
            None => Ok((self.trees[index].1, !self.trees[index].0.is_empty())),
        };
        let ((inputs, _), (hidden, hides), (files, solves)) = (tree(0)?, tree(1)?, tree(2)?);

        let checks = self.checks.iter().map(|check| check.pin(origin, row, true));
        let key = Key {
            hidden,
            checks: checks.collect::<Result<_>>()?,
            generator: self
                .generator
                .as_ref()
                .map(|one| one.pin(origin, row, false))
                .transpose()?,
            row: row.map(|row| BlobId::of(&encode(row))),
        };
        let solution = Solution { files, message: optional(&file.solution)?.unwrap_or_default() };
        let canaries = file.canaries.iter().map(filled).collect::<Result<Vec<_>>>()?;
        let mut task = Task {
            id,
            group: optional(&file.group)?.filter(|group| !group.is_empty()),
            family: optional(&file.family)?.filter(|family| !family.is_empty()),
            instruction,
            inputs,
            canaries: canaries.into_iter().filter(|canary| !canary.is_empty()).collect(),
            key: loader.keep_json(&key)?,
            secret: self.common.secret || hides,
            ..self.common.clone()
        };
        task.conditions.solution = loader.keep_json(&solution)?;
        // Each row has its own copy of all that is no template, too.
        let paid = task.instruction.len();
        loader.spend((encode(&task).len() - paid) as u64 + task.key.size / 4)?;
        let has_solution = solves || file.solution.is_some() || key.generator.is_some();
        Ok(Loaded { task, key, grants: Arc::clone(&self.grants), has_solution, row: None })
    }
}

fn instruction(origin: &Origin, file: &File, folder: &Folder) -> Result<String> {
    let path = origin.folder().join("instruction.md");
    match &file.instruction {
        Some(text) => Ok(text.get_ref().clone()),
        None if path.exists() => read_text(&folder.admit(&path, Reader::Agent)?, MAX_TEXT),
        None => {
            let hint = "write instruction.md beside the task file, or set `instruction` in it";
            Err(origin.at(0, "the task has no instruction", Some(hint)))
        }
    }
}
