//! `wc`.

use std::io::ErrorKind;

use crate::call::{Call, Result, at};
use crate::options::Options;

/// The counts' options, in the order of their columns.
const KEYS: [&str; 5] = ["l", "w", "m", "c", "L"];
/// The least width of a column if an input's size is not known in advance.
const STREAM_WIDTH: usize = 7;

struct Row {
    name: String,
    counts: Vec<usize>,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "l|lines w|words m|chars c|bytes L|max-line-length")?;
    let is_shown =
        |key: &&str| if options.given.is_empty() { "lwc".contains(key) } else { options.has(key) };
    let keys: Vec<&str> = KEYS.into_iter().filter(is_shown).collect();
    let operands = options.inputs();
    let mut rows = Vec::new();
    let mut bytes = 0;
    let mut least_width = 1;
    for operand in &operands {
        let mut row = Row { name: operand.clone(), counts: vec![0; keys.len()] };
        match call.open(operand).await {
            Ok(mut input) => {
                while let Some(lines) = input.lines(b'\n').await? {
                    bytes += lines.len();
                    row.add(&keys, keys.iter().map(|key| count(key, &lines)));
                }
            }
            Err(error) => {
                let is_folder = error.kind() == ErrorKind::IsADirectory;
                call.fail(at(operand)(error)).await?;
                if !is_folder {
                    continue;
                }
                least_width = STREAM_WIDTH;
            }
        }
        if (operand == "-" && !call.stdin.is_file()) || operand.starts_with("/dev/") {
            least_width = STREAM_WIDTH;
        }
        rows.push(row);
    }
    if operands.len() > 1 {
        let mut total = Row { name: "total".to_owned(), counts: vec![0; keys.len()] };
        rows.iter().for_each(|row| total.add(&keys, row.counts.iter().copied()));
        rows.push(total);
    }
    let width = if keys.len() == 1 && operands.len() == 1 {
        1
    } else {
        bytes.to_string().len().max(least_width)
    };
    for Row { name, counts } in rows {
        let mut cells: Vec<String> = counts.iter().map(|count| format!("{count:width$}")).collect();
        cells.extend((!options.operands.is_empty()).then_some(name));
        call.print(cells.join(" ") + "\n");
    }
    Ok(0)
}

impl Row {
    fn add(&mut self, keys: &[&str], counts: impl Iterator<Item = usize>) {
        for ((key, sum), count) in keys.iter().zip(&mut self.counts).zip(counts) {
            *sum = if *key == "L" { count.max(*sum) } else { *sum + count };
        }
    }
}

fn count(key: &str, lines: &[u8]) -> usize {
    match key {
        "l" => memchr::memchr_iter(b'\n', lines).count(),
        "w" => String::from_utf8_lossy(lines).split_whitespace().count(),
        "m" => lines.utf8_chunks().map(|chunk| chunk.valid().chars().count()).sum(),
        "c" => lines.len(),
        _ => {
            let advance = |column: usize, c| {
                if c == '\t' { (column + 1).next_multiple_of(8) } else { column + 1 }
            };
            String::from_utf8_lossy(lines)
                .lines()
                .map(|line| line.chars().fold(0, advance))
                .max()
                .unwrap_or(0)
        }
    }
}
