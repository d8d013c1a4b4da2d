//! Reading a toolbox file.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use fumehood_record::text::line_and_column;
use fumehood_record::units::{Count, Time};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{NeedsApproval, Table, Toolbox, WorkspaceAccess};
use crate::budget::Allowance;
use crate::files::hiding::Hiding;
use crate::signing::PublicKey;
use crate::spec::{Amount, BadValue, CallSpec, Several, amount, each};
use crate::{Error, Guest, Lock, Mount, Result, small_file};

const MAX_TABLES: usize = 1000;
const HINT: &str = "`fumehood help serve` lists the keys of a toolbox file";

/// The keys of a tool's table that are no part of a call.
const OWN_KEYS: [&str; 7] =
    ["guest", "trust", "workspace", "approval", "description", "success-codes", "listed"];
/// The keys that it shares with any call.
const CALL_KEYS: &str = "mount overlay scratch exclude include env allow-http secret allow-tool \
    fuel memory timeout stack max-output max-scratch max-read";

/// A value of the file, with its place.
type Value<'t> = Spanned<DeValue<'t>>;
/// Finds a guest by the name that the file gives it, and the keys of which one must have signed it.
type Opener<'a> = &'a dyn Fn(&str, &[PublicKey]) -> Result<Guest>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(rename = "trust")]
    _trust: IgnoredAny,
    #[serde(rename = "tools")]
    _tools: IgnoredAny,
    budget: BudgetTable,
    workspace: WorkspaceTable,
}

