//! Replies that exist already, as an agent: each is the final message of one trial.

mod ending;
mod file;
mod matching;
mod posed;
mod reply;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use fumehood_runtime::Result;

use crate::documents::{Pinned, Reply, System};
use crate::options::Options;
use crate::{Suite, refuse};

pub(crate) use posed::Posed;

/// How many ids a message lists.
const LISTED: usize = 5;

/// A file's replies, by the task that each answers.
pub(crate) struct Completions {
    pub(crate) system: System,
    /// In the file's order. Every task has at least one.
    replies: HashMap<String, Vec<Reply>>,
    pub(crate) warnings: Vec<String>,
}

impl Completions {
    /// `all` are the suite's tasks before any was left out of it.
    pub(crate) fn read(
        path: &Path,
        options: &Options,
        suite: &Suite,
        all: &[Posed],
    ) -> Result<Self> {
        let field = options.reply_field.as_deref();
        let (digest, rows) = file::read(path, field)?;
        let name = path.display().to_string();
        let matched = matching::assign(&name, rows, suite, all)?;
        let mut replies = matched.replies;

        let ids = || suite.tasks.iter().map(|one| one.task.id.as_str());
        let count = |id: &str| replies.get(id).map_or(0, Vec::len) as u64;
        let unanswered: Vec<&str> = ids().filter(|id| count(id) == 0).collect();
        if !unanswered.is_empty() {
            let message = format!(
                "{name} has no reply for {} of the {} tasks: {}",
                unanswered.len(),
                suite.tasks.len(),
                listed(&unanswered)
            );
            let hint = "add them, with \"\" for a reply that is to fail, or choose the tasks with --task or --limit";
            return Err(refuse(message, hint));
        }
        if let Some(trials) = options.trials
            && let Some(id) = ids().find(|id| count(id) < trials)
        {
            let message =
                format!("--trials is {trials}, and {name} has {} for the task {id}", count(id));
            return Err(refuse(message, "leave out --trials, and each reply is a trial"));
        }
        let replies: HashMap<_, _> = ids().filter_map(|id| replies.remove_entry(id)).collect();

        let empty = replies.values().flatten().filter(|reply| reply.text.trim().is_empty()).count();
        let empty = (empty > 0).then(|| format!("In {name}, {empty} of the replies are empty."));
        let deaf = suite.tasks.iter().find(|one| !one.key.checks.iter().any(takes_the_reply));
        let deaf = deaf.map(|one| {
            format!("No check of the task {} is given {{{{message}}}} or /message, so its reply may count for nothing.", one.task.id)
        });
        let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            system: System::Completions { file, digest, field: field.map(String::from) },
            replies,
            warnings: matched.warning.into_iter().chain(empty).chain(deaf).collect(),
        })
    }

    /// The most replies that a task has.
    pub(crate) fn most(&self) -> u64 {
        self.replies.values().map(Vec::len).max().unwrap_or(1) as u64
    }

    /// The tasks that have fewer than that, each with its count.
    pub(crate) fn fewer(&self) -> BTreeMap<String, u64> {
        let counts = self.replies.iter().map(|(id, replies)| (id.clone(), replies.len() as u64));
        let most = self.most();
        counts.filter(|(_, count)| *count < most).collect()
    }

    /// The reply for a trial, which is counted from 1.
    pub(crate) fn reply(&self, task: &str, trial: u64) -> Result<Reply> {
        let reply = self.replies.get(task).and_then(|all| all.get(trial as usize - 1));
        let missing = || format!("the task {task} has no reply for its trial {trial}");
        reply.cloned().ok_or_else(|| refuse(missing(), "give another --name"))
    }
}

fn takes_the_reply(check: &Pinned) -> bool {
    check.input.len() > 1 || check.input.iter().any(|piece| piece.contains("/message"))
}

/// The first few of some ids.
fn listed(ids: &[impl AsRef<str>]) -> String {
    let first: Vec<String> =
        ids.iter().take(LISTED).map(|id| format!("{:.80}", id.as_ref())).collect();
    first.join(", ") + if ids.len() > LISTED { ", ..." } else { "" }
}
