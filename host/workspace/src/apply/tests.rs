//! What no guest can be made to show: forged records, races, and any pair of trees.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use fumehood_record::Lookup;
use fumehood_record::{
    Access, Answer, Blob, Change, Grant, Kind, Observed, Outcome, Receipt, Record, Request, RunId,
    RunResult, Store, TranscriptId,
};
use proptest::prelude::*;
use tempfile::TempDir;

use super::{Apply, Conflict, Selection};
use fumehood_runtime::{Error, Options, Runtime, Watch};

#[derive(Clone, Debug, PartialEq)]
enum Item {
    File(String),
    Dir,
    Link(String),
}

type Tree = BTreeMap<String, Item>;

fn file(text: &str) -> Item {
    Item::File(text.to_owned())
}

fn tree<const N: usize>(items: [(&str, Item); N]) -> Tree {
    items.into_iter().map(|(path, item)| (path.to_owned(), item)).collect()
}

fn read(folder: &Path) -> Tree {
    let mut tree = Tree::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        let item = match fs::read_link(&path) {
            Ok(target) => Item::Link(target.display().to_string()),
            Err(_) if path.is_dir() => {
                tree.extend(
                    read(&path).into_iter().map(|(rest, item)| (format!("{name}/{rest}"), item)),
                );
                Item::Dir
            }
            Err(_) => Item::File(fs::read_to_string(&path).unwrap()),
        };
        tree.insert(name, item);
    }
    tree
}

/// A folder that holds one tree, and a stored record which claims to have made another of it.
struct Forged {
    folder: TempDir,
    store: Store,
    run: RunId,
}

impl Forged {
    fn new(before: &Tree, after: &Tree) -> Self {
        let folder = TempDir::new().unwrap();
        let store = Store::open(&folder.path().join("store")).unwrap();
        let target = folder.path().join("around/target");
        fs::create_dir_all(&target).unwrap();
        let mut staging = store.stage();
        let mut blob = |text: &str| staging.add(Blob::new(text));
        let (mut observed, mut changes) = (Observed::default(), BTreeMap::new());
        for (path, item) in before {
            let (host, guest) = (target.join(path), format!("/w/{path}"));
            let lookup = match item {
                Item::File(text) => {
                    observed.files.insert(guest.clone(), Answer::Found(blob(text)));
                    fs::write(host, text).map(|()| Lookup::File(text.len() as u64))
                }
                Item::Dir => fs::create_dir(host).map(|()| Lookup::Dir),
                Item::Link(to) => {
                    std::os::unix::fs::symlink(to, host).map(|()| Lookup::Symlink(to.clone()))
                }
            };
            observed.lookups.insert(guest.clone(), lookup.unwrap());
            changes.insert(guest, Change::Removed);
        }
        for (path, item) in after {
            let change = match item {
                Item::File(text) => {
                    Change::File { content: blob(text), from: Some("/w/../x".into()) }
                }
                Item::Dir => Change::Dir,
                Item::Link(to) => Change::Symlink(to.clone()),
            };
            changes.insert(format!("/w/{path}"), change);
        }
        let mut request = Request::new(blob("guest"), 1, 0);
        request.mounts.insert("/w".to_owned(), Grant { access: Access::Overlay, kind: Kind::Dir });
        let mut result = RunResult::new(Outcome::Ok, 0, TranscriptId::of(b""));
        result.changes = changes;
        let record = Record { observed, request, result };
        let receipt = Receipt::new(record.id());
        staging.add_run(record, receipt.clone(), None);
        store.commit([staging]).unwrap();
        Self { folder, store, run: receipt.run }
    }

    fn target(&self) -> PathBuf {
        self.folder.path().join("around/target")
    }

    fn prepare(&self, undo: bool) -> fumehood_runtime::Result<Apply<'_>> {
        let selection =
            Selection { to: Some(self.target()), undo, partial: true, ..Selection::default() };
        Apply::prepare(&Runtime::new(Options::default()), &self.store, self.run, &selection)
    }

    fn write(&self, undo: bool) -> Vec<(String, Conflict)> {
        write(self.prepare(undo).unwrap())
    }
}

fn write(mut apply: Apply<'_>) -> Vec<(String, Conflict)> {
    apply.write(&()).unwrap();
    let steps = apply.plans().iter().flat_map(|plan| plan.steps());
    steps
        .filter_map(|(path, step)| Some((path.to_owned(), step.status().conflict()?.clone())))
        .collect()
}

#[test]
fn a_forged_path_is_refused() {
    let (deep, long) = (["d"; 129].join("/"), "n".repeat(256));
    let paths = ["../x", "..", "", ".", "./x", "d/../../x", "/x", "x/", "a\0b", &deep, &long];
    let forged = Forged::new(
        &Tree::new(),
        &paths.iter().map(|path| ((*path).to_owned(), file("x"))).collect(),
    );
    let mut patch = Vec::new();
    forged.prepare(false).unwrap().patch(&mut patch, Path::new("patch")).unwrap();
    assert_eq!(patch, b"");
    let conflicts = forged.write(false).into_iter().map(|(_, why)| why);
    assert_eq!(conflicts.collect::<Vec<_>>(), vec![Conflict::Invalid; paths.len()]);
    assert_eq!(read(&forged.folder.path().join("around")), tree([("target", Item::Dir)]));
}

