//! Writes Parquet's values as JSON. The `parquet` crate's own way rounds numbers and drops parts of
//! seconds.

use fumehood_record::json::quote;
use jiff::SignedDuration;
use jiff::civil::{DateTime, datetime};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::record::{Field, Row};
use parquet::schema::types::Type;

use super::Refusal;
use crate::package::template::overlaps;

const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);
/// How many digits a decimal may have, as in Arrow.
const MAX_DIGITS: i32 = 76;

/// JSON Lines, as far as they are written.
pub(super) struct Writer<'w> {
    pub(super) lines: String,
    wanted: &'w [&'w str],
    /// The field that is being written, as a task would name it, with a point before each step.
    path: String,
}

impl<'w> Writer<'w> {
    pub(super) fn new(wanted: &'w [&'w str]) -> Self {
        Self { lines: String::new(), wanted, path: String::new() }
    }

    /// Writes a row as a line.
    pub(super) fn row(&mut self, row: &Row, schema: &Type) -> Result<(), Refusal> {
        self.lines.push('{');
        self.members(row, schema)?;
        self.lines += "}\n";
        Ok(())
    }

    fn members(&mut self, row: &Row, kind: &Type) -> Result<(), Refusal> {
        let mut members = row.get_column_iter().zip(kind.get_fields());
        members.try_for_each(|((name, field), kind)| self.member(name, field, kind))
    }

    fn member(&mut self, name: &str, field: &Field, kind: &Type) -> Result<(), Refusal> {
        if !self.lines.ends_with('{') {
            self.lines.push(',');
        }
        self.lines += &quote(name);
        self.lines.push(':');
        self.value(name, field, kind)
    }

    /// Writes a value that is one `step` further in: under a name, or at an index.
    fn value(&mut self, step: &str, field: &Field, kind: &Type) -> Result<(), Refusal> {
        let outer = self.path.len();
        self.path.extend([".", step]);
        match field {
            Field::Group(row) => {
                self.lines.push('{');
                self.members(row, kind)?;
                self.lines.push('}');
            }
            Field::ListInternal(list) => {
                self.lines.push('[');
                for (index, item) in list.elements().iter().enumerate() {
                    self.lines += if index > 0 { "," } else { "" };
                    self.value(&index.to_string(), item, item_kind(kind))?;
                }
                self.lines.push(']');
            }
            Field::MapInternal(map) => {
                let pair = kind.get_fields()[0].get_fields();
                self.lines.push('{');
                for (key, value) in map.entries() {
                    let key = self.scalar(key, &pair[0])?;
                    self.member(&serde_json::from_str(&key).unwrap_or(key), value, &pair[1])?;
                }
                self.lines.push('}');
            }
            _ => self.lines += &self.scalar(field, kind)?,
        }
        self.path.truncate(outer);
        Ok(())
    }

    /// A value's JSON. One that has none is null, unless the task uses it.
    fn scalar(&self, field: &Field, kind: &Type) -> Result<String, Refusal> {
        let path = &self.path[1..];
        match scalar(field, kind.get_basic_info().logical_type_ref()) {
            Ok(json) => Ok(json),
            Err(_) if !self.wanted.iter().any(|field| overlaps(path, field)) => Ok("null".into()),
            Err(what) => Err(Refusal {
                cause: format!("{path:.60} is {what}"),
                hint: "store it as text, or leave it out of the task".into(),
            }),
        }
    }
}

/// The type of a list's items. Older writers put fewer levels around it.
fn item_kind(list: &Type) -> &Type {
    if list.get_basic_info().converted_type() != ConvertedType::LIST {
        return list;
    }
    let repeated = &list.get_fields()[0];
    let is_item = repeated.is_primitive()
        || repeated.get_fields().len() > 1
        || repeated.name() == "array"
        || repeated.name().ends_with("_tuple");
    if is_item { repeated } else { &repeated.get_fields()[0] }
}

/// A single value's JSON, or what it is if it has none.
fn scalar(field: &Field, logical: Option<&LogicalType>) -> Result<String, &'static str> {
    let span = |count: i64, unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => SignedDuration::from_millis(count),
        TimeUnit::MICROS => SignedDuration::from_micros(count),
        TimeUnit::NANOS => SignedDuration::from_nanos(count),
    };
    let after = |span| EPOCH.checked_add(span).map_err(|_| "a date beyond the year 9999");
    let time = |count, unit| Ok(format!("\"{}\"", after(span(count, unit))?.time()));
    let timestamp = |count, unit| {
        let is_utc = matches!(logical, Some(LogicalType::Timestamp(it)) if it.is_adjusted_to_u_t_c);
        Ok(format!("\"{}{}\"", after(span(count, unit))?, if is_utc { "Z" } else { "" }))
    };
    match (field, logical) {
        (Field::Str(text), _) => Ok(quote(text)),
        (Field::Bytes(bytes), Some(LogicalType::Uuid)) => {
            let id = bytes.data().try_into().map_err(|_| "no UUID")?;
            let hex = format!("{:032x}", u128::from_be_bytes(id));
            Ok(quote(&[&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")))
        }
        (Field::Bytes(bytes), _) => bytes.as_utf8().map(quote).or(Err("binary data, and not text")),
        (Field::Float16(number), _) => Ok(float(number.to_f32())),
        (Field::Float(number), _) => Ok(float(*number)),
        (Field::Double(number), _) => Ok(float(*number)),
        (Field::Decimal(number), _) if number.scale() > MAX_DIGITS || number.data().len() > 32 => {
            Err("a decimal of more than 76 digits")
        }
        (Field::Decimal(_), _) => Ok(field.to_string().trim_end_matches('.').to_owned()),
        (Field::Date(days), _) => {
            Ok(format!("\"{}\"", after(SignedDuration::from_hours(24 * i64::from(*days)))?.date()))
        }
        (Field::TimeMillis(count), _) => time(i64::from(*count), &TimeUnit::MILLIS),
        (Field::TimeMicros(count), _) => time(*count, &TimeUnit::MICROS),
        (Field::Int(count), Some(LogicalType::Time(it))) => time(i64::from(*count), &it.unit),
        (Field::Long(count), Some(LogicalType::Time(it))) => time(*count, &it.unit),
        (Field::TimestampMillis(count), _) => timestamp(*count, &TimeUnit::MILLIS),
        (Field::TimestampMicros(count), _) => timestamp(*count, &TimeUnit::MICROS),
        (Field::Long(count), Some(LogicalType::Timestamp(it))) => timestamp(*count, &it.unit),
        // Null, a truth value or an integer.
        _ => Ok(field.to_string()),
    }
}

/// A number in the fewest digits that tell it from others of its type. To pandas, NaN is no value.
fn float(number: impl Into<f64> + Copy + std::fmt::Debug) -> String {
    match number.into() {
        f64::INFINITY => quote("Infinity"),
        f64::NEG_INFINITY => quote("-Infinity"),
        wide if wide.is_nan() => "null".to_owned(),
        _ => format!("{number:?}"),
    }
}
