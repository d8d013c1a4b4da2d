//! `git status` and `git diff`, which show a workspace's changes. There is no repository.

mod changes;
mod diff;
mod ignore;
mod unsaved;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::paths;
use crate::call::{Call, Result};
use crate::files;
use crate::options::Options;
use changes::Change;

const WORKSPACE: &str = "/workspace";
/// The workspace without its changes.
const ORIGINAL: &str = "/original";
const ONLY: &str = "the repository's history is not in the sandbox. Only `git status` and `git diff` work, \
    and show your changes to the workspace, which the user applies and commits.";

/// What to do in place of a subcommand, after its names.
const ADVICE: [(&[&str], &str); 5] = [
    (
        &["checkout", "restore", "reset", "stash", "show"],
        " The files as they were are in /original.",
    ),
    (&["apply", "am"], " Use `patch -p1`."),
    (&["grep"], " Use `grep -r` or `rg`."),
    (&["ls-files"], " Use `rg --files` or `find`."),
    (&["mv", "rm"], " Use `mv` and `rm`."),
];

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let global = Options::parse_until(call.args, "C= c= P|no-pager", 1)?;
    let folder = PathBuf::from(call.path(global.value("C").unwrap_or(".")));
    match global.operands.split_first() {
        Some((name, args)) if name == "status" => status(call, args, &folder),
        Some((name, args)) if name == "diff" => diff::run(call, args, &folder),
        Some((name, _)) => {
            let advice = ADVICE.iter().find(|(names, _)| names.contains(&name.as_str()));
            Err(format!("{name} cannot run: {ONLY}{}", advice.map_or("", |(_, text)| text)).into())
        }
        None => Err(ONLY.into()),
    }
}

fn status(call: &mut Call<'_>, args: &[String], folder: &Path) -> Result<u8> {
    let options = Options::parse(args, "s|short porcelain? b|branch u|untracked-files? long")?;
    let changes = changes::below(folder, &options.operands)?;
    let (new, tracked): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.old.is_none());
    let untracked: BTreeSet<String> = match options.value("u") {
        Some("no") => BTreeSet::new(),
        Some("" | "all") => new.iter().map(|change| change.path.clone()).collect(),
        _ => new.iter().map(|change| outermost_new(&change.path)).collect(),
    };
    let shown = |path: &str| {
        if options.has("porcelain") { path.to_owned() } else { relative(path, folder) }
    };
    let is_deleted = |change: &Change| change.new.is_none();
    if options.has("s") || options.has("porcelain") {
        for change in tracked {
            call.print(format!(
                " {} {}\n",
                if is_deleted(change) { 'D' } else { 'M' },
                shown(&change.path)
            ));
        }
        for path in untracked {
            call.print(format!("?? {}\n", shown(&path)));
        }
        return Ok(0);
    }
    let mut sections = Vec::new();
    if !tracked.is_empty() {
        let line = |change: &&Change| {
            let what = if is_deleted(change) { "deleted: " } else { "modified:" };
            format!("\t{what}   {}\n", shown(&change.path))
        };
        sections.push(
            "Changes not staged for commit:\n".to_owned()
                + &tracked.iter().map(line).collect::<String>(),
        );
    }
    if !untracked.is_empty() {
        let lines: String = untracked.iter().map(|path| format!("\t{}\n", shown(path))).collect();
        sections.push(format!("Untracked files:\n{lines}"));
    }
    if sections.is_empty() {
        sections.push("nothing to commit, working tree clean\n".to_owned());
    }
    call.print(sections.join("\n"));
    Ok(0)
}

/// The outermost folder of a new file that is new too, with a `/`, or else the file.
fn outermost_new(path: &str) -> String {
    let mut folders = path.match_indices('/').map(|(index, _)| &path[..=index]);
    folders
        .find(|folder| !files::is_folder(&files::join(ORIGINAL, folder)))
        .unwrap_or(path)
        .to_owned()
}

/// A path in the workspace, as seen from a folder.
fn relative(path: &str, folder: &Path) -> String {
    let way = paths::relative(&files::join(WORKSPACE, path), &folder.to_string_lossy());
    if path.ends_with('/') { way + "/" } else { way }
}
