//! A file's symmetry records, from which its assemblies are built.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::{Result, ensure};
use glam::DAffine3;

use crate::name::{check_name, shown};

pub(crate) const MAX_COPIES: usize = 100_000;
/// The name under which the file's own coordinates are an assembly.
pub(crate) const UNIT: &str = "unit";
/// The name of the assembly that NCS records make.
pub(crate) const NCS: &str = "ncs";
const MAX_RECORDS_TEXT: usize = 16 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Operator {
    pub(crate) motion: DAffine3,
    pub(crate) line: u32,
}

pub(crate) enum Operators {
    /// A PDB file's, which apply to author chains.
    Listed(Vec<Operator>),
    /// An mmCIF file's, which apply to `label_asym_id`s.
    Expression(String),
}

/// Some chains and the operators that copy them. An assembly has one or more.
pub(crate) struct Generator {
    pub(crate) assembly: String,
    /// None stands for all.
    pub(crate) chains: Vec<String>,
    pub(crate) operators: Operators,
    pub(crate) line: u32,
}

/// A file's symmetry records.
#[derive(Default)]
pub(crate) struct Symmetry {
    pub(crate) generators: Vec<Generator>,
    pub(crate) named: BTreeMap<String, Operator>,
    /// The NCS operators whose copies are not in the file.
    pub(crate) ncs: Vec<Operator>,
    records: usize,
    text: usize,
}

impl Symmetry {
    fn count(&mut self, text: usize) -> Result<()> {
        self.records += 1;
        self.text += text;
        ensure!(
            self.records <= 10 * MAX_COPIES && self.text <= MAX_RECORDS_TEXT,
            "the symmetry records pass the limit of {} operators and chain names, or 16 MiB",
            10 * MAX_COPIES
        );
        Ok(())
    }

    pub(crate) fn add_generator(&mut self, generator: Generator) -> Result<()> {
        check_name(generator.assembly.as_bytes(), "assembly id", 80)?;
        self.count(match &generator.operators {
            Operators::Listed(_) => 0,
            Operators::Expression(text) => text.len(),
        })?;
        self.generators.push(generator);
        Ok(())
    }

    /// Adds chains to the latest generator.
    pub(crate) fn add_chains<'a>(&mut self, names: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        for name in names.filter(|name| !name.is_empty()) {
            self.count(name.len())?;
            if let Some(generator) = self.generators.last_mut() {
                generator.chains.push(String::from_utf8_lossy(name).into_owned());
            }
        }
        Ok(())
    }

    /// Adds an operator to the latest generator.
    pub(crate) fn add_listed(&mut self, operator: Operator) -> Result<()> {
        if let Some(Generator { operators: Operators::Listed(list), .. }) =
            self.generators.last_mut()
        {
            list.push(operator);
        }
        self.count(0)
    }

    pub(crate) fn add_named(&mut self, id: String, operator: Operator) -> Result<()> {
        self.count(id.len())?;
        ensure!(!self.named.contains_key(&id), "operator {} is given twice", shown(id.as_bytes()));
        self.named.insert(id, operator);
        Ok(())
    }

    /// The identity is left out: files often fail to mark it as given.
    pub(crate) fn add_ncs(&mut self, operator: Operator) -> Result<()> {
        if !operator.motion.abs_diff_eq(DAffine3::IDENTITY, 1e-3) {
            self.ncs.push(operator);
        }
        self.count(0)
    }

    /// The assemblies that can be built, the default first.
    pub(crate) fn assemblies(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let ids = self.generators.iter().map(|generator| generator.assembly.as_str());
        let ids = ids.chain((!self.ncs.is_empty()).then_some(NCS)).chain([UNIT]);
        ids.filter(|id| seen.insert(*id)).collect()
    }

    pub(crate) fn generators_of(&self, assembly: &str) -> impl Iterator<Item = &Generator> {
        self.generators.iter().filter(move |generator| generator.assembly == assembly)
    }
}
