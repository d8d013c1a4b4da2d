//! Giving `long` the 64 bits that it has on Linux, by writing `long long` for it.
//!
//! The compiler's target fixes `long` at 32 bits, and so do its libraries. So the source changes
//! instead: the type, its constants, the library's names for it, and its formats.

use crate::tokens::{Kind, Token, tokens};

/// The library's names for things about `long`, each with the one for `long long`.
const NAMES: [(&str, &str); 17] = [
    ("LONG_MAX", "LLONG_MAX"),
    ("LONG_MIN", "LLONG_MIN"),
    ("ULONG_MAX", "ULLONG_MAX"),
    ("atol", "atoll"),
    ("labs", "llabs"),
    ("lrint", "llrint"),
    ("lround", "llround"),
    ("lroundl", "llroundl"),
    ("stol", "stoll"),
    ("stoul", "stoull"),
    ("strtol", "strtoll"),
    ("strtoul", "strtoull"),
    ("to_ulong", "to_ullong"),
    ("__builtin_clzl", "__builtin_clzll"),
    ("__builtin_ctzl", "__builtin_ctzll"),
    ("__builtin_ffsl", "__builtin_ffsll"),
    ("__builtin_popcountl", "__builtin_popcountll"),
];

/// A source with 64 bits for `long`.
pub(crate) struct Widened {
    pub(crate) text: Vec<u8>,
    /// Where the original first uses `long` other than in a format, if it does.
    pub(crate) first_use: Option<usize>,
    /// Whether it has a format for `long` whose arguments the compiler cannot check.
    pub(crate) has_stray_format: bool,
}

pub(crate) fn widen(source: &[u8]) -> Widened {
    let tokens = tokens(source);
    let mut widened = Widened { text: Vec::new(), first_use: None, has_stray_format: false };
    let mut copied = 0;
    // The token before each parenthesis that is open.
    let mut callers: Vec<&[u8]> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let replacement = match (token.kind, token.text) {
            (Kind::Sign, b"(") => {
                callers.push(tokens[index.saturating_sub(1)].text);
                None
            }
            (Kind::Sign, b")") => callers.pop().and(None),
            (Kind::Word, b"long") => is_alone(&tokens, index).then(|| b"long long".to_vec()),
            (Kind::Word, word) => {
                let pair = NAMES.iter().find(|(narrow, _)| narrow.as_bytes() == word);
                pair.map(|(_, wide)| wide.as_bytes().to_vec())
            }
            (Kind::Number, number) => widen_constant(number),
            (Kind::Quoted, string) => widen_format(string),
            _ => None,
        };
        let Some(replacement) = replacement else { continue };
        if token.kind == Kind::Quoted {
            widened.has_stray_format |= !callers.last().is_some_and(|name| takes_a_format(name));
        } else {
            widened.first_use.get_or_insert(token.at);
        }
        widened.text.extend(&source[copied..token.at]);
        widened.text.extend(replacement);
        copied = token.at + token.text.len();
    }
    widened.text.extend(&source[copied..]);
    widened
}

fn takes_a_format(function: &[u8]) -> bool {
    matches!(
        function,
        b"printf" | b"fprintf" | b"sprintf" | b"snprintf" | b"scanf" | b"fscanf" | b"sscanf"
    )
}

/// Whether a `long` is not a part of `long long` or `long double`.
fn is_alone(tokens: &[Token<'_>], index: usize) -> bool {
    let is_other = |token: &&Token<'_>| {
        !matches!(token.text, b"signed" | b"unsigned" | b"int" | b"const" | b"volatile")
    };
    let neighbours =
        [tokens[..index].iter().rev().find(is_other), tokens[index + 1..].iter().find(is_other)];
    !neighbours.iter().flatten().any(|token| matches!(token.text, b"long" | b"double"))
}

/// `1L` as `1LL`. None if it is not a constant of type `long`, signed or not.
fn widen_constant(number: &[u8]) -> Option<Vec<u8>> {
    let digits = number.iter().rposition(|byte| !b"lLuU".contains(byte))? + 1;
    let suffix = number[digits..].to_ascii_uppercase();
    let not_of_an_integer: &[u8] = match number {
        [b'0', b'x' | b'X', ..] => b"._pP",
        _ => b"._eE",
    };
    let wide: &[u8] = match &suffix[..] {
        _ if number.iter().any(|byte| not_of_an_integer.contains(byte)) => return None,
        b"L" => b"LL",
        b"UL" | b"LU" => b"ULL",
        _ => return None,
    };
    Some([&number[..digits], wide].concat())
}

/// A string with `%lld` for each `%ld`, and so on. None if it has no such conversion.
fn widen_format(string: &[u8]) -> Option<Vec<u8>> {
    let mut wide = Vec::new();
    let mut in_conversion = false;
    for (index, &byte) in string.iter().enumerate() {
        if in_conversion
            && byte == b'l'
            && string.get(index + 1).is_some_and(|next| b"diouxX".contains(next))
        {
            wide.push(b'l');
        }
        wide.push(byte);
        in_conversion = match byte {
            b'%' => !in_conversion,
            _ => in_conversion && (byte.is_ascii_digit() || b"-+#.*'".contains(&byte)),
        };
    }
    (wide.len() > string.len()).then_some(wide)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn widened(source: &str) -> String {
        String::from_utf8(widen(source.as_bytes()).text).unwrap()
    }

    #[test]
    fn each_way_to_say_long_is_widened() {
        for (narrow, wide) in [
            ("long a; unsigned long int b;", "long long a; unsigned long long int b;"),
            ("#define ll long\nlong f(long);", "#define ll long long\nlong long f(long long);"),
            ("1L << 0xFEul, 1'000l", "1LL << 0xFEULL, 1'000LL"),
            ("stol(s) < LONG_MAX", "stoll(s) < LLONG_MAX"),
            (r#"printf("%-5ld %%ld %lu %lf %lld")"#, r#"printf("%-5lld %%ld %llu %lf %lld")"#),
            ("c = '\"'; long x;", "c = '\"'; long long x;"),
        ] {
            assert_eq!(widened(narrow), wide);
        }
    }

    #[test]
    fn nothing_else_changes() {
        for source in [
            "long long a; long unsigned long b; long double c; double long d; long /**/ long e;",
            "1LL + 1ull + 1.0L + 1e-9L + 0x1p3L + 5_l + belong",
            "// long\n/* long */ \"a \\\" long\" R\"x(long \")\" long)x\" \"100% long\"",
            "#include <long.h>\n#include \"long.h\"",
            "\"unclosed \\",
        ] {
            assert_eq!(widened(source), source);
        }
    }

    #[test]
    fn a_format_is_stray_unless_the_library_gets_it() {
        assert!(!widen(br#"snprintf(b, sizeof(b), "%ld", x)"#).has_stray_format);
        assert!(widen(br#"debug("%ld", x)"#).has_stray_format);
        assert!(widen(br#"char *format = "%ld";"#).has_stray_format);
    }
}
