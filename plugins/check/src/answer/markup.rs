//! Takes LaTeX and Markdown down to plain text, in which only the commands that mean something remain.

/// These private-use characters enclose what was boxed.
pub(super) const OPEN: char = '\u{e000}';
pub(super) const CLOSE: char = '\u{e001}';
/// These stand for `\{` and `\}`.
pub(super) const SET: [char; 2] = ['⦃', '⦄'];

/// What a command with no argument becomes.
fn replacement(command: &str) -> Option<&'static str> {
    Some(match command {
        "left" | "right" | "big" | "Big" | "bigl" | "bigr" | "Bigl" | "Bigr" | "bigg" | "Bigg" => {
            ""
        }
        "displaystyle" | "textstyle" | "rm" | "bf" | "it" | "large" | "Large" | "!" | "$" => "",
        "(" | ")" | "[" | "]" | "euro" | "pounds" | "textdollar" => "",
        "," | ";" | ":" | " " | "quad" | "qquad" => " ",
        "dfrac" | "tfrac" | "cfrac" => "\\frac",
        "dbinom" | "tbinom" => "\\binom",
        "cdot" | "times" | "ast" => "*",
        "div" => "/",
        "%" => "%",
        "#" => "#",
        "&" => " and ",
        "lor" | "vee" => " or ",
        "{" | "lbrace" => "⦃",
        "}" | "rbrace" => "⦄",
        "langle" => "(",
        "rangle" => ")",
        "lvert" | "rvert" | "vert" => "|",
        "approx" | "simeq" => "≈",
        "le" | "leq" | "leqslant" => "≤",
        "ge" | "geq" | "geqslant" => "≥",
        "lt" => "<",
        "gt" => ">",
        "ne" | "neq" => "≠",
        "pm" => "±",
        "cup" => "∪",
        "in" => "∈",
        "infty" => "∞",
        "emptyset" | "varnothing" => "∅",
        "degree" | "circ" => " degrees ",
        "therefore" | "implies" | "Rightarrow" => " so ",
        _ => return None,
    })
}

fn symbol(character: char) -> Option<&'static str> {
    Some(match character {
        '$' | '`' | '€' | '£' | '¥' | '₹' | '\u{200b}' | '\u{feff}' | OPEN | CLOSE => "",
        '\u{a0}' | '\u{2009}' | '\u{202f}' | '\t' | '~' => " ",
        '\r' => "\n",
        '−' | '–' => "-",
        '—' => " — ",
        '×' | '·' | '⋅' => "*",
        '÷' | '⁄' => "/",
        '’' => "'",
        '：' => ":",
        '。' => ". ",
        'π' => "\\pi ",
        '√' => "\\surd ",
        '°' => " degrees ",
        '²' => "^2",
        '³' => "^3",
        '½' => "\\frac12",
        '⅓' => "\\frac13",
        '⅔' => "\\frac23",
        '¼' => "\\frac14",
        '¾' => "\\frac34",
        _ => return None,
    })
}

/// Spellings of several characters, and what they become.
fn sequence(text: &str) -> Option<(&'static str, &'static str)> {
    let known: &[(&str, &str)] = match text.as_bytes()[0] {
        b'^' => &[("^\\circ", " degrees "), ("^{\\circ}", " degrees ")],
        b'{' => &[("{,}", ",")],
        b'>' => &[(">=", "≥")],
        b'_' => &[("__", "")],
        b'<' => &[
            ("<=", "≤"),
            ("<answer>", "\nFinal answer: "),
            ("</answer>", "\n"),
            ("<|im_end|>", "\n"),
            ("<|endoftext|>", "\n"),
            ("<|eot_id|>", "\n"),
            ("</s>", "\n"),
        ],
        _ => return None,
    };
    let starts = |spelling: &str| {
        text.get(..spelling.len()).is_some_and(|start| start.eq_ignore_ascii_case(spelling))
    };
    known.iter().copied().find(|(spelling, _)| starts(spelling))
}

