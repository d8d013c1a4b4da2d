//! `fumehood apply`: showing, confirming, writing and taking back a run's changes.

mod copies;
mod guards;
mod merge;
mod modes;
mod out;
mod patch;
mod script;

use std::fs;

use crate::common::{Lab, files_in, holds, optional};
use script::Op::*;
use script::{Op, apply, assert_tree, conflicts, overlaid, run, tree};

const PROJECT: &str = "printf 'one\\ntwo\\n' > edit; echo sh > tool; echo mv > old; echo x > gone
    chmod 750 tool old; chmod 600 gone; echo f > to-dir; ln -s edit link
    mkdir -m 700 to-file private; echo i > to-file/inner; echo k > private/key";

/// A change of every kind, to [`PROJECT`].
const EVERYTHING: &[Op<'_>] = &[
    Put("w/edit", b"one\n2\n"),
    Put("w/tool.tmp", b"new"),
    Mv("w/tool.tmp", "w/tool"),
    Mv("w/old", "w/moved"),
    Rm("w/gone"),
    Rm("w/to-dir"),
    Mkdir("w/to-dir"),
    Put("w/to-dir/new", b"n"),
    Rm("w/to-file/inner"),
    Rmdir("w/to-file"),
    Put("w/to-file", b"f"),
    Mv("w/private", "w/renamed"),
    Rm("w/link"),
    Link("w/link", "to-dir/new"),
];

#[test]
fn every_kind_of_change_is_applied_once_and_undone_exactly() {
    let lab = overlaid(PROJECT, EVERYTHING, &[]);
    let before = tree(&lab.path("w"));
    apply(&lab, "--yes").expect(0).says("applied 14 changes").says("--undo");
    let after = [
        "edit: 644 one\\n2\\n",
        "link: -> to-dir/new",
        "moved: 750 mv\\n",
        "renamed: dir 700",
        "renamed/key: 644 k\\n",
        "to-dir: dir 755",
        "to-dir/new: 644 n",
        "to-file: 644 f",
        "tool: 750 new",
    ];
    assert_tree(&lab, "w", &after);
    apply(&lab, "--yes").expect(0).says("nothing to apply, 14 already there");
    assert_tree(&lab, "w", &after);

    apply(&lab, "--undo").expect(0).says("nothing was written");
    assert_tree(&lab, "w", &after);
    apply(&lab, "--undo --yes").expect(0).says("undid 14 changes");
    assert_eq!(tree(&lab.path("w")), before);
    apply(&lab, "--undo --yes").expect(0).says("nothing to undo");
    assert_eq!(tree(&lab.path("w")), before);
}

#[test]
fn without_a_terminal_or_yes_it_only_shows() {
    let lab = overlaid(PROJECT, EVERYTHING, &[]);
    let before = tree(&lab.path("w"));
    let folder = lab.path("w").canonicalize().unwrap().display().to_string();
    let shown =
        lab.shell("echo y | $FUMEHOOD apply last").expect(0).says("add --yes").says(&folder);
    assert!(
        shown.stdout.contains("+++ b/edit\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"),
        "{}",
        shown.stdout
    );
    let report = apply(&lab, "--json").expect(0).json();
    assert_eq!((&report["confirmed"], &report["written"]), (&false.into(), &0.into()));
    assert_eq!(report["targets"][0]["host"], folder);
    assert_eq!(report["diff"], shown.stdout);
    assert_eq!(tree(&lab.path("w")), before);
}

