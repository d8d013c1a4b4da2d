//! The `prove` tool: a submission against a challenge.

mod compare;
mod pins;
mod report;
mod trace;

use std::io;

use fumehood_sdk::{Decision, Finding, Result, Verdict, anyhow, bail, ensure, fs};

use self::compare::Comparer;
use self::pins::Pins;
use self::report::Report;
use self::trace::{Reach, Tracer};
use crate::Prove;
use crate::export::{Constant, Export, Kind, Store};
use crate::fault::Objection;
use crate::kernel::{self, Outcome};
use crate::name::Name;
use crate::terms::MaxTerms;

/// Lean's three standard axioms and what their types mention, for a challenge that lacks them.
const STANDARD: &[u8] = include_bytes!("standard.ndjson");

pub(crate) fn run(input: &Prove) -> Result<Verdict> {
    let most = MaxTerms::new(input.max_terms)?;
    let mut store = Store::default();
    let challenge = store.read_file(&input.challenge)?;
    if let Some(doubt) = check_challenge(&store, &challenge, most)? {
        let verdict = Verdict::undecided(format!("the challenge: {}", doubt.located()));
        return Ok(verdict.finding(doubt.finding(&input.challenge)));
    }
    let standard = store.read(STANDARD)?;
    let goals = goals(&store, &challenge, input.goals.as_deref())?;
    let allowed = allowed_axioms(&store, [&challenge, &standard], input.allowed_axioms.as_deref())?;
    let submission = store.read_file(&input.submission)?;
    let primitives = pins::standard(&mut store, &challenge, &submission)?;

    let mut comparer = Comparer::new(&store, &submission, most);
    let Pins { trusted, forged, unknown } =
        Pins::new(&mut comparer, [&challenge, &primitives, &submission], &allowed);
    let outcomes = kernel::check(&store, &submission, most, &|name| trusted.contains(&name));

    let allowed = allowed.iter().map(|&(name, _)| name).collect();
    let tracer = Tracer::new(&store);
    let (store, challenge, submission) = (&store, &challenge, &submission);
    let report =
        Report { store, challenge, submission, outcomes, forged, allowed, comparer, tracer };
    let mut verdict = report.verdict(&goals, &input.submission, hash(&input.challenge)?);
    if verdict.verdict != Decision::Pass && !unknown.is_empty() {
        let names: Vec<_> = unknown.iter().map(|&name| store.names.show(name)).collect();
        verdict.findings.push(Finding::new(format!(
            "these primitives are neither the challenge's nor Lean 4.33.0's, so they had no \
             built-in meaning: {}; if they are genuine, export them with the challenge",
            names.join(", ")
        )));
    }
    Ok(verdict)
}

/// A wrong challenge is the asker's error, and must not count against a submission. Returns why the
/// challenge cannot be read to its end, if that is our own limit.
fn check_challenge<'a>(
    store: &Store,
    challenge: &'a Export,
    most: MaxTerms,
) -> Result<Option<&'a Objection>> {
    match &challenge.stop {
        Some(stop) if stop.undecided => return Ok(Some(stop)),
        Some(stop) => bail!("the challenge is malformed: {}", stop.located()),
        None => {}
    }
    for outcome in kernel::check(store, challenge, most, &|_| true) {
        if let Outcome::Refused(objection @ Objection { undecided: false, .. }) = outcome {
            bail!("the challenge does not type-check: {}", objection.located());
        }
    }
    Ok(None)
}

fn goals<'a>(
    store: &Store,
    challenge: &'a Export,
    asked: Option<&[String]>,
) -> Result<Vec<&'a Constant>> {
    let Some(asked) = asked else {
        let mut tracer = Tracer::new(store);
        let is_open = |constant: &&Constant| {
            matches!(constant.kind, Kind::Theorem(_))
                && tracer.reach(challenge, constant, Reach::Direct).contains(&Name::SORRY)
        };
        let goals: Vec<_> = challenge.constants.iter().filter(is_open).collect();
        ensure!(!goals.is_empty(), "no theorem of the challenge has a `sorry`; name the `goals`");
        return Ok(goals);
    };
    ensure!(!asked.is_empty(), "`goals` is empty; name at least one theorem");
    let mut goals: Vec<&Constant> = Vec::new();
    for written in asked {
        let Some(goal) = store.names.find(written).and_then(|name| challenge.find(name)) else {
            bail!(
                "the goal {written:?} is not in the challenge; give its full name, and export it"
            );
        };
        let noun = goal.kind.noun();
        let is_theorem = matches!(goal.kind, Kind::Theorem(_));
        ensure!(is_theorem, "the goal {written:?} is {noun}; state it as a theorem");
        if !goals.iter().any(|earlier| earlier.name == goal.name) {
            goals.push(goal);
        }
    }
    Ok(goals)
}

/// Each allowed axiom, with the first of the sources that states it.
fn allowed_axioms<'a>(
    store: &Store,
    sources: [&'a Export; 2],
    asked: Option<&[String]>,
) -> Result<Vec<(Name, &'a Export)>> {
    let source = |name| {
        let states = |source: &&Export| {
            source.find(name).is_some_and(|constant| matches!(constant.kind, Kind::Axiom))
        };
        Some((name, sources.into_iter().find(states)?))
    };
    let Some(asked) = asked else {
        return Ok([Name::PROPEXT, Name::QUOT_SOUND, Name::CHOICE]
            .map(source)
            .into_iter()
            .flatten()
            .collect());
    };
    let find = |written: &String| {
        store.names.find(written).and_then(source).ok_or_else(|| {
            anyhow!("{written:?} is not an axiom of the challenge; export it with the goals")
        })
    };
    asked.iter().map(find).collect()
}

fn hash(path: &str) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    io::copy(&mut io::BufReader::with_capacity(1 << 18, fs::File::open(path)?), &mut hasher)?;
    Ok(hasher.finalize().to_string())
}
