//! The commands that look at runs, move them and remove them.

use serde_json::json;

use crate::common::{Lab, files_in, holds, probe, steps};

fn read(lab: &Lab, text: impl AsRef<[u8]>, options: &[&str]) -> String {
    lab.write("data/a.txt", text);
    let report =
        lab.json(&steps(&["sum /data/a.txt"], &[options, &["--mount", "data:/data"]].concat()));
    report["run"].as_str().unwrap().to_owned()
}

#[test]
fn diff_names_the_cause() {
    let lab = Lab::new();
    let diff = || lab.fumehood(&["diff", "last~1", "last"]).expect(0).stdout;
    for (text, options, cause) in [
        ("one", &[][..], "no difference"),
        ("One", &[], "the file /data/a.txt is 3 bytes with digest"),
        ("one", &["steps=now"], r#"the input field steps is ["sum /data/a.txt"] in"#),
        ("one", &["--seed=5"], "the seed is 0 in"),
        ("one", &["--memory=64MiB"], "the memory limit (--memory) is 1GiB in"),
        ("one", &["--fuel=10"], "the fuel limit (--fuel) is 200G in"),
        ("one", &["--env=A=b"], "the variable A is unset in"),
        ("one", &["--exclude=*.txt"], "and open /data/a.txt: failed in"),
    ] {
        read(&lab, "one", &[]);
        read(&lab, text, options);
        assert!(diff().contains(cause), "{}", diff());
    }
    for name in ["x", "y"] {
        lab.write(format!("data/{name}"), "");
        lab.fumehood(&steps(&["list /data"], &["--mount", "data:/data"])).expect(0);
    }
    let first = &lab.json(&["diff", "last~1", "last"])["differences"][0];
    let subject = "in the folder /data, the entry y";
    assert_eq!(
        *first,
        json!({"part": "observed", "subject": subject, "a": "absent", "b": "a file"})
    );
}

#[test]
fn runs_are_listed_newest_first_and_filtered() {
    let lab = Lab::new();
    lab.fixture("metamath/logic.mm");
    let first = read(&lab, "one", &["--label", "set=a"]);
    let second = read(&lab, "two", &["--fuel", "1"]);
    let third = lab.json(&["run", "metamath", "check", "database=@logic.mm"])["run"]
        .as_str()
        .unwrap()
        .to_owned();
    read(&lab, "one", &["--label", "set=b"]);
    for (filter, expected) in [
        ("--since=1h", vec![&first, &third, &second]),
        ("--limit=2", vec![&first, &third]),
        ("--label=set=a", vec![&first]),
        ("--outcome=out-of-fuel", vec![&second]),
        ("--verdict=pass", vec![&third]),
        ("--guest=metamath", vec![&third]),
        ("--tool=steps", vec![&first, &second]),
        ("--since=0", vec![]),
    ] {
        let rows = lab.fumehood(&["runs", "--json", filter]).expect(0).json_lines();
        assert_eq!(
            rows.iter().map(|row| row["run"].as_str().unwrap()).collect::<Vec<_>>(),
            expected,
            "{filter}"
        );
    }
    assert_eq!(lab.json(&["show", &first[..8]])["receipts"].as_array().unwrap().len(), 2);
}

#[test]
fn cat_gives_back_the_very_bytes() {
    let lab = Lab::new();
    let bytes: Vec<u8> = (0..=255).cycle().take(300_000).collect();
    read(&lab, &bytes, &[]);
    lab.write("data/a.txt", "changed since");
    lab.fumehood(&["export", "last", "-o", "run.fume"]).expect(0);
    for target in ["last", "run.fume"] {
        let cat = |path| lab.fumehood(&["cat", target, path]);
        assert!(cat("/data/a.txt").bytes == bytes);
        assert!(cat("guest").bytes == std::fs::read(probe()).unwrap());
        assert_eq!(cat("input").stdout, r#"{"steps":["sum /data/a.txt"]}"#);
        assert_eq!(cat("stdout").expect(0).stdout, "");
        cat("/data/b.txt").expect(125).says("it has /data/a.txt");
    }
    lab.shell("set -o pipefail; $FUMEHOOD cat last /data/a.txt | head -c 1").expect(0);
    lab.shell("$FUMEHOOD show last > /dev/full").expect(125).says("cannot write to stdout");
}

#[test]
fn export_says_what_leaves_and_can_be_forbidden() {
    let lab = Lab::new();
    read(&lab, "one", &["--env", "TOKEN=abc"]);
    let leaving = lab.json(&["export", "last", "--dry-run", "-o", "run.fume"]);
    assert_eq!(
        (&leaving["files"][0]["path"], &leaving["variables"]),
        (&json!("/data/a.txt"), &json!(["TOKEN"]))
    );
    for glob in ["*.txt", "a.txt", "data", "/data/**", "**/A.TXT"] {
        lab.fumehood(&["export", "last", "-o", "run.fume", "--deny", glob])
            .expect(125)
            .says("/data/a.txt");
    }
    assert!(!lab.path("run.fume").exists());
    for _ in 0..2 {
        lab.fumehood(&["export", "last", "-o", "run.fume", "--deny", "*.key"]).expect(0);
    }
    lab.fumehood(&["export", "last", "-o", "data/a.txt"]).expect(125).says("is not a bundle");
}

#[test]
fn export_lists_a_changed_file_once() {
    let lab = Lab::new();
    read(&lab, "one", &[]);
    read(&lab, "three", &[]);
    let listed = lab.fumehood(&["export", "last", "last~1", "--dry-run"]).expect(0).stdout;
    assert!(listed.ends_with("and\n  file  /data/a.txt, in 2 versions  8B\n"), "{listed}");
}

#[test]
fn an_imported_run_replays_and_can_be_passed_on() {
    let (sender, receiver) = (Lab::new(), Lab::new());
    let id = read(&sender, "one", &[]);
    sender
        .fumehood(&["export", "last", "-o", receiver.path("run.fume").to_str().unwrap()])
        .expect(0);
    assert_eq!(receiver.json(&["import", "run.fume"])["runs"], json!([id]));
    assert_eq!(receiver.json(&["runs"])["imported"], true);
    assert_eq!(receiver.json(&["replay", &id])["replay"], "identical");
    assert_eq!(receiver.replay_elsewhere(), "identical");
}

#[test]
fn forget_and_gc_remove_runs_and_their_bytes() {
    let lab = Lab::new();
    let secret = read(&lab, "a private text", &["--label", "who=a private label"]);
    let kept = read(&lab, "another text", &[]);
    lab.fumehood(&["forget", &secret, "ffff"]).expect(125).says("no run matches");
    assert_eq!(lab.json(&["gc", "--older-than", "1d"])["kept"], 2);
    assert_eq!(lab.json(&["forget", &secret])["removed"], json!([secret]));
    assert!(!files_in(&lab.store()).iter().any(|(_, bytes)| holds(bytes, "a private")));
    lab.fumehood(&["show", &secret]).expect(125);
    lab.fumehood(&["replay", &kept]).expect(0);
    assert_eq!(lab.json(&["gc", "--max-size", "1KiB"])["removed"], json!([kept]));
    assert!(files_in(&lab.store()).iter().map(|(_, bytes)| bytes.len()).sum::<usize>() < 64 << 10);
}

#[test]
fn verify_names_a_damaged_run_and_replay_refuses_it() {
    let lab = Lab::new();
    let id = read(&lab, [7; 100_000], &[]);
    let (path, _) =
        files_in(&lab.store()).into_iter().find(|(_, bytes)| *bytes == [7; 100_000]).unwrap();
    std::fs::write(path, [8; 100_000]).unwrap();
    lab.fumehood(&["verify"]).expect(1).says(&id);
    lab.fumehood(&["replay", "last"]).expect(125).says("the store is damaged");
    read(&lab, [7; 100_000], &[]);
    lab.fumehood(&["verify"]).expect(0);
}
