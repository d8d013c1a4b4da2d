//! An external agent: a command that is handed one trial's tools over MCP.
//!
//! Its stdio are files, so that nothing it starts can hold a trial up by keeping a pipe open.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Child;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fumehood_eval::{Brief, Ending, Finished, Launcher, Usage};
use fumehood_runtime::{Error, Result, Watch};
use fumehood_workspace::Session;
use serde_json::json;

use crate::http::Endpoint;
use crate::server::Server;
use crate::sys;

/// How much of the end of stdout is the final message, and how much of stderr a failure's note has.
const MESSAGE: u64 = 1 << 20;
const LAST_WORDS: u64 = 1000;
/// The most that it may print in all.
const MAX_OUTPUT: u64 = 256 << 20;
/// How many calls it may try once its budget is used up.
const GRACE: u64 = 10;

/// Starts an agent by a shell's command line, once for each trial.
pub struct Shell {
    /// The command line.
    pub command: String,
    /// Says when the evaluation has been told to stop.
    pub signals: Arc<dyn Watch>,
}

impl Launcher for Shell {
    fn launch(&self, brief: &Brief<'_>, session: Arc<Session>) -> Result<Finished> {
        let finished = self.serve(brief, &session);
        if self.signals.cancelled() { Err(Error::Cancelled) } else { finished }
    }
}

impl Shell {
    fn serve(&self, brief: &Brief<'_>, session: &Arc<Session>) -> Result<Finished> {
        let cannot = |what| move |error| Error::Host(format!("cannot {what}: {error}"));
        let endpoint = Endpoint::private().map_err(cannot("listen on 127.0.0.1"))?;
        let url = format!("http://{}/mcp", endpoint.address);
        let token = endpoint.token.clone();
        let server =
            Server::new(Arc::clone(session), Vec::new(), Server::MAX_RESULT, Arc::new(()))?;
        let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
        std::thread::scope(|scope| {
            let serving = std::thread::Builder::new().name("mcp".into()).stack_size(8 << 20);
            let serving = serving.spawn_scoped(scope, || server.over_http_until(endpoint, stopped));
            let serving = serving.map_err(cannot("start the MCP server"))?;
            let finished = self.run(brief, session, &url, &token).map_err(cannot("run the agent"));
            drop(stop);
            serving.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            finished
        })
    }

    fn run(
        &self,
        brief: &Brief<'_>,
        session: &Session,
        url: &str,
        token: &str,
    ) -> io::Result<Finished> {
        let folder = sys::private_folder("fumehood-trial-")?;
        let [instruction, config, usage, stdout, stderr] =
            ["instruction.md", "mcp.json", "usage.json", "stdout", "stderr"]
                .map(|name| folder.path().join(name));
        fs::write(&instruction, format!("{}\n", brief.instruction))?;
        let server = json!({"type": "http", "url": url, "headers": {"Authorization": format!("Bearer {token}")}});
        fs::write(&config, json!({"mcpServers": {"fumehood": server}}).to_string())?;
        let open = |path| File::options().read(true).append(true).create_new(true).open(path);
        let (stdout, stderr, budget) = (open(&stdout)?, open(&stderr)?, brief.budget);
        let told = json!({
            "tokens": budget.tokens, "turns": budget.turns, "calls": budget.calls,
            "cost": budget.cost, "seconds": budget.time_us as f64 / 1e6,
        });
        let mut child = sys::shell(&self.command)
            .envs([
                ("FUMEHOOD_MCP_URL", url),
                ("FUMEHOOD_MCP_TOKEN", token),
                ("FUMEHOOD_TASK", brief.task),
            ])
            .envs([
                ("FUMEHOOD_TRIAL", brief.trial.to_string()),
                ("FUMEHOOD_BUDGET", told.to_string()),
            ])
            .envs([("FUMEHOOD_INSTRUCTION_FILE", &instruction), ("FUMEHOOD_MCP_CONFIG", &config)])
            .env("FUMEHOOD_USAGE_FILE", &usage)
            .stdin(File::open(&instruction)?)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .spawn()?;

        let size = |file: &File| file.metadata().map_or(0, |file| file.len());
        let stopped = wait(&child, |elapsed| match () {
            () if self.signals.cancelled() => Some("it was interrupted"),
            () if elapsed.as_micros() > budget.time_us.into() => Some("its time ran out"),
            () if session.overrun() > GRACE => Some("it went on calling once its budget ran out"),
            () if size(&stdout) + size(&stderr) > MAX_OUTPUT => Some("it printed more than 256MiB"),
            () => None,
        });
        sys::kill_group(&child);
        let status = child.wait()?;
        let ending = match stopped? {
            Some(why) => Ending::OverBudget(why.to_owned()),
            None if status.success() => Ending::Done,
            None => {
                let how = match status.code() {
                    Some(code) => format!("exited with status {code}"),
                    None => format!("was ended by {}", status.to_string().replace(':', "")),
                };
                Ending::Failed(match tail(&stderr, LAST_WORDS)?.as_str() {
                    "" => format!("the command {how}, and wrote nothing to stderr"),
                    said => format!("the command {how}: {said}"),
                })
            }
        };
        let (usage, bad_usage) = match read_usage(&usage) {
            Ok(usage) => (usage, None),
            Err(why) => {
                (Usage::default(), Some(format!("its usage file was passed over: {why:.300}")))
            }
        };
        let cut =
            (size(&stdout) > MESSAGE).then(|| "its message is the last 1MiB of stdout".to_owned());
        let note = bad_usage.into_iter().chain(cut).reduce(|all, one| format!("{all}; {one}"));
        Ok(Finished { message: tail(&stdout, MESSAGE)?, ending, usage, note })
    }
}

/// Waits until a child has ended, without reaping it, or until there is a reason to stop it.
fn wait(
    child: &Child,
    reason: impl Fn(Duration) -> Option<&'static str>,
) -> io::Result<Option<&'static str>> {
    let started = Instant::now();
    while !sys::has_ended(child)? {
        if let Some(why) = reason(started.elapsed()) {
            return Ok(Some(why));
        }
        let pause = started.elapsed() / 20;
        std::thread::sleep(pause.clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
    Ok(None)
}

/// The end of a file, as text.
fn tail(mut file: &File, most: u64) -> io::Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(most)))?;
    let mut bytes = Vec::new();
    file.take(most).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}

fn read_usage(path: &Path) -> Result<Usage, String> {
    if !path.is_file() {
        return Ok(Usage::default());
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(64 << 10).read_to_end(&mut bytes));
    read.map_err(|error| error.to_string())?;
    let text = fumehood_record::text::decode(bytes).ok_or("it is not text")?;
    let usage: Usage = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    if usage.cost.is_some_and(|cost| cost < 0.0) {
        Err("the cost is negative".to_owned())
    } else {
        Ok(usage)
    }
}
