//! `gzip` and `bzip2`, under all their names.

use std::io::{self, Read};

use fumehood_sdk::fs;

use crate::call::{Call, Result, Stop, at};
use crate::options::Options;

const OPTIONS: &str = "c|stdout d|decompress k|keep f|force t|test n|no-name q|quiet fast best #";

#[derive(Clone, Copy)]
pub(super) enum Codec {
    Gzip,
    Bzip2,
}

impl Codec {
    /// The codec that packed these bytes, if one did.
    pub(super) fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    pub(super) fn pack(self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Gzip => read_all(&mut flate2::bufread::GzEncoder::new(bytes, Default::default())),
            Self::Bzip2 => read_all(&mut bzip2::bufread::BzEncoder::new(bytes, Default::default())),
        }
    }

    pub(super) fn unpack(self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Gzip => read_all(&mut flate2::bufread::MultiGzDecoder::new(bytes)),
            Self::Bzip2 => read_all(&mut bzip2::bufread::MultiBzDecoder::new(bytes)),
        }
    }
}

fn read_all(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, OPTIONS)?;
    for operand in options.inputs() {
        match convert(call, &options, &operand).await {
            Err(Stop::Message(message)) => call.fail(message).await?,
            other => other?,
        }
    }
    Ok(0)
}

async fn convert(call: &mut Call<'_>, options: &Options, operand: &str) -> Result<()> {
    let is_bzip2 = call.name.starts_with('b');
    let codec = if is_bzip2 { Codec::Bzip2 } else { Codec::Gzip };
    let suffix = if is_bzip2 { ".bz2" } else { ".gz" };
    let is_cat = call.name.ends_with("cat");
    let unpacks = is_cat || call.name.contains("un") || options.has("d") || options.has("t");
    let input = call.read(operand).await?;
    let output =
        if unpacks { codec.unpack(&input) } else { codec.pack(&input) }.map_err(at(operand))?;
    if options.has("t") {
        return Ok(());
    }
    if is_cat || options.has("c") || operand == "-" {
        call.print(output);
        return Ok(());
    }
    let target = match operand.strip_suffix(suffix) {
        _ if !unpacks => format!("{operand}{suffix}"),
        Some(stem) => stem.to_owned(),
        None => {
            operand
                .strip_suffix(".tgz")
                .ok_or_else(|| format!("{operand}: unknown suffix"))?
                .to_owned()
                + ".tar"
        }
    };
    if !options.has("f") && fs::metadata(call.path(&target)).is_ok() {
        return Err(format!("{target} already exists; give -f to replace it").into());
    }
    call.write(&target, &output).await?;
    if !options.has("k") {
        fs::remove_file(call.path(operand)).map_err(at(operand))?;
    }
    Ok(())
}
