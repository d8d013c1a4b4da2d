//! Judging any tool's findings.
//!
//! `sources` gives each alert its file and its line's text, and `merge` joins those that report the same
//! thing. The `queue` gives the results their fingerprints and earlier decisions. `triage` writes it
//! out, and `score` compares it with what is `known`, through `matching`.

mod known;
mod matching;
mod merge;
mod queue;
pub(crate) mod score;
mod sources;
pub(crate) mod triage;
mod weakness;

use fumehood_sdk::{Result, ensure};

use crate::files::Tree;
use crate::problem::Problem;
use crate::sarif::check_count;
use crate::sarif::read::Alerts;
use crate::text;

const MOST_MIB: u64 = 128;
/// A longer region stands for its first line alone, so that no finding covers a whole file.
const LONGEST_REGION: usize = 30;

/// Reads SARIF files and folders. The inner error is a file that was read, and is not SARIF.
fn read_logs(paths: &[String]) -> Result<Result<Alerts, Problem>> {
    let mut alerts = Alerts::default();
    for path in paths {
        let tree = Tree::at(path)?;
        let files: Vec<_> = tree.matching(&["sarif", "json"]).collect();
        ensure!(!files.is_empty(), "{path} holds no .sarif or .json files");
        for file in files {
            if let Err(problem) = alerts.add(&file.name, &text::read(file, MOST_MIB)?) {
                return Ok(Err(problem));
            }
            check_count(alerts.alerts.len())?;
        }
        alerts.unfinished.extend(tree.unchecked);
    }
    Ok(Ok(alerts))
}

/// The lines that a region stands for.
fn extent(first: usize, last: usize) -> (usize, usize) {
    (first, if last.saturating_sub(first) < LONGEST_REGION { last } else { first })
}
