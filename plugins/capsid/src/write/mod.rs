//! Writes an expansion, a copy at a time.

mod cif;
mod pdb;

use std::io::Write;

use fumehood_sdk::{Context, Result, bail, ensure, fs, input};

use crate::expansion::Expansion;

const BUFFER: usize = 256 << 10;

/// A file format, or `none` to write nothing.
#[input]
#[derive(Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Cif,
    Pdb,
    None,
}

pub(crate) struct Destination {
    path: String,
    pdb: bool,
}

impl Destination {
    /// Where a tool's `write` and `output` fields send its result, if anywhere.
    pub(crate) fn choose(
        write: Option<Format>,
        output: Option<String>,
        stem: &str,
        default: Format,
    ) -> Result<Option<Self>> {
        let Some(path) = output else {
            return Ok(match write.unwrap_or(default) {
                Format::Cif => Some(Self { path: format!("/out/{stem}.cif"), pdb: false }),
                Format::Pdb => Some(Self { path: format!("/out/{stem}.pdb"), pdb: true }),
                Format::None => None,
            });
        };
        let format = match path.to_ascii_lowercase().rsplit('.').next() {
            Some("cif" | "mmcif") => Format::Cif,
            Some("pdb" | "ent") => Format::Pdb,
            _ => bail!("output must end in .cif or .pdb, and {path:?} does not"),
        };
        ensure!(write.is_none_or(|write| write == format), "write does not agree with {path:?}");
        Ok(Some(Self { path, pdb: format == Format::Pdb }))
    }
}

/// Returns the file's path. A file that cannot be finished is removed.
pub(crate) fn write(
    expansion: &Expansion,
    Destination { path, pdb }: Destination,
) -> Result<String> {
    let mut out = Out { file: fs::File::create(&path)?, buffer: Vec::with_capacity(2 * BUFFER) };
    let written = match pdb {
        true => pdb::write(expansion, &mut out),
        false => cif::write(expansion, &mut out),
    };
    if let Err(error) = written.and_then(|()| out.flush()) {
        drop(out);
        fs::remove_file(&path).with_context(|| format!("{error:#}"))?;
        return Err(error);
    }
    Ok(path)
}

/// A buffered file. Numbers are spelled here, since `write!` would take most of a run's time.
struct Out {
    file: fs::File,
    buffer: Vec<u8>,
}

impl Out {
    fn text(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.buffer.extend_from_slice(text.as_ref());
        self
    }

    fn byte(&mut self, byte: u8) -> &mut Self {
        self.buffer.push(byte);
        self
    }

    fn integer(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(value))
    }

    fn decimal<const PLACES: u32>(&mut self, value: f64) -> &mut Self {
        let scale = 10_u64.pow(PLACES);
        let units = (value.abs() * scale as f64).round_ties_even() as u64;
        if value < 0.0 && units > 0 {
            self.byte(b'-');
        }
        self.integer(units / scale).byte(b'.');
        for place in (0..PLACES).rev() {
            self.byte(b'0' + (units / 10_u64.pow(place) % 10) as u8);
        }
        self
    }

    fn end_line(&mut self) -> Result<()> {
        self.byte(b'\n');
        if self.buffer.len() >= BUFFER { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.file.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}

/// The name at an index of A, B, ..., AA, AB, ..., over some alphabet.
fn nth_name(alphabet: &[u8], index: usize) -> String {
    let (rest, last) = (index / alphabet.len(), alphabet[index % alphabet.len()]);
    let mut name = rest.checked_sub(1).map_or_else(String::new, |rest| nth_name(alphabet, rest));
    name.push(last.into());
    name
}
