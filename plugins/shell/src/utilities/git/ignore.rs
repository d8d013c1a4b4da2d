//! The rules of one `.gitignore`.

use regex::bytes::Regex;

use crate::pattern;

/// Each rule's expression for a whole path, with a `/` after a folder, and whether it ignores.
#[derive(Default)]
pub(super) struct Rules(Vec<(Regex, bool)>);

impl Rules {
    pub(super) fn parse(folder: &str, text: &str) -> Self {
        let lines = text
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        Self(lines.filter_map(|line| rule(folder, line)).collect())
    }

    /// Whether a path is ignored, if a rule says.
    pub(super) fn ignores(&self, path: &str, is_folder: bool) -> Option<bool> {
        let path = if is_folder { format!("{path}/") } else { path.to_owned() };
        let last = self.0.iter().rev().find(|(expression, _)| expression.is_match(path.as_bytes()));
        last.map(|(_, ignores)| *ignores)
    }
}

fn rule(folder: &str, line: &str) -> Option<(Regex, bool)> {
    let glob = line.strip_prefix('!').unwrap_or(line);
    let mut source = format!(r"\A{}", regex::escape(folder.trim_end_matches('/')));
    if !glob.trim_end_matches('/').contains('/') {
        source += "(/[^/]+)*";
    }
    let names: Vec<&str> = glob.trim_matches('/').split('/').collect();
    for (index, name) in names.iter().enumerate() {
        source += &match *name {
            "**" if index + 1 == names.len() => "(/[^/]+)+".to_owned(),
            "**" => "(/[^/]+)*".to_owned(),
            _ => format!("/{}", pattern::glob_source(name, "[^/]")),
        };
    }
    source += if glob.ends_with('/') { r"/\z" } else { r"/?\z" };
    Some((Regex::new(&source).ok()?, !line.starts_with('!')))
}
