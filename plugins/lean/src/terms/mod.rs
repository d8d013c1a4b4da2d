//! The kernel's working terms. They are hash-consed, so terms that differ only in their variables'
//! names have one number, and what is known of a term is kept beside it.
//!
//! Terms are copied in from the store as they are needed, and all are dropped from time to time, so
//! memory follows the hardest declaration and not their sum.

mod budget;
mod rewrite;
mod show;

use std::hash::BuildHasher;
use std::num::NonZeroU32;

use indexmap::IndexSet;
use num_bigint::BigUint;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

pub(crate) use self::budget::MaxTerms;
use self::budget::{Budget, Limit};
use crate::export::{Store, Stored};
use crate::level::{Level, LevelList, Levels, MAX_LEVEL_SIZE};
use crate::name::Name;
use crate::shape::{Binder, Label, Shape};

const FIRST_BUCKETS: usize = 1 << 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(NonZeroU32);

pub(crate) type Arguments = SmallVec<[Term; 10]>;

impl Term {
    pub(crate) const PROP: Self = Self(NonZeroU32::MIN);
}

/// The kernel's caches for one term.
#[derive(Clone, Copy, Default)]
pub(crate) struct Facts {
    pub(crate) ty: Option<Term>,
    /// Its weak head normal form at each `Effort`. A constant's first is its value.
    pub(crate) reduced: [Option<Term>; 3],
}

struct Node {
    shape: Shape<Term>,
    /// The next node in its bucket.
    next: Option<Term>,
    /// What it applies, or itself.
    head: Term,
    /// One more than the greatest index of a variable that it does not bind.
    loose: u32,
    /// One more than the greatest rank of its locals.
    locals: u32,
    has_level_params: bool,
    /// Whether its type was checked, and not only inferred.
    is_checked: bool,
    memo: rewrite::Memo,
    facts: Facts,
}

pub(crate) struct Terms<'a> {
    pub(crate) store: &'a Store,
    pub(crate) levels: Levels,
    pub(crate) budget: Budget,
    nodes: Vec<Node>,
    buckets: Vec<Option<Term>>,
    numbers: IndexSet<BigUint, FxBuildHasher>,
    /// The copy of each stored term, and which of them have one.
    copies: Vec<Option<Term>>,
    copied: Vec<Stored>,
    passes: u32,
    /// The memory of the numbers, in nodes.
    ballast: usize,
    /// The size before the last declaration, and the most that one has added since the last clearing.
    last_size: usize,
    hardest: usize,
}

impl<'a> Terms<'a> {
    pub(crate) fn new(store: &'a Store, most: MaxTerms) -> Self {
        let mut terms = Self {
            store,
            levels: store.levels.clone(),
            budget: Budget::new(most),
            nodes: Vec::new(),
            buckets: Vec::new(),
            numbers: IndexSet::default(),
            copies: vec![None; store.terms.len()],
            copied: Vec::new(),
            passes: 0,
            ballast: 0,
            last_size: 0,
            hardest: 0,
        };
        terms.clear();
        terms
    }

