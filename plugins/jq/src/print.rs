//! Results as text. jaq's values are a superset of JSON, so they are narrowed first, as jq does.

use fumehood_sdk::{Result, bail};
use jaq_json::write::{Pp, write};
use jaq_json::{Map, Num, Val};

pub(crate) struct Style {
    pub(crate) raw: bool,
    pub(crate) pretty: bool,
}

impl Style {
    pub(crate) fn print(&self, out: &mut String, value: &Val) -> Result<()> {
        match narrow(value)? {
            Val::TStr(text) if self.raw => out.push_str(&String::from_utf8_lossy(&text)),
            value => {
                let indent = self.pretty.then(|| "  ".to_owned());
                let layout = Pp { indent, sep_space: self.pretty, ..Pp::default() };
                let mut bytes = Vec::new();
                write(&mut bytes, &layout, 0, &value)?;
                out.push_str(&String::from_utf8_lossy(&bytes));
            }
        }
        out.push('\n');
        Ok(())
    }
}

fn narrow(value: &Val) -> Result<Val> {
    let member = |(key, value): (&Val, &Val)| match key {
        Val::TStr(_) => Ok((key.clone(), narrow(value)?)),
        _ => bail!("an object's keys must be strings, and {} is not", brief(key)),
    };
    Ok(match value {
        Val::Num(Num::Float(number)) if number.is_nan() => Val::Null,
        Val::Num(Num::Float(number)) => whole(number.clamp(f64::MIN, f64::MAX).into()),
        Val::BStr(bytes) => Val::TStr(bytes.clone()),
        Val::Arr(items) => items.iter().map(narrow).collect::<Result<_>>()?,
        Val::Obj(members) => Val::obj(members.iter().map(member).collect::<Result<Map>>()?),
        _ => value.clone(),
    })
}

/// Makes an integer of a float that is one.
pub(crate) fn whole(value: Val) -> Val {
    match value {
        Val::Num(Num::Float(number)) if number.fract() == 0.0 && number.abs() < 1e17 => {
            let number = number as i64;
            Val::Num(isize::try_from(number).map_or_else(|_| Num::big_int(number.into()), Num::Int))
        }
        _ => value,
    }
}

/// A value as an error message shows it. jaq's own messages quote whole inputs, so a long one keeps
/// only its two ends.
pub(crate) fn brief(value: &Val) -> String {
    const END: usize = 200;
    let text = match value {
        Val::TStr(text) => String::from_utf8_lossy(text).into_owned(),
        _ => value.to_string(),
    };
    match text.len() > 2 * END {
        true => page::clip(&text, END) + &text[text.ceil_char_boundary(text.len() - END)..],
        false => text,
    }
}
