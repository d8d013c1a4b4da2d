//! What the server serves: a workspace's session, or one trial of an evaluation.

use std::sync::Arc;

use fumehood_record::Blob;
use fumehood_runtime::internal::{Offer, Reply, Session, Sitting};
use fumehood_runtime::{Result, Watch};

const SESSION: &str = "These tools run in a sandbox. Relative paths start at /workspace, a private \
copy of the user's folder without credentials, .git and git-ignored files. Your changes are kept from call to call, \
and reach the user's own files only when the user runs `fumehood workspace apply`. Nothing else carries \
over: /tmp and /out start empty. A call starts at the real time, and sleeping takes none. Only the user can grant more access.";

const TRIAL: &str = "These tools run in a sandbox. Relative paths start at /workspace, which holds the \
task's files. Your changes there are kept from call to call. Nothing else carries over: /tmp and /out \
start empty. The clock is virtual.";

/// The tools that a server serves.
pub trait Tools: Send + Sync {
    /// What a client is told about all of the tools.
    fn instructions(&self) -> &'static str;
    /// Each tool, with its grants.
    fn offers(&self) -> Vec<&Offer>;
    /// Runs one call.
    fn call(&self, offer: &Offer, input: &str, watch: Arc<dyn Watch>) -> Result<Reply>;
    /// A part of an earlier call's result.
    fn recall(&self, run: &str, part: &str) -> Result<Blob>;
    /// A call was refused before it got this far. `declined` says that a person refused it.
    fn refuse(&self, _tool: &str, _input: &str, _why: &str, _declined: bool) {}
}

impl Tools for Session {
    fn instructions(&self) -> &'static str {
        SESSION
    }

    fn offers(&self) -> Vec<&Offer> {
        self.offers().collect()
    }

    fn call(&self, offer: &Offer, input: &str, watch: Arc<dyn Watch>) -> Result<Reply> {
        self.call(offer, input, watch)
    }

    fn recall(&self, run: &str, part: &str) -> Result<Blob> {
        self.recall(run, part)
    }
}

impl Tools for Sitting {
    fn instructions(&self) -> &'static str {
        TRIAL
    }

    fn offers(&self) -> Vec<&Offer> {
        self.offers().collect()
    }

    fn call(&self, offer: &Offer, input: &str, watch: Arc<dyn Watch>) -> Result<Reply> {
        self.call(offer, input, watch)
    }

    fn recall(&self, run: &str, part: &str) -> Result<Blob> {
        self.recall(run, part)
    }

    fn refuse(&self, tool: &str, input: &str, why: &str, declined: bool) {
        self.refuse(tool, input, why, declined);
    }
}
