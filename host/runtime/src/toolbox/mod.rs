//! Toolboxes: the tools that a guest or an agent may call, each with grants and limits of its own.

mod file;
mod programs;
mod standard;
mod table;
mod tool;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fumehood_record::Callee;

use crate::budget::Allowance;
use crate::files::hiding::{Hiding, Includes, globs};
use crate::{Description, Error, Guest, GuestKind, HttpGrant, Mount, Result, Runtime, Watch};

pub(crate) use programs::Programs;
use table::NeedsApproval;
pub(crate) use table::Table;
pub use table::{NetworkAccess, WorkspaceAccess};
pub use tool::GrantedTool;

/// A set of guests whose tools another guest, or a session, may call. A plugin's tool is called
/// `NAME_TOOL`, and a command `NAME`.
#[derive(Clone, Debug, Default)]
pub struct Toolbox {
    tables: BTreeMap<String, Arc<Table>>,
    /// The tables that are granted, if not all are.
    only: Option<Vec<String>>,
    /// The tables that see less of the workspace than the guest that has this toolbox.
    narrower: BTreeSet<String>,
    allowance: Allowance,
    folder: Option<PathBuf>,
    name: Option<String>,
    hiding: Hiding,
}

impl Toolbox {
    /// The most calls that a budget may allow.
    pub const MAX_CALLS: u64 = 100_000;

    /// Adds a guest with no grants, under its name less any extension. To add it again does nothing.
    pub fn add(&mut self, guest: Guest) -> Result<()> {
        match self.tables.get(guest.stem()) {
            Some(table) if table.guest.reference() == guest.reference() => Ok(()),
            _ => self.add_with_http(guest, Vec::new()),
        }
    }

    /// Adds a guest that may send requests to some origins.
    pub fn add_with_http(&mut self, guest: Guest, http: Vec<HttpGrant>) -> Result<()> {
        let name = guest.stem().to_owned();
        if self.tables.contains_key(&name) {
            let message = format!("two granted guests are named {name}");
            return Err(Error::call(message, "grant it once, or name each in a toolbox file"));
        }
        let mut table = Table::new(guest);
        table.grants.http = http;
        self.tables.insert(name, Arc::new(table));
        Ok(())
    }

    /// The folder and the name that its `[workspace]` table gives.
    pub fn workspace(&self) -> (Option<&Path>, Option<&str>) {
        (self.folder.as_deref(), self.name.as_deref())
    }

    pub(crate) fn has_workspace(&self) -> bool {
        self.workspace() != (None, None) || self.hiding != Hiding::default()
    }

    /// Hides more paths in a session's workspace, which remembers the globs.
    pub fn exclude(&mut self, patterns: Vec<String>) -> Result<()> {
        globs(&patterns)?;
        self.hiding.exclude.extend(patterns);
        Ok(())
    }

    /// Shows paths that a session's workspace would hide. It remembers the globs.
    pub fn include(&mut self, patterns: Vec<String>) -> Result<()> {
        Includes::new(&patterns)?;
        self.hiding.include.extend(patterns);
        Ok(())
    }

    /// What it hides in a session's workspace.
    #[doc(hidden)]
    pub fn hiding(&self) -> &Hiding {
        &self.hiding
    }

    /// What its `[budget]` table allows.
    #[doc(hidden)]
    pub fn allowance(&self) -> Allowance {
        self.allowance
    }

    /// Each table's name and guest.
    pub fn guests(&self) -> impl Iterator<Item = (&str, &Guest)> {
        self.tables.iter().map(|(name, table)| (name.as_str(), &table.guest))
    }

    /// The mounts of all its tools.
    pub fn mounts(&self) -> impl Iterator<Item = &Mount> {
        self.tables.values().flat_map(|table| &table.grants.mounts)
    }

