//! `fumehood serve`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use fumehood_mcp::{Endpoint, Missing, Server};
use fumehood_record::units::Size;
use fumehood_runtime::{HttpGrant, Runtime, Toolbox, Watch};
use fumehood_workspace::{Session, Workspace};
use serde_json::json;

use crate::console::Echo;
use crate::context::{Context, Refusal};
use crate::environment::variable;
use crate::options::LimitOptions;
use crate::text;

const RESULT: std::ops::RangeInclusive<u64> = 1 << 10..=4 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder that tools work on a private copy of [default: none, so they start empty]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// The workspace's name, to have more than one for a folder [default: the folder's own]
    #[arg(long)]
    name: Option<String>,
    /// Hide matching paths, besides credentials and what git ignores. The workspace remembers it
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Show matching paths that git ignores, or credentials of this name. The workspace remembers it
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// A file of the tools to serve, each with its grants [default: shell, files, python, js, fetch]
    #[arg(long, value_name = "FILE")]
    toolbox: Option<PathBuf>,
    /// An origin that `fetch` and the shell's `curl` may use. The shell also has the workspace
    #[arg(long, value_name = "ORIGIN", conflicts_with = "toolbox")]
    allow_http: Vec<String>,
    /// Serve over HTTP and not stdio, at a port of 127.0.0.1 or at HOST:PORT
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "7437")]
    http: Option<String>,
    /// A name that HTTP clients reach this server by, besides loopback's
    #[arg(long, value_name = "NAME", requires = "http")]
    allow_host: Vec<String>,
    /// Cut results that are longer than this
    #[arg(long, value_name = "SIZE", default_value_t = Size(Server::MAX_RESULT as u64))]
    max_result: Size,
    #[command(flatten)]
    limits: LimitOptions,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<u8> {
    if !RESULT.contains(&args.max_result.0) {
        let message = format!("a result of {} is out of range", args.max_result);
        Err(Refusal::new(message, "give --max-result a size from 1KiB to 4MiB"))?;
    }
    let runtime = context.runtime(true);
    let (mut toolbox, missing) = match &args.toolbox {
        Some(path) => (Toolbox::open(path)?, Vec::new()),
        None => standard(&runtime, &args.allow_http)?,
    };
    toolbox.exclude(args.exclude)?;
    toolbox.include(args.include)?;
    let (store, console) = (context.store()?, &context.console);
    let chosen = variable("FUMEHOOD_TOKEN").map(|token| token.to_string_lossy().into_owned());
    let endpoint = args
        .http
        .map(|address| Endpoint::bind(&address, args.allow_host, chosen, store.path()))
        .transpose()?;
    let (folder, name) = toolbox.workspace();
    let workspace = Workspace::open(
        &store,
        args.workspace.as_deref().or(folder),
        args.name.as_deref().or(name),
    )?;
    let (name, folder, unapplied) =
        (workspace.name().to_owned(), workspace.folder(), workspace.unapplied()?);

    let signals: Arc<dyn Watch> = console.watch(Echo::Nothing);
    let session = Session::new(&runtime, toolbox, &workspace, args.limits.given(), &signals)?;
    let mut notes = Vec::from_iter(remembered_globs(&workspace));
    notes.extend(missing.iter().map(|missing| missing.why.clone()));
    let server = Server::new(Arc::new(session), missing, args.max_result.0 as usize, signals)?;

    let over = folder
        .as_ref()
        .map_or("no folder (see --workspace)".to_owned(), |folder| folder.display().to_string());
    console.note(&format!(
        "serving {} in the workspace {name}, over {over}, with {}",
        text::count(server.tool_count(), "tool"),
        text::count(unapplied, "unapplied change"),
    ));
    notes.iter().for_each(|note| console.note(note));
    let Some(endpoint) = endpoint else {
        if std::io::IsTerminal::is_terminal(&std::io::stdin()) {
            console.hint(
                "this speaks MCP on stdin, so give the command to your MCP client; Ctrl-C stops it",
            );
        }
        server.over_stdio()?;
        return Ok(0);
    };
    let url = format!("http://{}/mcp", endpoint.address);
    let token = endpoint.generated.then_some(&endpoint.token);
    if context.json {
        console.json(&json!({"url": url, "token": token, "workspace": name}));
    } else {
        console.note(&format!("listening on {url}"));
        console.note(&format!(
            "Authorization: Bearer {}",
            token.map_or("$FUMEHOOD_TOKEN", |token| token)
        ));
    }
    server.over_http(endpoint)?;
    Ok(0)
}

/// A note of the globs that a workspace has, if it has any.
fn remembered_globs(workspace: &Workspace) -> Option<String> {
    let mut options = Vec::new();
    for (option, globs) in
        [("--include", workspace.included()), ("--exclude", workspace.excluded())]
    {
        options.extend(globs.iter().map(|glob| format!("{option} {}", text::shell_word(glob))));
    }
    (!options.is_empty()).then(|| format!("it remembers {}", options.join(" ")))
}

/// The default toolbox, and the tools that it would list if their runtimes were installed.
fn standard(runtime: &Runtime, origins: &[String]) -> Result<(Toolbox, Vec<Missing>)> {
    let origins: Vec<HttpGrant> =
        origins.iter().map(|origin| origin.parse()).collect::<Result<_, _>>()?;
    let toolbox = Toolbox::standard(runtime, &origins)?;
    let missing = toolbox.missing_runtimes().map(|name| Missing {
        name: format!("{name}_run"),
        why: format!(
            "{name} is not installed; run `fumehood install {name}`, and start the server again"
        ),
    });
    let missing = missing.collect();
    Ok((toolbox, missing))
}
