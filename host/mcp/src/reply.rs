//! A run as an MCP result: what it gave, and then whatever else the agent must know.

use fumehood_record::{Denial, Outcome, json};
use fumehood_runtime::GrantedTool;
use fumehood_runtime::{Error, Run};
use fumehood_workspace::{ChangeOutcome, Reply};
use rmcp::model::{CallToolResult, ContentBlock, MetaObject};
use serde_json::{Value, json};

use crate::shapes::refusal;
use crate::{cut, hidden, listing, recall};

/// How many denials, files or contested paths are named.
const SHOWN: usize = 5;

/// The result of a call that the runtime refused. Its hint is for the user, who has the command line.
pub(crate) fn no_run(error: &Error) -> CallToolResult {
    let message = error.to_string();
    match error
        .hint()
        .filter(|_| !message.starts_with("the input ") && !message.ends_with("answer now"))
    {
        Some(hint) => refusal(&format!("{message}\nFor the user: {hint}")),
        None => refusal(&message),
    }
}

pub(crate) fn of(offer: &GrantedTool, reply: &Reply, limit: usize) -> CallToolResult {
    let run = &reply.run;
    let mut writer = Writer { run, limit, blocks: Vec::new(), cut: Vec::new() };
    let dropped = matches!(reply.kept, ChangeOutcome::Conflict(_) | ChangeOutcome::Full(_));
    let structured = match run.error() {
        Some(error) => {
            writer.printed();
            // A crash's message ends with the last lines of stderr, which have just been given.
            let crashed = run.record.result.outcome == Outcome::Trap;
            let error = error.lines().next().filter(|_| crashed).unwrap_or(&error);
            let error = writer.part("error", error, limit / 4);
            writer.blocks.push(format!("{}: {error}", run.record.result.outcome));
            None
        }
        None if listing::own_output_schema(offer).is_some() => writer.own_output(offer),
        None => Some(writer.printed_output()),
    };
    let failed = dropped || structured.is_none();
    let mut blocks = std::mem::take(&mut writer.blocks);
    let notes: Vec<String> = notes(reply, failed).into_iter().chain(writer.notice()).collect();
    if !notes.is_empty() {
        blocks.push(notes.join("\n"));
    }

    let content = blocks.into_iter().map(ContentBlock::text).collect();
    let mut result =
        if failed { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = structured.filter(|_| !failed);
    let meta =
        [("fumehood/run", json!(run.id)), ("fumehood/outcome", json!(run.record.result.outcome))];
    result.with_meta(Some(MetaObject(
        meta.into_iter().map(|(key, value)| (key.into(), value)).collect(),
    )))
}

struct Writer<'r> {
    run: &'r Run,
    limit: usize,
    blocks: Vec<String>,
    /// The parts that did not fit, and their sizes.
    cut: Vec<(&'static str, usize)>,
}

impl Writer<'_> {
    fn part(&mut self, name: &'static str, whole: &str, limit: usize) -> String {
        self.cut.extend((whole.len() > limit).then_some((name, whole.len())));
        cut::text(whole, limit)
    }

    /// Gives stdout and stderr, which share the room that is left, and returns them.
    fn printed(&mut self) -> [String; 2] {
        let used: usize = self.blocks.iter().map(String::len).sum();
        let (run, room) = (self.run, self.limit.saturating_sub(used).max(self.limit / 8));
        let stderr =
            self.part("stderr", &run.stderr, (room / 2).max(room.saturating_sub(run.stdout.len())));
        let stdout =
            self.part("stdout", &run.stdout, room - run.stderr.len().min(stderr.len()).min(room));
        self.blocks.extend((!stdout.is_empty()).then(|| stdout.clone()));
        self.blocks.extend((!stderr.is_empty()).then(|| format!("stderr:\n{stderr}")));
        [stdout, stderr]
    }

    /// The result of a tool that has a schema for it, if it fits that schema.
    fn own_output(&mut self, offer: &GrantedTool) -> Option<Value> {
        let (tool, text) = (offer.tool()?, self.run.output.as_deref().unwrap_or("null"));
        let whole = match json::is_too_heavy(text) {
            true => Err(format!("it {}", json::TOO_HEAVY)),
            false => serde_json::from_str(text).map_err(|error| error.to_string()),
        };
        let whole = whole.and_then(|whole| tool.validate_output(&whole).map(|()| whole));
        let fits = |value: &Value| tool.validate_output(value).is_ok();
        let structured = match whole {
            Ok(whole) if text.len() <= self.limit => {
                self.blocks.push(text.to_owned());
                let noticed = (!self.run.hidden.is_empty()).then(|| self.noticed(whole.clone()));
                Some(noticed.filter(fits).unwrap_or(whole))
            }
            Ok(whole) if let Some(short) = cut::value(&whole, self.limit).filter(fits) => {
                self.cut.push(("output", text.len()));
                self.blocks.push(short.to_string());
                Some(Some(self.noticed(short.clone())).filter(fits).unwrap_or(short))
            }
            other => {
                let shown = self.part("output", text, self.limit);
                let why = other
                    .err()
                    .map(|why| format!("the result does not fit the tool's schema: {why}"));
                self.blocks.extend([shown].into_iter().chain(why));
                None
            }
        };
        self.printed();
        structured
    }

    fn printed_output(&mut self) -> Value {
        let text = self.run.output.as_deref().filter(|text| !matches!(*text, "null" | "{}"));
        let output = text.map(|text| {
            let shown = self.part("output", text, self.limit);
            self.blocks.push(shown.clone());
            serde_json::from_str(&shown).unwrap_or(Value::String(shown))
        });
        let [stdout, stderr] = self.printed();
        if self.blocks.is_empty() {
            self.blocks.push("(no output)".to_owned());
        }
        let mut printed = json!({"stdout": stdout, "stderr": stderr});
        if let Some(output) = output {
            printed["output"] = output;
        }
        self.noticed(printed)
    }

    /// Some clients show a model only the structured result, so the notices go there too.
    fn noticed(&self, mut structured: Value) -> Value {
        for (key, notice) in [("_cut", self.notice()), ("_hidden", hidden::notice(self.run))] {
            if let (Some(notice), Some(members)) = (notice, structured.as_object_mut()) {
                members.insert(key.to_owned(), notice.into());
            }
        }
        structured
    }

    fn notice(&self) -> Option<String> {
        let (first, _) = self.cut.first()?;
        let parts: Vec<String> =
            self.cut.iter().map(|(name, size)| format!("{name} has {size} bytes")).collect();
        let call = json!({"run": format!("{:.16}", self.run.id), "part": first, "offset": 0});
        Some(format!(
            "[This result was cut: {}. To read it whole, call {} with {call}.]",
            parts.join(", and "),
            recall::NAME
        ))
    }
}

