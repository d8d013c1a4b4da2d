//! `fumehood uninstall`

use anyhow::Result;
use serde_json::json;

use crate::context::{Context, Refusal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Installed plugins
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let installed = crate::environment::installed()?;
    if let Some(name) = args.names.iter().find(|name| installed.find(name).is_none()) {
        Err(Refusal::new(
            format!("{name} is not an installed plugin; nothing was removed"),
            "`fumehood plugins` lists them after the built-in ones, which cannot be removed",
        ))?;
    }
    for name in &args.names {
        fumehood_authoring::install::uninstall(&installed, name)?;
        if context.json {
            context.console.json(&json!({"removed": name}));
        } else {
            context.console.out(&format!("removed {name}; its runs still replay"));
        }
    }
    Ok(0)
}
