//! Reads a file line by line, and renumbers its names, levels and terms as the store's.

use std::io::{BufRead, Read};

use fumehood_sdk::fs;
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::line::{Binding, Index, Item, Line, check_header};
use super::{Export, Store, Stored};
use crate::fault::{Fault, Objection, Result, invalid, require, undecided};
use crate::level::{Form, Level};
use crate::name::{Name, Part};
use crate::shape::{Binder, Label, Shape};

const MAX_FILE_BYTES: u64 = 2 << 30;
const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_LINES: usize = 50_000_000;
const MAX_DIGITS: usize = 100_000;

impl Store {
    /// Reads as far as the file is well formed. Only an unreadable file is an error.
    pub(crate) fn read_file(&mut self, path: &str) -> std::io::Result<Export> {
        let stream = fs::stream(path)?;
        if fs::metadata(path)?.size > MAX_FILE_BYTES {
            let stop = Objection { undecided: true, line: None, message: too_large() };
            return Ok(Export { stop: Some(stop), ..Export::default() });
        }
        self.read(stream)
    }

    pub(crate) fn read(&mut self, mut stream: impl BufRead) -> std::io::Result<Export> {
        let mut reader = Reader::new(self);
        let mut straddling = Vec::new();
        let outcome = loop {
            let buffer = stream.fill_buf()?;
            let outcome = match memchr::memrchr(b'\n', buffer) {
                None if buffer.is_empty() => break reader.finish(),
                Some(end) => {
                    let outcome = reader.lines(&buffer[..=end]);
                    stream.consume(end + 1);
                    outcome
                }
                None => {
                    straddling.clear();
                    let mut bounded = (&mut stream).take(MAX_LINE_BYTES as u64 + 2);
                    bounded.read_until(b'\n', &mut straddling)?;
                    reader.line(&straddling)
                }
            };
            if outcome.is_err() {
                break outcome;
            }
        };
        let (mut export, line) = (reader.export, Some(reader.line.max(1)));
        export.stop = outcome.err().map(|fault| match *fault {
            Fault::Invalid(message) => Objection { undecided: false, line, message },
            Fault::Undecided(message) => Objection { undecided: true, line, message },
        });
        Ok(export)
    }
}

fn too_large() -> String {
    let gib = MAX_FILE_BYTES >> 30;
    format!("the export passes the limit of {gib} GiB or {MAX_LINES} lines; export fewer constants")
}

/// What a file's indices stand for. They usually count up from zero, but need not.
pub(super) struct Table<T> {
    noun: &'static str,
    dense: Vec<T>,
    sparse: FxHashMap<u64, T>,
}

impl<T: Copy> Table<T> {
    fn new(noun: &'static str, dense: Vec<T>) -> Self {
        Self { noun, dense, sparse: FxHashMap::default() }
    }

    #[inline]
    pub(super) fn get(&self, index: u64) -> Result<T> {
        match usize::try_from(index).ok().and_then(|index| self.dense.get(index)) {
            Some(&value) => Ok(value),
            None => self.get_sparse(index),
        }
    }

    #[cold]
    fn get_sparse(&self, index: u64) -> Result<T> {
        match self.sparse.get(&index) {
            Some(&value) => Ok(value),
            None => invalid(format!("{} {index} is used before it is defined", self.noun)),
        }
    }

    fn define(&mut self, index: u64, value: T) -> Result<()> {
        let next = self.dense.len() as u64;
        let is_new = index >= next && !self.sparse.contains_key(&index);
        require!(is_new, "{} {index} is defined twice", self.noun);
        if index == next {
            self.dense.push(value);
        } else {
            self.sparse.insert(index, value);
        }
        Ok(())
    }
}

pub(super) struct Reader<'a> {
    store: &'a mut Store,
    pub(super) export: Export,
    pub(super) names: Table<Name>,
    levels: Table<Level>,
    pub(super) terms: Table<Stored>,
    pub(super) line: usize,
    bytes: u64,
    has_header: bool,
}

impl<'a> Reader<'a> {
    fn new(store: &'a mut Store) -> Self {
        Self {
            store,
            export: Export::default(),
            names: Table::new("name", vec![Name::ROOT]),
            levels: Table::new("level", vec![Level::ZERO]),
            terms: Table::new("expression", Vec::new()),
            line: 0,
            bytes: 0,
            has_header: false,
        }
    }

    fn finish(&self) -> Result<()> {
        require!(self.has_header, "the file is empty; check that lean4export succeeded");
        Ok(())
    }