/// The part of a file that a task's has too.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tools {
    trust: Vec<Spanned<String>>,
    tools: BTreeMap<Spanned<String>, OwnKeys>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BudgetTable {
    calls: Option<Amount>,
    fuel: Option<Amount>,
    time: Option<Amount>,
    per: Option<Amount>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct WorkspaceTable {
    folder: Option<String>,
    name: Option<String>,
    exclude: Several,
    include: Several,
    show_ignored: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct OwnKeys {
    guest: Option<Spanned<String>>,
    trust: Option<Vec<Spanned<String>>>,
    workspace: Option<WorkspaceAccess>,
    approval: Option<NeedsApproval>,
    description: Option<String>,
    success_codes: Option<Spanned<Vec<u8>>>,
    listed: Option<Spanned<bool>>,
}

impl Toolbox {
    /// Reads a toolbox file. Paths in it are relative to its folder, and its [`Lock`] applies.
    pub fn open(path: &Path) -> Result<Self> {
        let text = small_file::read(path).map_err(|why| {
            let message = format!("cannot read the toolbox {}: {why}", path.display());
            Error::call(message, "name a TOML file of at most 1MiB, saved as UTF-8")
        })?;
        let lock = Lock::beside(path)?;
        let open = |name: &str, trusted: &[PublicKey]| lock.guest(name, trusted);
        let reader = Reader { path, text: &text, open: &open, of_task: false };
        let document = reader.document()?;
        let File { budget, workspace, .. } = reader.parse(&document)?;
        let in_table = |name| {
            let (reader, document) = (&reader, &document);
            move |bad| reader.bad_value(document.get_ref().get(name).unwrap_or(document), bad)
        };
        let globs = CallSpec {
            exclude: workspace.exclude,
            include: workspace.include,
            ..CallSpec::default()
        };
        let globs = globs.grants(None).map_err(in_table("workspace"))?;
        Ok(Self {
            allowance: budget.allowance().map_err(in_table("budget"))?,
            folder: workspace.folder.map(|folder| reader.folder().join(folder)),
            name: workspace.name,
            hiding: Hiding {
                exclude: globs.exclude,
                include: Vec::new(),
                toolbox_include: globs.include,
                show_ignored: workspace.show_ignored,
            },
            ..reader.tools(&document)?
        })
    }

    /// Reads only `trust` and the `[tools]` of a TOML file's text, and gets their guests from `open`.
    #[doc(hidden)]
    pub fn within(path: &Path, text: &str, open: Opener<'_>) -> Result<Self> {
        let reader = Reader { path, text, open, of_task: true };
        reader.tools(&reader.document()?)
    }
}

impl BudgetTable {
    fn allowance(&self) -> Result<Allowance, BadValue> {
        let calls = amount("calls", &self.calls)?.map(|Count(calls)| calls);
        if calls > Some(Toolbox::MAX_CALLS) {
            let error =
                Error::call(format!("the most calls allowed are {}", Toolbox::MAX_CALLS), HINT);
            return Err(BadValue { key: "calls", index: 0, error });
        }
        let Allowance { mut most, period_us } = Allowance::default();
        most.calls = calls.unwrap_or(most.calls);
        most.fuel = amount("fuel", &self.fuel)?.map_or(most.fuel, |Count(fuel)| fuel);
        most.time_us = amount("time", &self.time)?.map_or(most.time_us, Time::micros);
        Ok(Allowance { most, period_us: amount("per", &self.per)?.map(Time::micros).or(period_us) })
    }
}

/// The guests that a file's tables have named so far. Tables of one guest share its bytes.
#[derive(Default)]
struct Guests {
    opened: Vec<OpenedGuest>,
}

struct OpenedGuest {
    name: String,
    trusted: Vec<PublicKey>,
    guest: Guest,
}

impl Guests {
    fn open(&mut self, name: &str, trusted: &[PublicKey], open: Opener<'_>) -> Result<Guest> {
        let is_it = |known: &&OpenedGuest| known.name == name && known.trusted == trusted;
        if let Some(known) = self.opened.iter().find(is_it) {
            return Ok(known.guest.clone());
        }
        let mut guest = open(name, trusted)?;
        let mut known = self.opened.iter().map(|known| &known.guest);
        if let Some(twin) = known.find(|known| known.reference() == guest.reference()) {
            guest.blob = twin.blob.clone();
        }
        let (name, trusted) = (name.to_owned(), trusted.to_vec());
        self.opened.push(OpenedGuest { name, trusted, guest: guest.clone() });
        Ok(guest)
    }
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    open: Opener<'a>,
    /// Whether the file is a task's, whose mounts keep the credentials that it plants.
    of_task: bool,
}

impl<'a> Reader<'a> {
    /// An error at a byte of the file.
    fn at(&self, offset: usize, why: impl Display, hint: Option<String>) -> Error {
        let (line, column) = line_and_column(self.text, offset);
        let message = format!("{}:{line}:{column}: {why}", self.path.display());
        Error::call(message, hint.unwrap_or(HINT.to_owned()))
    }

    fn syntax(&self, error: &toml::de::Error) -> Error {
        self.at(error.span().map_or(0, |span| span.start), error.message(), None)
    }

    /// An error at the value of a table that is at fault.
    fn bad_value(&self, table: &Value<'_>, BadValue { key, index, error }: BadValue) -> Error {
        let value = table.get_ref().get(key).unwrap_or(table);
        let item = value.get_ref().get(index).unwrap_or(value);
        self.at(item.span().start, &error, error.hint())
    }

    fn document(&self) -> Result<Value<'a>> {
        let table = DeTable::parse(self.text).map_err(|error| self.syntax(&error))?;
        Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
    }

    fn parse<T: DeserializeOwned>(&self, value: &Value<'_>) -> Result<T> {
        T::deserialize(value.clone().into_deserializer()).map_err(|error| self.syntax(&error))
    }

    /// What paths are relative to.
    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn tools(&self, document: &Value<'_>) -> Result<Toolbox> {
        let file: Tools = self.parse(document)?;
        if let Some(extra) = file.tools.keys().nth(MAX_TABLES) {
            let why = format!("there are more tables of tools than the limit of {MAX_TABLES}");
            return Err(self.at(extra.span().start, why, Some("split the toolbox".to_owned())));
        }
        let (mut toolbox, mut guests) = (Toolbox::default(), Guests::default());
        for (name, own) in &file.tools {
            let value =
                document.get_ref().get("tools").and_then(|all| all.get_ref().get(name.get_ref()));
            let value = value.unwrap_or(document);
            let spec = self.spec(value)?;
            let located = |bad| self.bad_value(value, bad);
            let mut grants = spec.grants(Some(self.folder())).map_err(located)?;
            if self.of_task {
                grants.mounts = grants.mounts.into_iter().map(Mount::planted).collect();
            }
            let other_table = |other: &String| match file.tools.contains_key(other.as_str()) {
                true => Ok(other.clone()),
                false => {
                    let hint = "allow-tool names other tables of this file";
                    Err(Error::call(format!("there is no [tools.{other}]"), hint))
                }
            };
            let trust = own.trust.as_ref().unwrap_or(&file.trust);
            let guest = self.guest(own.guest.as_ref().unwrap_or(name), trust, &mut guests)?;
            let table = Table {
                grants,
                tools: each("allow-tool", &spec.allow_tool.0, other_table).map_err(located)?,
                ..self.table(guest, own)?
            };
            toolbox.tables.insert(name.get_ref().clone(), Arc::new(table));
        }
        Ok(toolbox)
    }

    /// A table with no grants yet.
    fn table(&self, guest: Guest, own: &OwnKeys) -> Result<Table> {
        let mut table = Table::new(guest);
        table.workspace = own.workspace;
        table.approval = own.approval.clone().unwrap_or(table.approval);
        table.description.clone_from(&own.description);
        let codes = own.success_codes.as_ref().map(Spanned::span);
        if let Some(span) = codes.or(own.listed.as_ref().map(Spanned::span))
            && self.of_task
        {
            let hint = "leave it out, so that every kind of agent meets the same tools";
            let why = "only a served toolbox has `success-codes` and `listed`";
            return Err(self.at(span.start, why, Some(hint.to_owned())));
        }
        if let Some(codes) = &own.success_codes {
            if codes.get_ref().is_empty() {
                let hint = "list the exit statuses that are no failure, such as [0, 1]".to_owned();
                return Err(self.at(codes.span().start, "no call could succeed", Some(hint)));
            }
            table.success_codes.clone_from(codes.get_ref());
        }
        table.is_listed = own.listed.as_ref().is_none_or(|listed| *listed.get_ref());
        Ok(table)
    }

    /// The grants and limits of a tool's table.
    fn spec(&self, value: &Value<'_>) -> Result<CallSpec> {
        let mut shared = DeTable::new();
        for (key, item) in value.get_ref().as_table().into_iter().flatten() {
            if CALL_KEYS.split_whitespace().any(|known| known == key.get_ref()) {
                shared.insert(key.clone(), item.clone());
            } else if !OWN_KEYS.contains(&key.get_ref().as_ref()) {
                let known: Vec<_> =
                    OWN_KEYS.into_iter().chain(CALL_KEYS.split_whitespace()).collect();
                let why =
                    format!("unknown field `{key}`, expected one of `{}`", known.join("`, `"));
                return Err(self.at(key.span().start, why, None));
            }
        }
        self.parse(&Spanned::new(value.span(), DeValue::Table(shared)))
    }

    fn guest(
        &self,
        name: &Spanned<String>,
        trust: &[Spanned<String>],
        guests: &mut Guests,
    ) -> Result<Guest> {
        let at =
            |text: &Spanned<String>, error: Error| self.at(text.span().start, &error, error.hint());
        let key = |key: &Spanned<String>| {
            PublicKey::open(key.get_ref(), self.folder()).map_err(|error| at(key, error))
        };
        let trusted = trust.iter().map(key).collect::<Result<Vec<_>>>()?;
        guests.open(name.get_ref(), &trusted, self.open).map_err(|error| at(name, error))
    }
}
