//! Arguments of `printf` and `scanf` that have another width than their format says.
//!
//! On 64-bit Linux every argument takes 8 bytes, so `printf("%d %d", a, b)` works for two `long long`,
//! and `%lld` for a `size_t`. Here it would print garbage. clang's warnings find such arguments.

/// The options that make no code, and have a warning give its argument's range, as `{5:20-5:25}`.
pub(crate) const LOCATE: [&str; 3] =
    ["-fsyntax-only", "-Qunused-arguments", "-fdiagnostics-print-source-range-info"];

const SPECIFIES: &str = ": warning: format specifies type '";

/// Whether clang has warned of an argument that works on Linux and would not here.
pub(crate) fn has_misfit(diagnostics: &str) -> bool {
    diagnostics.lines().any(|line| wanted_type(line).is_some())
}

/// The type that the format wants, if the line warns of such an argument.
fn wanted_type(line: &str) -> Option<&str> {
    let (wanted, given) = line.split_once(SPECIFIES)?.1.split_once(" but the argument has ")?;
    let (wide, other) = if is_wide(wanted) { (wanted, given) } else { (given, wanted) };
    let is_misfit = match (wide.contains('*'), other.contains('*')) {
        _ if !is_wide(wide) || is_wide(other) || other.contains("double") => false,
        (false, false) => true,
        (true, true) => other.contains("long *"),
        _ => false,
    };
    wanted.split('\'').next().filter(|_| is_misfit)
}

fn is_wide(description: &str) -> bool {
    description.contains("long long")
}

/// The source, with each such argument of `printf` cast to the type that its format wants.
/// The diagnostics are those of [`LOCATE`], for the source after one line that gives it its `name`.
pub(crate) fn with_casts(source: &[u8], name: &str, diagnostics: &str) -> Vec<u8> {
    let breaks = source.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
    let lines: Vec<usize> = std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).collect();
    let offset = |place: &str| {
        let (line, column) = place.split_once(':')?;
        let start = lines.get(line.parse::<usize>().ok()?.checked_sub(2)?)?;
        (start + column.parse::<usize>().ok()?).checked_sub(1).filter(|at| *at <= source.len())
    };
    let cast = |line: &str| {
        // A program may have defined `int` as a macro. A cast to `long` would lose what Linux keeps.
        let wanted = match wanted_type(line)? {
            "int" | "char" | "short" => "signed",
            "unsigned int" | "unsigned char" | "unsigned short" => "unsigned",
            wide @ ("long long" | "unsigned long long") => wide,
            _ => return None,
        };
        let range = line.strip_prefix(name)?.strip_prefix(':')?.split(['{', '}']).nth(1)?;
        let (start, end) = range.split_once('-')?;
        Some([(offset(start)?, format!("({wanted})(")), (offset(end)?, ")".to_owned())])
    };
    let mut insertions: Vec<(usize, String)> =
        diagnostics.lines().filter_map(cast).flatten().collect();
    // A template is warned of once for each of its instances.
    insertions.sort();
    insertions.dedup();
    let mut text = Vec::new();
    let mut copied = 0;
    for (at, inserted) in insertions {
        text.extend(&source[copied..at]);
        text.extend(inserted.as_bytes());
        copied = at;
    }
    text.extend(&source[copied..]);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warning(wanted: &str, given: &str) -> String {
        format!(
            "a.c:2:9:{{3:9-3:14}}{{3:4-3:6}}{SPECIFIES}{wanted}' but the argument has type '{given}'"
        )
    }

    #[test]
    fn only_what_works_on_linux_is_a_misfit() {
        for (wanted, given) in
            [("int", "long long"), ("long", "long long"), ("long long *", "long *")]
        {
            assert!(has_misfit(&warning(wanted, given)), "{wanted}");
        }
        for (wanted, given) in [("int", "long"), ("double", "long long"), ("int *", "long long *")]
        {
            assert!(!has_misfit(&warning(wanted, given)), "{wanted}");
        }
    }

    #[test]
    fn an_argument_is_cast_unless_that_loses_bits_which_linux_prints() {
        let source = b"\np(\"%d\", a + 1);";
        let cast = |wanted| with_casts(source, "a.c", &warning(wanted, "long long"));
        assert_eq!(cast("int"), b"\np(\"%d\", (signed)(a + 1));");
        assert_eq!(cast("long"), source);
    }
}
