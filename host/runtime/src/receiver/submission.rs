//! The submission: all that the receiver takes from a sender's record.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fumehood_record::Lookup;
use fumehood_record::{Blob, BlobId, BlobRef, Kind, Observed, RunId, Source, json};
use serde_json::value::RawValue;

use super::{Expectation, Stop, problem};
use crate::files::{Item, Snapshot};
use crate::{Run, Tool};
use fumehood_machine::path::{below, join};

/// Some input fields of a sender's, and the files that they name.
pub(super) struct Submission {
    /// The run that it was taken from.
    pub(super) run: RunId,
    /// Each field as JSON, with any path in it led to where `files` is mounted.
    pub(super) fields: BTreeMap<String, String>,
    /// The fields' other strings, each as the path that it would be if the verifier opened it.
    pub(super) other_strings: BTreeSet<String>,
    /// The files that the sender's run saw, if a field names any. One file may draw on another.
    pub(super) files: Option<Arc<Snapshot>>,
    /// The contents of those that it read.
    pub(super) blobs: Vec<Blob>,
}

/// A run's input fields, each as JSON.
pub(super) fn input_of(run: &Run) -> BTreeMap<String, &str> {
    json::members(run.input.as_deref().unwrap_or_default())
}

/// The keys of the fields that the receiver states.
pub(super) fn stated_keys(expected: &Expectation) -> BTreeSet<String> {
    let whole = json::members(expected.input.as_deref().unwrap_or_default());
    whole.into_keys().chain(expected.fields.iter().map(|field| field.key.clone())).collect()
}

/// Where a sender's files are mounted in the receiver's run. No input can spell it, or the place of
/// the receiver's files, since the sender's input is part of what a run id is the hash of.
pub(super) fn senders_root(run: RunId) -> String {
    format!("/sent-{run:.32}")
}

impl Submission {
    pub(super) fn take(
        source: &dyn Source,
        sent: &Run,
        tool: &Tool,
        expected: &Expectation,
    ) -> Result<Self, Stop> {
        let input = input_of(sent);
        let keys = match expected.is_of_identity() {
            true => input.keys().cloned().collect(),
            false => senders_keys(tool, expected)?,
        };
        let (taken, left): (BTreeMap<_, _>, BTreeMap<_, _>) =
            input.into_iter().partition(|(key, _)| keys.contains(key));
        let mut paths = SendersPaths {
            sent,
            of_other_fields: left.values().filter_map(|value| path_in(sent, value)).collect(),
            other_strings: BTreeSet::new(),
            found_any: false,
        };
        let fields = taken.into_iter().map(|(key, value)| (key, paths.relocate(value))).collect();
        let mut submission = Self {
            run: sent.id,
            fields,
            other_strings: paths.other_strings,
            files: None,
            blobs: Vec::new(),
        };
        if paths.found_any {
            let observed = &sent.record.observed;
            let files = tree_of(observed).map_err(|why| problem(format!("in its files, {why}")))?;
            submission.files = Some(Arc::new(files));
            for content in observed.files.values().filter_map(|file| file.found()) {
                submission.blobs.push(source.blob(*content)?);
            }
        }
        Ok(submission)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &String> {
        self.fields.keys()
    }
}

/// The keys of the fields that are the sender's to give.
fn senders_keys(tool: &Tool, expected: &Expectation) -> Result<BTreeSet<String>, Stop> {
    let (fields, stated) = (tool.fields(), stated_keys(expected));
    let is_closed = tool.input_schema["additionalProperties"] == false;
    for key in stated.iter().chain(&expected.any) {
        if is_closed && fields.iter().all(|field| field.name != *key) {
            return Err(problem(format!("the run is of {}, which has no field {key}", tool.name)));
        }
    }
    let has_marks = fields.iter().any(|field| field.submission);
    let mut keys: BTreeSet<String> = expected.any.iter().cloned().collect();
    for field in fields.into_iter().filter(|field| !stated.contains(&field.name)) {
        if field.submission || (field.required && !has_marks) {
            keys.insert(field.name);
        } else if field.required && !keys.contains(&field.name) {
            return Err(problem(format!(
                "{0} is yours to choose; state it with --expect, or leave it to the sender with --any {0}",
                field.name
            )));
        }
    }
    Ok(&keys - &stated)
}

/// The guest path that a field of a run names, if it is a string.
pub(super) fn path_in(run: &Run, value: &str) -> Option<String> {
    let text: String = serde_json::from_str(value).ok()?;
    Some(absolute(working_folder(run), &text))
}

fn working_folder(run: &Run) -> &str {
    run.record.request.env.get("PWD").map_or("/", String::as_str)
}

/// A path from the root, with no `.` or `..` in it.
pub(super) fn absolute(folder: &str, path: &str) -> String {
    let folder = if path.starts_with('/') { "" } else { folder };
    let mut names = Vec::new();
    for name in folder.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    format!("/{}", names.join("/"))
}

/// Tells the paths in a sender's fields from their other text, by what the sender's run saw.
struct SendersPaths<'a> {
    sent: &'a Run,
    /// What the fields that are not taken name.
    of_other_fields: BTreeSet<String>,
    other_strings: BTreeSet<String>,
    found_any: bool,
}

