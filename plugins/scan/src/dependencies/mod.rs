//! Checks locked packages against OSV advisories.

mod advisories;
mod lockfiles;
mod npm;
mod osv;
mod requirements;
mod toml_lock;
mod versions;

use std::collections::BTreeMap;

use fumehood_sdk::{Result, json, output};

use self::advisories::Database;
use self::lockfiles::{Inventory, Lockfile, Package, Place};
use self::osv::{Advisory, Standing};
use self::versions::Ecosystem;
use crate::Dependencies;
use crate::problem::Problem;
use crate::sarif::write::{Entry, Log, Rule};
use crate::sarif::{Level, check_count};

/// What a scan of lockfiles found.
#[output]
pub struct Report {
    /// One for each package, version and advisory that affects it.
    findings: Vec<Finding>,
    /// Whether `unchecked` is empty.
    complete: bool,
    /// What could not be read, pinned to a version, or compared.
    unchecked: Vec<Problem>,
    /// Folders of installed packages, caches and version control, which were not entered.
    skipped: Vec<String>,
    /// The lockfiles that were read.
    lockfiles: Vec<Lockfile>,
    /// How many distinct packages and versions they pin.
    packages: usize,
    /// How many distinct advisories were read, withdrawn ones included.
    advisories: usize,
    /// When the most recent of them was changed.
    newest_advisory: Option<String>,
    /// The SARIF file that was written.
    sarif: String,
}

#[output]
struct Finding {
    package: String,
    version: String,
    /// The advisory's id.
    id: String,
    ecosystem: Ecosystem,
    aliases: Vec<String>,
    summary: String,
    level: Level,
    /// The highest score of the advisory's CVSS vectors.
    cvss: Option<f64>,
    cwe: Vec<String>,
    /// RustSec's kind of notice, such as `unmaintained` or `unsound`.
    informational: Option<String>,
    /// The next version that the advisory calls fixed.
    fixed: Option<String>,
    locations: Vec<Place>,
}

pub(crate) fn run(input: &Dependencies) -> Result<Report> {
    let Inventory { packages, lockfiles, mut unchecked, skipped } = Inventory::at(&input.path)?;
    let database = Database::read(&input.advisories, packages.keys(), &mut unchecked)?;
    for lockfile in lockfiles.iter().filter(|lockfile| !database.covers(lockfile.ecosystem)) {
        let reason = format!("none of the advisories is for {}", lockfile.ecosystem.name());
        unchecked.push(Problem::new(&lockfile.file, reason));
    }

    let by_package = database.by_package();
    let mut findings = BTreeMap::new();
    for (package, places) in &packages {
        let version = package.ecosystem.version(&package.version);
        let mut doubt = |reason: &str| {
            let reason = format!("{} {}: {reason}", package.name, package.version);
            unchecked.extend(places.iter().map(|at| Problem::at(&at.file, at.line, &reason)));
        };
        if version.is_none() {
            doubt("the version is not valid, so it cannot be placed in a range");
        }
        let named = by_package.get(&(package.ecosystem, package.name.clone()));
        for (advisory, affected) in named.into_iter().flatten() {
            match affected.standing(package, version.as_ref()) {
                Standing::Affected { fixed } => {
                    let finding = || Finding::new(package, places, advisory, affected, fixed);
                    findings.entry((package, &advisory.id)).or_insert_with(finding);
                }
                Standing::Unknown(reason) => doubt(&format!("{} {reason}", advisory.id)),
                Standing::Unaffected => {}
            }
        }
        check_count(findings.len())?;
    }
    unchecked.sort();
    unchecked.dedup();

    let findings: Vec<Finding> = findings.into_values().collect();
    let sarif = input.write.as_deref().unwrap_or("/out/dependencies.sarif").to_owned();
    log(&findings)?.write(&sarif, "dependencies", &unchecked)?;
    Ok(Report {
        findings,
        complete: unchecked.is_empty(),
        unchecked,
        skipped,
        lockfiles,
        packages: packages.len(),
        advisories: database.count(),
        newest_advisory: database.newest(),
        sarif,
    })
}

impl Finding {
    fn new(
        package: &Package,
        places: &[Place],
        advisory: &Advisory,
        affected: &osv::Affected,
        fixed: Option<String>,
    ) -> Self {
        let (cvss, informational) = (advisory.cvss(affected), affected.informational());
        Self {
            package: package.name.clone(),
            version: package.version.clone(),
            id: advisory.id.clone(),
            ecosystem: package.ecosystem,
            aliases: advisory.aliases.clone().unwrap_or_default(),
            summary: advisory.summary(),
            level: match cvss {
                _ if informational.is_some() => Level::Note,
                Some(7.0..) => Level::Error,
                None if advisory.is_called_severe() => Level::Error,
                _ => Level::Warning,
            },
            cvss,
            cwe: advisory.cwe(),
            informational,
            fixed,
            locations: places.to_vec(),
        }
    }
}

fn log(findings: &[Finding]) -> Result<Log> {
    let mut log = Log::default();
    for finding in findings {
        let Finding { package, version, id, summary, .. } = finding;
        let remedy = finding
            .fixed
            .as_ref()
            .map_or("no fix is listed".to_owned(), |fixed| format!("fixed in {fixed}"));
        for place in &finding.locations {
            log.add(Entry {
                rule: Rule {
                    id,
                    description: summary,
                    help: "Upgrade to a fixed version, or replace the package.",
                    cwe: &finding.cwe,
                    aliases: &finding.aliases,
                    cvss: finding.cvss,
                },
                level: finding.level,
                message: &format!("{package} {version} is affected by {id} ({remedy}): {summary}"),
                file: &place.file,
                line: place.line,
                end_line: place.line,
                snippet: None,
                properties: json!({"package": package, "version": version}),
            })?;
        }
    }
    Ok(log)
}
