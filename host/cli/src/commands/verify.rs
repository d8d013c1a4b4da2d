//! `fumehood verify`

use std::path::{Path, PathBuf};

use anyhow::Result;
use fumehood_authoring::{Interfaces, Source};
use fumehood_record::Error::BadBundle;
use fumehood_runtime::signing::PublicKey;
use fumehood_runtime::{Error, Installed, Variables};
use serde_json::json;

use crate::context::{self, BundleLimit, Context, Refusal};
use crate::sharing::{NetworkOptions, Trust};
use crate::text;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A bundle to check instead of the store; or a plugin's file, name, URL or reference
    #[arg(value_name = "BUNDLE | PLUGIN")]
    file: Option<PathBuf>,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    bundle: BundleLimit,
    #[command(flatten)]
    network: NetworkOptions,
}

#[derive(Default)]
struct Findings {
    /// What was checked, if all is well.
    summary: String,
    runs: usize,
    /// None for the store, which keeps no signatures.
    signers: Option<Vec<PublicKey>>,
    problems: Vec<String>,
    hint: Option<String>,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let console = &context.console;
    let Findings { summary, runs, signers, problems, hint } = match &args.file {
        Some(path) => given(path, args, context).or_else(|error| match error.downcast_ref() {
            Some(Error::Untrusted { .. } | Error::Record(BadBundle(_))) => Ok(Findings {
                problems: vec![error.to_string()],
                hint: context::hint(&error),
                ..Findings::default()
            }),
            _ => Err(error),
        })?,
        None if args.trust.is_required() => Err(Refusal::new(
            "the store keeps no signatures, so --key needs a bundle or a plugin",
            "name one; `fumehood import --key` checks a bundle on its way into the store",
        ))?,
        None => store(context)?,
    };
    if context.json {
        let (ok, signers) = (problems.is_empty(), signers.unwrap_or_default());
        console.json(&json!({"ok": ok, "runs": runs, "problems": problems, "signers": signers}));
    } else if problems.is_empty() {
        console.out(&format!("ok: {}", text::line(&summary)));
        signers.iter().for_each(|signers| console.out(&args.trust.in_words(signers)));
    } else {
        problems.iter().for_each(|problem| console.error(problem));
        hint.iter().for_each(|hint| console.hint(hint));
    }
    Ok((!problems.is_empty()).into())
}

fn store(context: &Context) -> Result<Findings> {
    context.console.doing("verifying");
    let audit = context.store()?.verify()?;
    let hint = "running or importing a damaged run again mends it, `fumehood gc --drop-damaged` \
                clears the damaged bytes, and `fumehood forget` drops what is left of it";
    Ok(Findings { problems: audit.problems, hint: Some(hint.into()), ..of_runs(audit.runs) })
}

fn given(path: &Path, args: &Args, context: &Context) -> Result<Findings> {
    let (source, trusted) = (Source::parse(path)?, args.trust.keys()?);
    if matches!(source, Source::Local(_)) && !is_plugin(path) {
        let (bundle, signers) = context.signed_bundle(path, &args.bundle, &trusted)?;
        return Ok(Findings { signers: Some(signers), ..of_runs(bundle.runs().len()) });
    }
    let fetched = source.fetch(&context.authoring(), args.network.into())?;
    let signers = Some(source.check(&fetched, &trusted)?);
    Interfaces::of(&fetched.guest)?;
    let summary = format!("{source} has the digest {}", fetched.pin.blake3);
    Ok(Findings { summary, signers, ..Findings::default() })
}

fn of_runs(runs: usize) -> Findings {
    let summary = format!("{}, and every digest matches", text::count(runs, "run"));
    Findings { summary, runs, ..Findings::default() }
}

/// By its name and not its bytes, so that a signed plugin cannot pass for a signed run.
fn is_plugin(path: &Path) -> bool {
    match path.extension() {
        Some(extension) => extension == "wasm" || extension == "wat",
        None => !path.is_file() && Installed::lookup(path, &Variables::of_process()).is_some(),
    }
}
