use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, LazyLock, Mutex};

use fumehood_record::{Retention, Store};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::apply::{Apply, Selection};
use crate::{Approval, ChangeOutcome, Reply, Session, Workspace};
use fumehood_runtime::{Guest, Options, Runtime, Toolbox, Watch};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new(Options::default()));
static PROBE: LazyLock<Guest> = LazyLock::new(|| {
    let packed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/guests/probe.wasm.zst");
    Guest::from_bytes("probe", zstd::decode_all(fs::File::open(packed).unwrap()).unwrap()).unwrap()
});

struct Site {
    temp: TempDir,
    session: Session,
    workspace: Workspace,
}

impl Site {
    fn new(files: &[(&str, &str)]) -> Self {
        let temp = TempDir::new().unwrap();
        for (path, text) in [("repo/kept", "")].iter().chain(files) {
            put(&temp.path().join(path), text);
        }
        let store = Store::open(&temp.path().join("store")).unwrap();
        let workspace = Workspace::open(&store, Some(&temp.path().join("repo")), None).unwrap();
        let mut toolbox = Toolbox::default();
        toolbox.add(PROBE.clone()).unwrap();
        let watch: Arc<dyn Watch> = Arc::new(());
        let session = Session::new(&RUNTIME, toolbox, &workspace, Default::default(), &watch);
        Self { temp, session: session.unwrap(), workspace }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.temp.path().join("repo").join(path)
    }

    fn watched(&self, steps: &[&str], watch: Arc<dyn Watch>) -> Reply {
        let input = json!({"steps": steps}).to_string();
        self.session.call("probe_steps", &input, Approval::NotAsked, watch).unwrap()
    }

    fn call(&self, steps: &[&str]) -> Value {
        self.watched(steps, Arc::new(())).run.output.unwrap().parse().unwrap()
    }

    /// Applies or undoes, and returns each conflict.
    fn apply(&self, undo: bool) -> Vec<String> {
        let selection = Selection { undo, partial: true, ..Selection::default() };
        let mut apply = Apply::prepare_workspace(&RUNTIME, &self.workspace, &selection).unwrap();
        apply.write(&()).unwrap();
        let steps = apply.plans().iter().flat_map(|plan| plan.steps());
        steps
            .filter_map(|(path, step)| Some(format!("{path} {}", step.status().conflict()?.code())))
            .collect()
    }

    /// Makes a call, with another one wholly inside it.
    fn overlapping(&self, outer: &[&str], inner: &[&str]) -> ChangeOutcome {
        struct Pause(Mutex<Sender<Sender<()>>>);
        impl Watch for Pause {
            fn used_fuel(&self, _: u64) {
                let (resume, wait) = channel();
                if self.0.lock().unwrap().send(resume).is_ok() {
                    let _ = wait.recv();
                }
            }
        }
        let (pause, paused) = channel();
        let steps = [outer, &["work 1000000"]].concat();
        std::thread::scope(|scope| {
            let outer = scope.spawn(|| self.watched(&steps, Arc::new(Pause(Mutex::new(pause)))));
            let resume = paused.recv().unwrap();
            self.call(inner);
            drop((paused, resume));
            outer.join().unwrap().kept
        })
    }
}

fn put(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Every path under a folder, with a file's text.
fn tree(root: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            found.insert(
                path.strip_prefix(root).unwrap().to_owned(),
                fs::read_to_string(&path).ok(),
            );
            pending.extend(Some(path).filter(|path| path.is_dir()));
        }
    }
    found
}

/// Does one of the probe's steps to a real folder.
fn directly(root: &Path, step: &str) -> bool {
    let words: Vec<&str> = step.split(' ').collect();
    let path = root.join(words[1]);
    let done = match words[0] {
        "write" => fs::write(path, words[2]),
        "move" => fs::rename(path, root.join(words[2])),
        "mkdir" => fs::create_dir_all(path),
        "remove" => fs::remove_file(path),
        _ => fs::remove_dir(path),
    };
    done.is_ok()
}

