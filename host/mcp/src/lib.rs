//! The MCP server, which serves a session's tools over stdio or HTTP.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

mod approval;
mod cut;
mod hidden;
mod http;
mod image_header;
mod images;
mod launch;
mod listing;
mod notes;
mod recall;
mod reply;
mod server;
mod shapes;
mod sys;
mod text;
mod token;
mod weight;

pub use http::Endpoint;
pub use launch::Shell;
pub use listing::Missing;
pub use server::Server;
