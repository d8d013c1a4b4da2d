//! The server: it answers MCP's requests, and runs calls in their turn.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fumehood_runtime::{Error, Result, Watch};
use fumehood_workspace::{Approval, Session};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::approval::{Answer, Approvals};
use crate::http::Endpoint;
use crate::listing::{self, Missing};
use crate::shapes::refusal;
use crate::{recall, reply, weight};

/// How many calls run at once. Any more wait for their turn.
const AT_ONCE: u32 = 32;
/// How often the server looks for a signal to stop.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The clients that give their model a structured result in place of its text and its images. They
/// are sent none.
const PREFER_STRUCTURE: [&str; 3] = ["claude-code", "codex-mcp-client", "opencode"];

/// An MCP server. Its clones, one for each connection, share everything.
#[derive(Clone)]
pub struct Server(Arc<Shared>);

struct Shared {
    session: Arc<Session>,
    tools: Vec<Tool>,
    missing: Vec<Missing>,
    /// The most bytes in a result.
    limit: usize,
    approvals: Approvals,
    turns: Arc<Semaphore>,
    /// Says when the process has been told to stop.
    signals: Arc<dyn Watch>,
    closing: AtomicBool,
}

impl Server {
    /// Where a result is usually cut, in bytes of JSON. Claude Code moves one of 50,000 to a file.
    pub const MAX_RESULT: usize = 40 << 10;

    /// A server that cuts results at `limit` bytes, and stops when `signals` is cancelled.
    pub fn new(
        session: Arc<Session>,
        missing: Vec<Missing>,
        limit: usize,
        signals: Arc<dyn Watch>,
    ) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            tools: listing::tools(&session, &missing)?,
            session,
            missing,
            limit,
            approvals: Approvals::default(),
            turns: Arc::new(Semaphore::new(AT_ONCE as usize)),
            signals,
            closing: AtomicBool::new(false),
        })))
    }

    /// How many tools it lists.
    pub fn tool_count(&self) -> usize {
        self.0.tools.len()
    }

    /// Serves on stdin and stdout, until the client leaves or a signal comes.
    pub fn over_stdio(&self) -> Result<()> {
        self.run(async {
            let (stdin, stdout) = rmcp::transport::io::stdio_pipes();
            match self.clone().serve((weight::guard_lines(stdin), stdout)).await {
                Ok(running) => running.waiting().await.map(drop).map_err(failure),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(failure(error)),
            }
        })
    }

    /// Serves over HTTP, until a signal comes.
    pub fn over_http(&self, endpoint: Endpoint) -> Result<()> {
        self.over_http_until(endpoint, std::future::pending::<()>())
    }

    pub(crate) fn over_http_until(&self, endpoint: Endpoint, stop: impl Future) -> Result<()> {
        self.run(async {
            tokio::select! {
                ended = endpoint.serve(self.clone()) => ended.map_err(failure),
                _ = stop => Ok(()),
            }
        })
    }

    /// Serves until the transport ends or a signal comes, and then waits until every call in progress
    /// has been stopped and recorded.
    fn run(&self, transport: impl Future<Output = Result<()>>) -> Result<()> {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().thread_stack_size(8 << 20).build().map_err(failure)?;
        let signalled = async {
            while !self.0.signals.cancelled() {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        };
        let ended = runtime.block_on(async {
            let ended = tokio::select! {
                ended = transport => ended,
                () = signalled => Ok(()),
            };
            self.0.closing.store(true, Ordering::Relaxed);
            let _all = self.0.turns.acquire_many(AT_ONCE).await.map_err(failure)?;
            ended
        });
        // A read of stdin may never return.
        runtime.shutdown_background();
        ended
    }

    /// Answers a call that cannot run, and has it counted.
    async fn refuse(
        &self,
        context: &RequestContext<RoleServer>,
        (tool, input): (String, String),
        why: String,
        approval: Approval,
    ) -> Result<CallToolResult, ErrorData> {
        let count = move |shared: &Shared, _| {
            shared.session.refuse(&tool, &input, approval, &why);
            refusal(&why)
        };
        self.in_turn(context, count).await
    }

    /// Does blocking work in its turn, unless the client gives up first.
    async fn in_turn(
        &self,
        context: &RequestContext<RoleServer>,
        work: impl FnOnce(&Shared, Arc<dyn Watch>) -> CallToolResult + Send + 'static,
    ) -> Result<CallToolResult, ErrorData> {
        let failed =
            |error: &dyn std::fmt::Display| ErrorData::internal_error(error.to_string(), None);
        let Some(turn) =
            context.ct.run_until_cancelled(Arc::clone(&self.0.turns).acquire_owned()).await
        else {
            return Ok(refusal("the call was cancelled before it began"));
        };
        let turn = turn.map_err(|error| failed(&error))?;
        // Also if this future is dropped, as when a connection closes.
        let token = context.ct.child_token();
        let _cancel = token.clone().drop_guard();
        let (shared, watched) = (Arc::clone(&self.0), Arc::clone(&self.0));
        let watch = Until(move || token.is_cancelled() || watched.closing.load(Ordering::Relaxed));
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&shared, Arc::new(watch))
        });
        let mut result = task.await.map_err(|error| failed(&error))?;
        result.structured_content.take_if(|_| !gets_structure(context));
        Ok(result)
    }
}

