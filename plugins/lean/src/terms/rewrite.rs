//! Substitution and abstraction. Each visits a shared subterm once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Term, Terms};
use crate::export::{Constant, Stored};
use crate::level::{Level, LevelList};
use crate::name::Name;
use crate::shape::{Binder, Shape};

/// What the last pass to visit a node made of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Memo {
    pass: u32,
    binders: u32,
    result: Option<Term>,
}

/// One traversal. `rule` gives a subterm's replacement, or `None` to look inside it. If `COUNTS`, it
/// is told how many binders the subterm is under.
struct Pass<R, const COUNTS: bool> {
    id: u32,
    rule: R,
    /// Results for nodes that were already met under another number of binders.
    overflow: FxHashMap<(Term, u32), Term>,
}

impl<'a, R: FnMut(&mut Terms<'a>, Term, u32) -> Option<Term>, const COUNTS: bool> Pass<R, COUNTS> {
    #[inline(always)]
    fn run(terms: &mut Terms<'a>, term: Term, mut rule: R) -> Term {
        if let Some(result) = rule(terms, term, 0) {
            return result;
        }
        terms.passes = terms.passes.wrapping_add(1);
        Self { id: terms.passes, rule, overflow: FxHashMap::default() }.descend(terms, term, 0)
    }

    #[inline(always)]
    fn visit(&mut self, terms: &mut Terms<'a>, term: Term, binders: u32) -> Term {
        (self.rule)(terms, term, binders).unwrap_or_else(|| self.descend(terms, term, binders))
    }

    #[inline(never)]
    fn descend(&mut self, terms: &mut Terms<'a>, term: Term, binders: u32) -> Term {
        let memo = terms.node(term).memo;
        let was_met = memo.pass == self.id;
        if was_met {
            let known =
                if memo.binders == binders { memo.result } else { self.recall(term, binders) };
            if let Some(result) = known {
                return result;
            }
        }
        if !terms.budget.enter(1) {
            return term;
        }
        let result = match terms.shape(term) {
            Shape::App(function, argument) => {
                let function = self.visit(terms, function, binders);
                let argument = self.visit(terms, argument, binders);
                terms.app(function, argument)
            }
            Shape::Local { .. } => term,
            shape => {
                let shape = shape.map(|child, is_bound| {
                    self.visit(terms, child, binders + u32::from(COUNTS && is_bound))
                });
                terms.make(shape)
            }
        };
        terms.budget.leave(1);
        if was_met {
            self.remember(terms, term, binders, result);
        } else {
            terms.node_mut(term).memo = Memo { pass: self.id, binders, result: Some(result) };
        }
        result
    }

    #[inline(never)]
    fn recall(&self, term: Term, binders: u32) -> Option<Term> {
        self.overflow.get(&(term, binders)).copied()
    }

    #[inline(never)]
    fn remember(&mut self, terms: &mut Terms<'a>, term: Term, binders: u32, result: Term) {
        if self.overflow.len() >= terms.room() {
            terms.budget.reach(super::Limit::Terms);
        }
        self.overflow.insert((term, binders), result);
    }
}

impl<'a> Terms<'a> {
    /// Replaces subterms from the outside in, and from left to right.
    pub(crate) fn replace(
        &mut self,
        term: Term,
        mut rule: impl FnMut(&mut Self, Term) -> Option<Term>,
    ) -> Term {
        Pass::<_, false>::run(self, term, |terms: &mut Self, term, _| rule(terms, term))
    }

    /// Whether any subterm passes a test.
    pub(crate) fn contains(&mut self, term: Term, test: impl Fn(&Self, Term) -> bool) -> bool {
        let mut found = false;
        self.replace(term, |terms, term| {
            found = found || test(terms, term);
            found.then_some(term)
        });
        found
    }

