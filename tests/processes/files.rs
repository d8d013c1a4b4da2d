//! The files that programs expect: a working folder, `/dev/null`, links, times and executable bits.

use std::fs;

use serde_json::json;

use super::{assert_error, c_guest, replayed, results, run};
use crate::common::Lab;

#[test]
fn c_honours_the_working_folder_whoever_starts_it() {
    let Some(files) = c_guest("files") else { return };
    let lab = Lab::new();
    lab.write("w/sub/a", "below").write("w/a", "above").write("one", "alone");
    let cases = [
        ("read a", "below"),
        ("read ./a", "below"),
        ("read ../a", "above"),
        ("read /w/a", "above"),
        ("read /in/one", "alone"),
        ("mkdir new", ""),
        ("write new/b made", ""),
        ("move new/b b", ""),
        ("read /w/sub/b", "made"),
        ("list .", "[a][b][new]"),
        ("write /dev/null x", ""),
    ];
    let asks = cases.map(|(step, _)| step);
    let answers: String = cases.map(|(_, answer)| format!("{answer}\n")).concat();
    let mounts = ["--overlay=w:/w", "--mount=one:/in/one"];

    let first = [&["run", &files, "--env=PWD=/w/sub"], &mounts[..], &["--"], &asks].concat();
    assert_eq!(replayed(&lab, &first)["stdout"], answers);
    let plain = json!({"args": asks, "current_dir": "/w/sub"});
    let viewed = json!({"args": asks, "current_dir": "/w/sub", "writable": ["/w", "/in"]});
    for options in [plain, viewed] {
        let grants = [&mounts[..], &["--allow-tool", &files]].concat();
        assert_eq!(results(&lab, &[&run("c-files", options)], &grants)[0]["stdout"], answers);
    }
}

#[test]
fn dev_null_takes_anything_and_gives_nothing() {
    let script = ["write /dev/null a", "append /dev/null b", "read /dev/null", "remove /dev/null"];
    let gave = results(&Lab::new(), &script, &["--max-scratch=0"]);
    assert_eq!(gave.as_array().unwrap()[..3], [json!(null), json!(null), json!("")]);
    assert_error(&gave[3], "/dev/null");
}

#[test]
fn an_absolute_link_leads_into_a_mount_and_leaves_as_a_relative_one() {
    let lab = Lab::new();
    let script = [
        "mkdir /out/sub",
        "write /out/a text",
        "symlink /out/a /out/sub/link",
        "symlink /out/sub /tmp/across",
        "read /tmp/across/link",
        "read-link /out/sub/link",
        "symlink /etc/passwd /out/far",
        "read-link /out/a",
    ];
    let gave = results(&lab, &script, &[]);
    assert_eq!(json!([gave[4], gave[5]]), json!(["text", "/out/a"]));
    assert_error(&gave[6], "/out/far to /etc/passwd: it leads out of its mount");
    assert_error(&gave[7], "not a symbolic link");
    let changes = lab.fumehood(&["show", "last"]).expect(0).stdout;
    assert!(changes.contains("../a"), "{changes}");
}

#[test]
fn appending_and_hard_links_reach_the_same_bytes() {
    let lab = Lab::new();
    lab.write("w/a", "one");
    let script = [
        "append /w/a  two",
        "hard-link /w/a /w/b",
        "append /w/b  three",
        "append /w/new four",
        "read /w/a",
        "read /w/new",
        "hard-link /w/a /tmp/a",
    ];
    let gave = results(&lab, &script, &["--overlay=w:/w"]);
    assert_eq!(json!([gave[4], gave[5]]), json!(["one two three", "four"]));
    assert_error(&gave[6], "different mounts");
    assert_eq!(fs::read_to_string(lab.path("w/a")).unwrap(), "one");
}

#[test]
fn times_follow_the_clock_unless_they_are_set() {
    let lab = Lab::new();
    lab.write("w/a", "one");
    let script = [
        "modified /w/a",
        "sleep 5",
        "append /w/a two",
        "modified /w/a",
        "set-modified /w/a 1234",
        "modified /w/a",
        "set-modified /r/a 1234",
    ];
    let gave = results(&lab, &script, &["--overlay=w:/w", "--mount=w:/r"]);
    assert_eq!(json!([gave[0], gave[3], gave[5]]), json!([946_684_800, 1_704_067_205, 1234]));
    assert_error(&gave[6], "read-only");
}

#[test]
fn executable_bits_are_read_from_the_host_and_shared_between_processes() {
    let Some(files) = c_guest("files") else { return };
    let lab = Lab::new();
    lab.write("w/script", "").write("w/text", "").shell("chmod +x w/script").expect(0);
    let script = [
        "executable /w/script",
        "set-executable /w/script false",
        "executable /w/script",
        &run("c-files", json!({"args": ["make-executable /w text"]})),
        "executable /w/text",
        "set-executable /r/text true",
    ];
    let gave = results(&lab, &script, &["--overlay=w:/w", "--mount=w:/r", "--allow-tool", &files]);
    let seen = json!([gave[0], gave[2], gave[3]["stdout"], gave[4]]);
    assert_eq!(seen, json!([true, false, "0 then 1\n", true]));
    assert_error(&gave[5], "read-only");
}
