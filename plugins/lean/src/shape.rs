//! One node of a term, generic in how its children are numbered.

use std::hash::{Hash, Hasher};

use crate::level::{Level, LevelList};
use crate::name::Name;

/// A variable's name. It is only for messages, so all labels are equal.
#[derive(Clone, Copy, Eq)]
pub(crate) struct Label(pub(crate) Name);

impl PartialEq for Label {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Label {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Binder<T> {
    pub(crate) label: Label,
    pub(crate) domain: T,
    pub(crate) body: T,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Shape<T> {
    /// A bound variable, by its de Bruijn index.
    Var(u32),
    /// The variable of a binder that the kernel has opened. No file has one.
    Local {
        label: Label,
        rank: u32,
        ty: T,
    },
    Sort(Level),
    Const(Name, LevelList),
    App(T, T),
    Lambda(Binder<T>),
    Pi(Binder<T>),
    Let {
        ty: T,
        value: T,
        body: T,
    },
    Proj {
        structure: Name,
        field: u32,
        value: T,
    },
    /// A literal, by its place in a table of numbers.
    Nat(u32),
    /// A literal, by its place in a table of strings.
    Str(u32),
}

impl<T: Copy> Shape<T> {
    /// Replaces each child, from left to right. `f` is told whether the child is under a binder.
    #[inline(always)]
    pub(crate) fn map<U>(self, mut f: impl FnMut(T, bool) -> U) -> Shape<U> {
        match self {
            Self::Var(index) => Shape::Var(index),
            Self::Local { label, rank, ty } => Shape::Local { label, rank, ty: f(ty, false) },
            Self::Sort(level) => Shape::Sort(level),
            Self::Const(name, levels) => Shape::Const(name, levels),
            Self::App(function, argument) => Shape::App(f(function, false), f(argument, false)),
            Self::Lambda(Binder { label, domain, body }) => {
                Shape::Lambda(Binder { label, domain: f(domain, false), body: f(body, true) })
            }
            Self::Pi(Binder { label, domain, body }) => {
                Shape::Pi(Binder { label, domain: f(domain, false), body: f(body, true) })
            }
            Self::Let { ty, value, body } => {
                Shape::Let { ty: f(ty, false), value: f(value, false), body: f(body, true) }
            }
            Self::Proj { structure, field, value } => {
                Shape::Proj { structure, field, value: f(value, false) }
            }
            Self::Nat(index) => Shape::Nat(index),
            Self::Str(index) => Shape::Str(index),
        }
    }

    /// The children of two nodes side by side, if the nodes differ in nothing else.
    pub(crate) fn zip(self, other: Self) -> Option<Vec<(T, T)>> {
        let (mut left, mut right) = (Vec::new(), Vec::new());
        let agree =
            self.map(|child, _| left.push(child)) == other.map(|child, _| right.push(child));
        agree.then(|| left.into_iter().zip(right).collect())
    }
}
