//! Schemas and refusals, in the shapes that MCP takes.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};

/// A schema whose root says that it is of an object, and has the `properties` that some clients need.
/// It loses the keywords that tell a model nothing.
pub(crate) fn object(schema: Value) -> Arc<JsonObject> {
    let mut schema = if let Value::Object(members) = schema { members } else { JsonObject::new() };
    schema.remove("$schema");
    schema.remove("title");
    schema.insert("type".to_owned(), "object".into());
    let fields = schema.entry("properties").or_insert(json!({}));
    for field in fields_of(fields) {
        let is_integer = |format: &str| format.starts_with("uint") || format.starts_with("int");
        field.retain(|key, value| key != "format" || !value.as_str().is_some_and(is_integer));
    }
    Arc::new(schema)
}

/// An input's schema, in the plain form that every provider takes. A call is still checked against the
/// whole schema.
pub(crate) fn input(mut schema: Value) -> Arc<JsonObject> {
    if let Value::Object(root) = &mut schema {
        root.retain(|key, _| !["allOf", "anyOf", "oneOf"].contains(&key.as_str()));
        let required = root.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
        let fields = root.get_mut("properties").and_then(Value::as_object_mut);
        for (name, field) in fields.into_iter().flatten() {
            // To leave a field out says what null would.
            if let Some([kind, other]) = field["type"].as_array().map(Vec::as_slice)
                && other == "null"
                && !required.iter().any(|needed| needed == name)
            {
                field["type"] = kind.clone();
            }
        }
    }
    object(schema)
}

fn fields_of(properties: &mut Value) -> impl Iterator<Item = &mut JsonObject> {
    let fields = properties.as_object_mut().into_iter().flat_map(JsonObject::values_mut);
    fields.filter_map(Value::as_object_mut)
}

/// The result of a call that did not run.
pub(crate) fn refusal(why: &str) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(why)])
}
