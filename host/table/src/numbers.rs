//! Numbers as spreadsheets write them: with either decimal mark, and with thousands grouped.

use std::borrow::Cow;

use crate::row::Fault;

/// What a table's numbers say about its decimal mark. That settles what `1,234` means.
#[derive(Clone, Debug)]
pub struct Notation {
    separator: u8,
    columns: Vec<Option<Mark>>,
    table: Option<Mark>,
}

/// How the numbers of one column are written.
#[derive(Clone, Copy, Debug)]
pub struct Numbers(Mark);

/// What is known of the decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    /// Some numbers show that it is this one, and none that it is the other.
    Shown(char),
    /// Some show the one, and some the other.
    Mixed,
    /// No number shows it, but the separator goes with a point.
    Usual,
    Unknown,
}

/// A cell that could be two different numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ambiguous {
    /// The two meanings.
    pub cause: &'static str,
    /// How to write either.
    pub hint: &'static str,
}

const THOUSANDS: Ambiguous = Ambiguous {
    cause: "is ambiguous: a fraction, or thousands",
    hint: "write thousands with no separator, and a fraction with a fourth decimal",
};
const LIST: Ambiguous = Ambiguous {
    cause: "is ambiguous: its column also has decimal points",
    hint: "write a number with a point, and a list with a space after each comma",
};

impl Ambiguous {
    /// The fault of a cell, at its line and under its column's name.
    pub fn at(self, line: usize, column: &str, cell: &str) -> Fault {
        Fault::new(line, format!("{column:.60} is {cell:.60}, which {}", self.cause), self.hint)
    }
}

impl Notation {
    /// The notation of a table with this separator, before any cell has been seen.
    pub fn new(separator: u8) -> Self {
        Self { separator, columns: Vec::new(), table: None }
    }

    /// Learns from a cell.
    pub fn learn(&mut self, column: usize, cell: &str) {
        if let Some(Spelling::Decimal(mark)) = Number::of(cell).spelling()
            && cell.contains(mark)
        {
            self.note(column, mark);
        }
    }

    /// Learns from a cell that must be a whole number, so that `1.200` shows a decimal comma.
    pub fn learn_count(&mut self, column: usize, cell: &str) {
        match Number::of(cell).spelling() {
            Some(Spelling::Either(mark))
                if !cell.ends_with("000") || mark == char::from(self.separator) =>
            {
                self.note(column, other(mark));
            }
            _ => self.learn(column, cell),
        }
    }

    fn note(&mut self, column: usize, mark: char) {
        self.columns.resize(self.columns.len().max(column + 1), None);
        for known in [&mut self.columns[column], &mut self.table] {
            let agrees = known.is_none_or(|known| known == Mark::Shown(mark));
            *known = Some(if agrees { Mark::Shown(mark) } else { Mark::Mixed });
        }
    }

    /// How a column's numbers are written: as its own cells show, or else as the table's do.
    pub fn column(&self, column: usize) -> Numbers {
        Numbers(match (self.columns.get(column).copied().flatten(), self.table) {
            (Some(own), _) => own,
            (None, Some(Mark::Mixed)) => Mark::Unknown,
            (None, Some(shown)) => shown,
            (None, None) if self.separator == b';' => Mark::Unknown,
            (None, None) => Mark::Usual,
        })
    }
}

impl Numbers {
    /// Numbers with a decimal point, as in JSON.
    pub const POINT: Self = Self(Mark::Shown('.'));

