//! A conversation with a model, over OpenAI's chat completions or responses, or Anthropic's messages.
//!
//! Keys and retries are the host's business: it adds the first to each request, and only it can wait.

mod adapt;
mod completions;
mod conversation;
mod dialect;
mod endpoint;
mod messages;
mod responses;
mod types;

pub use conversation::Conversation;
pub use dialect::plain_name;
pub use endpoint::Fault;
pub use fumehood_providers::{Finish, Protocol};
pub use types::{Opening, Reply, Sampling, Tool, ToolCall, Usage};