/// A box that is never closed has an `OPEN` and no `CLOSE`.
pub(super) fn plain(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    // What each open brace's partner becomes.
    let mut closers: Vec<&str> = Vec::new();
    let (mut rest, mut boxed, mut matrix) = (text, false, false);
    while let Some(character) = rest.chars().next() {
        if let Some((spelling, meaning)) = sequence(rest) {
            out += meaning;
            rest = &rest[spelling.len()..];
            continue;
        }
        rest = &rest[character.len_utf8()..];
        let after_digit = out.ends_with(|c: char| c.is_ascii_digit());
        match character {
            '\\' => {
                let letters = rest.bytes().take_while(u8::is_ascii_alphabetic).count();
                let command;
                (command, rest) =
                    rest.split_at(if letters > 0 { letters } else { rest.ceil_char_boundary(1) });
                let argument = rest.trim_start_matches(' ').strip_prefix('{');
                match (command, argument) {
                    ("boxed" | "fbox" | "framebox", Some(argument)) => {
                        closers.push(if boxed { "" } else { "\u{e001}" });
                        out.extend((!boxed).then_some(OPEN));
                        (rest, boxed) = (argument, true);
                    }
                    ("boxed", None) if !boxed && rest.starts_with(' ') => {
                        let word = rest.trim_start_matches(' ');
                        let end = word.find([' ', '$', '\n']).unwrap_or(word.len());
                        out.extend([OPEN].into_iter().chain(word[..end].chars()).chain([CLOSE]));
                        rest = &word[end..];
                    }
                    (
                        "text" | "textbf" | "textit" | "textrm" | "texttt" | "textnormal" | "mbox"
                        | "mathrm",
                        Some(argument),
                    ) => {
                        closers.push("");
                        out.extend((!argument.starts_with([',', '.', '%'])).then_some(' '));
                        rest = argument;
                    }
                    (
                        "mathbf" | "mathit" | "boldsymbol" | "bm" | "operatorname" | "underline"
                        | "emph",
                        Some(argument),
                    ) => {
                        closers.push("");
                        rest = argument;
                    }
                    ("begin" | "end", Some(argument)) => {
                        let end = argument
                            .find(|c: char| !c.is_ascii_alphabetic() && c != '*')
                            .unwrap_or(argument.len());
                        rest = argument[end..].strip_prefix('}').unwrap_or(&argument[end..]);
                        if matches!(&argument[..end], "pmatrix" | "bmatrix") {
                            matrix = command == "begin";
                            out += if matrix { "((" } else { "))" };
                        }
                    }
                    ("\\", _) if matrix && rest.trim_start().starts_with("\\end") => {}
                    ("\\", _) => {
                        out += if matrix {
                            "),("
                        } else if boxed {
                            ", "
                        } else {
                            "\n"
                        }
                    }
                    ("," | " ", _)
                        if after_digit
                            && rest.bytes().take_while(u8::is_ascii_digit).count() == 3 => {}
                    _ => match replacement(command) {
                        Some(meaning) => out += meaning,
                        None => out.extend(["\\", command]),
                    },
                }
            }
            '{' => {
                closers.push("}");
                out.push('{');
            }
            '}' => {
                let closer = closers.pop().unwrap_or("}");
                boxed &= !closer.starts_with(CLOSE);
                out += closer;
            }
            '*' => {
                let stars = 1 + rest.bytes().take_while(|&byte| byte == b'*').count();
                rest = &rest[stars - 1..];
                let (before, after) = (out.chars().next_back(), rest.chars().next());
                let operands = before.is_some_and(|c| c.is_alphanumeric() || ")}".contains(c))
                    && after.is_some_and(|c| c.is_alphanumeric() || "({\\-".contains(c));
                // Otherwise it is emphasis, or a bullet.
                match stars {
                    1 if operands || (before == Some(' ') && after == Some(' ')) => out.push('*'),
                    2 if operands => out.push('^'),
                    _ => {}
                }
            }
            '&' => {
                out += if matrix {
                    ","
                } else if rest.starts_with(' ') {
                    " and"
                } else {
                    ""
                }
            }
            '\n' | '\r' if boxed || matrix => out.push(' '),
            _ if character.is_ascii_alphanumeric() => out.push(character),
            _ => match symbol(character) {
                Some(meaning) => out += meaning,
                None => out.push(character),
            },
        }
    }
    out
}

/// The sentences of plain text, each with its last mark and without its bullet or number.
pub(super) fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    for line in text.lines() {
        let line = line.trim();
        let line =
            ["- ", "• ", "> "].iter().find_map(|bullet| line.strip_prefix(bullet)).unwrap_or(line);
        let unmarked = line.trim_start_matches(['#', ' ']);
        let digits = unmarked.bytes().take_while(u8::is_ascii_digit).count();
        let numbered = (1..=2).contains(&digits)
            && [". ", ") "].iter().any(|mark| unmarked[digits..].starts_with(mark));
        let line = if numbered { &unmarked[digits + 2..] } else { line };
        let (mut start, mut boxed) = (0, false);
        for (index, character) in line.char_indices() {
            match character {
                OPEN | CLOSE => boxed = character == OPEN,
                '.' | '!' | '?' if !boxed && line[index + 1..].starts_with(' ') => {
                    sentences.push(line[start..=index].trim());
                    start = index + 1;
                }
                _ => {}
            }
        }
        sentences.push(line[start..].trim());
    }
    sentences.retain(|sentence| sentence.contains(|c: char| !c.is_ascii_punctuation() && c != ' '));
    sentences
}