impl SendersPaths<'_> {
    /// A JSON value, with each path in it led to the sender's files.
    fn relocate(&mut self, value: &str) -> String {
        match value.as_bytes().first() {
            Some(b'"') => self.relocate_string(value),
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(value).unwrap_or_default();
                let items: Vec<_> = items.iter().map(|item| self.relocate(item.get())).collect();
                format!("[{}]", items.join(","))
            }
            Some(b'{') => {
                let members = json::members(value).into_iter();
                json::object(members.map(|(key, member)| (key, self.relocate(member))))
            }
            _ => value.to_owned(),
        }
    }

    fn relocate_string(&mut self, value: &str) -> String {
        let text: String = serde_json::from_str(value).unwrap_or_default();
        let path = absolute(working_folder(self.sent), &text);
        if !text.is_empty() && self.was_used(&path) {
            self.found_any = true;
            return json::quote(&format!("{}{path}", senders_root(self.sent.id)));
        }
        self.other_strings.insert(absolute("/", &text));
        value.to_owned()
    }

    /// Whether the sender's run used a path as a file or a folder.
    fn was_used(&self, path: &str) -> bool {
        let observed = &self.sent.record.observed;
        let is_link = |path: &str| matches!(observed.lookups.get(path), Some(Lookup::Symlink(_)));
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let mut inside = (observed.files.range(join(path, "")..).map(|(file, _)| file))
            .take_while(|file| below(path, file).is_some());
        observed.files.contains_key(path)
            || observed.listings.contains_key(path)
            || is_link(path)
            || folders.any(is_link)
            || inside.any(|file| !self.of_other_fields.contains(file))
    }
}

/// All that a run saw of its mounts. A file that it did not read is there, and cannot be read.
fn tree_of(observed: &Observed) -> crate::Result<Snapshot> {
    let unread =
        |size| Item::File(BlobRef { digest: BlobId::of(b"a file that was not read"), size });
    let mut items = BTreeMap::new();
    for (folder, listing) in &observed.listings {
        items.insert(folder.clone(), Item::Dir);
        for (name, kind) in listing.found().into_iter().flatten() {
            items
                .insert(join(folder, name), if *kind == Kind::Dir { Item::Dir } else { unread(0) });
        }
    }
    for (path, lookup) in &observed.lookups {
        let item = match lookup {
            Lookup::File(size) => unread(*size),
            Lookup::Dir => Item::Dir,
            Lookup::Symlink(target) => Item::Symlink(target.clone()),
            _ => continue,
        };
        items.insert(path.clone(), item);
    }
    for (path, file) in &observed.files {
        items.extend(file.found().map(|content| (path.clone(), Item::File(*content))));
    }
    for (path, _) in observed.executable.iter().filter(|(_, flag)| **flag) {
        if let Some(&Item::File(content)) = items.get(path) {
            items.insert(path.clone(), Item::Executable(content));
        }
    }
    let mut tree = Snapshot::default();
    for (path, item) in items.into_iter().filter(|(path, _)| path != "/") {
        tree.insert(path.trim_start_matches('/'), item)?;
    }
    Ok(tree)
}
