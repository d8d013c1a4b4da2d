//! `pwd`, `realpath` and `readlink`.

use std::io::{self, ErrorKind};
use std::path::Path;

use fumehood_sdk::fs;

use crate::call::{Call, Result, at};
use crate::files::{self, MOST_LINKS, join};
use crate::options::Options;

pub(super) async fn pwd(call: &mut Call<'_>) -> Result<u8> {
    let is_physical = Options::of(call, "L P")?.last_of(&["L", "P"]) == Some("P");
    let path = call.path(".");
    call.print(if is_physical { without_links(&path).map_err(at(&path))? } else { path } + "\n");
    Ok(0)
}

pub(super) async fn realpath(call: &mut Call<'_>) -> Result<u8> {
    let known = "e|canonicalize-existing m|canonicalize-missing s|no-symlinks relative-to=";
    let options = Options::of(call, known)?;
    let base =
        options.value("relative-to").map(|base| canonical(call, base, &options).map_err(at(base)));
    let base = base.transpose()?;
    for operand in options.required()? {
        match (canonical(call, operand, &options), &base) {
            (Ok(path), Some(base)) => call.print(relative(&path, base) + "\n"),
            (Ok(path), None) => call.print(path + "\n"),
            (Err(error), _) => call.fail(at(operand)(error)).await?,
        }
    }
    Ok(0)
}

pub(super) async fn readlink(call: &mut Call<'_>) -> Result<u8> {
    let known = "f|canonicalize e|canonicalize-existing m|canonicalize-missing n|no-newline";
    let options = Options::of(call, known)?;
    let mut status = 0;
    for operand in options.required()? {
        let found = match options.last_of(&["f", "e", "m"]) {
            Some(_) => canonical(call, operand, &options),
            None => fs::read_link(call.path(operand)),
        };
        match found {
            Ok(path) => call.print(path + if options.has("n") { "" } else { "\n" }),
            Err(_) => status = 1,
        }
    }
    Ok(status)
}

fn canonical(call: &Call<'_>, operand: &str, options: &Options) -> io::Result<String> {
    if operand.is_empty() {
        return Err(ErrorKind::NotFound.into());
    }
    let whole = call.shell.cwd.join(operand).to_string_lossy().into_owned();
    let path = if options.has("s") { call.path(operand) } else { without_links(&whole)? };
    let needed = match options.last_of(&["e", "m"]) {
        Some("e") => &path,
        Some(_) => "/",
        None => files::parent(&path),
    };
    let exists = fs::metadata(needed).is_ok() || files::command_at(&path).is_some();
    if exists { Ok(path) } else { Err(ErrorKind::NotFound.into()) }
}

/// An absolute path with each link in it followed.
fn without_links(path: &str) -> io::Result<String> {
    let reversed = |path: &str| Vec::from_iter(path.rsplit('/').map(str::to_owned));
    let mut pending = reversed(path);
    let mut reached = "/".to_owned();
    let mut links = 0;
    while let Some(name) = pending.pop() {
        let next = files::resolve(Path::new(&reached), &name);
        match fs::read_link(&next) {
            Ok(_) if links == MOST_LINKS => {
                return Err(io::Error::other("Too many levels of symbolic links"));
            }
            Ok(target) => {
                links += 1;
                pending.extend(reversed(&target));
                if target.starts_with('/') {
                    "/".clone_into(&mut reached);
                }
            }
            Err(_) => reached = next,
        }
    }
    Ok(reached)
}

/// The way from a folder to a path. Both are absolute.
pub(super) fn relative(path: &str, folder: &str) -> String {
    let [path, folder] =
        [path, folder].map(|text| Vec::from_iter(text.split('/').filter(|name| !name.is_empty())));
    let shared = path.iter().zip(&folder).take_while(|(a, b)| a == b).count();
    let names = std::iter::repeat_n(&"..", folder.len() - shared).chain(&path[shared..]);
    let way = names.fold(String::new(), |way, name| join(&way, name));
    if way.is_empty() { ".".to_owned() } else { way }
}
