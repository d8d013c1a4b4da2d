//! The toolbox that is served unless the user names one.

use std::sync::Arc;

use fumehood_languages::Manifest;

use super::{Table, Toolbox, WorkspaceAccess};
use crate::{Guest, HttpGrant, Installed, Result, Roles, Runtime};

impl Toolbox {
    /// The default toolbox: the built-in plugins that need no grant, and the installed runtimes. Only
    /// those that [`Roles`] calls online get the origins.
    #[doc(hidden)]
    pub fn standard(runtime: &Runtime, origins: &[HttpGrant]) -> Result<Self> {
        let roles = Roles::get();
        let is_listed = |name: &str| roles.listed.iter().any(|listed| listed == name);
        let mut guests = Vec::new();
        for guest in Guest::built_in()? {
            if is_listed(guest.name()) || runtime.describe(&guest, Arc::new(()))?.needs.is_null() {
                guests.push(guest);
            }
        }
        for name in
            Manifest::names().filter(|name| Installed::lookup(name, runtime.variables()).is_some())
        {
            guests.push(runtime.guest(name)?);
        }
        let names = guests.iter().map(Guest::name);
        let unlisted = names.filter(|name| !is_listed(name)).collect::<Vec<_>>().join(", ");

        let mut toolbox = Self::default();
        for guest in guests {
            let name = guest.name().to_owned();
            let mut table = Table::new(guest);
            table.is_listed = is_listed(&name);
            if roles.online.contains(&name) {
                table.grants.http = origins.to_vec();
            }
            if name == roles.shell {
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
        Roles::get()
            .listed
            .iter()
            .map(String::as_str)
            .filter(|name| !self.tables.contains_key(*name))
    }
}
