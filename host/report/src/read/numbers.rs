//! The counts and amounts in a trial's fields.

use fumehood_table::Numbers;

use super::Fault;

/// Beyond this a float no longer holds every whole number.
const LARGEST: f64 = (1u64 << 53) as f64;

pub(super) fn count(cell: &str, numbers: Numbers) -> Result<u64, Fault> {
    if let Ok(count) = cell.parse() {
        return Ok(count);
    }
    let value = amount(cell, numbers)?;
    match value.fract() == 0.0 {
        true => Ok(value as u64),
        false => Err(Fault::new("is not a whole number", "write a count, such as 1200")),
    }
}

pub(super) fn amount(cell: &str, numbers: Numbers) -> Result<f64, Fault> {
    let plain = numbers.number(bare(cell)).map_err(|doubt| Fault::new(doubt.cause, doubt.hint))?;
    let hint = "write a plain number such as 1.5, or leave it empty if it is unknown";
    match plain.parse::<f64>().ok().filter(|value| value.is_finite()) {
        None => Err(Fault::new("is not a finite number", hint)),
        Some(value) if value < 0.0 => Err(Fault::new("is negative", hint)),
        Some(value) if value > LARGEST => Err(Fault::new("is too large", hint)),
        Some(value) => Ok(value.abs()),
    }
}

/// A cell without its currency sign.
pub(super) fn bare(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || "$€£¥'".contains(c))
}
