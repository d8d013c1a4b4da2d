//! Reduction to weak head normal form.

use super::Kernel;
use crate::export::{Constant, Hint, Kind, QuotKind, Recursor};
use crate::fault::Result;
use crate::level::LevelList;
use crate::shape::Shape;
use crate::terms::{Arguments, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// Unfolds no definition at the head, nor under a projection.
    Cheap,
    /// Unfolds no definition at the head.
    Core,
    Full,
}

impl Kernel<'_> {
    #[inline(always)]
    pub(super) fn reduce(&mut self, term: Term, effort: Effort) -> Result<Term> {
        match self.terms.shape(term) {
            Shape::App(..) | Shape::Let { .. } | Shape::Proj { .. } => {}
            Shape::Const(..) if effort == Effort::Full => {}
            _ => return Ok(term),
        }
        match self.terms.facts(term).reduced[effort as usize] {
            Some(reduced) => Ok(reduced),
            None => self.reduce_afresh(term, effort),
        }
    }

    #[inline(never)]
    fn reduce_afresh(&mut self, term: Term, effort: Effort) -> Result<Term> {
        let reduced = self.deeper(|kernel| {
            let mut current = term;
            loop {
                kernel.terms.budget.spend(1)?;
                let next = match effort {
                    Effort::Full => {
                        current = kernel.reduce(current, Effort::Core)?;
                        kernel.compute(current)?.or_else(|| kernel.unfold(current))
                    }
                    _ => kernel.step(current, effort)?,
                };
                let Some(next) = next else { return Ok(current) };
                current = next;
                if let Shape::App(..) = kernel.terms.shape(next)
                    && let Some(reduced) = kernel.terms.facts(next).reduced[effort as usize]
                {
                    return Ok(reduced);
                }
            }
        })?;
        self.terms.facts(term).reduced[effort as usize] = Some(reduced);
        Ok(reduced)
    }

    /// One step that is not an unfolding.
    fn step(&mut self, term: Term, effort: Effort) -> Result<Option<Term>> {
        let head = self.terms.head(term);
        let function = match self.terms.shape(head) {
            Shape::Const(name, levels) => {
                return match self.declared.get(name) {
                    Some(constant @ Constant { kind: Kind::Recursor(recursor), .. }) => {
                        self.eliminate(term, constant, recursor, levels)
                    }
                    Some(&Constant { kind: Kind::Quot(kind), .. }) => self.unquotient(term, kind),
                    _ => Ok(None),
                };
            }
            Shape::Lambda(_) if head != term => head,
            Shape::Let { .. } | Shape::Proj { .. } if head != term => {
                match self.reduce(head, effort)? {
                    function if function == head => return Ok(None),
                    function => function,
                }
            }
            Shape::Let { .. } => return Ok(Some(self.substitute_lets(term))),
            Shape::Proj { field, value, .. } => {
                let effort = if effort == Effort::Cheap { effort } else { Effort::Full };
                let value = self.reduce(value, effort)?;
                return self.project(value, field);
            }
            _ => return Ok(None),
        };
        Ok(Some(self.replace_head(term, function)))
    }

    #[inline(never)]
    fn replace_head(&mut self, term: Term, function: Term) -> Term {
        let arguments = self.terms.arguments(term);
        self.terms.beta(function, &arguments)
    }

    #[inline(never)]
    fn substitute_lets(&mut self, mut term: Term) -> Term {
        let mut values = Arguments::new();
        while let Shape::Let { value, body, .. } = self.terms.shape(term) {
            values.push(self.terms.instantiate(value, &values));
            term = body;
        }
        self.terms.instantiate(term, &values)
    }

    /// The hint of the definition at a term's head. Theorems unfold too, but last.
    pub(super) fn unfolding_hint(&self, term: Term) -> Option<Hint> {
        match self.declared.get(self.terms.head_constant(term)?.0)?.kind {
            Kind::Definition(_, hint) => Some(hint),
            Kind::Theorem(_) => Some(Hint::Opaque),
            _ => None,
        }
    }

    /// Unfolds the definition at a term's head.
    pub(super) fn unfold(&mut self, term: Term) -> Option<Term> {
        let (name, levels) = self.terms.head_constant(term)?;
        let constant = self.declared.get(name)?;
        let (Kind::Definition(stored, _) | Kind::Theorem(stored)) = constant.kind else {
            return None;
        };
        let head = self.terms.head(term);
        let known = self.terms.facts(head).reduced[0];
        let value = known.unwrap_or_else(|| self.terms.specialise(constant, stored, levels));
        self.terms.facts(head).reduced[0] = Some(value);
        Some(self.replace_head(term, value))
    }

    /// A field of a value, if that is built by a constructor.
    #[inline(never)]
    pub(super) fn project(&mut self, value: Term, field: u32) -> Result<Option<Term>> {
        let value = self.expose_constructor(value)?;
        let head = self.terms.head_constant(value);
        let Some(constructor) = head.and_then(|(name, _)| self.declared.constructor(name)) else {
            return Ok(None);
        };
        let arguments = self.terms.arguments(value);
        Ok(arguments.into_iter().skip(constructor.params).nth(field as usize))
    }

    #[inline(never)]
    fn eliminate(
        &mut self,
        term: Term,
        constant: &Constant,
        recursor: &Recursor,
        levels: LevelList,
    ) -> Result<Option<Term>> {
        let mut arguments = self.terms.arguments(term);
        let shared = recursor.params + recursor.motives + recursor.minors;
        let Some(&major) = arguments.get(shared + recursor.indices) else { return Ok(None) };
        let major = self.reduce_major(major, recursor)?;
        let Some((name, _)) = self.terms.head_constant(major) else { return Ok(None) };
        let Some(constructor) = self.declared.constructor(name) else { return Ok(None) };
        let fields = self.terms.arguments(major);
        let Some(rule) = recursor.rules.get(constructor.position).filter(|rule| {
            rule.constructor == name && fields.len() == constructor.params + rule.fields
        }) else {
            return Ok(None);
        };
        arguments.drain(shared..=shared + recursor.indices);
        arguments.insert_from_slice(shared, &fields[constructor.params..]);

        let key = (rule.value, self.terms.head(term));
        let specialise = || self.terms.specialise(constant, rule.value, levels);
        let value = *self.rules.entry(key).or_insert_with(specialise);
        Ok(Some(self.terms.beta(value, &arguments)))
    }

    /// Brings a recursor's major premise as near to a constructor as it can go.
    fn reduce_major(&mut self, mut major: Term, recursor: &Recursor) -> Result<Term> {
        if recursor.k
            && let Some((canonical, ty)) = self.sole_constructor(major, recursor)?
        {
            let canonical_ty = self.infer(canonical)?;
            if self.equal(ty, canonical_ty)? {
                major = canonical;
            }
        }
        let major = self.reduce(major, Effort::Full)?;
        let major = self.expose_constructor(major)?;
        let head = self.terms.head_constant(major);
        if head.is_some_and(|(name, _)| self.declared.constructor(name).is_some()) {
            return Ok(major);
        }
        Ok(self.expand_structure(major, recursor)?.unwrap_or(major))
    }

    /// Rewrites a value of a structure, unless it is a proof, as the constructor of its projections.
    fn expand_structure(&mut self, value: Term, recursor: &Recursor) -> Result<Option<Term>> {
        let first = recursor.rules.first();
        let first = first.and_then(|rule| self.declared.constructor(rule.constructor));
        let Some(constructor) = first.and_then(|first| self.declared.structure(first.inductive))
        else {
            return Ok(None);
        };
        let Some((mut built, ty)) = self.sole_constructor(value, recursor)? else {
            return Ok(None);
        };
        if self.is_proposition(ty)? {
            return Ok(None);
        }
        for field in 0..constructor.fields as u32 {
            let structure = constructor.inductive;
            let projection = self.terms.make(Shape::Proj { structure, field, value });
            built = self.terms.app(built, projection);
        }
        Ok(Some(built))
    }

    /// For a recursor with one rule: that rule's constructor, given the parameters of the major
    /// premise's type, and that type.
    fn sole_constructor(&mut self, major: Term, of: &Recursor) -> Result<Option<(Term, Term)>> {
        let [rule] = &of.rules[..] else { return Ok(None) };
        let Some(constructor) = self.declared.constructor(rule.constructor) else {
            return Ok(None);
        };
        let ty = self.infer(major)?;
        let ty = self.reduce(ty, Effort::Full)?;
        let head = self.terms.head_constant(ty).filter(|&(name, _)| name == constructor.inductive);
        let arguments = self.terms.arguments(ty);
        Ok(head.zip(arguments.get(..constructor.params)).map(|((_, levels), params)| {
            let constant = self.terms.make(Shape::Const(rule.constructor, levels));
            (self.terms.apply(constant, params), ty)
        }))
    }

    /// `Quot.lift f h (Quot.mk r a)` and `Quot.ind f (Quot.mk r a)` are `f a`.
    #[inline(never)]
    fn unquotient(&mut self, term: Term, kind: QuotKind) -> Result<Option<Term>> {
        let place = match kind {
            QuotKind::Lift => 5,
            QuotKind::Ind => 4,
            QuotKind::Type | QuotKind::Ctor => return Ok(None),
        };
        let arguments = self.terms.arguments(term);
        let Some(&major) = arguments.get(place) else { return Ok(None) };
        let major = self.reduce(major, Effort::Full)?;
        let head = self.terms.head_constant(major).and_then(|(name, _)| self.declared.get(name));
        let (Some(Constant { kind: Kind::Quot(QuotKind::Ctor), .. }), &[_, _, value]) =
            (head, &self.terms.arguments(major)[..])
        else {
            return Ok(None);
        };
        let applied = self.terms.app(arguments[3], value);
        Ok(Some(self.terms.apply(applied, &arguments[place + 1..])))
    }
}
