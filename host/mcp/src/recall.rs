//! The server's own tool, which gives the rest of a result that was cut.

use fumehood_workspace::Session;
use rmcp::model::{CallToolResult, ContentBlock, Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::shapes::{object, refusal};
use crate::{cut, text};

pub(crate) const NAME: &str = "fumehood_result";
/// The bytes that are set aside for a page's other fields.
const OTHER_FIELDS: usize = 100;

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
    let annotations = ToolAnnotations::new()
        .read_only(true)
        .destructive(false)
        .idempotent(true)
        .open_world(false);
    let description = "Reads an earlier result that was cut. Go on from `next_offset` for more.";
    Tool::new(NAME, description, object(input)).with_annotations(annotations)
}

pub(crate) fn page(session: &Session, input: Value, limit: usize) -> CallToolResult {
    let page = match read(session, input, limit - OTHER_FIELDS) {
        Ok(page) => page,
        Err(error) => return refusal(&format!("{error:.500}")),
    };
    let blocks = text::blocks(&json!({"properties": {"text": {"x-text": true}}}), &page);
    let blocks = blocks.into_iter().flatten().map(ContentBlock::text);
    let mut result = CallToolResult::success(blocks.collect());
    result.structured_content = Some(page);
    result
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
    loop {
        match cut::cost(&String::from_utf8_lossy(&bytes[..length])) {
            cost if cost > limit => length = length * limit / cost,
            _ => break,
        }
    }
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
