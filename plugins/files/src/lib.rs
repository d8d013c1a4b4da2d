//! The file tools of an agent. Doc comments on tools and fields are what the model reads.
//!
//! A workspace keeps the changes of a call that returns an error, so a tool that changes files
//! either checks everything first or takes back what it did. `docs/plugins/files.md` has the rules.

mod change;
mod diff;
mod edit;
mod find;
mod grep;
mod lookalike;
mod path;
mod read;
mod text;
mod unified;
mod walk;
mod window;
