//! Plugins that are programs, tools as processes, and the files that come with a guest.

use std::fs;

use fumehood_record::{Blob, BlobRef, Lookup, Source, Store};
use serde_json::json;

use super::{ending, grant, guest, replayed, results, run};
use crate::common::Lab;

#[test]
fn a_module_with_a_description_is_a_plugin_and_a_program() {
    let lab = Lab::new();
    let report = replayed(&lab, &["run", &guest("greeter"), "echo", "--input", r#"{"a": 1}"#]);
    assert_eq!(report["output"], json!({"input": {"a": 1}, "tool": "echo"}));

    let gave = results(&lab, &["run greet"], &[&grant("greeter")]);
    assert_eq!((ending(&gave[0]), &gave[0]["stdout"]), ("error 3".to_owned(), &json!("hello\n")));
    let refused = results(&lab, &["run greet"], &[]);
    assert!(refused[0].to_string().contains("no granted command"), "{refused}");
}

#[test]
fn a_tool_as_a_process_sees_unsaved_files_and_prints_its_result() {
    let lab = Lab::new();
    let read = |path: &str| run("files_read", json!({"tool_input": {"path": path}}));
    // More than a pipe holds.
    let long = "x".repeat(100_000);
    let echo = run("greeter_echo", json!({"tool_input": {"long": long}}));
    let script = ["write /tmp/a.txt unsaved", &read("/tmp/a.txt"), &read("/tmp/absent"), &echo];
    let gave = results(&lab, &script, &["--allow-tool=files", &grant("greeter")]);
    assert_eq!(ending(&gave[1]), "ok 0");
    assert!(gave[1]["stdout"].as_str().unwrap().contains("unsaved"), "{}", gave[1]);
    assert_eq!(ending(&gave[2]), "error 1");
    assert!(gave[2]["stderr"].as_str().unwrap().contains("/tmp/absent"), "{}", gave[2]);
    let expected = json!({"input": {"long": long}, "tool": "echo"});
    assert_eq!(gave[3]["stdout"], format!("{expected}\n"));
}

#[test]
fn a_guest_with_a_tool_that_needs_approval_is_no_program() {
    let lab = Lab::new();
    let table = format!("[tools.greeter]\nguest = {:?}\napproval = true\n", guest("greeter"));
    lab.write("tools.toml", table);
    let gave = results(&lab, &["run greet", "run greeter_echo"], &["--toolbox=tools.toml"]);
    for refusal in gave.as_array().unwrap() {
        assert!(refusal.to_string().contains("no granted command"), "{refusal}");
    }
}

/// Writes a greeter that lists one file, and returns the path at which that file's bytes are kept.
fn greeter_with_a_file(lab: &Lab, content: &str) -> std::path::PathBuf {
    let blob = BlobRef::of(content.as_bytes());
    let folders = json!({"/usr/lib/greeter": {"name.txt": {"file": blob}}});
    let files = json!({"folders": folders, "note": "", "command": "install it"}).to_string();
    let section = format!("(module (@custom \"fumehood:files\" {files:?})");
    let text = fs::read_to_string(guest("greeter")).unwrap();
    lab.write("greeter.wat", text.replacen("(module", &section, 1));
    let path = format!("../plugins/files/{}", blob.digest);
    lab.write(&path, content).path(path)
}

const READ_IT: [&str; 1] = ["read /usr/lib/greeter/name.txt"];

#[test]
fn a_guests_own_files_are_there_for_whoever_can_start_it() {
    let lab = Lab::new();
    let kept = greeter_with_a_file(&lab, "Ada");
    assert_eq!(results(&lab, &READ_IT, &["--allow-tool=greeter.wat"]), json!(["Ada"]));
    assert_ne!(results(&lab, &READ_IT, &[]), json!(["Ada"]));

    let with = |option: &str| crate::common::steps(&READ_IT, &["--allow-tool=greeter.wat", option]);
    lab.fumehood(&with("--mount=.:/usr/lib/greeter/x")).expect(125).says("keeps its own files");
    fs::write(kept, "Bob").unwrap();
    lab.fumehood(&with("--seed=1")).expect(125).says("missing or damaged");
}

#[test]
fn a_record_that_saw_other_files_than_its_guest_lists_does_not_replay() {
    let lab = Lab::new();
    greeter_with_a_file(&lab, "Ada");
    results(&lab, &READ_IT, &["--allow-tool=greeter.wat"]);
    let store = Store::open(&lab.store()).unwrap();
    let honest = store.resolve("last").unwrap();
    let mut record = store.record(honest).unwrap();
    let mut receipt = store.receipt(honest).unwrap();
    record.observed.lookups.insert("/usr/lib/greeter/planted.py".to_owned(), Lookup::File(1));
    receipt.run = record.id();
    let mut staging = store.stage();
    for blob in record.blobs() {
        staging.add(Blob::new(store.blob(blob).unwrap().to_vec().unwrap()));
    }
    staging.add_run(record, receipt, None);
    store.commit([staging]).unwrap();

    let replay = lab.fumehood(&["replay", "last"]);
    assert_ne!(replay.status, 0);
    let said = replay.stdout + &replay.stderr;
    assert!(said.contains("is not as its guest lists it"), "{said}");
}
