//! Reads runs from a store or a bundle into the timeline that `show --html` draws.

use std::collections::{HashMap, hash_map};
use std::time::{Duration, Instant};

use fumehood_record::units::{Count, Size};
use fumehood_record::{
    Answer, BlobRef, Change, Decision, HttpAnswer, Outcome, Record, RunId, Source, json,
};
use fumehood_report::text::{clip, clip_middle};
use fumehood_report::timeline::{self, Diff, Entry, Timeline};
use fumehood_runtime::{Guest, Result, Run, Variables};

use crate::{HIDDEN_LABEL, Place};

/// How many runs a page lists.
const MOST_RUNS: usize = 10_000;
/// How many bytes of texts and diffs a page holds.
const ROOM: usize = 32 << 20;
/// How many bytes of runs' texts and files are read for one page.
const MOST_READ: u64 = 1 << 30;
/// How many items of one kind are listed for a run.
const MOST_ITEMS: usize = 200;
/// The most characters of one text.
const LONGEST: usize = 24_000;
/// A larger file is given by its size alone.
const MAX_COMPARED: u64 = 4 << 20;
/// The time to look for the shortest diffs. Past it they are only longer.
const DIFF_TIME: Duration = Duration::from_secs(10);

/// Some runs to show.
pub struct Shown<'a> {
    /// Where they are read from.
    pub source: &'a dyn Source,
    /// The outermost ones.
    pub runs: &'a [RunId],
    /// The name of their workspace, if they are one's calls in the store.
    pub workspace: Option<&'a str>,
    /// Where they are, for the commands that replay them.
    pub place: Place,
    /// Whether to show the runs that may hold a task's hidden files or answers.
    pub include_hidden: bool,
    /// The variables that say where the installed guests are.
    pub variables: &'a Variables,
}

/// A run that is yet to be shown.
struct Waiting {
    id: RunId,
    depth: usize,
    /// When its caller started, if it has one.
    called_after_us: Option<u64>,
}

/// Reads one run after another, and keeps count of what that has taken.
struct Reader<'a> {
    source: &'a dyn Source,
    variables: &'a Variables,
    /// What each guest is known as here.
    guests: HashMap<BlobRef, Option<String>>,
    deadline: Instant,
    bytes_read: u64,
    bytes_kept: usize,
}

impl Shown<'_> {
    /// Each run and all that it called, as far as a page has room.
    pub fn timeline(&self) -> Result<Timeline> {
        let mut timeline = self.heading();
        let mut reader = Reader {
            source: self.source,
            variables: self.variables,
            guests: HashMap::new(),
            deadline: Instant::now() + DIFF_TIME,
            bytes_read: 0,
            bytes_kept: 0,
        };
        let outermost = self.in_order()?.into_iter().rev();
        let mut waiting: Vec<Waiting> =
            outermost.map(|id| Waiting { id, depth: 0, called_after_us: None }).collect();
        while let Some(Waiting { id, depth, called_after_us }) = waiting.pop() {
            if timeline.entries.len() == MOST_RUNS || reader.is_full() {
                timeline.warnings.push(format!(
                    "The page is full, so it ends before run {id:.12}. `fumehood show` lists the rest."
                ));
                break;
            }
            let mut run = Run::load(self.source, id)?;
            let receipts = self.source.receipts(id)?;
            // Another caller may have executed the same run at another time.
            let later = receipts
                .iter()
                .filter(|one| called_after_us.is_some_and(|start| one.started_us >= start));
            if let Some(own) = later.min_by_key(|one| one.started_us) {
                run.receipt = own.clone();
            }
            let mut entry = Entry { depth, ..reader.outline(&run)? };
            entry.withheld = !self.include_hidden
                && receipts.iter().any(|receipt| receipt.labels.contains_key(HIDDEN_LABEL));
            if !entry.withheld {
                reader.fill(&mut entry, &run)?;
                let children: Vec<RunId> = run.record.children().take(MOST_RUNS).collect();
                let called_after_us = Some(run.receipt.started_us);
                let child = |id| Waiting { id, depth: depth + 1, called_after_us };
                waiting.extend(children.into_iter().rev().map(child));
            }
            timeline.entries.push(entry);
        }
        Ok(timeline)
    }

    /// The outermost runs, oldest first. A bundle lists them as its sender named them.
    fn in_order(&self) -> Result<Vec<RunId>> {
        if self.place.bundle.is_none() {
            return Ok(self.runs.to_vec());
        }
        let dated = self.runs.iter().map(|run| Ok((self.source.receipt(*run)?.started_us, *run)));
        let mut dated = dated.collect::<Result<Vec<_>>>()?;
        dated.sort_by_key(|(started, _)| *started);
        Ok(dated.into_iter().map(|(_, run)| run).collect())
    }

    fn heading(&self) -> Timeline {
        let first = self.runs.first().map(RunId::to_string).unwrap_or_default();
        let (kind, name) = match (&self.place.bundle, self.workspace) {
            (Some(bundle), _) => ("Bundle", bundle.clone()),
            (None, Some(workspace)) => ("Workspace", workspace.to_owned()),
            (None, None) => ("Run", format!("{first:.12}")),
        };
        Timeline {
            kind,
            name,
            program: self.place.program_for_a_run(),
            commands: vec![self.place.replay(self.workspace.unwrap_or(&first))],
            ..Timeline::default()
        }
    }
}

