//! What earlier releases wrote, in fixtures/golden, still opens and replays.

use fumehood_record::Cause;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::{Lab, checkout};

/// A lab for each golden folder, with its files.
fn releases() -> Vec<(Lab, PathBuf)> {
    let entries = fs::read_dir(checkout("fixtures/golden")).unwrap();
    let folders = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let with_lab = |folder: PathBuf| {
        let lab = Lab::new();
        lab.shell(&format!("cp '{}'/* .", folder.display())).expect(0);
        (lab, folder)
    };
    let all: Vec<_> = folders.map(with_lab).collect();
    assert!(!all.is_empty());
    all
}

fn unpack(lab: &Lab, name: &str) {
    let packed = fs::read(lab.path(format!("{name}.zst"))).unwrap();
    lab.write(name, zstd::decode_all(packed.as_slice()).unwrap());
}

#[test]
fn bundles_hold_every_outcome_and_replay() {
    for (lab, folder) in releases() {
        lab.fumehood(&["verify", "runs.fume", "--key", "golden.pub"]).expect(0);
        let shown = lab.fumehood(&["show", "runs.fume", "--json"]).expect(0).json_lines();
        let outcomes: BTreeSet<_> = shown.iter().map(|run| run["outcome"].to_string()).collect();
        assert_eq!(outcomes.len(), 9, "{folder:?} {outcomes:?}");
        let replays = lab.fumehood(&["replay", "runs.fume"]).expect(0).json_lines();
        let partial = replays.iter().filter(|one| one["replay"] != "identical");
        // A deadline and a Ctrl-C, and under profile 1 the end of the stack too.
        let stopped = if shown[0]["request"]["profile"] == 1 { 3 } else { 2 };
        assert_eq!((replays.len(), partial.count()), (shown.len(), stopped));
        for bundle in ["workspace.fume", "evaluation.fume"] {
            lab.fumehood(&["replay", bundle, "--strict"]).expect(0);
            lab.fumehood(&["import", bundle]).expect(0);
        }
        assert_eq!(lab.json(&["report", "evaluation.fume"])["trials"], 2);
    }
}

#[test]
fn a_store_opens_whole_and_takes_new_runs() {
    for (lab, _) in releases() {
        unpack(&lab, "store.tar");
        lab.shell("tar -xf store.tar -C ..").expect(0);
        let wanted = fs::read_to_string(lab.path("runs.txt")).unwrap();
        for _ in 0..2 {
            lab.fumehood(&["verify"]).expect(0);
            let listed = lab.fumehood(&["runs", "--json", "--limit", "99"]).json_lines();
            let listed = listed.iter().map(|one| one["run"].as_str().unwrap());
            assert_eq!(BTreeSet::from_iter(listed), wanted.lines().collect());
            fs::remove_file(lab.store().join("index.sqlite")).unwrap();
        }
        lab.fumehood(&["run", "check", "exact", "expected=a", "actual=a"]).expect(0);
        lab.fumehood(&["gc"]).expect(0);
        for name in wanted.lines().chain(["review", "trial"]) {
            lab.fumehood(&["replay", name]).expect(0);
        }
        let evaluation = lab.json(&["evals"]);
        assert_eq!(json!([evaluation["name"], evaluation["passed"]]), json!(["trial", 2]));
        let workspace = lab.json(&["workspace", "list"]);
        assert_eq!(json!([workspace["name"], workspace["unapplied"]]), json!(["review", 1]));
    }
}

#[test]
fn a_plugin_gives_what_it_gave_and_under_the_same_profile_the_same_id() {
    let mut same_ids = 0;
    for (lab, _) in releases() {
        unpack(&lab, "plugin.wasm");
        let steps =
            ["now", "nan", "sleep 5", "random 8", "log text"].map(|step| format!("steps={step}"));
        let words =
            ["run", "plugin.wasm", "steps", "--seed", "7", "--env", "A=b"].map(String::from);
        let report = lab.json(&[&words[..], &steps].concat());
        let now = lab.json(&["show", report["run"].as_str().unwrap()]);
        let known = lab.fumehood(&["show", "runs.fume", "--json"]).expect(0).json_lines();
        let then = known.iter().find(|run| run["request"]["seed"] == 7).unwrap();
        assert_eq!(now["result"], then["result"]);
        if now["request"]["profile"] == then["request"]["profile"] {
            assert_eq!(now["run"], then["run"]);
            same_ids += 1;
        }
    }
    assert!(same_ids > 0, "the newest profile has no golden records");
}

