//! A sed script, once it is parsed.

use crate::pattern::Pattern;

/// A regular expression. An empty one stands for the last that was used.
pub(super) type Expression = Option<Pattern>;

pub(super) enum Address {
    Line(u64),
    Last,
    Match(Expression),
    /// `first~step`.
    Step {
        first: u64,
        step: u64,
    },
    /// `+count`, which only ends a range.
    Following(u64),
    /// `~factor`, which only ends a range.
    Multiple(u64),
}

pub(super) struct Command {
    pub(super) first: Option<Address>,
    pub(super) last: Option<Address>,
    pub(super) is_negated: bool,
    pub(super) action: Action,
}

pub(super) enum Action {
    /// `{`, with the index of the command after its `}`.
    Block(usize),
    /// `b`, `t` or `T`, with the index of its label's command.
    Branch(char, usize),
    /// `a`, `i` or `c`.
    Text(char, String),
    /// `r` or `w`.
    File(char, String),
    /// `q` or `Q`, with a status.
    Quit(char, u8),
    Substitute(Box<Substitution>),
    /// `y`, with each character and what it becomes.
    Translate(Vec<(char, char)>),
    /// One that is only its letter.
    Plain(char),
}

pub(super) struct Substitution {
    pub(super) expression: Expression,
    pub(super) replacement: Vec<Piece>,
    /// The number of the first match that is replaced.
    pub(super) occurrence: u64,
    pub(super) is_global: bool,
    pub(super) prints: bool,
    pub(super) file: Option<String>,
}

/// A part of a replacement.
pub(super) enum Piece {
    Text(Vec<u8>),
    Group(usize),
    /// `\U`, `\L`, `\E`, `\u` or `\l`.
    Case(char),
}
