//! `fumehood show --html`

use std::path::Path;

use anyhow::Result;
use fumehood_eval::{Reading, Shown};
use fumehood_report::{Format, Options, Render, Report};

use super::Args;
use crate::commands::report::{check_paths, only};
use crate::context::{Context, Target};
use crate::text;

pub(super) fn write(file: &Path, args: &Args, target: &Target, context: &Context) -> Result<()> {
    check_paths(vec![file], &[&args.target], context)?;
    context.console.doing("writing");
    let page = page(args, target, context)?;
    if file == Path::new("-") {
        context.console.out(page.trim_end());
        return Ok(());
    }
    fumehood_authoring::replace(file, page.as_bytes())?;
    if !context.json {
        context.console.note(&format!("wrote {}", file.display()));
    }
    Ok(())
}

/// The timeline of the runs that belong to no evaluation, or else the one evaluation's report.
fn page(args: &Args, target: &Target, context: &Context) -> Result<String> {
    let place = context.place(target.store.is_none().then_some(&args.target));
    let include_hidden = args.include_hidden;
    let (evaluations, runs) = target.evaluations()?;
    if runs.is_empty() {
        let reading = Reading { store: None, place, include_hidden };
        let evaluation = only(&evaluations, &args.target)?.to_report(&reading)?;
        let options = Options { audit: args.all, ..Options::default() };
        return Ok(Report::new(evaluation, &options).render(Format::Html, text::line));
    }
    let workspace = target.collections.first().map(|collection| collection.name.as_str());
    let variables = &fumehood_runtime::Variables::of_process();
    let shown =
        Shown { source: &*target.source, runs: &runs, workspace, place, include_hidden, variables };
    let mut timeline = shown.timeline()?;
    timeline.warnings.extend(evaluations.iter().map(|evaluation| {
        format!(
            "It also holds the evaluation {}, which `fumehood report` shows.",
            evaluation.name()
        )
    }));
    Ok(timeline.page(text::line))
}
