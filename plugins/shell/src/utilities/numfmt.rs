//! `numfmt`.

use crate::call::{Call, Result};
use crate::formatting::{Piece, pieces};
use crate::options::Options;

const OPTIONS: &str = "from= to= from-unit= to-unit= field= d|delimiter= suffix= padding= format= round= \
    header? grouping";
const UNITS: &str = " KMGTPEZY";

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, OPTIONS)?;
    let text = match options.operands.is_empty() {
        true => String::from_utf8_lossy(&call.read("-").await?).into_owned(),
        false => options.operands.join("\n"),
    };
    let headers = if options.value("header") == Some("") {
        1
    } else {
        options.number("header")?.unwrap_or(0)
    };
    let field: usize = options.number("field")?.unwrap_or(1);
    for (index, line) in text.lines().enumerate() {
        let line = if index < headers {
            line.to_owned()
        } else {
            with_field_converted(line, field, &options)?
        };
        call.print(line + "\n");
    }
    Ok(0)
}

fn with_field_converted(line: &str, field: usize, options: &Options) -> Result<String> {
    let delimiter = options.value("d");
    let mut fields: Vec<String> = Vec::new();
    let mut rest = Some(line);
    while let Some(text) = rest {
        // With no delimiter, a field has all but the first of the blanks before it.
        let end = match delimiter {
            Some(delimiter) => text.find(delimiter),
            None => text
                .trim_start()
                .find([' ', '\t'])
                .map(|end| end + text.len() - text.trim_start().len()),
        };
        fields.push(text[..end.unwrap_or(text.len())].to_owned());
        rest = end.map(|end| &text[end + delimiter.map_or(1, str::len)..]);
    }
    if let Some(text) = fields.get_mut(field.wrapping_sub(1)) {
        let keeps_width = delimiter.is_none() && (field > 1 || text.starts_with(' '));
        let padding: i16 =
            options.number("padding")?.unwrap_or(if keeps_width { text.len() as i16 } else { 0 });
        let number = printed(parsed(text.trim_start(), options)?, options)?;
        let width = usize::from(padding.unsigned_abs());
        *text = if padding < 0 { format!("{number:width$}") } else { format!("{number:>width$}") };
    }
    Ok(fields.join(delimiter.unwrap_or(" ")))
}

fn parsed(text: &str, options: &Options) -> Result<f64> {
    let invalid = || format!("invalid number: '{text}'");
    let bare = text.strip_suffix(options.value("suffix").unwrap_or_default()).unwrap_or(text);
    let (digits, unit) = bare.split_at(bare.find(char::is_alphabetic).unwrap_or(bare.len()));
    let base: f64 = match options.value("from") {
        _ if unit.is_empty() => 1.0,
        Some("iec" | "iec-i") => 1024.0,
        Some("auto") if unit.ends_with('i') => 1024.0,
        Some("si" | "auto") => 1000.0,
        _ => {
            return Err(
                format!("rejecting suffix in input: '{text}' (consider using --from)").into()
            );
        }
    };
    let power = UNITS.find(unit.trim_end_matches('i')).ok_or_else(invalid)?;
    let number: f64 = digits.parse().map_err(|_| invalid())?;
    let scale =
        options.number("from-unit")?.unwrap_or(1.0) / options.number("to-unit")?.unwrap_or(1.0);
    Ok(number * base.powi(power as i32) * scale)
}

fn printed(mut number: f64, options: &Options) -> Result<String> {
    let round: fn(f64) -> f64 = match options.value("round").unwrap_or("from-zero") {
        "from-zero" => |number| number.abs().ceil().copysign(number),
        "towards-zero" => f64::trunc,
        "up" => f64::ceil,
        "down" => f64::floor,
        "nearest" => f64::round,
        other => return Err(format!("invalid rounding '{other}'").into()),
    };
    let base = match options.value("to").unwrap_or("none") {
        "none" => f64::INFINITY,
        "si" => 1000.0,
        "iec" | "iec-i" => 1024.0,
        other => return Err(format!("invalid unit '{other}'").into()),
    };
    let format = options.value("format").unwrap_or("%f").as_bytes();
    let precision = pieces(format)
        .find_map(|piece| if let Piece::Field(field) = piece { field.precision } else { None });
    let mut power = 0;
    let decimals = loop {
        let decimals = precision.unwrap_or(usize::from(power > 0 && number.abs() <= 9.9)).min(17);
        let scale = 10f64.powi(decimals as i32);
        if (round(number * scale) / scale).abs() < base || power + 1 == UNITS.len() {
            number = round(number * scale) / scale;
            break decimals;
        }
        number /= base;
        power += 1;
    };
    let mark = if power > 0 && options.value("to") == Some("iec-i") { "i" } else { "" };
    let text = format!(
        "{number:.decimals$}{}{mark}{}",
        UNITS[power..=power].trim(),
        options.value("suffix").unwrap_or_default()
    );
    let fill = |piece| match piece {
        Piece::Text(text) => Vec::from(text),
        Piece::Field(mut field) => {
            field.precision = None;
            field.text(text.as_bytes(), true)
        }
    };
    Ok(String::from_utf8_lossy(&pieces(format).flat_map(fill).collect::<Vec<u8>>()).into_owned())
}