    /// Every tool that is granted, by name. Only guests with no embedded description are compiled.
    pub fn tools(
        &self,
        runtime: &Runtime,
        watch: &Arc<dyn Watch>,
    ) -> Result<BTreeMap<String, GrantedTool>> {
        let mut tools = BTreeMap::new();
        for (prefix, table) in self.granted() {
            let description = runtime.describe(&table.guest, Arc::clone(watch))?;
            if let NeedsApproval::Some(listed) = &table.approval {
                // A misspelt name would leave a tool unguarded.
                for name in listed {
                    description
                        .tool(&format!("{prefix}, whose `approval` names it,"), Some(name))?;
                }
            }
            let network = self.network(table);
            let command = (description.kind == GuestKind::Command).then_some(None);
            for index in (0..description.tools.len()).map(Some).chain(command) {
                let own = index.map(|index| &description.tools[index].name);
                let name = own.map_or(prefix.clone(), |own| format!("{prefix}_{own}"));
                let tool = GrantedTool {
                    name: name.clone(),
                    table: Arc::clone(table),
                    description: Arc::clone(&description),
                    index,
                    network,
                    is_narrower: self.narrower.contains(prefix),
                };
                if let Some(twin) = tools.insert(name, tool) {
                    let message = format!("two granted tools are named {}", twin.name);
                    return Err(Error::call(message, "rename one in the toolbox file"));
                }
            }
        }
        Ok(tools)
    }

    /// The tools that a guest may call. It has nobody to ask, so none of them needs approval.
    pub(crate) fn tools_of_guest(
        &self,
        runtime: &Runtime,
        watch: &Arc<dyn Watch>,
    ) -> Result<BTreeMap<String, GrantedTool>> {
        let mut tools = self.tools(runtime, watch)?;
        tools.retain(|_, tool| !tool.needs_approval());
        Ok(tools)
    }

    /// The tools that a guest may call and the commands that it may start, as its request names them.
    #[doc(hidden)]
    pub fn callees(
        &self,
        guest: Option<&Guest>,
        runtime: &Runtime,
        watch: &Arc<dyn Watch>,
    ) -> Result<BTreeMap<String, Callee>> {
        let tools = self.tools_of_guest(runtime, watch)?;
        Ok(Programs::find(runtime, guest, self, &tools, watch)?.callees(&tools))
    }

    /// The part of it that one of its tables may call in turn.
    ///
    /// A guest that is a program, as a shell is, also has the tables beside it, if its caller has them
    /// all. Those that would undo a rule of either table are left out.
    pub(crate) fn granted_to(&self, table: &Table, description: &Description) -> Self {
        let network = self.network(table);
        let access = table.workspace(network);
        let mut only = table.tools.clone();
        let mut narrower = BTreeSet::new();
        let has_neighbours = self.only.is_none() && !description.commands.is_empty();
        for (name, other) in self.tables.iter().filter(|(_, other)| !std::ptr::eq(&***other, table))
        {
            if other.sees_less_than(table, access) {
                narrower.insert(name.clone());
            } else if has_neighbours && self.keeps_data_in(other, network) {
                only.push(name.clone());
            }
        }
        Self { only: Some(only), narrower, ..self.clone() }
    }

    /// Whether no files could reach the network by way of a call of this table.
    fn keeps_data_in(&self, table: &Table, callers_network: NetworkAccess) -> bool {
        let may_hold_data = table.has_own_data() || !table.tools.is_empty();
        self.network(table) == NetworkAccess::None
            && (callers_network == NetworkAccess::None || !may_hold_data)
    }

    /// Whether a table of this guest has a rule that the guest would escape as a process.
    fn guards(&self, guest: &Guest) -> bool {
        self.tables.iter().any(|(name, table)| {
            table.guest.reference() == guest.reference()
                && (table.needs_any_approval() || self.narrower.contains(name))
        })
    }

    pub(crate) fn granted(&self) -> impl Iterator<Item = (&String, &Arc<Table>)> {
        let granted = |name: &String| self.only.as_ref().is_none_or(|only| only.contains(name));
        self.tables.iter().filter(move |(name, _)| granted(name))
    }

    /// The most that a table, or one that it may call, can do on the network.
    fn network(&self, table: &Table) -> NetworkAccess {
        let (mut pending, mut seen, mut most) = (vec![table], BTreeSet::new(), NetworkAccess::None);
        while let Some(table) = pending.pop() {
            for grant in &table.grants.http {
                most = most.max(if grant.writes() {
                    NetworkAccess::Write
                } else {
                    NetworkAccess::Read
                });
            }
            let new = table.tools.iter().filter(|name| seen.insert(*name));
            pending.extend(new.filter_map(|name| Some(&**self.tables.get(name)?)));
        }
        most
    }
}
