//! The server's own tool, which gives the rest of a result that was cut.

use rmcp::model::{CallToolResult, Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::shapes::{object, refusal};
use fumehood_workspace::Session;

pub(crate) const NAME: &str = "fumehood_result";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    run: String,
    part: String,
    #[serde(default)]
    offset: u64,
}

pub(crate) fn tool() -> Tool {
    let input = json!({"additionalProperties": false, "required": ["run", "part"], "properties": {
        "run": {"type": "string", "description": "The run's id, from the notice."},
        "part": {"type": "string", "description": "output, stdout, stderr, error, or a path under /out."},
        "offset": {"type": "integer", "minimum": 0, "description": "The byte to start at."},
    }});
    let output = json!({"required": ["text", "size"], "properties": {
        "text": {"type": "string"},
        "size": {"type": "integer", "description": "The whole part's size in bytes."},
        "next_offset": {"type": "integer", "description": "Where to go on, if there is more."},
    }});
    let annotations = ToolAnnotations::new()
        .read_only(true)
        .destructive(false)
        .idempotent(true)
        .open_world(false);
    Tool::new(NAME, "Reads an earlier call's result page by page, when it was cut.", object(input))
        .with_raw_output_schema(object(output))
        .with_annotations(annotations)
}

pub(crate) fn page(session: &Session, input: Value, limit: usize) -> CallToolResult {
    read(session, input, limit)
        .map_or_else(|error| refusal(&format!("{error:.500}")), CallToolResult::structured)
}

fn read(session: &Session, input: Value, limit: usize) -> Result<Value, String> {
    let Input { run, part, offset } = serde_json::from_value(input)
        .map_err(|error| format!("the input does not fit: {error}"))?;
    let blob = session.recall(&run, &part).map_err(|error| error.to_string())?;
    let size = blob.reference().size;
    if offset > size {
        return Err(format!("{part} has only {size} bytes"));
    }
    let mut bytes = vec![0; limit];
    let mut length = blob.read_at(offset, &mut bytes).map_err(|error| error.to_string())?;
    if offset + (length as u64) < size {
        // A character that the page's end would split goes to the next page.
        let starts = (length - 4..length).rev().find(|at| bytes[*at] & 0xc0 != 0x80);
        length = starts.unwrap_or(length);
    }
    let mut page = json!({"text": String::from_utf8_lossy(&bytes[..length]), "size": size});
    if let Some(next) = Some(offset + length as u64).filter(|next| *next < size) {
        page["next_offset"] = next.into();
    }
    Ok(page)
}
