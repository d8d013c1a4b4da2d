//! The PDB format: atoms by column, and operators by white space, because their columns drift.

use fumehood_sdk::{Context, Result, bail, ensure};
use glam::DVec3;

use super::column21::{Column21, Record};
use super::lines::Lines;
use super::{Models, after, element, letter, number, number_or, operator, parse, residue_number};
use crate::name::shown;
use crate::structure::{Atom, Name, ResidueId};
use crate::symmetry::{Generator, Operator, Operators, Symmetry};

pub(super) fn read(lines: &mut Lines, models: &mut Models) -> Result<Symmetry> {
    let mut reader = Reader::default();
    while lines.advance()? {
        let line = lines.number();
        reader
            .record(without_serial(lines.text().trim_ascii()), line, models)
            .with_context(|| lines.at(line))?;
    }
    reader.atoms.end_chain(models).with_context(|| lines.at(lines.number()))?;
    if let Some(guess) = reader.atoms.guess() {
        models.notes.push(format!("{}: {}", lines.at(guess.line), guess.reading));
    }
    for matrix in [&reader.biomt, &reader.mtrix] {
        matrix.complete().with_context(|| lines.at(matrix.line))?;
    }
    if reader.unfinished {
        let at = lines.at(lines.number());
        models.notes.push(format!("{at}: there is no END record, so the file may be cut short"));
    }
    Ok(reader.symmetry)
}

#[derive(Default)]
struct Reader {
    atoms: Column21,
    symmetry: Symmetry,
    /// The position of the model that atoms now go to.
    model: usize,
    /// Whether there has been a HEADER record, and no END since.
    unfinished: bool,
    biomolecule: Option<String>,
    /// Whether this biomolecule has a list of chains yet.
    listed: bool,
    biomt: Matrix,
    mtrix: Matrix,
}

impl Reader {
    fn record(&mut self, text: &[u8], line: u32, models: &mut Models) -> Result<()> {
        let named = |name| {
            after(text, name).filter(|rest| !rest.first().is_some_and(u8::is_ascii_alphabetic))
        };
        if named("ATOM").or(after(text, "HETATM")).is_some() {
            let atom = Atom { line, ..atom(text)? };
            let segment = Name::of(columns(text, 73, 76).iter().copied());
            let record = Record { atom, model: self.model, letters: [text[20], text[21]], segment };
            self.atoms.add(record, models)?;
        } else if named("TER").is_some() {
            self.atoms.end_chain(models)?;
        } else if named("HEADER").is_some() {
            self.unfinished = true;
        } else if named("MODEL").or(named("ENDMDL")).or(named("END")).is_some() {
            self.atoms.end_chain(models)?;
            self.model = models.sizes.len();
            self.unfinished &= named("END").is_none();
        } else if let Some(rest) = named("MTRIX") {
            let (operator, flag) = self.mtrix.row(rest, line)?;
            if let Some(operator) = operator.filter(|_| flag != b"1") {
                self.symmetry.add_ncs(operator)?;
            }
        } else if let Some(rest) = named("REMARK").and_then(|r| after(r.trim_ascii(), "350")) {
            self.remark_350(rest.trim_ascii(), line)?;
        }
        Ok(())
    }

    fn remark_350(&mut self, text: &[u8], line: u32) -> Result<()> {
        let words: Vec<&[u8]> = text.split(u8::is_ascii_whitespace).collect();
        let text = words.into_iter().filter(|w| !w.is_empty()).collect::<Vec<_>>().join(&b' ');
        // Old entries put this before each list of chains but the first.
        let text = after(&text, "IN ADDITION ").unwrap_or(&text);
        if let Some(id) = after(text, "BIOMOLECULE:") {
            self.biomt.complete()?;
            self.biomolecule = Some(String::from_utf8_lossy(id.trim_ascii()).into_owned());
            self.listed = false;
        } else if let Some(list) = after(text, "APPLY THE FOLLOWING TO CHAINS") {
            self.biomt.complete()?;
            self.start_generator(line)?;
            self.add_chains(list)?;
        } else if let Some(list) = after(text, "AND CHAINS") {
            self.add_chains(list)?;
        } else if let Some(rest) = after(text, "BIOMT") {
            if !self.listed {
                self.start_generator(line)?;
            }
            if let (Some(operator), _) = self.biomt.row(rest, line)? {
                self.symmetry.add_listed(operator)?;
            }
        } else if let Some(Generator { operators: Operators::Listed(operators), .. }) =
            self.symmetry.generators.last()
            && self.listed
            && operators.is_empty()
            && text.split(|byte| b", ".contains(byte)).all(|name| name.len() <= 2)
        {
            // Old entries continue a list of chains without `AND CHAINS`.
            self.add_chains(text)?;
        }
        Ok(())
    }

    fn start_generator(&mut self, line: u32) -> Result<()> {
        self.listed = true;
        self.symmetry.add_generator(Generator {
            assembly: self.biomolecule.clone().unwrap_or_else(|| "1".to_owned()),
            chains: Vec::new(),
            operators: Operators::Listed(Vec::new()),
            line,
        })
    }

