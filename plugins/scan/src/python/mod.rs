//! Scans Python source.
//!
//! `parse` makes a syntax tree. An `analyser` walks its `statements` and `expressions`, keeping what is
//! known of each `value` in `scopes`. `origins` says where data comes from and `guards` what makes it
//! safe. `sinks`, `settings` and `credentials` hold the checks, which report under `rules`.

mod analyser;
mod call;
mod calling;
mod credentials;
mod expressions;
mod guards;
mod origins;
mod parse;
mod places;
mod rules;
mod scopes;
mod settings;
mod sinks;
mod statements;
mod value;

use std::collections::BTreeSet;

use fumehood_sdk::{Result, bail, json, output};

use self::analyser::Analyser;
use self::rules::{Confidence, Rule};
use crate::Python;
use crate::files::{File, Tree};
use crate::problem::Problem;
use crate::sarif::check_count;
use crate::sarif::write::{self, Entry, Log};
use crate::text::{self, Lines};

const MOST_MIB: u64 = 16;
const LONGEST_SNIPPET: usize = 1000;

/// What a scan of Python source found.
#[output]
pub struct Report {
    /// In order of file and line.
    findings: Vec<Finding>,
    /// Whether `unchecked` is empty.
    complete: bool,
    /// What could not be read or parsed.
    unchecked: Vec<Problem>,
    /// Folders of installed packages, caches and version control, which were not entered.
    skipped: Vec<String>,
    /// How many files were scanned.
    files: usize,
    /// The SARIF file that was written.
    sarif: String,
}

#[output]
struct Finding {
    rule: &'static str,
    /// The weakness, in its most usual classification first.
    cwe: Vec<String>,
    confidence: Confidence,
    message: String,
    file: String,
    line: usize,
    end_line: usize,
    /// The line at which the outside data came in.
    source_line: Option<usize>,
}

pub(crate) fn run(input: &Python) -> Result<Report> {
    let tree = Tree::at(&input.path)?;
    let (mut findings, mut log) = (Vec::new(), Log::new(input.prefix.as_deref())?);
    let (mut files, mut unchecked) = (0, Vec::new());
    for file in tree.matching(&["py", "pyw"]) {
        match text::read(file, MOST_MIB).map_err(Into::into).and_then(|s| scan(file, &s, &mut log))
        {
            Ok(found) => {
                findings.extend(found);
                files += 1;
            }
            Err(error) => unchecked.push(error.downcast::<Problem>()?),
        }
    }
    match unchecked.first() {
        Some(problem) if files == 0 => bail!(problem.clone()),
        None if files == 0 => bail!("{} holds no Python files", input.path),
        _ => {}
    }
    let notebooks = tree.files.iter().filter(|file| file.has_extension(&["ipynb"]));
    unchecked.extend(notebooks.map(|file| file.problem("notebooks are not read; export a script")));
    unchecked.extend(tree.unchecked);
    unchecked.sort();

    let sarif = input.write.as_deref().unwrap_or("/out/python.sarif").to_owned();
    log.write(&sarif, "python", &unchecked)?;
    let complete = unchecked.is_empty();
    Ok(Report { findings, complete, unchecked, skipped: tree.skipped, files, sarif })
}

/// Fails with a [`Problem`] if the file is at fault.
fn scan(file: &File, source: &str, log: &mut Log) -> Result<Vec<Finding>> {
    let lines = Lines::new(source);
    let hits = Analyser::run(&parse::module(&file.name, source, &lines)?.body, &lines);
    check_count(hits.len())?;
    let credentials = hits.iter().filter(|hit| hit.rule == Rule::Credential);
    let secret: BTreeSet<usize> = credentials.flat_map(|hit| hit.line..=hit.end_line).collect();
    let mut findings = Vec::new();
    for hit in hits {
        let about = hit.rule.about();
        let cwe: Vec<String> = about.cwe.iter().map(|number| format!("CWE-{number}")).collect();
        let quotable = |text: &&str| {
            text.len() <= LONGEST_SNIPPET && secret.range(hit.line..=hit.end_line).next().is_none()
        };
        let snippet = lines.text(hit.line, hit.end_line).filter(quotable);
        // A hash of a line with a secret would let the secret be guessed.
        let identity: String = snippet.unwrap_or_default().split_whitespace().collect();
        log.add(Entry {
            rule: write::Rule {
                id: about.id,
                description: about.description,
                details: &format!("{} {}", about.description, about.help),
                help: about.help,
                cwe: &cwe,
                aliases: &[],
                severity: Some(hit.rule.severity()),
            },
            level: hit.confidence.level(),
            message: &hit.message,
            file: &file.name,
            line: hit.line,
            end_line: hit.end_line,
            end_column: lines.end_column(hit.end_line),
            snippet,
            identity: &identity,
            properties: json!({"confidence": hit.confidence, "sourceLine": hit.source_line}),
        })?;
        findings.push(Finding {
            rule: about.id,
            cwe,
            confidence: hit.confidence,
            message: hit.message,
            file: file.name.clone(),
            line: hit.line,
            end_line: hit.end_line,
            source_line: hit.source_line,
        });
    }
    Ok(findings)
}
