//! What preview1's C libraries and its conformance suite rely on, beyond the shared operations.

use super::driver::{Abi, Arg, Memory, Script};
use super::folder::{self, contents};
use super::lab::Lab;
use super::p1::{entries, outcome};
use crate::Mount;

const ZERO: Arg = Arg::Is(0);
const FIRST_PREOPEN: Arg = Arg::Is(3);

/// Adds a `path_open` from the first preopen, and returns the descriptor.
fn open(script: &mut Script, path: &str, how: u32, rights: u64, flags: u32) -> Arg {
    let ([path, length], out) = (script.text(path), script.room(4));
    let (how, rights, flags) = (how.into(), rights.into(), flags.into());
    let args = [FIRST_PREOPEN, ZERO, path, length, how, rights, ZERO, flags, out.into()];
    script.call("path_open", &args);
    Arg::From(out)
}

/// Adds a call that describes a descriptor, and returns where it does so.
fn get(script: &mut Script, name: &str, fd: Arg) -> u32 {
    let out = script.put(&[0; 64]);
    script.call(name, &[fd, out.into()]);
    out
}

fn run(mounts: &[Mount], script: &Script) -> Vec<u8> {
    Lab::new().run_script(Abi::P1, mounts, script).0
}

#[test]
fn only_what_was_granted_is_not_a_socket() {
    let mut script = Script::empty(Abi::P1);
    let calls = [1u32, 3, 4].map(|fd| script.call("sock_shutdown", &[fd.into(), Arg::Is(1)]));
    for (mounts, third) in [(vec![], "EBADF"), (vec![Mount::scratch("/")], "ENOTSOCK")] {
        let memory = run(&mounts, &script);
        let errors = calls.map(|call| outcome(&Memory(&memory), call).unwrap_err());
        assert_eq!(errors, ["ENOTSOCK", third, "EBADF"]);
    }
}

