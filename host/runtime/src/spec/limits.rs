//! The limits and the clock of a call, as they are typed.

use std::str::FromStr;

use fumehood_record::units::{Count, Size, Time};
use fumehood_record::{Budget, Limits};

/// The limits that were given, each named as its option of `fumehood run`.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "the options describe them")]
pub struct Overrides {
    pub fuel: Option<Count>,
    pub memory: Option<Size>,
    pub timeout: Option<Time>,
    pub stack: Option<Size>,
    pub max_output: Option<Size>,
    pub max_scratch: Option<Size>,
    pub max_read: Option<Size>,
}

impl Overrides {
    /// Sets the limits that were given, and leaves the rest.
    pub fn apply(self, limits: &mut Limits, budget: &mut Budget) {
        budget.timeout_us = self.timeout.map_or(budget.timeout_us, Time::micros);
        budget.fuel = self.fuel.map_or(budget.fuel, |Count(fuel)| fuel);
        for (given, limit) in [
            (self.memory, &mut limits.memory),
            (self.stack, &mut budget.stack),
            (self.max_output, &mut limits.output),
            (self.max_scratch, &mut limits.scratch),
            (self.max_read, &mut limits.read),
        ] {
            *limit = given.map_or(*limit, |Size(size)| size);
        }
    }
}

/// An instant, in nanoseconds since 1970. One with no offset is in UTC, wherever it is typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instant(pub u64);

impl FromStr for Instant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let utc = || {
            let civil: jiff::civil::DateTime = text.parse().ok()?;
            jiff::tz::TimeZone::UTC.to_timestamp(civil).ok()
        };
        let instant = match text.parse::<i64>() {
            Ok(seconds) => jiff::Timestamp::from_second(seconds).ok(),
            Err(_) if text.eq_ignore_ascii_case("now") => Some(jiff::Timestamp::now()),
            Err(_) => text.parse().ok().or_else(utc),
        };
        let instant = instant
            .ok_or("expected `now`, seconds since 1970, or a time such as 2030-01-31T12:00:00Z")?;
        let nanoseconds = u64::try_from(instant.as_nanosecond());
        Ok(Self(nanoseconds.map_err(|_| "expected a time from 1970 to 2553")?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instants_are_in_utc_unless_they_say() {
        for text in ["86400", "1970-01-02", "1970-01-02 00:00", "1970-01-02T01:00:00+01:00"] {
            assert_eq!(text.parse(), Ok(Instant(86_400_000_000_000)), "{text}");
        }
        for text in ["-1", "1969-12-31", "9999-01-01", "tomorrow"] {
            assert!(text.parse::<Instant>().is_err(), "{text}");
        }
    }
}
