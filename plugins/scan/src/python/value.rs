//! What is known of a value without running the program.

use std::rc::Rc;

/// More alternatives than this, longer names and longer lists are not followed.
const MOST_NAMES: usize = 6;
const LONGEST_NAME: usize = 120;
const MOST_ITEMS: usize = 16;

/// The name of every `pathlib` path.
pub(super) const PATH: &str = "pathlib.Path()";

/// Where data comes from, in order of danger.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// Written in the source, or made harmless.
    #[default]
    Fixed,
    Unknown,
    /// A parameter of the current function.
    Parameter,
    /// The command line or the environment.
    Operator,
    /// A request, a socket or standard input.
    Remote,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Taint {
    pub(super) origin: Origin,
    /// Whether it is so for every caller, and not only for one that passed it in.
    pub(super) always: bool,
    /// Where outside data came in.
    pub(super) line: u32,
}

impl Taint {
    pub(super) const UNKNOWN: Self = Self { origin: Origin::Unknown, always: true, line: 0 };

    pub(super) fn is_outside(self) -> bool {
        self.origin >= Origin::Operator
    }
}

/// A use of data. What makes it safe for one leaves it unsafe for the others.
#[derive(Clone, Copy)]
pub(super) enum Hazard {
    Shell,
    Sql,
    Code,
    Path,
    /// The part of a path that follows a folder.
    Subpath,
}

impl Hazard {
    pub(super) const ALL: &[Self] =
        &[Self::Shell, Self::Sql, Self::Code, Self::Path, Self::Subpath];
    pub(super) const PATHS: &[Self] = &[Self::Path, Self::Subpath];
}

#[derive(Clone, PartialEq)]
pub(super) enum Literal {
    Text(Rc<str>),
    Bool(bool),
    None,
}

/// The default is a constant.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Value {
    taints: [Taint; Hazard::ALL.len()],
    /// What it may be: `os.system`, the result `tarfile.open()`, or this file's own `@helper`.
    pub(super) names: Vec<Rc<str>>,
    pub(super) literal: Option<Literal>,
    /// The elements of a short list or tuple.
    pub(super) items: Option<Rc<[Value]>>,
    /// Whether it may be `False`.
    pub(super) off: bool,
    /// Whether it is text that was put together from parts.
    pub(super) built: bool,
    /// Whether some of its text reads like SQL.
    pub(super) sql: bool,
    /// Whether what is put after it lies in a folder that it names.
    pub(super) folder: bool,
    /// Whether it is a path with no `..` left in it.
    pub(super) resolved: bool,
}

impl Value {
    pub(super) fn from(origin: Origin, line: usize) -> Self {
        let always = origin != Origin::Parameter;
        let mut value = Self::default();
        value.taints.fill(Taint { origin, always, line: line as u32 });
        value.without(&[Hazard::Subpath])
    }

    pub(super) fn unknown() -> Self {
        Self::from(Origin::Unknown, 0)
    }

    pub(super) fn text(text: &str) -> Self {
        let literal = Some(Literal::Text(text.into()));
        let folder = text.split(['%', '{']).next().is_some_and(|start| start.contains(['/', '\\']));
        Self { literal, folder, sql: reads_like_sql(text), ..Self::default() }
    }

    pub(super) fn literal(literal: Literal) -> Self {
        Self { off: literal == Literal::Bool(false), literal: Some(literal), ..Self::default() }
    }

    pub(super) fn list(items: Vec<Self>) -> Self {
        let mut list = Self::mix(&items);
        // Only one level is kept, so that no chain of lists can grow with the file.
        let flat = items.into_iter().map(|item| Self { items: None, ..item });
        list.items = Some(flat.take(MOST_ITEMS).collect());
        list
    }

    pub(super) fn named(mut self, name: &str) -> Self {
        let name = ["builtins.", "__builtin__.", "__builtins__.", "six.moves."]
            .iter()
            .fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
        if self.names.len() < MOST_NAMES && name.len() <= LONGEST_NAME && !self.is(&[name]) {
            self.names.push(name.into());
        }
        self
    }

    /// Takes the names of `other`, each with `suffix` after it.
    pub(super) fn named_after(self, other: &Self, suffix: &str) -> Self {
        other.names.iter().fold(self, |value, name| value.named(&format!("{name}{suffix}")))
    }

    pub(super) fn is(&self, names: &[&str]) -> bool {
        self.names.iter().any(|name| names.contains(&&**name))
    }

