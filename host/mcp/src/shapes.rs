//! Schemas and refusals, in the shapes that MCP takes.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};

/// A schema whose root says that it is of an object, and has the `properties` that some clients need.
pub(crate) fn object(schema: Value) -> Arc<JsonObject> {
    let mut schema = if let Value::Object(members) = schema { members } else { JsonObject::new() };
    schema.insert("type".to_owned(), "object".into());
    schema.entry("properties").or_insert(json!({}));
    Arc::new(schema)
}

/// The result of a call that did not run.
pub(crate) fn refusal(why: &str) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(why)])
}
