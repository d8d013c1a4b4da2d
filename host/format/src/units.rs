//! Sizes, counts and times, as people type and read them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

const BYTES: &[(&str, u128)] = &[
    ("", 1),
    ("b", 1),
    ("k", 1 << 10),
    ("m", 1 << 20),
    ("g", 1 << 30),
    ("t", 1 << 40),
    ("kib", 1 << 10),
    ("mib", 1 << 20),
    ("gib", 1 << 30),
    ("tib", 1 << 40),
    ("kb", 1_000),
    ("mb", 1_000_000),
    ("gb", 1_000_000_000),
    ("tb", 1_000_000_000_000),
];
const COUNTS: &[(&str, u128)] =
    &[("", 1), ("k", 1_000), ("m", 1_000_000), ("g", 1_000_000_000), ("t", 1_000_000_000_000)];
const SECOND: u128 = 1_000_000_000;
const TIMES: &[(&str, u128)] = &[
    ("", SECOND),
    ("us", 1_000),
    ("ms", 1_000_000),
    ("s", SECOND),
    ("sec", SECOND),
    ("m", 60 * SECOND),
    ("min", 60 * SECOND),
    ("h", 3_600 * SECOND),
    ("d", 86_400 * SECOND),
    ("w", 7 * 86_400 * SECOND),
];

/// A number of bytes, such as `256MiB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

/// A count, such as `5G` of fuel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(pub u64);

/// A length of time, such as `1.5s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time(pub Duration);

impl Time {
    /// In microseconds, as a budget holds it.
    pub fn micros(self) -> u64 {
        self.0.as_micros().try_into().unwrap_or(u64::MAX)
    }
}

/// Reads a decimal number and a unit exactly, rounding down.
fn parse(text: &str, units: &[(&str, u128)], expected: &str) -> Result<u64, String> {
    let plain = text.trim().replace('_', "").to_ascii_lowercase();
    let digits = plain.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(plain.len());
    let (number, unit) = plain.split_at(digits);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let scale = units.iter().find(|(name, _)| *name == unit.trim());
    let (Some((_, scale)), Ok(mantissa)) = (scale, format!("{whole}{fraction}").parse::<u128>())
    else {
        return Err(format!("expected {expected}"));
    };
    let exact = || {
        let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
        u64::try_from(mantissa.checked_mul(*scale)? / divisor).ok()
    };
    exact().ok_or_else(|| "the number is too large".to_owned())
}

/// Writes a value in the largest unit that it reaches, with at most two decimals.
fn show(f: &mut fmt::Formatter<'_>, value: u128, units: &[(&str, u128)]) -> fmt::Result {
    let (unit, scale) = units.iter().rfind(|(_, scale)| value >= *scale).unwrap_or(&units[0]);
    let number = format!("{:.2}", value as f64 / *scale as f64);
    let number = number.trim_end_matches('0').trim_end_matches('.');
    f.pad(&format!("{number}{unit}"))
}

impl FromStr for Size {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        parse(text, BYTES, "a size such as 4096, 64KiB, 256MiB or 1.5GiB").map(Self)
    }
}

impl FromStr for Count {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        parse(text, COUNTS, "a count such as 1000, 20M or 5G").map(Self)
    }
}

impl FromStr for Time {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        parse(text, TIMES, "a time such as 500ms, 1.5s, 10m, 2h or 30d")
            .map(|nanos| Self(Duration::from_nanos(nanos)))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units =
            [("B", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("TiB", 1 << 40)];
        show(f, self.0.into(), &units)
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [
            ("", 1),
            ("K", 1_000),
            ("M", 1_000_000),
            ("G", 1_000_000_000),
            ("T", 1_000_000_000_000),
        ];
        show(f, self.0.into(), &units)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [("ms", 1_000_000), ("s", SECOND), ("h", 3_600 * SECOND)];
        show(f, self.0.as_nanos(), &units)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_type() {
        assert_eq!("256MiB".parse(), Ok(Size(256 << 20)));
        assert_eq!(" 1.5 gib ".parse(), Ok(Size(3 << 29)));
        assert_eq!("2MB".parse(), Ok(Size(2_000_000)));
        assert_eq!("5G".parse(), Ok(Count(5_000_000_000)));
        assert_eq!("1_000".parse(), Ok(Count(1000)));
        assert_eq!("18446744073709551615".parse(), Ok(Count(u64::MAX)));
        assert_eq!("1.5s".parse(), Ok(Time(Duration::from_millis(1500))));
        assert_eq!("30d".parse(), Ok(Time(Duration::from_secs(30 * 86_400))));
    }

    #[test]
    fn refuses_the_rest() {
        for text in ["", "-1", "1,5G", "1.2.3", "G", "1X", "18446744073709551616"] {
            assert!(text.parse::<Count>().is_err(), "{text}");
        }
    }

    #[test]
    fn shows_what_it_reads() {
        assert_eq!(Size(0).to_string(), "0B");
        assert_eq!(Size(3 << 29).to_string(), "1.5GiB");
        assert_eq!(Count(100_000_000_000).to_string(), "100G");
        assert_eq!(Time(Duration::from_secs(120)).to_string(), "120s");
    }
}
