//! Reads any tool's SARIF log as a flat list of alerts.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::Value;
use percent_encoding::percent_decode_str;

use super::format::{ArtifactLocation, Entry, Log, Reference, Rule, Run};
use super::{DRIVER, Level};
use crate::files::normalise;
use crate::problem::Problem;
use crate::problem::clip;

const ADVISORY_PREFIXES: &[&str] = &["CVE-", "GHSA-", "GO-", "MAL-", "OSV-", "PYSEC-", "RUSTSEC-"];
/// A rule that names more weaknesses than this says nothing about which one it found.
const MOST_CWES: usize = 8;
pub(crate) const MOST_ALIASES: usize = 32;
const LONGEST_NAME: usize = 1024;
const LONGEST_MESSAGE: usize = 500;

/// One tool's report of one thing.
pub(crate) struct Alert {
    pub(crate) tool: String,
    pub(crate) rule: String,
    pub(crate) level: Level,
    pub(crate) message: String,
    pub(crate) file: Option<String>,
    /// Its first and last line.
    pub(crate) lines: Option<(usize, usize)>,
    /// The text of its first line.
    pub(crate) snippet: Option<String>,
    /// The tool's own name for the place, which outlasts changes elsewhere in the file.
    pub(crate) line_hash: Option<String>,
    pub(crate) cwe: BTreeSet<u32>,
    /// If it reports an advisory: its id, then its aliases.
    pub(crate) advisories: Vec<String>,
    /// The package that the advisory affects, as `name@version`.
    pub(crate) package: Option<String>,
}

#[derive(Default)]
pub(crate) struct Alerts {
    pub(crate) alerts: Vec<Alert>,
    /// How many results were suppressed, absent, or no claim of a fault.
    pub(crate) ignored: usize,
    /// Runs that did not finish.
    pub(crate) unfinished: Vec<Problem>,
}

impl Alerts {
    pub(crate) fn add(&mut self, file: &str, text: &str) -> Result<(), Problem> {
        let log: Log = serde_json::from_str(text)
            .map_err(|error| Problem::json(file, "a SARIF 2.1.0 log", &error))?;
        for run in &log.runs {
            let failed = run.invocations.iter().any(|i| i.execution_successful == Some(false));
            if failed || run.results.is_none() {
                let reason = format!("{} did not finish its run", run.tool.driver.name);
                self.unfinished.push(Problem::new(file, reason));
            }
            let rules = Rules::of(run);
            for entry in run.results.iter().flatten() {
                match is_claim(entry) {
                    true => self.alerts.push(alert(run, entry, rules.find(entry))),
                    false => self.ignored += 1,
                }
            }
        }
        Ok(())
    }
}

fn is_claim(entry: &Entry) -> bool {
    let mut suppressions = entry.suppressions.iter().flatten();
    !matches!(entry.kind.as_deref(), Some("pass" | "notApplicable" | "informational"))
        && entry.baseline_state.as_deref() != Some("absent")
        && !suppressions.any(|one| matches!(one.status.as_deref(), None | Some("accepted")))
}

type Described<'a> = (&'a Rule, BTreeSet<u32>);

/// A run's rules with their CWEs: the driver's, then each extension's.
struct Rules<'a> {
    components: Vec<Vec<Described<'a>>>,
    by_id: BTreeMap<&'a str, (usize, usize)>,
}

impl<'a> Rules<'a> {
    fn of(run: &'a Run) -> Self {
        let mut rules = Self { components: Vec::new(), by_id: BTreeMap::new() };
        for component in std::iter::once(&run.tool.driver).chain(&run.tool.extensions) {
            let mut described = Vec::new();
            for rule in component.rules.iter().flatten() {
                rules.by_id.entry(&rule.id).or_insert((rules.components.len(), described.len()));
                let taxa = rule.relationships.iter().map(|relationship| &relationship.target);
                described.push((rule, weaknesses(&rule.id, &rule.properties, taxa)));
            }
            rules.components.push(described);
        }
        rules
    }

    fn find(&self, entry: &Entry) -> Option<&Described<'a>> {
        let get = |(component, rule): (usize, usize)| self.components.get(component)?.get(rule);
        let id = entry.rule_id.as_deref().or(entry.rule.id.as_deref());
        let component = index(entry.rule.tool_component.index).map_or(0, |i| i.saturating_add(1));
        index(entry.rule_index)
            .or(index(entry.rule.index))
            .and_then(|rule| get((component, rule)))
            .filter(|(rule, _)| id.is_none_or(|id| id.starts_with(&rule.id)))
            .or_else(|| get(*self.by_id.get(id?)?))
    }
}

/// SARIF writes a missing index as -1.
fn index(index: Option<i64>) -> Option<usize> {
    index?.try_into().ok()
}

