//! A granted tool as a command: `PLUGIN [TOOL] [KEY=VALUE ...]`, as after `fumehood run`.

use fumehood_sdk::Value;
use fumehood_sdk::process::Command;
use fumehood_sdk::toolbox::{self, Tool};

use super::{granted, tool_input};
use crate::call::{Call, Result, Stop};

/// The status after a mistake in the command line. A failure of the tool, or of its verdict, is 1.
const MISUSE: u8 = 2;

/// What a tool printed, however it was run.
struct Printed {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    status: u8,
}

pub(super) async fn run(call: &mut Call<'_>, plugin: &str, args: &[String]) -> Result<u8> {
    let (tool, input) = match parse(call, plugin, args).await {
        Err(Stop::Message(message)) => {
            call.report(format!("{plugin}: {message}\n")).await?;
            return Ok(MISUSE);
        }
        parsed => parsed?,
    };
    let printed =
        if tool.has_grants { as_child_run(tool, input) } else { as_process(call, tool, input) };
    let Printed { stdout, stderr, status } = printed.unwrap_or_else(|error| Printed {
        stdout: Vec::new(),
        stderr: format!("{plugin}: {error:#}\n").into_bytes(),
        status: MISUSE,
    });
    let has_passed = || {
        let last = stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        serde_json::from_slice::<Value>(last).is_ok_and(|result| result["verdict"] == "pass")
    };
    let is_rejected = status == 0 && tool.verifier && !has_passed();
    call.print(stdout);
    call.report(stderr).await?;
    Ok(if is_rejected { 1 } else { status })
}

async fn parse(call: &Call<'_>, plugin: &str, args: &[String]) -> Result<(&'static Tool, Value)> {
    let tools = granted::tools_of(plugin);
    let named =
        args.first().and_then(|word| tools.iter().find(|tool| short_name(tool, plugin) == word));
    let wants_help = args.iter().any(|arg| arg == "--help" || arg == "-h");
    let (tool, fields) = match (named, tools.as_slice()) {
        (Some(tool), _) => (*tool, &args[1..]),
        (None, [only]) => (*only, args),
        (None, _) if wants_help => return Err(Stop::Help(overview(plugin, &tools))),
        (None, _) => {
            return Err(
                format!("name one of its tools\n{}", overview(plugin, &tools).trim_end()).into()
            );
        }
    };
    let schema = tool.input_schema.as_ref().unwrap_or(&Value::Null);
    if wants_help {
        let usage = format!("{plugin} {}", short_name(tool, plugin));
        return Err(Stop::Help(format!(
            "Usage: {} [KEY=VALUE ...] [--input JSON|@FILE|-]\n\n{}\n\n{}\nRepeat a key to fill a list. The result is a line of JSON.\n",
            usage.trim_end(),
            tool.description,
            tool_input::describe(schema),
        )));
    }
    Ok((tool, tool_input::parse(call, schema, fields).await?))
}

fn short_name<'a>(tool: &'a Tool, plugin: &str) -> &'a str {
    tool.name[plugin.len()..].trim_start_matches('_')
}

fn overview(plugin: &str, tools: &[&Tool]) -> String {
    let mut text = format!("Usage: {plugin} TOOL [KEY=VALUE ...], or {plugin} TOOL --help\n\n");
    for tool in tools {
        let description = tool.description.replace('\n', " ");
        let summary = description.split_inclusive(". ").next().unwrap_or_default();
        text += &format!("  {:<12}  {}\n", short_name(tool, plugin), summary.trim_end());
    }
    text
}

/// Runs a tool on the shell's own files, saved or not.
fn as_process(call: &Call<'_>, tool: &Tool, input: Value) -> fumehood_sdk::Result<Printed> {
    let output = Command::new(&tool.name).input(input).current_dir(call.path(".")).output()?;
    let mut stderr = output.stderr;
    if !matches!(output.ending.outcome.as_str(), "ok" | "error") {
        stderr.extend(format!("{}: it ended as {}\n", tool.name, output.ending.outcome).bytes());
    }
    Ok(Printed { stdout: output.stdout, stderr, status: output.ending.exit_code as u8 })
}

/// Runs a tool with the files and the origins that its own table grants.
fn as_child_run(tool: &Tool, input: Value) -> fumehood_sdk::Result<Printed> {
    let mut request = toolbox::Call::new(&tool.name);
    request.input = Some(input);
    let toolbox::Run { outcome, output, error, mut stdout, mut stderr, .. } = request.run()?;
    match outcome.as_str() {
        "ok" if output.is_null() => {}
        "ok" => stdout += &format!("{output}\n"),
        "error" => stderr += &format!("{error}\n"),
        _ => stderr += &format!("{}: it ended as {outcome}\n", tool.name),
    }
    Ok(Printed { stdout: stdout.into(), stderr: stderr.into(), status: (outcome != "ok").into() })
}
