//! Faults that show in a row's own cells: a spreadsheet's errors, and an empty question or answer.

use serde_json::value::RawValue;
use toml::Value;

use super::file::File;
use super::template::{MESSAGE, Row, as_text, fields, lookup, strings};

/// The errors that do not end in `!` or `?`, and the English ones, which are known in any letter case.
const ERRORS: [&str; 24] = [
    "#N/A",
    "#N/A!",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#ERROR!",
    "#ERROR",
    "#GETTING_DATA",
    "#NV",
    "#N/D",
    "#N/B",
    "#N/V",
    "#Н/Д",
    "#I/T",
    "#YOK",
    "#HIÁNYZIK",
    "#NENÍ_K_DISPOZICI",
    "#Δ/Υ",
    "#NEDOSTUPNÝ",
];

/// What a task file needs of each row.
pub(super) struct Needs<'f> {
    /// Every field that it names.
    used: Vec<&'f str>,
    /// Sets of fields that may not all be empty.
    essential: Vec<Essential<'f>>,
    /// The values that are meant, however they look.
    allowed: &'f [String],
}

struct Essential<'f> {
    fields: Vec<&'f str>,
    /// What follows if they are all empty.
    otherwise: &'static str,
}

impl<'f> Needs<'f> {
    pub(super) fn new(file: &'f File, instruction: &'f str, used: Vec<&'f str>) -> Self {
        let in_files = |folder: &'static str| {
            let files =
                file.files.iter().filter(move |(path, _)| path.get_ref().starts_with(folder));
            files.flat_map(|(_, text)| fields(text.get_ref()))
        };
        let asked = distinct(fields(instruction).chain(in_files("inputs/")));
        let is_answer = |name: &&str| {
            *name != MESSAGE && !asked.iter().any(|shown| shown.eq_ignore_ascii_case(name))
        };
        let (mut answers, mut hidden) = (Vec::new(), distinct(in_files("hidden/")));
        for input in file.checks.iter().map(|check| &check.get_ref().input) {
            let mut members = input.iter();
            if members
                .any(|(key, set)| key.get_ref() == "allow_empty" && *set == Value::Boolean(true))
            {
                hidden.clear();
            } else {
                answers.push(distinct(input.values().flat_map(strings).flat_map(fields)));
            }
        }
        answers.push(hidden);
        let mut essential: Vec<_> = (answers.into_iter())
            .map(|fields| Essential {
                fields: fields.into_iter().filter(is_answer).collect(),
                otherwise: "there is no expected answer",
            })
            .collect();
        // A generator may add the question.
        if file.generate.is_none() {
            essential.push(Essential { fields: asked, otherwise: "nothing is asked" });
        }
        essential.retain(|set| !set.fields.is_empty());
        let allowed = file.dataset.as_ref().map_or(&[][..], |dataset| &dataset.allow);
        Self { used, essential, allowed }
    }

    /// Why a row cannot be a fair task, if that shows without running a check.
    pub(super) fn fault(&self, row: &Row) -> Option<String> {
        let is_allowed = |text: &str| self.allowed.iter().any(|allowed| allowed == text.trim());
        for name in &self.used {
            let mut texts = texts(row, name).into_iter();
            if let Some(error) =
                texts.find(|text| is_spreadsheet_error(text.trim()) && !is_allowed(text))
            {
                return Some(format!("{name:.60} is {}, a spreadsheet's error", error.trim()));
            }
        }
        // pandas turns a gap into NaN.
        let is_gap = |text: &str| text.trim().eq_ignore_ascii_case("nan") && !is_allowed(text);
        let is_missing = |text: &String| is_gap(text) || is_blank(text) && !is_allowed("");
        let is_empty = |name: &&str| texts(row, name).iter().all(is_missing);
        let Essential { fields, otherwise } =
            self.essential.iter().find(|set| set.fields.iter().all(is_empty))?;
        let has_gap = texts(row, fields[0]).iter().any(|text| is_gap(text));
        let what = if has_gap { "NaN" } else { "empty" };
        Some(format!("{:.60} is {what}, so {otherwise}", fields[0]))
    }
}

fn distinct<'f>(names: impl Iterator<Item = &'f str>) -> Vec<&'f str> {
    std::collections::BTreeSet::from_iter(names).into_iter().collect()
}

/// A field's text, or those of its items if it is a short list.
fn texts(row: &Row, name: &str) -> Vec<String> {
    let Ok(value) = lookup(row, name) else { return Vec::new() };
    let items = (value.len() < 1 << 16).then(|| serde_json::from_str::<Vec<&RawValue>>(value).ok());
    match items.flatten().filter(|items| !items.is_empty()) {
        Some(items) => items.iter().map(|item| as_text(item.get())).collect(),
        None => vec![as_text(value)],
    }
}

fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}

/// Whether a cell is what a spreadsheet shows for a formula that failed, in any of its languages.
pub(crate) fn is_spreadsheet_error(cell: &str) -> bool {
    if cell.len() > 40 {
        return false;
    }
    // LibreOffice numbers some of its errors.
    if let Some(code) = ["Err:", "Fehler:"].iter().find_map(|word| cell.strip_prefix(word)) {
        return code.trim().parse().is_ok_and(|code: u16| (500..600).contains(&code));
    }
    let Some(name) = cell.strip_prefix('#') else { return false };
    let is_shouted = name.strip_suffix(['!', '?']).is_some_and(|word| {
        word.contains(char::is_uppercase)
            && word.chars().all(|c| c.is_uppercase() || "0/_.¡¿ ".contains(c))
    });
    // A number that is too wide for its column is saved as a row of marks.
    let is_too_wide = name.len() >= 4 && name.bytes().all(|byte| byte == b'#');
    is_shouted || is_too_wide || ERRORS.contains(&&*cell.to_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_known_in_any_language_and_other_cells_are_not_errors() {
        let errors = "#DIV/0! #N/A #n/a #NAME? #WERT! #BEZUG! #NV #¡VALOR! #¿NOMBRE? #ДЕЛ/0! #Н/Д \
                      #DEEL/0! #ÜBERLAUF! #GETTING_DATA Err:502 ########";
        for cell in errors.split_whitespace() {
            assert!(is_spreadsheet_error(cell), "{cell}");
        }
        for cell in ["#", "#1", "#FF0000", "#!", "#0!", "#rust!", "N/A", "5!", "###", "Err:1", "C#"]
        {
            assert!(!is_spreadsheet_error(cell), "{cell}");
        }
    }
}
