//! The tools, called natively on the project's own exports and on changes to them.

mod cheats;
mod files;
mod inductives;
mod limits;
mod mutants;
mod support;
mod terms;
mod writer;