#[test]
fn a_terminal_is_asked_and_gets_no_escapes() {
    let Some(script) = optional("/usr/bin/script") else { return };
    let lab = overlaid("", &[Put("w/-\x1b[2J\nhint: \u{202e}", b"\x1b]0;x\x07\rhidden\n")], &[]);
    let answer = |answer: &str, options: &str| {
        let command = format!("'$FUMEHOOD apply last {options}'");
        lab.shell(&format!(
            "echo {answer} | TERM=dumb {} -qec {command} /dev/null",
            script.display()
        ))
    };
    let (declined, patch) = (answer("n", "").expect(1), answer("n", "--patch").expect(0));
    assert!(declined.stdout.contains("Write 1 change? [y/N]"), "{}", declined.stdout);
    for shown in [declined.stdout, patch.stdout] {
        let shown = shown.replace("\r\n", "\n");
        assert!(shown.contains("\\rhidden"), "{shown}");
        assert!(!shown.contains(['\x1b', '\x07', '\r', '\u{202e}']) && !shown.contains("\nhint"));
    }
    assert_tree(&lab, "w", &[]);
    answer("y", "").expect(0);
    assert!(lab.path("w/-\x1b[2J\nhint: \u{202e}").is_file());
}

#[test]
fn a_conflict_stops_everything_unless_partial_is_given() {
    let names =
        ["w/clean", "w/edited", "w/deleted", "w/linked", "w/folder", "w/fifo", "w/new", "w/d/new"];
    let mut ops = names.map(|name| Put(name, b"guest")).to_vec();
    ops.extend([Rm("w/kept"), Rmdir("w/empty"), Mv("w/source", "w/taken")]);
    let setup = "mkdir d empty; for f in clean edited deleted linked folder fifo kept source; do echo a > $f; done";
    let lab = overlaid(setup, &ops, &[]);
    lab.shell(
        "cd w; echo b | tee edited kept new taken empty/later; rm -r deleted linked folder fifo d
        ln -s clean linked; mkdir folder; mkfifo fifo",
    )
    .expect(0);
    let mut expected = tree(&lab.path("w"));
    apply(&lab, "--yes").expect(1).says("nothing was written").says("--partial");
    assert_eq!(apply(&lab, "--yes --json").expect(1).json()["written"], 0);
    assert_eq!(tree(&lab.path("w")), expected);
    apply(&lab, "--undo --yes").expect(0).says("nothing to undo");

    expected.insert("clean".into(), "644 guest".into());
    for written in [1, 0] {
        let report = apply(&lab, "--yes --partial --json").expect(1).json();
        assert_eq!(report["written"], written);
        assert_eq!(
            conflicts(&report).join(", "),
            "d/new no-folder, deleted gone, edited changed, empty not-empty, fifo occupied, \
             folder occupied, kept changed, linked occupied, new occupied, source stranded, taken occupied"
        );
        assert_eq!(tree(&lab.path("w")), expected);
    }
    apply(&lab, "").expect(1).says("conflict edited: the host's copy has changed");
}

#[test]
fn undo_spares_later_edits_and_what_it_did_not_write() {
    let mut ops = ["w/a", "w/edited", "w/chmod", "w/same"].map(|name| Put(name, b"2")).to_vec();
    ops.extend([Mkdir("w/d"), Put("w/d/new", b"2"), Rm("w/back")]);
    let lab = overlaid("printf 1 | tee a edited chmod same back", &ops, &[]);
    lab.write("w/same", "2");
    apply(&lab, "--yes").expect(0);
    lab.shell("umask 022; cd w; printf 3 | tee edited d/mine back; chmod 755 chmod").expect(0);
    let edited = tree(&lab.path("w"));
    apply(&lab, "--undo --yes").expect(1).says("--partial");
    assert_eq!(tree(&lab.path("w")), edited);
    let report = apply(&lab, "--undo --yes --partial --json").expect(1).json();
    assert_eq!(
        conflicts(&report),
        ["back occupied", "chmod changed", "d not-empty", "edited changed"]
    );
    let spared = [
        "a: 644 1",
        "back: 644 3",
        "chmod: 755 2",
        "d: dir 755",
        "d/mine: 644 3",
        "edited: 644 3",
        "same: 644 2",
    ];
    assert_tree(&lab, "w", &spared);
}

