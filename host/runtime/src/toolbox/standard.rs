//! The toolbox that is served unless the user names one.

use std::sync::Arc;

use fumehood_languages::Manifest;

use super::{Table, Toolbox, WorkspaceAccess};
use crate::{Guest, HttpGrant, Installed, Result, Runtime};

/// The guest that has all the others as commands.
const SHELL: &str = "shell";
/// The guests whose tools a model is shown.
const LISTED: [&str; 5] = [SHELL, "files", "python", "js", "fetch"];
/// The guests that get the user's origins.
const ONLINE: [&str; 2] = [SHELL, "fetch"];

impl Toolbox {
    /// The default toolbox: the built-in plugins that need no grant, and the installed runtimes. Only
    /// the shell and `fetch` get the origins.
    #[doc(hidden)]
    pub fn standard(runtime: &Runtime, origins: &[HttpGrant]) -> Result<Self> {
        let mut guests = Vec::new();
        for guest in Guest::built_in()? {
            if LISTED.contains(&guest.name())
                || runtime.describe(&guest, Arc::new(()))?.needs.is_null()
            {
                guests.push(guest);
            }
        }
        let is_installed = |name| Installed::here().is_ok_and(|here| here.find(name).is_some());
        for name in Manifest::names().filter(|name| is_installed(name)) {
            guests.push(runtime.guest(name)?);
        }
        let names = guests.iter().map(Guest::name);
        let unlisted = names.filter(|name| !LISTED.contains(name)).collect::<Vec<_>>().join(", ");

        let mut toolbox = Self::default();
        for guest in guests {
            let name = guest.name().to_owned();
            let mut table = Table::new(guest);
            table.is_listed = LISTED.contains(&name.as_str());
            if ONLINE.contains(&name.as_str()) {
                table.grants.http = origins.to_vec();
            }
            if name == SHELL {
                table.workspace = Some(WorkspaceAccess::Write);
                table.description = Some(format!("More commands, each with --help: {unlisted}."));
            }
            toolbox.tables.insert(name, Arc::new(table));
        }
        Ok(toolbox)
    }

    /// The runtimes that the default toolbox would list, and that this one lacks.
    #[doc(hidden)]
    pub fn missing_runtimes(&self) -> impl Iterator<Item = &'static str> {
        LISTED.into_iter().filter(|name| !self.tables.contains_key(*name))
    }
}
