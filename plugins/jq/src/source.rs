//! The input: texts, and the values in them.

use std::cell::Cell;
use std::iter::once;

use encoding_rs::UTF_8;
use fumehood_sdk::{Context, Result, anyhow, bail, ensure, fs};
use jaq_json::{Val, read};

use crate::Run;

const MAX_INPUT: u64 = 128 << 20;
/// jaq's parsers recurse.
const MAX_DEPTH: usize = 1000;

type Values<'a> = Box<dyn Iterator<Item = Result<Val>> + 'a>;

struct Source {
    file: Option<String>,
    text: String,
}

pub(crate) struct Sources {
    sources: Vec<Source>,
    raw: bool,
    slurp: bool,
    /// The index of the source that was read last, and how many values it has given.
    position: Cell<Option<(usize, usize)>>,
}

impl Sources {
    pub(crate) fn load(input: &Run) -> Result<Self> {
        let inline = |text: &str| {
            vec![Source { file: None, text: text.trim_start_matches('\u{feff}').to_owned() }]
        };
        let sources = match (&input.value, &input.text, input.files.as_deref().unwrap_or_default())
        {
            (value, None, []) => {
                ensure!(!input.raw_input, "raw_input needs text or files");
                inline(&serde_json::to_string(value)?)
            }
            (None, Some(text), []) => inline(text),
            (None, None, files) => read_files(files)?,
            _ => bail!("give only one of value, text and files"),
        };
        Ok(Self { sources, raw: input.raw_input, slurp: input.slurp, position: Cell::new(None) })
    }

    pub(crate) fn values(&self) -> Values<'_> {
        let each = self.sources.iter().enumerate().flat_map(move |(index, source)| {
            let values = if self.raw { source.lines() } else { source.json() };
            values.zip(1..).map(move |(value, count)| {
                self.position.set(Some((index, count)));
                value
            })
        });
        let whole = || self.sources.iter().map(|source| source.text.as_str()).collect::<String>();
        match (self.slurp, self.raw) {
            (false, _) => Box::new(each),
            (true, false) => Box::new(once(each.collect())),
            (true, true) => Box::new(once(Ok(whole().replace("\r\n", "\n").into()))),
        }
    }

    /// The file that the latest value came from.
    pub(crate) fn file(&self) -> Option<&str> {
        self.sources[self.position.get()?.0].file.as_deref()
    }

    /// Which input value is being worked on, where there may be several.
    pub(crate) fn place(&self) -> Option<String> {
        let (_, count) = self.position.get().filter(|_| !self.slurp)?;
        match self.file() {
            Some(file) => Some(format!("{file}, value {count}")),
            None => (count > 1).then(|| format!("value {count}")),
        }
    }
}

fn read_files(paths: &[String]) -> Result<Vec<Source>> {
    let mut left = MAX_INPUT;
    let read = |path: &String| {
        let too_large =
            || format!("{path}: the input is over the limit of {} MiB", MAX_INPUT >> 20);
        ensure!(fs::metadata(path)?.size <= left, too_large());
        let bytes = fs::decompress(fs::read(path)?, MAX_INPUT).with_context(|| path.clone())?;
        left = left.checked_sub(bytes.len() as u64).with_context(too_large)?;
        Ok(Source { file: Some(path.clone()), text: UTF_8.decode(&bytes).0.into_owned() })
    };
    paths.iter().map(read).collect()
}

impl Source {
    fn lines(&self) -> Values<'_> {
        Box::new(self.text.lines().map(|line| Ok(line.to_owned().into())))
    }

    fn json(&self) -> Values<'_> {
        let name = self.file.as_deref().unwrap_or("the input");
        if let Err(error) = check_depth(&self.text) {
            return Box::new(once(Err(error.context(name.to_owned()))));
        }
        let mut failed = false;
        let values = read::parse_many(self.text.as_bytes())
            .take_while(move |value| !std::mem::replace(&mut failed, value.is_err()));
        Box::new(values.map(move |value| {
            value.map_err(|error| {
                let cause = self.locate(&error.to_string()).unwrap_or_else(|| error.to_string());
                anyhow!("{name} is not JSON: {cause}; for plain text, set raw_input")
            })
        }))
    }

    /// jaq gives an error's place only in its message, and as a byte offset.
    fn locate(&self, message: &str) -> Option<String> {
        let (offset, cause) = message.strip_prefix("byte offset ")?.split_once(": ")?;
        Some(format!("{cause} at {}", line_and_column(&self.text, offset.parse().ok()?)))
    }
}

pub(crate) fn line_and_column(text: &str, offset: usize) -> String {
    let before = &text[..text.floor_char_boundary(offset)];
    let column = before.chars().rev().take_while(|&character| character != '\n').count();
    format!("line {}, column {}", before.matches('\n').count() + 1, column + 1)
}

/// Refuses JSON or a filter whose brackets nest too deeply.
pub(crate) fn check_depth(text: &str) -> Result<()> {
    let (mut depth, mut quoted) = (0_usize, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => quoted = !quoted,
            b'\\' => drop(bytes.next()),
            _ if quoted => {}
            b'#' => drop(bytes.find(|&byte| byte == b'\n')),
            b'[' | b'{' | b'(' => {
                depth += 1;
                ensure!(depth <= MAX_DEPTH, "it nests deeper than the limit of {MAX_DEPTH} levels");
            }
            b']' | b'}' | b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}
