//! `fumehood keygen`

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use fumehood_record::sys::PermissionsExt;
use fumehood_runtime::signing::PrivateKey;
use serde_json::json;

use crate::context::{Context, Refusal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The path of the two files, NAME.key and NAME.pub
    #[arg(default_value = "fumehood")]
    name: PathBuf,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<u8> {
    let has_extension = args.name.extension().is_some_and(|own| own == "key" || own == "pub");
    let stem = if has_extension { args.name.with_extension("") } else { args.name.clone() };
    if stem.file_name().is_none() || stem.to_string_lossy().ends_with('/') {
        let message = format!("{} names a folder, and no key in it", stem.display());
        Err(Refusal::new(message, "add a name, as in keys/release"))?;
    }
    let [private, public] = ["key", "pub"].map(|extension| stem.with_added_extension(extension));
    if let Some(taken) = [&private, &public].iter().find(|path| path.symlink_metadata().is_ok()) {
        let message = format!("{} exists, and a key is never overwritten", taken.display());
        Err(Refusal::new(message, "give another name, as in `fumehood keygen release`"))?;
    }
    let key = PrivateKey::generate()?;
    let ignore_file = keep_out_of_git(&private)?;
    create(&private, 0o600, &key.to_pem())?;
    create(&public, 0o644, &key.public().to_pem())?;

    let (key, private, public) = (key.public(), private.display(), public.display());
    if context.json {
        let (private, public) = (private.to_string(), public.to_string());
        context.console.json(&json!({"key": key, "private": private, "public": public}));
    } else {
        context
            .console
            .out(&format!("wrote {private}, to keep secret, and {public}, to give out\n{key}"));
        if let Some(file) = ignore_file {
            context.console.note(&format!("added the private key to {}", file.display()));
        }
    }
    Ok(0)
}

/// Adds a key to the `.gitignore` beside it, and returns that file unless it had the key already.
/// This is done outside a repository too, since the folder may become one.
fn keep_out_of_git(key: &Path) -> Result<Option<PathBuf>> {
    let path = key.with_file_name(".gitignore");
    let mut rule = b"/".to_vec();
    for byte in key.file_name().unwrap_or_default().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' => rule.push(b'?'),
            b'\\' | b'*' | b'?' | b'[' => rule.extend([b'\\', *byte]),
            _ => rule.push(*byte),
        }
    }
    let append = || -> io::Result<bool> {
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        let old = if path.exists() { fs::read(&path)? } else { Vec::new() };
        // A later exception may undo an earlier rule.
        let lines = old.rsplit(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end);
        let mut final_rules = lines.take_while(|line| !line.starts_with(b"!"));
        if final_rules.any(|line| line == rule || line == b"*.key") {
            return Ok(false);
        }
        let gap: &[u8] = if old.is_empty() || old.ends_with(b"\n") { b"" } else { b"\n" };
        let mut file = File::options().append(true).create(true).open(&path)?;
        file.write_all(&[gap, &rule, b"\n"].concat())?;
        Ok(true)
    };
    let added = append()
        .with_context(|| format!("cannot add the key to {}, so none was made", path.display()))?;
    Ok(added.then_some(path))
}

fn create(path: &Path, mode: u32, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let permissions = Permissions::from_mode(mode);
        let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(&path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
