//! What the languages share whose component is a snapshot of an interpreter.

use include_dir::Dir;

use crate::environment::Environment;
use crate::error::{Error, Result, refuse};
use crate::project::Project;

/// How such a language is built.
pub(super) struct Script {
    /// The embedded folder of the code that goes in beside the author's.
    pub(super) builder: &'static Dir<'static>,
    /// The files that a build depends on, from the project's folder.
    pub(super) sources: fn(&Project) -> Result<Vec<String>>,
    pub(super) build: fn(&Environment<'_>, &Project) -> Result<Built>,
}

/// A component, and the description that its build learnt by running the author's module.
pub(super) struct Built {
    pub(super) component: Vec<u8>,
    pub(super) description: String,
}

/// The refusal for an exception in the author's module as it was loaded.
pub(super) fn failed_to_load(project: &Project, why: &str) -> Error {
    refuse(
        format!("{} cannot be loaded:\n{why}", project.name),
        "a module's top level runs once, during the build, with no mounts; do the rest in a tool",
    )
}
