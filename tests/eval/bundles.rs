//! An evaluation in a bundle: what leaves, and what its receiver can rely on.

use std::fs;

use fumehood_record::{
    Blob, BlobRef, Bundle, ExportOptions, ExportPlan, Receipt, Record, Result, RunId, Source, Store,
};
use serde_json::{Value, json};

use super::{SECRET, SUMS, adder, evaluate, package, run, sums, trials, write};
use crate::common::{Lab, Output, checkout, holds, optional};
use crate::model::{Model, Reply};

/// Exports an evaluation to `e.fume` in an empty lab.
#[track_caller]
fn send(lab: &Lab, rest: &str) -> Lab {
    let other = Lab::new();
    run(lab, &format!("export -o {} {rest}", other.path("e.fume").display())).expect(0);
    other
}

fn inflated(lab: &Lab) -> Vec<u8> {
    let bytes = fs::read(lab.path("e.fume")).unwrap();
    zstd::decode_all(&bytes[20..bytes.len() - 32]).unwrap()
}

#[test]
fn a_bundle_replays_in_an_empty_store_to_the_same_scores() {
    let lab = Lab::new();
    sums(&lab, 6);
    evaluate(&lab, &adder(|_, row| row % 3 != 0), "sums.toml --name e --trials 2");
    let other = send(&lab, "e --include-hidden");
    let lines = run(&other, "replay e.fume --strict").expect(0).says("8 passed").json_lines();
    assert!(lines.len() == 24 && lines.iter().all(|line| line["replay"] == "identical"));
    assert_eq!(trials(&other, "e.fume"), trials(&lab, "e"));
    assert_eq!(run(&other, "report e.fume --json").json(), run(&lab, "report e --json").json());
    run(&other, "report e.fume --replay 3").expect(0);
    assert!(!other.store().exists());
    assert!(!holds(&inflated(&other), lab.path("").to_str().unwrap()));

    let name = other.json(&["import", "e.fume"])["collections"][0].as_str().unwrap().to_owned();
    run(&other, "gc --max-size 0").expect(0);
    assert_eq!(trials(&other, &name), trials(&lab, "e"));
    sums(&other, 6);
    run(&other, "replay e.fume --tasks sums.toml").expect(0);
    sums(&other, 7);
    run(&other, "replay e.fume --tasks sums.toml").expect(1).says("the task 7 was left out");
    other.write("sums.toml", SUMS.replace("response =", "absolute = 1, response ="));
    run(&other, "replay e.fume --tasks sums.toml").expect(1).says("differs in its checks");

    let Some(python) = optional(checkout(".tools/python/bin/python")) else { return };
    Output::of(other.program(python).arg(checkout("scripts/read_bundle.py")).arg("e.fume"))
        .expect(0);
}

