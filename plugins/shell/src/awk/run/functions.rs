//! awk's own functions, apart from those on text.

use std::time::Duration;

use chrono::{Months, NaiveDate, TimeDelta};
use fumehood_sdk::clock;

use super::variables::Cell;
use super::{Machine, Result};
use crate::awk::parse::take_digits;
use crate::awk::tree::special::ENVIRON;
use crate::awk::tree::{Expression, Variable};
use crate::awk::value::{Value, length};
use crate::files::format_time;

/// The bits that a number holds exactly.
const EXACT: u64 = (1 << 53) - 1;

impl Machine<'_> {
    /// The parser has checked the number of arguments.
    #[inline(never)]
    pub(super) fn builtin(&mut self, name: &str, arguments: &[Expression]) -> Result<Value> {
        match name {
            "length" | "isarray" | "typeof" => self.describe(name, arguments.first()),
            "substr" => self.substring(arguments),
            "sub" | "gsub" => self.substitute(arguments, name == "gsub"),
            "split" | "patsplit" => self.split_into(arguments, name == "patsplit"),
            "sprintf" => self.format(arguments).map(Value::of),
            "match" => self.find_match(arguments),
            "gensub" => self.substituted(arguments),
            "asort" | "asorti" => self.sort(arguments, name == "asorti"),
            _ => {
                let values =
                    arguments.iter().map(|one| self.evaluate(one)).collect::<Result<Vec<_>>>()?;
                self.of_values(name, &values)
            }
        }
    }

    fn describe(&mut self, name: &str, argument: Option<&Expression>) -> Result<Value> {
        let cell = match argument {
            Some(argument) => self.argument(argument)?,
            None => Cell::Scalar(self.field(0)?),
        };
        let is_array = match &cell {
            Cell::Either(array) => array.borrow().len() > 0,
            other => matches!(other, Cell::Array(_)),
        };
        Ok(match (name, cell) {
            ("isarray", _) => Value::truth(is_array),
            ("length", Cell::Scalar(value)) => Value::count(length(&self.text(&value))),
            ("length", Cell::Array(array) | Cell::Either(array)) => {
                Value::count(array.borrow().len())
            }
            _ if is_array => Value::of("array"),
            (_, Cell::Scalar(Value::Number(_))) => Value::of("number"),
            (_, Cell::Scalar(Value::Unset) | Cell::Either(_)) => Value::of("untyped"),
            (_, Cell::Scalar(value)) if value.numeric().is_some() => Value::of("strnum"),
            _ => Value::of("string"),
        })
    }

    fn sort(&mut self, arguments: &[Expression], of_keys: bool) -> Result<Value> {
        let source = self.array_of(&arguments[0])?;
        let order = match arguments.get(2) {
            Some(order) => self.text_of(order)?,
            None => if of_keys { "@ind_str_asc" } else { "@val_type_asc" }.as_bytes().into(),
        };
        let keys = source.borrow().keys(&order)?;
        let value =
            |key| if of_keys { Value::Text(key) } else { source.borrow_mut().at(key).clone() };
        let values: Vec<Value> = keys.into_iter().map(value).collect();
        let count = Value::count(values.len());
        self.array_of(arguments.get(1).unwrap_or(&arguments[0]))?.borrow_mut().fill(1, values);
        Ok(count)
    }

    fn of_values(&mut self, name: &str, values: &[Value]) -> Result<Value> {
        let first = values.first().map(|value| self.text(value)).unwrap_or_default();
        let number = |index: usize| values.get(index).map_or(0.0, Value::number);
        let bits = values.iter().map(|value| value.number() as u64);
        Ok(Value::Number(match name {
            "index" => self.index(&first, &self.text(&values[1])) as f64,
            "tolower" | "toupper" => return Ok(Value::of(with_case(&first, name == "toupper"))),
            "int" => number(0).trunc(),
            "sqrt" => number(0).sqrt(),
            "exp" => number(0).exp(),
            "log" => number(0).ln(),
            "sin" => number(0).sin(),
            "cos" => number(0).cos(),
            "atan2" => number(0).atan2(number(1)),
            "and" => bits.fold(u64::MAX, |all, one| all & one) as f64,
            "or" => bits.fold(0, |all, one| all | one) as f64,
            "xor" => bits.fold(0, |all, one| all ^ one) as f64,
            "compl" => (!(number(0) as u64) & EXACT) as f64,
            "lshift" => (number(0) as u64).unbounded_shl(number(1) as u32) as f64,
            "rshift" => (number(0) as u64).unbounded_shr(number(1) as u32) as f64,
            "strtonum" => with_radix(&first).unwrap_or(number(0)),
            "rand" => self.random(),
            "srand" => {
                let seed = values.first().map_or_else(now, Value::number);
                self.random = seed.to_bits();
                std::mem::replace(&mut self.seed, seed)
            }
            "close" => self.streams.close(&first)?,
            "fflush" => self.streams.flush().map(|()| 0.0)?,
            "system" => self.streams.system(&first)?,
            "systime" => now(),
            "mktime" => {
                self.check_zone(values.get(1))?;
                seconds_of(&String::from_utf8_lossy(&first)).unwrap_or(-1.0)
            }
            _ => {
                self.check_zone(values.get(2))?;
                let format = if values.is_empty() {
                    "%a %b %e %H:%M:%S %Z %Y".into()
                } else {
                    String::from_utf8_lossy(&first)
                };
                let seconds =
                    Duration::try_from_secs_f64(values.get(1).map_or_else(now, Value::number));
                return Ok(Value::of(format_time(
                    seconds.map_err(|_| "strftime: the time is before 1970")?,
                    &format,
                )?));
            }
        }))
    }

    /// The next number of SplitMix64, from 0 up to 1.
    fn random(&mut self) -> f64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) & EXACT) as f64 / (EXACT + 1) as f64
    }

    /// Fails if a time is wanted in a zone other than UTC.
    fn check_zone(&mut self, wants_utc: Option<&Value>) -> Result<()> {
        let variables = self.array(Variable::Global(ENVIRON))?;
        let zone = variables.borrow().get(b"TZ").map(|zone| self.text(zone)).unwrap_or_default();
        let is_utc = matches!(&*zone, b"" | b"UTC" | b"UTC0" | b"GMT")
            || wants_utc.is_some_and(Value::is_true);
        if is_utc { Ok(()) } else { Err("the only time zone here is UTC; unset TZ".into()) }
    }
}