fn step() -> impl Strategy<Value = String> {
    let path = || prop::collection::vec(prop::sample::select(&["a", "a.b", "c"][..]), 1..3);
    (0..8, path(), path(), 0..3).prop_map(|(verb, path, to, text)| {
        let (path, to) = (path.join("/"), to.join("/"));
        match verb {
            0 | 1 => format!("write {path} {text}"),
            2 | 3 => format!("move {path} {to}"),
            4 => format!("mkdir {path}"),
            5 => format!("remove {path}"),
            6 => format!("rmdir {path}"),
            _ => "apply".to_owned(),
        }
    })
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn calls_apply_and_undo_agree_with_a_real_folder(steps in prop::collection::vec(step(), 10..30)) {
        let start = [("a/a", "0"), ("a/c", "1"), ("a.b", "2"), ("kept", "")];
        let site = Site::new(&[]);
        let model = site.temp.path().join("model");
        for (path, text) in start {
            put(&site.path(path), text);
            put(&model.join(path), text);
        }
        let mut applied = tree(&model);
        for step in &steps {
            if step == "apply" {
                prop_assert_eq!(site.apply(false), [""; 0]);
                applied = tree(&model);
            } else {
                prop_assert_eq!(site.call(&[step])[0].is_null(), directly(&model, step), "{}", step);
            }
            prop_assert_eq!(&tree(&site.path("")), &applied);
        }
        site.call(&["write last x"]);
        directly(&model, "write last x");
        for (undo, expected) in [(false, tree(&model)), (true, applied), (false, tree(&model))] {
            prop_assert_eq!(site.apply(undo), [""; 0]);
            prop_assert_eq!(tree(&site.path("")), expected);
            prop_assert_eq!(site.workspace.unapplied().unwrap() > 0, undo);
        }
    }
}

#[test]
fn what_git_ignores_is_neither_seen_nor_written() {
    let site = Site::new(&[
        (".git/info/exclude", "outer-excluded\n"),
        (".gitignore", "\u{feff}.env\r\n/top\r\n"),
        ("repo/.gitignore", "*.log\n!public.log\nbuild/\n{x,y}\n"),
        ("repo/.env", "secret"),
        ("repo/a.log", ""),
        ("repo/public.log", ""),
        ("repo/outer-excluded", ""),
        ("repo/top", ""),
        ("repo/x", ""),
        ("repo/{x,y}", ""),
        ("repo/build/out", ""),
        ("repo/sub/.git/config", ""),
        ("repo/sub/.gitignore", "!b.log\nlocal\n"),
        ("repo/sub/b.log", ""),
        ("repo/sub/build", ""),
        ("repo/sub/local", ""),
    ]);
    std::os::unix::fs::symlink("../.env", site.path("sub/link")).unwrap();
    let top =
        json!([".gitignore File", "kept File", "public.log File", "sub Dir", "top File", "x File"]);
    let sub = json!([".gitignore File", "b.log File", "build File", "link Symlink"]);
    assert_eq!(site.call(&["list .", "list /original", "list sub"]), json!([top, top, sub]));
    site.call(&["write .gitignore !.env", "move sub moved"]);
    for path in
        [".env", "/original/.env", "moved/link", "moved/local", "build/out", "moved/.git/config"]
    {
        let read = site.call(&[&format!("read {path}")]);
        assert!(read[0]["error"].as_str().unwrap().contains("no such file"), "{path}: {read}");
    }

    site.workspace.discard(&[], false).unwrap();
    site.call(&[
        "write .env mine",
        "write new.log x",
        "mkdir .git",
        "write .git/hook x",
        "write sub/build x",
    ]);
    assert_eq!(site.call(&["read .env"]), json!(["mine"]));
    assert_eq!(site.apply(false), [".git hidden", ".git/hook hidden"]);
    assert_eq!(fs::read_to_string(site.path(".env")).unwrap(), "secret");
    assert_eq!(fs::read_to_string(site.path("sub/build")).unwrap(), "x");
}

#[test]
fn only_calls_that_relied_on_what_changed_conflict() {
    let conflict = |path: &str| ChangeOutcome::Conflict(path.to_owned());
    for (outer, inner, kept) in [
        (&["write f 1"][..], &["write f 2"][..], conflict("f")),
        (&["read f", "write g 1"], &["write f 2"], conflict("f")),
        (&["write d/new 1"], &["remove d/f", "rmdir d"], conflict("d")),
        (&["move d e"], &["write d/new 2"], conflict("d/new")),
        (&["read f"], &["write f 2"], ChangeOutcome::Nothing),
        (&["list .", "write g 1"], &["write h 2"], ChangeOutcome::Changes(1)),
        (&["mkdir n", "write n/a 1"], &["mkdir n", "write n/b 2"], ChangeOutcome::Changes(2)),
    ] {
        let site = Site::new(&[("repo/f", "0"), ("repo/d/f", "0")]);
        assert_eq!(site.overlapping(outer, inner), kept, "{outer:?} {inner:?}");
        assert_eq!(site.apply(false), [""; 0]);
        assert!(
            !tree(&site.path("")).values().any(|text| text.as_deref() == Some("1"))
                || matches!(kept, ChangeOutcome::Changes(_))
        );
    }
}

