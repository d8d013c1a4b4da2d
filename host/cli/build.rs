//! Lists the files under `embedded/`, the project templates and the SDKs, for the binary to include.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=embedded");
    let mut files = Vec::new();
    list(Path::new("embedded"), &mut files)?;
    files.sort();
    let entry = |path: &PathBuf| {
        let name = path.strip_prefix("embedded").unwrap_or(path);
        format!(
            "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n"
        )
    };
    let table = format!("&[{}]", files.iter().map(entry).collect::<String>());
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("embedded.rs"), table)
}

/// Follows links, and leaves out what editors and interpreters drop in a checkout.
fn list(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name == "__pycache__" || name == "node_modules" {
            continue;
        }
        match entry.path() {
            path if path.is_dir() => list(&path, files)?,
            path => files.push(path),
        }
    }
    Ok(())
}
