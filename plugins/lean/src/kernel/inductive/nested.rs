//! Turns nested occurrences, such as `List Tree` in `Tree`, into further members of the block.
//!
//! Members are found in the order in which Lean finds them, which numbers `rec_1`, `rec_2` and so on.
//! Their stand-ins are locals, which have no names for a file to capture.

use rustc_hash::FxHashMap;

use super::{Block, Case};
use crate::fault::{Result, require};
use crate::kernel::Kernel;
use crate::shape::{Label, Shape};
use crate::terms::{Term, Terms};

impl Kernel<'_> {
    pub(super) fn unnest(&mut self, block: &mut Block) -> Result<()> {
        let mut stand_ins = FxHashMap::default();
        let mut member = 0;
        while member < block.members.len() {
            for case in 0..block.members[member].cases.len() {
                let ty = block.members[member].cases[case].ty;
                for nested in self.nested_in(block, ty)? {
                    if !stand_ins.contains_key(&nested) {
                        self.add_nested(block, nested, &mut stand_ins)?;
                    }
                }
                let replaced = self.terms.replace(ty, |_, term| stand_ins.get(&term).copied());
                block.members[member].cases[case].ty = replaced;
            }
            member += 1;
        }
        Ok(())
    }

    /// The outermost subterms that give an earlier inductive type parameters which mention the block.
    fn nested_in(&mut self, block: &Block, ty: Term) -> Result<Vec<Term>> {
        let mut found = Vec::new();
        self.terms.replace(ty, |terms, term| {
            let (name, _) = terms.head_constant(term).filter(|&(name, _)| !block.declares(name))?;
            let is_own = |terms: &Terms, term| {
                matches!(terms.shape(term), Shape::Const(name, _) if block.declares(name))
            };
            let is_nested = self.declared.inductive(name)?.params == terms.arguments(term).len()
                && terms.contains(term, is_own);
            is_nested.then_some(term).inspect(|&term| found.push(term))
        });
        for &nested in &found {
            require!(
                !self.terms.has_loose_variables(nested),
                "the parameters of the nested occurrence {} may not depend on fields",
                self.terms.show(nested)
            );
        }
        Ok(found)
    }

    /// Adds a nested type, and those that are mutual with it, at the same parameters.
    fn add_nested(
        &mut self,
        block: &mut Block,
        nested: Term,
        stand_ins: &mut FxHashMap<Term, Term>,
    ) -> Result<()> {
        let Some((name, levels)) = self.terms.head_constant(nested) else { return Ok(()) };
        let params = self.terms.arguments(nested);
        let applied = |kernel: &mut Self, name| -> Result<Case> {
            kernel.terms.budget.spend(1)?;
            let head = kernel.terms.make(Shape::Const(name, levels));
            let term = kernel.terms.apply(head, &params);
            Ok(Case { name, term, ty: kernel.check(term)? })
        };
        for &sibling in self.declared.inductive(name).iter().flat_map(|it| &it.all) {
            let Case { term, ty, .. } = applied(self, sibling)?;
            require!(
                !self.occurs(block, ty),
                "the indices of the nested occurrence {} may not mention the type being declared",
                self.terms.show(term)
            );
            let stand_in = self.local(block, Label(sibling), ty);
            stand_ins.insert(term, stand_in);
            let member = block.members.len();
            self.add_member(block, stand_in, term, ty)?;
            for &name in self.declared.inductive(sibling).iter().flat_map(|it| &it.constructors) {
                block.members[member].cases.push(applied(self, name)?);
            }
        }
        Ok(())
    }

    /// Puts the nested types back in the place of their stand-ins.
    pub(super) fn restore(&mut self, block: &Block, term: Term) -> Term {
        self.terms.replace(term, |terms, term| match terms.shape(term) {
            Shape::Local { .. } => block.places.get(&term).map(|&at| block.members[at].meaning),
            _ => (terms.free_rank(term) == 0).then_some(term),
        })
    }
}
