//! The manual: its guides work as shown, its links lead somewhere, and its page of commands is current.

pub(crate) mod guide;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{BINARY, Lab, Output, checkout, files_in};
use guide::Guide;

/// The guides that other modules follow, since they need a toolchain or the wheel.
const FOLLOWED_ELSEWHERE: [&str; 2] = ["write-a-verifier.md", "grade-from-python.md"];

/// A lab with a copy of the checkout's examples.
pub(crate) fn with_examples() -> Lab {
    let lab = Lab::new();
    for (path, bytes) in files_in(&checkout("examples")) {
        lab.write(path.strip_prefix(checkout("")).unwrap(), bytes);
    }
    lab
}

/// Every page, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let top = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md", "examples/README.md"];
    let docs = files_in(&checkout("docs")).into_iter().map(|(path, _)| path);
    let paths = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let read = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
    paths.chain(top.map(checkout)).map(read).collect()
}

/// The lines of a page outside its fenced code.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("\n```").step_by(2).flat_map(str::lines)
}

/// Where a page's links lead, apart from those to the web.
fn links(page: &str) -> impl Iterator<Item = &str> {
    let ends = prose(page).flat_map(|line| line.split("](").skip(1));
    ends.filter_map(|end| Some(end.split_once(')')?.0)).filter(|link| !link.contains("://"))
}

/// Whether a page has a heading to which GitHub gives this anchor.
fn has_anchor(page: &Path, anchor: &str) -> bool {
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    let page = fs::read_to_string(page).unwrap();
    prose(&page).filter(|line| line.starts_with('#')).any(|heading| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(is_kept).eq(anchor.chars())
    })
}

#[test]
fn the_readme_and_the_guides_work_as_shown() {
    Guide::new(&with_examples(), "README.md", "").finish();
    for (path, _) in files_in(&checkout("docs/guides")) {
        if !FOLLOWED_ELSEWHERE.iter().any(|name| path.ends_with(name)) {
            Guide::new(&with_examples(), path.to_str().unwrap(), "").finish();
        }
    }
}

#[test]
fn every_link_leads_somewhere_and_the_index_has_every_page() {
    let mut faults = Vec::new();
    let mut indexed = BTreeSet::from([checkout("docs/README.md")]);
    for (path, text) in pages() {
        for link in links(&text) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || has_anchor(&target, anchor)) {
                faults.push(format!("{} links to {link}", path.display()));
            } else if path.ends_with("docs/README.md") {
                indexed.insert(target);
            }
        }
    }
    for (path, _) in pages() {
        if path.starts_with(checkout("docs")) && !indexed.contains(&path) {
            faults.push(format!("docs/README.md lacks {}", path.display()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_page_of_commands_is_their_help() {
    let mut script = Lab::new().program(checkout("scripts/command-reference"));
    let made = Output::of(script.current_dir(checkout("")).arg(BINARY)).expect(0).stdout;
    assert!(made.contains("## `workspace apply`"), "{made}");
    let page = fs::read_to_string(checkout("docs/reference/commands.md")).unwrap();
    assert!(
        made == page,
        "docs/reference/commands.md is out of date; run `just command-reference`"
    );
}

#[test]
fn source_names_only_pages_that_exist_and_only_in_comments() {
    let folders = ["host", "plugins", "plugin-sdk", "runtimes"].map(checkout);
    let files = folders.iter().flat_map(|folder| files_in(folder));
    let mut faults = Vec::new();
    for (path, bytes) in files.filter(|(path, _)| path.extension().is_some_and(|it| it == "rs")) {
        for line in String::from_utf8_lossy(&bytes).lines() {
            let Some((before, after)) = line.split_once("docs/") else { continue };
            let Some((page, _)) = after.split_once(".md") else { continue };
            if !before.trim().starts_with("//") || !checkout(&format!("docs/{page}.md")).exists() {
                faults.push(format!("{}: {line}", path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_test_that_cannot_run_is_counted_as_skipped() {
    let lab = Lab::new();
    let harness = "#!/bin/sh\nprintf 'b\\tno data\\n' >>\"$FUMEHOOD_SKIPPED_TESTS\"\n\
                   printf 'test a ... ok\\ntest b ... ok\\ntest result: FAILED. 2 passed; 1 failed\\n'\nexit 101";
    let line = format!("chmod +x t-*; '{}' ./t-*", checkout("scripts/count-skips").display());
    let report = lab.write("t-0123456789abcdef", harness).shell(&line).expect(101).stdout;
    let wanted = "test a ... ok\ntest b ... skipped: no data\ntest result: FAILED. 1 passed; 1 skipped; 1 failed\n";
    assert_eq!(report, wanted);
}
