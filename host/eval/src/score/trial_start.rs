//! What a trial starts from, and what its generator and checks are given.

use std::collections::BTreeMap;
use std::sync::Arc;

use fumehood_record::Lookup;
use fumehood_record::{Access, Answer, BlobRef, Change, Grant, Kind, Outcome, Record, json};
use fumehood_runtime::Mount;
use fumehood_runtime::Result;
use fumehood_runtime::files::{Item, Snapshot};

use super::Case;
use crate::documents::{Generated, Pinned, encode, forged, read};
use crate::package::escape;

const MESSAGE: &str = "/message";
/// The most that a generator may add to the instruction, in bytes.
const MAX_ADDED: u64 = 1 << 20;

/// A trial before its agent starts.
pub(crate) struct TrialStart {
    pub(crate) first: Arc<Snapshot>,
    /// Empty if it is withheld.
    pub(crate) hidden: Arc<Snapshot>,
    pub(crate) prompt: String,
    /// The generator's run, unless there is none or it is withheld.
    pub(crate) generator: Option<Record>,
}

/// All that a check can see.
pub(crate) struct CheckInputs<'s> {
    pub(crate) trial_start: &'s TrialStart,
    pub(crate) workspace: &'s Arc<Snapshot>,
    pub(crate) message: &'s str,
    pub(crate) seed: u64,
}

impl Case<'_> {
    /// The start as the package sets it, which is what a generator sees.
    pub(crate) fn bare_start(&self) -> Result<TrialStart> {
        let hidden = self.key.map(|key| read(self.source, key.hidden)).transpose()?;
        Ok(TrialStart {
            first: Arc::new(read(self.source, self.task.inputs)?),
            hidden: Arc::new(hidden.unwrap_or_default()),
            prompt: self.prompt(""),
            generator: None,
        })
    }

    pub(crate) fn trial_start(&self, generated: Option<&Generated>) -> Result<TrialStart> {
        let bare = self.bare_start()?;
        match (generated, self.key.map(|key| &key.generator)) {
            (None, None | Some(None)) => Ok(bare),
            (Some(generated), None) => {
                let first = Arc::new(read(self.source, generated.inputs)?);
                Ok(TrialStart { first, prompt: self.prompt(&generated.instruction), ..bare })
            }
            (Some(generated), Some(Some(pinned))) => {
                let run = generated.run.ok_or_else(|| forged("its generator has no run"))?;
                let record = self.source.record(run)?;
                let misfit = bare.check_inputs(self.seed()).misfit(pinned, &record);
                misfit.map_or(Ok(()), |why| Err(forged(format!("its generator's run {why}"))))?;
                let (first, added) = self.generated_by(&bare, &record)?;
                if (BlobRef::of(&encode(&first)), &added)
                    != (generated.inputs, &generated.instruction)
                {
                    return Err(forged("it does not start from what its generator made"));
                }
                let hidden = Arc::new(overlaid(&bare.hidden, &record, "/out/hidden/")?);
                let (first, prompt) = (Arc::new(first), self.prompt(&added));
                Ok(TrialStart { first, hidden, prompt, generator: Some(record) })
            }
            _ => Err(forged("it and its task disagree on whether there is a generator")),
        }
    }

    /// The first workspace that a generator's run makes, and what it adds to the instruction.
    pub(crate) fn generated_by(
        &self,
        bare: &TrialStart,
        record: &Record,
    ) -> Result<(Snapshot, String)> {
        let added = record.result.changes.get("/out/instruction.md").and_then(Change::content);
        if added.is_some_and(|added| added.size > MAX_ADDED) {
            let message =
                format!("the generator of {} wrote an instruction of over 1MiB", self.task.id);
            return Err(crate::refuse(message, "put bulk data in /out/inputs"));
        }
        let added = self.source.text(added)?.trim().to_owned();
        Ok((overlaid(&bare.first, record, "/out/inputs/")?, added))
    }

    fn prompt(&self, added: &str) -> String {
        let gap = if added.is_empty() { "" } else { "\n\n" };
        format!("{}{gap}{added}{}", self.task.instruction, self.task.conditions.formats)
    }
}

