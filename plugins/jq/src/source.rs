//! The input: texts, and the values in them.

use std::cell::RefCell;
use std::io::Read;

use fumehood_sdk::{Context, Result, bail, ensure, fs};

use crate::Run;
use crate::libjq::{Inputs, Json, Parser};

const MAX_INPUT: u64 = 128 << 20;

/// A file's text, or the one that was given in the call.
pub(crate) struct Source {
    pub(crate) file: Option<String>,
    /// UTF-8, as far as it is valid.
    pub(crate) text: Vec<u8>,
}

pub(crate) fn load(input: &Run) -> Result<Vec<Source>> {
    let inline = |text: &str| vec![Source { file: None, text: text.into() }];
    Ok(match (&input.value, &input.text, input.files.as_deref().unwrap_or_default()) {
        (value, None, []) => {
            ensure!(!input.raw_input, "raw_input needs text or files");
            inline(value.as_ref().map_or("null", |value| value.get()))
        }
        (None, Some(text), []) => inline(text),
        (None, None, files) => read_files(files)?,
        _ => bail!("give only one of value, text and files"),
    })
}

fn read_files(paths: &[String]) -> Result<Vec<Source>> {
    let mut left = MAX_INPUT;
    let read = |path: &String| {
        let too_large =
            || format!("{path}: the input is over the limit of {} MiB", MAX_INPUT >> 20);
        let size = fs::metadata(path)?.size;
        ensure!(size <= left, too_large());
        // Bytes that are not UTF-8 go to jq, which has its own way with them.
        let mut text = Vec::with_capacity(size as usize);
        fs::stream(path)?.take(left + 1).read_to_end(&mut text)?;
        left = left.checked_sub(text.len() as u64).with_context(too_large)?;
        Ok(Source { file: Some(path.clone()), text })
    };
    paths.iter().map(read).collect()
}

/// How texts become values.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) raw: bool,
    pub(crate) slurp: bool,
    /// Whether a raw line keeps the CR of a CRLF, as it does for the `jq` command.
    pub(crate) keeps_returns: bool,
}

/// The input values of a run, which both the run and its filter take from.
pub(crate) struct Values<'a> {
    raw: bool,
    slurp: bool,
    position: RefCell<Position<'a>>,
}

struct Position<'a> {
    unopened: &'a [Source],
    open: Option<Open<'a>>,
    slurped: bool,
    keeps_returns: bool,
}

/// The source that is being read.
struct Open<'a> {
    source: &'a Source,
    reader: Reader<'a>,
    /// How many values it has given.
    count: usize,
}

enum Reader<'a> {
    Json(Parser<'a>),
    Lines { rest: &'a [u8], breaks: usize, keeps_returns: bool },
}

impl<'a> Values<'a> {
    pub(crate) fn new(sources: &'a [Source], reading: Reading) -> Self {
        let Reading { raw, slurp, keeps_returns } = reading;
        let position = Position { unopened: sources, open: None, slurped: false, keeps_returns };
        Self { raw, slurp, position: RefCell::new(position) }
    }

    /// The name of the source that was read last.
    pub(crate) fn name(&self) -> &'a str {
        let position = self.position.borrow();
        position.open.as_ref().and_then(|open| open.source.file.as_deref()).unwrap_or("the input")
    }

    /// Which input value is being worked on, where there may be several.
    pub(crate) fn place(&self) -> Option<String> {
        let position = self.position.borrow();
        let Open { source, count, .. } = position.open.as_ref().filter(|_| !self.slurp)?;
        match &source.file {
            Some(file) => Some(format!("{file}, value {count}")),
            None => (*count > 1).then(|| format!("value {count}")),
        }
    }
}

impl Inputs for Values<'_> {
    fn next(&self) -> Option<Result<Json, String>> {
        let mut position = self.position.borrow_mut();
        if !self.slurp {
            return position.next(self.raw);
        }
        if std::mem::replace(&mut position.slurped, true) {
            return None;
        }
        if !self.raw {
            return Some(std::iter::from_fn(|| position.next(false)).collect());
        }
        let mut whole = Vec::new();
        while let Some(open) = position.open_next(true) {
            while let Some(line) = open.reader.line() {
                whole.extend(line.text);
                whole.extend(line.ended.then_some(b'\n'));
            }
        }
        Some(Ok(Json::string(whole)))
    }

    fn file_name(&self) -> Json {
        match &self.position.borrow().open {
            Some(open) => Json::string(open.source.file.as_deref().unwrap_or("<stdin>")),
            None => Json::null(),
        }
    }

    fn line(&self) -> usize {
        match self.position.borrow().open.as_ref().map(|open| &open.reader) {
            Some(Reader::Json(parser)) => parser.lines,
            Some(Reader::Lines { breaks, .. }) => *breaks,
            None => 0,
        }
    }
}

impl<'a> Position<'a> {
    fn next(&mut self, raw: bool) -> Option<Result<Json, String>> {
        loop {
            if let Some(open) = &mut self.open
                && let Some(value) = open.reader.value()
            {
                open.count += 1;
                return Some(value);
            }
            self.open_next(raw)?;
        }
    }

    fn open_next(&mut self, raw: bool) -> Option<&mut Open<'a>> {
        let source = self.unopened.split_off_first()?;
        let reader = match raw {
            true => {
                Reader::Lines { rest: &source.text, breaks: 0, keeps_returns: self.keeps_returns }
            }
            false => Reader::Json(Parser::new(&source.text)),
        };
        Some(self.open.insert(Open { source, reader, count: 0 }))
    }
}

/// A line, without its LF or CRLF.
struct Line<'a> {
    text: &'a [u8],
    ended: bool,
}

impl<'a> Reader<'a> {
    fn value(&mut self) -> Option<Result<Json, String>> {
        match self {
            Self::Json(parser) => parser.next(),
            Self::Lines { .. } => self.line().map(|line| Ok(Json::string(line.text))),
        }
    }

    fn line(&mut self) -> Option<Line<'a>> {
        let Self::Lines { rest, breaks, keeps_returns } = self else { return None };
        let whole = rest.split_inclusive(|&byte| byte == b'\n').next()?;
        *rest = &rest[whole.len()..];
        let without_return = whole.strip_suffix(b"\r\n").filter(|_| !*keeps_returns);
        let text = without_return.or_else(|| whole.strip_suffix(b"\n"));
        *breaks += usize::from(text.is_some());
        Some(Line { text: text.unwrap_or(whole), ended: text.is_some() })
    }
}
