//! The tools that the attributes registered, and the two functions of the plugin contract over them.

use std::collections::BTreeSet;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{Result, Verdict};

/// The crate that a tool was written in.
#[derive(Clone, Copy, Default)]
#[expect(missing_docs, reason = "as in Cargo.toml")]
pub struct Package {
    pub name: &'static str,
    pub version: &'static str,
    pub description: &'static str,
}

/// One registered function.
#[expect(missing_docs, reason = "only the attributes build one")]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub package: Package,
    pub signature: fn() -> Signature,
    pub call: fn(&str) -> Result<String, String>,
}

inventory::collect!(Tool);

/// What `program!` registers.
#[expect(missing_docs, reason = "only the macro builds one")]
pub struct Program {
    pub main: fn() -> u8,
    pub commands: &'static [&'static str],
    pub starts: &'static [&'static str],
    pub package: Package,
}

inventory::collect!(Program);

/// Something that a tool must be granted, in words.
pub struct Need(pub &'static str);

inventory::collect!(Need);

/// What a function's types say about it.
#[derive(Serialize)]
pub struct Signature {
    verifier: bool,
    read_only: bool,
    input_schema: Schema,
    output_schema: Schema,
}

impl Signature {
    /// The signature of a tool.
    pub fn tool<I: JsonSchema, O: JsonSchema>(_: fn(I) -> Result<O>) -> Self {
        let settings = SchemaSettings::draft2020_12;
        Self {
            verifier: false,
            read_only: false,
            input_schema: settings().into_generator().into_root_schema_for::<I>(),
            output_schema: (settings().for_serialize().into_generator())
                .into_root_schema_for::<O>(),
        }
    }

    /// The signature of a tool that changes no workspace.
    pub fn read_only<I: JsonSchema, O: JsonSchema>(function: fn(I) -> Result<O>) -> Self {
        Self { read_only: true, ..Self::tool(function) }
    }

    /// The signature of a verifier.
    pub fn verifier<I: JsonSchema>(function: fn(I) -> Result<Verdict>) -> Self {
        Self { verifier: true, ..Self::read_only(function) }
    }
}

/// Calls a typed function with JSON.
pub fn call<I: DeserializeOwned, O: Serialize>(
    function: fn(I) -> Result<O>,
    input: &str,
) -> Result<String, String> {
    let input = serde_json::from_str(input).map_err(|error| format!("invalid input: {error}"))?;
    let output = function(input).map_err(|error| format!("{error:#}"))?;
    serde_json::to_string(&output).map_err(|error| format!("the output is not JSON: {error}"))
}

/// The contract's `describe`.
pub fn describe() -> String {
    #[derive(Serialize)]
    struct Described {
        name: &'static str,
        description: &'static str,
        #[serde(flatten)]
        signature: Signature,
    }

    let mut tools: Vec<&Tool> = inventory::iter::<Tool>().collect();
    tools.sort_by_key(|tool| tool.name);
    let program = inventory::iter::<Program>().next();
    let package = tools.first().map(|tool| tool.package);
    let package = package.or(program.map(|program| program.package)).unwrap_or_default();
    let tools: Vec<Described> = tools
        .iter()
        .map(|tool| Described {
            name: tool.name,
            description: tool.description,
            signature: (tool.signature)(),
        })
        .collect();
    let mut description = json!({
        "name": package.name,
        "version": package.version,
        "description": package.description,
        "tools": tools,
    });
    let needs: BTreeSet<&str> = inventory::iter::<Need>().map(|need| need.0).collect();
    if !needs.is_empty() {
        description["needs"] = json!(needs);
    }
    if let Some(program) = program {
        description["commands"] = json!(program.commands);
        description["starts"] = json!(program.starts);
    }
    description.to_string()
}

/// The contract's `call`.
pub fn dispatch(name: &str, input: &str) -> Result<String, String> {
    if let Some(program) = inventory::iter::<Program>().next().filter(|_| name.is_empty()) {
        return Ok((program.main)().to_string());
    }
    match inventory::iter::<Tool>().find(|tool| tool.name == name) {
        Some(tool) => (tool.call)(input),
        None => Err(format!("this plugin has no tool named {name:?}")),
    }
}
