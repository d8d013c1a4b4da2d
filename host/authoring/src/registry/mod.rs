//! OCI registries: their names, their logins, and the layout of a guest in one.

mod artifact;
mod login;
mod reference;
mod repository;

pub(crate) use artifact::{attach, pull, push};
pub(crate) use reference::Reference;
pub(crate) use repository::{Access, Registry};
