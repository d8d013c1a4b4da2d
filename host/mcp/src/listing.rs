//! The list of tools, as MCP spells it.

use fumehood_record::BlobId;
use fumehood_runtime::{Error, GrantedTool, NetworkAccess, Result, WorkspaceAccess};
use fumehood_workspace::Session;
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::shapes::{self, object};
use crate::{recall, text};

/// The longest name that is listed. Clients take 64 characters, with a prefix such as `mcp__fumehood__`.
const MAX_NAME: usize = 48;

const SESSION: &str = "These tools run in a sandbox. Relative paths start at /workspace, a private \
copy of the user's folder without credentials, .git and git-ignored files. Your changes are kept from call to call, \
and reach the user's own files only when the user runs `fumehood workspace apply`. /tmp keeps its files while the \
server runs. Nothing else carries over. An image that you read or make is shown to you. Sleeping takes no time. \
Only the user can grant more access.";

const TRIAL: &str = "These tools run in a sandbox. Relative paths start at /workspace, which holds the \
task's files. Your changes there are kept from call to call. Nothing else carries over: /tmp and /out \
start empty. The clock is virtual.";

/// A tool that is listed although it cannot run, so that an agent can tell the user what is missing.
pub struct Missing {
    /// The name that it would have.
    pub name: String,
    /// Why it cannot run, and what the user can do.
    pub why: String,
}

/// What a client is told about all of the tools.
pub(crate) fn instructions(session: &Session) -> &'static str {
    if session.workspace().is_some() { SESSION } else { TRIAL }
}

/// Every tool that is listed, in order of name.
pub(crate) fn tools(session: &Session, missing: &[Missing]) -> Result<Vec<Tool>> {
    let names = session.tools().map(name).chain([recall::NAME.to_owned()]);
    let mut names: Vec<String> = names.collect();
    names.sort();
    if let Some([twin, _]) = names.array_windows().find(|[a, b]| a == b) {
        let message = format!("two tools would be named {twin}");
        return Err(Error::Call { message, hint: "rename one in the toolbox file".into() });
    }
    let stand_in = |Missing { name, why }: &Missing| {
        Tool::new(name.clone(), format!("Cannot run yet: {why}."), object(json!({})))
    };
    let listed = session.tools().filter(|offer| offer.is_listed()).map(tool);
    let mut tools: Vec<Tool> = listed.chain(missing.iter().map(stand_in)).collect();
    tools.push(recall::tool());
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tools)
}

/// The tool that a client calls by this name, whether or not it is listed.
pub(crate) fn find<'s>(session: &'s Session, called: &str) -> Option<&'s GrantedTool> {
    session.tools().find(|offer| name(offer) == called || whole_name(offer) == called)
}

/// A WIT function's name may hold `:`, `/`, `@` and `#`, which MCP's may not.
fn whole_name(offer: &GrantedTool) -> String {
    offer.name().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// The name that is listed. A long one keeps its end, which says the most, after a digest.
fn name(offer: &GrantedTool) -> String {
    let whole = whole_name(offer);
    if whole.len() <= MAX_NAME {
        return whole;
    }
    let start = format!("{whole:.8}_{:.6}_", BlobId::of(whole.as_bytes()));
    format!("{start}{}", &whole[whole.len() + start.len() - MAX_NAME..])
}

/// The guest's tool, if its result is an object with a schema, which every revision of MCP takes. Any
/// other tool's structured result is what it printed and returned.
pub(crate) fn with_own_output(offer: &GrantedTool) -> Option<&fumehood_runtime::Tool> {
    let is_object = |schema: &Value| schema["type"] == "object";
    offer.tool().filter(|tool| tool.output_schema.as_ref().is_some_and(is_object))
}

/// Whether a tool's own output schema is listed. It is not if the result comes as text, which needs
/// none, or if it would forbid the server's notices.
pub(crate) fn shows_schema(tool: &fumehood_runtime::Tool) -> bool {
    const CLOSERS: [&str; 2] = ["additionalProperties", "unevaluatedProperties"];
    tool.output_schema.as_ref().is_some_and(|schema| {
        let is_open = CLOSERS.iter().all(|key| schema.get(key).is_none_or(|rule| rule == true));
        is_open && text::field(schema).is_none()
    })
}

fn output_schema(offer: &GrantedTool) -> Option<Value> {
    let Some(tool) = with_own_output(offer) else {
        return Some(json!({"required": ["stdout", "stderr"], "properties": {
            "exit_code": {"type": "integer"},
            "output": {},
            "stderr": {"type": "string"},
            "stdout": {"type": "string"},
        }}));
    };
    tool.output_schema.clone().filter(|_| shows_schema(tool))
}

fn tool(offer: &GrantedTool) -> Tool {
    let mut description = offer.summary();
    if description.is_empty() && offer.tool().is_none() {
        description += "Runs a command-line program.";
    }
    if offer.needs_approval() {
        description += "\nThe user is asked to approve each call.";
    }
    let changes =
        offer.workspace() == WorkspaceAccess::Write || offer.network() == NetworkAccess::Write;
    let annotations = ToolAnnotations::new()
        .read_only(!changes)
        // The user's own files change only through apply, but unapplied work can be overwritten.
        .destructive(changes)
        .idempotent(!changes)
        .open_world(offer.network() != NetworkAccess::None);
    let input = shapes::input(offer.input_schema());
    let mut tool = Tool::new(name(offer), description, input).with_annotations(annotations);
    tool.output_schema = output_schema(offer).map(object);
    tool
}
