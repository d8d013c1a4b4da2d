//! `fumehood build`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_authoring::{Project, build, replace};
use fumehood_record::BlobRef;
use fumehood_record::units::Size;
use fumehood_runtime::Guest;
use serde::Serialize;

use crate::context::{Context, Refusal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A project's folder; or a plugin from any other toolchain, to embed its description in
    #[arg(value_name = "DIR | FILE", default_value = ".")]
    source: PathBuf,
    /// The component to write [default: DIR/NAME.wasm]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Serialize)]
struct Built {
    file: String,
    #[serde(flatten)]
    guest: BlobRef,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<u8> {
    let (output, guest) = if args.source.is_file() {
        let guest = Guest::open(std::path::absolute(&args.source)?)?;
        let output = args.output.ok_or_else(|| {
            let message = format!("{} is a file, and no output was named", args.source.display());
            Refusal::new(message, "add -o FILE, which may be the same file")
        })?;
        build::check_output(&output)?;
        (output, build::described(&context.authoring(), &guest)?)
    } else {
        let project = Project::open(&args.source)?;
        let output = args.output.unwrap_or_else(|| project.output());
        build::check_output(&output)?;
        (output, build::project(&context.authoring(), &project)?)
    };
    replace(&output, &guest.to_bytes()?)?;
    let built = Built { file: output.display().to_string(), guest: guest.reference() };
    if context.json {
        context.console.json(&built);
    } else {
        let BlobRef { digest, size } = built.guest;
        context.console.out(&format!("built {} ({}) digest {digest}", built.file, Size(size)));
    }
    Ok(0)
}
