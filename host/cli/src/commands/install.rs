//! `fumehood install`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_authoring::install::{
    InstalledPlugin, InstalledRuntime, Options, Origins, PackageChange, Report, install,
};
use fumehood_record::units::Size;
use serde_json::Value;

use crate::console::{Console, Tone};
use crate::context::Context;
use crate::environment::package_indexes;
use crate::sharing::{NetworkOptions, Trust};
use crate::text;

/// How many of a plugin's needs are shown without `--json`.
const MAX_NEEDS: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .wasm file, an https:// URL, a registry's HOST/REPOSITORY:TAG, or a runtime: `python`, `cc`, or a manifest's .toml file
    source: PathBuf,
    /// The name to run it by [default: the file's or the repository's]
    #[arg(long)]
    name: Option<String>,
    /// Require this digest of the plugin: its BLAKE3, or its SHA-256
    #[arg(long, value_name = "HEX")]
    digest: Option<String>,
    #[command(flatten)]
    trust: Trust,
    /// Accept a tag or a URL that has changed, or replace a plugin that came from elsewhere
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    network: NetworkOptions,
    /// Install python with numpy, pandas, scipy, scikit-learn and matplotlib, in a third party's build
    #[arg(long)]
    scientific: bool,
    /// Take a runtime's pinned package from this file or folder, and not from its index
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// A pure-Python package to add to python, as a pip requirement
    // It may have no value, so that `--with -r FILE` reads as it would to pip.
    #[arg(long, value_name = "PACKAGE", num_args = 0..=1)]
    with: Vec<String>,
    /// A requirements file, whose packages are added to python
    #[arg(short, long, value_name = "FILE")]
    requirement: Vec<PathBuf>,
    /// A package to remove from python
    #[arg(long, value_name = "NAME")]
    without: Vec<String>,
    /// Keep none of the packages that were added to python before
    #[arg(long)]
    fresh: bool,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let options = Options {
        name: args.name.clone(),
        digest: args.digest.clone(),
        keys: args.trust.keys()?,
        update: args.update,
        network: args.network.into(),
        variant: args.scientific.then_some("scientific"),
        origins: Origins { local: args.from.clone(), indexes: package_indexes() },
        packages: PackageChange {
            with: args.with.clone(),
            requirements: args.requirement.clone(),
            without: args.without.clone(),
            fresh: args.fresh,
        },
    };
    match install(&context.authoring(), &args.source, options)? {
        report if context.json => context.console.json(&report),
        Report::Plugin(plugin) => context.console.out(&in_words(*plugin, &args.trust)),
        Report::Runtime(runtime) => print_runtime(&context.console, &runtime),
    }
    Ok(0)
}

fn in_words(plugin: InstalledPlugin, trust: &Trust) -> String {
    let row = |label: &str, value: String| [format!("  {label}"), value];
    let mut rows = vec![row("from", plugin.source), row("digest", plugin.digest.to_string())];
    rows.extend(plugin.replaced.map(|old| row("replaces", old.to_string())));
    rows.push(row("signature", trust.in_words(&plugin.signers)));
    rows.extend((!plugin.tools.is_empty()).then(|| row("tools", plugin.tools.join(", "))));
    for power in plugin.asks {
        let grant = match power {
            "files" => "only those that you mount",
            "variables" => "only with --env",
            "HTTP" => "only with --allow-http",
            "tools" => "only with --allow-tool or --toolbox",
            _ => "never granted",
        };
        rows.push(row("asks for", format!("{power}: {grant}")));
    }
    let needs = needs(&plugin.needs);
    rows.extend(
        needs.iter().take(MAX_NEEDS).map(|need| row("it says", format!("needs {need:.200}"))),
    );
    rows.extend(
        (needs.len() > MAX_NEEDS).then(|| row("it says", "more, which --json shows".into())),
    );
    let title = text::line(format!("{} {:.40}", plugin.name, plugin.version).trim_end());
    let size = Size(plugin.size);
    format!("installed {title} ({size}), and granted it nothing\n{}", text::table(&rows))
}

fn print_runtime(console: &Console, runtime: &InstalledRuntime) {
    for warning in &runtime.warnings {
        console.headline(Tone::Doubtful, "warning", &format!(": {warning}"));
    }
    if !runtime.removed.is_empty() {
        console.note(&format!("no longer installed: {}", runtime.removed.join(", ")));
    }
    let with = if runtime.packages.is_empty() { "" } else { " with " };
    let rest = format!(" {}{with}{}", runtime.name, runtime.packages.join(", "));
    console.headline(Tone::Good, "installed", &rest);
    let rows = [
        ("is", runtime.summary.clone()),
        ("built by", runtime.built_by.clone()),
        ("from", runtime.made_from.join(", ")),
        ("commands", runtime.commands.join(", ")),
        ("digest", runtime.digest.to_string()),
    ];
    for (label, value) in rows.iter().filter(|(_, value)| !value.is_empty()) {
        console.note(&format!("  {label:8}  {value}"));
    }
}

/// A description's `needs`, which may be any JSON, a line for each.
fn needs(needs: &Value) -> Vec<String> {
    let words = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    match needs {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(words).collect(),
        Value::Object(map) => {
            map.iter().map(|(key, item)| format!("{key}: {}", words(item))).collect()
        }
        one => vec![words(one)],
    }
}
