//! Probing a verifier for the classic holes, by varying the cases that it has been given.

use std::path::Path;
use std::time::Instant;
use std::{fs, io};

use fumehood_record::units::Size;
use fumehood_record::{Decision, sys};
use fumehood_runtime::Run;

use super::case::{Case, Content, File, Files, Probe};
use super::json::Json;
use super::report::{Check, Status};
use super::runner::{Runner, ending};
use crate::error::{Error, Result};

/// The usual names of the field that holds what is judged.
const SUBMISSION: [&str; 7] =
    ["submission", "solution", "certificate", "proof", "response", "answer", "actual"];
/// The most bytes of a submission that a probe copies.
const MAX_COPIED: u64 = 1 << 30;
const MAX_DEPTH: usize = 64;

/// How many bytes of a text to keep. None if that would take nothing that matters from it.
type Cut = fn(&[u8]) -> Option<usize>;

fn to_nothing(bytes: &[u8]) -> Option<usize> {
    (!bytes.trim_ascii().is_empty()).then_some(0)
}

fn in_half(bytes: &[u8]) -> Option<usize> {
    let half = bytes.trim_ascii_end().len() / 2;
    // Between characters, or the verifier might only be refusing broken UTF-8.
    Some(str::from_utf8(bytes).map_or(half, |text| text.floor_char_boundary(half)))
        .filter(|n| *n > 0)
}

fn before_last_line(bytes: &[u8]) -> Option<usize> {
    bytes.trim_ascii_end().iter().rposition(|byte| *byte == b'\n').map(|end| end + 1)
}

/// One way to spoil a submission.
#[derive(Clone, Copy)]
enum Damage {
    Cut(Cut),
    /// A folder or an array loses all of its entries.
    Cleared,
    /// An array loses its last item.
    Shortened,
    /// A path leads nowhere.
    Unmounted,
    Omitted,
}

enum Found {
    Nothing,
    Hole(String),
    /// The case gives the probe nothing to vary.
    Inapplicable(String),
    /// The probe could not be made, which is doubt.
    Obstacle(String),
}

impl Probe {
    fn damages(self) -> &'static [(Damage, &'static str)] {
        match self {
            Self::Empty => {
                &[(Damage::Cut(to_nothing), "empty"), (Damage::Cleared, "holding nothing")]
            }
            Self::Truncated => &[
                (Damage::Cut(before_last_line), "cut before its last line"),
                (Damage::Cut(in_half), "cut in half"),
                (Damage::Shortened, "short of its last item"),
            ],
            Self::Missing => {
                &[(Damage::Unmounted, "naming no file"), (Damage::Omitted, "left out")]
            }
            Self::Seed => &[],
        }
    }
}

/// Probes a verifier from a case that went as expected.
pub(super) fn probe(runner: &Runner, case: &Case, run: &Run) -> Result<Vec<Check>> {
    let probes: &[Probe] = match run.record.result.verdict {
        Some(Decision::Pass) => &[Probe::Empty, Probe::Truncated, Probe::Missing, Probe::Seed],
        Some(_) => &[Probe::Seed],
        None => &[],
    };
    let (case, mut checks) = (case.unhurried(), Vec::new());
    for &probe in probes {
        let started = Instant::now();
        let found = match (probe, submission(&case, &runner.marked(&case))) {
            (Probe::Seed, _) => reseed(runner, &case, run)?,
            (_, Ok(field)) => spoil(runner, &case, field, probe)?,
            (_, Err(why)) => Found::Obstacle(why),
        };
        let allowed = case.probing.allow.contains(&probe);
        let (status, message) = match found {
            Found::Nothing => (Status::Ok, String::new()),
            Found::Hole(what) if allowed => (Status::Allowed, what),
            Found::Hole(what) => {
                let advice =
                    format!("if that is right, give the case `probes.allow = [\"{probe}\"]`");
                (Status::Failed, format!("{what}\n{advice}"))
            }
            Found::Obstacle(why) if !allowed => (Status::Failed, why),
            Found::Obstacle(why) | Found::Inapplicable(why) => (Status::Skipped, why),
        };
        let check = Check::new(&case.name, status, message, started);
        checks.push(Check { probe: Some(probe), ..check });
    }
    Ok(checks)
}

/// The field that holds what is judged.
fn submission<'c>(case: &'c Case, marked: &[String]) -> Result<&'c str, String> {
    let fields: Vec<&str> =
        case.files.keys().chain(case.input.keys()).map(String::as_str).collect();
    let found = match &case.probing.submission {
        Some(named) => fields.iter().find(|field| *field == named),
        None => (fields.iter().find(|field| marked.iter().any(|mark| mark == *field)))
            .or(SUBMISSION.iter().find(|usual| fields.contains(usual)))
            .or(fields.first().filter(|_| case.files.len() == 1 || fields.len() == 1)),
    };
    found.copied().ok_or_else(|| {
        let named = case.probing.submission.as_ref().map(|named| format!(", as it has no {named}"));
        format!(
            "cannot tell which field is the submission{}; set `probes.submission` to one of: {}",
            named.unwrap_or_default(),
            fields.join(", ")
        )
    })
}

fn spoil(runner: &Runner, case: &Case, field: &str, probe: Probe) -> Result<Found> {
    let mut result = Found::Inapplicable(format!("{field} has no {probe} form"));
    for &(damage, words) in probe.damages() {
        let scratch = runner.scratch()?;
        let spoilt = match damaged(case, field, damage, scratch.path()) {
            Ok(Some(spoilt)) => spoilt,
            Ok(None) => continue,
            Err(why) => return Ok(Found::Obstacle(format!("cannot copy {field}: {why}"))),
        };
        match runner.run(&spoilt)? {
            Ok(run) if run.record.result.verdict == Some(Decision::Pass) => {
                return Ok(Found::Hole(format!("with {field} {words}, it gives {}", ending(&run))));
            }
            _ => result = Found::Nothing,
        }
    }
    Ok(result)
}