#[test]
fn only_takes_listed_guest_and_host_paths() {
    let lab = overlaid(PROJECT, EVERYTHING, &[]);
    let before = tree(&lab.path("w"));
    let written = |only: &str| {
        apply(&lab, &format!("--yes --json {only}")).expect(0).json()["written"].clone()
    };
    assert_eq!(written("--only old"), 1);
    // It keeps its mode, though its source has gone.
    assert_eq!(written("--only /w/moved"), 1);
    assert_eq!(tree(&lab.path("w"))["moved"], "750 mv\\n");
    assert_eq!(written("--only w/to-dir/new"), 2);
    assert_eq!(written("--only ./to-file/ --only $PWD/w/edit"), 3);
    apply(&lab, "--yes --only to").expect(125).says("no change at or below");
    assert_eq!(written("--undo --only edit"), 1);
    assert_eq!(written("--undo"), 6);
    assert_eq!(tree(&lab.path("w")), before);
}

#[test]
fn single_files_and_nested_mounts_go_to_their_own_places() {
    let lab = Lab::new();
    lab.shell("umask 022; mkdir w inner; printf 1 > notes; chmod 755 notes").expect(0);
    let ops = ["w/a/b/deep", "w/a/beside", "w/tmp/scratch", "w/one"].map(|name| Put(name, b"2"));
    let mounts =
        ["--overlay=w:/w", "--overlay=inner:/w/a/b", "--scratch=/w/tmp", "--overlay=notes:/w/one"];
    run(&lab, &ops, &mounts).expect(0);
    apply(&lab, "--patch").expect(125).says("--only");
    assert!(apply(&lab, "--patch --only /w/one").expect(0).stdout.contains("+++ b/notes"));
    apply(&lab, "--yes").expect(0);
    assert_tree(&lab, "w", &["a: dir 755", "a/beside: 644 2"]);
    assert_tree(&lab, "inner", &["deep: 644 2"]);
    assert_eq!(tree(&lab.path(""))["notes"], "755 2");
    apply(&lab, "--yes --undo").expect(0);
    assert_tree(&lab, "w", &[]);
    assert_eq!(tree(&lab.path(""))["notes"], "755 1");
}

#[test]
fn the_newest_execution_says_where() {
    let lab = Lab::new();
    lab.write("first/a", "1").write("second/a", "1");
    let id = |mount| {
        run(&lab, &[Put("w/a", b"2")], &["--json", "--overlay", mount]).json()["run"].clone()
    };
    let contents =
        || ["first/a", "second/a"].map(|path| fs::read_to_string(lab.path(path)).unwrap());
    assert_eq!(id("first:/w"), id("second:/w"));
    apply(&lab, "--yes").expect(0).says("/second (the guest's /w)");
    assert_eq!(contents(), ["1", "2"]);
    id("first:/w");
    apply(&lab, "--undo --yes").expect(125).says("/second").says("--to");
    apply(&lab, "--undo --yes --to second").expect(0);
    assert_eq!(contents(), ["1", "1"]);
}

#[test]
fn host_paths_stay_here_and_go_with_the_run() {
    let (lab, other) = (Lab::new(), Lab::new());
    lab.write("unmistakable/a", "1");
    let options = ["--overlay", "unmistakable:/w", "--exclude", "unmistakable.key"];
    run(&lab, &[Put("w/a", b"2"), Put("w/b", b"2")], &options).expect(0);
    fs::remove_file(lab.store().join("index.sqlite")).unwrap();
    apply(&lab, "--yes").expect(0);
    lab.fumehood(&["gc"]).expect(0);
    let knows = |lab: &Lab| {
        files_in(&lab.store()).iter().filter(|(_, bytes)| holds(bytes, "unmistakable")).count()
    };
    assert_eq!(knows(&lab), 2);

    lab.fumehood(&["export", "last", "-o", other.path("run.fume").to_str().unwrap()]).expect(0);
    other.write("copy/a", "1").fumehood(&["import", "run.fume"]).expect(0);
    assert_eq!(knows(&other), 0);
    apply(&other, "--yes").expect(125).says("imported").says("--to DIR");
    assert!(apply(&other, "--patch").expect(0).stdout.contains("-1\n"));
    assert_eq!(
        conflicts(&apply(&other, "--yes --to copy --exclude b --json").expect(0).json()),
        ["b excluded"]
    );
    assert_eq!(fs::read(other.path("copy/a")).unwrap(), b"2");
    apply(&other, "--undo --yes").expect(0);
    assert_eq!(fs::read(other.path("copy/a")).unwrap(), b"1");

    lab.fumehood(&["forget", "last"]).expect(0);
    assert_eq!(knows(&lab), 0);
}

