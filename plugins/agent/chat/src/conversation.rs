//! A conversation in any protocol: its next request, and what becomes of each response.

use fumehood_providers::{Cause, Complaint, Finish, Misroute, Protocol, Route, split_thinking};
use fumehood_sdk::{Result, Value, bail, ensure, json};

use crate::adapt::{adapt, leaves_no_room, lower_cap};
use crate::completions::Completions;
use crate::dialect::{Dialect, Ids, items, push, stated, text};
use crate::endpoint::{Fault, describe, post, quote};
use crate::messages::Messages;
use crate::responses::Responses;
use crate::types::{Opening, Reply, Sampling, ToolCall, Usage};

/// Members of a request that `extra` may not set.
const RESERVED: [&str; 6] = ["model", "messages", "system", "tools", "stream", "n"];
/// Those that it may not set in the responses protocol either.
const RESERVED_IN_RESPONSES: [&str; 5] =
    ["input", "instructions", "background", "conversation", "previous_response_id"];
const ELIDED: &str = "[This result was removed, because the context is full.]";
/// What stands in the history for a reply that the server could not read.
const DISCARDED: &str = "[A malformed tool call.]";
const NO_REASON: &str =
    "The server did not say why a reply ended, so one that was cut off would not show.";
const SHRANK: &str = "The server counted fewer tokens for a longer conversation, so it may be dropping \
                      the oldest messages, as Ollama does. Give the model a larger context.";

/// A conversation, which grows with each reply and each result.
pub struct Conversation {
    route: Route,
    dialect: &'static dyn Dialect,
    sampling: Sampling,
    /// The next request.
    body: Value,
    ids: Ids,
    results: Vec<Place>,
    elided: usize,
    has_replies: bool,
    /// The `max_tokens` with which the first reply came. A full context lowers it until there is room again.
    full_cap: Option<u64>,
    /// The size of the last request.
    sent: usize,
    /// The tokens of the last request, if the next can only have more.
    least_input: u64,
    warnings: Vec<String>,
}

/// Where a result is in the history.
struct Place {
    /// The index of its entry.
    entry: usize,
    /// The JSON pointer of its text.
    pointer: String,
}

impl Conversation {
    /// Checks the settings, and sends nothing yet.
    pub fn new(opening: &Opening<'_>) -> Result<Self> {
        let route = match Route::new(opening.model, opening.base_url, opening.protocol) {
            Ok(route) => route,
            Err(why @ Misroute::NoAddress(_)) => bail!("{why}; give a base_url"),
            Err(why @ Misroute::Password) => bail!("{why}; use --secret"),
            Err(why) => bail!("{why}"),
        };
        let sampling = opening.sampling.clone();
        let Sampling { temperature, top_p, max_tokens, seed, extra } = &sampling;
        ensure!(temperature.is_none_or(|value| value >= 0.0), "temperature may not be negative");
        ensure!(top_p.is_none_or(|value| (0.0..=1.0).contains(&value)), "top_p is from 0 to 1");
        ensure!(*max_tokens != Some(0), "max_tokens must be at least 1");
        let dialect: &dyn Dialect = match route.protocol {
            Protocol::Chat => &Completions,
            Protocol::Responses => &Responses,
            Protocol::Messages => &Messages,
        };
        let mut body = dialect.request(opening, &route);
        body["model"] = route.id.as_str().into();
        body["temperature"] = json!(temperature);
        body["top_p"] = json!(top_p);
        for (name, value) in extra {
            let is_reserved = RESERVED.contains(&name.as_str())
                || route.protocol == Protocol::Responses
                    && RESERVED_IN_RESPONSES.contains(&name.as_str());
            ensure!(!is_reserved, "sampling.extra may not set {name}");
            dialect.set(&mut body, name, value);
        }
        if let Some(members) = body.as_object_mut() {
            members.retain(|_, value| !value.is_null());
        }
        let unseeded = seed.is_some() && !route.protocol.has_seed();
        Ok(Self {
            warnings: Vec::from_iter(unseeded.then(|| route.protocol.no_seed())),
            route,
            dialect,
            sampling,
            body,
            ids: Ids::default(),
            results: Vec::new(),
            elided: 0,
            has_replies: false,
            full_cap: None,
            sent: 0,
            least_input: 0,
        })
    }

