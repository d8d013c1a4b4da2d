//! Source text, which is given in a field or in a file.

use fumehood_sdk::{Result, bail, fs, input};
use serde::Serialize;

const MAX_SOLUTION: usize = 1 << 20;
/// The largest file of a task's own code.
const MAX_TASK_FILE: u64 = 64 << 20;

/// Python source, whole or as a list of pieces.
#[input]
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Code {
    Whole(String),
    Pieces(Vec<String>),
}

impl Code {
    /// All of it, as one text.
    pub(crate) fn joined(&self) -> String {
        match self {
            Self::Whole(text) => text.clone(),
            Self::Pieces(pieces) => pieces.join("\n"),
        }
    }
}

/// A program of the task's.
pub(crate) struct Source {
    pub(crate) text: String,
    /// The folder of its file, where its headers may be.
    pub(crate) folder: Option<String>,
}

impl Source {
    /// The source that the field `name` or `name_file` gives. An empty field gives none.
    pub(crate) fn read(
        name: &str,
        text: Option<String>,
        path: Option<&str>,
    ) -> Result<Option<Self>> {
        Ok(match (text.filter(|text| !text.trim().is_empty()), path) {
            (None, None) => None,
            (Some(text), None) => Some(Self { text, folder: None }),
            (None, Some(path)) => {
                let folder = path.rsplit_once('/').map(|(folder, _)| folder.to_owned());
                let text = fs::read_text(path, MAX_TASK_FILE)?;
                Some(Self { text, folder: folder.filter(|folder| !folder.is_empty()) })
            }
            (Some(_), Some(_)) => bail!("give `{name}` or `{name}_file`, and not both"),
        })
    }
}

/// The solution's text, or why it has none, which is the solution's fault and not the task's.
pub(crate) fn solution(text: Option<String>, path: Option<&str>) -> Result<Result<String, String>> {
    Ok(match (text, path) {
        (Some(text), None) if text.len() > MAX_SOLUTION => {
            Err("the solution is larger than the limit of 1MiB".to_owned())
        }
        (Some(text), None) => Ok(text),
        (None, Some(path)) => {
            fs::read_text(path, MAX_SOLUTION as u64).map_err(|error| error.to_string())
        }
        _ => bail!("give either `solution`, or a path as `solution_file`"),
    })
}
