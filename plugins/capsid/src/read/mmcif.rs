//! The mmCIF categories that hold atoms and operators.

use std::collections::BTreeMap;

use fumehood_sdk::{Context, Result, ensure};
use glam::DVec3;

use super::cif::{self, Row};
use super::lines::Lines;
use super::{Models, element, letter, number, number_or, operator, parse, residue_number};
use crate::builder::Place;
use crate::name::check_name;
use crate::structure::{Atom, Name, ResidueId};
use crate::symmetry::{Generator, Operator, Operators, Symmetry};

const ATOMS: &str = "atom_site";
const GENERATORS: &str = "pdbx_struct_assembly_gen";
const OPERATORS: &str = "pdbx_struct_oper_list";
const NCS: &str = "struct_ncs_oper";

pub(super) fn read(lines: &mut Lines, models: &mut Models) -> Result<Symmetry> {
    let mut symmetry = Symmetry::default();
    let mut atoms: Option<Atoms> = None;
    cif::parse(lines, &[ATOMS, GENERATORS, OPERATORS, NCS], |row| {
        let value = |name| row.value(row.column(name));
        let required = |name| match value(name) {
            [] => None.with_context(|| format!("_{}.{name} is missing", row.category)),
            value => Ok(String::from_utf8_lossy(value).into_owned()),
        };
        match row.category.as_str() {
            ATOMS => match &mut atoms {
                None => atoms.insert(Atoms::new(row)?).add(row, models),
                Some(atoms) => {
                    ensure!(!row.first, "this is a second _atom_site table; give one entry a file");
                    atoms.add(row, models)
                }
            },
            GENERATORS => {
                symmetry.add_generator(Generator {
                    assembly: required("assembly_id")?,
                    chains: Vec::new(),
                    operators: Operators::Expression(required("oper_expression")?),
                    line: row.line,
                })?;
                let list = required("asym_id_list")?;
                let names = list.split(|c: char| c == ',' || c.is_ascii_whitespace());
                symmetry.add_chains(names.map(str::as_bytes))
            }
            OPERATORS => symmetry.add_named(required("id")?, matrix(row)?),
            _ if value("code").eq_ignore_ascii_case(b"given") => Ok(()),
            _ => symmetry.add_ncs(matrix(row)?),
        }
    })?;
    Ok(symmetry)
}

/// A number without the uncertainty that may follow it, as in `1.25(3)`.
fn measured(text: &[u8]) -> &[u8] {
    match text.ends_with(b")") {
        true => &text[..memchr::memchr(b'(', text).unwrap_or(text.len())],
        false => text,
    }
}

fn matrix(row: &Row) -> Result<Operator> {
    let mut rows = [[0.0; 4]; 3];
    for (i, values) in (1..).zip(&mut rows) {
        for (j, value) in (1..).zip(values) {
            let name = if j < 4 { format!("matrix[{i}][{j}]") } else { format!("vector[{i}]") };
            *value = number(measured(row.value(row.column(&name))), &name)?;
        }
    }
    Ok(Operator { motion: operator(rows), line: row.line })
}

type Column = Option<usize>;

/// Where `_atom_site` has what. A pair is the author's column and the label's, which stands in for it.
struct Atoms {
    position: [Column; 3],
    name: [Column; 2],
    residue: [Column; 2],
    number: [Column; 2],
    chain: [Column; 2],
    group: Column,
    entity: Column,
    insertion: Column,
    altloc: Column,
    element: Column,
    occupancy: Column,
    b_factor: Column,
    charge: Column,
    model: Column,
    /// Each model's position in the file, by its number.
    models: BTreeMap<Vec<u8>, usize>,
}

impl Atoms {
    fn new(row: &Row) -> Result<Self> {
        let pair = |name: &str| {
            let pair = ["auth", "label"].map(|kind| row.column(&format!("{kind}_{name}")));
            ensure!(pair != [None; 2], "_atom_site has neither auth_{name} nor label_{name}");
            Ok(pair)
        };
        Ok(Self {
            position: ["cartn_x", "cartn_y", "cartn_z"].map(|name| row.column(name)),
            name: pair("atom_id")?,
            residue: pair("comp_id")?,
            number: pair("seq_id")?,
            chain: pair("asym_id")?,
            group: row.column("group_pdb"),
            entity: row.column("label_entity_id"),
            insertion: row.column("pdbx_pdb_ins_code"),
            altloc: row.column("label_alt_id"),
            element: row.column("type_symbol"),
            occupancy: row.column("occupancy"),
            b_factor: row.column("b_iso_or_equiv"),
            charge: row.column("pdbx_formal_charge"),
            model: row.column("pdbx_pdb_model_num"),
            models: BTreeMap::new(),
        })
    }

    fn add(&mut self, row: &Row, models: &mut Models) -> Result<()> {
        let either = |first: Column, second: Column| match row.value(first) {
            [] => row.value(second),
            value => value,
        };
        let authored = |[author, label]: [Column; 2]| either(author, label);
        let coordinate = |axis: usize, what| number(measured(row.value(self.position[axis])), what);
        let name = Name::new(authored(self.name), "atom name")?;
        let residue = Name::new(authored(self.residue), "residue name")?;
        let sequence = parse(row.value(self.number[1])).unwrap_or(0);
        let hetero = row.value(self.group).eq_ignore_ascii_case(b"HETATM");
        let atom = Atom {
            position: DVec3::new(
                coordinate(0, "Cartn_x")?,
                coordinate(1, "Cartn_y")?,
                coordinate(2, "Cartn_z")?,
            ),
            name,
            residue,
            id: ResidueId {
                number: match authored(self.number) {
                    [] => 0,
                    text => residue_number(text)?,
                },
                insertion: letter(row.value(self.insertion), "insertion code")?,
            },
            sequence,
            line: row.line,
            occupancy: number_or(1.0, measured(row.value(self.occupancy)), "occupancy")?,
            b_factor: number_or(0.0, measured(row.value(self.b_factor)), "B factor")?,
            element: element(row.value(self.element), name, residue),
            altloc: letter(row.value(self.altloc), "alternative location")?,
            charge: parse(row.value(self.charge)).unwrap_or(0),
            hetero,
            ..Atom::default()
        };
        let place = Place {
            chain: authored(self.chain),
            label: either(self.chain[1], self.chain[0]),
            entity: row.value(self.entity),
        };
        let (number, next) = (row.value(self.model), self.models.len());
        let model = self.models.get(number).copied().unwrap_or(next);
        if model == next {
            check_name(number, "model number", 32)?;
            self.models.insert(number.to_vec(), next);
        }
        models.add(model, atom, place)
    }
}
