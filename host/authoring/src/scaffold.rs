//! Starting a project from a template.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result, refuse};
use crate::project::Language;

const IGNORE: &str = ".gitignore";

/// Writes a project into a folder, which may hold other files. Returns the plugin's name.
pub fn create(folder: &Path, language: Language) -> Result<String> {
    let name = name_for(folder, language);
    let (fuel, ignored) = match language {
        Language::Rust => ("1M", ""),
        Language::Python => ("50M", "__pycache__\n"),
        Language::Js => ("50M", "/node_modules\n"),
    };
    let template = language.template().into_iter();
    let mut files: Vec<(PathBuf, String)> = template
        .map(|(path, text)| {
            let text = text.replace("{{name}}", &name).replace("{{fuel}}", fuel);
            (folder.join(&path), if path.ends_with("Cargo.lock") { in_order(&text) } else { text })
        })
        .collect();
    if folder.join(IGNORE).symlink_metadata().is_err() {
        files.push((
            folder.join(IGNORE),
            format!("/target\n/*.wasm\n*.fume\n*.key\n.env\n{ignored}"),
        ));
    }

    if let Some(taken) = files.iter().find_map(|(path, _)| in_the_way(path)) {
        Err(refuse(
            format!("{} is already there, so nothing was written", taken.display()),
            "name a new or an empty folder",
        ))?;
    }
    for (path, text) in &files {
        let file = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()));
        file.context(format!("cannot write {}", path.display()))?;
    }
    Ok(name)
}

/// What stands where a new file, or one of its folders, would go.
fn in_the_way(file: &Path) -> Option<&Path> {
    file.ancestors()
        .find(|path| path.symlink_metadata().is_ok() && (*path == file || !path.is_dir()))
}

/// The folder's name, as one that every package manager and `fumehood install` accept.
fn name_for(folder: &Path, language: Language) -> String {
    let whole = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let given = whole.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words = given.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let name = name[..name.len().min(50)].trim_matches(['-', '_']);
    // A package cannot have the name of one that it depends on.
    let taken =
        language.template().iter().any(|(path, text)| match path.to_str().unwrap_or_default() {
            "Cargo.lock" => text.contains(&format!("name = \"{name}\"")),
            "package-lock.json" => text.contains(&format!("\"node_modules/{name}\"")),
            _ => false,
        });
    match name.starts_with(|c: char| c.is_ascii_alphabetic()) && !taken {
        true => name.to_owned(),
        false => format!("verifier-{name}").trim_end_matches('-').to_owned(),
    }
}

/// A Cargo.lock with its packages sorted by name, as cargo would otherwise rewrite it.
fn in_order(lock: &str) -> String {
    const START: &str = "\n[[package]]\n";
    let mut parts: Vec<&str> = lock.split(START).collect();
    parts[1..].sort_by_key(|package| package.lines().next());
    parts.join(START)
}

/// The manifest of a Cargo workspace whose `members` take in this folder, and the folder's path in it.
/// Cargo refuses to load a workspace that has another as a member.
pub fn claimed_by(folder: &Path) -> Option<(PathBuf, PathBuf)> {
    let folder = folder.canonicalize().ok()?;
    folder.ancestors().skip(1).find_map(|outer| {
        let (manifest, inner) = (outer.join("Cargo.toml"), folder.strip_prefix(outer).ok()?);
        let table: toml::Table = fs::read_to_string(&manifest).ok()?.parse().ok()?;
        let workspace = table.get("workspace")?;
        let list = |key| {
            let items = workspace.get(key).and_then(toml::Value::as_array).into_iter().flatten();
            items.filter_map(toml::Value::as_str).map(|path| path.trim_start_matches("./"))
        };
        let member = list("members").any(|pattern| {
            let glob = globset::GlobBuilder::new(pattern).literal_separator(true).build();
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(inner))
        });
        let excluded = list("exclude").any(|path| inner.starts_with(path));
        (member && !excluded).then(|| (manifest, inner.to_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_folder_gives_a_name_that_builds() {
        for (folder, language, name) in [
            ("a/My Verifier (2)", Language::Rust, "my-verifier-2"),
            ("snake_case", Language::Python, "snake_case"),
            ("3sat", Language::Rust, "verifier-3sat"),
            ("検証", Language::Js, "verifier"),
            ("log", Language::Rust, "verifier-log"),
            ("log", Language::Js, "log"),
            ("zod", Language::Js, "verifier-zod"),
        ] {
            assert_eq!(name_for(Path::new(folder), language), name);
        }
    }
}