    /// Drops every term, and renews the budget.
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.buckets.clear();
        self.buckets.resize(FIRST_BUCKETS, None);
        self.numbers.clear();
        for stored in self.copied.drain(..) {
            self.copies[stored.0 as usize] = None;
        }
        (self.passes, self.ballast, self.last_size, self.hardest) = (0, 0, 0, 0);
        self.budget.renew();
        self.make(Shape::Sort(Level::ZERO));
    }

    /// Whether the terms have outgrown the processor's caches, and are best cleared. It is asked before
    /// each declaration. What one needed the next may build again, so several times that is kept.
    pub(crate) fn is_crowded(&mut self) -> bool {
        let size = self.nodes.len() + self.ballast;
        self.hardest = self.hardest.max(size - std::mem::replace(&mut self.last_size, size));
        size > (3 * self.hardest).clamp(30_000, 1_000_000) || self.passes > 1 << 30
    }

    #[inline(always)]
    fn node(&self, term: Term) -> &Node {
        &self.nodes[term.0.get() as usize - 1]
    }

    #[inline(always)]
    fn node_mut(&mut self, term: Term) -> &mut Node {
        &mut self.nodes[term.0.get() as usize - 1]
    }

    #[inline(always)]
    pub(crate) fn shape(&self, term: Term) -> Shape<Term> {
        self.node(term).shape
    }

    #[inline(always)]
    pub(crate) fn facts(&mut self, term: Term) -> &mut Facts {
        &mut self.node_mut(term).facts
    }

    #[inline(always)]
    pub(crate) fn is_checked(&mut self, term: Term) -> &mut bool {
        &mut self.node_mut(term).is_checked
    }

    pub(crate) fn head(&self, term: Term) -> Term {
        self.node(term).head
    }

    /// The constant that a term applies.
    pub(crate) fn head_constant(&self, term: Term) -> Option<(Name, LevelList)> {
        match self.shape(self.head(term)) {
            Shape::Const(name, levels) => Some((name, levels)),
            _ => None,
        }
    }

    pub(crate) fn arguments(&self, mut term: Term) -> Arguments {
        let mut arguments = Arguments::new();
        while let Shape::App(function, argument) = self.shape(term) {
            arguments.push(argument);
            term = function;
        }
        arguments.reverse();
        arguments
    }

    pub(crate) fn has_loose_variables(&self, term: Term) -> bool {
        self.node(term).loose > 0
    }

    /// The least rank that is above those of the term's locals, and of the locals in their types.
    pub(crate) fn free_rank(&self, term: Term) -> u32 {
        self.node(term).locals
    }

    #[inline(always)]
    fn bucket(&self, shape: Shape<Term>) -> usize {
        let hash = match shape {
            Shape::App(left, right)
            | Shape::Lambda(Binder { domain: left, body: right, .. })
            | Shape::Pi(Binder { domain: left, body: right, .. }) => {
                let pair = u64::from(left.0.get()) << 32 | u64::from(right.0.get());
                (pair.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize
            }
            _ => FxBuildHasher.hash_one(shape) as usize,
        };
        hash & (self.buckets.len() - 1)
    }

    #[inline(always)]
    fn intern(&mut self, shape: Shape<Term>) -> Term {
        let bucket = self.bucket(shape);
        let mut candidate = self.buckets[bucket];
        while let Some(term) = candidate {
            let node = self.node(term);
            let is_same = match (shape, &node.shape) {
                (Shape::App(a, b), own) => matches!(*own, Shape::App(c, d) if a == c && b == d),
                (Shape::Lambda(binder), own) => matches!(own, Shape::Lambda(own) if *own == binder),
                (Shape::Pi(binder), own) => matches!(own, Shape::Pi(own) if *own == binder),
                (shape, own) => shape == *own,
            };
            if is_same {
                return term;
            }
            candidate = node.next;
        }
        if !self.budget.allocate(1) {
            return Term::PROP;
        }
        if self.nodes.len() == self.nodes.capacity() {
            // Few, large steps leave the least memory unusable, since a guest cannot return any.
            self.nodes.reserve_exact((3 * self.nodes.len()).max(2048).min(self.room()));
        }
        let term = Term(NonZeroU32::MIN.saturating_add(self.nodes.len() as u32));
        let mut node = self.describe(term, shape);
        node.next = self.buckets[bucket].replace(term);
        self.nodes.push(node);
        if self.nodes.len() * 2 > self.buckets.len() {
            self.rehash();
        }
        term
    }

    /// The most nodes that may yet be needed at once.
    fn room(&self) -> usize {
        self.budget.terms_left() + 200_000
    }

    #[inline(always)]
    fn describe(&mut self, term: Term, shape: Shape<Term>) -> Node {
        let (mut loose, mut locals, mut has_level_params, mut head) = (0, 0, false, term);
        shape.map(|child, is_bound| {
            let child = self.node(child);
            loose = child.loose.saturating_sub(is_bound.into()).max(loose);
            locals = child.locals.max(locals);
            has_level_params |= child.has_level_params;
        });
        match shape {
            Shape::Var(index) => loose = index.saturating_add(1),
            Shape::Local { rank, .. } => locals = locals.max(rank + 1),
            Shape::App(function, _) => head = self.head(function),
            Shape::Sort(level) => has_level_params = self.admit(level),
            Shape::Const(_, list) => {
                for index in 0..self.levels.list(list).len() {
                    has_level_params |= self.admit(self.levels.list(list)[index]);
                }
            }
            _ => {}
        }
        let (next, is_checked, memo, facts) = Default::default();
        Node { shape, next, head, loose, locals, has_level_params, is_checked, memo, facts }
    }

    /// Holds a level to the limit on size, and says whether it has parameters.
    fn admit(&mut self, level: Level) -> bool {
        let traits = self.levels.traits(level);
        if traits.size > MAX_LEVEL_SIZE {
            self.budget.reach(Limit::LevelSize);
        }
        traits.has_params
    }

    #[cold]
    fn rehash(&mut self) {
        let size = self.buckets.len() * 4;
        self.buckets.clear();
        self.buckets.resize(size, None);
        for index in 0..self.nodes.len() {
            let bucket = self.bucket(self.nodes[index].shape);
            let term = Term(NonZeroU32::MIN.saturating_add(index as u32));
            self.nodes[index].next = self.buckets[bucket].replace(term);
        }
    }

    /// Most terms are applications and binders, so each of those has its own copy of `intern`.
    #[inline(always)]
    pub(crate) fn make(&mut self, shape: Shape<Term>) -> Term {
        match shape {
            Shape::App(function, argument) => self.app(function, argument),
            Shape::Lambda(Binder { label, domain, body }) => self.lambda(label, domain, body),
            Shape::Pi(Binder { label, domain, body }) => self.pi(label, domain, body),
            _ => self.rare(shape),
        }
    }

    #[inline(never)]
    fn lambda(&mut self, label: Label, domain: Term, body: Term) -> Term {
        self.intern(Shape::Lambda(Binder { label, domain, body }))
    }

    #[inline(never)]
    fn pi(&mut self, label: Label, domain: Term, body: Term) -> Term {
        self.intern(Shape::Pi(Binder { label, domain, body }))
    }

    #[inline(never)]
    fn rare(&mut self, shape: Shape<Term>) -> Term {
        self.intern(shape)
    }

    #[inline(never)]
    pub(crate) fn app(&mut self, function: Term, argument: Term) -> Term {
        self.intern(Shape::App(function, argument))
    }

    pub(crate) fn apply(&mut self, function: Term, arguments: &[Term]) -> Term {
        arguments.iter().fold(function, |function, &argument| self.app(function, argument))
    }

    /// A constant that has no universe parameters.
    pub(crate) fn constant(&mut self, name: Name) -> Term {
        self.make(Shape::Const(name, LevelList::EMPTY))
    }

    pub(crate) fn arrow(&mut self, domain: Term, body: Term) -> Term {
        self.make(Shape::Pi(Binder { label: Label(Name::X), domain, body }))
    }

    pub(crate) fn literal(&mut self, number: BigUint) -> Term {
        let weight = 1 + (number.bits() / 512) as u32;
        let (index, is_new) = self.numbers.insert_full(number);
        if is_new {
            self.ballast += weight as usize;
            self.budget.allocate(weight);
        }
        self.make(Shape::Nat(index as u32))
    }

    pub(crate) fn number(&self, index: u32) -> &BigUint {
        &self.numbers[index as usize]
    }

    /// The working copy of a stored term.
    pub(crate) fn copy(&mut self, stored: Stored) -> Term {
        if let Some(term) = self.copies[stored.0 as usize] {
            return term;
        }
        if !self.budget.enter(1) {
            return Term::PROP;
        }
        let term = match self.store.terms[stored.0 as usize].map(|child, _| self.copy(child)) {
            Shape::Nat(index) => self.copy_number(index),
            shape => self.make(shape),
        };
        self.budget.leave(1);
        self.copies[stored.0 as usize] = Some(term);
        self.copied.push(stored);
        term
    }

    #[inline(never)]
    fn copy_number(&mut self, index: u32) -> Term {
        self.literal(self.store.numbers[index as usize].clone())
    }
}
