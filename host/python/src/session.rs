//! A toolbox over a workspace, as `fumehood serve` has it.

use std::path::PathBuf;

use fumehood_runtime::{Overrides, Toolbox};
use fumehood_workspace::{Approval, ChangeOutcome, Workspace};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::engine::Engine;
use crate::{Result, Stop, to_json};

#[pyclass(frozen, module = "fumehood._native")]
pub(crate) struct Session {
    session: fumehood_workspace::Session,
    workspace: Workspace,
}

/// The workspace that a session is to work in.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Place {
    folder: Option<PathBuf>,
    name: Option<String>,
    /// The name of a workspace that has neither a name nor a folder.
    fresh: String,
    include: Vec<String>,
    exclude: Vec<String>,
}

#[pymethods]
impl Session {
    #[new]
    fn new(
        py: Python<'_>,
        engine: &Engine,
        file: Option<PathBuf>,
        guests: Vec<String>,
        place: Place,
        stop: &Stop,
    ) -> Result<Self> {
        let Place { folder, name, fresh, include, exclude } = place;
        py.detach(|| {
            let mut toolbox = file.as_deref().map(Toolbox::open).transpose()?.unwrap_or_default();
            guests.iter().try_for_each(|guest| toolbox.add(engine.runtime.guest(guest)?))?;
            toolbox.include(include)?;
            toolbox.exclude(exclude)?;
            let (own_folder, own_name) = toolbox.workspace();
            let (folder, name) = (folder.as_deref().or(own_folder), name.as_deref().or(own_name));
            let name = name.or(folder.is_none().then_some(&fresh));
            let workspace = Workspace::open(&engine.store, folder, name)?;
            let (defaults, watch) = (Overrides::default(), stop.watch());
            let session = fumehood_workspace::Session::new(
                &engine.runtime,
                toolbox,
                &workspace,
                defaults,
                &watch,
            )?;
            Ok(Self { session, workspace })
        })
    }

    fn workspace(&self) -> &str {
        self.workspace.name()
    }

    fn tools(&self) -> String {
        let tools = self.session.tools().filter(|tool| tool.is_listed()).map(|tool| {
            json!({
                "name": tool.name(),
                "description": tool.listing()["description"],
                "input_schema": tool.input_schema(),
                "verifier": tool.tool().is_some_and(|tool| tool.verifier),
                "needs_approval": tool.needs_approval(),
            })
        });
        tools.collect::<Value>().to_string()
    }

    /// The report, and why its changes to the workspace were not kept, if they were not.
    fn call(
        &self,
        py: Python<'_>,
        name: &str,
        input: &str,
        approved: bool,
        stop: &Stop,
    ) -> Result<(String, Option<String>)> {
        let approval = if approved { Approval::Approved } else { Approval::NotAsked };
        let reply = py.detach(|| self.session.call(name, input, approval, stop.watch()))?;
        Ok((to_json(&reply.run.report()), dropped(&reply.kept)))
    }
}

fn dropped(kept: &ChangeOutcome) -> Option<String> {
    let why = match kept {
        ChangeOutcome::Conflict(path) => format!("{path:?} changed while it ran"),
        ChangeOutcome::Full(most) => format!("a workspace holds {most} changed paths at most"),
        _ => return None,
    };
    Some(format!("none of its changes to the workspace were kept, since {why}"))
}