    fn lines(&mut self, text: &[u8]) -> Result<()> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text) {
            self.line(&text[start..=end])?;
            start = end + 1;
        }
        Ok(())
    }

    fn line(&mut self, text: &[u8]) -> Result<()> {
        self.line += 1;
        self.bytes += text.len() as u64;
        if self.bytes > MAX_FILE_BYTES || self.line > MAX_LINES {
            return undecided(too_large());
        }
        if text.len() > MAX_LINE_BYTES {
            return undecided(format!("a line passes the limit of {} MiB", MAX_LINE_BYTES >> 20));
        }
        match text.trim_ascii_end() {
            [] => Ok(()),
            text if self.has_header => self.add(Line::parse(text)?),
            text => check_header(text).map(|()| self.has_header = true),
        }
    }

    fn add(&mut self, Line { index, item }: Line) -> Result<()> {
        match (index, item) {
            (Index::Term(index), Item::Mdata { expr }) => {
                self.terms.define(index, self.terms.get(expr)?)
            }
            (Index::Term(index), item) => {
                let shape = self.term(item)?;
                self.store.terms.push(shape);
                self.terms.define(index, Stored(self.store.terms.len() as u32 - 1))
            }
            (Index::Name(index), Item::Str { pre, str }) => self.name(index, pre, Part::Text(str)),
            (Index::Name(index), Item::Num { pre, i }) => self.name(index, pre, Part::Number(i)),
            (Index::Level(index), item) => self.level(index, &item),
            (Index::None, Item::Axiom(entry)) => self.axiom(&entry),
            (Index::None, Item::Def(entry)) => self.definition(&entry),
            (Index::None, Item::Thm(entry)) => self.theorem(&entry),
            (Index::None, Item::Opaque(entry)) => self.opaque(&entry),
            (Index::None, Item::Quot(entry)) => self.quot(&entry),
            (Index::None, Item::Inductive(block)) => self.block(&block),
            (Index::None, Item::Meta(_)) => {
                invalid("a second export starts here; export all the constants in one run")
            }
            _ => misindexed(),
        }
    }

    fn name(&mut self, index: u64, prefix: u64, part: Part) -> Result<()> {
        let name = self.store.names.intern(self.names.get(prefix)?, part);
        self.names.define(index, name)
    }

    fn level(&mut self, index: u64, item: &Item) -> Result<()> {
        let level = self.store.levels.intern(match *item {
            Item::Succ(a) => Form::Succ(self.levels.get(a)?),
            Item::Max(a, b) => Form::Max(self.levels.get(a)?, self.levels.get(b)?),
            Item::Imax(a, b) => Form::IMax(self.levels.get(a)?, self.levels.get(b)?),
            Item::Param(name) => Form::Param(self.names.get(name)?),
            _ => return misindexed(),
        });
        self.store.levels.require_small(level)?;
        self.levels.define(index, level)
    }

    fn term(&mut self, item: Item) -> Result<Shape<Stored>> {
        // No term has so many binders or fields, so the kernel rejects the greatest number too.
        let narrow = |number: u64| u32::try_from(number).unwrap_or(u32::MAX);
        let term = |index| self.terms.get(index);
        let binder = |Binding { name, r#type, body }| -> Result<_> {
            let label = Label(self.names.get(name)?);
            Ok(Binder { label, domain: term(r#type)?, body: term(body)? })
        };
        Ok(match item {
            Item::App { r#fn, arg } => Shape::App(term(r#fn)?, term(arg)?),
            Item::Lam(binding) => Shape::Lambda(binder(binding)?),
            Item::ForallE(binding) => Shape::Pi(binder(binding)?),
            Item::Bvar(index) => Shape::Var(narrow(index)),
            Item::Sort(level) => Shape::Sort(self.levels.get(level)?),
            Item::Const { name, us } => {
                let levels: Result<Vec<_>> = us.iter().map(|&u| self.levels.get(u)).collect();
                Shape::Const(self.names.get(name)?, self.store.levels.intern_list(&levels?))
            }
            Item::LetE { r#type, value, body } => {
                Shape::Let { ty: term(r#type)?, value: term(value)?, body: term(body)? }
            }
            Item::Proj { type_name, idx, r#struct } => {
                let structure = self.names.get(type_name)?;
                Shape::Proj { structure, field: narrow(idx), value: term(r#struct)? }
            }
            Item::NatVal(digits) => {
                Shape::Nat(self.store.numbers.insert_full(number(&digits)?).0 as u32)
            }
            Item::StrVal(text) => Shape::Str(self.store.strings.insert_full(text).0 as u32),
            _ => return misindexed(),
        })
    }
}

fn misindexed<T>() -> Result<T> {
    invalid("malformed export: a name needs `in`, a level `il`, an expression `ie`, and no more")
}

fn number(digits: &str) -> Result<BigUint> {
    if digits.len() > MAX_DIGITS {
        return undecided(format!("a literal has more than {MAX_DIGITS} digits"));
    }
    match digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse()) {
        Some(Ok(number)) => Ok(number),
        _ => invalid("malformed export: `natVal` is not a decimal number"),
    }
}
