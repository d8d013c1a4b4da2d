//! A client for chat models.

mod types;

pub use types::{Finish, Reply, Sampling, ToolCall, Usage};
