//! `cut` and `expand`.

use std::num::NonZeroU16;
use std::ops::RangeInclusive;

use crate::call::{Call, Result};
use crate::options::Options;

/// Prints what `change` makes of each line of the inputs. The line has its end, if it had one.
async fn each_line(
    call: &mut Call<'_>,
    options: &Options,
    change: &(dyn Fn(&[u8], &mut Vec<u8>) + Sync),
) -> Result<u8> {
    for operand in options.inputs() {
        let Some(mut input) = call.open_or_fail(&operand).await? else { continue };
        while let Some(lines) = input.lines(b'\n').await? {
            lines
                .split_inclusive(|&byte| byte == b'\n')
                .for_each(|line| change(line, &mut call.out));
            call.flush().await?;
        }
    }
    Ok(0)
}

pub(super) async fn cut(call: &mut Call<'_>) -> Result<u8> {
    let known = "f|fields= b|bytes= c|characters= d|delimiter= s|only-delimited complement output-delimiter=";
    let options = Options::of(call, known)?;
    let key = options
        .last_of(&["f", "b", "c"])
        .ok_or("you must specify a list of bytes, characters, or fields")?;
    let list = options.value(key).unwrap_or_default();
    let ranges: Option<Vec<_>> = list.split(',').map(range).collect();
    let ranges =
        ranges.ok_or_else(|| format!("invalid list '{list}': positions are numbered from 1"))?;
    let delimiter = match options.value("d").unwrap_or("\t").as_bytes() {
        [] => 0,
        [byte] => *byte,
        _ => return Err("the delimiter must be a single character".into()),
    };
    let glue = options.value("output-delimiter").map_or(vec![delimiter], Vec::from);
    let is_complement = options.has("complement");
    let skips_undelimited = options.has("s");
    let is_wanted =
        |index: usize| ranges.iter().any(|range| range.contains(&(index + 1))) != is_complement;
    let change = |line: &[u8], out: &mut Vec<u8>| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        if key != "f" {
            // As in GNU's, a character is a byte.
            out.extend(
                line.iter()
                    .enumerate()
                    .filter(|(index, _)| is_wanted(*index))
                    .map(|(_, byte)| byte),
            );
        } else if line.contains(&delimiter) {
            let fields = line.split(|&byte| byte == delimiter).enumerate();
            let wanted: Vec<&[u8]> =
                fields.filter(|(index, _)| is_wanted(*index)).map(|(_, field)| field).collect();
            out.extend(wanted.join(glue.as_slice()));
        } else if skips_undelimited {
            return;
        } else {
            out.extend_from_slice(line);
        }
        out.push(b'\n');
    };
    each_line(call, &options, &change).await
}

fn range(text: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let first = if first.is_empty() && !last.is_empty() { 1 } else { first.parse().ok()? };
    let last = if last.is_empty() { usize::MAX } else { last.parse().ok()? };
    (1..=last).contains(&first).then_some(first..=last)
}

pub(super) async fn expand(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "t|tabs= # i|initial")?;
    let width: Option<NonZeroU16> = options.number("t")?.or(options.number("#")?);
    let width = width.map_or(8, |width| usize::from(width.get()));
    let is_initial_only = options.has("i");
    let change = |line: &[u8], out: &mut Vec<u8>| {
        let start = out.len();
        let end =
            if is_initial_only { line.len() - line.trim_ascii_start().len() } else { line.len() };
        for (index, &byte) in line.iter().enumerate() {
            match byte {
                b'\t' if index < end => {
                    out.resize(start + (out.len() - start + 1).next_multiple_of(width), b' ')
                }
                _ => out.push(byte),
            }
        }
    };
    each_line(call, &options, &change).await
}
