//! One guest of a toolbox, with its grants and its rules.

use serde::Deserialize;

use crate::Guest;
use crate::spec::Grants;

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

/// One guest of a toolbox, as a table of its file has it.
#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) guest: Guest,
    pub(crate) grants: Grants,
    /// The tables that it may call in turn.
    pub(super) tools: Vec<String>,
    pub(super) workspace: Option<WorkspaceAccess>,
    pub(super) approval: NeedsApproval,
    /// What the user says of it, after what it says of itself.
    pub(super) description: Option<String>,
    /// The exit statuses that are no failure.
    pub(super) success_codes: Vec<u8>,
    /// Whether a model is shown its tools.
    pub(super) is_listed: bool,
}

/// Which of a guest's tools a person must approve each call of.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected true, false, or a list of the plugin's tools")]
pub(super) enum NeedsApproval {
    All(bool),
    Some(Vec<String>),
}

impl Table {
    /// A table with no grants, and every key at its default.
    pub(super) fn new(guest: Guest) -> Self {
        Self {
            guest,
            grants: Grants::default(),
            tools: Vec::new(),
            workspace: None,
            approval: NeedsApproval::All(false),
            description: None,
            success_codes: vec![0],
            is_listed: true,
        }
    }

    pub(super) fn needs_any_approval(&self) -> bool {
        match &self.approval {
            NeedsApproval::All(all) => *all,
            NeedsApproval::Some(listed) => !listed.is_empty(),
        }
    }

    /// Whether it has mounts or variables, which may be private.
    pub(super) fn has_own_data(&self) -> bool {
        !self.grants.mounts.is_empty() || !self.grants.env.is_empty()
    }

    /// What it may do in a workspace, given what it can do on the network.
    pub(super) fn workspace(&self, network: NetworkAccess) -> WorkspaceAccess {
        // One that could send the user's files away sees them only if its table says so.
        self.workspace.unwrap_or(match network {
            NetworkAccess::None => WorkspaceAccess::Write,
            _ => WorkspaceAccess::None,
        })
    }

    /// Whether the user has kept from it some of the workspace that another table has.
    pub(super) fn sees_less_than(&self, other: &Self, others_access: WorkspaceAccess) -> bool {
        let excludes_more =
            self.grants.exclude.iter().any(|glob| !other.grants.exclude.contains(glob));
        self.workspace.is_some_and(|own| own < others_access)
            || (excludes_more && others_access != WorkspaceAccess::None)
    }
}