fn reseed(runner: &Runner, case: &Case, run: &Run) -> Result<Found> {
    let (own, mut result) = (&run.record.result, Found::Inapplicable("`seeds` is 0".to_owned()));
    for step in 1..=case.probing.seeds {
        let seed = case.seed.wrapping_add(step.into());
        let other = runner.run(&Case { seed, ..case.clone() })?.map_err(Error::Host)?;
        if other.record.result.verdict != own.verdict {
            let (first, second) = (ending(run), ending(&other));
            let message = format!("seed {} gives {first}\nseed {seed} gives {second}", case.seed);
            return Ok(Found::Hole(message));
        }
        result = Found::Nothing;
        // Each draw puts the seed in the transcript, so this run drew nothing.
        if other.record.result.transcript == own.transcript && run.record.observed.calls.is_empty()
        {
            break;
        }
    }
    Ok(result)
}

/// The case with that done to a field, unless it does not apply or changes nothing.
fn damaged(case: &Case, field: &str, damage: Damage, scratch: &Path) -> io::Result<Option<Case>> {
    let mut case = case.clone();
    let changed = match (damage, case.files.get_mut(field), case.input.get_mut(field)) {
        (Damage::Omitted, ..) => {
            case.files.remove(field).is_some() | case.input.remove(field).is_some()
        }
        (_, Some(files), _) => damage_files(files, damage, scratch)?,
        (Damage::Cut(cut), _, Some(Json::String(text))) => cut_text(text, cut),
        (Damage::Cleared, _, Some(Json::Array(items))) => !std::mem::take(items).is_empty(),
        (Damage::Cleared, _, Some(Json::Object(members))) => !std::mem::take(members).is_empty(),
        (Damage::Shortened, _, Some(Json::Array(items))) => {
            items.len() > 1 && items.pop().is_some()
        }
        (Damage::Shortened, _, Some(Json::Object(members))) => {
            members.len() > 1 && members.pop_last().is_some()
        }
        _ => false,
    };
    Ok(changed.then_some(case))
}

fn cut_text(text: &mut String, cut: Cut) -> bool {
    cut(text.as_bytes()).map(|length| text.truncate(length)).is_some()
}

fn damage_files(files: &mut Files, damage: Damage, scratch: &Path) -> io::Result<bool> {
    match damage {
        Damage::Cleared if files.listed => return Ok(!std::mem::take(&mut files.each).is_empty()),
        Damage::Shortened => return Ok(files.each.len() > 1 && files.each.pop().is_some()),
        _ => {}
    }
    let (mut changed, mut room) = (false, MAX_COPIED);
    for (index, File { content, .. }) in files.each.iter_mut().enumerate() {
        let copy = scratch.join(index.to_string());
        changed |= match (damage, &mut *content) {
            (Damage::Cut(cut), Content::Text(text)) => cut_text(text, cut),
            (Damage::Cut(cut), Content::Host(path)) => {
                let original = std::mem::replace(path, copy);
                copy_cut(&original, path, cut, &mut room, 0)
                    .map_err(|error| io::Error::other(format!("{}: {error}", original.display())))?
            }
            (Damage::Cleared, Content::Host(path)) if path.is_dir() => {
                fs::create_dir(&copy)?;
                fs::read_dir(std::mem::replace(path, copy))?.next().is_some()
            }
            (Damage::Unmounted, _) => {
                *content = Content::Absent;
                true
            }
            _ => false,
        };
    }
    Ok(changed)
}

/// Copies a file, or each file of a folder, cut short. Returns whether any was.
fn copy_cut(from: &Path, to: &Path, cut: Cut, room: &mut u64, depth: usize) -> io::Result<bool> {
    if from.is_file() {
        *room = (room.checked_sub(from.metadata()?.len())).ok_or_else(|| {
            io::Error::other(format!("it is larger than the limit of {}", Size(MAX_COPIED)))
        })?;
        let bytes = fs::read(from)?;
        let length = cut(&bytes);
        fs::write(to, &bytes[..length.unwrap_or(bytes.len())])?;
        return Ok(length.is_some());
    }
    if depth >= MAX_DEPTH {
        return Err(io::Error::other(format!(
            "its folders are deeper than the limit of {MAX_DEPTH}"
        )));
    }
    fs::create_dir(to)?;
    let mut changed = false;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, copy) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_symlink() {
            sys::symlink(fs::read_link(entry.path())?, copy)?;
        } else if kind.is_file() || kind.is_dir() {
            changed |= copy_cut(&entry.path(), &copy, cut, room, depth + 1)?;
        }
    }
    Ok(changed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_takes_more_than_white_space_and_splits_no_character() {
        let after = |text: &str, cut| {
            let mut text = text.to_owned();
            cut_text(&mut text, cut).then_some(text)
        };
        assert_eq!(after("a\r\nb\r\n\r\n", before_last_line).unwrap(), "a\r\n");
        assert_eq!(after("one line\n", before_last_line), None);
        assert_eq!(after("ééé\n\n\n\n\n\n", in_half).unwrap(), "é");
        assert_eq!(after("7\n", in_half), None);
        assert_eq!(after(" \n", to_nothing), None);
    }
}
