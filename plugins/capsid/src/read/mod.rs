//! Reads a PDB or mmCIF file, told apart by content.

mod cif;
mod column21;
mod lines;
mod mmcif;
mod pdb;

use fumehood_sdk::{Context, Result, bail, ensure};
use glam::{DAffine3, DMat3, DVec3};

use self::lines::Lines;
use crate::builder::{Builder, Place};
use crate::name::shown;
use crate::options::Id;
use crate::structure::{Atom, MAX_COORDINATE, Name, ResidueId, Structure};

const MAX_MODELS: usize = 100_000;

/// Reads the model at a position in the file, by default the first, or `all` as one.
pub(crate) fn read(path: &str, model: Option<&Id>) -> Result<Structure> {
    let wanted = match model.map(Id::to_string) {
        None => Some(1),
        Some(all) if all.eq_ignore_ascii_case("all") => None,
        Some(text) => Some(text.parse().ok().filter(|&model| model > 0).with_context(|| {
            format!("a model is a position in the file, from 1, or `all`, not {text:?}")
        })?),
    };
    let mut lines = Lines::open(path)?;
    let mut models = Models { wanted, ..Models::default() };
    let symmetry = match is_cif(&mut lines)? {
        true => mmcif::read(&mut lines, &mut models)?,
        false => pdb::read(&mut lines, &mut models)?,
    };
    let count = models.sizes.len();
    ensure!(
        count > 0,
        "{}: the file ends without any atoms; give a PDB file with ATOM records, or an mmCIF file \
         with _atom_site",
        lines.at(lines.number().max(1))
    );
    if let Some(model) = wanted.filter(|&model| model > count) {
        bail!("{path}: there is no model {model}; the last is {count}");
    }
    let Models { sizes: atoms_per_model, builder, mut notes, .. } = models;
    if count > 1 && model.is_none() {
        notes.push(format!("{path}: there are {count} models, and the first was used"));
    }
    Ok(Structure { path: path.to_owned(), atoms_per_model, symmetry, notes, ..builder.finish() })
}

fn is_cif(lines: &mut Lines) -> Result<bool> {
    while lines.advance()? {
        let line = lines.text().trim_ascii();
        if !line.is_empty() && !line.starts_with(b"#") {
            let cif = ["data_", "loop_", "_"].iter().any(|start| after(line, start).is_some());
            lines.repeat();
            return Ok(cif);
        }
    }
    Ok(false)
}

/// Counts the atoms of every model, and keeps those of the wanted one.
#[derive(Default)]
struct Models {
    wanted: Option<usize>,
    sizes: Vec<usize>,
    builder: Builder,
    notes: Vec<String>,
}

impl Models {
    /// Adds an atom to a model: one seen before, or the next, counted from 0.
    fn add(&mut self, model: usize, atom: Atom, place: Place) -> Result<()> {
        if model == self.sizes.len() {
            ensure!(model < MAX_MODELS, "there are more than {MAX_MODELS} models");
            self.sizes.push(0);
            if self.wanted.is_none() {
                self.builder.close_chains();
            }
        }
        self.sizes[model] += 1;
        match self.wanted.is_none_or(|wanted| wanted == model + 1) {
            true => self.builder.add(atom, place),
            false => Ok(()),
        }
    }
}

/// What follows a prefix, which may be in either case.
fn after<'a>(text: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix.as_bytes()).then_some(rest)
}

fn parse<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn number(text: &[u8], what: &str) -> Result<f64> {
    match parse::<f64>(text) {
        Some(value) if value.abs() <= MAX_COORDINATE => Ok(value),
        Some(value) if value.is_finite() => {
            bail!("the {what} {} is beyond the limit of ±{MAX_COORDINATE}", shown(text))
        }
        _ if text.is_empty() => bail!("the {what} is missing"),
        _ => bail!("the {what} {} is not a number", shown(text)),
    }
}

fn number_or(default: f32, text: &[u8], what: &str) -> Result<f32> {
    Ok(if text.is_empty() { default } else { number(text, what)? as f32 })
}

fn residue_number(text: &[u8]) -> Result<i32> {
    let range = -ResidueId::MAX..=ResidueId::MAX;
    parse(text).filter(|number| range.contains(number)).with_context(|| {
        format!("the residue number {} is not a whole number of up to 8 digits", shown(text))
    })
}

/// An insertion code or an alternative location, or 0 for none.
fn letter(text: &[u8], what: &str) -> Result<u8> {
    match text {
        [] => Ok(0),
        [letter] if letter.is_ascii_graphic() => Ok(*letter),
        _ => bail!("the {what} {} is not one letter or digit", shown(text)),
    }
}

/// The element that is given, or else the one that the atom's name implies.
fn element(given: &[u8], name: Name, residue: Name) -> [u8; 2] {
    let symbol = |text: &[u8]| match *text {
        [a] if a.is_ascii_alphabetic() => Some([a.to_ascii_uppercase(), 0]),
        [a, b] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => {
            Some([a.to_ascii_uppercase(), b.to_ascii_uppercase()])
        }
        _ => None,
    };
    let whole = || symbol(name.bytes()).filter(|_| name == residue || name.is(&["SE", "FE"]));
    let initial = || name.bytes().chunks(1).find_map(symbol);
    symbol(given).or_else(whole).or_else(initial).unwrap_or([b'X', 0])
}

/// An operator from its rows, each three matrix elements and a translation.
fn operator(rows: [[f64; 4]; 3]) -> DAffine3 {
    let column = |index: usize| DVec3::from_array(rows.map(|row| row[index]));
    DAffine3::from_mat3_translation(DMat3::from_cols(column(0), column(1), column(2)), column(3))
}
