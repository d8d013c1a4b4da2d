//! The dates of `date -d` and `touch -d`, of which bashkit knows few and adds months to some wrongly.

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use fumehood_sdk::clock;

/// The spellings of a day, without commas. A month's name may be short.
const DAYS: [&str; 9] = [
    "%Y-%m-%d", "%m/%d/%y", "%m/%d/%Y", "%Y/%m/%d", "%Y%m%d", "%B %d %Y", "%d %B %Y", "%d-%B-%Y",
    "%d%B%Y",
];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%p", "%I:%M%p"];
const SECONDS: [(&str, i64); 8] = [
    ("second", 1),
    ("sec", 1),
    ("minute", 60),
    ("min", 60),
    ("hour", 3600),
    ("day", 86_400),
    ("week", 604_800),
    ("fortnight", 1_209_600),
];

/// What is added to a date.
#[derive(Default)]
struct Shift {
    months: i64,
    seconds: i64,
}

pub(super) fn adapt(args: &mut [String]) {
    let mut is_date = false;
    for arg in args {
        let prefix = if is_date {
            Some("")
        } else {
            ["--date=", "-d"].into_iter().find(|p| arg.starts_with(p))
        };
        is_date = !is_date && matches!(arg.as_str(), "-d" | "-ud" | "--date");
        if let Some(prefix) = prefix
            && let Some(time) = parse(&arg[prefix.len()..])
        {
            *arg = format!("{prefix}{}", time.format("%F %T"));
        }
    }
}

/// The time that a text names, unless that is left to bashkit, as a zone is.
fn parse(text: &str) -> Option<NaiveDateTime> {
    let text = text.to_lowercase().replace(',', " ").replace(" am", "am").replace(" pm", "pm");
    let mut words: Vec<&str> = text.split_whitespace().collect();
    let shift = take_shift(&mut words)?;
    let time_of =
        |word: &str| TIMES.iter().find_map(|form| NaiveTime::parse_from_str(word, form).ok());
    let time = words.iter().find_map(|word| time_of(word));
    // After a time, a sign starts its zone.
    if time.is_some() && text.contains(" +") && !text.contains("utc") {
        return None;
    }
    words.retain(|word| time_of(word).is_none());
    if words.len() > 1 && words[0].parse::<chrono::Weekday>().is_ok() {
        words.remove(0);
    }
    let start = if words.is_empty() {
        let now = DateTime::from_timestamp(clock::now().as_secs() as i64, 0)?.naive_utc();
        (shift.months != 0 || shift.seconds != 0 || time.is_some()).then_some(())?;
        now.date().and_time(time.unwrap_or(now.time()))
    } else {
        let day = words.join(" ");
        let day = DAYS.iter().find_map(|form| NaiveDate::parse_from_str(&day, form).ok())?;
        day.and_time(time.unwrap_or_default())
    };
    shift.apply(start)
}

/// Takes the words such as `+2 days`, `3 weeks ago` and `yesterday` out of a date.
fn take_shift(words: &mut Vec<&str>) -> Option<Shift> {
    let mut shift = Shift::default();
    let mut kept: Vec<&str> = Vec::new();
    let mut rest = words.iter().copied().peekable();
    while let Some(word) = rest.next() {
        let unit = word.trim_start_matches(|c: char| c.is_ascii_digit() || "+-".contains(c));
        let attached = &word[..word.len() - unit.len()];
        let (total, scale) = match unit.trim_end_matches('s') {
            "now" | "today" => continue,
            "yesterday" | "tomorrow" => {
                shift.seconds += if unit == "tomorrow" { 86_400 } else { -86_400 };
                continue;
            }
            "month" => (&mut shift.months, 1),
            "year" => (&mut shift.months, 12),
            unit if let Some((_, scale)) = SECONDS.iter().find(|(name, _)| *name == unit) => {
                (&mut shift.seconds, *scale)
            }
            _ => {
                kept.push(word);
                continue;
            }
        };
        let count: i32 = match if attached.is_empty() { kept.pop()? } else { attached } {
            "next" => 1,
            "last" => -1,
            number => number.parse().ok()?,
        };
        let has_minus = kept.pop_if(|sign| matches!(*sign, "+" | "-")) == Some("-");
        let is_past = has_minus != rest.next_if_eq(&"ago").is_some();
        *total += i64::from(count) * if is_past { -scale } else { scale };
    }
    *words = kept;
    Some(shift)
}

impl Shift {
    /// As in GNU's, a day that the new month lacks runs over into the next.
    fn apply(&self, start: NaiveDateTime) -> Option<NaiveDateTime> {
        let months = Months::new(self.months.unsigned_abs().try_into().ok()?);
        let first = start.with_day(1)?;
        let first = if self.months < 0 {
            first.checked_sub_months(months)
        } else {
            first.checked_add_months(months)
        }?;
        first.checked_add_signed(TimeDelta::try_seconds(
            i64::from(start.day0()) * 86_400 + self.seconds,
        )?)
    }
}
