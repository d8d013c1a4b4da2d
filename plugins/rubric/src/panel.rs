//! A rubric, the judges who apply it, and the sum of their opinions.

use std::collections::{BTreeMap, BTreeSet};

use chat::{Conversation, Fault, Finish, Opening, Usage};
use fumehood_sdk::{Result, Value, bail, ensure, json, output};

use crate::opinion::{self, Choices, Judge, Label, RULES};

const MAX_JUDGES: usize = 15;
/// How many characters of a judge's reason are kept. The record has its whole reply.
const MAX_REASON: usize = 2000;

pub(crate) struct Panel {
    judges: Vec<(String, Judge)>,
    system: String,
    quorum: usize,
    /// Of all that is meant to stay the same from one candidate to the next.
    configuration: String,
}

/// One reply of one judge's.
#[output]
pub(crate) struct Opinion {
    judge: String,
    pub(crate) label: Label,
    reason: String,
    /// In a comparison, which of the two was shown as `a`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) first: Option<Label>,
    revision: Option<String>,
    usage: Option<Usage>,
}

/// A verdict's details.
#[output]
pub(crate) struct Details {
    /// What `rubric agreement` knows this by.
    item: Option<String>,
    pub(crate) label: Label,
    /// Each judge's label.
    pub(crate) labels: BTreeMap<String, Label>,
    /// The share of pairs of judges who gave the same label.
    agreement: Option<f64>,
    pub(crate) opinions: Vec<Opinion>,
    configuration: String,
}

impl Opinion {
    pub(crate) fn describe(&self) -> String {
        format!("{}: {}: {}", self.judge, word(self.label), self.reason)
    }
}

pub(crate) fn word(label: Label) -> String {
    json!(label).as_str().unwrap_or_default().to_owned()
}

impl Panel {
    /// `settings` are whatever else belongs to the configuration.
    pub(crate) fn new(
        (instructions, rubric): (&str, &str),
        judges: Vec<Judge>,
        quorum: Option<usize>,
        settings: Value,
    ) -> Result<Self> {
        let count = judges.len();
        ensure!(count > 0, "there is no judge: give `model`, or `judges`");
        ensure!(count <= MAX_JUDGES, "there may be {MAX_JUDGES} judges at most");
        let (quorum, least) = (quorum.unwrap_or(count), count / 2 + 1);
        ensure!(
            (least..=count).contains(&quorum),
            "quorum must be a majority of the judges: from {least} to {count}"
        );
        let mut names = BTreeSet::new();
        let mut named = Vec::new();
        for mut judge in judges {
            judge.sampling.get_or_insert_default();
            // A mistake in the last judge should not be found after the others are paid.
            converse(&judge, "", "")?;
            let name = judge.name.as_ref().unwrap_or(&judge.model);
            let numbered = (2..).map(|number| format!("{name}#{number}"));
            let name = [name.clone()].into_iter().chain(numbered).find(|n| names.insert(n.clone()));
            named.push((name.unwrap_or_default(), judge));
        }
        let system = format!("{instructions}\n{RULES}\n\nThe rubric:\n{}", rubric.trim());
        let judges: Vec<&Judge> = named.iter().map(|(_, judge)| judge).collect();
        let whole = json!([system, judges, quorum, settings]).to_string();
        let configuration = blake3::hash(whole.as_bytes()).to_hex().to_string();
        Ok(Self { judges: named, system, quorum, configuration })
    }

    /// Fails unless the configuration is the one that was frozen.
    pub(crate) fn hold_to(&self, frozen: Option<&str>) -> Result<()> {
        ensure!(
            frozen.is_none_or(|frozen| frozen.trim().eq_ignore_ascii_case(&self.configuration)),
            "the rubric or the judges' configuration is not the one that was frozen. \
             Restore it, or set `frozen` to {}",
            self.configuration
        );
        Ok(())
    }

    /// Every judge's opinion of these members, each in a conversation of its own.
    pub(crate) fn ask(&self, members: &[(&str, &str)], choices: &Choices) -> Result<Vec<Opinion>> {
        // As JSON strings, no text can end its own quotation or begin another's.
        let lines: Vec<String> =
            members.iter().map(|(name, text)| format!("\"{name}\": {}", json!(text))).collect();
        let prompt = format!("{{\n{}\n}}", lines.join(",\n"));
        let lenient = !prompt.to_lowercase().contains("label");
        let ask = |(name, judge): &(String, Judge)| {
            let (mut label, mut revision, mut usage) = (Label::Invalid, None, None);
            let reason = match converse(judge, &self.system, &prompt)?.ask() {
                Err(Fault::Server(why) | Fault::Setting(why)) => {
                    bail!("the judge {name} could not be asked: {why}")
                }
                Err(fault) => fault.to_string(),
                Ok(reply) => {
                    revision.clone_from(&reply.revision);
                    usage = reply.usage;
                    match (reply.finish, opinion::read(&reply.text, choices, lenient)) {
                        (Finish::Complete, Some((given, reason))) => {
                            label = given;
                            reason
                        }
                        (Finish::Complete | Finish::Malformed, _) => {
                            format!("it gave no label: {}", reply.text)
                        }
                        (Finish::Broken, _) => {
                            bail!("the judge {name} gave no whole reply{}", reply.why())
                        }
                        (Finish::Length, _) => "its reply was cut off at max_tokens".to_owned(),
                        (Finish::Refusal, _) => {
                            format!("it declined{}: {}", reply.why(), reply.text)
                        }
                    }
                }
            };
            let reason = format!("{reason:.MAX_REASON$}");
            Ok(Opinion { judge: name.clone(), label, reason, first: None, revision, usage })
        };
        self.judges.iter().map(ask).collect()
    }

    /// Sums up. With no opinions, the label is `unasked`.
    pub(crate) fn sum(
        &self,
        item: Option<String>,
        opinions: Vec<Opinion>,
        unasked: Label,
    ) -> Details {
        let mut labels = BTreeMap::new();
        for opinion in &opinions {
            let held = labels.entry(opinion.judge.clone()).or_insert(opinion.label);
            *held = match (*held, opinion.label) {
                (Label::Invalid, _) | (_, Label::Invalid) => Label::Invalid,
                (first, second) if first == second => first,
                _ => Label::Inconsistent,
            };
        }
        let votes = |label: &Label| labels.values().filter(|other| *other == label).count();
        let label = match labels.values().find(|label| votes(label) >= self.quorum) {
            Some(label) => *label,
            None if opinions.is_empty() => unasked,
            None => Label::Split,
        };
        let given = labels.values().filter(|label| **label != Label::Invalid);
        let (count, same) = (given.clone().count(), given.map(|l| votes(l) - 1).sum::<usize>());
        let agreement = (count > 1).then(|| same as f64 / (count * (count - 1)) as f64);
        let configuration = self.configuration.clone();
        Details { item, label, labels, agreement, opinions, configuration }
    }
}

fn converse(judge: &Judge, system: &str, prompt: &str) -> Result<Conversation> {
    Conversation::new(&Opening {
        model: &judge.model,
        base_url: judge.base_url.as_deref(),
        protocol: judge.protocol,
        sampling: &judge.sampling.clone().unwrap_or_default(),
        system,
        prompt,
        tools: &[],
        cache: false,
    })
}
