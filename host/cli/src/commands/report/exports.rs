//! `fumehood report --inspect` and `--atif`

use std::path::{Path, PathBuf};

use anyhow::Result;
use fumehood_authoring::replace;
use fumehood_report::{Report, atif_files, inspect_log};

use crate::context::{Context, Refusal};
use crate::text;

#[derive(clap::Args)]
#[command(next_help_heading = "For other tools")]
pub(super) struct Exports {
    /// Write a log that `inspect view` opens, such as logs/NAME.eval
    #[arg(long, value_name = "FILE", value_parser = log_file)]
    inspect: Option<PathBuf>,
    /// Write each trial's trace to this folder, in the Agent Trajectory Interchange Format
    #[arg(long, value_name = "FOLDER", value_parser = folder)]
    atif: Option<PathBuf>,
}

impl Exports {
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.inspect.iter().chain(&self.atif).map(PathBuf::as_path)
    }

    pub(super) fn write(&self, report: &Report, context: &Context) -> Result<()> {
        context.console.doing("writing");
        let mut written = Vec::new();
        if let Some(folder) = &self.atif {
            let files = write_atif(report, folder)?;
            let trials = text::count(report.evaluation().trials.len(), "trial");
            written.push(format!("the traces of {files} of {trials} to {}", folder.display()));
        }
        if let Some(file) = &self.inspect {
            replace(file, &inspect_log(report)?)?;
            written.push(file.display().to_string());
        }
        for what in written.iter().filter(|_| !context.json) {
            context.console.note(&format!("wrote {what}"));
        }
        Ok(())
    }
}

/// Returns how many files there are.
fn write_atif(report: &Report, folder: &Path) -> Result<usize> {
    let mut files = 0;
    for (name, trajectory) in atif_files(report) {
        let mut bytes = Vec::new();
        text::write_json(&mut bytes, &trajectory)?;
        bytes.push(b'\n');
        replace(&folder.join(name), &bytes)?;
        files += 1;
    }
    if files == 0 {
        let hint = "name an evaluation, or a file of trials that has `trace`";
        Err(Refusal::new("no trial has a trace for --atif to write", hint))?;
    }
    Ok(files)
}

fn log_file(path: &str) -> Result<PathBuf, &'static str> {
    match path.ends_with(".eval") {
        true => Ok(path.into()),
        false => Err("Inspect finds a log by its name, which must end in .eval"),
    }
}

fn folder(path: &str) -> Result<PathBuf, &'static str> {
    match path == "-" || Path::new(path).is_file() {
        true => Err("expected a folder, since each trial gets a file"),
        false => Ok(path.into()),
    }
}