    fn add_chains(&mut self, list: &[u8]) -> Result<()> {
        ensure!(self.listed, "`AND CHAINS` needs `APPLY THE FOLLOWING TO CHAINS` before it");
        let names = list.split(|byte| b":,; ".contains(byte));
        self.symmetry.add_chains(names.filter(|name| after(name, "NULL").is_none()))
    }
}

/// The rows so far of a BIOMT or MTRIX operator.
#[derive(Default)]
struct Matrix {
    rows: [[f64; 4]; 3],
    count: usize,
    serial: Vec<u8>,
    line: u32,
}

impl Matrix {
    /// Takes what follows the record's name. Returns the operator once it is whole, and the word after
    /// the row's numbers.
    fn row<'a>(&mut self, text: &'a [u8], line: u32) -> Result<(Option<Operator>, &'a [u8])> {
        let expected = self.count + 1;
        let Some(rest) = after(text, &expected.to_string()) else {
            bail!("expected row {expected} of an operator; each needs rows 1, 2 and 3 in order")
        };
        // A minus sign may touch the number before it.
        let touching = |a: &u8, b: &u8| a.is_ascii_digit() && *b == b'-';
        let words = rest.split(u8::is_ascii_whitespace);
        let mut words = words.flat_map(|word| word.chunk_by(|a, b| !touching(a, b)));
        let serial = words.next().unwrap_or_default();
        if self.count == 0 {
            (self.serial, self.line) = (serial.to_vec(), line);
        }
        ensure!(self.serial == serial, "operator {} lacks row {expected}", shown(&self.serial));
        for value in &mut self.rows[self.count] {
            let word = words.next().context("an operator's row needs a serial and four numbers")?;
            *value = number(word, "operator's element")?;
        }
        self.count = expected % 3;
        let whole = Operator { motion: operator(self.rows), line: self.line };
        Ok(((self.count == 0).then_some(whole), words.next().unwrap_or_default()))
    }

    fn complete(&self) -> Result<()> {
        ensure!(self.count == 0, "operator {} lacks row {}", shown(&self.serial), self.count + 1);
        Ok(())
    }
}

/// Old entries end each remark with the entry's id and the line's number, in columns 73 to 80.
fn without_serial(text: &[u8]) -> &[u8] {
    let is_word = |bytes: &[u8]| bytes.iter().all(u8::is_ascii_alphanumeric);
    let has_one = text.len() == 80
        && text.starts_with(b"REMARK")
        && text[72].is_ascii_digit()
        && is_word(&text[73..76])
        && is_word(text[76..].trim_ascii());
    if has_one { text[..72].trim_ascii() } else { text }
}

/// The text in some columns, counted from 1 as the format does.
fn columns(text: &[u8], first: usize, last: usize) -> &[u8] {
    text.get(first - 1..last.min(text.len())).unwrap_or_default().trim_ascii()
}

fn atom(text: &[u8]) -> Result<Atom> {
    let aligned = |end: usize| text.get(end - 1).is_some_and(|byte| !byte.is_ascii_whitespace());
    ensure!(
        [38, 46, 54].into_iter().all(aligned),
        "the record is cut short or out of line: x, y and z must end in columns 38, 46 and 54"
    );
    let name = Name::new(columns(text, 13, 16), "atom name")?;
    let residue = Name::new(columns(text, 18, 20), "residue name")?;
    let residue_text = columns(text, 23, 26);
    Ok(Atom {
        position: DVec3::new(
            number(columns(text, 31, 38), "x coordinate")?,
            number(columns(text, 39, 46), "y coordinate")?,
            number(columns(text, 47, 54), "z coordinate")?,
        ),
        name,
        residue,
        id: ResidueId {
            number: hybrid_36(residue_text).map_or_else(|| residue_number(residue_text), Ok)?,
            insertion: letter(columns(text, 27, 27), "insertion code")?,
        },
        occupancy: number_or(1.0, columns(text, 55, 60), "occupancy")?,
        b_factor: number_or(0.0, columns(text, 61, 66), "B factor")?,
        element: element(columns(text, 77, 78), name, residue),
        altloc: letter(columns(text, 17, 17), "alternative location")?,
        charge: match *columns(text, 79, 80) {
            // Without a sign, these columns are the end of an old entry's line number.
            [digit, sign @ (b'+' | b'-')] | [sign @ (b'+' | b'-'), digit] => {
                parse(&[sign, digit]).unwrap_or(0)
            }
            _ => 0,
        },
        hetero: after(text, "HETATM").is_some(),
        ..Atom::default()
    })
}

/// A residue number past 9999, which goes on from `A000` in base 36.
fn hybrid_36(text: &[u8]) -> Option<i32> {
    let [b'A'..=b'Z', _, _, _] = text else { return None };
    let value = i32::from_str_radix(str::from_utf8(text).ok()?, 36).ok()?;
    Some(value - 10 * 36_i32.pow(3) + 10_000)
}
