//! Writing a plugin: projects, their builds and their tests.

pub(crate) mod build;
mod embedded;
mod files;
mod project;
pub(crate) mod scaffold;
pub(crate) mod test;

pub(crate) use files::{Text, replace};
pub(crate) use project::{Language, Project};
