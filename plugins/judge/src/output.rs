//! When what a program printed is what was expected.

use crate::case::Rules;

/// The tolerance of APPS's and CodeContests' own harnesses.
const CONTEST_TOLERANCE: f64 = 1e-5;
/// How many decimals show that a contest's answer is an approximation.
const APPROXIMATE_DECIMALS: usize = 6;

/// Whether two outputs are the same. With no `tolerance`, the rules have their own.
pub(crate) fn same_output(
    printed: &str,
    expected: &str,
    rules: Rules,
    tolerance: Option<f64>,
) -> bool {
    let same_number = |a, b| Decimal::parse(a).is_some_and(|a| Decimal::parse(b) == Some(a));
    let same_words = |a, b, same: &dyn Fn(_, _) -> bool| {
        all_pairs(str::split_whitespace(a), str::split_whitespace(b), same)
    };
    let near = |a, b| match tolerance {
        Some(tolerance) => tolerance > 0.0 && is_near(a, b, tolerance, true),
        None => is_near(a, b, CONTEST_TOLERANCE, decimals(b) >= APPROXIMATE_DECIMALS),
    };
    let same_word = |a, b| a == b || near(a, b);
    match rules {
        Rules::Own | Rules::LiveCodeBench => {
            let is_own = rules == Rules::Own;
            let trim = if is_own { str::trim_end } else { str::trim };
            let same_line = |a, b| {
                a == b
                    || (!is_own && same_words(a, b, &same_number))
                    || (tolerance > Some(0.0) && same_words(a, b, &same_word))
            };
            all_pairs(trim(printed).lines().map(trim), trim(expected).lines().map(trim), same_line)
        }
        Rules::Apps => {
            let lines = |text| str::lines(text).filter(|line| !line.trim().is_empty());
            let same = |a, b| same_word(a, b) || same_number(a, b);
            all_pairs(lines(printed), lines(expected), |a, b| same_words(a, b, &same))
        }
        Rules::CodeContests => {
            same_words(printed, expected, &|a, b| a.eq_ignore_ascii_case(b) || near(a, b))
        }
    }
}

fn decimals(number: &str) -> usize {
    number.split_once('.').map_or(0, |(_, fraction)| fraction.len())
}

fn all_pairs<'a>(
    mut left: impl Iterator<Item = &'a str>,
    mut right: impl Iterator<Item = &'a str>,
    same: impl Fn(&'a str, &'a str) -> bool,
) -> bool {
    left.all(|a| right.next().is_some_and(|b| same(a, b))) && right.next().is_none()
}

/// Whether two words are numbers within a tolerance. Two integers never are: those must be equal.
fn is_near(printed: &str, expected: &str, tolerance: f64, is_relative: bool) -> bool {
    let is_integer = |word: &str| !word.contains(['.', 'e', 'E']);
    let finite = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
    let (Some(a), Some(b)) = (finite(printed), finite(expected)) else { return false };
    let room = if is_relative { tolerance * b.abs().max(1.0) } else { tolerance };
    // A float that is too coarse for the room would hide a difference.
    let is_told_apart = is_relative || b.abs() * f64::EPSILON <= room;
    !(is_integer(printed) && is_integer(expected)) && is_told_apart && (a - b).abs() <= room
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
        assert!(same_output("1 2 \n3\n\n", "1 2\r\n3", Rules::Own, None));
        for printed in ["", "1 2", " 1 2\n3", "1  2\n3", "1 2\n\n3", "1 2\n3\nok", "1 2\n3.0"] {
            assert!(!same_output(printed, "1 2\n3", Rules::Own, None), "{printed:?}");
        }
    }

    #[test]
    fn livecodebench_compares_numbers_by_their_exact_value() {
        assert!(same_output(
            "\n 1.50  -0 100\nYes",
            "1.5 0 1e2\n  Yes\n",
            Rules::LiveCodeBench,
            None
        ));
        for (printed, expected) in [
            ("50000000000000001", "50000000000000000"),
            ("0.30000000000000001", "0.3"),
            ("x 1.0", "x 1"),
            ("yes", "Yes"),
            ("10", "1"),
            ("-1", "1"),
        ] {
            assert!(!same_output(printed, expected, Rules::LiveCodeBench, None), "{printed}");
        }
    }

    #[test]
    fn a_tolerance_is_for_numbers_with_a_fraction() {
        assert!(same_output(
            "x 0.3333334\t2.0000001 3\n",
            "x 0.333333 2 3.0",
            Rules::Own,
            Some(1e-6)
        ));
        for (printed, expected) in [("nan", "0.5"), ("1e999", "0.5"), ("1000001", "1000000")] {
            assert!(!same_output(printed, expected, Rules::Own, Some(0.1)), "{printed}");
        }
    }

    #[test]
    fn contests_allow_what_their_harnesses_do_but_no_wrong_integer_or_sum_of_money() {
        assert!(same_output("YES 1\n2", "Yes\n1 2\n", Rules::CodeContests, None));
        assert!(!same_output("YES", "Yes", Rules::Apps, None));
        for rules in [Rules::Apps, Rules::CodeContests] {
            assert!(same_output(
                "x  0.33333333\n\n1000000.1",
                "x 0.333333\n1000000.000000",
                rules,
                None
            ));
            assert!(!same_output("0.33333333", "0.333333", rules, Some(0.0)));
            for (printed, expected) in [
                ("1000000000.0", "1000000007"),
                ("123456.79", "123456.78"),
                ("100000000000000000.0", "100000000000000001"),
                ("0.3334", "0.333333"),
                ("1 2", "1"),
            ] {
                assert!(!same_output(printed, expected, rules, None), "{printed}");
            }
        }
    }
}
