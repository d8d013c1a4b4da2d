//! A task's checks and its generator.

use std::collections::HashSet;
use std::sync::Arc;

use fumehood_record::units::{Count, Size, Time};
use fumehood_record::{Limits, json};
use fumehood_report::Role;
use fumehood_runtime::{Call, Description, Result, Roles, Secret, Tool, Toolbox};
use toml::{Spanned, Value};

use super::file::{File, MAX_TEXT, Origin, Output, Step, Text, read_text};
use super::folder::{Folder, Reader};
use super::template::{Input, Row};
use super::{Grants, Loader};
use crate::documents::{Check, Pinned};

/// The limits of a check that names none. They are part of a task's digest, so they do not follow `run`'s.
const USUAL_FUEL: u64 = 100_000_000_000;
const USUAL_TIMEOUT_US: u64 = 120_000_000;

const MAX_CHECKS: usize = 256;
/// What the schemas of one task's outputs may come to.
const MAX_FORMATS: usize = 8 << 20;

/// A step whose guest has been found. Only its input differs from row to row.
pub(super) struct Prepared {
    step: Spanned<Step>,
    description: Arc<Description>,
    /// With an input only if that is an output's, which is no template.
    pinned: Pinned,
    pub(super) grants: Grants,
}

/// A task's checks, with its outputs' last, and what the agent is told of those outputs.
#[derive(Default)]
pub(super) struct Checks {
    pub(super) prepared: Vec<Prepared>,
    pub(super) listed: Vec<Check>,
    pub(super) formats: String,
}

impl Checks {
    pub(super) fn read(
        loader: &Loader<'_>,
        origin: &Origin,
        folder: &Folder,
        file: &File,
    ) -> Result<Self> {
        let mut checks = Self::default();
        for step in &file.checks {
            checks.add(origin, Prepared::new(loader, origin, step.clone())?, false)?;
        }
        for output in &file.outputs {
            checks.add_output(loader, origin, folder, output)?;
        }
        let mut names = HashSet::new();
        let mut all = checks.listed.iter().zip(&checks.prepared);
        if let Some((check, twin)) = all.find(|(check, _)| !names.insert(&check.name)) {
            let why = format!("two checks are named {:?}", check.name);
            return Err(origin.wrong(&twin.step, why, "give each a `name` of its own"));
        }
        if checks.listed.iter().all(|check| check.role != Role::Reward) {
            let hint =
                "add [[checks]] with a `tool` and its `input`, as `fumehood help eval` shows";
            return Err(origin.at(0, "the task has no reward check", Some(hint)));
        }
        Ok(checks)
    }

    fn add(&mut self, origin: &Origin, prepared: Prepared, output: bool) -> Result<()> {
        let (step, guest, tool) = (&prepared.step, &prepared.grants.guest, prepared.tool());
        if !tool.verifier {
            let why = format!("{} {} is not a verifier", guest.name(), tool.name);
            return Err(origin.wrong(step, why, "`fumehood describe` marks a guest's verifiers"));
        }
        if self.listed.len() == MAX_CHECKS {
            let why = format!("a task may have {MAX_CHECKS} checks");
            return Err(origin.wrong(step, why, "let one verifier do the work of several"));
        }
        self.listed.push(Check {
            name: step.get_ref().name.as_ref().map_or(&tool.name, Spanned::get_ref).clone(),
            role: step.get_ref().role.unwrap_or_default(),
            verifier: format!("{} {}@{}", guest.name(), tool.name, guest.reference().digest),
            output,
        });
        self.prepared.push(prepared);
        Ok(())
    }

