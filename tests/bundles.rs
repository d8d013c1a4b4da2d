//! Bundles that are damaged, forged or greedy.

use std::fs;

use fumehood_record::Lookup;
use fumehood_record::{
    Answer, Blob, BlobRef, Bundle, Decision, Outcome, Receipt, Record, RunId, Source, Store,
    TranscriptId,
};

use crate::common::{Lab, Output, checkout, files_in, optional, steps};

/// A run with every digest computed afresh, as a forger would.
pub(crate) struct Forgery {
    store: Store,
    pub(crate) record: Record,
    /// Edited children, each with the run that it was made from.
    pub(crate) children: Vec<(Record, RunId)>,
    receipt: Receipt,
    blobs: Vec<Blob>,
}

impl Forgery {
    /// Edits a lab's last run, and replays the result from a bundle.
    pub(crate) fn replay(lab: &Lab, options: &[&str], edit: impl FnOnce(&mut Self)) -> Output {
        let store = Store::open(&lab.store()).unwrap();
        let run = store.resolve("last").unwrap();
        let (record, receipt) = (store.record(run).unwrap(), store.receipt(run).unwrap());
        let mut forgery = Self { store, record, receipt, blobs: Vec::new(), children: Vec::new() };
        edit(&mut forgery);
        forgery.receipt.run = forgery.record.id();
        Bundle::export(&forgery, &[forgery.receipt.run], &[], &lab.path("forged.fume")).unwrap();
        lab.fumehood(&["verify", "forged.fume"]).expect(0);
        lab.fumehood(&[&["replay", "forged.fume"], options].concat())
    }

    pub(crate) fn add(&mut self, text: &str) -> Option<BlobRef> {
        self.blobs.push(Blob::new(text));
        Some(BlobRef::of(text.as_bytes()))
    }
}

impl Source for Forgery {
    fn record(&self, run: RunId) -> fumehood_record::Result<Record> {
        let mut edited = self.children.iter().map(|(child, _)| child).chain([&self.record]);
        edited.find(|record| record.id() == run).cloned().map_or_else(|| self.store.record(run), Ok)
    }

    fn receipts(&self, run: RunId) -> fumehood_record::Result<Vec<Receipt>> {
        Ok(vec![match self.children.iter().find(|(child, _)| child.id() == run) {
            Some((_, honest)) => {
                let mut receipt = self.store.receipt(*honest)?;
                receipt.run = run;
                receipt
            }
            None if run == self.receipt.run => self.receipt.clone(),
            None => self.store.receipt(run)?,
        }])
    }

    fn blob(&self, wanted: BlobRef) -> fumehood_record::Result<Blob> {
        let own = self.blobs.iter().find(|blob| blob.reference() == wanted);
        own.cloned().map_or_else(|| self.store.blob(wanted), Ok)
    }
}

/// A lab whose last run is of a database that fails.
fn failing_run() -> Lab {
    let lab = Lab::new();
    lab.fixture("metamath/challenge.mm");
    lab.fumehood(&["run", "metamath", "check", "database=@challenge.mm"]).expect(1);
    lab
}

