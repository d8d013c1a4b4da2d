//! `tar`: creating, listing and extracting.

use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use fumehood_sdk::fs::{self, Kind};
use regex::bytes::Regex;
use tar::{Archive, Builder, Entry, EntryType, Header};

use super::gzip::Codec;
use super::ls::rights;
use crate::call::{Call, Result, at};
use crate::files::{self, Found, Walk};
use crate::options::Options;
use crate::pattern;

const OPTIONS: &str = "c|create x|extract t|list f|file= C|directory= z|gzip j|bzip2 a|auto-compress \
    v|verbose O|to-stdout T|files-from= h|dereference p|preserve-permissions m|touch exclude= \
    strip-components= wildcards no-same-owner overwrite";

struct Tar {
    options: Options,
    /// The folder that members' names start from.
    folder: PathBuf,
    excluded: Vec<Regex>,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let mut options = Options::parse(&with_dashes(call.args), OPTIONS)?;
    if let Some(list) = options.value("T") {
        let names = String::from_utf8_lossy(&call.read(list).await?).into_owned();
        options.operands.extend(names.lines().map(str::to_owned));
    }
    if options.values("C").count() > 1 {
        return Err("only one -C is supported here".into());
    }
    let folder = call.path(options.value("C").unwrap_or("."));
    fs::metadata(&folder).map_err(at(options.value("C").unwrap_or(".")))?;
    let excluded =
        options.values("exclude").map(|glob| pattern::glob(glob, false)).collect::<Result<_>>()?;
    let tar = Tar { options, folder: folder.into(), excluded };
    let archive = tar.options.value("f").unwrap_or("-");
    match tar.options.last_of(&["c", "x", "t"]) {
        Some("c") => tar.create(call, archive).await?,
        Some(_) => tar.read(call, archive).await?,
        None => return Err("give one of -c, -t and -x".into()),
    }
    Ok(0)
}

/// Turns the old form, as in `tar czf a.tgz src`, into options.
fn with_dashes(args: &[String]) -> Vec<String> {
    let Some((letters, mut rest)) = args.split_first().filter(|(first, _)| !first.starts_with('-'))
    else {
        return args.to_vec();
    };
    let mut words = Vec::new();
    for letter in letters.chars() {
        words.push(format!("-{letter}"));
        if "fCT".contains(letter) {
            words.extend(rest.split_off_first().cloned());
        }
    }
    [&words, rest].concat()
}

/// A member's name, and those of the folders that it is in.
fn with_ancestors(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(index, _)| &name[..index]).chain([name])
}

impl Tar {
    fn is_excluded(&self, name: &str) -> bool {
        let matches = |path: &str| {
            let mut tails =
                path.match_indices('/').map(|(index, _)| &path[index + 1..]).chain([path]);
            tails.any(|tail| self.excluded.iter().any(|glob| glob.is_match(tail.as_bytes())))
        };
        with_ancestors(name).any(matches)
    }

    async fn create(&self, call: &mut Call<'_>, archive: &str) -> Result<()> {
        let follows = self.options.has("h");
        let own_path = call.path(archive);
        let mut builder = Builder::new(Vec::new());
        let mut names = String::new();
        for operand in &self.options.operands {
            let walk = Walk::new(operand, files::resolve(&self.folder, operand), follows);
            let mut walk = walk.map_err(at(operand))?.following_links(follows);
            while let Some(found) = walk.next() {
                if self.is_excluded(&found.shown) || found.path == own_path {
                    continue;
                }
                names += &append(&mut builder, &found).map_err(at(&found.shown))?;
                if found.kind == Kind::Dir {
                    walk.enter(&found).map_err(at(&found.shown))?;
                }
            }
        }
        let mut bytes = builder.into_inner().map_err(at(archive))?;
        let has_suffix = |suffix| self.options.has("a") && archive.ends_with(suffix);
        if self.options.has("z") || has_suffix("gz") {
            bytes = Codec::Gzip.pack(&bytes).map_err(at(archive))?;
        } else if self.options.has("j") || has_suffix("bz2") {
            bytes = Codec::Bzip2.pack(&bytes).map_err(at(archive))?;
        }
        if self.options.has("v") {
            call.write(if archive == "-" { "/dev/stderr" } else { "-" }, names.as_bytes()).await?;
        }
        call.write(archive, &bytes).await
    }