fn alert(run: &Run, entry: &Entry, described: Option<&Described>) -> Alert {
    let rule = described.map(|(rule, _)| *rule);
    let id = entry.rule_id.as_ref().or(entry.rule.id.as_ref()).or(rule.map(|rule| &rule.id));
    let id = clip(id.map_or("", String::as_str), LONGEST_NAME);
    let place = entry.locations.iter().flatten().find_map(|at| at.physical_location.as_ref());
    let region = place.and_then(|place| place.region.as_ref());
    let mut cwe = weaknesses(&id, &entry.properties, entry.taxa.iter());
    if let Some((_, of_rule)) = described.filter(|_| cwe.is_empty()) {
        cwe.clone_from(of_rule);
    }
    let message = message(entry, rule);
    let package = package(&entry.properties, &message);
    let is_advisory = package.is_some() || ADVISORY_PREFIXES.iter().any(|p| id.starts_with(p));
    // This plugin's hashes number identical findings, which could pass a decision to a stranger.
    let line_hash = entry.partial_fingerprints.get("primaryLocationLineHash");
    let line_hash = line_hash.filter(|_| !run.tool.driver.name.starts_with(DRIVER));
    Alert {
        tool: clip(&run.tool.driver.name, 100),
        level: (entry.level.or_else(|| rule?.default_configuration.as_ref()?.level))
            .unwrap_or(Level::Warning),
        file: place.and_then(|place| path(run, place.artifact_location.as_ref()?)),
        lines: region.and_then(|region| {
            let first = region.start_line.filter(|&line| line > 0)?;
            Some((first as usize, region.end_line.unwrap_or(first).max(first) as usize))
        }),
        snippet: region.and_then(|region| {
            Some(region.snippet.as_ref()?.text.as_ref()?.lines().next()?.to_owned())
        }),
        line_hash: line_hash.cloned(),
        advisories: if is_advisory { advisories(&id, rule) } else { Vec::new() },
        rule: id,
        message,
        cwe,
        package,
    }
}

fn message(entry: &Entry, rule: Option<&Rule>) -> String {
    let of_rule = || rule?.message_strings.get(entry.message.id.as_ref()?)?.text.as_deref();
    let template = entry.message.text.as_deref().or_else(of_rule).unwrap_or_default();
    let mut text = clip(template, LONGEST_MESSAGE);
    for (index, argument) in entry.message.arguments.iter().take(10).enumerate() {
        let filled = text.replace(&format!("{{{index}}}"), &clip(argument, LONGEST_MESSAGE));
        text = clip(&filled, LONGEST_MESSAGE);
    }
    text.replace("\\[", "[").replace("\\]", "]").replace("\\\\", "\\")
}

/// The package from this plugin's properties, or from OSV-Scanner's or Trivy's message.
fn package(properties: &Value, message: &str) -> Option<String> {
    let stated = || Some((properties["package"].as_str()?, properties["version"].as_str()?));
    let osv =
        || message.strip_prefix("Package '")?.split_once("' is vulnerable")?.0.rsplit_once('@');
    let trivy = || {
        let (name, rest) =
            message.strip_prefix("Package: ")?.split_once("\nInstalled Version: ")?;
        Some((name, rest.lines().next()?))
    };
    let (name, version) = stated().or_else(osv).or_else(trivy)?;
    Some(clip(&format!("{name}@{version}"), LONGEST_NAME))
}

fn advisories(id: &str, rule: Option<&Rule>) -> Vec<String> {
    let aliases = rule.into_iter().flat_map(|rule| {
        let stated = rule.properties["aliases"].as_array().into_iter().flatten();
        stated.filter_map(Value::as_str).chain(rule.deprecated_ids.iter().map(String::as_str))
    });
    std::iter::once(id).chain(aliases.take(MOST_ALIASES)).map(|id| clip(id, 100)).collect()
}

/// The CWEs in an id, in tags such as `external/cwe/cwe-078`, in a `cwe` property, or among taxa.
fn weaknesses<'a>(
    id: &str,
    properties: &Value,
    taxa: impl Iterator<Item = &'a Reference>,
) -> BTreeSet<u32> {
    let mut found: BTreeSet<u32> = cwes_in(id).into_iter().collect();
    for key in ["tags", "cwe", "cwes", "CWE"] {
        let value = &properties[key];
        for one in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let text = one.as_str().map_or_else(|| one.to_string(), str::to_owned);
            found.extend(cwes_in(&text));
            found.extend(text.parse::<u32>().ok().filter(|_| key != "tags"));
        }
    }
    for taxon in taxa {
        let id = taxon.id.as_deref().unwrap_or_default();
        let in_cwe = taxon.tool_component.name.as_ref().is_some_and(|name| name.contains("CWE"));
        found.extend(cwes_in(id).into_iter().chain(id.parse().ok().filter(|_| in_cwe)));
    }
    if found.len() > MOST_CWES { BTreeSet::new() } else { found }
}

/// The numbers of each `CWE-N` in a text.
pub(crate) fn cwes_in(text: &str) -> Vec<u32> {
    let lower = text.to_ascii_lowercase();
    let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    lower.split("cwe-").skip(1).filter_map(number).collect()
}

/// A location's path from the root of the sources, or its absolute path if that is all it has.
fn path(run: &Run, location: &ArtifactLocation) -> Option<String> {
    let location = match location.uri {
        Some(_) => location,
        None => run.artifacts.get(index(location.index)?)?.location.as_ref()?,
    };
    let mut uri = clip(location.uri.as_ref()?, LONGEST_NAME);
    let base_of = |of: &ArtifactLocation| run.original_uri_base_ids.get(of.uri_base_id.as_ref()?);
    // The bound ends a cycle of bases.
    for base in std::iter::successors(base_of(location), |base| base_of(base)).take(8) {
        match &base.uri {
            Some(folder) if !is_absolute(folder) && !is_absolute(&uri) => {
                uri = format!("{}/{uri}", clip(folder, LONGEST_NAME));
            }
            _ => break,
        }
    }
    let plain = uri.strip_prefix("file://").or(uri.strip_prefix("file:")).unwrap_or(&uri);
    Some(normalise(&percent_decode_str(plain).decode_utf8_lossy()))
}

/// Whether a path or a URI starts with a slash, a drive or a scheme.
pub(crate) fn is_absolute(path: &str) -> bool {
    path.split('/').next().is_some_and(|first| first.ends_with(':')) || path.starts_with('/')
}
