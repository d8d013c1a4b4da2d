//! `patch`, for unified diffs.

mod apply;
mod parse;

use fumehood_sdk::fs;

use crate::call::{Call, Result, at};
use crate::files::{self, base_name, join};
use crate::options::Options;
use apply::Applied;
use parse::FilePatch;

const OPTIONS: &str = "p|strip= i|input= o|output= d|directory= R|reverse N|forward F|fuzz= b|backup \
    s|silent|quiet dry-run f|force t|batch u|unified E|remove-empty-files no-backup-if-mismatch binary verbose";

struct Patcher {
    options: Options,
    /// The folder that names start from.
    folder: String,
    strip: Option<usize>,
    fuzz: usize,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, OPTIONS)?;
    let folder = options.value("d").unwrap_or_default().to_owned();
    let source = options.value("i").or(options.operands.get(1).map(String::as_str));
    let source = source.filter(|name| *name != "-").map(|name| within(&folder, name));
    let text = call.read(source.as_deref().unwrap_or("-")).await?;
    let patches = parse::patches(&text)?;
    if patches.is_empty() && !text.is_empty() {
        return Err(
            "**** Only garbage was found in the patch input. It takes unified diffs.".into()
        );
    }
    let strip = options.number("p")?;
    let fuzz = options.number("F")?.unwrap_or(2);
    let patcher = Patcher { options, folder, strip, fuzz };
    let mut has_failed = false;
    for patch in patches {
        let patch = if patcher.options.has("R") { patch.reversed() } else { patch };
        has_failed |= !patcher.patch(call, &patch).await?;
    }
    Ok(has_failed.into())
}

fn within(folder: &str, name: &str) -> String {
    if name.starts_with('/') { name.to_owned() } else { join(folder, name) }
}

impl Patcher {
    fn stripped(&self, name: &str) -> Option<String> {
        match self.strip {
            Some(count) => name.splitn(count + 1, '/').nth(count).map(str::to_owned),
            None => Some(base_name(name).to_owned()),
        }
    }

    fn say(&self, call: &mut Call<'_>, line: &str) {
        if !self.options.has("s") {
            call.print(format!("{line}\n"));
        }
    }

    /// Patches one file, and says whether all of its hunks applied.
    async fn patch(&self, call: &mut Call<'_>, patch: &FilePatch<'_>) -> Result<bool> {
        let path_of = |call: &Call<'_>, name: &str| call.path(&within(&self.folder, name));
        let names =
            [&patch.old, &patch.new].into_iter().flatten().filter_map(|name| self.stripped(name));
        let names: Vec<String> = names.collect();
        let existing = names.iter().find(|name| fs::metadata(path_of(call, name)).is_ok());
        let created = names.last().filter(|_| patch.creates());
        let Some(name) = self.options.operands.first().or(existing).or(created) else {
            let named = patch.new.as_ref().or(patch.old.as_ref()).map_or("", String::as_str);
            call.warn(format!("can't find file to patch: {named}. Perhaps -p is wrong or missing"))
                .await?;
            return Ok(false);
        };
        let path = path_of(call, name);
        let old = match fs::read(&path) {
            Err(_) if patch.creates() => Vec::new(),
            read => read.map_err(at(name))?,
        };
        let renamed = names.last().filter(|_| patch.is_rename);
        let target = self.options.value("o").or(renamed.map(String::as_str)).unwrap_or(name);
        let verb = if self.options.has("dry-run") { "checking" } else { "patching" };
        let source = match renamed {
            _ if target == name => String::new(),
            Some(_) => format!(" (renamed from {name})"),
            None => format!(" (read from {name})"),
        };
        self.say(call, &format!("{verb} file {target}{source}"));

        let applied = match self.options.has("f") || !apply::is_applied(patch, &old) {
            true => apply::hunks(patch, &old, self.fuzz),
            false => Applied::skipped(patch),
        };
        applied.notes.iter().for_each(|note| self.say(call, note));
        let is_whole = applied.rejected.is_empty();
        if !is_whole {
            self.reject(call, patch, &applied, target)?;
        }
        let Some(content) = applied.content.filter(|_| !self.options.has("dry-run")) else {
            return Ok(is_whole);
        };
        let has_mismatch = !applied.notes.is_empty() && !self.options.has("no-backup-if-mismatch");
        if target == name && (self.options.has("b") || has_mismatch) {
            fs::write(format!("{path}.orig"), &old).map_err(at(name))?;
        }
        let is_removed = content.is_empty() && (patch.new.is_none() || self.options.has("E"));
        if !is_removed {
            let destination = path_of(call, target);
            files::create_parents(&destination).map_err(at(target))?;
            call.write(if target == "-" { target } else { &destination }, &content).await?;
            if let Some(is_executable) = patch.is_executable {
                fs::set_executable(&destination, is_executable).map_err(at(target))?;
            }
        }
        if is_removed || renamed.is_some_and(|new| new != name) {
            fs::remove_file(&path).map_err(at(name))?;
        }
        Ok(is_whole)
    }

    /// Reports the hunks that did not apply, and saves them beside the file.
    fn reject(
        &self,
        call: &mut Call<'_>,
        patch: &FilePatch<'_>,
        applied: &Applied<'_>,
        name: &str,
    ) -> Result<()> {
        let total = patch.hunks.len();
        let fate = if applied.content.is_some() { "FAILED" } else { "ignored" };
        let plural = if total == 1 { "" } else { "s" };
        call.print(format!("{} out of {total} hunk{plural} {fate}", applied.rejected.len()));
        if !self.options.has("dry-run") {
            call.print(format!(" -- saving rejects to file {name}.rej"));
            let rejects =
                [format!("--- {name}\n+++ {name}\n").as_bytes(), &applied.rejected.concat()]
                    .concat();
            fs::write(call.path(&within(&self.folder, name)) + ".rej", rejects)
                .map_err(at(name))?;
        }
        call.print("\n");
        Ok(())
    }
}
