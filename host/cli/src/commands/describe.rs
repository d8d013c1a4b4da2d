//! `fumehood describe`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_record::BlobRef;
use fumehood_runtime::Parameter;
use fumehood_runtime::{Description, Guest, GuestKind, Tool};
use serde::Serialize;

use crate::console::Echo;
use crate::context::Context;
use crate::text;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A built-in plugin, or a .wasm or .wat file
    guest: PathBuf,
}

#[derive(Serialize)]
struct Described<'a> {
    #[serde(flatten)]
    guest: BlobRef,
    #[serde(flatten)]
    description: &'a Description,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let (guest, console) = (Guest::open(&args.guest)?, &context.console);
    let description = context.runtime(false).describe(&guest, console.watch(Echo::Nothing))?;
    if context.json {
        console.json(&Described { guest: guest.reference(), description: &description });
        return Ok(0);
    }
    console.out(text::line(&format!("{} {}", guest.name(), description.version)).trim_end());
    console.out(&format!("digest {}", guest.reference().digest));
    if description.kind == GuestKind::Command {
        console.out("A WASI command. Its arguments go after `--`.");
    } else if description.kind == GuestKind::Component {
        console.out("A component. Its exported functions are its tools.");
    } else if !description.description.is_empty() {
        console.out(&text::line(&description.description));
    }
    description.tools.iter().for_each(|tool| console.out(&in_words(tool)));
    Ok(0)
}

fn in_words(tool: &Tool) -> String {
    let mut lines =
        vec![format!("\n{}{}", tool.name, if tool.verifier { " (verifier)" } else { "" })];
    lines.extend(tool.description.lines().map(|line| format!("  {line}").trim_end().to_owned()));
    let row = |Parameter { name, kind, required, submission, description, .. }| {
        let kind = if required { kind } else { format!("{kind}, optional") };
        let kind = if submission { format!("{kind}, the submission") } else { kind };
        [format!("    {name}"), kind, description.replace('\n', " ")]
    };
    let rows: Vec<_> = tool.fields().into_iter().map(row).collect();
    lines.extend((!rows.is_empty()).then(|| text::table(&rows)));
    lines.join("\n")
}
