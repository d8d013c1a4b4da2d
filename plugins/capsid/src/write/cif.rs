//! mmCIF output.

use std::collections::{BTreeMap, BTreeSet};

use fumehood_sdk::Result;
use glam::DVec3;

use super::{Out, nth_name};
use crate::expansion::Expansion;
use crate::structure::{Atom, Name};

const LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const COLUMNS: &str = "group_PDB id type_symbol label_atom_id label_alt_id label_comp_id \
    label_asym_id label_entity_id label_seq_id pdbx_PDB_ins_code Cartn_x Cartn_y Cartn_z occupancy \
    B_iso_or_equiv pdbx_formal_charge auth_seq_id auth_asym_id pdbx_PDB_model_num";

pub(super) fn write(expansion: &Expansion, out: &mut Out) -> Result<()> {
    let structure = expansion.structure;
    out.text("data_capsid\n_entry.id capsid\n#\n");
    entities(expansion, out)?;
    out.text("#\nloop_\n");
    for column in COLUMNS.split(' ') {
        out.text("_atom_site.").text(column).end_line()?;
    }
    let mut names = ChainNames::new(&structure.chains);
    let (mut serial, mut subchains) = (0, 0);
    for image in expansion.images() {
        let (mut chains, mut labels) = (BTreeMap::new(), BTreeMap::new());
        for piece in image.pieces.iter() {
            let part = &structure.parts[piece.part];
            let chain = chains.entry(part.chain).or_insert_with(|| names.next(part.chain));
            let label = labels.entry(piece.part).or_insert_with(|| {
                subchains += 1;
                nth_name(LETTERS, subchains - 1)
            });
            for atom in &structure.atoms[piece.atoms.clone()] {
                serial += 1;
                let position = image.motion.transform_point3(atom.position);
                row(out, serial, atom, position, [label, &part.entity, chain])?;
            }
        }
    }
    out.text("#").end_line()
}

fn entities(expansion: &Expansion, out: &mut Out) -> Result<()> {
    let structure = expansion.structure;
    let mut seen = BTreeSet::new();
    out.text("loop_\n_entity.id\n_entity.type\n");
    for piece in expansion.images().iter().flat_map(|image| image.pieces.iter()) {
        let entity = &structure.parts[piece.part].entity;
        if seen.insert(entity) {
            let atoms = &structure.atoms[piece.atoms.clone()];
            let kind = match atoms.iter().any(|atom| atom.polymer) {
                true => "polymer",
                false if atoms[0].is_water() => "water",
                false => "non-polymer",
            };
            out.value(entity.as_bytes(), b'.').text(kind).end_line()?;
        }
    }
    Ok(())
}

fn row(out: &mut Out, serial: u32, atom: &Atom, position: DVec3, ids: [&str; 3]) -> Result<()> {
    let [label, entity, chain] = ids;
    out.text(if atom.hetero { "HETATM " } else { "ATOM " }).integer(serial).byte(b' ');
    out.value(Name::of(atom.element).bytes(), b'?').value(atom.name.bytes(), b'?');
    out.value(Name::of([atom.altloc]).bytes(), b'.').value(atom.residue.bytes(), b'?');
    out.text(label).byte(b' ').value(entity.as_bytes(), b'.');
    match atom.sequence {
        0 => out.text(". "),
        sequence => out.integer(sequence).byte(b' '),
    };
    out.value(Name::of([atom.id.insertion]).bytes(), b'?');
    for coordinate in position.to_array() {
        out.decimal::<3>(coordinate).byte(b' ');
    }
    out.decimal::<2>(atom.occupancy.into()).byte(b' ');
    out.decimal::<2>(atom.b_factor.into()).byte(b' ');
    match atom.charge {
        0 => out.text("? "),
        charge => out.integer(charge).byte(b' '),
    };
    out.integer(atom.id.number).byte(b' ').value(chain.as_bytes(), b'?').byte(b'1').end_line()
}

impl Out {
    /// A value and a space. Anything that could be taken for syntax is quoted.
    fn value(&mut self, text: &[u8], empty: u8) -> &mut Self {
        if text.is_empty() {
            self.byte(empty).byte(b' ')
        } else if text.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-') {
            self.text(text).byte(b' ')
        } else {
            self.byte(b'"').text(text).text("\" ")
        }
    }
}

/// Names the copies of chain A as A, A-2, A-3 and so on, passing over names that are taken.
struct ChainNames<'a> {
    chains: &'a [String],
    /// The highest suffix so far of each name in the input.
    suffixes: BTreeMap<&'a str, usize>,
}

impl<'a> ChainNames<'a> {
    fn new(chains: &'a [String]) -> Self {
        Self { chains, suffixes: chains.iter().map(|name| (Self::stem(name), 0)).collect() }
    }

    fn stem(name: &str) -> &str {
        if name.is_empty() { "A" } else { name }
    }

    fn next(&mut self, chain: usize) -> String {
        let stem = Self::stem(&self.chains[chain]);
        loop {
            let suffix = self.suffixes.entry(stem).or_default();
            *suffix += 1;
            if *suffix == 1 {
                return stem.to_owned();
            }
            let name = format!("{stem}-{suffix}");
            if !self.suffixes.contains_key(name.as_str()) {
                return name;
            }
        }
    }
}