#[test]
fn preopens_are_in_order_with_one_root() {
    let mut script = Script::empty(Abi::P1);
    let preopens = [3u32, 4, 5, 6].map(|fd| {
        let (stat, name) = (get(&mut script, "fd_prestat_get", fd.into()), script.room(8));
        (script.call("fd_prestat_dir_name", &[fd.into(), name.into(), Arg::Is(8)]), stat, name)
    });
    for (paths, expected) in [(["/b", "/a"], "/a /b /"), (["/b", "/"], "/ /b")] {
        let memory = run(&paths.map(Mount::scratch), &script);
        let memory = Memory(&memory);
        let given = preopens.iter().filter(|(call, ..)| outcome(&memory, *call).is_ok());
        let names = given.map(|(_, stat, name)| memory.text(*name, memory.u32(stat + 4)));
        assert_eq!(names.collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn rights_and_flags_show_how_a_descriptor_was_opened() {
    let (read, seek, write, append_and_sync) = (1 << 1, 1 << 2, 1 << 6, 0b10001);
    let mut script = Script::empty(Abi::P1);
    let writer = open(&mut script, "file", 1, write, append_and_sync);
    let reader = open(&mut script, "file", 0, read, 0);
    let [root, writer, reader] =
        [FIRST_PREOPEN, writer, reader].map(|fd| get(&mut script, "fd_fdstat_get", fd));

    let memory = run(&[Mount::scratch("/")], &script);
    let memory = Memory(&memory);
    let rights = |at: u32| memory.u64(at + 8) & (read | seek | write);
    // A folder is opened again with its own rights, which must not ask for writing.
    assert_eq!([root, writer, reader].map(rights), [read, seek | write, read | seek]);
    assert_eq!(memory.u64(root + 16), (1 << 30) - 1);
    assert_eq!([writer, reader].map(|at| memory.u32(at) >> 16), [append_and_sync, 0]);
}

#[test]
fn a_listing_goes_on_from_a_cookie_and_agrees_with_stat() {
    let lab = Lab::new();
    folder::create(&lab.path("data"), &contents(&["a=same", "b=same", "c=same"]));
    let mut script = Script::empty(Abi::P1);
    let list = |script: &mut Script, room: u32, cookie: u64| {
        let (buffer, out) = (script.room(256), script.room(4));
        let args = [FIRST_PREOPEN, buffer.into(), room.into(), cookie.into(), out.into()];
        script.call("fd_readdir", &args);
        (buffer, out)
    };
    let start = list(&mut script, 90, 0);
    let fds = [".", "a", "b", "c"].map(|name| open(&mut script, name, 0, 0, 0));
    let stats = fds.map(|fd| get(&mut script, "fd_filestat_get", fd));
    let [path, length] = script.text("a");
    script.call("path_unlink_file", &[FIRST_PREOPEN, path, length]);
    let rest = list(&mut script, 256, 3);

    let (memory, _) = lab.run_script(Abi::P1, &[Mount::overlay(lab.path("data"), "/")], &script);
    let memory = Memory(&memory);
    assert_eq!(memory.u32(start.1), 90, "a full buffer says that there is more");
    let parts = [start, rest].map(|(buffer, out)| entries(&memory, buffer, memory.u32(out)));
    assert_eq!(memory.u64(parts[0][2].0), 3);
    let (inodes, names): (Vec<_>, Vec<_>) =
        parts.concat().into_iter().map(|(at, name)| (memory.u64(at + 8), name)).unzip();
    assert_eq!(names, [".", "..", "a", "b", "c"]);
    let [root, a, b, c] = stats.map(|at| memory.u64(at + 8));
    assert_eq!(inodes, [root, root, a, b, c]);
    assert!(root < a && a < b && b < c);
}

#[test]
fn each_time_is_set_by_itself_and_to_the_nanosecond() {
    let mut script = Script::empty(Abi::P1);
    let file = open(&mut script, "file", 1, 0, 0);
    let before = get(&mut script, "fd_filestat_get", file);
    let steps = [0b0001u8, 0b0100, 0b0011, 0b1100].map(|which| {
        let args = [file, Arg::Is(7), Arg::Is(9), which.into()];
        (script.call("fd_filestat_set_times", &args), get(&mut script, "fd_filestat_get", file))
    });

    let memory = run(&[Mount::scratch("/")], &script);
    let memory = Memory(&memory);
    let times = |at: u32| [memory.u64(at + 40), memory.u64(at + 48)];
    let [_, made] = times(before);
    assert!(made > fumehood_machine::profile::CLOCK_START);
    let refused = (Err("EINVAL"), [7, 9]);
    assert_eq!(
        steps.map(|(call, stat)| (outcome(&memory, call), times(stat))),
        [(Ok(()), [7, made]), (Ok(()), [7, 9]), refused, refused]
    );
}

#[test]
fn stdio_is_ready_before_a_timer_and_can_be_renumbered() {
    let mut script = Script::empty(Abi::P1);
    let timer = [10, 0, 1, 200_000_000, 0, 0];
    let subscriptions = [timer, [11, 1, 0, 0, 0, 0], [12, 2, 2, 0, 0, 0]];
    let subscriptions = subscriptions.map(|words| words.map(u64::to_le_bytes));
    let subscriptions = script.put(subscriptions.as_flattened().as_flattened());
    let (events, count) = (script.room(96), script.room(4));
    script.call("poll_oneoff", &[subscriptions.into(), events.into(), Arg::Is(3), count.into()]);
    script.call("fd_renumber", &[Arg::Is(2), FIRST_PREOPEN]);
    let closes = [2u32, 3].map(|fd| script.call("fd_close", &[fd.into()]));

    let memory = run(&[], &script);
    let memory = Memory(&memory);
    assert_eq!(memory.u32(count), 2);
    let fired = [events, events + 32].map(|at| (memory.u64(at), memory.u32(at + 8)));
    assert_eq!(fired, [(11, 1 << 16), (12, 2 << 16)]);
    assert_eq!(closes.map(|call| outcome(&memory, call)), [Err("EBADF"), Ok(())]);
}