#[test]
fn a_forged_record_cannot_write_through_its_own_link() {
    let link = |to: &str| Item::Link(to.to_owned());
    let after = tree([
        ("absolute", link("/")),
        ("here", link(".")),
        ("here/x", file("x")),
        ("nul", link("a\0")),
        ("up", link("..")),
        ("up/x", file("x")),
    ]);
    let forged = Forged::new(&Tree::new(), &after);
    assert_eq!(forged.write(false).len(), 5);
    let expected = tree([("target", Item::Dir), ("target/here", link("."))]);
    assert_eq!(read(&forged.folder.path().join("around")), expected);
}

#[test]
fn what_changes_while_a_person_reads_is_spared() {
    let before = tree([("a", file("1")), ("d", Item::Dir), ("gone", file("1"))]);
    let after = tree([("a", file("2")), ("d", Item::Dir), ("d/x", file("2")), ("new", file("2"))]);
    let forged = Forged::new(&before, &after);
    let apply = forged.prepare(false).unwrap();
    for name in ["a", "gone", "new"] {
        fs::write(forged.target().join(name), "2").unwrap();
    }
    fs::remove_dir(forged.target().join("d")).unwrap();
    std::os::unix::fs::symlink("..", forged.target().join("d")).unwrap();
    let edited = read(&forged.folder.path().join("around"));
    assert_eq!(write(apply).len(), 4);
    assert!(forged.prepare(true).unwrap().plans().is_empty());
    assert_eq!(read(&forged.folder.path().join("around")), edited);
}

#[test]
fn a_replacement_cut_off_between_its_steps_can_be_undone() {
    let before = tree([("a", file("1"))]);
    let forged = Forged::new(&before, &tree([("a", Item::Dir)]));
    forged.write(false);
    fs::remove_dir(forged.target().join("a")).unwrap();
    assert_eq!(forged.write(true), []);
    assert_eq!(read(&forged.target()), before);
}

#[test]
fn damaged_undo_data_is_not_acted_on() {
    let forged = Forged::new(&Tree::new(), &tree([("a", file("1"))]));
    forged.write(false);
    let mut bytes = forged.store.undo_data(forged.run).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    forged.store.lock_undo(forged.run).unwrap().save(&bytes).unwrap();
    assert!(forged.prepare(true).is_err_and(|error| error.to_string().contains("damaged")));
}

fn any_tree() -> impl Strategy<Value = Tree> {
    let item = prop_oneof![
        2 => Just(Item::Dir),
        2 => "[xy]?".prop_map(Item::File),
        1 => "(z|y)".prop_map(Item::Link),
    ];
    prop::collection::btree_map("(a|b|a-)(/[ab]){0,2}", item, 0..16).prop_map(|items| {
        let mut tree = Tree::new();
        for (path, item) in items {
            if path.rsplit_once('/').is_none_or(|(folder, _)| tree.get(folder) == Some(&Item::Dir))
            {
                tree.insert(path, item);
            }
        }
        tree
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_tree_becomes_any_other_and_comes_back(before in any_tree(), after in any_tree()) {
        let forged = Forged::new(&before, &after);
        for (undo, expected) in [(false, &after), (false, &after), (true, &before), (true, &before)] {
            prop_assert_eq!(forged.write(undo), []);
            prop_assert_eq!(&read(&forged.target()), expected);
        }
    }
}

#[test]
fn a_conflict_that_arises_while_a_person_reads_stops_everything() {
    let before = tree([("a", file("1")), ("z", file("1"))]);
    let forged = Forged::new(&before, &tree([("a", file("2")), ("z", file("2"))]));
    let mut apply = forged.prepare(false).unwrap();
    apply.partial = false;
    fs::write(forged.target().join("z"), "3").unwrap();
    assert_eq!(write(apply), [("z".to_owned(), Conflict::Changed)]);
    assert_eq!(read(&forged.target()), tree([("a", file("1")), ("z", file("3"))]));
}

#[test]
fn a_cancelled_apply_leaves_no_draft() {
    struct AfterOne(AtomicBool);
    impl Watch for AfterOne {
        fn cancelled(&self) -> bool {
            self.0.swap(true, Ordering::Relaxed)
        }
    }
    let forged = Forged::new(&Tree::new(), &tree([("a", file("1")), ("b", file("2"))]));
    let mut apply = forged.prepare(false).unwrap();
    apply.partial = false;
    assert!(matches!(apply.write(&AfterOne(false.into())), Err(Error::Cancelled)));
    assert_eq!(read(&forged.target()), Tree::new());
}
