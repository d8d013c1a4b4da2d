//! The built-in agent loop.

pub mod api;
