//! `fumehood install`

use anyhow::Result;

use crate::context::Context;
use crate::python;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to install
    #[arg(value_parser = ["python"])]
    source: String,

    /// A pure-Python package to add to python, as a pip requirement
    #[arg(long, value_name = "PACKAGE")]
    with: Vec<String>,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    python::install(&args.with, context)
}