fn notes(reply: &Reply, failed: bool) -> Vec<String> {
    let run = &reply.run;
    let mut notes = Vec::from_iter(match &reply.kept {
        ChangeOutcome::Unfinished => {
            Some("Its changes to the workspace were dropped, since it did not finish.".to_owned())
        }
        ChangeOutcome::Conflict(path) => Some(format!(
            "conflict: {path:?} changed while this call ran, so none of its changes were kept. Look at the file, and call again if they are still wanted."
        )),
        ChangeOutcome::Full(most) => Some(format!(
            "None of its changes were kept: a workspace holds {most} changed paths, until the user applies or discards them."
        )),
        _ => None,
    });
    for denial in run.denied().iter().rev().filter(|_| failed).take(SHOWN) {
        notes.push(match denial.reason {
            Denial::Http | Denial::Private => {
                format!(
                    "{:.300}. Only the user can {:.300}",
                    denial.message,
                    denial.hint.trim_start_matches("if you mean it to, ")
                )
            }
            _ => format!("{:.300}", denial.message),
        });
    }
    notes.extend(hidden::notice(run));
    notes.extend(reply.contested.iter().take(SHOWN).map(|path| {
        format!("The user has also edited {path:?} since you changed it. You see your version; theirs is under /original.")
    }));
    let changes = run.record.result.changes.iter();
    let left =
        changes.filter(|(path, change)| path.starts_with("/out/") && change.content().is_some());
    let left: Vec<_> = left.map(|(path, _)| path).collect();
    if let Some(more) = left.len().checked_sub(1).map(|_| left.len().saturating_sub(SHOWN)) {
        notes.push(format!(
            "It wrote {:?}{}, outside the workspace. {} reads each as a `part` of run {:.16}.",
            &left[..left.len() - more],
            if more > 0 { format!(" and {more} more") } else { String::new() },
            recall::NAME,
            run.id
        ));
    }
    notes.extend(reply.exhausted.iter().map(|why| format!("Budget: {why}.")));
    notes
}
