//! Turns a declaration's JSON into constants.

use super::entry::{Block, Entry, RuleEntry, Safety};
use super::read::Reader;
use super::{Constant, Constructor, Declaration, Flags, Inductive, Kind, Recursor, Rule};
use crate::fault::{Result, invalid, require, undecided};
use crate::name::Name;

const MAX_LEVEL_PARAMS: usize = 1024;

fn need<T>(field: Option<T>, key: &str) -> Result<T> {
    field.map_or_else(|| invalid(format!("malformed export: missing field `{key}`")), Ok)
}

impl Entry {
    fn flags(&self) -> Result<Flags> {
        Ok(Flags {
            is_impredicative: need(self.is_impredicative, "isImpredicative")?,
            is_k: need(self.is_k, "isK")?,
            has_projections: need(self.has_projections, "hasProjections")?,
            has_eta: need(self.has_eta, "hasEta")?,
            has_large_elim: need(self.has_large_elim, "hasLargeElim")?,
        })
    }
}

impl Reader<'_> {
    pub(super) fn axiom(&mut self, entry: &Entry) -> Result<()> {
        self.declare([(entry, Kind::Axiom)])
    }

    pub(super) fn definition(&mut self, entry: &Entry) -> Result<()> {
        self.declare([(entry, Kind::Definition(self.value(entry)?, need(entry.hints, "hints")?))])
    }

    pub(super) fn theorem(&mut self, entry: &Entry) -> Result<()> {
        self.declare([(entry, Kind::Theorem(self.value(entry)?))])
    }

    pub(super) fn opaque(&mut self, entry: &Entry) -> Result<()> {
        self.declare([(entry, Kind::Opaque(self.value(entry)?))])
    }

    pub(super) fn quot(&mut self, entry: &Entry) -> Result<()> {
        self.declare([(entry, Kind::Quot(need(entry.kind, "kind")?))])
    }

    pub(super) fn block(&mut self, block: &Block) -> Result<()> {
        require!(!block.types.is_empty(), "an inductive declaration has no types");
        let types = block.types.iter().map(|entry| Ok((entry, self.inductive(entry)?)));
        let constructors = block.ctors.iter().map(|entry| Ok((entry, self.constructor(entry)?)));
        let recursors = block.recs.iter().map(|entry| Ok((entry, self.recursor(entry)?)));
        let group: Result<Vec<_>> = types.chain(constructors).chain(recursors).collect();
        self.declare(group?)
    }

    fn value(&self, entry: &Entry) -> Result<super::Stored> {
        self.terms.get(need(entry.value, "value")?)
    }

    fn name_list(&self, indices: &[u64]) -> Result<Vec<Name>> {
        indices.iter().map(|&index| self.names.get(index)).collect()
    }

    fn inductive(&self, entry: &Entry) -> Result<Kind> {
        let flags = self.export.header.has_flags.then(|| entry.flags()).transpose()?;
        if flags.is_none() {
            need(entry.is_reflexive, "isReflexive")?;
        }
        Ok(Kind::Inductive(Box::new(Inductive {
            params: need(entry.num_params, "numParams")?,
            indices: need(entry.num_indices, "numIndices")?,
            all: self.name_list(need(entry.all.as_ref(), "all")?)?,
            constructors: self.name_list(need(entry.ctors.as_ref(), "ctors")?)?,
            nested: need(entry.num_nested, "numNested")?,
            is_recursive: need(entry.is_rec, "isRec")?,
            is_reflexive: entry.is_reflexive,
            flags,
        })))
    }

    fn constructor(&self, entry: &Entry) -> Result<Kind> {
        Ok(Kind::Constructor(Constructor {
            inductive: self.names.get(need(entry.induct, "induct")?)?,
            position: need(entry.cidx, "cidx")?,
            params: need(entry.num_params, "numParams")?,
            fields: need(entry.num_fields, "numFields")?,
        }))
    }

    fn recursor(&self, entry: &Entry) -> Result<Kind> {
        let rule = |rule: &RuleEntry| {
            let (constructor, value) = (self.names.get(rule.ctor)?, self.terms.get(rule.rhs)?);
            Ok(Rule { constructor, fields: rule.nfields, value })
        };
        Ok(Kind::Recursor(Box::new(Recursor {
            all: self.name_list(need(entry.all.as_ref(), "all")?)?,
            params: need(entry.num_params, "numParams")?,
            motives: need(entry.num_motives, "numMotives")?,
            minors: need(entry.num_minors, "numMinors")?,
            indices: need(entry.num_indices, "numIndices")?,
            rules: need(entry.rules.as_ref(), "rules")?.iter().map(rule).collect::<Result<_>>()?,
            k: need(entry.k, "k")?,
        })))
    }

    /// Adds all of a declaration's constants, or none.
    fn declare<'e>(&mut self, group: impl IntoIterator<Item = (&'e Entry, Kind)>) -> Result<()> {
        let constant = |(entry, kind): (&Entry, Kind)| {
            if entry.level_params.len() > MAX_LEVEL_PARAMS {
                return undecided(format!("more than {MAX_LEVEL_PARAMS} universe parameters"));
            }
            Ok(Constant {
                name: self.names.get(entry.name)?,
                level_params: self.name_list(&entry.level_params)?,
                ty: self.terms.get(entry.r#type)?,
                kind,
                is_safe: !entry.is_unsafe && matches!(entry.safety, None | Some(Safety::Safe)),
                declaration: self.export.declarations.len(),
            })
        };
        let group: Vec<_> = group.into_iter().map(constant).collect::<Result<_>>()?;
        let export = &mut self.export;
        let start = export.constants.len();
        for constant in group {
            export.first.entry(constant.name).or_insert(export.constants.len());
            export.constants.push(constant);
        }
        let constants = start..export.constants.len();
        export.declarations.push(Declaration { line: self.line, constants });
        Ok(())
    }
}