    /// Gives values, which have no loose variables, to a term's loose variables. The last is for the
    /// innermost.
    pub(crate) fn instantiate(&mut self, term: Term, values: &[Term]) -> Term {
        Pass::<_, true>::run(self, term, |terms: &mut Self, term, binders| {
            let node = terms.node(term);
            if node.loose <= binders {
                return Some(term);
            }
            let Shape::Var(index) = node.shape else { return None };
            Some(values.iter().rev().nth((index - binders) as usize).map_or(term, |value| *value))
        })
    }

    /// Applies a function, and substitutes as many of the arguments as it has binders.
    pub(crate) fn beta(&mut self, mut function: Term, arguments: &[Term]) -> Term {
        let mut taken = 0;
        while taken < arguments.len()
            && let Shape::Lambda(binder) = self.shape(function)
        {
            (function, taken) = (binder.body, taken + 1);
        }
        let body = self.instantiate(function, &arguments[..taken]);
        self.apply(body, &arguments[taken..])
    }

    /// Turns locals, given in order of rank, back into variables.
    fn abstract_over(&mut self, term: Term, locals: &[Term]) -> Term {
        let Some(&first) = locals.first() else { return term };
        let least = self.free_rank(first);
        Pass::<_, true>::run(self, term, |terms: &mut Self, term, binders| {
            let node = terms.node(term);
            if node.locals < least {
                return Some(term);
            }
            let Shape::Local { .. } = node.shape else { return None };
            let place = locals.binary_search_by_key(&node.locals, |&local| terms.free_rank(local));
            Some(match place.ok().filter(|&place| locals[place] == term) {
                Some(place) => terms.make(Shape::Var(binders + (locals.len() - 1 - place) as u32)),
                None => term,
            })
        })
    }

    /// Binds locals, given in order of rank, with `Shape::Pi` or `Shape::Lambda`.
    pub(crate) fn bind(
        &mut self,
        kind: fn(Binder<Term>) -> Shape<Term>,
        locals: &[Term],
        body: Term,
    ) -> Term {
        let mut body = self.abstract_over(body, locals);
        for (place, &local) in locals.iter().enumerate().rev() {
            if let Shape::Local { label, ty, .. } = self.shape(local) {
                let domain = self.abstract_over(ty, &locals[..place]);
                body = self.make(kind(Binder { label, domain, body }));
            }
        }
        body
    }

    /// A constant's type, value or rule, at some universe levels.
    pub(crate) fn specialise(&mut self, of: &Constant, part: Stored, values: LevelList) -> Term {
        let term = self.copy(part);
        self.replace_levels(term, |terms, level| {
            terms.levels.substitute(level, &of.level_params, values)
        })
    }

    /// A universe parameter of the term that is not one of these.
    pub(crate) fn stray_level_param(&mut self, term: Term, params: &[Name]) -> Option<Name> {
        let mut stray = None;
        self.replace_levels(term, |terms, level| {
            stray = stray.or_else(|| terms.levels.stray_param(level, params));
            level
        });
        stray
    }

    fn replace_levels(&mut self, term: Term, mut f: impl FnMut(&mut Self, Level) -> Level) -> Term {
        self.replace(term, |terms, term| match terms.node(term) {
            node if !node.has_level_params => Some(term),
            node if matches!(node.shape, Shape::Sort(_) | Shape::Const(..)) => {
                Some(terms.replace_own_levels(term, &mut f))
            }
            _ => None,
        })
    }

    #[inline(never)]
    fn replace_own_levels(
        &mut self,
        term: Term,
        mut f: impl FnMut(&mut Self, Level) -> Level,
    ) -> Term {
        let shape = match self.shape(term) {
            Shape::Sort(level) => Shape::Sort(f(self, level)),
            Shape::Const(name, list) => {
                let mut levels = SmallVec::<[Level; 8]>::from_slice(self.levels.list(list));
                levels.iter_mut().for_each(|level| *level = f(self, *level));
                Shape::Const(name, self.levels.intern_list(&levels))
            }
            shape => shape,
        };
        self.make(shape)
    }
}
