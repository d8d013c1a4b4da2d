//! `stat`.

use fumehood_sdk::fs::{self, Kind};

use super::ls::{Entry, OWNER, rights};
use crate::call::{Call, Result, at};
use crate::files::{FULL_TIME, format_time};
use crate::options::Options;

const DEFAULT: &str = "  File: %n\n  Size: %s\t%F\nAccess: (0%a/%A)\nModify: %y";

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "c|format= printf= L|dereference")?;
    let format = match options.value("printf") {
        Some(format) => format.replace(r"\n", "\n").replace(r"\t", "\t"),
        None => options.value("c").unwrap_or(DEFAULT).to_owned() + "\n",
    };
    for operand in options.required()? {
        match Entry::of(call, operand, call.path(operand), options.has("L")).await {
            Ok(entry) => call.print(apply(&format, &entry)?),
            Err(error) => call.fail(at(&format!("cannot stat '{operand}'"))(error)).await?,
        }
    }
    Ok(0)
}

fn apply(format: &str, entry: &Entry) -> Result<String> {
    let mut text = String::new();
    let mut chars = format.chars();
    while let Some(c) = chars.next() {
        if c != '%' {
            text.push(c);
            continue;
        }
        text += &match (chars.next().unwrap_or('%'), entry.kind) {
            ('%', _) => "%".to_owned(),
            ('n', _) => entry.name.clone(),
            ('N', Kind::Symlink) => {
                format!("'{}' -> '{}'", entry.name, fs::read_link(&entry.path).unwrap_or_default())
            }
            ('N', _) => format!("'{}'", entry.name),
            ('s', _) => entry.size.to_string(),
            ('a', _) => format!("{:o}", entry.mode()),
            ('A', kind) => rights(kind, entry.mode()),
            ('F', Kind::Dir) => "directory".to_owned(),
            ('F', Kind::Symlink) => "symbolic link".to_owned(),
            ('F', _) if entry.size == 0 => "regular empty file".to_owned(),
            ('F', _) => "regular file".to_owned(),
            ('U' | 'G', _) => OWNER.to_owned(),
            ('u' | 'g', _) => "1000".to_owned(),
            ('y', _) => format_time(entry.modified, FULL_TIME)?,
            ('Y', _) => entry.modified.as_secs().to_string(),
            (other, _) => {
                let known = "%n %N %s %a %A %F %U %G %u %g %y %Y";
                return Err(format!("there is no %{other} here; there are {known}").into());
            }
        };
    }
    Ok(text)
}
