//! When what a program printed is what was expected.

/// Whether two outputs are the same, but for white space at the ends of lines and at the very end.
/// LiveCodeBench also ignores it at their starts, and compares lines of numbers by value.
pub(crate) fn same_output(
    printed: &str,
    expected: &str,
    is_livecodebench: bool,
    tolerance: f64,
) -> bool {
    let trim = if is_livecodebench { str::trim } else { str::trim_end };
    let same_number = |a, b| Decimal::parse(a).is_some_and(|a| Decimal::parse(b) == Some(a));
    let same_line = |a, b| {
        let words = |same: &dyn Fn(_, _) -> bool| {
            all_pairs(str::split_whitespace(a), str::split_whitespace(b), same)
        };
        a == b
            || (is_livecodebench && words(&same_number))
            || (tolerance > 0.0 && words(&|a, b| a == b || is_near(a, b, tolerance)))
    };
    all_pairs(trim(printed).lines().map(trim), trim(expected).lines().map(trim), same_line)
}

fn all_pairs<'a>(
    mut left: impl Iterator<Item = &'a str>,
    mut right: impl Iterator<Item = &'a str>,
    same: impl Fn(&'a str, &'a str) -> bool,
) -> bool {
    left.all(|a| right.next().is_some_and(|b| same(a, b))) && right.next().is_none()
}

/// Whether two words are numbers within a tolerance. Two integers never are: those must be equal.
fn is_near(printed: &str, expected: &str, tolerance: f64) -> bool {
    let is_integer = |word: &str| !word.contains(['.', 'e', 'E']);
    let finite = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
    let (Some(a), Some(b)) = (finite(printed), finite(expected)) else { return false };
    !(is_integer(printed) && is_integer(expected)) && (a - b).abs() <= tolerance * b.abs().max(1.0)
}

/// A number with all of its digits, in a form that is the same for equal numbers.
#[derive(Default, PartialEq)]
struct Decimal {
    is_negative: bool,
    /// With no zero at either end.
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn parse(word: &str) -> Option<Self> {
        let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let exponent = i64::from(exponent.parse::<i32>().ok()?);
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let leading = all.trim_end_matches('0');
        if leading.is_empty() {
            return Some(Self::default());
        }
        Some(Self {
            is_negative: word.starts_with('-'),
            digits: leading.trim_start_matches('0').to_owned(),
            exponent: exponent + whole.len() as i64 - leading.len() as i64,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trailing_space_is_ignored() {
        assert!(same_output("1 2 \n3\n\n", "1 2\r\n3", false, 0.0));
        for printed in ["", "1 2", " 1 2\n3", "1  2\n3", "1 2\n\n3", "1 2\n3\nok", "1 2\n3.0"] {
            assert!(!same_output(printed, "1 2\n3", false, 0.0), "{printed:?}");
        }
    }

    #[test]
    fn livecodebench_compares_numbers_by_their_exact_value() {
        assert!(same_output("\n 1.50  -0 100\nYes", "1.5 0 1e2\n  Yes\n", true, 0.0));
        for (printed, expected) in [
            ("50000000000000001", "50000000000000000"),
            ("0.30000000000000001", "0.3"),
            ("x 1.0", "x 1"),
            ("yes", "Yes"),
            ("10", "1"),
            ("-1", "1"),
        ] {
            assert!(!same_output(printed, expected, true, 0.0), "{printed}");
        }
    }

    #[test]
    fn a_tolerance_is_for_numbers_with_a_fraction() {
        assert!(same_output("x 0.3333334\t2.0000001 3\n", "x 0.333333 2 3.0", false, 1e-6));
        for (printed, expected) in [("nan", "0.5"), ("1e999", "0.5"), ("1000001", "1000000")] {
            assert!(!same_output(printed, expected, false, 0.1), "{printed}");
        }
    }
}
