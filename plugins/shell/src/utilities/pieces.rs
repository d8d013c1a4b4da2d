//! `head`, `tee` and `split`, which pass on bytes as they are.

use fumehood_sdk::fs;

use crate::call::{Call, Result, at};
use crate::options::Options;
use crate::streams::Input;

/// How much of an input is wanted.
#[derive(Clone, Copy)]
struct Amount {
    count: usize,
    /// What ends each of the things that are counted, unless they are bytes.
    end: Option<u8>,
}

impl Amount {
    /// Counts off the start of some bytes, and returns how many of them it took.
    fn take(&mut self, bytes: &[u8]) -> usize {
        let Some(end) = self.end else {
            let length = self.count.min(bytes.len());
            self.count -= length;
            return length;
        };
        let mut length = 0;
        for line in bytes.split_inclusive(|&byte| byte == end).take(self.count) {
            length += line.len();
            self.count -= 1;
        }
        length
    }

    fn count_in(self, bytes: &[u8]) -> usize {
        self.end.map_or(bytes.len(), |end| bytes.split_inclusive(|&byte| byte == end).count())
    }
}

/// A count such as `10`, `4K` or `1MB`.
pub(super) fn count(text: &str) -> Result<usize> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = text[digits.len()..].to_uppercase();
    let base: usize = if unit.len() == 2 { 1000 } else { 1024 };
    let power = unit.chars().next().map_or(Some(0), |letter| " KMG".find(letter));
    let number =
        digits.parse::<u64>().ok().map(|number| usize::try_from(number).unwrap_or(usize::MAX));
    let count =
        number.zip(power).map(|(number, power)| number.saturating_mul(base.pow(power as u32)));
    Ok(count.ok_or_else(|| format!("invalid number: '{text}'"))?)
}

pub(super) async fn head(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "n|lines= c|bytes= # q|quiet v|verbose z|zero-terminated")?;
    let key = options.last_of(&["n", "c", "#"]).unwrap_or("n");
    let text = options.value(key).unwrap_or("10");
    let end = (key != "c").then_some(if options.has("z") { 0 } else { b'\n' });
    let amount = Amount { count: count(text.trim_start_matches('-'))?, end };
    let has_headings =
        options.last_of(&["q", "v"]).map_or(options.operands.len() > 1, |key| key == "v");
    let mut gap = "";
    for operand in options.inputs() {
        let Some(mut input) = call.open_or_fail(&operand).await? else { continue };
        if has_headings {
            let name = if operand == "-" { "standard input" } else { &operand };
            call.print(format!("{}==> {name} <==\n", std::mem::replace(&mut gap, "\n")));
        }
        let mut left = amount;
        if text.starts_with('-') {
            let all = input.all().await?;
            left.count = amount.count_in(&all).saturating_sub(amount.count);
            input = Input::of(all);
        }
        while left.count > 0
            && let Some(bytes) = match end {
                Some(end) => input.lines(end).await?,
                None => input.chunk().await?,
            }
        {
            let (taken, rest) = bytes.split_at(left.take(&bytes));
            call.print(taken);
            match end {
                _ if left.count > 0 => {}
                Some(_) => input.seek_back(rest),
                None => input.put_back(rest.to_vec()),
            }
            call.flush().await?;
        }
    }
    Ok(0)
}

pub(super) async fn tee(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "a|append i|ignore-interrupts")?;
    let mut operands = Vec::new();
    for operand in &options.operands {
        let path = call.path(operand);
        let opened = match options.has("a") {
            _ if path.starts_with("/dev/") => Ok(()),
            true => fs::append(path, ""),
            false => fs::write(path, ""),
        };
        match opened {
            Ok(()) => operands.push(operand),
            Err(error) => call.fail(at(operand)(error)).await?,
        }
    }
    while let Some(chunk) = call.stdin.chunk().await? {
        for operand in &operands {
            match call.path(operand) {
                path if path.starts_with("/dev/") => call.write(&path, &chunk).await?,
                path => fs::append(path, &chunk).map_err(at(operand))?,
            }
        }
        call.print(chunk);
        call.flush().await?;
    }
    Ok(0)
}

pub(super) async fn split(call: &mut Call<'_>) -> Result<u8> {
    let known =
        "l|lines= b|bytes= n|number= d|numeric-suffixes a|suffix-length= additional-suffix=";
    let options = Options::of(call, known)?;
    let all = call.read(&options.inputs()[0]).await?;
    let key = options.last_of(&["l", "b", "n"]).unwrap_or("l");
    let number = Some(count(options.value(key).unwrap_or("1000"))?).filter(|number| *number > 0);
    let number = number.ok_or("invalid number: '0'")?;
    let size = if key == "n" { (all.len() / number).max(1) } else { number };
    let digits: &[u8] =
        if options.has("d") { b"0123456789" } else { b"abcdefghijklmnopqrstuvwxyz" };
    let width: u8 = options.number("a")?.unwrap_or(2);
    let prefix = options.operands.get(1).map_or("x", String::as_str);
    let mut rest = all.as_slice();
    for index in 0.. {
        if rest.is_empty() {
            break;
        }
        let place =
            |power: u8| digits.len().checked_pow(power.into()).map_or(0, |unit| index / unit);
        if place(width) > 0 {
            return Err("output file suffixes exhausted; give a larger -a".into());
        }
        let suffix: String =
            (0..width).rev().map(|power| char::from(digits[place(power) % digits.len()])).collect();
        let mut amount = Amount { count: size, end: (key == "l").then_some(b'\n') };
        let length = if key == "n" && index + 1 == number { rest.len() } else { amount.take(rest) };
        let name =
            [prefix, &suffix, options.value("additional-suffix").unwrap_or_default()].concat();
        call.write(&name, &rest[..length]).await?;
        rest = &rest[length..];
    }
    Ok(0)
}
