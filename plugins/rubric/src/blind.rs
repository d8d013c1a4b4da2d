//! Taking names out of what a judge reads.

use fumehood_sdk::{Result, ensure};

const MAX_NAMES: usize = 100;
const HIDDEN: &str = "[hidden]";

/// Names in lower case, the longest first.
pub(crate) struct Names(Vec<String>);

impl Names {
    /// `PROVIDER/ID` also stands for each of its parts.
    pub(crate) fn new(names: &[String]) -> Result<Self> {
        ensure!(names.len() <= MAX_NAMES, "hide may have {MAX_NAMES} names at most");
        let parts = names.iter().flat_map(|name| name.split('/').chain([name.as_str()]));
        let mut names: Vec<String> = parts.map(|name| fold(name.trim())).collect();
        names.retain(|name| !name.is_empty());
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        Ok(Self(names))
    }

    /// Replaces each name that stands as a word, in any letter case.
    pub(crate) fn hide(&self, text: &str) -> String {
        let (folded, mut shown, mut done) = (fold(text), String::new(), 0);
        // Scripts with no letter case, such as Chinese, put no spaces between words.
        let in_word = |c: char| c.is_lowercase() || c.is_uppercase() || c.is_ascii_digit();
        for (at, _) in text.char_indices() {
            if at < done || text[..at].ends_with(in_word) {
                continue;
            }
            let stands = |name: &&String| {
                folded[at..].strip_prefix(*name).is_some_and(|rest| !rest.starts_with(in_word))
            };
            if let Some(name) = self.0.iter().find(stands) {
                shown.extend([&text[done..at], HIDDEN]);
                done = at + name.len();
            }
        }
        shown + &text[done..]
    }
}

/// Lower case, with every character at the offset that it had.
fn fold(text: &str) -> String {
    let lower = |c: char| c.to_lowercase().next().filter(|low| low.len_utf8() == c.len_utf8());
    text.chars().map(|c| lower(c).unwrap_or(c)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_names_are_hidden_in_any_case() {
        let names = Names::new(&["acme/Owl-2".into(), "Émile".into(), " ".into()]).unwrap();
        assert_eq!(
            names.hide(
                "İ: I am ACME/owl-2, or OWL-2 by Acme, not acmes or fowl-2. 我是owl-2的éMILE"
            ),
            "İ: I am [hidden], or [hidden] by [hidden], not acmes or fowl-2. 我是[hidden]的[hidden]"
        );
    }
}
