//! Joins the alerts that report the same thing, and gives each group anchors that outlast edits.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::queue::{Item, Report, Status};
use super::{extent, weakness};
use crate::sarif::read::{Alert, MOST_ALIASES};

/// What an alert is about. Only alerts of one file and one subject can be the same.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    /// One of an advisory's ids, and the package.
    Advisory(String, String),
    /// A family of CWEs.
    Weakness(u32),
    /// A tool and its rule, if they state no CWE.
    Rule(String, String),
}

fn subjects(alert: &Alert) -> BTreeSet<Subject> {
    if !alert.advisories.is_empty() {
        // Tools spell a Python package as its lockfile does, or as PEP 503 does.
        let package = alert.package.as_deref().unwrap_or_default().to_lowercase().replace('_', "-");
        alert.advisories.iter().map(|id| Subject::Advisory(id.clone(), package.clone())).collect()
    } else if alert.cwe.is_empty() {
        [Subject::Rule(alert.tool.clone(), alert.rule.clone())].into()
    } else {
        alert.cwe.iter().map(|&cwe| Subject::Weakness(weakness::family(cwe))).collect()
    }
}

/// The items have no fingerprints yet.
pub(super) fn merge(mut alerts: Vec<Alert>) -> Vec<Item> {
    for alert in &mut alerts {
        if let Some(cwe) = weakness::corrected(&alert.tool, &alert.rule) {
            alert.cwe = [cwe].into();
        }
    }
    alerts.sort_by(|a, b| order(a).cmp(&order(b)));
    let mut items = Vec::new();
    for of_file in alerts.chunk_by(|a, b| a.file == b.file) {
        let mut groups: Vec<Group> = Vec::new();
        let mut latest: BTreeMap<(Subject, Option<&str>), usize> = BTreeMap::new();
        for alert in of_file {
            // With no line to tell them apart, only the same words are the same finding.
            let unplaced = alert.lines.is_none() && alert.advisories.is_empty();
            let words = unplaced.then_some(alert.message.as_str());
            let keys: Vec<_> = subjects(alert).into_iter().map(|one| (one, words)).collect();
            let mut candidates = keys.iter().filter_map(|key| latest.get(key).copied());
            let index =
                candidates.find(|&index| groups[index].admits(alert)).unwrap_or_else(|| {
                    groups.push(Group::new(alert));
                    groups.len() - 1
                });
            groups[index].add(alert);
            latest.extend(keys.into_iter().map(|key| (key, index)));
        }
        items.extend(groups.iter().map(Group::item));
    }
    items
}

/// By file and line. An alert that can join others, by its aliases, lines or CWEs, comes before them.
fn order(alert: &Alert) -> impl Ord {
    let Alert { file, advisories, lines, cwe, tool, rule, message, .. } = alert;
    let lines = lines.map(|(first, last)| (first, Reverse(last)));
    (file, Reverse(advisories.len()), lines, Reverse(cwe.len()), tool, rule, message)
}

struct Group<'a> {
    first: &'a Alert,
    members: Vec<&'a Alert>,
    /// The line at which each tool reports it.
    tools: BTreeMap<&'a str, Option<usize>>,
    advisories: BTreeSet<String>,
}

impl<'a> Group<'a> {
    fn new(first: &'a Alert) -> Self {
        Self { first, members: Vec::new(), tools: BTreeMap::new(), advisories: BTreeSet::new() }
    }

    fn add(&mut self, alert: &'a Alert) {
        self.members.push(alert);
        self.tools.insert(&alert.tool, alert.lines.map(|(line, _)| line));
        self.advisories.extend(alert.advisories.iter().cloned());
    }

    /// One tool may point at a call and another at its argument, but two lines from one tool are two
    /// findings.
    fn admits(&self, alert: &Alert) -> bool {
        if !alert.advisories.is_empty() {
            // Aliases are taken on trust, so a chain of them must not gather every advisory there is.
            let added = alert.advisories.iter().filter(|id| !self.advisories.contains(*id));
            return self.advisories.len() + added.count() <= MOST_ALIASES + 1;
        }
        let (Some((first, last)), Some((line, _))) = (self.first.lines, alert.lines) else {
            return true;
        };
        let own = self.tools.get(alert.tool.as_str());
        line <= extent(first, last).1 && own.is_none_or(|own| *own == Some(line))
    }

    fn item(&self) -> Item {
        let members = || self.members.iter().copied();
        let lines = members().filter_map(|alert| alert.lines).min();
        let reports = members().map(|alert| Report {
            tool: alert.tool.clone(),
            rule: alert.rule.clone(),
            message: alert.message.clone(),
        });
        let cwe: BTreeSet<u32> = members().flat_map(|alert| alert.cwe.iter().copied()).collect();
        let mut anchors: Vec<_> = members().flat_map(anchors).collect();
        anchors.sort();
        anchors.dedup();
        Item {
            fingerprint: String::new(),
            status: Status::Unconfirmed,
            by: None,
            note: None,
            present: true,
            file: self.first.file.clone(),
            line: lines.map(|(first, _)| first),
            end_line: lines.map(|(_, last)| last),
            level: members().map(|alert| alert.level).fold(self.first.level, Ord::max),
            cwe: cwe.iter().map(|number| format!("CWE-{number}")).collect(),
            advisories: self.advisories.clone(),
            package: members().find_map(|alert| alert.package.clone()),
            reports: reports.collect(),
            anchors: anchors.into_iter().map(|(_, anchor)| anchor).collect(),
        }
    }
}

/// Hashes of an alert's file, subject and text, each after a rank that puts the most lasting first.
fn anchors(alert: &Alert) -> Vec<(u8, String)> {
    let code = alert.snippet.iter().flat_map(|line| line.split_whitespace()).collect::<String>();
    let (rank, text) = match &alert.line_hash {
        _ if !code.is_empty() => (0, code),
        Some(hash) => (1, hash.clone()),
        // A message may quote line numbers.
        None => (2, alert.message.replace(|c: char| c.is_ascii_digit(), "")),
    };
    let anchor = |subject: Subject| {
        let (rank, parts) = match subject {
            Subject::Advisory(id, package) => (u8::from(!id.starts_with("CVE-")), [id, package]),
            Subject::Weakness(family) => (rank, [format!("CWE-{family}"), text.clone()]),
            Subject::Rule(tool, rule) => (rank, [format!("{tool}\0{rule}"), text.clone()]),
        };
        let file = alert.file.as_deref().unwrap_or_default();
        let hash = blake3::hash(format!("{file}\0{}", parts.join("\0")).as_bytes());
        (rank, hash.to_hex()[..24].to_owned())
    };
    subjects(alert).into_iter().map(anchor).collect()
}
