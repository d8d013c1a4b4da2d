//! Records for this crate's tests.

use std::collections::BTreeMap;

use proptest::test_runner::{Config, RngSeed};

use crate::*;

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A record and a receipt in which no field is left out. Its only blob is `b"x"`.
pub(crate) fn every_field() -> (Record, Receipt) {
    let blob = BlobRef::of(b"x");
    let text = || "a".to_owned();
    let record = Record {
        observed: Observed {
            calls: vec![Called::Refused(text())],
            exchanges: vec![Exchange {
                answer: HttpAnswer::Response(Response {
                    body: blob,
                    headers: vec![(text(), text())],
                    status: 200,
                }),
                body: Some(blob),
                headers: vec![(text(), text())],
                method: text(),
                url: text(),
            }],
            files: BTreeMap::from([(text(), Answer::Found(blob))]),
            listings: BTreeMap::from([(text(), Answer::Found([(text(), Kind::Dir)].into()))]),
            lookups: BTreeMap::from([(text(), Lookup::File(1))]),
            executable: BTreeMap::from([(text(), true)]),
            paid: vec![Paid { fuel: 1, setup: 1 }],
            programs: vec![blob],
            unloadable: vec![blob.digest],
            stdin: Some(blob),
            stdin_ended: true,
            tools: Some(blob),
        },
        request: Request {
            args: vec![text()],
            clock: 1,
            env: BTreeMap::from([(text(), text())]),
            folders: BTreeMap::from([(text(), blob)]),
            guest: blob,
            http: BTreeMap::from([(text(), vec![text()])]),
            input: Some(blob),
            limits: Limits::default(),
            mounts: BTreeMap::from([(text(), Grant { access: Access::Overlay, kind: Kind::Dir })]),
            profile: 1,
            seed: 1,
            tool: Some(text()),
            toolbox: BTreeMap::from([(text(), Callee { guest: blob.digest, tool: Some(text()) })]),
        },
        result: RunResult {
            cause: Some(Cause::Abi),
            changes: BTreeMap::from([(text(), Change::File { content: blob, from: Some(text()) })]),
            events: vec![Event {
                action: Action::Open,
                count: 1,
                denial: Some(Denial::Escape),
                failed: true,
                target: text(),
            }],
            executable: BTreeMap::from([(text(), true)]),
            exit_code: Some(0),
            message: Some(blob),
            operations: 1,
            outcome: Outcome::Trap,
            output: Some(blob),
            stderr: Some(blob),
            stdout: Some(blob),
            transcript: TranscriptId::of(b""),
            verdict: Some(Decision::Fail),
        },
    };
    let receipt = Receipt {
        backtrace: vec![text()],
        budget: Budget::default(),
        engine: text(),
        fuel: 1,
        fuel_exact: true,
        guest: text(),
        labels: BTreeMap::from([(text(), text())]),
        peak_memory: 1,
        run: record.id(),
        started_us: 1,
        wall_us: 1,
    };
    (record, receipt)
}
