//! A folder of files, and the tools called on it with JSON.

use std::fs;
use std::io::Write;

use fumehood_sdk::{Result, Value, json};
use serde_json::{from_value, to_value};
use tempfile::TempDir;

pub(crate) fn fixture(name: &str) -> String {
    format!("{}/../../fixtures/scan/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Writes a file, and returns its path.
    pub(crate) fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self.path(name)
    }

    pub(crate) fn dependencies(&self, path: &str, advisories: &str) -> Result<Value> {
        let input =
            json!({"path": path, "advisories": advisories, "write": self.path("out.sarif")});
        Ok(to_value(scan::dependencies(from_value(input)?)?)?)
    }

    pub(crate) fn python(&self, path: &str) -> Result<Value> {
        let input = json!({"path": path, "write": self.path("out.sarif")});
        Ok(to_value(scan::python(from_value(input)?)?)?)
    }

    /// Writes `queue.json`.
    pub(crate) fn triage(&self, mut input: Value) -> Result<Value> {
        input["write"] = self.path("queue.json").into();
        Ok(to_value(scan::triage(from_value(input)?)?)?)
    }

    pub(crate) fn score(&self, sarif: &str, known: &str, mut options: Value) -> Result<Value> {
        options["sarif"] = self.file("found.sarif", sarif).into();
        options["known"] = self.file("known.csv", known).into();
        Ok(to_value(scan::score(from_value(options)?)?)?)
    }
}

/// Some fields of each object in a list, separated by spaces.
pub(crate) fn rows(list: &Value, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |item: &Value| fields.iter().map(|&f| text(&item[f])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap().iter().map(row).collect()
}

#[track_caller]
pub(crate) fn refused(result: Result<Value>, text: &str) {
    let error = format!("{:#}", result.unwrap_err());
    assert!(error.contains(text), "{text:?} is not in {error:?}");
}

/// A text as other programs save it.
pub(crate) fn resaved(text: &str) -> Vec<Vec<u8>> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let texts = [text.replace('\n', "\r\n"), format!("\u{feff}{text}"), format!("{text}\n\n")];
    texts.map(String::into_bytes).into_iter().chain([gzip.finish().unwrap()]).collect()
}

/// An advisory for one package, with one range of these events.
pub(crate) fn advisory(id: &str, ecosystem: &str, name: &str, events: Value) -> Value {
    json!({"id": id, "modified": "2026-01-01T00:00:00Z", "affected": [{
        "package": {"ecosystem": ecosystem, "name": name},
        "ranges": [{"type": "ECOSYSTEM", "events": events}],
    }]})
}

pub(crate) fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for &(name, text) in members {
        let file = archive.new_file(name).compression_method(rawzip::CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start().unwrap();
        let encoder = flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::fast());
        let mut writer = config.wrap(encoder);
        writer.write_all(text.as_bytes()).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

/// A SARIF result. A `cwe` of 0 stands for none.
pub(crate) fn result(uri: &str, line: usize, cwe: u32) -> Value {
    json!({
        "ruleId": format!("rule-{cwe}"),
        "message": {"text": "something is wrong"},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": line},
        }}],
        "properties": {"tags": if cwe == 0 { vec![] } else { vec![format!("CWE-{cwe}")] }},
    })
}

pub(crate) fn region(result: &mut Value) -> &mut Value {
    &mut result["locations"][0]["physicalLocation"]["region"]
}

pub(crate) fn log(tool: &str, results: &[Value]) -> String {
    let run = json!({"tool": {"driver": {"name": tool}}, "results": results});
    format!("{:#}", json!({"version": "2.1.0", "runs": [run]}))
}