    fn add_output(
        &mut self,
        loader: &Loader<'_>,
        origin: &Origin,
        folder: &Folder,
        Output { path, schema }: &Output,
    ) -> Result<()> {
        let text = match schema.get_ref() {
            Value::String(file) => {
                let file = folder.admit(&origin.folder().join(file), Reader::Agent);
                origin.about(schema, file.and_then(|file| read_text(&file, MAX_TEXT)))?
            }
            table => serde_json::to_string(table).unwrap_or_default(),
        };
        let hint = "`schema` is a JSON Schema as a table, or a file that holds one";
        let text = json::canonical(&text)
            .map_err(|why| origin.wrong(schema, format!("the schema is not JSON: {why}"), hint))?;
        if !text.starts_with('{') {
            return Err(origin.wrong(schema, "the schema is not an object", hint));
        }
        let path = path.as_ref().map(|path| path.get_ref().trim_start_matches("/workspace/"));
        let (what, file) = match path {
            Some(path) => (format!("`{path}`"), format!("/workspace/{path}")),
            None => ("Your final message".to_owned(), "/message".to_owned()),
        };
        self.formats += &format!("\n\n{what} must be JSON that fits this schema:\n\n{text}");
        if self.formats.len() > MAX_FORMATS {
            let why = "the outputs' schemas come to more than the limit of 8MiB";
            return Err(origin.wrong(
                schema,
                why,
                "check large ones in [[checks]], by `schema_file`",
            ));
        }

        let here = |text: String| Some(Spanned::new(schema.span(), text));
        let name = here(format!("output:{}", path.unwrap_or("message")));
        let step = Step { name, tool: here("schema".to_owned()), ..Step::default() };
        let mut prepared = Prepared::new(loader, origin, Spanned::new(schema.span(), step))?;
        let input = format!(r#"{{"instance_file":{},"schema":{text}}}"#, json::quote(&file));
        prepared.pinned.input = vec![input];
        self.add(origin, prepared, true)
    }
}

impl Prepared {
    pub(super) fn new(loader: &Loader<'_>, origin: &Origin, step: Spanned<Step>) -> Result<Self> {
        let written = step.get_ref();
        let trusted = &origin.trusted;
        let open =
            |name: &Text| origin.about(name, loader.guest(&origin.path, name.get_ref(), trusted));
        let guest = match &written.guest {
            Some(name) => open(name)?,
            None => {
                origin.about(&step, loader.guest(&origin.path, &Roles::get().checker, trusted))?
            }
        };
        let description =
            origin.about(&step, loader.runtime.describe(&guest, Arc::clone(loader.watch)))?;
        let name = written.tool.as_ref();
        let tool = description.tool(guest.name(), name.map(|name| &**name.get_ref()));
        let tool = tool.map_err(|error| {
            let names: Vec<&str> = description.tools.iter().map(|tool| &*tool.name).collect();
            let hint = format!("set `tool` to one of: {}", names.join(", "));
            origin.at(name.map_or(step.span(), Spanned::span).start, error, Some(&hint))
        })?;

        let mut toolbox = Toolbox::default();
        for name in &written.allow_tool {
            origin.about(name, toolbox.add(open(name)?))?;
        }
        let http = written.allow_http.iter().map(|one| origin.about(one, one.get_ref().parse()));
        let variable = |name: &str| loader.runtime.variables().text(name);
        let secrets = written
            .secret
            .iter()
            .map(|one| origin.about(one, Secret::from_variables(one.get_ref(), &variable)));
        let memory = Limits::default().memory;
        let timeout = origin.amount::<Time>(written.timeout.as_ref())?;
        let own_budget = Call::own_budget(&guest, tool);
        let usual_fuel = own_budget.map_or(USUAL_FUEL, |budget| budget.fuel);
        let usual_timeout_us = own_budget.map_or(USUAL_TIMEOUT_US, |budget| budget.timeout_us);
        let pinned = Pinned {
            guest: guest.reference().digest,
            tool: tool.name.clone(),
            input: Vec::new(),
            callees: toolbox.callees(Some(&guest), loader.runtime, loader.watch)?,
            http: written.allow_http.iter().map(|grant| grant.get_ref().clone()).collect(),
            fuel: origin.amount(written.fuel.as_ref())?.map_or(usual_fuel, |Count(fuel)| fuel),
            memory: origin.amount(written.memory.as_ref())?.map_or(memory, |Size(size)| size),
            timeout_us: timeout.map_or(usual_timeout_us, Time::micros),
        };
        let (http, secrets) = (http.collect::<Result<_>>()?, secrets.collect::<Result<_>>()?);
        let properties = tool.input_schema["properties"].as_object();
        let marks_submission =
            properties.is_some_and(|all| all.values().any(|field| field["x-submission"] == true));
        let grants = Grants { guest, toolbox, http, secrets, marks_submission };
        Ok(Self { grants, step, description, pinned })
    }

    fn tool(&self) -> &Tool {
        let mut tools = self.description.tools.iter();
        tools.find(|tool| tool.name == self.pinned.tool).expect("it was found before")
    }

    /// The call for one row. `message` says whether its input may name the final message.
    pub(super) fn pin(&self, origin: &Origin, row: Option<&Row>, message: bool) -> Result<Pinned> {
        let (tool, mut pinned) = (self.tool(), self.pinned.clone());
        if pinned.input.is_empty() {
            let mut input = Input::new(row, message);
            for (key, value) in &self.step.get_ref().input {
                let schema = &tool.input_schema["properties"][key.get_ref()];
                (input.member(key.get_ref(), value, schema))
                    .map_err(|why| origin.at(key.span().start, why, None))?;
            }
            pinned.input = input.finish();
        }
        let input = json::canonical(&pinned.input.join("the final message"));
        let input = input.map_err(|why| origin.at(self.step.span().start, why, None))?;
        tool.validate(&input).map_err(|error| {
            let hint = format!("`fumehood describe {}` lists the fields", self.grants.guest.name());
            origin.wrong(&self.step, error, &hint)
        })?;
        Ok(pinned)
    }
}