#[test]
fn hidden_files_leave_only_on_request() {
    let lab = Lab::new();
    package(&lab, "");
    evaluate(
        &lab,
        &Model::script([write("b.txt", "a guess"), Reply::say("Done.")]),
        "copy --name e",
    );
    run(&lab, "export last -o check.fume").expect(125).says("--include-hidden");
    run(&lab, "export e --include-hidden --deny hidden -o e.fume")
        .expect(125)
        .says("/hidden/b.txt");
    assert!(holds(&inflated(&send(&lab, "e --include-hidden")), SECRET));
    // The library is no way round it, by the check's run or by the evaluation's documents.
    let store = Store::open(&lab.store()).unwrap();
    let mut documents = store.collection("e").unwrap().unwrap();
    documents.runs.clear();
    for (runs, collections) in
        [(vec![store.resolve("last").unwrap()], vec![]), (vec![], vec![documents])]
    {
        for export in [Bundle::export, Bundle::export_with_secrets] {
            let refused = export(&store, &runs, &collections, &lab.path("e.fume")).unwrap_err();
            assert!(refused.to_string().contains("hidden files or answers"), "{refused}");
        }
    }
    assert!(!lab.path("e.fume").exists());

    let other = send(&lab, "e");
    assert!(!holds(&inflated(&other), SECRET));
    let line = run(&other, "replay e.fume").expect(0).says("unconfirmed").json();
    assert_eq!((&line["replay"], &line["verifier_passed"]), (&json!("identical"), &Value::Null));
    run(&other, "replay e.fume --strict").expect(1);
    assert!(run(&other, "report e.fume").expect(0).stdout.contains("sender's word"));
    // One who has the tasks can score it for themselves.
    package(&other, "");
    let name = other.json(&["import", "e.fume"])["collections"][0].as_str().unwrap().to_owned();
    run(&other, &format!("rescore {name} --tasks copy --name mine")).expect(0);
    assert_eq!(trials(&other, "mine"), trials(&lab, "e"));

    run(&lab, "eval copy --solution --name s").expect(0);
    run(&lab, "export s -o s.fume").expect(125).says("--include-hidden");
    sums(&lab, 1);
    evaluate(&lab, &adder(|_, _| false), "sums.toml --name rows");
    let rows = inflated(&send(&lab, "rows"));
    assert!(
        !holds(&rows, "\"expected\":1001")
            && !holds(&rows, "boxed{1001}")
            && holds(&rows, "boxed{1002}")
    );
}

/// Whatever differed between these two exports could be used to tell which answer was expected.
#[test]
fn no_document_of_a_withheld_export_depends_on_the_hidden_answer() {
    let model = Model::start(|_| Reply::say("\\boxed{3}"));
    let documents = |answer: u64| {
        let lab = Lab::new();
        lab.write("sums.toml", SUMS);
        lab.write(
            "sums.jsonl",
            json!({"a": 1, "b": 1, "answer": answer, "worked": ""}).to_string(),
        );
        evaluate(&lab, &model, "sums.toml --name e");
        let other = send(&lab, "e");
        let tasks = lab.path("sums.toml");
        run(&other, &format!("replay e.fume --tasks {}", tasks.display()))
            .expect(1)
            .says("unconfirmed");
        let bundle = Bundle::open(&other.path("e.fume"), Bundle::DEFAULT_LIMIT).unwrap();
        let mut all = Vec::new();
        for document in &bundle.collections()[0].documents {
            let mut parsed: Value = bundle.text(Some(document.content)).unwrap().parse().unwrap();
            for of_this_execution in ["started", "wall_us", "episode"] {
                parsed.as_object_mut().unwrap().remove(of_this_execution);
            }
            all.push(parsed);
        }
        all
    };
    let first = documents(2);
    assert!(first.iter().any(|document| document["passed"] == false));
    assert_eq!(first, documents(11));
}

/// A bundle, and one more blob.
struct Forged(Bundle, Blob);

impl Source for Forged {
    fn record(&self, run: RunId) -> Result<Record> {
        self.0.record(run)
    }

    fn receipts(&self, run: RunId) -> Result<Vec<Receipt>> {
        self.0.receipts(run)
    }

    fn blob(&self, blob: BlobRef) -> Result<Blob> {
        if blob == self.1.reference() { Ok(self.1.clone()) } else { self.0.blob(blob) }
    }
}

/// Writes `forged.fume`, in which the second trial is changed, given the first. Every digest is right.
fn forge(lab: &Lab, change: impl Fn(&mut Value, &Value)) {
    let bundle = Bundle::open(&lab.path("e.fume"), Bundle::DEFAULT_LIMIT).unwrap();
    let mut collection = bundle.collections()[0].clone();
    let mut stored = collection.documents.iter_mut().filter(|document| document.kind == "trial");
    let (first, second) = (stored.next().unwrap(), stored.next().unwrap());
    let read = |content| bundle.text(Some(content)).unwrap().parse::<Value>().unwrap();
    let mut trial = read(second.content);
    change(&mut trial, &read(first.content));
    let blob = Blob::new(trial.to_string());
    second.content = blob.reference();
    let forged = Forged(bundle, blob);
    let mut options = ExportOptions::default();
    options.include_hidden = true;
    let plan = ExportPlan::new(&forged, &[], &[collection], [], &options).unwrap();
    plan.write(&forged, &lab.path("forged.fume")).unwrap();
}