    /// A cell that must be a number, with a decimal point and no grouping. One that is no number
    /// is returned as it stands.
    pub fn number(self, cell: &str) -> Result<Cow<'_, str>, Ambiguous> {
        let number = Number::of(cell);
        let decimal = match (number.spelling(), self.0) {
            (None, _) => return Ok(cell.into()),
            (Some(Spelling::Decimal(mark)), _) | (_, Mark::Shown(mark)) => mark,
            (Some(Spelling::Either('.')), Mark::Usual) => '.',
            _ => return Err(THOUSANDS),
        };
        Ok(number.plain(decimal).into())
    }

    /// Like [`number`](Self::number), for a cell that may as well be a list or a name. Points and
    /// commas are then never taken for grouping alone.
    pub fn respell(self, cell: &str) -> Result<Cow<'_, str>, Ambiguous> {
        let has_points = matches!(self.0, Mark::Shown('.') | Mark::Usual);
        if has_points
            && cell.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
        {
            return Ok(cell.into());
        }
        match (Number::of(cell).spelling(), self.0) {
            (Some(Spelling::Decimal('.')), _) if cell.contains(',') => Ok(cell.into()),
            (Some(Spelling::Decimal(',')), Mark::Shown(',')) if !cell.contains(',') => {
                Err(THOUSANDS)
            }
            (Some(Spelling::Decimal(',')), _) if !cell.contains(',') => Ok(cell.into()),
            (Some(Spelling::Decimal(',')), Mark::Mixed) => Err(LIST),
            (Some(Spelling::Either(mark)), Mark::Shown(shown)) if mark != shown => Err(THOUSANDS),
            _ => self.number(cell),
        }
    }
}

/// Which decimal mark a number can have.
#[derive(Clone, Copy)]
enum Spelling {
    /// Only this one, as in `1,5` and `1.234.567`. A number with neither mark counts as having a point.
    Decimal(char),
    /// The one mark in `1,234` or `1.234`, which may as well group thousands.
    Either(char),
}

/// A cell, cut into the parts that a number has.
struct Number<'c> {
    sign: &'c str,
    /// Its digits and marks.
    digits: &'c str,
    /// Any exponent, and any percent or currency sign.
    suffix: &'c str,
}

impl<'c> Number<'c> {
    fn of(cell: &'c str) -> Self {
        let unsigned = cell.strip_prefix(['-', '+', '−']).unwrap_or(cell);
        let bare = unsigned.trim_end_matches(|c: char| c.is_whitespace() || "%€$£".contains(c));
        let scaled = bare.split_once(['e', 'E']).filter(|(_, power)| power.parse::<i16>().is_ok());
        let (digits, suffix) = unsigned.split_at(scaled.map_or(bare, |(digits, _)| digits).len());
        Self { sign: &cell[..cell.len() - unsigned.len()], digits, suffix }
    }

    fn spelling(&self) -> Option<Spelling> {
        match (self.can_have('.'), self.can_have(',')) {
            (true, true) => Some(match self.digits.chars().find(|c| matches!(c, '.' | ',')) {
                Some(mark) => Spelling::Either(mark),
                None => Spelling::Decimal('.'),
            }),
            (true, false) => Some(Spelling::Decimal('.')),
            (false, true) => Some(Spelling::Decimal(',')),
            (false, false) => None,
        }
    }

    /// Whether it is a number if this is the decimal mark.
    fn can_have(&self, decimal: char) -> bool {
        let is_grouped = |whole| !self.suffix.starts_with(['e', 'E']) && is_grouped(whole, decimal);
        match self.digits.split_once(decimal) {
            Some((whole, fraction)) => {
                is_digits(fraction) && (whole.is_empty() || is_digits(whole) || is_grouped(whole))
            }
            None => is_digits(self.digits) || is_grouped(self.digits),
        }
    }

    fn plain(&self, decimal: char) -> String {
        let kept = self.digits.chars().filter(|c| c.is_ascii_digit() || *c == decimal);
        let digits: String = kept.map(|c| if c == decimal { '.' } else { c }).collect();
        [if self.sign == "−" { "-" } else { self.sign }, &digits, self.suffix].concat()
    }
}

/// Whether a whole number has its thousands grouped, by gaps or by the mark that is not decimal.
fn is_grouped(whole: &str, decimal: char) -> bool {
    let is_gap = |c: char| (c.is_whitespace() && !c.is_control()) || matches!(c, '\'' | '’');
    let mut groups = whole.split(|c| c == other(decimal) || is_gap(c));
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let has = |group: &str, length| is_digits(group) && group.len() == length;
    // In India, the groups before the last have two digits.
    let is_indian = || !whole.contains(is_gap) && groups.clone().all(|group| has(group, 2));
    (1..=3).any(|length| has(first, length))
        && !first.starts_with('0')
        && has(last, 3)
        && (groups.clone().all(|group| has(group, 3)) || (decimal == '.' && is_indian()))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn other(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}