#[test]
fn an_edited_record_diverges() {
    const FILE: &str = "/in/database/challenge.mm";
    type Edit = fn(&mut Forgery);
    let edits: [(Edit, &str); 12] = [
        (
            |forgery| {
                forgery.record.result.verdict = Some(Decision::Pass);
                forgery.record.result.output = forgery.add(r#"{"verdict":"pass"}"#);
            },
            "the verdict is pass in the record, and fail in the replay",
        ),
        (
            |forgery| forgery.record.result.output = forgery.add("not json"),
            "the output is not json",
        ),
        (|forgery| forgery.record.result.stderr = forgery.add("x"), "line 1 of stderr"),
        (
            |forgery| forgery.record.result.outcome = Outcome::Timeout,
            "the verdict is fail in the record, and none",
        ),
        (|forgery| forgery.record.result.events.clear(), "event 1 is absent"),
        (|forgery| forgery.record.result.transcript = TranscriptId::of(b""), "the transcript"),
        (|forgery| forgery.record.observed.files.clear(), "the record has no answer"),
        (
            |forgery| drop(forgery.record.observed.lookups.insert("/x".into(), Lookup::Dir)),
            "the path /x",
        ),
        (
            |forgery| {
                let empty = Answer::Found(forgery.add("").unwrap());
                forgery.record.observed.files.insert(FILE.into(), empty);
            },
            "the verdict is fail in the record, and undecided",
        ),
        (
            |forgery| {
                forgery.record.request.input = forgery.add(r#"{"database":"a","database":"b"}"#)
            },
            "no call makes this request",
        ),
        (|forgery| forgery.record.request.tool = Some("other".into()), "no tool named"),
        (|forgery| forgery.receipt.fuel -= 1, "the fuel used"),
    ];
    let lab = failing_run();
    Forgery::replay(&lab, &[], |_| ()).expect(0);
    for (edit, difference) in edits {
        let line = Forgery::replay(&lab, &[], edit).expect(1).says(difference).json();
        assert_eq!((line["replay"].as_str(), line["verdict"].as_str()), (Some("diverged"), None));
    }
}

#[test]
fn an_imported_receipt_does_not_displace_my_own() {
    let lab = failing_run();
    Forgery::replay(&lab, &[], |forgery| forgery.receipt.fuel += 1).expect(1);
    lab.fumehood(&["import", "forged.fume"]).expect(0);
    lab.fumehood(&["replay", "last"]).expect(0);
    assert_eq!(lab.replay_elsewhere(), "identical");
}

#[test]
fn fuel_is_compared_across_engines() {
    let other_engine = |forgery: &mut Forgery| forgery.receipt.engine = "wasmtime 99.0.0".into();
    let replay = Forgery::replay(&failing_run(), &[], other_engine).json();
    assert_eq!([&replay["replay"], &replay["fuel_check"]], ["identical", "compared"]);
}

#[test]
fn under_profile_1_fuel_is_not_compared_across_engines() {
    let other_engine = |forgery: &mut Forgery| {
        forgery.record.request.profile = 1;
        forgery.receipt.engine = "wasmtime 48.0.0".into();
        forgery.receipt.fuel /= 2;
        forgery.receipt.budget.fuel = forgery.receipt.fuel;
    };
    let replay = Forgery::replay(&failing_run(), &[], other_engine).says("fuel was not compared");
    assert_eq!(replay.json()["replay"], "identical");

    let lab = Lab::new();
    let packed = fs::File::open(checkout("fixtures/golden/release-0.1/plugin.wasm.zst")).unwrap();
    lab.write("plugin.wasm", zstd::decode_all(packed).unwrap());
    lab.fumehood(&["run", "plugin.wasm", "steps", "steps=tick", "--fuel", "1M"]).expect(124);
    assert_eq!(Forgery::replay(&lab, &[], other_engine).json()["replay"], "identical-until-stop");
}

#[test]
fn local_limits_cap_what_a_record_asks_for() {
    let lab = Lab::new();
    lab.fumehood(&steps(
        &["allocate 64", "work 100000", "log hello"],
        &["--memory=3GiB", "--fuel=9T"],
    ))
    .expect(0);
    assert_eq!(lab.replay_elsewhere(), "identical");
    let modest =
        |forgery: &mut Forgery| (forgery.receipt.peak_memory, forgery.receipt.fuel) = (0, 0);
    for limit in ["--memory=32MiB", "--fuel=1000", "--max-output=2"] {
        let flag = limit.split_once('=').unwrap().0;
        Forgery::replay(&lab, &[limit], |_| ()).expect(125).says(flag);
        Forgery::replay(&lab, &[limit], modest).expect(125).says(flag);
    }
    let newer = |forgery: &mut Forgery| forgery.record.request.profile = 3;
    Forgery::replay(&lab, &[], newer).expect(125).says("upgrade fumehood");
}

#[test]
fn a_bad_bundle_is_refused_and_leaves_the_store_alone() {
    let sender = failing_run();
    sender.fumehood(&["export", "last", "-o", "good.fume"]).expect(0);
    let good = fs::read(sender.path("good.fume")).unwrap();
    let sealed = |at: usize, field: &[u8]| {
        let mut body = good[..good.len() - 32].to_vec();
        body[at..at + field.len()].copy_from_slice(field);
        [body.as_slice(), blake3::hash(&body).as_bytes()].concat()
    };
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 4;

    let lab = Lab::new();
    lab.fumehood(&steps(&["now"], &[])).expect(0);
    let before = files_in(&lab.store());
    for (bytes, reason) in [
        (flipped, "checksum does not match"),
        (good[..good.len() - 1].to_vec(), "cut short"),
        (good[..10].to_vec(), "cut short"),
        (Vec::new(), "not a fumehood bundle"),
        (sealed(8, &3u32.to_be_bytes()), "format 3, which is newer"),
        (sealed(12, &(1u64 << 40).to_be_bytes()), "past the limit of 2GiB"),
        (sealed(12, &1000u64.to_be_bytes()), "inflates past the size that it declares"),
    ] {
        lab.write("bad.fume", bytes);
        for command in ["import", "replay", "show"] {
            lab.fumehood(&[command, "bad.fume"]).expect(125).says(reason).says("hint: ");
        }
        assert_ne!(lab.fumehood(&["verify", "bad.fume"]).says(reason).status, 0);
    }
    lab.write("good.fume", good);
    lab.fumehood(&["import", "good.fume", "--max-bundle", "1KiB"]).expect(125).says("--max-bundle");
    lab.fumehood(&["replay", "good.fume"]).expect(0);
    assert!(files_in(&lab.store()) == before);
}

#[test]
fn the_python_reader_recomputes_run_ids() {
    let Some(python) = optional(checkout(".tools/python/bin/python")) else { return };
    let lab = failing_run();
    lab.write("data/é.txt", "text");
    let script =
        ["list /data", "read /data/é.txt", "read /data/none", "read /etc/passwd", "panic x"];
    lab.fumehood(&steps(&script, &["--mount", "data:/data", "--env", "A=1", "--label", "k=v"]))
        .expect(134);
    let exported = lab.json(&["export", "last", "last~1", "-o", "two.fume"]);

    let reader = checkout("scripts/read_bundle.py");
    let read = || Output::of(lab.program(&python).arg(&reader).arg("two.fume"));
    let ids: Vec<String> = read().expect(0).stdout.lines().map(String::from).collect();
    assert_eq!(exported["runs"], serde_json::json!(ids));
    let mut bytes = fs::read(lab.path("two.fume")).unwrap();
    bytes[100] ^= 1;
    lab.write("two.fume", bytes);
    read().expect(1);
}
