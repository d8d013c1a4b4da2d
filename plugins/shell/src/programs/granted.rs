//! The programs and the tools that the run was granted.

use std::sync::LazyLock;

use fumehood_sdk::toolbox::{self, Tool};

use crate::files;

/// The list is long, so it is asked for only when a command is not the shell's own.
static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(toolbox::list);
/// The program that the shell's description lets it start with no grant.
const JQ: &str = "jq";

fn programs_of(tool: &Tool) -> impl Iterator<Item = &str> {
    let is_command = tool.input_schema.is_none();
    tool.commands.iter().chain(is_command.then_some(&tool.name)).map(String::as_str)
}

/// The plugin that a tool such as `metamath_check` belongs to.
fn plugin_of(tool: &Tool) -> &str {
    tool.name.split_once('_').map_or(&tool.name, |(plugin, _)| plugin)
}

/// Whether this is a command of a Python that started the shell. That one is no granted tool, and the
/// script of its name only starts the command.
fn is_running_python(name: &str) -> bool {
    matches!(name, "python" | "python3" | "pytest") && files::is_mounted("/usr/local/bin/python3")
}

pub(super) fn is_program(name: &str) -> bool {
    name == JQ
        || is_running_python(name)
        || TOOLS.iter().flat_map(programs_of).any(|program| program == name)
}

/// The tools of the plugin with this name, or the one tool that has it.
pub(super) fn tools_of(name: &str) -> Vec<&'static Tool> {
    let is_named = |tool: &&Tool| {
        tool.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
    };
    TOOLS.iter().filter(|tool| tool.input_schema.is_some()).filter(is_named).collect()
}

pub(crate) fn is_granted(name: &str) -> bool {
    is_program(name) || !tools_of(name).is_empty()
}

pub(crate) fn granted_names() -> Vec<String> {
    let plugins = TOOLS.iter().filter(|tool| programs_of(tool).next().is_none()).map(plugin_of);
    let all = TOOLS.iter().flat_map(programs_of).chain(plugins).chain([JQ]);
    let mut names: Vec<String> = all.map(str::to_owned).collect();
    names.sort();
    names.dedup();
    names
}