/// A tree, under what a generator left below a guest path.
pub(super) fn overlaid(base: &Snapshot, generator: &Record, prefix: &str) -> Result<Snapshot> {
    let mut tree = base.clone();
    let changes = generator.result.changes.iter();
    for (path, change) in changes.filter(|_| generator.result.outcome == Outcome::Ok) {
        let item = match change {
            Change::File { content, .. }
                if generator.result.executable.get(path) == Some(&true) =>
            {
                Item::Executable(*content)
            }
            Change::File { content, .. } => Item::File(*content),
            Change::Dir => Item::Dir,
            Change::Symlink(target) => Item::Symlink(target.clone()),
            Change::Removed => continue,
        };
        path.strip_prefix(prefix).map(|path| tree.insert(path, item)).transpose()?;
    }
    Ok(tree)
}

impl TrialStart {
    /// What there is to see before the agent has done anything.
    pub(crate) fn check_inputs(&self, seed: u64) -> CheckInputs<'_> {
        CheckInputs { trial_start: self, workspace: &self.first, message: "", seed }
    }
}

impl CheckInputs<'_> {
    fn folders(&self) -> [(&'static str, &Arc<Snapshot>); 3] {
        let TrialStart { first, hidden, .. } = self.trial_start;
        [("/workspace", self.workspace), ("/original", first), ("/hidden", hidden)]
    }

    pub(crate) fn mounts(&self) -> Vec<Mount> {
        let folders = self
            .folders()
            .map(|(path, tree)| Mount::of(Arc::clone(tree) as _, path, Access::ReadOnly));
        folders.into_iter().chain([Mount::file(MESSAGE, self.message)]).collect()
    }

    pub(crate) fn input(&self, pinned: &Pinned) -> String {
        pinned.input.join(&escape(self.message))
    }

    /// How a run differs from the one that this call gives here. None if it is that run.
    pub(crate) fn misfit(&self, pinned: &Pinned, record: &Record) -> Option<String> {
        let (request, observed) = (&record.request, &record.observed);
        let grant = |path: &str, access, kind| (path.to_owned(), Grant { access, kind });
        let mounts: BTreeMap<_, _> = (self.folders().iter())
            .map(|(path, _)| grant(path, Access::ReadOnly, Kind::Dir))
            .chain([grant(MESSAGE, Access::ReadOnly, Kind::File)])
            .chain(["/out", "/tmp"].map(|path| grant(path, Access::Scratch, Kind::Dir)))
            .collect();
        // A stranger's key may repeat the message any number of times, so sizes are compared first.
        let least = pinned.input.len().saturating_sub(1).saturating_mul(self.message.len());
        let may_fit = request.input.is_some_and(|input| input.size >= least as u64);
        let input = may_fit.then(|| json::canonical(&self.input(pinned)).ok()).flatten();
        let message = BlobRef::of(self.message.as_bytes());
        let told_of_message = [
            observed.lookups.get(MESSAGE).is_none_or(|told| *told == Lookup::File(message.size)),
            observed.files.get(MESSAGE).is_none_or(|told| *told == Answer::Found(message)),
        ];
        let same = [
            ("guest", request.guest.digest == pinned.guest),
            ("tool", request.tool.as_ref() == Some(&pinned.tool)),
            ("input", may_fit && request.input == input.map(|input| BlobRef::of(input.as_bytes()))),
            ("seed", request.seed == self.seed),
            ("toolbox", request.toolbox == pinned.callees),
            ("memory limit", request.limits.memory == pinned.memory),
            ("set of grants", request.mounts == mounts && request.env.is_empty()),
            ("set of origins", request.http.is_empty() == pinned.http.is_empty()),
            ("final message", told_of_message == [true; 2]),
        ];
        let other =
            same.iter().find(|(_, same)| !same).map(|(what, _)| format!("has another {what}"));
        other.or_else(|| {
            let mut folders = self.folders().into_iter();
            let path = folders.find_map(|(mount, tree)| tree.contradicted_by(record, mount))?;
            Some(format!("saw another {path}"))
        })
    }
}
