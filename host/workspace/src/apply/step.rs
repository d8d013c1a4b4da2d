//! The change to one path, as a plan has it.

use fumehood_record::sys::Attributes;
use fumehood_record::{Blob, BlobRef, Kind, Source};

use super::Status;
use super::draft_names::Draft;
use super::target::Found;
use crate::edit::{Edit, Node};

/// The change to one path, and how it stands.
pub struct Step {
    /// What is to be done to the host.
    pub(super) edit: Edit,
    pub(super) found: Found,
    /// The extended attributes of what was found, if nothing at this path will have them.
    pub(super) lost_attributes: Option<Attributes>,
    pub(super) status: Status,
    pub(super) merge: Option<Box<Merge>>,
    /// Its new content, if that has been written ahead.
    pub(super) draft: Option<Draft>,
    pub(super) backup: Option<String>,
    /// The mode of the file that was written.
    pub(super) written_mode: Option<u32>,
}

/// A change that was merged into a file which had been edited on the host.
pub(super) struct Merge {
    /// The change as it was before the merge.
    pub(super) asked: Edit,
    pub(super) host: Blob,
    pub(super) result: Blob,
}

impl Step {
    pub(super) fn new(edit: Edit) -> Self {
        Self {
            edit,
            found: Found::NOTHING,
            lost_attributes: None,
            status: Status::Ready,
            merge: None,
            draft: None,
            backup: None,
            written_mode: None,
        }
    }

    /// How it stands.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// `add`, `modify`, `remove`, or `replace` if it becomes another kind of thing.
    pub fn action(&self) -> &'static str {
        match (&self.edit.before, &self.edit.after) {
            (Node::Absent, _) => "add",
            (_, Node::Absent) => "remove",
            (Node::File(_), Node::File(_)) | (Node::Link(_), Node::Link(_)) => "modify",
            _ => "replace",
        }
    }

    /// Whether it is merged with edits that were made on the host.
    pub fn is_merged(&self) -> bool {
        self.merge.is_some()
    }

    /// What it becomes, or what it was if it is removed.
    pub fn kind(&self) -> Kind {
        let Edit { before, after, .. } = &self.edit;
        after.kind().or(before.kind()).unwrap_or(Kind::Other)
    }

    /// The name under which [`Out`](super::Out) kept the file that this replaced.
    pub fn backup(&self) -> Option<&str> {
        self.backup.as_deref()
    }

    pub(super) fn is_ready(&self) -> bool {
        self.status == Status::Ready
    }

    /// The change as it was before any merge.
    pub(super) fn asked(&self) -> &Edit {
        self.merge.as_ref().map_or(&self.edit, |merge| &merge.asked)
    }

    /// One of the contents that it names.
    pub(super) fn blob(
        &self,
        wanted: BlobRef,
        source: &dyn Source,
    ) -> fumehood_record::Result<Blob> {
        let mut own = self.merge.iter().flat_map(|merge| [&merge.host, &merge.result]);
        match own.find(|blob| blob.reference() == wanted) {
            Some(blob) => Ok(blob.clone()),
            None => source.blob(wanted),
        }
    }
}