#[test]
fn it_says_when_there_is_little_to_trust_or_to_do() {
    let lab = overlaid("", &[], &[]);
    apply(&lab, "--yes").expect(0).says("nothing to apply");
    run(&lab, &[Put("w/a", b""), Crash], &["--overlay", "w:/w"]).expect(134);
    apply(&lab, "").expect(0).says("ended as trap");
    run(&lab, &[Put("w/a", b"")], &["--scratch", "/w"]).expect(0);
    apply(&lab, "--yes").expect(125).says("--overlay");
}

#[test]
fn a_file_that_does_not_fit_stops_everything() {
    let ops =
        [Put("w/a", b"2"), Rm("w/b"), Mkdir("w/d"), Size("w/d/large", 8 << 20), Put("w/z", b"2")];
    let lab = overlaid("printf 1 | tee a b z", &ops, &[]);
    let before = tree(&lab.path("w"));
    let limited = |options: &str| {
        lab.shell(&format!("ulimit -f 1024; $FUMEHOOD apply last --yes {options}")).expect(1)
    };
    limited("").says("conflict d/large").says("nothing was written");
    assert_eq!(tree(&lab.path("w")), before);

    limited("--partial").says("applied 4 changes");
    apply(&lab, "--yes").expect(0).says("applied 1 change");
    apply(&lab, "--undo --yes").expect(0);
    assert_eq!(tree(&lab.path("w")), before);
}

#[test]
fn a_folder_that_stays_for_what_the_guest_never_saw_is_no_conflict() {
    let ops = [Mv("w/old", "w/new")];
    let setup = "mkdir -p old/sub/cache; printf 1 | tee old/sub/a old/sub/cache/x";
    let lab = overlaid(setup, &ops, &["--exclude", "cache"]);
    let before = tree(&lab.path("w"));
    apply(&lab, "--yes").expect(0).says("skip     old/sub/: the folder stays");
    assert!(lab.path("w/new/sub/a").exists() && !lab.path("w/old/sub/a").exists());
    assert!(lab.path("w/old/sub/cache/x").exists());
    apply(&lab, "--yes --undo").expect(0);
    assert_eq!(tree(&lab.path("w")), before);
}

#[test]
fn a_move_that_cannot_be_written_keeps_its_source() {
    let lab =
        overlaid("mkdir d; seq 500000 > d/large", &[Mv("w/d/large", "w/moved"), Rmdir("w/d")], &[]);
    let before = tree(&lab.path("w"));
    let full = lab.shell("ulimit -f 1024; $FUMEHOOD apply last --yes --partial --json");
    assert_eq!(
        conflicts(&full.expect(1).json()),
        ["d not-empty", "d/large stranded", "moved failed"]
    );
    assert_eq!(tree(&lab.path("w")), before);
    apply(&lab, "--yes").expect(0).says("applied 3 changes");
}

#[test]
fn undo_does_not_bring_back_what_the_user_removed() {
    let lab = overlaid("echo 1 > a", &[Rm("w/a"), Mkdir("w/a")], &[]);
    fs::remove_file(lab.path("w/a")).unwrap();
    apply(&lab, "--yes").expect(0);
    apply(&lab, "--yes --undo").expect(0).says("undid 1 change");
    assert_tree(&lab, "w", &[]);
}
