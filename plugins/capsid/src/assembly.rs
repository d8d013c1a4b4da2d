//! The assemblies that a file describes, and the copies that each stands for.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fumehood_sdk::{Context, Result, bail, ensure};
use glam::{DAffine3, DMat3};

use crate::expansion::Expansion;
use crate::expression;
use crate::name::shown;
use crate::options::listed;
use crate::structure::{Piece, Structure};
use crate::symmetry::{Generator, NCS, Operator, Operators};

/// How far an element of RᵀR may be from the identity's. Deposited operators can be off by 0.003.
const MAX_DISTORTION: f64 = 0.02;

/// The id of the assembly that a user means.
pub(crate) fn find<'a>(structure: &'a Structure, wanted: &str) -> Result<&'a str> {
    let ids = structure.symmetry.assemblies();
    let exact = ids.iter().find(|id| **id == wanted);
    let found = exact.or_else(|| ids.iter().find(|id| id.eq_ignore_ascii_case(wanted)));
    found.copied().with_context(|| {
        format!("{}: there is no assembly {wanted:?}; there are {}", structure.path, listed(&ids))
    })
}

/// The copies of an assembly that [`find`] found, and the chains that it lists but the model lacks.
pub(crate) fn expand<'a>(
    structure: &'a Structure,
    assembly: &str,
    allow_missing: bool,
) -> Result<(Expansion<'a>, BTreeSet<&'a str>)> {
    let (symmetry, all): (_, Rc<[Piece]>) = (&structure.symmetry, structure.pieces().into());
    let (mut expansion, mut missing) = (Expansion::new(structure), BTreeSet::new());
    let generators: Vec<&Generator> = symmetry.generators_of(assembly).collect();
    let Some(first) = generators.first() else {
        expansion.add(DAffine3::IDENTITY, &all)?;
        for operator in symmetry.ncs.iter().filter(|_| assembly == NCS) {
            let motion = rigid(structure, operator)?;
            expansion.add(motion, &all).with_context(|| structure.at(operator.line))?;
        }
        return Ok((expansion, missing));
    };
    let mut by_name: BTreeMap<&str, Vec<&Piece>> = BTreeMap::new();
    for piece in all.iter() {
        let part = &structure.parts[piece.part];
        let name = match first.operators {
            Operators::Listed(_) => &structure.chains[part.chain],
            Operators::Expression(_) => &part.label,
        };
        by_name.entry(name).or_default().push(piece);
    }
    for generator in &generators {
        let at = || structure.at(generator.line);
        let mut pieces: Vec<Piece> = Vec::new();
        for name in generator.chains.iter().map(String::as_str).collect::<BTreeSet<_>>() {
            match by_name.get(name) {
                Some(found) => pieces.extend(found.iter().copied().cloned()),
                None if allow_missing => _ = missing.insert(name),
                None => bail!(
                    "{}: assembly {assembly} lists chain {}, which has no atoms; if it was removed \
                     on purpose, assemble with allow_missing=true",
                    at(),
                    shown(name.as_bytes())
                ),
            }
        }
        pieces.sort_by_key(|piece| piece.atoms.start);
        let pieces = if generator.chains.is_empty() { Rc::clone(&all) } else { pieces.into() };
        for motion in motions(structure, generator)? {
            expansion.add(motion, &pieces).with_context(at)?;
        }
    }
    let at = structure.at(first.line);
    ensure!(expansion.atoms() > 0, "{at}: no chain of assembly {assembly} has any atoms");
    Ok((expansion, missing))
}

/// In a product `(A)(B)`, B is applied first and varies fastest.
fn motions(structure: &Structure, generator: &Generator) -> Result<Vec<DAffine3>> {
    let at = || structure.at(generator.line);
    let factors = match &generator.operators {
        Operators::Listed(list) => {
            ensure!(!list.is_empty(), "{}: no BIOMT operator follows these chains", at());
            vec![list.iter().collect()]
        }
        Operators::Expression(text) => {
            expression::factors(text, &structure.symmetry.named).with_context(at)?
        }
    };
    let mut products = vec![DAffine3::IDENTITY];
    for factor in factors {
        let factor: Vec<DAffine3> =
            factor.into_iter().map(|operator| rigid(structure, operator)).collect::<Result<_>>()?;
        products = products.iter().flat_map(|a| factor.iter().map(move |b| *a * *b)).collect();
    }
    Ok(products)
}

fn rigid(structure: &Structure, operator: &Operator) -> Result<DAffine3> {
    let (matrix, at) = (operator.motion.matrix3, || structure.at(operator.line));
    ensure!(
        (matrix.transpose() * matrix).abs_diff_eq(DMat3::IDENTITY, MAX_DISTORTION),
        "{}: this operator is not a rotation, and would distort the chains; check its matrix",
        at()
    );
    ensure!(matrix.determinant() > 0.0, "{}: this operator is a reflection; check its signs", at());
    Ok(operator.motion)
}
