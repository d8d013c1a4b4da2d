//! What the last build was made from, so that it is not made again.

use std::collections::BTreeMap;
use std::fs;
use std::time::SystemTime;

use fumehood_record::BlobRef;
use serde::Serialize;

use super::script::Script;
use crate::error::Result;
use crate::project::Project;
use crate::{embedded, files};

const STAMP: &str = "stamp.json";
const COMPONENT: &str = "plugin.wasm";

#[derive(Serialize)]
pub(super) struct Stamp {
    fumehood: &'static str,
    builder: BlobRef,
    /// None for a file that is not there.
    sources: BTreeMap<String, Option<BlobRef>>,
    component: BlobRef,
}

impl Stamp {
    fn of(project: &Project, script: &Script, component: &[u8]) -> Result<Self> {
        let builder: String = embedded::list(script.builder, "").into_values().collect();
        let digest = |path: String| {
            let bytes = fs::read(project.root.join(&path));
            (path, bytes.ok().map(|bytes| BlobRef::of(&bytes)))
        };
        Ok(Self {
            fumehood: env!("CARGO_PKG_VERSION"),
            builder: BlobRef::of(builder.as_bytes()),
            sources: (script.sources)(project)?.into_iter().map(digest).collect(),
            component: BlobRef::of(component),
        })
    }

    /// The last component, if all that it was made from is still the same.
    pub(super) fn unchanged(project: &Project, script: &Script) -> Result<Option<Vec<u8>>> {
        let [Ok(last), Ok(component)] =
            [STAMP, COMPONENT].map(|name| fs::read(project.work().join(name)))
        else {
            return Ok(None);
        };
        let now = files::to_json(&Self::of(project, script, &component)?);
        Ok((now == last).then_some(component))
    }

    /// Keeps a component for next time, unless a source was saved while it was being built.
    pub(super) fn keep(
        project: &Project,
        script: &Script,
        started: SystemTime,
        component: &[u8],
    ) -> Result<()> {
        let stamp = Self::of(project, script, component)?;
        let saved_since = |path: &String| {
            let modified = project.root.join(path).metadata().and_then(|file| file.modified());
            // The build itself installs dependencies.
            !path.starts_with("node_modules/")
                && modified.is_ok_and(|at| (started..=SystemTime::now()).contains(&at))
        };
        if !stamp.sources.keys().any(saved_since) {
            files::replace(&project.work().join(COMPONENT), component)?;
            files::replace(&project.work().join(STAMP), &files::to_json(&stamp))?;
        }
        Ok(())
    }
}
