//! Reads a sed script.

use std::collections::BTreeMap;
use std::iter::{Peekable, from_fn};
use std::str::Chars;

use super::script::{Action, Address, Command, Expression, Piece, Substitution};
use crate::call::Result;
use crate::pattern::{self, Pattern, Syntax};

struct Parser<'a> {
    chars: Peekable<Chars<'a>>,
    syntax: Syntax,
    commands: Vec<Command>,
    /// The indices of the blocks that are open.
    blocks: Vec<usize>,
    labels: BTreeMap<String, usize>,
    /// The label of each branch, by its index.
    branches: BTreeMap<usize, String>,
}

pub(super) fn script(text: &str, syntax: Syntax) -> Result<Vec<Command>> {
    let mut parser = Parser {
        chars: text.chars().peekable(),
        syntax,
        commands: Vec::new(),
        blocks: Vec::new(),
        labels: BTreeMap::new(),
        branches: BTreeMap::new(),
    };
    loop {
        parser.take_while(|c| c.is_whitespace() || c == ';');
        if parser.chars.peek().is_none() {
            return parser.finish();
        }
        parser.command()?;
    }
}

impl Parser<'_> {
    fn finish(mut self) -> Result<Vec<Command>> {
        if !self.blocks.is_empty() {
            return Err("unmatched `{'".into());
        }
        self.labels.insert(String::new(), self.commands.len());
        for (index, label) in self.branches {
            let missing = || format!("can't find label for jump to `{label}'");
            if let Action::Branch(_, target) = &mut self.commands[index].action {
                *target = *self.labels.get(&label).ok_or_else(missing)?;
            }
        }
        Ok(self.commands)
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> String {
        from_fn(|| self.chars.next_if(|c| test(*c))).collect()
    }

    fn skip_blanks(&mut self) {
        self.take_while(|c| c == ' ' || c == '\t');
    }

    /// Takes this character, if it is the next after any blanks.
    fn eat(&mut self, c: char) -> bool {
        self.skip_blanks();
        self.chars.next_if_eq(&c).is_some()
    }

    fn number(&mut self) -> Option<u64> {
        self.skip_blanks();
        self.take_while(|c| c.is_ascii_digit()).parse().ok()
    }

    fn rest_of_line(&mut self) -> String {
        self.skip_blanks();
        self.take_while(|c| c != '\n')
    }

    fn label(&mut self) -> String {
        self.skip_blanks();
        self.take_while(|c| !c.is_whitespace() && c != ';' && c != '}')
    }

    fn command(&mut self) -> Result<()> {
        let first = self.address()?;
        let has_range = first.is_some() && self.eat(',');
        let last = if has_range { Some(self.address()?.ok_or("unexpected `,'")?) } else { None };
        let is_negated = self.eat('!');
        self.skip_blanks();
        let letter = self.chars.next().ok_or("missing command")?;
        let index = self.commands.len();
        let action = match letter {
            '#' => {
                self.rest_of_line();
                return Ok(());
            }
            ':' => {
                let label = self.label();
                self.labels.insert(label, index);
                return Ok(());
            }
            '}' => {
                let block = self.blocks.pop().ok_or("unexpected `}'")?;
                self.commands[block].action = Action::Block(index);
                return Ok(());
            }
            '{' => {
                self.blocks.push(index);
                Action::Block(index)
            }
            'b' | 't' | 'T' => {
                let label = self.label();
                self.branches.insert(index, label);
                Action::Branch(letter, index)
            }
            'a' | 'i' | 'c' => Action::Text(letter, self.text()?),
            'r' | 'w' => Action::File(letter, self.rest_of_line()),
            'q' | 'Q' => Action::Quit(letter, self.number().unwrap_or(0) as u8),
            's' => Action::Substitute(Box::new(self.substitution()?)),
            'y' => self.translation()?,
            _ if "=dDFgGhHlnNpPxz".contains(letter) => Action::Plain(letter),
            _ => return Err(format!("unknown command: `{letter}'").into()),
        };
        self.skip_blanks();
        if letter != '{' && self.chars.peek().is_some_and(|c| !";\n}#".contains(*c)) {
            return Err(format!("extra characters after the command `{letter}'").into());
        }
        self.commands.push(Command { first, last, is_negated, action });
        Ok(())
    }

    fn address(&mut self) -> Result<Option<Address>> {
        let address = if let Some(first) = self.number() {
            match self.eat('~') {
                true => Address::Step { first, step: self.number().unwrap_or(0) },
                false => Address::Line(first),
            }
        } else if self.eat('$') {
            Address::Last
        } else if self.eat('+') {
            Address::Following(self.number().ok_or("expected a number after `+'")?)
        } else if self.eat('~') {
            Address::Multiple(self.number().ok_or("expected a number after `~'")?)
        } else if let Some(start) = self.chars.next_if(|c| matches!(c, '/' | '\\')) {
            let delimiter = if start == '/' { Some(start) } else { self.chars.next() };
            let text = delimiter.and_then(|delimiter| self.delimited(delimiter, true));
            let text = text.ok_or("unterminated address regex")?;
            let flags = self.take_while(|c| matches!(c, 'I' | 'M'));
            Address::Match(self.expression(&text, &flags, false)?)
        } else {
            return Ok(None);
        };
        Ok(Some(address))
    }

    /// Reads up to a delimiter. In an expression, one inside brackets does not count.
    fn delimited(&mut self, delimiter: char, is_expression: bool) -> Option<String> {
        let mut text = String::new();
        // Where the members of the bracket expression that is open start.
        let mut bracket = None;
        loop {
            match self.chars.next()? {
                c if c == delimiter && bracket.is_none() => return Some(text),
                '\\' if bracket.is_none() => match self.chars.next()? {
                    c if c == delimiter && (is_expression || c != '&') => text.push(c),
                    c => text.extend(['\\', c]),
                },
                '[' if is_expression && bracket.is_none() => {
                    text.push('[');
                    text.extend(self.chars.next_if_eq(&'^'));
                    bracket = Some(text.len());
                }
                '[' if bracket.is_some() && self.chars.peek() == Some(&':') => {
                    text += &format!("[{}", self.take_while(|c| c != ']'));
                    text.push(self.chars.next()?);
                }
                c => {
                    bracket.take_if(|start| c == ']' && text.len() > *start);
                    text.push(c);
                }
            }
        }
    }

    fn expression(&self, text: &str, flags: &str, finds_longest: bool) -> Result<Expression> {
        if text.is_empty() {
            return Ok(None);
        }
        let lines = if flags.contains(['m', 'M']) { "(?m)" } else { "(?s)" };
        let case = if flags.contains(['i', 'I']) { "(?i)" } else { "" };
        let source = pattern::translate(text, self.syntax, true)?;
        Pattern::new(&format!("{lines}{case}{source}"), finds_longest).map(Some)
    }

    /// Reads the two parts of an `s` or a `y`.
    fn pair(&mut self, letter: char) -> Result<[String; 2]> {
        let mut read = || {
            let delimiter = self.chars.next()?;
            Some([self.delimited(delimiter, letter == 's')?, self.delimited(delimiter, false)?])
        };
        Ok(read().ok_or_else(|| format!("unterminated `{letter}' command"))?)
    }

    fn substitution(&mut self) -> Result<Substitution> {
        let [expression, replacement] = self.pair('s')?;
        let flags = self.take_while(|c| c.is_ascii_digit() || "gpiImM".contains(c));
        let file = self.eat('w').then(|| self.rest_of_line());
        if self.chars.peek().is_some_and(|c| !";\n}#".contains(*c)) {
            return Err("unknown option to `s'".into());
        }
        let expression = self.expression(&expression, &flags, true)?;
        let replacement = pieces(&replacement);
        let groups = expression.as_ref().map_or(usize::MAX, Pattern::group_count);
        for piece in &replacement {
            if let Piece::Group(number) = piece
                && *number >= groups
            {
                return Err(format!("invalid reference \\{number} on `s' command's RHS").into());
            }
        }
        Ok(Substitution {
            expression,
            replacement,
            occurrence: flags.trim_matches(char::is_alphabetic).parse().unwrap_or(1),
            is_global: flags.contains('g'),
            prints: flags.contains('p'),
            file,
        })
    }

    fn translation(&mut self) -> Result<Action> {
        let [from, to] = self.pair('y')?.map(|text| unescape(&text));
        if from.chars().count() != to.chars().count() {
            return Err("strings for `y' command are different lengths".into());
        }
        Ok(Action::Translate(from.chars().zip(to.chars()).collect()))
    }

    /// Reads the text of an `a`, an `i` or a `c`, in either of its forms.
    fn text(&mut self) -> Result<String> {
        let has_backslash = self.eat('\\');
        self.chars.next_if(|c| has_backslash && *c == '\n');
        let mut text = String::new();
        while let Some(c) = self.chars.next_if(|c| *c != '\n') {
            text.push(c);
            text.extend(self.chars.next_if(|_| c == '\\'));
        }
        match text.is_empty() {
            true if has_backslash && self.chars.peek().is_none() => Ok(text),
            true if !has_backslash => Err("expected \\ after `a', `c' or `i'".into()),
            _ => Ok(unescape(&text) + "\n"),
        }
    }
}

fn unescape(text: &str) -> String {
    let mut chars = text.chars();
    let next = || match chars.next()? {
        '\\' => chars.next().map(|c| pattern::control(c).unwrap_or(c)),
        c => Some(c),
    };
    from_fn(next).collect()
}

fn pieces(replacement: &str) -> Vec<Piece> {
    let text = |c: char| Piece::Text(c.to_string().into_bytes());
    let mut chars = replacement.chars().peekable();
    let next = || {
        Some(match chars.next()? {
            '&' => Piece::Group(0),
            '\\' => match chars.next()? {
                digit @ '0'..='9' => Piece::Group(digit as usize - '0' as usize),
                case @ ('U' | 'L' | 'E' | 'u' | 'l') => Piece::Case(case),
                'x' => Piece::Text(vec![pattern::hexadecimal(&mut chars).unwrap_or(b'x')]),
                c => text(pattern::control(c).unwrap_or(c)),
            },
            c => text(c),
        })
    };
    from_fn(next).collect()
}
