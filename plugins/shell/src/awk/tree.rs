//! An awk program, as parsed.

use super::value::{Text, Value};

/// The variables that awk knows, which are the first globals.
pub(super) const SPECIALS: [&str; 21] = [
    "NF",
    "NR",
    "FNR",
    "FS",
    "OFS",
    "RS",
    "ORS",
    "RT",
    "SUBSEP",
    "CONVFMT",
    "OFMT",
    "RSTART",
    "RLENGTH",
    "FILENAME",
    "ARGC",
    "ARGV",
    "ENVIRON",
    "PROCINFO",
    "IGNORECASE",
    "FPAT",
    "FIELDWIDTHS",
];

/// The places of [`SPECIALS`].
pub(super) mod special {
    pub(crate) const NF: usize = 0;
    pub(crate) const NR: usize = 1;
    pub(crate) const FNR: usize = 2;
    pub(crate) const FS: usize = 3;
    pub(crate) const OFS: usize = 4;
    pub(crate) const RS: usize = 5;
    pub(crate) const ORS: usize = 6;
    pub(crate) const RT: usize = 7;
    pub(crate) const SUBSEP: usize = 8;
    pub(crate) const CONVFMT: usize = 9;
    pub(crate) const OFMT: usize = 10;
    pub(crate) const RSTART: usize = 11;
    pub(crate) const RLENGTH: usize = 12;
    pub(crate) const FILENAME: usize = 13;
    pub(crate) const ARGC: usize = 14;
    pub(crate) const ARGV: usize = 15;
    pub(crate) const ENVIRON: usize = 16;
    pub(crate) const PROCINFO: usize = 17;
    pub(crate) const IGNORECASE: usize = 18;
    pub(crate) const FPAT: usize = 19;
    pub(crate) const FIELDWIDTHS: usize = 20;
}

#[derive(Default)]
pub(super) struct Program {
    pub(super) begin: Vec<Statement>,
    pub(super) begin_file: Vec<Statement>,
    pub(super) rules: Vec<Rule>,
    pub(super) end_file: Vec<Statement>,
    pub(super) end: Vec<Statement>,
    pub(super) functions: Vec<Function>,
    /// The name of each global variable.
    pub(super) globals: Vec<String>,
}

pub(super) struct Rule {
    pub(super) first: Option<Expression>,
    /// What ends its range, if it has one.
    pub(super) last: Option<Expression>,
    pub(super) action: Statement,
}

pub(super) struct Function {
    pub(super) name: String,
    pub(super) parameters: usize,
    /// It has none until its definition has been read.
    pub(super) body: Option<Statement>,
}

#[derive(Clone, Copy)]
pub(super) enum Variable {
    Global(usize),
    Local(usize),
}

/// What can be assigned to.
pub(super) enum Place {
    Variable(Variable),
    Field(Box<Expression>),
    Element(Variable, Vec<Expression>),
}

/// What `getline` reads.
pub(super) enum Origin {
    Input,
    File(Box<Expression>),
    Command(Box<Expression>),
}

/// An operator is kept as it is written.
pub(super) enum Expression {
    Constant(Value),
    Regex(Text),
    Place(Place),
    Assign(Place, Box<Expression>),
    /// An assignment such as `x += 1` or `++x`.
    Update(Place, u8, Box<Expression>),
    /// `x++` or `x--`.
    StepAfter(Place, f64),
    Choose(Box<[Expression; 3]>),
    And(Box<[Expression; 2]>),
    Or(Box<[Expression; 2]>),
    Not(Box<Expression>),
    Arithmetic(u8, Box<[Expression; 2]>),
    Compare(&'static str, Box<[Expression; 2]>),
    Matches(Box<[Expression; 2]>),
    Join(Vec<Expression>),
    In(Vec<Expression>, Variable),
    Call(usize, Vec<Expression>),
    Builtin(&'static str, Vec<Expression>),
    Getline(Origin, Option<Place>),
    /// Several expressions in parentheses, which only `print` and `in` take.
    List(Vec<Expression>),
}

/// Where `print` writes, after `>`, `>>` or `|`.
pub(super) struct Target {
    pub(super) operator: &'static str,
    pub(super) name: Expression,
}

pub(super) struct Loop {
    pub(super) condition: Option<Expression>,
    pub(super) step: Option<Statement>,
    pub(super) body: Statement,
    pub(super) tests_first: bool,
}

/// A `case` of a `switch`, or with no label its `default`.
pub(super) struct Case {
    pub(super) label: Option<Expression>,
    pub(super) body: Statement,
}

pub(super) enum Statement {
    Expression(Expression),
    Print(Vec<Expression>, Option<Target>),
    Printf(Vec<Expression>, Option<Target>),
    Block(Vec<Statement>),
    If(Expression, Box<[Statement; 2]>),
    Loop(Box<Loop>),
    ForIn(Variable, Variable, Box<Statement>),
    Switch(Expression, Vec<Case>),
    /// With no subscripts, it deletes all.
    Delete(Variable, Vec<Expression>),
    Break,
    Continue,
    Next,
    NextFile,
    Exit(Option<Expression>),
    Return(Option<Expression>),
}
