//! The MCP server, which serves a session's tools over stdio or HTTP.
//!
//! This crate is a part of the `fumehood` command, and has no API that it keeps.

mod approval;
mod cut;
mod hidden;
mod http;
mod launch;
mod listing;
mod recall;
mod reply;
mod server;
mod shapes;
mod sys;
mod token;
mod weight;

pub use http::Endpoint;
pub use launch::Shell;
pub use server::Server;