impl Reader<'_> {
    fn is_full(&self) -> bool {
        self.bytes_kept > ROOM || self.bytes_read > MOST_READ
    }

    /// What may be said of any run, even one whose task hides it.
    fn outline(&mut self, run: &Run) -> Result<Entry> {
        let Record { request, result, .. } = &run.record;
        let known_as = match self.guests.entry(request.guest) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(place) => {
                place.insert(Guest::known_as(request.guest, self.variables)?)
            }
        };
        // The name in the receipt is only the sender's word, so the digest decides.
        let (guest, standing) = match known_as {
            Some(name) => (name.clone(), format!("your {name}")),
            None => (format!("\"{}\"", clip(&run.receipt.guest, 80)), "not known here".to_owned()),
        };
        let verdict = result.verdict.filter(|_| result.outcome == Outcome::Ok);
        let texts = [request.input, result.output, result.stdout, result.stderr, result.message];
        self.bytes_read += texts.iter().flatten().map(|blob| blob.size).sum::<u64>();
        let used = format!(
            "{} of fuel, {} of memory",
            Count(run.receipt.fuel),
            Size(run.receipt.peak_memory)
        );
        Ok(Entry {
            run: run.id.to_string(),
            name: request
                .tool
                .as_ref()
                .map_or(guest.clone(), |tool| format!("{guest} {}", clip(tool, 80))),
            result: verdict.map_or(result.outcome.code(), Decision::code),
            started: crate::time(run.receipt.started_us),
            seconds: run.receipt.wall_us as f64 / 1e6,
            facts: vec![
                ["Guest".into(), format!("{} ({standing})", request.guest.digest)],
                ["Used".into(), used],
            ],
            ..Entry::default()
        })
    }

    fn fill(&mut self, entry: &mut Entry, run: &Run) -> Result<()> {
        let Record { request, observed, result } = &run.record;
        entry.summary =
            clip_middle(&run.error().or_else(|| run.summary()).unwrap_or_default(), LONGEST);
        self.bytes_kept += entry.summary.len();
        let arguments = request.args.iter().map(|argument| ["argument".into(), argument.clone()]);
        let variables = request.env.iter().map(|(name, value)| [format!("${name}"), value.clone()]);
        let asked = fields(run.input.as_deref()).into_iter().chain(arguments).chain(variables);
        let streams = [("stdout", &run.stdout), ("stderr", &run.stderr)].into_iter();
        let streams = streams.filter(|(_, text)| !text.is_empty());
        let gave = fields(run.output.as_deref())
            .into_iter()
            .chain(streams.map(|(name, text)| [name.into(), text.clone()]));
        let stdin = observed.stdin.map(|stdin| ["stdin".into(), Size(stdin.size).to_string()]);
        let files = observed.files.iter().map(|(path, file)| match file {
            Answer::Found(content) => [path.clone(), Size(content.size).to_string()],
            Answer::Unreadable => [path.clone(), "unreadable".into()],
            Answer::TooLarge => [path.clone(), "too large".into()],
        });
        let sent = observed.exchanges.iter().map(|exchange| {
            let status = match &exchange.answer {
                HttpAnswer::Response(response) => response.status.to_string(),
                _ => "no response".to_owned(),
            };
            [format!("{} {}", exchange.method, exchange.url), status]
        });
        let denied = run.denied().into_iter().map(|denied| [denied.message, denied.hint]);
        let mounts = (request.mounts.iter())
            .map(|(path, grant)| ["Mount".into(), format!("{path} ({})", grant.access)]);
        let origins = (request.http.iter())
            .map(|(origin, methods)| ["Network".into(), format!("{} {origin}", methods.join(" "))]);
        let left_out = &mut entry.left_out;
        entry.asked = self.list("asked", asked, left_out);
        entry.gave = self.list("gave", gave, left_out);
        entry.read = self.list("read", stdin.into_iter().chain(files), left_out);
        entry.sent = self.list("sent", sent, left_out);
        entry.denied = self.list("denied", denied, left_out);
        entry.facts.extend(self.list("facts", mounts.chain(origins), left_out));
        for (path, change) in result.changes.iter().take(MOST_ITEMS) {
            entry.changed.push(self.change(&run.record, path, change)?);
        }
        left_out.extend(
            (result.changes.len() > MOST_ITEMS)
                .then(|| ("changed", result.changes.len() - MOST_ITEMS)),
        );
        entry.dropped = !matches!(result.outcome, Outcome::Ok | Outcome::Error);
        Ok(())
    }

    /// The first items of a list, each cut to length. How many more there are is added to `left_out`.
    fn list(
        &mut self,
        name: &'static str,
        mut items: impl Iterator<Item = [String; 2]>,
        left_out: &mut Vec<(&'static str, usize)>,
    ) -> Vec<[String; 2]> {
        let first = items.by_ref().take(MOST_ITEMS);
        let kept: Vec<_> = first.map(|item| item.map(|text| clip_middle(&text, LONGEST))).collect();
        self.bytes_kept += kept.iter().flatten().map(String::len).sum::<usize>();
        left_out.extend(Some((name, items.count())).filter(|(_, more)| *more > 0));
        kept
    }

    /// A change against the version that the run found. A record holds that for all that it replaces.
    fn change(&mut self, record: &Record, path: &str, change: &Change) -> Result<timeline::Change> {
        let found = |path: &str| record.observed.files.get(path).and_then(Answer::found).copied();
        let (mut kind, before) = match (change, found(path)) {
            (Change::File { from: Some(from), .. }, None) => {
                let is_moved = record.result.changes.get(from) == Some(&Change::Removed);
                let verb = if is_moved { "moved" } else { "linked" };
                (format!("{verb} from {}", clip(from, 1000)), found(from))
            }
            (Change::File { .. }, None) => ("new".into(), None),
            (Change::File { .. }, before) => ("changed".into(), before),
            (Change::Removed, before) => ("removed".into(), before),
            (Change::Dir, _) => ("new folder".into(), None),
            (Change::Symlink(target), _) => (format!("link to {}", clip(target, 1000)), None),
        };
        let after = change.content();
        let mut diff = None;
        if let Some(last) = after.or(before) {
            match self.text(before)?.zip(self.text(after)?) {
                Some((before, after)) => diff = Some(Diff::new(&before, &after, self.deadline)),
                None => kind += &format!(" ({}, not shown)", Size(last.size)),
            }
        }
        self.bytes_kept += path.len() + diff.as_ref().map_or(0, Diff::size);
        Ok(timeline::Change { path: path.to_owned(), kind, diff })
    }

    /// A file's text, which is empty if there is no file. None if it is too large or is not text.
    fn text(&mut self, file: Option<BlobRef>) -> Result<Option<String>> {
        let Some(file) = file else { return Ok(Some(String::new())) };
        if file.size > MAX_COMPARED || self.is_full() {
            return Ok(None);
        }
        self.bytes_read += file.size;
        let text = String::from_utf8(self.source.blob(file)?.to_vec()?).ok();
        Ok(text.filter(|text| !text.contains('\0')))
    }
}

/// The members of a tool's input or result, with texts unquoted. Any other JSON is one `value`.
fn fields(object: Option<&str>) -> Vec<[String; 2]> {
    let plain = |value: &str| serde_json::from_str(value).unwrap_or_else(|_| value.to_owned());
    match object {
        None => Vec::new(),
        Some(value) if !value.starts_with('{') => vec![["value".into(), plain(value)]],
        Some(object) => {
            json::members(object).into_iter().map(|(name, value)| [name, plain(value)]).collect()
        }
    }
}
