//! Gives operators their meaning in jq, by turning them into calls to `compat.jq`.
//!
//! In jaq an assignment fails unless all but the last step of its path exist, null cannot be
//! sliced, and `4 / 2` is a float that prints as `2.0` and cannot index an array.

use std::mem::take;

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Term};
use jaq_core::ops::Math;
use jaq_core::path::{Part, Path};

pub(crate) fn operators(term: &mut Term<&str>) {
    children(term).into_iter().for_each(operators);
    slice(term);
    let Term::BinOp(left, operator, right) = term else { return };
    let name = match operator {
        BinaryOp::Assign => "_assign",
        BinaryOp::Update => "_update",
        BinaryOp::UpdateAlt => "_update_alt",
        BinaryOp::UpdateMath(Math::Add) => "_update_add",
        BinaryOp::UpdateMath(Math::Sub) => "_update_sub",
        BinaryOp::UpdateMath(Math::Mul) => "_update_mul",
        BinaryOp::UpdateMath(Math::Div) => "_update_div",
        BinaryOp::Math(Math::Mul) => "_mul",
        BinaryOp::Math(Math::Div) => "_div",
        _ => return,
    };
    *term = Term::Call(name, vec![take(left), take(right)]);
}

/// Lets a slice of null be null. Its input moves, so its bounds must not depend on that.
fn slice(term: &mut Term<&str>) {
    let is_fixed = |bound: &Term<&str>| match bound {
        Term::Neg(inner) => matches!(**inner, Term::Num(_) | Term::Var(_)),
        _ => matches!(bound, Term::Num(_) | Term::Var(_)),
    };
    let Term::Path(_, path) = term else { return };
    let last = path.0.pop_if(|(part, _)| match part {
        Part::Range(None, None) | Part::Index(_) => false,
        Part::Range(from, to) => from.iter().chain(to.iter()).all(is_fixed),
    });
    if let Some(last) = last {
        let slice = Term::Path(Box::new(Term::Id), Path(vec![last]));
        *term = Term::Call("_slice", vec![take(term), slice]);
    }
}

fn children<'t, 's>(term: &'t mut Term<&'s str>) -> Vec<&'t mut Term<&'s str>> {
    match term {
        Term::Id | Term::Recurse | Term::Num(_) | Term::Break(_) | Term::Var(_) => Vec::new(),
        Term::Str(_, parts) => (parts.iter_mut())
            .filter_map(|part| if let StrPart::Term(term) = part { Some(term) } else { None })
            .collect(),
        Term::Arr(items) => items.as_deref_mut().into_iter().collect(),
        Term::Obj(members) => {
            members.iter_mut().flat_map(|(key, value)| [key].into_iter().chain(value)).collect()
        }
        Term::Neg(inner) | Term::Label(_, inner) => vec![inner],
        Term::BinOp(left, _, right) => vec![left, right],
        Term::Fold(_, source, _, parts) => parts.iter_mut().chain([&mut **source]).collect(),
        Term::TryCatch(body, catch) => catch.iter_mut().chain([body]).map(Box::as_mut).collect(),
        Term::IfThenElse(arms, otherwise) => {
            let arms = arms.iter_mut().flat_map(|(condition, then)| [condition, then]);
            arms.chain(otherwise.as_deref_mut()).collect()
        }
        Term::Def(definitions, rest) => {
            definitions.iter_mut().map(|each| &mut each.body).chain([&mut **rest]).collect()
        }
        Term::Call(_, arguments) => arguments.iter_mut().collect(),
        Term::Path(start, path) => {
            let parts = path.0.iter_mut().flat_map(|(part, _)| match part {
                Part::Index(index) => [Some(index), None],
                Part::Range(from, to) => [from.as_mut(), to.as_mut()],
            });
            parts.flatten().chain([&mut **start]).collect()
        }
    }
}
