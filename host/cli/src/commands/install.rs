//! `fumehood install`

use std::path::{Path, PathBuf};

use anyhow::Result;
use fumehood_record::units::Size;
use fumehood_runtime::Guest;
use fumehood_runtime::internal::{Installed, Pin, Provenance};
use serde_json::{Value, json};

use crate::console::Echo;
use crate::context::{Context, Refusal};
use crate::sharing::{Interfaces, Network, Source, Trust, untrusted};
use crate::{python, text};

/// How many of a plugin's needs are shown without `--json`.
const MAX_NEEDS: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .wasm file, an https:// URL, a registry's HOST/REPOSITORY:TAG, or `python` to build that
    source: PathBuf,
    /// The name to run it by [default: the file's or the repository's]
    #[arg(long)]
    name: Option<String>,
    /// Require this digest of the plugin: its BLAKE3, or its SHA-256
    #[arg(long, value_name = "HEX", value_parser = digest)]
    digest: Option<String>,
    #[command(flatten)]
    trust: Trust,
    /// Accept a tag or a URL that has changed, or replace a plugin that came from elsewhere
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    network: Network,
    /// A pure-Python package to add to python, as a pip requirement
    #[arg(long, value_name = "PACKAGE")]
    with: Vec<String>,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    if args.source.as_os_str() == "python" {
        if args.name.is_some() || args.digest.is_some() || args.trust.is_required() {
            let message = "python is built here, so --name, --digest and --key do not apply";
            Err(Refusal::new(
                message,
                "leave them out, or name a python.wasm that someone shared",
            ))?;
        }
        return python::install(&args.with, context);
    }
    if !args.with.is_empty() {
        Err(Refusal::new("--with is only for `fumehood install python`", "leave it out"))?;
    }
    let source = match Source::parse(&args.source)? {
        // As a path, so that it is never taken for the plugin of the same name.
        Source::Local(path) => Source::Local(file(&path)?),
        remote => remote,
    };
    let (installed, trusted) = (Installed::here()?, args.trust.keys()?);
    let name = args.name.clone().unwrap_or_else(|| source.name());
    Installed::check_name(&name)?;

    let fetched = source.fetch(context, args.network)?;
    let (guest, pin) = (&fetched.guest, &fetched.pin);
    if let Some(wanted) = &args.digest {
        require(&source, pin, wanted)?;
    }
    let signers = source.check(&fetched, &trusted)?;
    let replaced = replaced(&installed, &name, &source, pin, args.update)?;

    // Only now is any of it compiled or run.
    let (runtime, watch) = (context.runtime(false), context.console.watch(Echo::Nothing));
    let interfaces = Interfaces::of(guest)?;
    runtime.prepare(guest, &*watch)?;
    let description = runtime.describe(guest, watch)?;
    let provenance = Provenance { source: source.to_string(), pin: pin.clone() };
    installed.put_from(&name, guest, &fetched.signatures, Some(&provenance))?;

    let tools: Vec<&str> = description.tools.iter().map(|tool| tool.name.as_str()).collect();
    let (console, powers) = (&context.console, interfaces.powers());
    if context.json {
        let asks: Vec<&str> = powers.iter().map(|(power, _)| *power).collect();
        console.json(&json!({
            "name": name, "version": description.version, "source": provenance.source,
            "digest": pin.blake3, "sha256": pin.sha256, "manifest": pin.manifest,
            "replaced": replaced.map(|old| old.blake3), "signers": signers, "tools": tools,
            "asks": asks, "imports": interfaces.imports, "needs": description.needs,
        }));
        return Ok(0);
    }
    let row = |label: &str, value: String| [format!("  {label}"), value];
    let mut rows = vec![row("from", provenance.source), row("digest", pin.blake3.to_string())];
    rows.extend(replaced.map(|old| row("replaces", old.blake3.to_string())));
    rows.push(row("signature", args.trust.in_words(&signers)));
    rows.extend((!tools.is_empty()).then(|| row("tools", tools.join(", "))));
    rows.extend(powers.iter().map(|(power, grant)| row("asks for", format!("{power}: {grant}"))));
    let needs = needs(&description.needs);
    rows.extend(
        needs.iter().take(MAX_NEEDS).map(|need| row("it says", format!("needs {need:.200}"))),
    );
    rows.extend(
        (needs.len() > MAX_NEEDS).then(|| row("it says", "more, which --json shows".into())),
    );
    let title = text::line(format!("{name} {:.40}", description.version).trim_end());
    let size = Size(guest.reference().size);
    console.out(&format!(
        "installed {title} ({size}), and granted it nothing\n{}",
        text::table(&rows)
    ));
    Ok(0)
}

fn file(path: &Path) -> Result<PathBuf> {
    if !path.exists() {
        Err(Refusal::new(
            format!("there is no file {}", path.display()),
            "name a .wasm file, an https:// URL, or a registry's HOST/REPOSITORY:TAG",
        ))?;
    }
    Ok(std::path::absolute(path)?)
}

fn digest(text: &str) -> Result<String, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let hex = text.strip_prefix("sha256:").or(text.strip_prefix("blake3:")).unwrap_or(&text);
    let is_digest = hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_digest.then(|| hex.to_owned()).ok_or("expected 64 hex digits")
}

fn require(source: &Source, Pin { blake3, sha256, .. }: &Pin, wanted: &str) -> Result<()> {
    if wanted != sha256 && wanted != blake3.to_string() {
        Err(untrusted(
            format!(
                "{source} does not match the digest {wanted}: its BLAKE3 is {blake3}, and its SHA-256 {sha256}"
            ),
            "check the digest with its author; a registry's own goes in the reference, after an @",
        ))?;
    }
    Ok(())
}

/// The other plugin that has the name now, if the new one may take its place.
fn replaced(
    installed: &Installed,
    name: &str,
    source: &Source,
    new: &Pin,
    update: bool,
) -> Result<Option<Pin>> {
    let Some(file) = installed.find(name) else { return Ok(None) };
    let noted = installed.provenance(name);
    // The note and not the file, so that a damaged copy can be mended by installing it again.
    let old = (noted.as_ref().map(|noted| noted.pin.clone()))
        .or_else(|| Pin::of(&Guest::open(file).ok()?).ok());
    let Some(old) = old.filter(|old| !old.matches(new)) else { return Ok(None) };
    let was = noted.and_then(|noted| Source::parse(Path::new(&noted.source)).ok());
    match (was, source) {
        _ if update => {}
        (Some(Source::Local(_)), Source::Local(_)) => {}
        (Some(was), _) if was.to_string() == source.to_string() => {
            Err(source.moved("installed", &old, new))?;
        }
        (Some(was), _) if was.is_akin(source) => {}
        (was, _) => Err(Refusal::new(
            format!(
                "another {name} is installed{}",
                was.map(|was| format!(", from {was}")).unwrap_or_default()
            ),
            "replace it with --update, or choose another name with --name",
        ))?,
    }
    Ok(Some(old))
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
