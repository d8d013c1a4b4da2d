//! `sort`, `uniq` and `tac`, which reorder or drop lines and never change a byte of one.

mod key;

use std::cmp::Ordering;

use crate::call::{Call, Result};
use crate::options::Options;
use key::Key;

const OPTIONS: &str = "k|key= t|field-separator= n|numeric-sort g|general-numeric-sort h|human-numeric-sort \
    V|version-sort M|month-sort r|reverse f|ignore-case b|ignore-leading-blanks d|dictionary-order u|unique \
    s|stable o|output= c|check C z|zero-terminated m|merge S|buffer-size= parallel=";

/// The lines of a text, without their ends.
fn split(text: &[u8], end: u8) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(move |&byte| byte == end)
        .map(move |line| line.strip_suffix(&[end]).unwrap_or(line))
}

pub(super) async fn sort(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, OPTIONS)?;
    let end = if options.has("z") { 0 } else { b'\n' };
    let keys = Key::all(&options)?;
    let mut texts = Vec::new();
    for operand in options.inputs() {
        texts.push(call.read(&operand).await?);
    }
    let lines: Vec<&[u8]> = texts.iter().flat_map(|text| split(text, end)).collect();
    let values: Vec<_> =
        lines.iter().flat_map(|line| keys.iter().map(|key| key.value(line))).collect();
    let is_unique = options.has("u");
    let breaks_ties = !is_unique && !options.has("s");
    let is_reversed = options.has("r");
    let compare = |&a: &usize, &b: &usize| {
        let pairs = values[a * keys.len()..].iter().zip(&values[b * keys.len()..]);
        let mut orders = keys.iter().zip(pairs).map(|(key, (a, b))| key.compare(a, b));
        orders.find(|order| order.is_ne()).unwrap_or_else(|| match breaks_ties {
            true if is_reversed => lines[b].cmp(lines[a]),
            true => lines[a].cmp(lines[b]),
            false => Ordering::Equal,
        })
    };
    if let Some(check) = options.last_of(&["c", "C"]) {
        let allowed = if is_unique { Ordering::Less } else { Ordering::Equal };
        let disorder = (1..lines.len()).find(|index| compare(&(index - 1), index) > allowed);
        if let Some(index) = disorder.filter(|_| check == "c") {
            call.warn(format!(
                "line {}: disorder: {}",
                index + 1,
                String::from_utf8_lossy(lines[index])
            ))
            .await?;
        }
        return Ok(disorder.is_some().into());
    }
    let mut order: Vec<usize> = (0..lines.len()).collect();
    order.sort_by(compare);
    order.dedup_by(|second, first| is_unique && compare(first, second).is_eq());
    let mut sorted = Vec::new();
    for index in order {
        sorted.extend_from_slice(lines[index]);
        sorted.push(end);
    }
    call.write(options.value("o").unwrap_or("-"), &sorted).await?;
    Ok(0)
}

pub(super) async fn uniq(call: &mut Call<'_>) -> Result<u8> {
    let known = "c|count d|repeated D|all-repeated u|unique i|ignore-case f|skip-fields= s|skip-chars= \
        w|check-chars= z|zero-terminated";
    let options = Options::of(call, known)?;
    let end = if options.has("z") { 0 } else { b'\n' };
    let fields = options.number("f")?.unwrap_or(0);
    let skipped: usize = options.number("s")?.unwrap_or(0);
    let width = options.number("w")?.unwrap_or(usize::MAX);
    let compared = |line: &[u8]| {
        let start = key::after_fields(line, fields, None).saturating_add(skipped).min(line.len());
        start..start.saturating_add(width).min(line.len())
    };
    let ignores_case = options.has("i");
    let is_same = |a: &&[u8], b: &&[u8]| match [&a[compared(a)], &b[compared(b)]] {
        [a, b] if ignores_case => a.eq_ignore_ascii_case(b),
        [a, b] => a == b,
    };
    let text = call.read(&options.inputs()[0]).await?;
    let lines: Vec<&[u8]> = split(&text, end).collect();
    let least = if options.last_of(&["d", "D"]).is_some() { 2 } else { 1 };
    let most = if options.has("u") { 1 } else { usize::MAX };
    let shown = if options.has("D") { usize::MAX } else { 1 };
    let has_counts = options.has("c");
    let mut out = Vec::new();
    for group in lines.chunk_by(is_same).filter(|group| (least..=most).contains(&group.len())) {
        for line in group.iter().take(shown) {
            if has_counts {
                out.extend(format!("{:7} ", group.len()).bytes());
            }
            out.extend_from_slice(line);
            out.push(end);
        }
    }
    call.write(options.operands.get(1).map_or("-", String::as_str), &out).await?;
    Ok(0)
}

pub(super) async fn tac(call: &mut Call<'_>) -> Result<u8> {
    for operand in Options::of(call, "")?.inputs() {
        let Some(input) = call.open_or_fail(&operand).await? else { continue };
        for line in input.all().await?.split_inclusive(|&byte| byte == b'\n').rev() {
            call.print(line);
        }
    }
    Ok(0)
}