    /// Gets the next reply. Each of its calls needs an [`answer`](Self::answer) before the next, and
    /// one that is malformed needs to be [told](Self::tell) so.
    pub fn ask(&mut self) -> Result<Reply, Fault> {
        let (mut reply, mut entries) = self.exchange()?;
        self.has_replies = true;
        self.full_cap = self.full_cap.or(self.body["max_tokens"].as_u64());
        // A server with no parser for its model's reasoning leaves it in the text.
        let (thinking, said) = split_thinking(&reply.text);
        reply.thinking += thinking;
        reply.text = said.to_owned();
        if reply.finish == Finish::Malformed {
            reply.calls.clear();
            entries = vec![self.dialect.assistant(DISCARDED)];
        } else if reply.finish == Finish::Complete && reply.finish_reason.is_none() {
            match reply.text.is_empty() && reply.calls.is_empty() {
                true => reply.finish = Finish::Broken,
                false => self.warn(NO_REASON),
            }
        }
        // Some servers that do not count send zeros.
        reply.usage = reply.usage.filter(|usage| usage.input_tokens > 0);
        if let Some(Usage { input_tokens, .. }) = reply.usage {
            if input_tokens < self.least_input {
                self.warn(SHRANK);
            }
            self.least_input = input_tokens;
        }
        for entry in entries {
            push(self.history(), entry);
        }
        Ok(reply)
    }

    /// Sends the request until the server replies, or complains of something that cannot be changed.
    fn exchange(&mut self) -> Result<(Reply, Vec<Value>), Fault> {
        loop {
            let body = serde_json::to_vec(&self.body).unwrap_or_default();
            self.sent = body.len();
            let (status, response) = post(&self.route, body)?;
            if (200..300).contains(&status)
                && let Some((mut reply, entries)) = self.dialect.reply(&response, &mut self.ids)
            {
                reply.revision = stated(&response["model"]).map(String::from);
                reply.fingerprint = stated(&response["system_fingerprint"]).map(String::from);
                return Ok((reply, entries));
            }
            let complaint = Complaint::of(status, &response);
            let has_given_way = match complaint.cause {
                _ if !self.has_replies => adapt(&mut self.body, &self.sampling, &complaint),
                Cause::Overflow => lower_cap(&mut self.body, &self.sampling, &complaint),
                _ => false,
            };
            if has_given_way {
                continue;
            }
            let why = describe(&self.route, status, &complaint);
            return Err(match complaint.cause {
                Cause::Malformed => {
                    let finish_details = Some(quote(&complaint.message));
                    let reply =
                        Reply { finish: Finish::Malformed, finish_details, ..Reply::default() };
                    return Ok((reply, Vec::new()));
                }
                Cause::Overflow if !self.has_replies && leaves_no_room(&self.body, &complaint) => {
                    Fault::Setting(format!(
                        "max_tokens leaves no room for a prompt; lower it. {why}"
                    ))
                }
                Cause::Overflow => Fault::Overflow(why),
                Cause::Filtered => Fault::Filtered(why),
                Cause::Passing | Cause::Lasting => Fault::Server(why),
            });
        }
    }

    /// Tells the model what came of a call.
    pub fn answer(&mut self, call: &ToolCall, text: &str, failed: bool) {
        let dialect = self.dialect;
        let pointer = dialect.answer(self.history(), &call.id, text, failed);
        let entry = items(self.history()).len() - 1;
        self.results.push(Place { entry, pointer });
    }

    /// Says something more as the user.
    pub fn tell(&mut self, text: &str) {
        push(self.history(), json!({"role": "user", "content": text}));
        // Many chat templates leave out the reasoning that came before the user's last message.
        self.least_input = 0;
    }

    /// Replaces the older half of the results that are still shown with a note. False if none is.
    pub fn elide(&mut self) -> bool {
        let shown = &self.results[self.elided..];
        let history = &mut self.body[self.dialect.history()];
        let mut first_changed = None;
        for Place { entry, pointer } in &shown[..shown.len().div_ceil(2)] {
            // A result that is shorter than the note stays.
            let long = |result: &&mut Value| text(result).len() > ELIDED.len();
            if let Some(result) = history.pointer_mut(pointer).filter(long) {
                *result = ELIDED.into();
                first_changed.get_or_insert(*entry);
            }
            self.elided += 1;
        }
        if let Some((first, entries)) = first_changed.zip(history.as_array_mut()) {
            entries[first..].iter_mut().for_each(|entry| self.dialect.unsign(entry));
            self.least_input = 0;
            if let Some(cap) = self.full_cap {
                self.body["max_tokens"] = cap.into();
            }
        }
        !shown.is_empty()
    }

    /// How many of the oldest results have been given up.
    pub fn elided(&self) -> usize {
        self.elided
    }

    /// Reasons to doubt the conversation, each given once.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The last reply's tokens at four bytes each, for a server that does not count them.
    pub fn estimate(&self, reply: &Reply) -> Usage {
        let calls = reply.calls.iter().map(|call| call.name.len() + call.arguments.len());
        let made = reply.text.len() + reply.thinking.len() + calls.sum::<usize>();
        let tokens = |bytes: usize| bytes.div_ceil(4) as u64;
        Usage { input_tokens: tokens(self.sent), output_tokens: tokens(made), ..Usage::default() }
    }

    fn history(&mut self) -> &mut Value {
        &mut self.body[self.dialect.history()]
    }

    fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|given| given == warning) {
            self.warnings.push(warning.to_owned());
        }
    }
}
