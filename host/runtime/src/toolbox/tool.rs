//! One tool of a toolbox, and what it can reach.

use std::sync::Arc;

use fumehood_record::Callee;
use serde_json::{Value, json};

use super::table::{NeedsApproval, NetworkAccess, Table, WorkspaceAccess};
use crate::{Description, Tool};

/// A tool that a toolbox grants.
#[derive(Clone, Debug)]
pub struct GrantedTool {
    pub(super) name: String,
    pub(crate) table: Arc<Table>,
    pub(crate) description: Arc<Description>,
    /// Which of the description's tools. A command has none.
    pub(super) index: Option<usize>,
    pub(super) network: NetworkAccess,
    /// Whether it sees less of the workspace than its caller does.
    pub(super) is_narrower: bool,
}

impl GrantedTool {
    /// `NAME_TOOL`, or for a command, `NAME`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the guest says of it. A command says nothing.
    pub fn tool(&self) -> Option<&Tool> {
        self.index.map(|index| &self.description.tools[index])
    }

    /// What a model is told that it does: the guest's own words, and then its table's `description`.
    pub fn summary(&self) -> String {
        let own = self.tool().map(|tool| tool.description.as_str());
        let parts = own.into_iter().chain(self.table.description.as_deref());
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// Whether a model is shown it. One that is not can still be called by its name.
    pub fn is_listed(&self) -> bool {
        self.table.is_listed
    }

    /// Whether an exit status is one of its table's `success-codes`.
    pub fn is_success(&self, status: u32) -> bool {
        self.table.success_codes.iter().any(|code| u32::from(*code) == status)
    }

    /// The JSON Schema of its input. A command's has `args` and `stdin`.
    pub fn input_schema(&self) -> Value {
        let command = || {
            json!({"type": "object", "additionalProperties": false, "properties": {
                "args": {"type": "array", "items": {"type": "string"}, "description": "Its arguments."},
                "stdin": {"type": "string", "description": "Its standard input."},
            }})
        };
        self.tool().map_or_else(command, |tool| tool.input_schema.clone())
    }

    /// What a guest is told of it. A command has no schema there.
    pub fn listing(&self) -> Value {
        let tool = self.tool();
        let mut listing = json!({
            "description": self.summary(),
            "input_schema": tool.map(|tool| &tool.input_schema),
            "name": self.name,
            "verifier": tool.is_some_and(|tool| tool.verifier),
        });
        if !self.description.commands.is_empty() && self.may_be_a_program() {
            listing["commands"] = json!(self.description.commands);
        }
        if self.table.has_own_data() || self.network != NetworkAccess::None || self.is_narrower {
            listing["has_grants"] = json!(true);
        }
        listing
    }

    /// Whether its guest's commands can be started. A process would escape a table's approvals, and
    /// would see all that its starter does.
    pub(super) fn may_be_a_program(&self) -> bool {
        !self.table.needs_any_approval() && !self.is_narrower
    }

    /// Whether a person must approve each call.
    pub fn needs_approval(&self) -> bool {
        match &self.table.approval {
            NeedsApproval::All(all) => *all,
            NeedsApproval::Some(listed) => {
                self.tool().is_some_and(|tool| listed.contains(&tool.name))
            }
        }
    }

    /// What it may do in a workspace.
    pub fn workspace(&self) -> WorkspaceAccess {
        let asked = self.table.workspace(self.network);
        let gives_up_writing = self.tool().is_some_and(|tool| tool.read_only || tool.verifier);
        if gives_up_writing { asked.min(WorkspaceAccess::Read) } else { asked }
    }

    /// What it can do on the network.
    pub fn network(&self) -> NetworkAccess {
        self.network
    }

    pub(crate) fn callee(&self) -> Callee {
        let tool = self.tool().map(|tool| tool.name.clone());
        Callee { guest: self.table.guest.reference().digest, tool }
    }
}
