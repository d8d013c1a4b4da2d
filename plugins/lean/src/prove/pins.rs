//! Decides which of a submission's primitives and axioms are what their names claim.

use std::io;

use fumehood_sdk::fs;

use super::compare::Comparer;
use crate::export::{Export, Store};
use crate::fault::Objection;
use crate::name::Name;

/// Lean 4.33.0's primitives, and all that they depend on.
const STANDARD: &[u8] = include_bytes!("primitives.ndjson.gz");

#[derive(Default)]
pub(super) struct Pins {
    /// The submission's constants that are the same as trusted ones.
    pub(super) trusted: Vec<Name>,
    /// Those that differ from the challenge's.
    pub(super) forged: Vec<(Name, Objection)>,
    /// The primitives that the challenge lacks, and that are not Lean 4.33.0's. They may be another
    /// version's, so they are no offence, but they mean only what their definitions say.
    pub(super) unknown: Vec<Name>,
}

/// The primitives with a built-in meaning that only the submission has.
fn unvouched(challenge: &Export, submission: &Export) -> impl Iterator<Item = Name> {
    let primitives = Name::ARITHMETIC.into_iter().chain(Name::TEXT);
    primitives.filter(|&name| challenge.find(name).is_none() && submission.find(name).is_some())
}

/// Reads the standard primitives, unless the challenge has all that are needed.
pub(super) fn standard(
    store: &mut Store,
    challenge: &Export,
    submission: &Export,
) -> io::Result<Export> {
    match unvouched(challenge, submission).next() {
        Some(_) => store.read(&*fs::decompress(STANDARD.to_vec(), u64::MAX)?),
        None => Ok(Export::default()),
    }
}

impl Pins {
    /// `axioms` are the allowed ones, each with the export that states it.
    pub(super) fn new(
        comparer: &mut Comparer,
        [challenge, standard, submission]: [&Export; 3],
        axioms: &[(Name, &Export)],
    ) -> Self {
        let mut pins = Self::default();
        let special = Name::ARITHMETIC.into_iter().chain(Name::TEXT).chain(Name::OTHER_SPECIAL);
        for (name, source) in special.map(|name| (name, challenge)).chain(axioms.iter().copied()) {
            if source.find(name).and(submission.find(name)).is_some() {
                match comparer.pinned(source, name) {
                    Some(objection) => pins.forged.push((name, objection)),
                    None => pins.trusted.push(name),
                }
            }
        }
        for name in unvouched(challenge, submission) {
            match standard.find(name).is_some() && comparer.pinned(standard, name).is_none() {
                true => pins.trusted.push(name),
                false => pins.unknown.push(name),
            }
        }
        pins
    }
}