/// A lab with `e.fume`, in which the second trial of two fails, and `forged.fume`, in which it passes.
pub(crate) fn with_a_forged_pass() -> Lab {
    let lab = Lab::new();
    sums(&lab, 1);
    evaluate(&lab, &adder(|asked, _| asked.attempt == 0), "sums.toml --name e --trials 2 --jobs 1");
    let other = send(&lab, "e --include-hidden");
    forge(&other, |trial, passed| {
        trial["passed"] = passed["passed"].clone();
        trial["failure"] = passed["failure"].clone();
    });
    other
}

#[test]
fn a_forged_trial_is_caught() {
    let other = with_a_forged_pass();
    forge(&other, |_, _| {});
    run(&other, "replay forged.fume").expect(0).says("1 passed");
    for (borrowed, why) in [
        (&["/passed", "/failure"][..], "do not give the result"),
        (&["/passed", "/failure", "/checks/0/claim"], "did not give what it claims"),
        (&["/passed", "/failure", "/checks"], "has another input"),
        (&["/passed", "/failure", "/checks", "/episode"], "toolbox or seed"),
    ] {
        forge(&other, |trial, passed| {
            for part in borrowed {
                *trial.pointer_mut(part).unwrap() = passed.pointer(part).unwrap().clone();
            }
        });
        run(&other, "verify forged.fume").expect(0);
        let lines = run(&other, "replay forged.fume").expect(1).says(why).json_lines();
        assert_eq!(lines.last().unwrap()["replay"], "diverged");
        run(&other, "report forged.fume").expect(125).says("trial 2 of 1 in e is not borne out");
    }
    forge(&other, |trial, _| (trial["checks"], trial["passed"]) = (json!([]), json!(true)));
    run(&other, "replay forged.fume").expect(1).says("one result for each");
}

#[test]
fn a_pass_on_another_workspace_is_not_this_trials() {
    let lab = Lab::new();
    package(&lab, "");
    let command =
        super::external::agent(&[("files_write", json!({"path": "b.txt", "content": SECRET}))]);
    lab.fumehood(&["eval", "copy", "--name", "e", "--trials", "2", "--agent-command", &command])
        .expect(0);
    let other = send(&lab, "e --include-hidden");
    forge(&other, |trial, _| trial["episode"]["command"]["calls"] = json!([]));
    run(&other, "replay forged.fume").expect(1).says("saw another /workspace/b.txt");
    forge(&other, |trial, first| trial["episode"] = first["episode"].clone());
    run(&other, "replay forged.fume").expect(1).says("is not a call of its own");
}

#[test]
fn a_verifiers_error_that_was_stored_as_wrong_work_is_told_apart() {
    let lab = Lab::new();
    let input = r#"{ expected_file = "/hidden/none", actual_file = "/message" }"#;
    lab.write(
        "t.toml",
        format!("instruction = \"Do.\"\n[[checks]]\ntool = \"exact\"\ninput = {input}"),
    );
    run(&lab, "eval t.toml --name e --trials 2 --agent-command true").expect(0);
    let other = send(&lab, "e");
    forge(&other, |trial, _| trial["failure"] = json!("task"));
    run(&other, "replay forged.fume").expect(1).says("do not give the result");
    // This is how evidence was written before it had the category.
    forge(&other, |trial, _| {
        trial["failure"] = json!("task");
        trial["checks"][0]["claim"].as_object_mut().unwrap().remove("errored").unwrap();
    });
    run(&other, "replay forged.fume").expect(0);
    assert_eq!(run(&other, "report forged.fume --json").json()["verifier_errors"], 2);
}
