//! `fumehood test`

use std::path::PathBuf;

use anyhow::Result;
use fumehood_authoring::test::{Check, Status, Suite, junit};
use fumehood_authoring::{Project, build, replace};
use fumehood_runtime::Guest;

use crate::console::Tone;
use crate::context::Context;
use crate::text;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A project's folder, which holds cases.toml; or a file of cases
    #[arg(value_name = "DIR", default_value = ".")]
    place: PathBuf,
    /// Test this plugin, and build nothing
    #[arg(long, value_name = "GUEST")]
    guest: Option<PathBuf>,
    /// Run only the cases whose names hold this text
    #[arg(long, value_name = "TEXT")]
    case: Option<String>,
    /// First make the cases expect the verdicts, outputs and fuel that they get now
    #[arg(long)]
    update: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<u8> {
    let (mut folder, mut cases) = (args.place.clone(), args.place);
    if cases.is_file() {
        folder = std::path::absolute(folder)?;
        folder.pop();
    } else {
        cases.push("cases.toml");
    }
    let env = context.authoring();
    let (suite, guest) = match args.guest {
        Some(guest) => (Suite::open(&env, &cases, args.case)?, Guest::open(guest)?),
        None => {
            // A mistake in the cases is reported before a build that takes a minute.
            let (project, suite) = (Project::open(&folder)?, Suite::open(&env, &cases, args.case)?);
            build::check_output(&project.output())?;
            let guest = build::project(&env, &project)?;
            replace(&project.output(), &guest.to_bytes()?)?;
            (suite, guest)
        }
    };

    let (console, mut checks) = (&context.console, Vec::new());
    let name = guest.name().trim_end_matches(".wasm").to_owned();
    let unprobed = suite.run(&env, guest, args.update, |check| {
        if context.json {
            console.json(&check);
        } else if !check.is_probe() || check.status != Status::Ok {
            console.out(&check.in_words());
        }
        checks.push(check);
    })?;
    for verifier in unprobed {
        console.hint(&format!(
            "no case of {verifier} has `verdict = \"pass\"`, and the probes of a submission start from one"
        ));
    }
    if let Some(path) = args.junit {
        replace(&path, junit(&name, &checks).as_bytes())?;
    }
    let count = |wanted: fn(&&Check) -> bool| checks.iter().filter(wanted).count();
    let cases = text::count(count(|check| !check.is_probe()), "case");
    let probes =
        text::count(count(|check| check.is_probe() && check.status != Status::Skipped), "probe");
    let failed = count(|check| check.status == Status::Failed);
    match failed {
        0 => console.headline(Tone::Good, "ok", &format!(": {cases} and {probes}")),
        _ => {
            let of_probes = count(|check| check.is_probe() && check.status == Status::Failed);
            let rest = format!(": {} of {cases} and {of_probes} of {probes}", failed - of_probes);
            console.headline(Tone::Bad, "failed", &rest);
        }
    }
    Ok((failed > 0).into())
}
