//! A run as an MCP result: what it gave, and then whatever else the agent must know.
//!
//! The text and the structured result each say all of it, and each fits the limit as JSON.

use fumehood_record::{Outcome, json};
use fumehood_runtime::{Error, GrantedTool, Run, Tool};
use fumehood_workspace::{ChangeOutcome, Reply, Session};
use rmcp::model::{CallToolResult, ContentBlock, MetaObject};
use serde_json::{Value, json};

use crate::images::Images;
use crate::shapes::refusal;
use crate::{cut, hidden, listing, notes, recall, text};

/// The most bytes in one kind of notice, whose paths are the guest's.
const MAX_NOTICE: usize = 4 << 10;
/// The bytes that are set aside for the marks and the notice of a cut.
const CUT_MARKS: usize = 500;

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

pub(crate) fn of(
    session: &Session,
    offer: &GrantedTool,
    reply: &Reply,
    limit: usize,
) -> CallToolResult {
    let run = &reply.run;
    let status = own_status(run);
    let succeeded = match status {
        Some(status) => offer.is_success(status),
        None => run.record.result.outcome == Outcome::Ok,
    };
    let dropped = matches!(reply.kept, ChangeOutcome::Conflict(_) | ChangeOutcome::Full(_));
    let images = Images::of(session, run);
    let notes = notes::of(reply, &images, dropped || !succeeded);
    let notes = (!notes.is_empty()).then(|| notes.join("\n"));

    let mut writer = Writer::new(run, limit);
    writer.notice("_notes", notes);
    writer.notice("_hidden", hidden::notice(run));
    let structured = match (status, run.error(), listing::with_own_output(offer)) {
        (None, Some(error), _) => {
            writer.failure(&error);
            None
        }
        (None, None, Some(tool)) => writer.own_output(tool),
        _ => Some(writer.printed_output(status)),
    };
    writer.notice("_cut", writer.cut_notice());
    let failed = dropped || !succeeded || structured.is_none();
    let structured = structured.filter(|_| !dropped).map(|plain| writer.with_notices(offer, plain));

    let content = writer.into_blocks().map(ContentBlock::text).chain(images.blocks).collect();
    let mut result =
        if failed { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = structured;
    let meta =
        [("fumehood/run", json!(run.id)), ("fumehood/outcome", json!(run.record.result.outcome))];
    result.with_meta(Some(MetaObject(
        meta.into_iter().map(|(key, value)| (key.into(), value)).collect(),
    )))
}

/// The status that a program or a script ended with, of its own accord.
fn own_status(run: &Run) -> Option<u32> {
    let result = &run.record.result;
    let has_exited = matches!(result.outcome, Outcome::Ok | Outcome::Error);
    // A tool that exits with 0 has still failed, if it owes a result.
    let is_owed = result.outcome == Outcome::Error && result.exit_code == Some(0);
    result.exit_code.filter(|_| has_exited && !is_owed)
}

struct Writer<'r> {
    run: &'r Run,
    limit: usize,
    /// The bytes that are still free.
    room: usize,
    blocks: Vec<String>,
    /// The parts that did not fit, and their sizes.
    cut: Vec<(&'static str, usize)>,
    /// Each notice, with its key in the structured result.
    notices: Vec<(&'static str, String)>,
    /// What a tool with a result of its own printed, with its key there.
    printed_beside: Vec<(&'static str, String)>,
}

impl<'r> Writer<'r> {
    fn new(run: &'r Run, limit: usize) -> Self {
        Self {
            run,
            limit,
            room: limit.saturating_sub(CUT_MARKS),
            blocks: Vec::new(),
            cut: Vec::new(),
            notices: Vec::new(),
            printed_beside: Vec::new(),
        }
    }

    fn notice(&mut self, key: &'static str, notice: Option<String>) {
        let Some(notice) = notice.map(|notice| cut::text(&notice, MAX_NOTICE)) else { return };
        self.room = self.room.saturating_sub(cut::cost(&notice)).max(self.limit / 4);
        self.notices.push((key, notice));
    }

    /// Takes room for as much of a part as fits in `most` bytes, and returns that much.
    fn part(&mut self, name: &'static str, whole: &str, most: usize) -> String {
        let cost = cut::cost(whole);
        self.cut.extend((cost > most).then_some((name, whole.len())));
        self.room = self.room.saturating_sub(cost.min(most));
        cut::text(whole, most)
    }

    /// The room for the output, which leaves some for what was printed.
    fn room_for_output(&self) -> usize {
        self.room - (cut::cost(&self.run.stdout) + cut::cost(&self.run.stderr)).min(self.room / 4)
    }

    /// Gives stdout and stderr, which share the room that is left, and returns them.
    fn printed(&mut self) -> [String; 2] {
        let run = self.run;
        let for_stderr = (self.room / 2).max(self.room.saturating_sub(cut::cost(&run.stdout)));
        let stderr = self.part("stderr", &run.stderr, for_stderr);
        let stdout = self.part("stdout", &run.stdout, self.room);
        self.blocks.extend((!stdout.is_empty()).then(|| stdout.clone()));
        self.blocks.extend((!stderr.is_empty()).then(|| format!("stderr:\n{stderr}")));
        [stdout, stderr]
    }

    /// Gives what a run printed before it failed, and the reason.
    fn failure(&mut self, error: &str) {
        let outcome = self.run.record.result.outcome;
        // A crash's message ends with the last lines of stderr, which are given anyway.
        let error = error.lines().next().filter(|_| outcome == Outcome::Trap).unwrap_or(error);
        let error = self.part("error", error, self.room / 2);
        self.printed();
        self.blocks.push(format!("{outcome}: {error}"));
    }

    /// The result of a tool that has a schema for it, if it fits that schema.
    fn own_output(&mut self, tool: &Tool) -> Option<Value> {
        let text = self.run.output.as_deref().unwrap_or("null");
        let whole = match json::is_too_heavy(text) {
            true => Err(format!("it {}", json::TOO_HEAVY)),
            false => serde_json::from_str(text).map_err(|error| error.to_string()),
        };
        let whole = whole.and_then(|whole| tool.validate_output(&whole).map(|()| whole));
        let room = self.room_for_output();
        let fits = |value: &Value| tool.validate_output(value).is_ok();
        let structured = match whole {
            Ok(whole) if text.len() <= room => {
                self.show(tool, &whole, text);
                Some(whole)
            }
            Ok(whole) if let Some(short) = cut::value(&whole, room).filter(fits) => {
                self.cut.push(("output", text.len()));
                self.show(tool, &short, &short.to_string());
                Some(short)
            }
            other => {
                let shown = self.part("output", text, room);
                let why = other
                    .err()
                    .map(|why| format!("the result does not fit the tool's schema: {why:.500}"));
                self.blocks.extend([shown].into_iter().chain(why));
                None
            }
        };
        let printed = ["_stdout", "_stderr"].into_iter().zip(self.printed());
        self.printed_beside = printed.filter(|(_, text)| !text.is_empty()).collect();
        structured
    }

    /// Gives a result as text if its schema says how and that fits, and else as its JSON.
    fn show(&mut self, tool: &Tool, result: &Value, as_json: &str) {
        let size = |blocks: &[String]| blocks.iter().map(|block| cut::cost(block)).sum::<usize>();
        let as_text = tool.output_schema.as_ref().and_then(|schema| text::blocks(schema, result));
        let as_text = as_text.filter(|blocks| size(blocks) <= self.room_for_output());
        let taken = as_text.as_deref().map_or(0, size).max(as_json.len());
        self.room = self.room.saturating_sub(taken);
        self.blocks.extend(as_text.unwrap_or_else(|| vec![as_json.to_owned()]));
    }

    /// The result of any other tool: what it returned and printed, and its status.
    fn printed_output(&mut self, status: Option<u32>) -> Value {
        let text = self.run.output.as_deref().filter(|text| !matches!(*text, "null" | "{}"));
        let output = text.map(|text| {
            let shown = self.part("output", text, self.room_for_output());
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
        if let Some(status) = status {
            printed["exit_code"] = status.into();
            self.blocks.extend((status != 0).then(|| format!("exit status {status}")));
        }
        printed
    }

    fn cut_notice(&self) -> Option<String> {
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

    /// A structured result with all else that the text says, since some clients show only that.
    fn with_notices(&self, offer: &GrantedTool, plain: Value) -> Value {
        let mut extras = self.notices.iter().chain(&self.printed_beside).peekable();
        let (Some(_), Value::Object(members)) = (extras.peek(), &plain) else { return plain };
        let mut members = members.clone();
        members.extend(extras.map(|(key, text)| ((*key).to_owned(), text.as_str().into())));
        let noticed = Value::Object(members);
        // A client refuses a result that does not fit the schema that it was given.
        let listed = listing::with_own_output(offer).filter(|tool| listing::shows_schema(tool));
        if listed.is_some_and(|tool| tool.validate_output(&noticed).is_err()) {
            plain
        } else {
            noticed
        }
    }

    /// The text, with the notices last.
    fn into_blocks(self) -> impl Iterator<Item = String> {
        let notices: Vec<String> = self.notices.into_iter().map(|(_, notice)| notice).collect();
        self.blocks.into_iter().chain((!notices.is_empty()).then(|| notices.join("\n")))
    }
}
