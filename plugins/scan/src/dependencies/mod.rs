//! Checks locked packages against OSV advisories.
//!
//! The `inventory` finds lockfiles and reads them in their `formats`, and `unread` lists the rest.
//! `advisories` holds the database, whose ranges follow each `ecosystem`'s order of `versions`.

mod advisories;
mod ecosystem;
mod formats;
mod inventory;
mod lockfile;
mod unread;
mod versions;
mod yaml;

use std::collections::BTreeMap;

use fumehood_sdk::{Result, json, output};

use self::advisories::{Advisory, Affected, Database, Standing};
use self::ecosystem::Ecosystem;
use self::inventory::{Inventory, Local, Package, Place};
use self::lockfile::Lockfile;
use self::versions::Version;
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
    /// The packages that are folders of the project, and so not a registry's.
    local: Vec<Local>,
    /// How many distinct packages and versions the lockfiles pin, local ones included.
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
    /// Whether the package is the project's own crate, which is affected only if it is the published one.
    local: bool,
    locations: Vec<Place>,
    #[serde(skip)]
    details: String,
    /// The CVSS score, or else one for the database's rating in words.
    #[serde(skip)]
    severity: Option<f64>,
}

pub(crate) fn run(input: &Dependencies) -> Result<Report> {
    let Inventory { packages, local, lockfiles, mut unchecked, skipped, distinct } =
        Inventory::at(&input.path)?;
    let mut database = Database::read(&input.advisories, packages.keys())?;
    unchecked.append(&mut database.unchecked);
    let is_uncovered = |lock: &&Lockfile| lock.needs_advisories && !database.covers(lock.ecosystem);
    for lockfile in lockfiles.iter().filter(is_uncovered) {
        let reason = format!("none of the advisories is for {}", lockfile.ecosystem.name());
        unchecked.push(Problem::new(&lockfile.file, reason));
    }

    let by_package = database.by_package();
    let mut findings = BTreeMap::new();
    for (package, places) in &packages {
        let version = Version::parse(package.ecosystem, &package.version);
        let mut doubt = |reason: &str| {
            if package.is_product {
                return;
            }
            let reason = format!("{} {}: {reason}", package.name, package.version);
            unchecked.extend(places.iter().map(|at| Problem::at(&at.file, at.line, &reason)));
        };
        if version.is_none() {
            doubt("the version is not valid, so it cannot be placed in a range");
        }
        let named = by_package.get(&package.key());
        for (advisory, affected) in named.into_iter().flatten() {
            match affected.standing(package, version.as_ref()) {
                // Malware and abandoned crates take up names that private crates have too.
                Standing::Affected { fixed }
                    if package.is_product && (fixed.is_none() || advisory.is_malware()) => {}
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
    log(&findings, input.prefix.as_deref())?.write(&sarif, "dependencies", &unchecked)?;
    Ok(Report {
        findings,
        complete: unchecked.is_empty(),
        unchecked,
        skipped,
        lockfiles,
        local,
        packages: distinct.len(),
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
        affected: &Affected,
        fixed: Option<String>,
    ) -> Self {
        let cvss = advisory.cvss(affected);
        let severity = cvss.or(advisory.rating());
        let informational = affected.informational();
        Self {
            package: package.name.clone(),
            version: package.version.clone(),
            id: advisory.id.clone(),
            ecosystem: package.ecosystem,
            aliases: advisory.aliases.clone().unwrap_or_default(),
            summary: advisory.summary(),
            level: match severity {
                _ if informational.is_some() || package.is_product => Level::Note,
                Some(7.0..) => Level::Error,
                _ => Level::Warning,
            },
            cvss,
            cwe: advisory.cwe(),
            informational,
            fixed,
            local: package.is_product,
            locations: places.to_vec(),
            details: advisory.details(),
            severity,
        }
    }
}

fn log(findings: &[Finding], prefix: Option<&str>) -> Result<Log> {
    let mut log = Log::new(prefix)?;
    for finding in findings {
        let Finding { package, version, id, summary, .. } = finding;
        let remedy = finding
            .fixed
            .as_ref()
            .map_or("no fix is listed".to_owned(), |fixed| format!("fixed in {fixed}"));
        let condition = if finding.local { ", if this project publishes it," } else { "" };
        let message =
            format!("{package} {version}{condition} is affected by {id} ({remedy}): {summary}");
        for place in &finding.locations {
            log.add(Entry {
                rule: Rule {
                    id,
                    description: summary,
                    details: &finding.details,
                    help: "Upgrade to a fixed version, or replace the package.",
                    cwe: &finding.cwe,
                    aliases: &finding.aliases,
                    severity: finding.severity,
                },
                level: finding.level,
                message: &message,
                file: &place.file,
                line: place.line,
                end_line: place.line,
                end_column: place.end_column,
                snippet: None,
                identity: &format!("{package}@{version}"),
                properties: json!({"package": package, "version": version}),
            })?;
        }
    }
    Ok(log)
}
