//! `fumehood export`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_eval::Export;
use fumehood_record::units::Size;
use fumehood_record::{Bundle, ExportOptions};
use fumehood_runtime::signing::PrivateKey;

use crate::context::Context;
use crate::text;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run ids, prefixes of them, `last`, or the names of workspaces or evaluations
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The bundle to write
    #[arg(short, long, value_name = "FILE", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    /// Only list what would leave
    #[arg(long)]
    dry_run: bool,
    /// Refuse to export if a file that matches would leave
    #[arg(long, value_name = "GLOB")]
    deny: Vec<String>,
    /// Sign the bundle with this private key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
    /// Also export tasks' hidden files and answers, without which their checks cannot be replayed
    #[arg(long)]
    include_hidden: bool,
    /// Export although something in the bundle looks like a private key or a token
    #[arg(long)]
    allow_secrets: bool,
    /// Leave out the language runtimes that the receiver can install
    #[arg(long)]
    thin: bool,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    export(&args.runs, &args.options, context)
}

pub(super) fn export(names: &[String], args: &Options, context: &Context) -> Result<u8> {
    let key = args.sign.as_deref().map(PrivateKey::open).transpose()?;
    let (store, console) = (context.store()?, &context.console);
    let mut options = ExportOptions::default();
    options.deny.clone_from(&args.deny);
    options.include_hidden = args.include_hidden;
    options.allow_secrets = args.allow_secrets;
    if args.thin {
        options.leave_out = crate::environment::installed()?.reproducible_runtimes();
    }
    console.doing("checking what would leave");
    let mut leaving = Export::plan(&store, names, &options)?;
    if let Some(path) = args.output.as_deref().filter(|_| !args.dry_run) {
        console.doing("exporting");
        leaving.write(&store, path, key.as_ref())?;
    }
    if context.json {
        console.json(&leaving);
    } else {
        console.out(&in_words(&leaving));
        leaving.signer.iter().for_each(|key| console.out(&format!("signed by {key}")));
    }
    if args.thin && leaving.plan.left_out.is_empty() {
        console.note(
            "nothing was left out: no run uses an installed runtime that is the same for everyone",
        );
    }
    if leaving.withheld > 0 {
        console.hint(&format!(
            "the hidden files and the checks of {} stay behind, so the receiver can replay the agent \
             but not confirm those scores; add --include-hidden to send them too",
            text::count(leaving.withheld, "task")
        ));
    }
    let size = leaving.inflated;
    if size > Bundle::DEFAULT_LIMIT {
        console.hint(&format!(
            "it inflates to {}, so its receiver needs --max-bundle {size}",
            Size(size)
        ));
    }
    Ok(0)
}

fn in_words(leaving: &Export) -> String {
    let plan = &leaving.plan;
    let runs = text::count(plan.runs.len(), "run");
    let what = match (&leaving.bundle, leaving.size) {
        (Some(path), Some(size)) => {
            format!("wrote {} ({}) with {runs}", text::line(path), Size(size))
        }
        _ => format!("would write a bundle with {runs}"),
    };
    let row = |kind: &str, name: &str, size: Option<u64>| {
        [
            format!("  {kind}"),
            name.to_owned(),
            size.map(|size| Size(size).to_string()).unwrap_or_default(),
        ]
    };
    let mut rows = Vec::new();
    for (kind, what, number, noun) in [
        ("tasks", "the instructions and settings of", leaving.tasks, "task"),
        ("hidden", "the hidden answers, files and checks of", leaving.hidden, "task"),
        ("hidden", "any hidden answers and files in", plan.hidden_runs, "run"),
        ("solutions", "the reference solutions of", leaving.solutions, "task"),
    ] {
        if number > 0 {
            rows.push(row(kind, &format!("{what} {}", text::count(number, noun)), None));
        }
    }
    for versions in Vec::from_iter(&plan.files).chunk_by(|one, next| one.path == next.path) {
        let name = match versions {
            [only] => only.path.clone(),
            _ => format!("{}, in {} versions", versions[0].path, versions.len()),
        };
        rows.push(row("file", &name, Some(versions.iter().map(|file| file.content.size).sum())));
    }
    rows.extend(plan.listings.iter().map(|folder| row("names in", folder, None)));
    rows.extend(plan.http.iter().map(|(request, size)| row("HTTP", request, Some(*size))));
    rows.extend(plan.variables.iter().map(|name| row("variable", name, None)));
    for (command, size) in &plan.left_out {
        rows.push(row("but not", &format!("what `{command}` installs"), Some(*size)));
    }
    let always = match plan.runs.len() {
        1 => "the guest, its input and its output",
        _ => "their guests, inputs and outputs",
    };
    match rows.as_slice() {
        [] => format!("{what}: {always}, and no files"),
        rows => format!("{what}: {always}, and\n{}", text::table(rows)),
    }
}
