//! The list of tools, as MCP spells it.

use fumehood_runtime::{Error, Result};
use fumehood_runtime::{GrantedTool, NetworkAccess, WorkspaceAccess};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::recall;
use crate::shapes::object;
use fumehood_workspace::Session;

/// The one tool that is listed before it is installed, so that an agent can say what is missing.
pub(crate) const PYTHON: &str = "python_run";
/// The longest name that every client takes.
const MAX_NAME: usize = 128;

const SESSION: &str = "These tools run in a sandbox. Relative paths start at /workspace, a private \
copy of the user's folder without credentials, .git and git-ignored files. Your changes are kept from call to call, \
and reach the user's own files only when the user runs `fumehood workspace apply`. Nothing else carries \
over: /tmp and /out start empty. A call starts at the real time, and sleeping takes none. Only the user can grant more access.";

const TRIAL: &str = "These tools run in a sandbox. Relative paths start at /workspace, which holds the \
task's files. Your changes there are kept from call to call. Nothing else carries over: /tmp and /out \
start empty. The clock is virtual.";

/// What a client is told about all of the tools.
pub(crate) fn instructions(session: &Session) -> &'static str {
    if session.workspace().is_some() { SESSION } else { TRIAL }
}

/// Every tool, in order of name.
pub(crate) fn tools(session: &Session, no_python: Option<&str>) -> Result<Vec<Tool>> {
    let mut tools: Vec<Tool> = session.tools().map(tool).chain([recall::tool()]).collect();
    if let Some(why) = no_python {
        let input = json!({"properties": {"code": {"type": "string"}}, "required": ["code"]});
        tools.push(Tool::new(PYTHON, format!("Runs Python, but not yet: {why}."), object(input)));
    }
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    if let Some([twin, _]) = tools.array_windows().find(|[a, b]| a.name == b.name) {
        let message = format!("two tools would be named {}", twin.name);
        return Err(Error::Call { message, hint: "rename one in the toolbox file".into() });
    }
    Ok(tools)
}

/// The tool that a client calls by this name.
pub(crate) fn find<'s>(session: &'s Session, called: &str) -> Option<&'s GrantedTool> {
    session.tools().find(|offer| name(offer) == called)
}

/// A WIT function's name may hold `:`, `/`, `@` and `#`, which MCP's may not.
fn name(offer: &GrantedTool) -> String {
    let plain = offer.name().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    format!("{plain:.MAX_NAME$}")
}

/// The schema of a tool's own result, if it has one that every revision of MCP takes. Any other tool's
/// structured result is what it printed and returned.
pub(crate) fn own_output_schema(offer: &GrantedTool) -> Option<&Value> {
    offer.tool()?.output_schema.as_ref().filter(|schema| schema["type"] == "object")
}

fn tool(offer: &GrantedTool) -> Tool {
    let own = offer.tool().map(|tool| tool.description.as_str());
    let mut description = own.unwrap_or("Runs a command-line program.").to_owned();
    let input = offer.input_schema();
    if offer.needs_approval() {
        description += "\nThe user is asked to approve each call.";
    }
    let printed = || {
        json!({"required": ["stdout", "stderr"], "properties": {
            "output": {"description": "What it returned, if anything."},
            "stderr": {"type": "string"},
            "stdout": {"type": "string"},
        }})
    };
    let output = own_output_schema(offer).cloned().unwrap_or_else(printed);
    let changes =
        offer.workspace() == WorkspaceAccess::Write || offer.network() == NetworkAccess::Write;
    let annotations = ToolAnnotations::new()
        .read_only(!changes)
        // The user's own files change only through apply, but unapplied work can be overwritten.
        .destructive(changes)
        .idempotent(!changes)
        .open_world(offer.network() != NetworkAccess::None);
    Tool::new(name(offer), description, object(input))
        .with_raw_output_schema(object(output))
        .with_annotations(annotations)
}
