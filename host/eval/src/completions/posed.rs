//! The tasks as they were asked, and how to know one in a prompt that wraps it.

use std::collections::{HashMap, HashSet};

use crate::Suite;

/// One of all the suite's tasks, whether or not it is to be scored.
pub(crate) struct Posed {
    pub(super) id: String,
    instruction: String,
    /// The instruction without the start and the end that all the tasks share.
    question: String,
}

impl Posed {
    pub(crate) fn all(suite: &Suite) -> Vec<Self> {
        let instructions =
            Vec::from_iter(suite.tasks.iter().map(|one| one.task.instruction.trim()));
        let questions = without_shared_ends(&instructions);
        let posed = |index: usize| Self {
            id: suite.tasks[index].task.id.clone(),
            instruction: instructions[index].to_owned(),
            question: questions[index].to_owned(),
        };
        (0..instructions.len()).map(posed).collect()
    }

    /// Whether a prompt may ask its question: two thirds of the words of one are in the other.
    pub(super) fn resembles(&self, prompt: &str) -> bool {
        if prompt.contains(&self.question) || self.instruction.contains(prompt.trim()) {
            return true;
        }
        let own = words(&self.question);
        let asked = words(prompt);
        3 * own.intersection(&asked).count() >= 2 * own.len().min(asked.len())
    }
}

/// The task that each prompt plainly asks, if any. A prompt is a task's instruction, or else all the
/// prompts wrap the tasks' questions in one way, as a chat template does.
pub(super) fn asked_by<'a>(prompts: &[Option<&str>], all: &'a [Posed]) -> Vec<Option<&'a Posed>> {
    let by_instruction = by_text(all, |task| &task.instruction);
    let exact = prompts.iter().map(|prompt| by_instruction.get(prompt.as_ref()?.trim()).copied());
    let exact: Vec<_> = exact.collect();
    if exact.iter().any(Option::is_some) {
        return exact;
    }
    let by_question = by_text(all, |task| &task.question);
    let prompts: Vec<&str> = prompts.iter().map(|prompt| prompt.unwrap_or_default()).collect();
    let find = |question: &str| by_question.get(question).copied().filter(|_| !question.is_empty());
    let wrapped: Vec<_> = without_shared_ends(&prompts).into_iter().map(find).collect();
    if wrapped.iter().all(Option::is_some) { wrapped } else { exact }
}

/// The tasks by one of their texts. It is empty if two have the same one.
fn by_text<'a>(
    all: &'a [Posed],
    text: impl Fn(&'a Posed) -> &'a str,
) -> HashMap<&'a str, &'a Posed> {
    let tasks: HashMap<_, _> = all.iter().map(|task| (text(task), task)).collect();
    if tasks.len() == all.len() { tasks } else { HashMap::new() }
}

/// Each text without the longest start and end that all of them have.
fn without_shared_ends<'t>(texts: &[&'t str]) -> Vec<&'t str> {
    let Some(first) = texts.first() else { return Vec::new() };
    let start = texts.iter().map(|text| shared_bytes(first.chars(), text.chars())).min();
    let start = start.unwrap_or_default();
    let backwards = |text: &'t str| text[start..].chars().rev();
    let end = texts.iter().map(|text| shared_bytes(backwards(first), backwards(text))).min();
    let end = end.unwrap_or_default();
    texts.iter().map(|text| text[start..text.len() - end].trim()).collect()
}

fn shared_bytes(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(a, b)| a == b).map(|(shared, _)| shared.len_utf8()).sum()
}

fn words(text: &str) -> HashSet<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}
