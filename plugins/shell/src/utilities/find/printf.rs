//! The formats of `find -printf`.

use std::iter::from_fn;

use fumehood_sdk::fs;

use super::test::{letter, metadata};
use crate::call::Result;
use crate::files::{self, Found, base_name};
use crate::pattern;

pub(super) fn apply(format: &str, found: &Found) -> Result<String> {
    let mut out = String::new();
    let mut chars = format.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some('0') => out.push('\0'),
                next => out.extend(next.map(|c| pattern::control(c).unwrap_or(c))),
            },
            '%' => {
                let is_left = chars.next_if_eq(&'-').is_some();
                let width: String = from_fn(|| chars.next_if(char::is_ascii_digit)).collect();
                let width = width.parse::<u16>().unwrap_or(0).into();
                let text = match chars.next().ok_or("the format ends in %")? {
                    'T' => time(chars.next().ok_or("the format ends in %T")?, found)?,
                    directive => field(directive, found)?,
                };
                out += &if is_left { format!("{text:<width$}") } else { format!("{text:>width$}") };
            }
            _ => out.push(c),
        }
    }
    Ok(out)
}

fn field(directive: char, found: &Found) -> Result<String> {
    let path = &found.shown;
    Ok(match directive {
        '%' => "%".to_owned(),
        'p' => path.clone(),
        'f' => base_name(path).to_owned(),
        'h' => path.rsplit_once('/').map_or(".", |(folder, _)| folder).to_owned(),
        'P' => {
            let names: Vec<&str> = path.split('/').collect();
            names[names.len() - found.depth..].join("/")
        }
        'd' => found.depth.to_string(),
        'y' => letter(found.kind).to_string(),
        's' => metadata(found)?.size.to_string(),
        'k' => metadata(found)?.size.div_ceil(1024).to_string(),
        'm' => format!("{:o}", files::mode(&found.path, found.kind)),
        'l' => fs::read_link(&found.path).unwrap_or_default(),
        _ => {
            let known = "%p %f %h %P %d %y %s %k %m %l %T";
            return Err(format!("there is no %{directive} here; there are {known}").into());
        }
    })
}

fn time(part: char, found: &Found) -> Result<String> {
    let modified = metadata(found)?.modified;
    let format = match part {
        '@' => "%s%.9f0".to_owned(),
        '+' => "%F+%T%.9f0".to_owned(),
        'S' | 'T' => format!("%{part}%.9f0"),
        _ => format!("%{part}"),
    };
    Ok(files::format_time(modified, &format)?)
}
