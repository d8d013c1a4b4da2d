//! A source file, and what it includes.

use std::collections::HashSet;

use fumehood_sdk::fs;

use crate::tokens::{Kind, tokens};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// How many of the user's headers are looked into. It bounds a cycle of ever longer paths.
const MAX_HEADERS: usize = 1000;

pub(crate) struct Source {
    /// Its path, or `-` for stdin.
    pub(crate) path: String,
    /// Its language, as `-x` names it.
    pub(crate) language: String,
    pub(crate) text: Vec<u8>,
}

/// What a C++ source starts by including.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Opening {
    Other,
    /// A header of the C++ library, which is slow to read.
    Library,
    /// `bits/stdc++.h`.
    WholeLibrary,
}

impl Source {
    pub(crate) fn new(path: &str, language: &str, mut text: Vec<u8>) -> Self {
        if text.starts_with(BYTE_ORDER_MARK) {
            text.drain(..BYTE_ORDER_MARK.len());
        }
        Self { path: path.to_owned(), language: language.to_owned(), text }
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> &str {
        if self.path == "-" { "<stdin>" } else { &self.path }
    }

    pub(crate) fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or(".", |(folder, _)| folder)
    }

    /// The line that a byte is on, counted from 1.
    pub(crate) fn line_of(&self, offset: usize) -> usize {
        1 + self.text[..offset].iter().filter(|byte| **byte == b'\n').count()
    }

    /// What it includes before any code, condition, or macro that could configure the library.
    pub(crate) fn opening(&self) -> Opening {
        let mut opening = Opening::Other;
        for line in tokens(&self.text).split(|token| token.kind == Kind::EndOfDirective) {
            let words: Vec<&[u8]> = line.iter().take(3).map(|token| token.text).collect();
            match words[..] {
                [b"#", b"include", b"<bits/stdc++.h>" | b"\"bits/stdc++.h\""] => {
                    return Opening::WholeLibrary;
                }
                // The C library's headers are quick to read, and start with `c` or end in `.h`.
                [b"#", b"include", [b'<', b'c', ..] | [b'<', .., b'.', b'h', b'>']] => {}
                [b"#", b"include", [b'<', ..]] => opening = Opening::Library,
                [b"#", b"pragma", b"GCC" | b"comment" | b"once"] => {}
                [b"#", b"define", name] if !name.starts_with(b"_LIBCPP") => {}
                _ => break,
            }
        }
        opening
    }

    /// The user's own headers that it includes, directly or not. `folders` are those of `-I`.
    pub(crate) fn own_headers(&self, folders: &[&str]) -> Vec<Self> {
        let mut found = self.included(folders, &mut HashSet::new());
        let mut seen = found.iter().map(|header| header.path.clone()).collect();
        let mut next = 0;
        while next < found.len().min(MAX_HEADERS) {
            found.extend(found[next].included(folders, &mut seen));
            next += 1;
        }
        found
    }

    fn included(&self, folders: &[&str], seen: &mut HashSet<String>) -> Vec<Self> {
        let mut found = Vec::new();
        for header in tokens(&self.text).iter().filter(|token| token.kind == Kind::Header) {
            let written = String::from_utf8_lossy(header.text);
            let name = written.trim_matches(['"', '<', '>']);
            let beside = written.starts_with('"').then(|| self.folder());
            let mut paths =
                beside.iter().chain(folders).map(|folder| match name.starts_with('/') {
                    true => name.to_owned(),
                    false => format!("{folder}/{name}"),
                });
            let path = paths.find(|path| fs::metadata(path).is_ok());
            if let Some(path) = path.filter(|path| seen.insert(path.clone())) {
                found.extend(fs::read(&path).map(|text| Self::new(&path, &self.language, text)));
            }
        }
        found
    }
}
