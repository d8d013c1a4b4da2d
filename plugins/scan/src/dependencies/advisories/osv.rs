//! An OSV record, and whether it affects a version.

use std::collections::BTreeSet;

use fumehood_sdk::Value;
use serde::Deserialize;

use super::range::{Range, Standing};
use crate::dependencies::ecosystem::{Ecosystem, Key};
use crate::dependencies::inventory::Package;
use crate::dependencies::versions::Version;
use crate::problem::clip;
use crate::sarif::read::cwes_in;

/// An OSV record, or an answer from OSV's query API.
///
/// Databases write `null` for an empty list, so each list is optional.
#[derive(Deserialize)]
pub(crate) struct Advisory {
    #[serde(default)]
    pub(crate) id: String,
    pub(crate) modified: Option<String>,
    pub(crate) withdrawn: Option<String>,
    pub(crate) aliases: Option<Vec<String>>,
    pub(crate) affected: Option<Vec<Affected>>,
    /// What an answer from OSV's query API has in place of all the rest.
    pub(crate) vulns: Option<Vec<Advisory>>,
    /// Set in an answer that has another page.
    #[serde(alias = "nextPageToken")]
    pub(crate) next_page_token: Option<String>,
    summary: Option<String>,
    details: Option<String>,
    severity: Option<Vec<Severity>>,
    #[serde(default)]
    database_specific: Value,
}

#[derive(Deserialize)]
pub(crate) struct Affected {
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

impl Advisory {
    pub(crate) fn summary(&self) -> String {
        let texts = [&self.summary, &self.details].into_iter().flatten();
        let first = texts.flat_map(|text| text.lines()).find(|line| !line.trim().is_empty());
        clip(first.unwrap_or(&self.id).trim(), 200)
    }

    /// The start of the advisory's full text, within the length that GitHub takes.
    pub(crate) fn details(&self) -> String {
        let details = self.details.as_deref().map(str::trim).filter(|text| !text.is_empty());
        details.map_or_else(|| self.summary(), |text| clip(text, 500))
    }

    pub(crate) fn cvss(&self, affected: &Affected) -> Option<f64> {
        let severities = affected.severity.iter().chain(&self.severity).flatten();
        let vectors = severities.filter(|severity| severity.score.is_ascii());
        let vectors = vectors.filter_map(|one| one.score.parse::<polycvss::Vector>().ok());
        let scores = vectors.map(|vector| f64::from(f32::from(polycvss::Score::from(vector))));
        scores.map(|score| (score * 10.0).round() / 10.0).reduce(f64::max)
    }

    pub(crate) fn is_malware(&self) -> bool {
        self.id.starts_with("MAL-") || self.cwe().iter().any(|cwe| cwe == "CWE-506")
    }

    /// A score in the band of CVSS that the database names in words.
    pub(crate) fn rating(&self) -> Option<f64> {
        match self.database_specific["severity"].as_str() {
            _ if self.id.starts_with("MAL-") => Some(9.5),
            Some("CRITICAL") => Some(9.5),
            Some("HIGH") => Some(8.0),
            Some("MODERATE" | "MEDIUM") => Some(5.5),
            Some("LOW") => Some(2.0),
            _ => None,
        }
    }

    pub(crate) fn cwe(&self) -> Vec<String> {
        let listed = self.database_specific["cwe_ids"].as_array().into_iter().flatten();
        let numbers: BTreeSet<u32> = listed.filter_map(Value::as_str).flat_map(cwes_in).collect();
        numbers.iter().map(|number| format!("CWE-{number}")).collect()
    }
}

impl Affected {
    /// The package, if it is of an ecosystem that is scanned.
    pub(crate) fn package(&self) -> Option<Key> {
        let package = self.package.as_ref()?;
        Some(Ecosystem::named(&package.ecosystem)?.key(&package.name))
    }

    pub(crate) fn informational(&self) -> Option<String> {
        self.database_specific["informational"].as_str().map(|kind| clip(kind, 100))
    }

    /// Without a valid `version`, only a range of everything or the same listed text matches.
    pub(crate) fn standing(&self, package: &Package, version: Option<&Version>) -> Standing {
        let mut standing = Standing::Unaffected;
        let ranges = || self.ranges.iter().flatten().filter(|range| range.is_of_versions());
        let last_known = self.database_specific["last_known_affected_version_range"].as_str();
        for (range, version) in ranges().filter_map(|range| Some((range, version?))) {
            match range.standing(package.ecosystem, version, last_known) {
                affected @ Standing::Affected { .. } => return affected,
                unknown @ Standing::Unknown(_) => standing = unknown,
                Standing::Unaffected => {}
            }
        }
        let listed = self.versions.as_deref().unwrap_or_default();
        let same = |text: &String| {
            *text == package.version
                || version.is_some() && Version::parse(package.ecosystem, text).as_ref() == version
        };
        let is_unbounded = last_known.is_none() && ranges().any(Range::is_everything);
        if is_unbounded || listed.iter().any(same) {
            Standing::Affected { fixed: None }
        } else if listed.is_empty() && ranges().next().is_none() {
            Standing::Unknown("names the package, but gives no versions to compare".to_owned())
        } else {
            standing
        }
    }
}
