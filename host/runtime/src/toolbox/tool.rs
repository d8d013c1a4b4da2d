//! One tool of a toolbox, and what it can reach.

use std::sync::Arc;

use fumehood_record::Callee;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{NeedsApproval, Table};
use crate::{Description, Tool};

/// What a tool may do in a session's workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkspaceAccess {
    /// It does not see it.
    None,
    /// It reads it.
    Read,
    /// It changes it.
    Write,
}

/// What a tool, or one that it may call, can do on the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NetworkAccess {
    /// Nothing.
    None,
    /// Send GET and HEAD requests.
    Read,
    /// Send others too.
    Write,
}

/// A tool that a toolbox grants.
#[derive(Clone, Debug)]
pub struct GrantedTool {
    pub(super) name: String,
    pub(crate) table: Arc<Table>,
    pub(super) description: Arc<Description>,
    /// Which of the description's tools. A command has none.
    pub(super) index: Option<usize>,
    pub(super) network: NetworkAccess,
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
            "description": tool.map_or("", |tool| &tool.description),
            "input_schema": tool.map(|tool| &tool.input_schema),
            "name": self.name,
            "verifier": tool.is_some_and(|tool| tool.verifier),
        });
        if !self.description.commands.is_empty() && !self.table.needs_any_approval() {
            listing["commands"] = json!(self.description.commands);
        }
        let grants = &self.table.grants;
        if !(grants.mounts.is_empty()
            && grants.env.is_empty()
            && self.network == NetworkAccess::None)
        {
            listing["has_grants"] = json!(true);
        }
        listing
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
        // One that could send the user's files away sees them only if its table says so.
        let usual = match self.network {
            NetworkAccess::None => WorkspaceAccess::Write,
            _ => WorkspaceAccess::None,
        };
        let asked = self.table.workspace.unwrap_or(usual);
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
