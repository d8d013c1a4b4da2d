//! `cat`.

use crate::call::{Call, Result};
use crate::options::Options;

const OPTIONS: &str = "n|number b|number-nonblank s|squeeze-blank E|show-ends T|show-tabs \
    v|show-nonprinting A|show-all e t u";

#[derive(Default)]
struct Style {
    numbers: bool,
    numbers_blank_lines: bool,
    squeezes: bool,
    shows_ends: bool,
    shows_tabs: bool,
    shows_controls: bool,
    count: u64,
    was_blank: bool,
    is_mid_line: bool,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, OPTIONS)?;
    let any = |keys: &[&str]| options.last_of(keys).is_some();
    let mut style = Style {
        numbers: any(&["n", "b"]),
        numbers_blank_lines: !options.has("b"),
        squeezes: options.has("s"),
        shows_ends: any(&["E", "A", "e"]),
        shows_tabs: any(&["T", "A", "t"]),
        shows_controls: any(&["v", "A", "e", "t"]),
        ..Style::default()
    };
    for operand in options.inputs() {
        let Some(mut input) = call.open_or_fail(&operand).await? else { continue };
        let is_plain = options.given.is_empty();
        while let Some(bytes) =
            if is_plain { input.chunk().await? } else { input.lines(b'\n').await? }
        {
            if is_plain {
                call.out = bytes;
            } else {
                for line in bytes.split_inclusive(|&byte| byte == b'\n') {
                    style.write(line, &mut call.out);
                }
            }
            call.flush().await?;
        }
    }
    Ok(0)
}

impl Style {
    fn write(&mut self, line: &[u8], out: &mut Vec<u8>) {
        let is_blank = line == b"\n" && !self.is_mid_line;
        if std::mem::replace(&mut self.was_blank, is_blank) && is_blank && self.squeezes {
            return;
        }
        if self.numbers && !self.is_mid_line && (self.numbers_blank_lines || !is_blank) {
            self.count += 1;
            out.extend(format!("{:6}\t", self.count).bytes());
        }
        self.is_mid_line = !line.ends_with(b"\n");
        for (index, &byte) in line.iter().enumerate() {
            match byte {
                b'\n' if self.shows_ends => out.extend(b"$\n"),
                b'\r' if self.shows_ends && line[index + 1..] == *b"\n" => out.extend(b"^M"),
                b'\t' if self.shows_tabs => out.extend(b"^I"),
                b'\n' | b'\t' => out.push(byte),
                _ if self.shows_controls => write_visibly(byte, out),
                _ => out.push(byte),
            }
        }
    }
}

fn write_visibly(byte: u8, out: &mut Vec<u8>) {
    if !byte.is_ascii() {
        out.extend(b"M-");
    }
    match byte & 0x7f {
        control if control.is_ascii_control() => out.extend([b'^', control ^ 0x40]),
        plain => out.push(plain),
    }
}
