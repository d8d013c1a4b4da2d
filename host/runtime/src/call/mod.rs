//! A call as its caller states it.

mod reader;
mod resolve;

use std::collections::BTreeMap;
use std::io::Read;

use fumehood_machine::profile;
use fumehood_record::{Budget, Limits};

use crate::spec::Grants;
use crate::toolbox::Table;
use crate::{
    Description, Field, Fixtures, GrantedTool, Guest, HttpGrant, Mount, Secret, Tool, Toolbox,
};

pub use reader::CallReader;
pub use resolve::check_request;
pub(crate) use resolve::{Resolved, canonical_object, check_folders_of, check_strings};

/// How many default budgets a tool gets that limits its own processes.
const OWN_BUDGET_FACTOR: u64 = 10_000;

/// What to run, and all that it is granted. Start from [`Call::new`].
#[non_exhaustive]
pub struct Call {
    /// The guest.
    pub guest: Guest,
    /// Which of a plugin's tools. It may be left out if there is only one.
    pub tool: Option<String>,
    /// The tool's input, as a JSON object.
    pub input: Option<String>,
    /// Fields to set in the input.
    pub fields: Vec<Field>,
    /// A command's arguments.
    pub args: Vec<String>,
    /// Environment variables. The host's are never passed on.
    pub env: BTreeMap<String, String>,
    /// A command's stdin. With none it is empty.
    pub stdin: Option<Box<dyn Read + Send>>,
    /// The files that the guest can see.
    pub mounts: Vec<Mount>,
    /// Globs for paths to hide in them.
    pub exclude: Vec<String>,
    /// Globs that name credentials to show in them. Any others in a mounted folder are hidden.
    pub include: Vec<String>,
    /// The origins that it may send HTTP requests to.
    pub http: Vec<HttpGrant>,
    /// Headers that the host adds to some of those requests.
    pub secrets: Vec<Secret>,
    /// Recorded responses to use instead of the network.
    pub fixtures: Option<Fixtures>,
    /// The tools that it may call.
    pub toolbox: Toolbox,
    /// The key of the random stream.
    pub seed: u64,
    /// Where the clock starts, in nanoseconds since 1970.
    pub clock: u64,
    /// The limits that are part of the run id.
    pub limits: Limits,
    /// The limits that are not.
    pub budget: Budget,
    /// Notes for the receipt.
    pub labels: BTreeMap<String, String>,
    /// Whether a stored run may stand for this one, if all that it observed still holds.
    pub reuse: bool,
}

impl Call {
    /// The largest input, in bytes.
    pub const MAX_INPUT: u64 = profile::MAX_INPUT;

    /// A call with no grants, and every limit at its default.
    pub fn new(guest: Guest) -> Self {
        Self {
            guest,
            tool: None,
            input: None,
            fields: Vec::new(),
            args: Vec::new(),
            env: BTreeMap::new(),
            stdin: None,
            mounts: Vec::new(),
            exclude: Vec::new(),
            include: Vec::new(),
            http: Vec::new(),
            secrets: Vec::new(),
            fixtures: None,
            toolbox: Toolbox::default(),
            seed: 0,
            clock: profile::CLOCK_START,
            limits: Limits::default(),
            budget: Budget::default(),
            labels: BTreeMap::new(),
            reuse: false,
        }
    }

    /// The fuel and the deadline of a call that names none, if the tool's schema says that it limits
    /// each of its processes itself. Only a built-in guest is believed, since a run could take weeks.
    pub fn own_budget(guest: &Guest, tool: &Tool) -> Option<Budget> {
        let says_so = tool.input_schema["x-meters-processes"] == true;
        if !says_so || Guest::built_in_as(guest.reference()).ok().flatten().is_none() {
            return None;
        }
        let mut budget = Budget::default();
        budget.fuel *= OWN_BUDGET_FACTOR;
        budget.timeout_us *= OWN_BUDGET_FACTOR;
        Some(budget)
    }

    /// A call of one of a toolbox's tools, with its grants and no input yet. It has these limits
    /// unless its table gives others.
    pub fn of_tool(toolbox: &Toolbox, tool: &GrantedTool, limits: Limits, budget: Budget) -> Self {
        let name = tool.tool().map(|tool| tool.name.clone());
        let call = Self::of_table(toolbox, &tool.table, &tool.description, limits, budget);
        Self { tool: name, ..call }
    }

    pub(crate) fn of_table(
        toolbox: &Toolbox,
        table: &Table,
        description: &Description,
        limits: Limits,
        budget: Budget,
    ) -> Self {
        let toolbox = toolbox.granted_to(table, description);
        let mut call = Self { toolbox, limits, budget, ..Self::new(table.guest.clone()) };
        call.grant(table.grants.clone());
        call
    }

    /// Adds the grants and the limits that a spec has stated.
    #[doc(hidden)]
    pub fn grant(&mut self, grants: Grants) {
        self.mounts.extend(grants.mounts);
        self.exclude.extend(grants.exclude);
        self.include.extend(grants.include);
        self.env.extend(grants.env);
        self.http.extend(grants.http);
        self.secrets.extend(grants.secrets);
        grants.limits.apply(&mut self.limits, &mut self.budget);
    }
}