fn gets_structure(context: &RequestContext<RoleServer>) -> bool {
    context.client_info().is_none_or(|client| !PREFER_STRUCTURE.contains(&client.name.as_str()))
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::Host(error.to_string())
}

/// Cancels a run once its function is true.
struct Until<F>(F);

impl<F: Fn() -> bool + Send + Sync> Watch for Until<F> {
    fn cancelled(&self) -> bool {
        self.0()
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("fumehood", env!("CARGO_PKG_VERSION")))
            .with_instructions(listing::instructions(&self.0.session))
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if request.and_then(|request| request.cursor).is_some() {
            return Err(ErrorData::invalid_params("the list has only one page", None));
        }
        let mut tools = self.0.tools.clone();
        if !gets_structure(&context) {
            tools.iter_mut().for_each(|tool| tool.output_schema = None);
        }
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, input) =
            (request.name.to_string(), Value::from(request.arguments.take().unwrap_or_default()));
        if let Some(why) = weight::refusal(&input) {
            return Ok(self
                .refuse(&context, (name, input.to_string()), why, Approval::NotAsked)
                .await?
                .into());
        }
        let Some(offer) = listing::find(&self.0.session, &name) else {
            let missing = self.0.missing.iter().find(|missing| missing.name == name);
            return match (name.as_str(), missing) {
                (recall::NAME, _) => {
                    let page =
                        |shared: &Shared, _| recall::page(&shared.session, input, shared.limit);
                    Ok(self.in_turn(&context, page).await?.into())
                }
                (_, Some(missing)) => Ok(refusal(&missing.why).into()),
                _ => {
                    let why = format!("there is no tool named {name:.200}");
                    self.refuse(
                        &context,
                        (name, input.to_string()),
                        why.clone(),
                        Approval::NotAsked,
                    )
                    .await?;
                    Err(ErrorData::invalid_params(why, None))
                }
            };
        };
        let text = input.to_string();
        let mut approval = Approval::NotAsked;
        if offer.needs_approval() {
            // Nobody is asked about a call that could not run.
            if let Err(error) = Session::check(offer, &text) {
                self.refuse(&context, (name, text), error.to_string(), Approval::NotAsked).await?;
                return Ok(reply::no_run(&error).into());
            }
            match self.0.approvals.ask(&request, &input, &context).await? {
                Answer::Approved => approval = Approval::Approved,
                Answer::Pending(question) => return Ok(question.into()),
                Answer::Refused { why, asked } => {
                    let why = format!("{name} did not run: {why}");
                    let answer = if asked { Approval::Declined } else { Approval::NotAsked };
                    return Ok(self.refuse(&context, (name, text), why, answer).await?.into());
                }
            }
        }
        let tool = offer.clone();
        let call = move |shared: &Shared, watch| match shared.session.call(
            tool.name(),
            &text,
            approval,
            watch,
        ) {
            Ok(done) => reply::of(&shared.session, &tool, &done, shared.limit),
            Err(error) => reply::no_run(&error),
        };
        Ok(self.in_turn(&context, call).await?.into())
    }
}
