//! `dd`.

use fumehood_sdk::fs;

use super::pieces::count;
use crate::call::{Call, Result, at};

const KEYS: [&str; 12] =
    ["if", "of", "bs", "ibs", "obs", "count", "skip", "seek", "conv", "status", "iflag", "oflag"];
/// The values that `conv`, `iflag` and `oflag` may have.
const FLAGS: [&str; 9] = [
    "notrunc",
    "ucase",
    "lcase",
    "append",
    "fullblock",
    "fsync",
    "fdatasync",
    "skip_bytes",
    "count_bytes",
];

struct Operands<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Operands<'a> {
    fn parse(args: &'a [String]) -> Result<Self> {
        let parse = |arg: &'a String| {
            let pair = arg.split_once('=').filter(|(key, _)| KEYS.contains(key));
            pair.ok_or_else(|| {
                format!("there is no operand '{arg}' here; it takes {}=", KEYS.join("= "))
            })
        };
        let operands = Self(args.iter().map(parse).collect::<std::result::Result<_, _>>()?);
        if let Some(flag) = operands.flags().find(|flag| !FLAGS.contains(flag)) {
            return Err(
                format!("there is no flag '{flag}' here; it takes {}", FLAGS.join(" ")).into()
            );
        }
        Ok(operands)
    }

    fn value(&self, key: &str) -> Option<&'a str> {
        self.0.iter().rfind(|pair| pair.0 == key).map(|pair| pair.1)
    }

    fn number(&self, key: &str) -> Result<Option<usize>> {
        self.value(key).map(count).transpose()
    }

    fn flags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let lists = ["conv", "iflag", "oflag"].map(|key| self.value(key));
        lists.into_iter().flatten().flat_map(|list| list.split(','))
    }

    fn has(&self, flag: &str) -> bool {
        self.flags().any(|one| one == flag)
    }

    fn block(&self, key: &str) -> Result<usize> {
        Ok(self.number("bs")?.or(self.number(key)?).unwrap_or(512).max(1))
    }

    /// How many bytes of the input an operand stands for.
    fn length(&self, key: &str) -> Result<Option<usize>> {
        let unit = if self.has(&format!("{key}_bytes")) { 1 } else { self.block("ibs")? };
        Ok(self.number(key)?.map(|count| count.saturating_mul(unit)))
    }
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let operands = Operands::parse(call.args)?;
    let from = operands.value("if").unwrap_or("-");
    let to = operands.value("of").filter(|to| *to != "/dev/stdout");
    let mut input = call.open(from).await.map_err(at(from))?;
    let mut skipped = operands.length("skip")?.unwrap_or(0);
    let most = operands.length("count")?.unwrap_or(usize::MAX);
    let mut copied = 0;
    let mut bytes = Vec::new();
    while copied < most
        && let Some(mut chunk) = input.chunk().await?
    {
        let start = skipped.min(chunk.len());
        skipped -= start;
        input.put_back(chunk.split_off(start + (chunk.len() - start).min(most - copied)));
        copied += chunk.len() - start;
        if operands.has("ucase") {
            chunk.make_ascii_uppercase();
        } else if operands.has("lcase") {
            chunk.make_ascii_lowercase();
        }
        if to.is_some() { &mut bytes } else { &mut call.out }.extend_from_slice(&chunk[start..]);
        call.flush().await?;
    }
    if let Some(to) = to {
        let old = fs::read(call.path(to)).unwrap_or_default();
        call.write(to, &placed(bytes, old, &operands)?).await?;
    }
    if operands.value("status") != Some("none") {
        let records =
            |block: usize| format!("{}+{} records", copied / block, u8::from(copied % block > 0));
        let read = records(operands.block("ibs")?);
        let written = records(operands.block("obs")?);
        call.report(format!("{read} in\n{written} out\n{copied} bytes copied\n")).await?;
    }
    Ok(0)
}

/// A file's content after some bytes were written into it.
fn placed(mut bytes: Vec<u8>, mut old: Vec<u8>, operands: &Operands<'_>) -> Result<Vec<u8>> {
    let keeps = operands.has("notrunc");
    let start = match operands.number("seek")? {
        _ if keeps && operands.has("append") => old.len(),
        blocks => blocks.unwrap_or(0).saturating_mul(operands.block("obs")?),
    };
    if keeps {
        bytes.extend_from_slice(old.get(start + bytes.len()..).unwrap_or_default());
    }
    if start == 0 {
        return Ok(bytes);
    }
    old.resize(start, 0);
    old.append(&mut bytes);
    Ok(old)
}
