//! Reads `find`'s command line.

use super::test::{self, Test};
use crate::call::{Call, Result};
use crate::pattern::Syntax;

pub(super) struct Query {
    pub(super) starts: Vec<String>,
    pub(super) expression: Expression,
    pub(super) commands: Vec<Exec>,
    pub(super) follows_starts: bool,
    pub(super) follows_links: bool,
    pub(super) is_depth_first: bool,
    pub(super) least_depth: usize,
    pub(super) most_depth: usize,
}

pub(super) enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    Test(Test),
    /// `-printf`, with its format.
    Print(String),
    Prune,
    Quit,
    Delete,
    /// The index of one of the query's commands.
    Exec(usize),
}

pub(super) struct Exec {
    pub(super) words: Vec<String>,
    pub(super) is_batched: bool,
    pub(super) is_in_folder: bool,
}

const TRUE: Expression = Expression::All(Vec::new());

struct Parser<'a> {
    call: &'a Call<'a>,
    rest: &'a [String],
    query: Query,
    /// The syntax of `-regex`, unless it is Emacs's.
    syntax: Option<Syntax>,
    has_action: bool,
}

impl Query {
    pub(super) fn parse(call: &Call<'_>) -> Result<Self> {
        let flags = call.args.iter().take_while(|arg| matches!(arg.as_str(), "-L" | "-H" | "-P"));
        let (flags, rest) = call.args.split_at(flags.count());
        let starts =
            rest.iter().take_while(|arg| !arg.starts_with('-') && *arg != "(" && *arg != "!");
        let (starts, rest) = rest.split_at(starts.count());
        let query = Self {
            starts: if starts.is_empty() { vec![".".to_owned()] } else { starts.to_vec() },
            expression: TRUE,
            commands: Vec::new(),
            follows_starts: flags.last().is_some_and(|flag| flag != "-P"),
            follows_links: flags.last().is_some_and(|flag| flag == "-L"),
            is_depth_first: false,
            least_depth: 0,
            most_depth: usize::MAX,
        };
        let mut parser = Parser { call, rest, query, syntax: None, has_action: false };
        let mut parts = vec![parser.any()?];
        if let Some(word) = parser.rest.first() {
            return Err(format!("unexpected `{word}'").into());
        }
        parts.extend((!parser.has_action).then(|| Expression::Print("%p\n".to_owned())));
        Ok(Self { expression: Expression::All(parts), ..parser.query })
    }
}

impl<'a> Parser<'a> {
    fn is_at(&self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|next| words.contains(&next.as_str()))
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        self.is_at(words) && self.rest.split_off_first().is_some()
    }

    fn argument(&mut self, of: &str) -> Result<&'a str> {
        Ok(self.rest.split_off_first().ok_or_else(|| format!("missing argument to `{of}'"))?)
    }

    fn any(&mut self) -> Result<Expression> {
        let mut parts = vec![self.all()?];
        while self.eat(&["-o", "-or"]) {
            parts.push(self.all()?);
        }
        Ok(Expression::Any(parts))
    }

    fn all(&mut self) -> Result<Expression> {
        let mut parts = Vec::new();
        while !self.rest.is_empty() && !self.is_at(&["-o", "-or", ")"]) {
            self.eat(&["-a", "-and"]);
            parts.push(self.one()?);
        }
        Ok(Expression::All(parts))
    }

    fn one(&mut self) -> Result<Expression> {
        let word = self.argument("an operator")?;
        let actions = ["-print", "-print0", "-printf", "-delete", "-exec", "-execdir"];
        self.has_action |= actions.contains(&word);
        Ok(match word {
            "!" | "-not" => Expression::Not(Box::new(self.one()?)),
            "(" => {
                let inner = self.any()?;
                if self.eat(&[")"]) { inner } else { return Err("missing `)'".into()) }
            }
            "-true" | "-readable" | "-xdev" | "-mount" | "-noleaf" => TRUE,
            "-false" => Expression::Any(Vec::new()),
            "-print" => Expression::Print("%p\n".to_owned()),
            "-print0" => Expression::Print("%p\0".to_owned()),
            "-printf" => Expression::Print(self.argument(word)?.to_owned()),
            "-prune" => Expression::Prune,
            "-quit" => Expression::Quit,
            "-delete" => {
                self.query.is_depth_first = true;
                Expression::Delete
            }
            "-exec" | "-execdir" => self.exec(word)?,
            "-depth" | "-maxdepth" | "-mindepth" | "-regextype" => {
                self.option(word)?;
                TRUE
            }
            "-empty" => Expression::Test(Test::Empty),
            "-executable" => Expression::Test(Test::EXECUTABLE),
            _ if test::NAMES.contains(&word) => {
                let argument = self.argument(word)?;
                Expression::Test(Test::parse(self.call, word, argument, self.syntax)?)
            }
            _ if word.starts_with('-') => {
                let known = [&test::NAMES[..], &actions].concat().join(" ");
                return Err(
                    format!("there is no {word} here; there are -empty -prune {known}").into()
                );
            }
            _ => return Err(format!("paths must precede expression: `{word}'").into()),
        })
    }

    fn option(&mut self, name: &str) -> Result<()> {
        let depth =
            |text: &str| text.parse().map_err(|_| format!("invalid argument `{text}' to `{name}'"));
        match name {
            "-depth" => self.query.is_depth_first = true,
            "-maxdepth" => self.query.most_depth = depth(self.argument(name)?)?,
            "-mindepth" => self.query.least_depth = depth(self.argument(name)?)?,
            _ => {
                self.syntax = match self.argument(name)? {
                    "emacs" | "findutils-default" => None,
                    "posix-basic" | "grep" | "sed" | "ed" => Some(Syntax::Basic),
                    _ => Some(Syntax::Extended),
                }
            }
        }
        Ok(())
    }

    fn exec(&mut self, name: &str) -> Result<Expression> {
        let mut words = vec![self.argument(name)?.to_owned()];
        let has_plus = loop {
            match self.argument(name)? {
                ";" => break false,
                "+" if words.len() > 1 && words.last().is_some_and(|last| last == "{}") => {
                    break true;
                }
                word => words.push(word.to_owned()),
            }
        };
        let is_in_folder = name == "-execdir";
        let is_batched = has_plus && !is_in_folder;
        words.truncate(words.len() - usize::from(is_batched));
        self.query.commands.push(Exec { words, is_batched, is_in_folder });
        Ok(Expression::Exec(self.query.commands.len() - 1))
    }
}
