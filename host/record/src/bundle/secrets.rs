//! Searching all that a bundle would hold for private keys and tokens.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Bundle;
use crate::secret::{find_secret, find_secret_in};
use crate::{BlobRef, Collection, Error, Omission, Record, Result, RunId, Source};

/// How many places a refusal names.
const NAMED: usize = 5;

impl Bundle {
    /// Fails if a bundle of these runs and collections would hold a private key or a token. `files`
    /// has the paths of files that the collections hold.
    pub(super) fn refuse_secrets<'a>(
        source: &dyn Source,
        runs: &[RunId],
        collections: &[Collection],
        files: impl IntoIterator<Item = (&'a str, BlobRef)>,
        omissions: &[Omission],
    ) -> Result<()> {
        let mut search = Search::default();
        for (path, content) in files {
            search.name_file(path, content);
        }
        for run in super::write::members(source, runs, collections)? {
            search.add_run(run, &source.record(run)?);
            search.look_at(&source.receipts(run)?, || format!("a receipt of run {run:.12}"));
        }
        for collection in collections {
            for document in &collection.documents {
                search.name_part(document.content, || format!("a document of {}", collection.name));
            }
        }
        for left_out in omissions.iter().flat_map(|omission| &omission.blobs) {
            search.files.remove(left_out);
            search.parts.remove(left_out);
        }
        search.finish(source)
    }
}

/// The blobs that are still to be searched, and what has been found outside them.
#[derive(Default)]
struct Search {
    /// Each file's paths. They are named first, since the rest mostly repeats what they hold.
    files: BTreeMap<BlobRef, BTreeSet<String>>,
    /// Every blob, with the first place where it was met.
    parts: BTreeMap<BlobRef, String>,
    found: Vec<String>,
}

impl Search {
    fn name_file(&mut self, path: &str, content: BlobRef) {
        self.files.entry(content).or_default().insert(format!("{path:.300}"));
    }

    fn name_part(&mut self, content: BlobRef, place: impl FnOnce() -> String) {
        self.parts.entry(content).or_insert_with(place);
    }

    fn look_at(&mut self, value: &impl Serialize, place: impl FnOnce() -> String) {
        let json = serde_json::to_vec(value).expect("records are plain data");
        self.found.extend(find_secret(&json).map(|kind| format!("{kind} in {}", place())));
    }

    fn add_run(&mut self, run: RunId, record: &Record) {
        let Record { observed, request, result } = record;
        let read = observed.files.iter().map(|(path, file)| (path, file.found().copied()));
        let written = result.changes.iter().map(|(path, change)| (path, change.content()));
        for (path, content) in read.chain(written) {
            content.into_iter().for_each(|content| self.name_file(path, content));
        }
        let exchanged = observed.exchanges.iter().flat_map(|exchange| exchange.blobs());
        let parts = [
            ("the guest", Some(request.guest)),
            ("the input", request.input),
            ("the stdin", observed.stdin),
            ("the output", result.output),
            ("the stdout", result.stdout),
            ("the stderr", result.stderr),
            ("the error", result.message),
        ];
        let parts = parts.into_iter().filter_map(|(part, content)| Some((part, content?)));
        let parts = parts.chain(exchanged.map(|body| ("an HTTP body", body)));
        for (part, content) in parts.chain(record.blobs().map(|blob| ("a part", blob))) {
            self.name_part(content, || format!("{part} of run {run:.12}"));
        }

        let before = self.found.len();
        self.look_at(&request.args, || format!("the arguments of run {run:.12}"));
        for variable in &request.env {
            self.look_at(&variable, || format!("the variable {:.80} of run {run:.12}", variable.0));
        }
        self.look_at(&observed.exchanges, || format!("a URL or a header of run {run:.12}"));
        if self.found.len() == before {
            self.look_at(record, || format!("a path or a link of run {run:.12}"));
        }
    }

    fn finish(mut self, source: &dyn Source) -> Result<()> {
        let mut places = BTreeSet::new();
        for (content, paths) in &self.files {
            self.parts.remove(content);
            if let Some(kind) = find_secret_in(&source.blob(*content)?)? {
                places.extend(paths.iter().map(|path| format!("{kind} in {path}")));
            }
        }
        let mut places = Vec::from_iter(places);
        places.append(&mut self.found);
        for (content, place) in &self.parts {
            let kind = find_secret_in(&source.blob(*content)?)?;
            places.extend(kind.map(|kind| format!("{kind} in {place}")));
        }
        if places.is_empty() {
            return Ok(());
        }
        let more = places.len().saturating_sub(NAMED);
        places.truncate(NAMED);
        places.extend((more > 0).then(|| format!("and {more} more")));
        Err(Error::Secrets(places.join(", ")))
    }
}