    pub(super) fn is_listed(&self, list: &str) -> bool {
        self.names.iter().any(|name| listed(list, name))
    }

    pub(super) fn is_under(&self, prefixes: &[&str]) -> bool {
        self.names.iter().any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    }

    pub(super) fn ends_with(&self, suffixes: &[&str]) -> bool {
        self.names.iter().any(|name| suffixes.iter().any(|suffix| name.ends_with(suffix)))
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        if let Some(Literal::Text(text)) = &self.literal { Some(text) } else { None }
    }

    pub(super) fn taint(&self, hazard: Hazard) -> Taint {
        self.taints[hazard as usize]
    }

    pub(super) fn worst(&self) -> Taint {
        self.taints.into_iter().max().unwrap_or_default()
    }

    pub(super) fn map(mut self, change: impl Fn(Hazard, Taint) -> Taint) -> Self {
        for &hazard in Hazard::ALL {
            self.taints[hazard as usize] = change(hazard, self.taint(hazard));
        }
        self
    }

    pub(super) fn without(mut self, hazards: &[Hazard]) -> Self {
        for &hazard in hazards {
            self.taints[hazard as usize] = Taint::default();
        }
        self
    }

    /// The value as code outside the current call sees it.
    pub(super) fn stored(self) -> Self {
        self.map(|_, taint| match taint.origin {
            Origin::Fixed => taint,
            Origin::Parameter => Taint::UNKNOWN,
            _ => Taint { always: true, ..taint },
        })
    }

    /// Something that is computed from all of these.
    pub(super) fn mix<'a>(values: impl IntoIterator<Item = &'a Self>) -> Self {
        values.into_iter().fold(Self::default(), |mixed, value| Self {
            built: mixed.built || value.built,
            sql: mixed.sql || value.sql,
            folder: mixed.folder || value.folder,
            ..mixed.map(|hazard, taint| taint.max(value.taint(hazard)))
        })
    }

    /// Something that is computed from this, such as one of its elements.
    pub(super) fn derived(&self) -> Self {
        Self::mix([self])
    }

    /// Text, or a path, that is made of `first` and then `rest`.
    pub(super) fn concatenate(first: &Self, rest: &Self) -> Self {
        let mut whole = Self { built: true, ..Self::mix([first, rest]) };
        let tail = rest.taint(Hazard::Path);
        if first.folder && (tail.is_outside() || first.taint(Hazard::Path).origin == Origin::Fixed)
        {
            let subpath = &mut whole.taints[Hazard::Subpath as usize];
            *subpath = tail.max(*subpath);
        }
        whole
    }

    /// The path of `rest` in the folder `first`.
    pub(super) fn join(first: &Self, rest: &Self) -> Self {
        Self::concatenate(&Self { folder: true, ..first.derived() }, rest)
    }

    /// What an unknown function makes of this. It may be anything, so only SQL is still text.
    pub(super) fn processed(self) -> Self {
        Self { built: self.built && self.sql, folder: false, ..self }
    }

    /// Either this or `other`.
    pub(super) fn or(&self, other: &Self) -> Self {
        let items = match (&self.items, &other.items) {
            (Some(ours), Some(theirs)) if ours.len() == theirs.len() => {
                Some(ours.iter().zip(theirs.iter()).map(|(a, b)| a.or(b)).collect())
            }
            _ => None,
        };
        let either = Self {
            names: self.names.clone(),
            literal: self.literal.clone().filter(|_| self.literal == other.literal),
            items,
            off: self.off || other.off,
            resolved: self.resolved && other.resolved,
            ..Self::mix([self, other])
        };
        other.names.iter().fold(either, |value, name| value.named(name))
    }
}

/// Whether a word is in a list that spaces separate.
pub(super) fn listed(list: &str, word: &str) -> bool {
    !word.is_empty() && list.contains(word) && list.split(' ').any(|one| one == word)
}

fn reads_like_sql(text: &str) -> bool {
    const VERBS: &[&str] =
        &["alter", "create", "delete", "drop", "insert", "pragma", "select", "truncate", "update"];
    let mut words = text.split([' ', '\n', '\t', '(']).filter(|word| !word.is_empty());
    let has_verb = |first: &str| VERBS.iter().any(|verb| first.eq_ignore_ascii_case(verb));
    text.contains([' ', '\n']) && words.next().is_some_and(has_verb)
        || words.any(|word| matches!(word, "SELECT" | "WHERE"))
}
