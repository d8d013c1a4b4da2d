//! Text for messages, which stays text in a terminal and in a shell.

/// Whether a terminal would act on a character, or reorder the text around it, and not show it.
pub fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Text with everything that a terminal would act on written out, except newlines and tabs.
pub fn plain(text: &str) -> String {
    escape(&text.replace("\r\n", "\n"), |c| c == '\n' || c == '\t')
}

/// Text escaped onto one line, so that it cannot pass for a line of fumehood's own.
pub fn line(text: &str) -> String {
    escape(text, |_| false)
}

fn escape(text: &str, keep: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) && !keep(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// A number and its noun.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A word as a shell must be given it.
pub fn shell_word(word: &str) -> String {
    match !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-+:=,@".contains(c)) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// The option that shows one hidden path.
pub fn include_option(path: &str) -> String {
    let start = if path.starts_with('-') { "./" } else { "" };
    format!("--include {}", shell_word(&format!("{start}{}", globset::escape(path))))
}
