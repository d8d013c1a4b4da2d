//! `xargs`. Its commands run one after another, whatever `-P` says.

use crate::call::{Call, Result, Stop, at};
use crate::options::Options;
use crate::pattern;
use crate::programs::{self, MOST_ARGUMENT_BYTES};
use crate::quoting::quote_all;

const OPTIONS: &str = "0|null d|delimiter= I= i|replace? n|max-args= L|max-lines= P|max-procs= \
    r|no-run-if-empty t|verbose a|arg-file=";

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::parse_until(call.args, OPTIONS, 1)?;
    let input =
        String::from_utf8_lossy(&call.read(options.value("a").unwrap_or("-")).await?).into_owned();
    let command = if options.operands.is_empty() {
        vec!["echo".to_owned()]
    } else {
        options.operands.clone()
    };
    let mark = options
        .value("I")
        .or(options.value("i"))
        .map(|mark| if mark.is_empty() { "{}" } else { mark });
    let lines = match delimiter(&options) {
        Some(delimiter) => {
            input.split_terminator(delimiter).map(|item| vec![item.to_owned()]).collect()
        }
        None => {
            let lines = input.lines().map(str::trim_start).filter(|line| !line.is_empty());
            lines.map(|line| items(line, mark.is_none())).collect::<Result<Vec<_>>>()?
        }
    };
    let commands: Vec<Vec<String>> = match mark {
        Some(mark) => {
            let filled =
                |item: &String| command.iter().map(|word| word.replace(mark, item)).collect();
            lines.iter().flatten().map(filled).collect()
        }
        None => batches(&lines, &options)?
            .into_iter()
            .map(|batch| [command.clone(), batch].concat())
            .collect(),
    };
    let mut status = 0;
    for words in commands {
        if options.has("t") {
            call.report(quote_all(&words) + "\n").await?;
        }
        let mut launch = programs::of_command(&words);
        launch.has_no_stdin = true;
        match launch.run(call).await?.map_err(at(&words[0]))? {
            0 => {}
            unstarted @ (126 | 127) => return Ok(unstarted),
            141 => return Ok(125),
            255 => return Ok(124),
            _ => status = 123,
        }
    }
    Ok(status)
}

fn delimiter(options: &Options) -> Option<char> {
    let mut chars = options.value("d").or(options.has("0").then_some("\0"))?.chars();
    Some(match [chars.next()?, chars.next().unwrap_or('\\')] {
        ['\\', '0'] => '\0',
        ['\\', letter] => pattern::control(letter).unwrap_or(letter),
        [plain, _] => plain,
    })
}

/// The items of a line, without their quotes and backslashes.
fn items(line: &str, splits_at_blanks: bool) -> Result<Vec<String>> {
    let mut items = Vec::new();
    let mut item: Option<String> = None;
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match c {
            ' ' | '\t' if splits_at_blanks => items.extend(item.take()),
            '\\' => item.get_or_insert_default().extend(chars.next()),
            '\'' | '"' => {
                let unmatched = "unmatched quote; quotes are special unless you give -0 or -d";
                let (quoted, rest) = chars.as_str().split_once(c).ok_or(unmatched)?;
                item.get_or_insert_default().push_str(quoted);
                chars = rest.chars();
            }
            _ => item.get_or_insert_default().push(c),
        }
    }
    items.extend(item);
    Ok(items)
}

/// The items of each command.
fn batches(lines: &[Vec<String>], options: &Options) -> Result<Vec<Vec<String>>> {
    let limit = |key| Ok::<_, Stop>(options.number(key)?.unwrap_or(usize::MAX).max(1));
    let most_items = limit("n")?;
    let mut batches: Vec<Vec<String>> = Vec::new();
    for group in lines.chunks(limit("L")?) {
        let mut room = 0;
        for item in group.iter().flatten() {
            match batches.last_mut() {
                Some(batch) if item.len() < room && batch.len() < most_items => {
                    batch.push(item.clone())
                }
                _ => {
                    batches.push(vec![item.clone()]);
                    room = MOST_ARGUMENT_BYTES;
                }
            }
            room = room.saturating_sub(item.len() + 1);
        }
    }
    if batches.is_empty() && !options.has("r") {
        batches.push(Vec::new());
    }
    Ok(batches)
}
