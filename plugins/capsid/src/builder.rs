//! Sorts atoms into chains and parts, and fills in what a file leaves out.

use std::collections::BTreeMap;

use fumehood_sdk::{Result, ensure};

use crate::name::check_name;
use crate::structure::{Atom, MAX_ATOMS, Name, Part, Structure};

const MAX_PARTS: usize = 200_000;
const MAX_CHAIN_NAME: usize = 32;
/// The longest bond between residues, in Å.
const MAX_BOND: f64 = 2.0;

/// What a file says an atom belongs to. Whatever it does not say is empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place<'a> {
    pub(crate) chain: &'a [u8],
    pub(crate) label: &'a [u8],
    pub(crate) entity: &'a [u8],
}

#[derive(Default)]
pub(crate) struct Builder {
    structure: Structure,
    /// The latest chain of each name, and the index of its first atom.
    chains: BTreeMap<Vec<u8>, (usize, usize)>,
    parts: BTreeMap<(usize, Vec<u8>), u32>,
}

impl Builder {
    /// Makes later atoms start new chains, whatever their names.
    pub(crate) fn close_chains(&mut self) {
        self.chains.clear();
    }

    pub(crate) fn add(&mut self, mut atom: Atom, place: Place) -> Result<()> {
        ensure!(
            self.structure.atoms.len() < MAX_ATOMS,
            "there are more than {MAX_ATOMS} atoms, which is the limit; give one unit and its operators"
        );
        let chain = self.chain(&atom, place.chain)?;
        atom.part = self.part(chain, place)?;
        self.structure.atoms.push(atom);
        Ok(())
    }

    /// Programs that run out of chain names use them again. A chain's first atom coming a second time
    /// starts another chain.
    fn chain(&mut self, atom: &Atom, name: &[u8]) -> Result<usize> {
        let Structure { atoms, chains, .. } = &mut self.structure;
        let identity = |atom: &Atom| (atom.id, atom.name, atom.residue, atom.altloc);
        if let Some(&(chain, first)) = self.chains.get(name)
            && identity(&atoms[first]) != identity(atom)
        {
            return Ok(chain);
        }
        check_name(name, "chain name", MAX_CHAIN_NAME)?;
        self.chains.insert(name.to_vec(), (chains.len(), atoms.len()));
        chains.push(String::from_utf8_lossy(name).into_owned());
        Ok(chains.len() - 1)
    }

    fn part(&mut self, chain: usize, place: Place) -> Result<u32> {
        let Structure { atoms, parts, .. } = &mut self.structure;
        if let Some(last) = atoms.last() {
            let part = &parts[last.part as usize];
            if part.chain == chain && part.label.as_bytes() == place.label {
                return Ok(last.part);
            }
        }
        let part = *self.parts.entry((chain, place.label.to_vec())).or_insert(parts.len() as u32);
        if part as usize == parts.len() {
            ensure!(parts.len() < MAX_PARTS, "there are more than {MAX_PARTS} chains and ligands");
            check_name(place.label, "label_asym_id", MAX_CHAIN_NAME)?;
            check_name(place.entity, "label_entity_id", MAX_CHAIN_NAME)?;
            let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
            parts.push(Part { chain, label: text(place.label), entity: text(place.entity) });
        }
        Ok(part)
    }

    pub(crate) fn finish(self) -> Structure {
        let mut structure = self.structure;
        mark_polymers(&mut structure.atoms);
        if structure.parts.iter().any(|part| part.entity.is_empty()) {
            divide(&mut structure);
        }
        structure
    }
}

/// A HETATM residue is in a polymer if the file gives it a place in a sequence, or it is bonded to the
/// residue before or after it. So a modified amino acid is, and a free one is not.
fn mark_polymers(atoms: &mut [Atom]) {
    let mut residues = atoms.chunk_by_mut(Atom::same_residue).peekable();
    let mut follows = false;
    while let Some(residue) = residues.next() {
        let first = residue[0];
        let next = residues.peek().filter(|next| first.hetero || next[0].hetero);
        let leads = next.is_some_and(|next| next[0].part == first.part && bonded(residue, next));
        let ion = residue.len() == 1 && first.name.canonical() == first.residue.canonical();
        let listed = !first.hetero || first.sequence > 0 || first.residue.is(&["MSE"]);
        let polymer = (listed || follows || leads) && !first.is_water() && !ion;
        residue.iter_mut().for_each(|atom| atom.polymer = polymer);
        follows = leads;
    }
}

fn bonded(residue: &[Atom], next: &[Atom]) -> bool {
    let find = |atoms: &[Atom], name| atoms.iter().find(|a| a.name.is(&[name])).map(|a| a.position);
    [("C", "N"), ("O3'", "P")].into_iter().any(|(from, to)| {
        find(residue, from).zip(find(next, to)).is_some_and(|(a, b)| a.distance(b) < MAX_BOND)
    })
}

/// Gives each polymer, ligand and body of water a part, equal ones an entity, and residues their
/// places in the sequence, as mmCIF needs.
fn divide(structure: &mut Structure) {
    /// A part's residue names, and its last residue's number and place.
    #[derive(Default)]
    struct Content {
        names: Vec<Name>,
        last: Option<(i32, u32)>,
    }
    let given = std::mem::take(&mut structure.parts);
    let mut found = BTreeMap::new();
    let mut contents: Vec<Content> = Vec::new();
    for residue in structure.atoms.chunk_by_mut(Atom::same_residue) {
        let first = residue[0];
        let ligand = (!first.polymer && !first.is_water()).then_some((first.id, first.residue));
        let part = *found.entry((first.part, first.polymer, ligand)).or_insert_with(|| {
            let Part { chain, label, .. } = &given[first.part as usize];
            let part = Part { chain: *chain, label: label.clone(), entity: String::new() };
            structure.parts.push(part);
            contents.push(Content::default());
            contents.len() - 1
        });
        let content = &mut contents[part];
        if first.polymer || content.names.is_empty() {
            content.names.push(first.residue);
        }
        let place = content.last.map_or(1, |(number, place)| {
            place.saturating_add((first.id.number - number).max(1).unsigned_abs())
        });
        content.last = Some((first.id.number, place));
        for atom in residue {
            atom.part = part as u32;
            atom.sequence = if first.polymer { place } else { 0 };
        }
    }
    let mut entities = BTreeMap::new();
    for (part, content) in structure.parts.iter_mut().zip(contents) {
        let next = entities.len() + 1;
        part.entity = entities.entry(content.names).or_insert(next).to_string();
    }
}
