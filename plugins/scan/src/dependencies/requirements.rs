//! pip's requirements files.

use super::lockfiles::Contents;
use crate::problem::Problem;

/// Options that say where and how to install, but not what.
const SETTINGS: &[&str] = &[
    "--extra-index-url",
    "--find-links",
    "--index-url",
    "--no-binary",
    "--no-index",
    "--only-binary",
    "--pre",
    "--require-hashes",
    "--trusted-host",
    "--use-feature",
    "-f",
    "-i",
];
const INCLUDES: &[&str] = &["--requirement", "--constraint", "-r", "-c"];

/// A line that is no requirement is listed, unless the file has nothing else: then it is an error.
pub(super) fn parse(file: &str, text: &str) -> Result<Contents, Problem> {
    const MALFORMED: &str = "not a requirement such as `name==1.2.3`";
    let mut contents = Contents::default();
    let (mut understood, mut first_malformed) = (false, None);
    for (number, line) in logical_lines(text) {
        if add(&mut contents, number, line.trim()).is_some() {
            understood = true;
        } else {
            first_malformed.get_or_insert(number);
            contents.doubt(number, MALFORMED.to_owned());
        }
    }
    match first_malformed {
        Some(number) if !understood => Err(Problem::at(file, number, MALFORMED)),
        _ => Ok(contents),
    }
}

/// The lines that are not blank, joined at backslashes and without comments, and where each starts.
fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let (mut lines, mut continued) = (Vec::<(usize, String)>::new(), false);
    for (index, line) in text.lines().enumerate() {
        let starts_word =
            |at: &usize| line[..*at].chars().next_back().is_none_or(char::is_whitespace);
        let comment = line.match_indices('#').map(|(at, _)| at).find(starts_word);
        let code = line[..comment.unwrap_or(line.len())].trim_end();
        let part = code.strip_suffix('\\').unwrap_or(code);
        match lines.last_mut() {
            Some((_, joined)) if continued => joined.push_str(part),
            _ if code.is_empty() => {}
            _ => lines.push((index + 1, part.to_owned())),
        }
        continued = code.ends_with('\\');
    }
    lines
}

/// Gives `None` for a malformed line. No reason quotes a URL, which may hold a password.
fn add(contents: &mut Contents, number: usize, line: &str) -> Option<()> {
    if let Some(target) = INCLUDES.iter().find_map(|option| line.strip_prefix(option)) {
        let target = target.trim_start_matches('=').trim().trim_matches(['"', '\'']);
        if target.is_empty() {
            return None;
        } else if target.contains("://") || target.starts_with('/') {
            contents.doubt(number, "includes a URL or an absolute path, which is not read".into());
        } else {
            contents.includes.push((number, target.to_owned()));
        }
        return Some(());
    }
    if line.is_empty() || SETTINGS.iter().any(|option| line.starts_with(option)) {
        return Some(());
    }

    // Markers follow a semicolon, and options such as `--hash` a space.
    let requirement = line.split(';').next()?.replace('\t', " ");
    let requirement = requirement.split(" --").next()?.trim();
    let in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let (name, rest) =
        requirement.split_at(requirement.find(|c| !in_name(c)).unwrap_or(requirement.len()));
    let mut rest = rest.trim_start();
    if rest.starts_with('[') {
        rest = rest.split_once(']')?.1.trim_start();
    }
    if rest.starts_with('@') {
        contents.doubt(number, format!("{name} comes from a URL, and has no version"));
    } else if is_location(requirement) {
        let egg =
            requirement.split_once("#egg=").and_then(|(_, egg)| egg.split(|c| !in_name(c)).next());
        let name = egg.unwrap_or("a package");
        contents.doubt(number, format!("{name} comes from a path or a URL, and has no version"));
    } else if name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        let clauses = rest.trim_start_matches('(').trim_end_matches(')');
        match pinned(clauses)? {
            Some(version) => contents.pin(number, name, Some(version)),
            None => contents.doubt(number, format!("{name}{clauses} is not pinned with `==`")),
        }
    } else {
        return None;
    }
    Some(())
}

fn is_location(requirement: &str) -> bool {
    ["-e", "--editable", ".", "/"].iter().any(|start| requirement.starts_with(start))
        || [".whl", ".zip", ".tar.gz"].iter().any(|end| requirement.ends_with(end))
        || requirement.split(' ').next().is_some_and(|word| word.contains(['/', '\\', '@']))
}

/// The one version that the clauses allow, if there is one; or `None` if they are malformed.
fn pinned(clauses: &str) -> Option<Option<&str>> {
    let mut exact = Vec::new();
    for clause in clauses.split(',').map(str::trim).filter(|clause| !clause.is_empty()) {
        let version = clause.trim_start_matches(['=', '<', '>', '!', '~']);
        let (operator, version) = (&clause[..clause.len() - version.len()], version.trim());
        if version.is_empty() || version.contains(char::is_whitespace) {
            return None;
        }
        match operator {
            "==" | "===" if !version.contains(['*', '$']) => exact.push(version),
            "==" | "<" | "<=" | ">" | ">=" | "!=" | "~=" => {}
            _ => return None,
        }
    }
    Some(exact.first().copied().filter(|first| exact.iter().all(|other| other == first)))
}
