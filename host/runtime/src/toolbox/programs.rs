//! The programs that a run may start by name, and the folders that come with them.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;

use fumehood_record::Callee;

use super::{GrantedTool, Toolbox};
use crate::files::own::OwnFolder;
use crate::{Description, Guest, GuestKind, Installed, Result, Runtime, Watch};

/// The commands of a run's own guest, of the guests that it is granted, and of those that they start.
#[derive(Default)]
pub(crate) struct Programs {
    pub(crate) commands: BTreeMap<String, Guest>,
    /// By guest path, each with the guest that lists it.
    pub(crate) folders: BTreeMap<String, (Guest, Arc<OwnFolder>)>,
}

/// A guest, and the commands that it would have.
struct Candidate {
    guest: Guest,
    description: Arc<Description>,
    commands: Vec<String>,
}

impl Candidate {
    fn new(guest: &Guest, description: &Arc<Description>) -> Self {
        let commands = description.commands.clone();
        Self { guest: guest.clone(), description: Arc::clone(description), commands }
    }

    /// A guest that another names in `starts`. It needs no grant, so it is only one whose files are
    /// public: a built-in plugin, or a runtime's plain command such as a compiler.
    fn needed(runtime: &Runtime, name: &str, watch: &Arc<dyn Watch>) -> Result<Option<Self>> {
        let is_built_in = Guest::is_built_in(name);
        if !is_built_in && Installed::lookup(name, runtime.variables()).is_none() {
            return Ok(None);
        }
        let guest = runtime.guest(name)?;
        let description = runtime.describe(&guest, Arc::clone(watch))?;
        if is_built_in {
            return Ok(Some(Self::new(&guest, &description)));
        }
        let is_of_a_runtime =
            description.kind == GuestKind::Command && !description.folders.is_empty();
        Ok(is_of_a_runtime.then(|| Self { guest, description, commands: vec![name.to_owned()] }))
    }
}

impl Programs {
    /// Where two guests want one name or one folder, the run's own comes first, then the granted ones.
    pub(crate) fn find(
        runtime: &Runtime,
        own: Option<&Guest>,
        toolbox: &Toolbox,
        tools: &BTreeMap<String, GrantedTool>,
        watch: &Arc<dyn Watch>,
    ) -> Result<Self> {
        let mut pending = VecDeque::new();
        if let Some(guest) = own {
            pending.push_back(Candidate::new(guest, &runtime.describe(guest, Arc::clone(watch))?));
        }
        let free = tools.values().filter(|tool| tool.may_be_a_program());
        pending.extend(free.map(|tool| Candidate::new(&tool.table.guest, &tool.description)));

        let mut programs = Self::default();
        let mut seen = HashSet::new();
        while let Some(Candidate { guest, description, commands }) = pending.pop_front() {
            let is_in_the_way =
                description.folders.keys().any(|path| programs.folders.contains_key(path));
            if !seen.insert(guest.reference()) || is_in_the_way {
                continue;
            }
            for (path, folder) in &description.folders {
                programs.folders.insert(path.clone(), (guest.clone(), Arc::clone(folder)));
            }
            for command in commands.into_iter().filter(|command| !tools.contains_key(command)) {
                programs.commands.entry(command).or_insert_with(|| guest.clone());
            }
            for name in &description.starts {
                let needed = Candidate::needed(runtime, name, watch)?;
                pending.extend(needed.filter(|needed| !toolbox.guards(&needed.guest)));
            }
        }
        Ok(programs)
    }

    /// These commands and some tools, as a request names them.
    pub(crate) fn callees(
        &self,
        tools: &BTreeMap<String, GrantedTool>,
    ) -> BTreeMap<String, Callee> {
        let callee = |guest: &Guest| Callee { guest: guest.reference().digest, tool: None };
        let commands = self.commands.iter().map(|(name, guest)| (name.clone(), callee(guest)));
        commands.chain(tools.iter().map(|(name, tool)| (name.clone(), tool.callee()))).collect()
    }
}
