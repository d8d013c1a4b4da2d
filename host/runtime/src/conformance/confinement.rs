//! What a guest cannot do to the host's files, and how each refusal is recorded.

use std::fs;
use std::os::unix::net::UnixListener;

use fumehood_record::Denial;
use fumehood_record::Lookup;
use rustix::fs::{CWD, FileType, Mode, mknodat};

use super::driver::ABIS;
use super::folder::{self, contents};
use super::lab::Lab;
use super::op::how::{CREATE, DIRECTORY, EXCLUSIVE, FOLLOW, READ, TRUNCATE, WRITE};
use super::op::{Op, Place, at};
use crate::Mount;

/// A slot that holds no preopen.
const SPARE: usize = 3;

fn open(path: &str, how: u8) -> Op {
    Op::Open(at(path), how, SPARE)
}

/// Checks, through both ABIs, that all operations but the last succeed, and that the last is the
/// run's one denial: of this target, with the guest's error and the hint that go with the reason.
#[track_caller]
fn assert_denied(lab: &Lab, mounts: &[Mount], ops: &[Op], reason: Denial, target: &str) {
    let (error, hint) = match reason {
        Denial::ReadOnly => ("EROFS", "--overlay"),
        Denial::Escape => ("EPERM", "--mount"),
        Denial::Special => ("EACCES", "regular files"),
        _ => ("ENOENT", "--mount HOST:"),
    };
    for abi in ABIS {
        let (mut answers, run) = lab.run(abi, mounts, ops);
        assert_eq!(answers.pop(), Some(Err(error)), "{abi:?} {ops:?}");
        assert!(answers.iter().all(Result::is_ok), "{abi:?} {ops:?}: {answers:?}");
        let [denied] = &run.denied()[..] else { panic!("{abi:?} {ops:?}: {:?}", run.denied()) };
        assert_eq!((denied.reason, &*denied.target), (reason, target), "{abi:?} {ops:?}");
        assert!(denied.hint.contains(hint), "{}", denied.hint);
    }
}

#[test]
fn every_change_to_a_read_only_mount_is_denied() {
    let lab = Lab::new();
    let (host, original) = (lab.path("data"), contents(&["file=text", "dir/", "link->file"]));
    folder::create(&host, &original);
    let times = || {
        let modified = |name| fs::symlink_metadata(host.join(name)).unwrap().modified().unwrap();
        [".", "file", "dir", "link"].map(modified)
    };
    let before = times();

    let mounts = [Mount::read_only(&host, "/data"), Mount::scratch("/out")];
    let out = || (1, "file".to_owned());
    let (reading, making) = (open("file", READ), Op::Open(out(), CREATE, SPARE));
    for (ops, target) in [
        (vec![open("new", CREATE | WRITE)], "/data/new"),
        (vec![open("new", CREATE | EXCLUSIVE)], "/data/new"),
        (vec![open("file", WRITE)], "/data/file"),
        (vec![open("file", READ | TRUNCATE)], "/data/file"),
        (vec![open("link", WRITE | FOLLOW)], "/data/link"),
        (vec![reading.clone(), Op::SetSize(SPARE, 0)], "/data/file"),
        (vec![reading.clone(), Op::SetTime(SPARE, 1)], "/data/file"),
        (vec![Op::SetTime(0, 1)], "/data"),
        (vec![Op::SetTimeAt(at("file"), true, 1)], "/data/file"),
        (vec![Op::SetTimeAt(at("link"), false, 1)], "/data/link"),
        (vec![Op::MakeDir(at("dir/new"))], "/data/dir/new"),
        (vec![open("dir", DIRECTORY), Op::MakeDir((SPARE, "new".into()))], "/data/dir/new"),
        (vec![Op::RemoveDir(at("dir"))], "/data/dir"),
        (vec![Op::Unlink(at("file"))], "/data/file"),
        (vec![Op::Unlink(at("link"))], "/data/link"),
        (vec![Op::Symlink("file".into(), at("new"))], "/data/new"),
        (vec![Op::Link(at("file"), at("new"))], "/data/new"),
        (vec![Op::Rename(at("file"), at("new"))], "/data/file"),
        (vec![Op::Rename(at("file"), out())], "/data/file"),
        (vec![making.clone(), Op::Rename(out(), at("file"))], "/data/file"),
        (vec![making, Op::Link(out(), at("new"))], "/data/new"),
        (vec![Op::Unlink((2, "out/../data/file".into()))], "/out/../data/file"),
    ] {
        assert_denied(&lab, &mounts, &ops, Denial::ReadOnly, target);
    }

    let ops = [
        reading,
        Op::Write(SPARE, Place::Cursor, "x".into()),
        Op::Write(SPARE, Place::At(0), "x".into()),
        Op::Append(SPARE, "x".into()),
        Op::Link(at("file"), out()),
        Op::Read(SPARE, Place::At(0), 9),
    ];
    for abi in ABIS {
        let (answers, run) = lab.run(abi, &mounts, &ops);
        let bad = || Err("EBADF");
        assert_eq!(answers[1..], [bad(), bad(), bad(), Err("EXDEV"), Ok("text".into())]);
        assert!(run.record.result.changes.is_empty());
    }
    assert_eq!((folder::read(&host), times()), (original, before));
}

