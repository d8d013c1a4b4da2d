//! Calls to other tools. A parent sees a child's id and result, and pays its fuel.

use std::collections::BTreeMap;

use fumehood_format::{Action, BlobId, Called, Callee, Denial, Request, json};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::Machine;
use crate::halt::Halt;
use crate::profile::{CALL_SPACING, MAX_INPUT, NO_MORE_CALLS, price};
use crate::transcript::Step;
use crate::world::{Child, ChildCall};

pub(super) struct Tools {
    granted: BTreeMap<String, Callee>,
    seed: u64,
    clock: u64,
    list: Option<String>,
}

/// A call as the guest wrote it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    tool: String,
    input: Option<Box<RawValue>>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    stdin: String,
    fuel: Option<u64>,
    memory: Option<u64>,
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

    fn seed_of_call(&self, index: u64) -> u64 {
        let material = [self.seed, index].map(u64::to_le_bytes);
        let key = blake3::derive_key("fumehood 1 child seed", material.as_flattened());
        u64::from_le_bytes(key.as_chunks().0[0])
    }
}

impl Machine {
    /// A tool that the running process is granted.
    pub(super) fn callee(&self, name: &str) -> Option<&Callee> {
        self.tools.granted.get(name).filter(|_| !self.process.is_confined)
    }

    pub fn list_tools(&mut self) -> Result<String, Halt> {
        if self.process.is_confined {
            return Ok("[]".to_owned());
        }
        let list = match self.tools.list.take() {
            Some(list) => list,
            None => {
                let blob = self.world.tools()?;
                let text = blob.to_text()?;
                self.recorder.observed.tools = Some(blob.reference());
                text
            }
        };
        self.charge(price::BYTE * list.len() as u64);
        self.recorder.note(Step::Tools);
        Ok(self.tools.list.insert(list).clone())
    }

    /// Calls a tool. The inner error tells the guest why there was no run, so its words are part of
    /// the profile.
    pub fn call_tool(&mut self, request: &str) -> Result<Result<String, String>, Halt> {
        self.charge(price::EXCHANGE + price::BYTE * request.len() as u64);
        self.recorder.note(Step::Call { request: BlobId::of(request.as_bytes()) });
        let Ok(written) = serde_json::from_str::<Written>(request) else {
            return Ok(Err("the request is malformed".to_owned()));
        };
        let name = format!("{:.200}", written.tool);
        let Some(callee) = self.callee(&written.tool) else {
            self.recorder.deny(Action::Call, Denial::Tool, name);
            return Ok(Err("no tool of that name is granted".to_owned()));
        };
        let empty = callee.tool.as_ref().map(|_| "{}");
        let given = written.input.as_deref().map(RawValue::get).or(empty);
        let Ok(input) = given.map(canonical_object).transpose() else {
            return Ok(Err("the input is not a JSON object with unique keys".to_owned()));
        };
        let index = self.recorder.observed.calls.len() as u64;
        let later = if self.profile.has_system { index * CALL_SPACING } else { 0 };
        let call = ChildCall {
            name: written.tool,
            callee: callee.clone(),
            input,
            args: written.args,
            stdin: written.stdin,
            seed: self.tools.seed_of_call(index),
            clock: self.tools.clock.saturating_add(later),
            memory: written.memory.unwrap_or(u64::MAX),
            fuel: self.fuel.saturating_sub(self.cost).min(written.fuel.unwrap_or(u64::MAX)),
        };

        let (called, reply) = match self.world.call(&call)? {
            Ok(child) => {
                self.charge(child.paid.fuel.saturating_add(child.paid.setup));
                if self.profile.has_own_meter {
                    self.recorder.observed.paid.push(child.paid);
                }
                (Called::Run(child.run), Ok(reply(&child)))
            }
            Err(why) => (Called::Refused(why.clone()), Err(why)),
        };
        let denial = reply.as_ref().is_err_and(|why| why == NO_MORE_CALLS).then_some(Denial::Tool);
        self.recorder.event(Action::Call, denial, reply.is_err(), name);
        self.recorder.weigh(reply.as_ref().err().map_or(0, String::len));
        self.recorder.note(Step::Called(&called));
        self.recorder.observed.calls.push(called);
        self.charge(price::BYTE * reply.as_ref().map_or(0, String::len) as u64);
        Ok(reply)
    }
}

pub(super) fn canonical_object(text: &str) -> Result<String, ()> {
    let canonical = (text.len() as u64 <= MAX_INPUT).then(|| json::canonical(text).ok());
    canonical.flatten().filter(|object| object.starts_with('{')).ok_or(())
}

/// The reply to a call. It has only what the child's record holds, since the host's own words would
/// tie the parent's id to them.
fn reply(child: &Child) -> String {
    let members = [
        ("cause", json!(child.cause).to_string()),
        ("error", json::quote(&child.message)),
        ("exit_code", json!(child.exit_code).to_string()),
        ("outcome", json::quote(child.outcome.code())),
        ("output", child.output.clone().unwrap_or("null".to_owned())),
        ("run", json::quote(&child.run.to_string())),
        ("stderr", json::quote(&child.stderr)),
        ("stdout", json::quote(&child.stdout)),
    ];
    format!("{{{}}}", members.map(|(key, value)| format!("\"{key}\":{value}")).join(","))
}