fn now() -> f64 {
    clock::now().as_secs() as f64
}

fn with_case(text: &[u8], is_upper: bool) -> Vec<u8> {
    let mut changed = Vec::new();
    for chunk in text.utf8_chunks() {
        changed.extend(
            if is_upper { chunk.valid().to_uppercase() } else { chunk.valid().to_lowercase() }
                .bytes(),
        );
        changed.extend(chunk.invalid());
    }
    changed
}

/// The number in a text such as `0x1f` or `017`.
fn with_radix(text: &[u8]) -> Option<f64> {
    let (radix, mut digits) = match text.trim_ascii() {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', digits @ ..] if digits.iter().all(|digit| matches!(digit, b'0'..=b'7')) => {
            (8, digits)
        }
        _ => return None,
    };
    take_digits(&mut digits, radix, usize::MAX).map(|number| number as f64)
}

/// The time of a text such as `2024 03 05 12 00 00`, whose numbers may run over.
fn seconds_of(text: &str) -> Option<f64> {
    let numbers: Vec<i32> = text.split_whitespace().map_while(|word| word.parse().ok()).collect();
    let [year, month, day, hour, minute, second, ..] = numbers[..] else { return None };
    let december = NaiveDate::from_ymd_opt(year.checked_sub(1)?, 12, 1)?;
    let first = december.checked_add_months(Months::new(month.try_into().ok()?))?;
    let seconds = [(day, 86_400), (hour, 3600), (minute, 60), (second, 1)]
        .map(|(count, unit)| i64::from(count) * unit);
    let since = TimeDelta::try_seconds(seconds.iter().sum::<i64>() - 86_400)?;
    Some(first.and_hms_opt(0, 0, 0)?.checked_add_signed(since)?.and_utc().timestamp() as f64)
}
