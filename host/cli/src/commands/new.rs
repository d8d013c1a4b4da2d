//! `fumehood new`

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use fumehood_authoring::{Language, scaffold};
use serde_json::json;

use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The project's folder, which the plugin is named after
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The language to write it in
    #[arg(long, value_parser = language(), ignore_case = true, default_value = "rust")]
    lang: Language,
}

fn language() -> impl TypedValueParser<Value = Language> {
    let names = [("rust", "rs"), ("python", "py"), ("js", "javascript")];
    let names = names.map(|(name, alias)| PossibleValue::new(name).alias(alias));
    PossibleValuesParser::new(names).map(|name| match name.to_ascii_lowercase().as_str() {
        "rust" | "rs" => Language::Rust,
        "python" | "py" => Language::Python,
        _ => Language::Js,
    })
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let (name, console) = (scaffold::create(&args.folder, args.lang)?, &context.console);
    let [source, cases] = [args.lang.source(), "cases.toml"].map(|file| args.folder.join(file));
    let (folder, source, cases) =
        (args.folder.to_string_lossy(), source.display(), cases.display());
    if context.json {
        console.json(&json!({"name": name, "language": args.lang, "folder": folder}));
    } else {
        console
            .out(&format!("created {name}: the verifier is {source}, and its cases are {cases}"));
        console.hint("`fumehood test`, in that folder, builds it and runs them");
    }
    if args.lang == Language::Rust
        && let Some((manifest, path)) = scaffold::claimed_by(&args.folder)
    {
        console.hint(&format!(
            "the project is a workspace of its own, so add {path:?} to `workspace.exclude` in {}",
            manifest.display()
        ));
    }
    Ok(0)
}
