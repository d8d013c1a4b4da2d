//! `fumehood workspace`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use fumehood_record::Store;
use fumehood_workspace::Workspace;
use fumehood_workspace::{Apply, Selection};
use serde_json::json;

use super::{apply, export};
use crate::context::{Context, Refusal};
use crate::{changes, text};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the workspaces, and the collections that were imported
    List,
    /// List a workspace's unapplied changes
    Status(Which),
    /// Show a workspace's changes and, once confirmed, write them to its folder
    Apply {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        options: apply::Options,
    },
    /// Write all of a workspace's calls to a bundle
    Export {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        options: export::Options,
    },
    /// Drop unapplied changes, once confirmed. The calls stay on record
    Discard {
        #[command(flatten)]
        which: Which,
        /// Only the changes at or below this path
        #[arg(long, value_name = "PATH")]
        only: Vec<PathBuf>,
        /// Drop them without asking
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub(crate) struct Which {
    /// A workspace's name or folder [default: that of the current folder, or the only one]
    workspace: Option<PathBuf>,
}

pub(crate) fn run(command: Command, context: &Context) -> Result<u8> {
    let store = context.store()?;
    match command {
        Command::List => list(&store, context),
        Command::Status(which) => status(&which.find(&store)?, &store, context),
        Command::Apply { which, options } => {
            apply::workspace(&which.find(&store)?, options, context)
        }
        Command::Export { which, options } => {
            export::export(&[which.find(&store)?.name().to_owned()], &options, context)
        }
        Command::Discard { which, only, yes } => discard(&which.find(&store)?, &only, yes, context),
    }
}

impl Which {
    fn find(&self, store: &Arc<Store>) -> Result<Workspace> {
        let _gc_guard = store.hold_off_gc()?;
        let given = self.workspace.as_deref();
        if let Some(named) = given.and_then(Path::to_str).map(|name| Workspace::find(store, name))
            && let Some(workspace) = named?
        {
            return Ok(workspace);
        }
        let names = store.collections()?;
        let all = names.iter().filter_map(|name| Workspace::find(store, name).transpose());
        let mut found: Vec<Workspace> = all.collect::<Result<_, _>>()?;
        let here = given.unwrap_or(Path::new(".")).canonicalize().unwrap_or_default();
        let is_over =
            |folder: &Path, workspace: &Workspace| workspace.folder().as_deref() == Some(folder);
        let nearest = here.ancestors().find(|folder| found.iter().any(|one| is_over(folder, one)));
        if nearest.is_some() || given.is_some() {
            found.retain(|one| nearest.is_some_and(|folder| is_over(folder, one)));
        }
        if found.len() == 1 {
            return Ok(found.remove(0));
        }
        let names: Vec<&str> = found.iter().map(Workspace::name).collect();
        Err(match (given, names.as_slice()) {
            (Some(given), []) => Refusal::new(
                format!("no workspace has the name or the folder {}", given.display()),
                "`fumehood workspace list` lists them",
            ),
            (None, []) => {
                Refusal::new("there is no workspace", "`fumehood serve --workspace DIR` makes one")
            }
            _ => Refusal::new(
                format!("{} workspaces could be meant", names.len()),
                format!("name one: {}", names.join(", ")),
            ),
        })?
    }
}

fn calls(store: &Store, name: &str) -> Result<usize> {
    Ok(store.collection(name)?.map_or(0, |collection| collection.runs.len()))
}

fn list(store: &Arc<Store>, context: &Context) -> Result<u8> {
    let mut rows = vec![["NAME", "CALLS", "UNAPPLIED", "FOLDER"].map(String::from)];
    for name in store.collections()? {
        if store.collection(&name)?.is_some_and(|collection| collection.kind != "workspace") {
            continue;
        }
        let (workspace, calls) = (Workspace::find(store, &name)?, calls(store, &name)?);
        let unapplied = workspace.as_ref().map_or(Ok(0), Workspace::unapplied)?;
        let folder = workspace.as_ref().and_then(|one| Some(one.folder()?.display().to_string()));
        let imported = workspace.is_none();
        if context.json {
            context.console.json(&json!({
                "name": name, "folder": folder, "calls": calls, "unapplied": unapplied, "imported": imported,
            }));
        }
        let folder = folder.unwrap_or(if imported { "(imported)" } else { "(none)" }.to_owned());
        rows.push([name, calls.to_string(), unapplied.to_string(), folder]);
    }
    if !context.json {
        context.console.out(&text::table(&rows));
    }
    Ok(0)
}

fn status(workspace: &Workspace, store: &Store, context: &Context) -> Result<u8> {
    let mut selection = Selection::default();
    selection.patch_only = true;
    let mut apply = Apply::prepare_workspace(&context.runtime(false), workspace, &selection)?;
    apply.let_gc_run();
    let (name, console) = (workspace.name(), &context.console);
    let (calls, folder) =
        (calls(store, name)?, workspace.folder().map(|folder| folder.display().to_string()));
    let steps = apply
        .plans()
        .iter()
        .flat_map(|plan| plan.steps().map(|step| (step, plan.host().is_some())));
    if context.json {
        let changes: Vec<_> = steps.map(|((path, step), _)| changes::change(path, step)).collect();
        console.json(&json!({
            "name": name, "folder": folder, "calls": calls, "changes": changes,
            "ignored": apply.ignored(),
        }));
        return Ok(0);
    }
    let lines: Vec<String> = steps
        .map(
            |((path, step), compared)| {
                if compared { changes::describe(path, step) } else { changes::action(path, step) }
            },
        )
        .collect();
    console.out(&text::line(&format!(
        "{name}, over {}: {}, {}",
        folder.as_deref().unwrap_or("no folder"),
        text::count(calls, "call"),
        text::count(lines.len(), "unapplied change")
    )));
    for line in lines.iter().chain(&changes::ignored_lines(apply.ignored())) {
        console.out(&text::line(line));
    }
    if !lines.is_empty() {
        console.hint(&format!(
            "`fumehood workspace apply {name}` shows the changes, and asks before it writes them"
        ));
    }
    Ok(0)
}

fn discard(workspace: &Workspace, only: &[PathBuf], yes: bool, context: &Context) -> Result<u8> {
    let console = &context.console;
    let mut paths = workspace.discard(only, true)?;
    if !context.json {
        paths.iter().for_each(|path| console.note(&format!("  {}", changes::name(path))));
    }
    let asks = !yes && !paths.is_empty() && apply::can_ask(context);
    let confirmed = yes || (asks && apply::confirm(console, "Drop", paths.len())?);
    if confirmed {
        paths = workspace.discard(only, false)?;
    }
    if context.json {
        console
            .json(&json!({"workspace": workspace.name(), "confirmed": confirmed, "paths": paths}));
    } else {
        let done = if confirmed { "dropped" } else { "would drop" };
        console.out(&format!("{done} {}", text::count(paths.len(), "change")));
    }
    if !confirmed && !asks && !paths.is_empty() {
        console.hint("nothing was dropped; to drop these changes, add --yes");
    }
    Ok(u8::from(asks && !confirmed))
}