    async fn read(&self, call: &mut Call<'_>, archive: &str) -> Result<()> {
        let mut bytes = call.read(archive).await?;
        if let Some(codec) = Codec::of(&bytes) {
            bytes = codec.unpack(&bytes).map_err(at(archive))?;
        }
        let glob = |operand: &String| pattern::glob(operand.trim_end_matches('/'), false);
        let wanted = self.options.operands.iter().map(glob).collect::<Result<Vec<_>>>()?;
        let mut is_found = vec![false; wanted.len()];
        let strip = self.options.number("strip-components")?.unwrap_or(0);
        let broken =
            |_| format!("{archive}: it is no whole tar archive, plain or packed by gzip or bzip2");
        for entry in Archive::new(bytes.as_slice()).entries().map_err(broken)? {
            let mut entry = entry.map_err(broken)?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let index = wanted
                .iter()
                .position(|glob| with_ancestors(&name).any(|one| glob.is_match(one.as_bytes())));
            let is_member = !entry.header().entry_type().is_pax_global_extensions();
            if !is_member || self.is_excluded(&name) || (index.is_none() && !wanted.is_empty()) {
                continue;
            }
            index.into_iter().for_each(|index| is_found[index] = true);
            match (self.options.has("t"), self.options.has("v")) {
                (true, true) => call.print(long_line(&entry, &name).map_err(broken)?),
                (false, false) => {}
                _ => call.print(format!("{name}\n")),
            }
            if self.options.has("O") {
                entry.read_to_end(&mut call.out).map_err(broken)?;
            } else if self.options.has("x") {
                self.extract(&mut entry, &name, strip).map_err(at(&name))?;
            }
        }
        match is_found.iter().position(|is_found| !is_found) {
            Some(index) => {
                Err(format!("{}: Not found in archive", self.options.operands[index]).into())
            }
            None => Ok(()),
        }
    }

    /// Where a member goes, unless all of its name is stripped.
    fn place(&self, name: &str, strip: usize) -> io::Result<Option<String>> {
        let names: Vec<&str> =
            name.split('/').filter(|name| !name.is_empty()).skip(strip).collect();
        if names.contains(&"..") {
            return Err(io::Error::other("Member name contains '..'"));
        }
        Ok((!names.is_empty()).then(|| files::resolve(&self.folder, &names.join("/"))))
    }

    fn extract(&self, entry: &mut Entry<'_, &[u8]>, name: &str, strip: usize) -> io::Result<()> {
        let Some(path) = self.place(name, strip)? else { return Ok(()) };
        let kind = entry.header().entry_type();
        if kind.is_dir() {
            return fs::create_dir_all(&path);
        }
        files::create_parents(&path)?;
        if fs::symlink_metadata(&path).is_ok() {
            fs::remove_file(&path)?;
        }
        let target = link_target(entry);
        match kind {
            EntryType::Symlink => fs::symlink(target, &path),
            EntryType::Link => {
                fs::hard_link(self.place(&target, strip)?.unwrap_or_default(), &path)
            }
            _ => {
                let mut content = Vec::new();
                entry.read_to_end(&mut content)?;
                fs::write(&path, content)?;
                fs::set_executable(&path, entry.header().mode()? & 0o100 != 0)?;
                fs::set_modified(&path, Duration::from_secs(entry.header().mtime()?))
            }
        }
    }
}

/// Adds a member, and returns its line for `-v`.
fn append(builder: &mut Builder<Vec<u8>>, found: &Found) -> io::Result<String> {
    let mut name = found.shown.trim_start_matches('/').trim_start_matches("../").to_owned();
    let mut header = Header::new_gnu();
    header.set_mode(files::mode(&found.path, found.kind));
    header.set_mtime(fs::symlink_metadata(&found.path)?.modified.as_secs());
    header.set_uid(0);
    header.set_gid(0);
    let mut content = Vec::new();
    match found.kind {
        Kind::Dir => {
            name = files::join(&name, "");
            header.set_entry_type(EntryType::Directory);
        }
        Kind::Symlink => {
            header.set_entry_type(EntryType::Symlink);
            header.set_link_name(fs::read_link(&found.path)?)?;
        }
        _ => {
            header.set_entry_type(EntryType::Regular);
            content = fs::read(&found.path)?;
        }
    }
    header.set_size(content.len() as u64);
    // The tar crate would drop the `./` that GNU's tar keeps.
    match header.as_old_mut().name.get_mut(..name.len()) {
        Some(field) => {
            field.copy_from_slice(name.as_bytes());
            header.set_cksum();
            builder.append(&header, content.as_slice())?;
        }
        None => builder.append_data(&mut header, &name, content.as_slice())?,
    }
    Ok(name + "\n")
}

fn link_target(entry: &Entry<'_, &[u8]>) -> String {
    String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned()
}

fn long_line(entry: &Entry<'_, &[u8]>, name: &str) -> io::Result<String> {
    let header = entry.header();
    let kind = match header.entry_type() {
        EntryType::Directory => Kind::Dir,
        EntryType::Symlink => Kind::Symlink,
        _ => Kind::File,
    };
    let link =
        if kind == Kind::Symlink { format!(" -> {}", link_target(entry)) } else { String::new() };
    let rights = rights(kind, header.mode()?);
    let owner = format!("{}/{}", header.uid()?, header.gid()?);
    let time =
        files::format_time(Duration::from_secs(header.mtime()?), "%F %R").unwrap_or_default();
    Ok(format!("{rights} {owner} {:15} {time} {name}{link}\n", entry.size()))
}
