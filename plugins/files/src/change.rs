//! The `write`, `move` and `delete` tools.

use std::io::Read;

use fumehood_sdk::fs::{self, File, Kind};
use fumehood_sdk::{Context, Result, bail, ensure, input, output, tool};

use crate::walk::Walk;
use crate::{lookalike, path};

#[input]
struct Write {
    path: String,
    /// Its whole text, written exactly as given.
    content: String,
}

#[output]
struct Written {
    path: String,
    bytes: usize,
    /// False if it replaced a file.
    created: bool,
}

/// Creates or replaces a file, and makes missing folders. To change a part of one, use edit.
#[tool]
fn write(input: Write) -> Result<Written> {
    let path = lookalike::find(&input.path)?;
    ensure!(!input.path.ends_with('/'), "{} names a folder; add the file's name", input.path);
    let created = fs::metadata(&path).is_err();
    with_folders(&path, || fs::write(&path, &input.content))?;
    Ok(Written { path, bytes: input.content.len(), created })
}

/// Makes the folders above a path and then acts. If anything fails, they are removed again.
fn with_folders(path: &str, act: impl FnOnce() -> std::io::Result<()>) -> Result<()> {
    let mut missing = Vec::new();
    let mut folder = path::split(path).0;
    while !matches!(folder, "." | "/") && fs::metadata(folder).is_err() {
        missing.push(folder);
        folder = path::split(folder).0;
    }
    ensure!(fs::metadata(folder)?.kind == Kind::Dir, "{folder} is a file, not a folder");
    let done = missing.iter().rev().try_for_each(fs::create_dir_all).and_then(|()| act());
    if done.is_err() {
        // Those that were never made fail here, and the first error is the one to report.
        missing.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
    Ok(done?)
}

#[input]
struct Move {
    from: String,
    /// Its whole new path, name included.
    to: String,
    /// Replace a file that is already there.
    #[serde(default)]
    overwrite: bool,
}

#[output]
struct Moved {
    from: String,
    to: String,
}

/// Moves or renames a file or folder, and makes missing folders.
#[tool]
fn r#move(input: Move) -> Result<Moved> {
    let from = lookalike::find(&input.from)?;
    let mut to = lookalike::find(&input.to)?;
    if to == from {
        // A move to a look-alike of the name itself respells it.
        to = path::join(path::split(&from).0, path::split(&path::clean(&input.to)?).1);
    }
    let is_folder = existing(&from)? == Kind::Dir;
    ensure!(from != to, "from and to are the same path");
    ensure!(from != ".", "the working folder itself cannot be moved");
    ensure!(!is_folder || path::below(&to, &from).is_none(), "{from} cannot move into itself");
    let taken = path::kind(&to)?;
    if taken == Some(Kind::Dir) || (input.to.ends_with('/') && !is_folder) {
        let whole = path::join(&to, path::split(&from).1);
        bail!("{} is a folder; give the whole new path, such as {whole}", input.to);
    }
    if taken.is_some() {
        ensure!(!is_folder, "{to} already exists, and a folder cannot replace it");
        ensure!(input.overwrite, "{to} already exists; set overwrite to replace it");
    }
    with_folders(&to, || fs::rename(&from, &to))?;
    Ok(Moved { from, to })
}

fn existing(path: &str) -> Result<Kind> {
    path::kind(path)?.with_context(|| format!("{path}: no such file or folder"))
}

#[input]
struct Delete {
    path: String,
    /// Also delete all that a folder holds.
    #[serde(default)]
    recursive: bool,
}

#[output]
struct Deleted {
    path: String,
    /// How many files, links and folders went.
    deleted: usize,
}

/// Deletes a file, a link or an empty folder.
#[tool]
fn delete(input: Delete) -> Result<Deleted> {
    let path = path::clean(&input.path)?;
    // A look-alike is only named, or a repeated call would delete a second file.
    let found = lookalike::find(&path)?;
    ensure!(
        found == path || path::kind(&found)?.is_none(),
        "{path} does not exist, but {found} looks like it; to delete that, give {}",
        lookalike::spell(&found)
    );
    let kind = existing(&path)?;
    let mut doomed = vec![(path.clone(), kind)];
    if kind == Kind::Dir {
        ensure!(
            path != "." && path::split(&path).0 != "/",
            "{path} is a top folder, and cannot be deleted; delete its entries instead"
        );
        ensure!(
            input.recursive || fs::read_dir(&path)?.is_empty(),
            "{path} is a folder that is not empty; set recursive to delete all that it holds"
        );
        doomed.extend(removable(&path).context("nothing was deleted")?);
    }
    for (path, kind) in doomed.iter().rev() {
        if *kind == Kind::Dir { fs::remove_dir(path) } else { fs::remove_file(path) }?;
    }
    Ok(Deleted { path, deleted: doomed.len() })
}

/// All that a folder holds, if all of it can go. The host removes only what it can put on record.
fn removable(folder: &str) -> Result<Vec<(String, Kind)>> {
    let mut walk = Walk::new(folder, usize::MAX)?;
    let entries: Vec<_> = walk.by_ref().map(|found| (found.path, found.kind)).collect();
    if let Some(reason) = walk.skipped.into_list().first() {
        bail!("{reason}");
    }
    for (path, kind) in &entries {
        match kind {
            Kind::File => drop(File::open(path)?.read(&mut [0])?),
            Kind::Dir | Kind::Symlink => {}
            _ => bail!("{path} is a device, pipe or socket"),
        }
    }
    Ok(entries)
}