/// Replays one of the bundles that only the wider corpora have, and returns what `show` says of its runs.
fn replayed(name: &str) -> Vec<Value> {
    let mut shown = Vec::new();
    for (lab, _) in releases().iter().filter(|(lab, _)| lab.path(name).exists()) {
        lab.fumehood(&["replay", name, "--strict", "--timeout", "10m"]).expect(0);
        shown.extend(lab.fumehood(&["show", name, "--json"]).expect(0).json_lines());
    }
    assert!(!shown.is_empty(), "no release has {name}");
    shown
}

#[test]
fn seeded_file_operations_replay_through_both_abis() {
    let runs = replayed("files.fume");
    assert!(runs.len() > 390);
    assert!(runs.iter().any(|run| run["result"]["changes"].to_string().contains("symlink")));
}

#[test]
fn guests_from_every_toolchain_replay() {
    assert_eq!(replayed("languages.fume").len(), 2 * 11);
}

#[test]
fn refused_child_calls_replay() {
    let calls = replayed("refusals.fume")[0]["observed"]["calls"].to_string();
    assert_eq!(calls.matches("refused").count(), 3, "{calls}");
}

#[test]
fn plugins_as_programs_and_their_files_replay() {
    let runs = replayed("programs.fume");
    assert!(runs.iter().any(|run| run["request"]["folders"]["/usr/lib/greeter"].is_object()));
}

#[test]
fn a_store_with_a_record_in_pieces_opens_whole() {
    let lab = Lab::new();
    unpack(lab.fixture("golden/format-2/pieces.tar.zst"), "pieces.tar");
    lab.shell("tar -xf pieces.tar -C ..").expect(0);
    assert_eq!(fs::read_to_string(lab.store().join("format")).unwrap(), "fumehood store 2\n");
    for command in [&["verify"][..], &["gc"], &["replay", "last", "--strict"]] {
        lab.fumehood(command).expect(0);
    }
}

#[test]
fn every_cause_replays() {
    let runs = ["causes.fume", "quotas.fume", "operations.fume", "processes.fume"]
        .into_iter()
        .flat_map(replayed);
    let causes: BTreeSet<String> =
        runs.filter_map(|run| run["result"]["cause"].as_str().map(String::from)).collect();
    assert_eq!(causes, Cause::CODES.iter().map(|code| (*code).to_owned()).collect());
}

#[test]
fn an_honest_proof_from_an_earlier_release_is_accepted() {
    let lab = Lab::new();
    lab.fixture("golden/release-0.1/proof.fume").fixture("metamath/challenge.mm");
    let mine = "--expect challenge=@challenge.mm goals=self --require pass";
    for check in [&format!("--guest metamath {mine}"), mine, "--guest metamath"] {
        lab.shell(&format!("$FUMEHOOD replay proof.fume {check}")).expect(0).says("as expected");
    }
}

#[test]
fn a_stored_workspace_can_still_be_applied() {
    for (lab, _) in releases() {
        unpack(&lab, "store.tar");
        lab.shell("tar -xf store.tar -C ..").expect(0);
        lab.write("data/a.txt", "one\n");
        lab.fumehood(&["workspace", "apply", "review", "--to", "data", "--yes"]).expect(0);
        assert_eq!(fs::read_to_string(lab.path("data/a.txt")).unwrap(), "changed");
    }
}

#[test]
fn a_stored_evaluation_goes_on_with_its_own_agent() {
    for (lab, _) in releases() {
        unpack(&lab, "store.tar");
        unpack(&lab, "plugin.wasm");
        lab.shell("tar -xf store.tar -C .. && mkdir task && mv plugin.wasm task/probe.wasm")
            .expect(0);
        let task = r#"[tools.probe]
guest = "./probe.wasm"
[[checks]]
guest = "./probe.wasm"
tool = "prove"
input = { challenge = "/hidden/b.txt", submission = "/workspace/b.txt" }
"#;
        lab.write("task/task.toml", task).write("task/instruction.md", "Write b.txt.\n");
        lab.write("task/inputs/a.txt", "one\n").write("task/hidden/b.txt", "two\n");
        // No trial is missing, so the server is not asked.
        let eval = "$FUMEHOOD eval task --name trial --resume --trials 2 --base-url http://127.0.0.1:8472/v1";
        lab.shell(&format!("{eval} --model openai/scripted")).expect(0);
        lab.shell(&format!("{eval} --model openai/other")).expect(125).says("another model");
    }
}
