//! An OSV record, and whether it affects a version.

use std::collections::BTreeSet;

use fumehood_sdk::Value;
use serde::Deserialize;

use super::lockfiles::Package;
use super::versions::{Ecosystem, Version};
use crate::sarif::read::cwes_in;
use crate::text::clip;

/// Databases write `null` for an empty list, so each list is optional.
#[derive(Deserialize)]
pub(super) struct Advisory {
    #[serde(default)]
    pub(super) id: String,
    pub(super) modified: Option<String>,
    pub(super) withdrawn: Option<String>,
    pub(super) aliases: Option<Vec<String>>,
    pub(super) affected: Option<Vec<Affected>>,
    /// What an answer from OSV's query API has in place of all the rest.
    pub(super) vulns: Option<Vec<Advisory>>,
    summary: Option<String>,
    details: Option<String>,
    severity: Option<Vec<Severity>>,
    #[serde(default)]
    database_specific: Value,
}

#[derive(Deserialize)]
pub(super) struct Affected {
    package: Option<Name>,
    ranges: Option<Vec<Range>>,
    versions: Option<Vec<String>>,
    severity: Option<Vec<Severity>>,
    #[serde(default)]
    database_specific: Value,
}

#[derive(Deserialize)]
struct Name {
    ecosystem: String,
    name: String,
}

#[derive(Deserialize)]
struct Severity {
    score: String,
}

#[derive(Deserialize)]
struct Range {
    #[serde(rename = "type")]
    kind: String,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    introduced: Option<String>,
    fixed: Option<String>,
    last_affected: Option<String>,
    limit: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Introduced,
    Fixed,
    LastAffected,
    Limit,
}

pub(super) enum Standing {
    Affected { fixed: Option<String> },
    Unaffected,
    Unknown(String),
}

impl Advisory {
    pub(super) fn summary(&self) -> String {
        let texts = [&self.summary, &self.details].into_iter().flatten();
        let first = texts.flat_map(|text| text.lines()).find(|line| !line.trim().is_empty());
        clip(first.unwrap_or(&self.id).trim(), 200)
    }

    pub(super) fn cvss(&self, affected: &Affected) -> Option<f64> {
        let severities = affected.severity.iter().chain(&self.severity).flatten();
        let vectors = severities.filter(|severity| severity.score.is_ascii());
        let vectors = vectors.filter_map(|one| one.score.parse::<polycvss::Vector>().ok());
        let scores = vectors.map(|vector| f64::from(f32::from(polycvss::Score::from(vector))));
        scores.map(|score| (score * 10.0).round() / 10.0).reduce(f64::max)
    }

    /// Whether it reports malware, or its database rates it high in words.
    pub(super) fn is_called_severe(&self) -> bool {
        self.id.starts_with("MAL-")
            || matches!(self.database_specific["severity"].as_str(), Some("HIGH" | "CRITICAL"))
    }

    pub(super) fn cwe(&self) -> Vec<String> {
        let listed = self.database_specific["cwe_ids"].as_array().into_iter().flatten();
        let numbers: BTreeSet<u32> = listed.filter_map(Value::as_str).flat_map(cwes_in).collect();
        numbers.iter().map(|number| format!("CWE-{number}")).collect()
    }
}

impl Affected {
    /// The package, if it is of an ecosystem that is scanned.
    pub(super) fn package(&self) -> Option<(Ecosystem, String)> {
        let package = self.package.as_ref()?;
        let ecosystem = Ecosystem::named(&package.ecosystem)?;
        Some((ecosystem, ecosystem.package(&package.name)))
    }

    pub(super) fn informational(&self) -> Option<String> {
        self.database_specific["informational"].as_str().map(|kind| clip(kind, 100))
    }

    /// Without a valid `version`, only the same text among the listed versions matches.
    pub(super) fn standing(&self, package: &Package, version: Option<&Version>) -> Standing {
        let mut standing = Standing::Unaffected;
        let ranges = || self.ranges.iter().flatten().filter(|range| range.kind != "GIT");
        for (range, version) in ranges().filter_map(|range| Some((range, version?))) {
            match range.standing(package.ecosystem, version) {
                affected @ Standing::Affected { .. } => return affected,
                unknown @ Standing::Unknown(_) => standing = unknown,
                Standing::Unaffected => {}
            }
        }
        let listed = self.versions.as_deref().unwrap_or_default();
        let same = |text: &String| {
            *text == package.version
                || version.is_some() && package.ecosystem.version(text).as_ref() == version
        };
        if listed.iter().any(same) {
            Standing::Affected { fixed: None }
        } else if listed.is_empty() && ranges().next().is_none() {
            Standing::Unknown("names the package, but gives no versions to compare".to_owned())
        } else {
            standing
        }
    }
}

impl Range {
    /// The evaluation that the OSV schema gives: go through the events in order of version.
    fn standing(&self, ecosystem: Ecosystem, version: &Version) -> Standing {
        let (mut edges, mut unlimited) = (Vec::new(), false);
        for (edge, text) in self.events.iter().flat_map(Event::edges) {
            match (edge, text) {
                (Edge::Introduced, "0") => edges.push((Version::Earliest, edge, text)),
                (Edge::Limit, "*") => unlimited = true,
                _ => match ecosystem.version(text) {
                    Some(at) => edges.push((at, edge, text)),
                    None => return Standing::Unknown(format!("has the invalid version `{text}`")),
                },
            }
        }
        edges.sort_by(|a, b| a.0.cmp(&b.0));
        let all = |kind: Edge| edges.iter().filter(move |(_, edge, _)| *edge == kind);
        if all(Edge::Introduced).next().is_none() {
            return Standing::Unknown("has a range with no `introduced` event".to_owned());
        }
        let within = edges.iter().fold(false, |within, (at, edge, _)| match edge {
            Edge::Introduced if version >= at => true,
            Edge::Fixed if version >= at => false,
            Edge::LastAffected if version > at => false,
            _ => within,
        });
        let limited = !unlimited && all(Edge::Limit).next_back().is_some_and(|l| *version >= l.0);
        if !within || limited {
            return Standing::Unaffected;
        }
        let fixed = all(Edge::Fixed).find(|(at, ..)| at > version);
        Standing::Affected { fixed: fixed.map(|(.., text)| clip(text, 100)) }
    }
}

impl Event {
    fn edges(&self) -> impl Iterator<Item = (Edge, &str)> {
        [
            (Edge::Introduced, &self.introduced),
            (Edge::Fixed, &self.fixed),
            (Edge::LastAffected, &self.last_affected),
            (Edge::Limit, &self.limit),
        ]
        .into_iter()
        .filter_map(|(edge, text)| Some((edge, text.as_deref()?)))
    }
}
