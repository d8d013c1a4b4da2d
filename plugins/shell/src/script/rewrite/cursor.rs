//! A place in a script's text.

/// The characters that end a word unless they are quoted.
pub(super) const BREAKS: [char; 10] = [' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>'];

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text }
    }

    pub(super) fn rest(self) -> &'a str {
        self.rest
    }

    pub(super) fn peek(self) -> Option<char> {
        self.rest.chars().next()
    }

    /// The text that has been read since an earlier place.
    pub(super) fn since(self, earlier: Self) -> &'a str {
        &earlier.rest[..earlier.rest.len() - self.rest.len()]
    }

    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// Takes this many characters, or all that are left.
    pub(super) fn take_chars(&mut self, count: usize) -> &'a str {
        self.take(self.rest.chars().take(count).map(char::len_utf8).sum())
    }

    /// Takes the first of these that comes next.
    pub(super) fn take_any(&mut self, choices: &[&str]) -> Option<&'a str> {
        let found = choices.iter().find(|choice| self.rest.starts_with(**choice))?;
        Some(self.take(found.len()))
    }

    /// Takes the rest of the line, with its end.
    pub(super) fn take_line(&mut self) -> &'a str {
        self.take(self.rest.find('\n').map_or(self.rest.len(), |end| end + 1))
    }

    /// Takes blanks and continued lines.
    pub(super) fn take_gap(&mut self) -> &'a str {
        let start = *self;
        while self.take_any(&[" ", "\t", "\\\n"]).is_some() {}
        self.since(start)
    }

    /// Takes a gap only if one of these follows it, and then that too.
    pub(super) fn take_after_gap(&mut self, choices: &[&str]) -> Option<&'a str> {
        let start = *self;
        let mut ahead = start;
        ahead.take_gap();
        ahead.take_any(choices)?;
        *self = ahead;
        Some(self.since(start))
    }

    /// The text up to the next break, which is the next word if that has no quotes.
    pub(super) fn plain_word(self) -> &'a str {
        self.rest.split(BREAKS).next().unwrap_or_default()
    }

    /// Takes the next word if it is one of these.
    pub(super) fn take_keyword(&mut self, keywords: &[&str]) -> Option<&'a str> {
        let word = self.plain_word();
        keywords.contains(&word).then(|| self.take(word.len()))
    }

    /// Takes an opening parenthesis and all up to its match.
    pub(super) fn take_parentheses(&mut self) -> Option<&'a str> {
        let mut depth = 0;
        let mut quote = None;
        let mut chars = self.rest.char_indices();
        while let Some((index, c)) = chars.next() {
            match c {
                '\\' if quote != Some('\'') => _ = chars.next(),
                _ if quote == Some(c) => quote = None,
                _ if quote.is_some() => {}
                '\'' | '"' => quote = Some(c),
                '(' => depth += 1,
                ')' if depth == 1 => return Some(self.take(index + 1)),
                ')' => depth -= 1,
                _ => {}
            }
        }
        None
    }

    /// Takes `((...))`, if that is next and is not one subshell at the start of another.
    pub(super) fn take_arithmetic(&mut self) -> Option<&'a str> {
        let mut inner =
            Self::new(self.rest.strip_prefix('(').filter(|rest| rest.starts_with('('))?);
        let length = inner.take_parentheses()?.len();
        inner.rest.starts_with(')').then(|| self.take(length + 2))
    }

    /// Takes an opening quote and all up to the next. With `has_escapes`, a backslash hides one.
    pub(super) fn take_quoted(&mut self, has_escapes: bool) -> Option<&'a str> {
        let mut chars = self.rest.char_indices();
        let (_, quote) = chars.next()?;
        loop {
            match chars.next()? {
                (_, '\\') if has_escapes => _ = chars.next(),
                (index, c) if c == quote => return Some(self.take(index + 1)),
                _ => {}
            }
        }
    }
}