#[test]
fn both_sides_of_an_edit_by_hand_survive() {
    let site = Site::new(&[("repo/f", "0"), ("repo/d/f", "0")]);
    site.call(&["write f agent", "write d/new agent"]);
    put(&site.path("f"), "user");
    fs::remove_dir_all(site.path("d")).unwrap();
    let reply =
        site.watched(&["read f", "list d", "read /original/f", "read /changed"], Arc::new(()));
    let seen = json!(["agent", ["new File"], "user", r#"["d/new","f"]"#]);
    assert_eq!(
        (reply.run.output.unwrap(), reply.contested),
        (seen.to_string(), vec!["f".to_owned()])
    );
    assert_eq!(site.apply(false), ["f changed"]);
    assert_eq!(fs::read_to_string(site.path("d/new")).unwrap(), "agent");
    assert_eq!(site.workspace.discard(&["f".into()], false).unwrap(), ["f"]);
    assert_eq!(site.call(&["read f"]), json!(["user"]));
}

#[test]
fn a_failed_call_commits_and_a_crashed_one_does_not() {
    let site = Site::new(&[]);
    assert_eq!(
        site.watched(&["write a 1", "fail no"], Arc::new(())).kept,
        ChangeOutcome::Changes(1)
    );
    assert_eq!(
        site.watched(&["write b 1", "panic no"], Arc::new(())).kept,
        ChangeOutcome::Unfinished
    );
    assert_eq!(site.call(&["list ."]), json!([["a File", "kept File"]]));
}

#[test]
fn each_call_has_the_real_time_and_a_random_stream_of_its_own() {
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
    let (site, other) = (Site::new(&[]), Site::new(&[]));
    site.call(&["sleep 3600"]);
    other.call(&["sleep 3600"]);
    let mut streams = std::collections::BTreeSet::new();
    for site in [&site, &site, &other] {
        let before = now();
        let reply = site.watched(&["random 16"], Arc::new(()));
        assert!((before..=now()).contains(&reply.run.record.request.clock));
        assert!(streams.insert(reply.run.output));
    }
}

#[test]
fn gc_keeps_the_calls_and_forget_keeps_the_unapplied_work() {
    let site = Site::new(&[("repo/f", "old")]);
    let (workspace, all) = (&site.workspace, Some(0));
    let (store, name) = (&workspace.store, workspace.name());
    site.call(&["write f new"]);
    let mut small = Retention::default();
    small.max_size = all;
    assert_eq!(store.collect(&small).unwrap().kept, 1);
    let mut forget = Retention::default();
    forget.forget_collections.push(name.to_owned());
    assert_eq!(store.collect(&forget).unwrap().kept, 0);
    assert_eq!(store.verify().unwrap().problems, [""; 0]);
    assert_eq!(site.call(&["read f"]), json!(["new"]));
    assert_eq!((site.apply(false), site.apply(true)), (vec![], vec![]));
    assert_eq!(fs::read_to_string(site.path("f")).unwrap(), "old");

    workspace.discard(&[], false).unwrap();
    store.collect(&forget).unwrap();
    assert_eq!(store.collections().unwrap(), [""; 0]);
    assert_eq!(site.call(&["read f"]), json!(["old"]), "a server that is running starts it again");
}

#[test]
fn an_executable_bit_lasts_from_call_to_call_until_it_is_applied() {
    use std::os::unix::fs::PermissionsExt;
    let site = Site::new(&[("repo/f", "0"), ("repo/g", "0")]);
    let on_host = |path| fs::metadata(site.path(path)).unwrap().permissions().mode() & 0o100 != 0;
    let seen = || site.call(&["executable moved", "executable g"]);
    site.call(&["set-executable f true", "set-executable g true"]);
    site.call(&["move f moved", "set-executable g false"]);
    site.call(&["write moved 1"]);
    assert_eq!(seen(), json!([true, false]));
    assert_eq!(site.workspace.discard(&[], true).unwrap(), ["f", "moved"]);

    assert_eq!(site.apply(false), [""; 0]);
    assert_eq!([on_host("moved"), on_host("g")], [true, false]);
    assert_eq!(site.workspace.discard(&[], true).unwrap(), [""; 0]);
    assert_eq!(site.apply(true), [""; 0]);
    assert!(!on_host("f"));
    assert_eq!(seen(), json!([true, false]));
}
