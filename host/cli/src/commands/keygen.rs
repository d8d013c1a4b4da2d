//! `fumehood keygen`

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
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
    }
    Ok(0)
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
