//! `file` and `xxd`, which tell what a file's bytes are.

use fumehood_sdk::fs::{self, Kind};

use crate::call::{Call, Result};
use crate::options::Options;

/// How some kinds of file start, and their names.
const SIGNATURES: [(&[u8], &str); 10] = [
    (b"\0asm", "WebAssembly (wasm) binary module"),
    (b"\x7fELF", "ELF executable"),
    (b"\x89PNG", "PNG image data"),
    (b"\xff\xd8\xff", "JPEG image data"),
    (b"GIF8", "GIF image data"),
    (b"%PDF-", "PDF document"),
    (b"PK\x03\x04", "Zip archive data"),
    (b"\x1f\x8b", "gzip compressed data"),
    (b"SQLite format 3\0", "SQLite 3.x database"),
    (b"\xff\xfe", "Unicode text, UTF-16, little-endian text"),
];

pub(super) async fn file(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "b|brief")?;
    let width = options.required()?.iter().map(|name| name.chars().count() + 1).max().unwrap_or(0);
    for operand in &options.operands {
        let path = call.path(operand);
        let description = match fs::symlink_metadata(&path).map(|found| found.kind) {
            Ok(Kind::Dir) => "directory".to_owned(),
            Ok(Kind::Symlink) => {
                format!("symbolic link to {}", fs::read_link(&path).unwrap_or_default())
            }
            _ => match call.open(operand).await {
                Ok(input) => describe(&input.all().await?),
                Err(_) => format!("cannot open `{operand}' (No such file or directory)"),
            },
        };
        if !options.has("b") {
            call.print(format!("{:width$} ", format!("{operand}:")));
        }
        call.print(description + "\n");
    }
    Ok(0)
}

/// A file's format or, if it is text, its encoding and its line ends. Its language is not guessed.
fn describe(bytes: &[u8]) -> String {
    if let Some((_, name)) = SIGNATURES.iter().find(|(start, _)| bytes.starts_with(start)) {
        return (*name).to_owned();
    }
    let encoding = match str::from_utf8(bytes) {
        _ if bytes.is_empty() => return "empty".to_owned(),
        _ if bytes.contains(&0) => return "data".to_owned(),
        Ok(text) if text.is_ascii() => "ASCII text",
        Ok(text) if text.starts_with('\u{feff}') => "Unicode text, UTF-8 (with BOM) text",
        Ok(_) => "Unicode text, UTF-8 text",
        Err(_) => "ISO-8859 text",
    };
    let ends = memchr::memchr_iter(b'\n', bytes).count();
    match memchr::memmem::find_iter(bytes, b"\r\n").count() {
        _ if ends == 0 => format!("{encoding}, with no line terminators"),
        0 => encoding.to_owned(),
        pairs if pairs == ends => format!("{encoding}, with CRLF line terminators"),
        _ => format!("{encoding}, with CRLF, LF line terminators"),
    }
}

pub(super) async fn xxd(call: &mut Call<'_>) -> Result<u8> {
    let options = Options::of(call, "p r l= s= c= g=")?;
    let all = call.read(&options.inputs()[0]).await?;
    let out = match options.has("r") {
        true => from_hexadecimal(&all, options.has("p")),
        false => dump(&all, &options)?.into_bytes(),
    };
    call.write(options.operands.get(1).map_or("-", String::as_str), &out).await?;
    Ok(0)
}

fn dump(all: &[u8], options: &Options) -> Result<String> {
    let start = options.number("s")?.unwrap_or(0).min(all.len());
    let length = options.number("l")?.unwrap_or(usize::MAX).min(all.len() - start);
    let or_all = |count: u16| if count == 0 { length.max(1) } else { count.into() };
    let columns = or_all(options.number("c")?.unwrap_or(if options.has("p") { 30 } else { 16 }));
    let group = or_all(options.number("g")?.unwrap_or(2));
    let width = 2 * columns + columns.div_ceil(group);
    let digits = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let line = |(index, bytes): (usize, &[u8])| {
        if options.has("p") {
            return digits(bytes) + "\n";
        }
        let groups = bytes.chunks(group).map(digits).collect::<Vec<_>>().join(" ");
        let shown = |&byte: &u8| if (b' '..=b'~').contains(&byte) { char::from(byte) } else { '.' };
        let padding = " ".repeat(width - groups.len());
        format!(
            "{:08x}: {groups}{padding} {}\n",
            start + index * columns,
            String::from_iter(bytes.iter().map(shown))
        )
    };
    Ok(all[start..start + length].chunks(columns).enumerate().map(line).collect())
}

fn from_hexadecimal(text: &[u8], is_plain: bool) -> Vec<u8> {
    let mut digits = Vec::new();
    for line in String::from_utf8_lossy(text).lines() {
        let after_offset = line.split_once(':').map_or(line, |(_, rest)| rest);
        let line =
            if is_plain { line } else { after_offset.split("  ").next().unwrap_or_default() };
        digits.extend(line.chars().filter_map(|c| c.to_digit(16)));
    }
    digits.chunks_exact(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect()
}
