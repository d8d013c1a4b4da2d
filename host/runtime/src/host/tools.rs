//! Calls to other tools. A parent sees a child's id and result, and never its receipt.

use std::collections::BTreeMap;

use fumehood_record::internal::{Called, Callee};
use fumehood_record::{Action, BlobId, BlobRef, Denial, Record, Request, json};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::{Halt, Host};
use crate::Run;
use crate::call::canonical_object;
use crate::profile::price;
use crate::toolbox::EXHAUSTED;

pub(super) struct Tools {
    granted: BTreeMap<String, Callee>,
    seed: u64,
    clock: u64,
    list: Option<String>,
}

/// A call as the guest wrote it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolCall {
    pub(crate) tool: String,
    input: Option<Box<RawValue>>,
    #[serde(default)]
    pub(crate) args: Vec<String>,
    #[serde(default)]
    pub(crate) stdin: String,
    pub(crate) fuel: Option<u64>,
    pub(crate) memory: Option<u64>,
}

/// A call to a granted tool.
pub(crate) struct Asked<'a> {
    pub(crate) call: &'a ToolCall,
    pub(crate) callee: &'a Callee,
    /// In canonical form.
    pub(crate) input: Option<String>,
    pub(crate) seed: u64,
    pub(crate) clock: u64,
    /// What the parent has left.
    pub(crate) fuel: u64,
}

impl Asked<'_> {
    /// Whether a record is of this call, and not of another that was put in its place.
    pub(crate) fn is(&self, child: &Record) -> bool {
        let (request, observed) = (&child.request, &child.observed);
        let consumed = observed.stdin.unwrap_or(BlobRef::of(b""));
        let stdin = self.call.stdin.as_bytes();
        (request.guest.digest, &request.tool) == (self.callee.guest, &self.callee.tool)
            && request.input == self.input.as_ref().map(|input| BlobRef::of(input.as_bytes()))
            && (&request.args, request.seed, request.clock)
                == (&self.call.args, self.seed, self.clock)
            && request.limits.memory <= self.call.memory.unwrap_or(u64::MAX)
            && stdin.get(..consumed.size as usize).map(BlobRef::of) == Some(consumed)
            && (!observed.stdin_ended || consumed.size == stdin.len() as u64)
    }
}

impl Tools {
    pub(super) fn new(request: &Request) -> Self {
        Self {
            granted: request.toolbox.clone(),
            seed: request.seed,
            clock: request.clock,
            list: None,
        }
    }
}

impl Host {
    pub(crate) fn list_tools(&mut self) -> Result<String, Halt> {
        let list = match self.tools.list.take() {
            Some(list) => list,
            None => {
                let blob = self.world.tools()?;
                let text = blob.to_text()?;
                self.journal.observed.tools = Some(blob.reference());
                text
            }
        };
        self.charge(price::BYTE * list.len() as u64);
        self.journal.note("tools");
        Ok(self.tools.list.insert(list).clone())
    }

    /// The inner error tells the guest why there was no run.
    pub(crate) fn call_tool(&mut self, request: &str) -> Result<Result<String, String>, Halt> {
        self.charge(price::EXCHANGE + price::BYTE * request.len() as u64);
        self.journal.note(("call", BlobId::of(request.as_bytes())));
        // These words reach the guest, so they are part of the profile, and no library's are used.
        let Ok(call) = serde_json::from_str::<ToolCall>(request) else {
            return Ok(Err("the request is malformed".to_owned()));
        };
        let name = format!("{:.200}", call.tool);
        let Some(callee) = self.tools.granted.get(&call.tool) else {
            self.journal.deny(Action::Call, Denial::Tool, name);
            return Ok(Err("no tool of that name is granted".to_owned()));
        };
        let given = call.input.as_deref().map(RawValue::get).or(callee.tool.as_ref().map(|_| "{}"));
        let Ok(input) = given.map(canonical_object).transpose() else {
            return Ok(Err("the input is not a JSON object with unique keys".to_owned()));
        };
        let index = self.journal.observed.calls.len() as u64;
        let seed = blake3::derive_key(
            "fumehood 1 child seed",
            [self.tools.seed, index].map(u64::to_le_bytes).as_flattened(),
        );
        let seed = u64::from_le_bytes(seed.as_chunks().0[0]);
        let asked = Asked {
            call: &call,
            callee,
            input,
            seed,
            clock: self.tools.clock,
            fuel: self.fuel.saturating_sub(self.cost),
        };

        let (called, reply) = match self.world.call(&asked, &self.leash)? {
            Ok((child, fuel)) => {
                self.charge(fuel);
                (Called::Run(child.id), Ok(reply(&child)))
            }
            Err(why) => (Called::Refused(why.clone()), Err(why)),
        };
        let denial = reply.as_ref().is_err_and(|why| why == EXHAUSTED).then_some(Denial::Tool);
        self.journal.event(Action::Call, denial, reply.is_err(), name);
        self.journal.weigh(reply.as_ref().err().map_or(0, String::len));
        self.journal.note(&called);
        self.journal.observed.calls.push(called);
        self.charge(price::BYTE * reply.as_ref().map_or(0, String::len) as u64);
        Ok(reply)
    }
}

/// Only what the child's record holds: the host's own words would tie the parent's id to them.
fn reply(child: &Run) -> String {
    let result = &child.record.result;
    let members = [
        ("cause", json!(result.cause).to_string()),
        ("error", json::quote(&child.message)),
        ("exit_code", json!(result.exit_code).to_string()),
        ("outcome", json::quote(result.outcome.code())),
        ("output", child.output.clone().unwrap_or("null".to_owned())),
        ("run", json::quote(&child.id.to_string())),
        ("stderr", json::quote(&child.stderr)),
        ("stdout", json::quote(&child.stdout)),
    ];
    format!("{{{}}}", members.map(|(key, value)| format!("\"{key}\":{value}")).join(","))
}