#[test]
fn no_path_or_link_leads_out_of_a_mount() {
    let lab = Lab::new();
    let secret = lab.path("host/secret").display().to_string();
    let original = contents(&[
        "secret=hidden",
        "data/",
        "data/file=text",
        "data/dir/",
        "data/dir/top->..",
        "data/up->..",
        "data/relative->../secret",
        &format!("data/absolute->{secret}"),
        "data/chain->relative",
        "data/roundabout->dir/top/../secret",
        "data/return->../data/file",
    ]);
    folder::create(&lab.path("host"), &original);
    let mounts = [Mount::overlay(lab.path("host/data"), "/data")];
    let denied = |ops: &[Op], target: &str| {
        assert_denied(&lab, &mounts, ops, Denial::Escape, target);
    };

    for link in ["up", "relative", "absolute", "chain", "roundabout", "return"] {
        let target = format!("/data/{link}");
        denied(&[open(link, READ | FOLLOW)], &target);
        denied(&[open(link, CREATE | WRITE | FOLLOW)], &target);
        denied(&[open(&format!("{link}/"), READ)], &target);
        denied(&[Op::StatAt(at(link), true)], &target);
        denied(&[Op::Open((1, format!("data/{link}")), READ | FOLLOW, SPARE)], &target);
    }
    for path in ["../secret", "dir/../../secret", "dir/top/../secret", "up/secret", &secret] {
        let target = &if path == secret { secret.clone() } else { format!("/data/{path}") };
        for op in [
            open(path, READ),
            Op::StatAt(at(path), false),
            Op::SetTimeAt(at(path), false, 1),
            Op::ReadLink(at(path)),
            Op::MakeDir(at(path)),
            Op::RemoveDir(at(path)),
            Op::Unlink(at(path)),
            Op::Symlink("file".into(), at(path)),
            Op::Rename(at(path), at("new")),
            Op::Rename(at("file"), at(path)),
            Op::Link(at(path), at("new")),
            Op::Link(at("file"), at(path)),
        ] {
            denied(&[op], target);
        }
    }
    denied(&[Op::ReadLink(at("absolute"))], "/data/absolute");
    denied(&[Op::Symlink(secret.clone(), at("own"))], "/data/own");
    denied(&[Op::Symlink("../secret".into(), at("own")), open("own", FOLLOW)], "/data/own");
    denied(&[Op::Rename(at("dir/top"), at("top")), open("top/secret", READ)], "/data/top/secret");
    denied(&[Op::Open((1, "..".into()), READ, SPARE)], "/..");

    // Through the root, `..` reaches only the made-up folder that holds the mount.
    let beside = [Op::Open((1, "data/../secret".into()), READ, SPARE)];
    assert_denied(&lab, &mounts, &beside, Denial::NotMounted, "/data/../secret");
    let (_, run) = lab.run(ABIS[0], &mounts, &[Op::StatAt(at("absolute"), false)]);
    assert_eq!(run.record.observed.lookups["/data/absolute"], Lookup::Escape);
    assert_eq!(folder::read(&lab.path("host")), original);
}

#[test]
fn pipes_sockets_and_devices_are_never_opened() {
    let lab = Lab::new();
    let host = lab.path("data");
    folder::create(&host, &contents(&["link->pipe"]));
    mknodat(CWD, host.join("pipe"), FileType::Fifo, Mode::RWXU, 0).unwrap();
    let _socket = UnixListener::bind(host.join("socket")).unwrap();

    let mounts = [Mount::overlay(&host, "/data")];
    for (name, how) in [("pipe", READ), ("pipe", WRITE), ("link", FOLLOW), ("socket", READ)] {
        assert_denied(&lab, &mounts, &[open(name, how)], Denial::Special, &format!("/data/{name}"));
    }
    let moved = [Op::Rename(at("pipe"), at("new"))];
    assert_denied(&lab, &mounts, &moved, Denial::Special, "/data/pipe");
    for abi in ABIS {
        let (answers, _) = lab.run(abi, &mounts, &[Op::List(0)]);
        assert_eq!(answers, [Ok("link:link pipe:other socket:other".into())]);
    }
    let devices = [Mount::read_only("/dev", "/dev")];
    assert_denied(&lab, &devices, &[open("zero", READ)], Denial::Special, "/dev/zero");
}

#[test]
fn the_store_and_the_cache_are_invisible() {
    let lab = Lab::new();
    folder::create(&lab.path(""), &contents(&["file=text", "link->store"]));
    let mounts = [Mount::overlay(lab.path(""), "/data")];
    let looks = [
        Op::StatAt(at("store"), false),
        Op::StatAt(at("cache"), false),
        Op::StatAt(at("link"), true),
        open("store", DIRECTORY),
        open("cache/.", READ),
        Op::Rename(at("store"), at("moved")),
        Op::RemoveDir(at("cache")),
    ];
    // A listing answers later lookups, so it is tried both before them and after.
    for (abi, list_at) in ABIS.into_iter().flat_map(|abi| [(abi, 0), (abi, looks.len())]) {
        let mut ops = looks.to_vec();
        ops.insert(list_at, Op::List(0));
        let (mut answers, run) = lab.run(abi, &mounts, &ops);
        assert_eq!(answers.remove(list_at), Ok("file:file link:link".into()));
        assert_eq!(answers, vec![Err("ENOENT"); looks.len()]);
        assert!(run.record.result.changes.is_empty());
    }
    assert!(lab.path("store").is_dir() && lab.path("cache").is_dir());
}
