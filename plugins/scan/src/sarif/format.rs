//! The parts of a SARIF log that are read. Everything else in it is ignored.

use std::collections::BTreeMap;

use fumehood_sdk::Value;
use serde::Deserialize;

use super::Level;

#[derive(Deserialize)]
pub(super) struct Log {
    #[expect(dead_code, reason = "reading it refuses other versions, at their line")]
    version: Version,
    pub(super) runs: Vec<Run>,
}

#[derive(Deserialize)]
enum Version {
    #[serde(rename = "2.1.0")]
    Current,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Run {
    pub(super) tool: Tool,
    /// Absent if the tool did not get as far as scanning.
    pub(super) results: Option<Vec<Entry>>,
    #[serde(default)]
    pub(super) artifacts: Vec<Artifact>,
    #[serde(default)]
    pub(super) original_uri_base_ids: BTreeMap<String, ArtifactLocation>,
    #[serde(default)]
    pub(super) invocations: Vec<Invocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Invocation {
    pub(super) execution_successful: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct Tool {
    pub(super) driver: Component,
    #[serde(default)]
    pub(super) extensions: Vec<Component>,
}

#[derive(Deserialize)]
pub(super) struct Component {
    pub(super) name: String,
    pub(super) rules: Option<Vec<Rule>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Rule {
    pub(super) id: String,
    pub(super) deprecated_ids: Vec<String>,
    pub(super) default_configuration: Option<Configuration>,
    pub(super) message_strings: BTreeMap<String, Message>,
    pub(super) relationships: Vec<Relationship>,
    pub(super) properties: Value,
}

#[derive(Deserialize)]
pub(super) struct Configuration {
    pub(super) level: Option<Level>,
}

#[derive(Deserialize)]
pub(super) struct Relationship {
    pub(super) target: Reference,
}

/// Points to a rule, or to a taxon such as a CWE.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Reference {
    pub(super) id: Option<String>,
    pub(super) index: Option<i64>,
    pub(super) tool_component: ComponentReference,
}

#[derive(Default, Deserialize)]
pub(super) struct ComponentReference {
    pub(super) name: Option<String>,
    pub(super) index: Option<i64>,
}

/// What SARIF calls a result.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    pub(super) message: Message,
    pub(super) rule_id: Option<String>,
    pub(super) rule_index: Option<i64>,
    #[serde(default)]
    pub(super) rule: Reference,
    pub(super) kind: Option<String>,
    pub(super) level: Option<Level>,
    pub(super) baseline_state: Option<String>,
    pub(super) suppressions: Option<Vec<Suppression>>,
    pub(super) locations: Option<Vec<Location>>,
    #[serde(default)]
    pub(super) taxa: Vec<Reference>,
    #[serde(default)]
    pub(super) partial_fingerprints: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) properties: Value,
}

#[derive(Deserialize)]
pub(super) struct Suppression {
    pub(super) status: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Message {
    pub(super) text: Option<String>,
    pub(super) id: Option<String>,
    #[serde(default)]
    pub(super) arguments: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Location {
    pub(super) physical_location: Option<PhysicalLocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PhysicalLocation {
    pub(super) artifact_location: Option<ArtifactLocation>,
    pub(super) region: Option<Region>,
}

#[derive(Deserialize)]
pub(super) struct Artifact {
    pub(super) location: Option<ArtifactLocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ArtifactLocation {
    pub(super) uri: Option<String>,
    pub(super) uri_base_id: Option<String>,
    pub(super) index: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Region {
    pub(super) start_line: Option<u32>,
    pub(super) end_line: Option<u32>,
    pub(super) snippet: Option<Message>,
}
