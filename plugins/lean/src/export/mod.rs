//! An export as it was read. Nothing here has been checked, beyond its syntax.

mod declaration;
mod entry;
mod header;
mod line;
mod quick;
mod read;
mod table;

use std::ops::Range;

use indexmap::IndexSet;
use num_bigint::BigUint;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;

pub(crate) use self::header::{Header, Release};
use crate::fault::Objection;
use crate::level::Levels;
use crate::name::{Name, Names};
use crate::shape::Shape;

/// A term in the store. Its children have lower numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Stored(pub(crate) u32);

/// Names of a file, and what each is to be read as. The names under one follow it.
pub(crate) type Aliases = FxHashMap<Name, Name>;

/// The names and terms of all the files that one run reads.
#[derive(Default)]
pub(crate) struct Store {
    pub(crate) names: Names,
    pub(crate) levels: Levels,
    pub(crate) terms: Vec<Shape<Stored>>,
    pub(crate) numbers: IndexSet<BigUint, FxBuildHasher>,
    pub(crate) strings: IndexSet<String, FxBuildHasher>,
}

#[derive(Default)]
pub(crate) struct Export {
    pub(crate) header: Header,
    pub(crate) declarations: Vec<Declaration>,
    pub(crate) constants: Vec<Constant>,
    /// The first constant of each name. The kernel accepts no other.
    first: FxHashMap<Name, usize>,
    /// Why reading ended early.
    pub(crate) stop: Option<Objection>,
}

/// One constant, or an inductive block's types, then its constructors, then its recursors.
pub(crate) struct Declaration {
    pub(crate) line: usize,
    constants: Range<usize>,
}

pub(crate) struct Constant {
    pub(crate) name: Name,
    pub(crate) level_params: Vec<Name>,
    pub(crate) ty: Stored,
    pub(crate) kind: Kind,
    /// Neither `unsafe` nor `partial`.
    pub(crate) is_safe: bool,
    /// Its place in `Export::declarations`.
    pub(crate) declaration: usize,
}

pub(crate) enum Kind {
    Axiom,
    Definition(Stored, Hint),
    Theorem(Stored),
    Opaque(Stored),
    Quot(QuotKind),
    Inductive(Box<Inductive>),
    Constructor(Constructor),
    Recursor(Box<Recursor>),
}

/// Of two definitions, the one with the greater hint is unfolded first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Hint {
    Opaque,
    Regular(u32),
    Abbrev,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum QuotKind {
    Type,
    Ctor,
    Lift,
    Ind,
}

pub(crate) struct Inductive {
    pub(crate) params: usize,
    pub(crate) indices: usize,
    pub(crate) all: Vec<Name>,
    pub(crate) constructors: Vec<Name>,
    pub(crate) nested: usize,
    pub(crate) is_recursive: bool,
    /// Format 3.2.0 may leave it out.
    pub(crate) is_reflexive: Option<bool>,
    /// Format 3.1.0 has none, and there a type has every feature that it can.
    pub(crate) flags: Option<Flags>,
}

/// The features that an inductive type asks for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Flags {
    pub(crate) is_impredicative: bool,
    pub(crate) is_k: bool,
    pub(crate) has_projections: bool,
    pub(crate) has_eta: bool,
    pub(crate) has_large_elim: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Constructor {
    pub(crate) inductive: Name,
    pub(crate) position: usize,
    pub(crate) params: usize,
    pub(crate) fields: usize,
}

pub(crate) struct Recursor {
    pub(crate) all: Vec<Name>,
    pub(crate) params: usize,
    pub(crate) motives: usize,
    pub(crate) minors: usize,
    pub(crate) indices: usize,
    pub(crate) rules: Vec<Rule>,
    pub(crate) k: bool,
}

pub(crate) struct Rule {
    pub(crate) constructor: Name,
    pub(crate) fields: usize,
    pub(crate) value: Stored,
}

impl Export {
    pub(crate) fn find(&self, name: Name) -> Option<&Constant> {
        self.first.get(&name).map(|&index| &self.constants[index])
    }

    /// The constants of a declaration. There is at least one.
    pub(crate) fn group(&self, declaration: usize) -> &[Constant] {
        &self.constants[self.declarations[declaration].constants.clone()]
    }

    pub(crate) fn line(&self, constant: &Constant) -> usize {
        self.declarations[constant.declaration].line
    }
}

impl Kind {
    pub(crate) fn value(&self) -> Option<Stored> {
        match *self {
            Self::Definition(value, _) | Self::Theorem(value) | Self::Opaque(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Axiom => "an axiom",
            Self::Definition(..) => "a definition",
            Self::Theorem(_) => "a theorem",
            Self::Opaque(_) => "an opaque constant",
            Self::Quot(_) => "a quotient primitive",
            Self::Inductive(_) => "an inductive type",
            Self::Constructor(_) => "a constructor",
            Self::Recursor(_) => "a recursor",
        }
    }
}
