//! Reading a toolbox file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use fumehood_record::units::{Count, Time};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::{NeedsApproval, Table, Toolbox, WorkspaceAccess};
use crate::budget::Allowance;
use crate::files::hiding::Hiding;
use crate::signing::PublicKey;
use crate::spec::{Amount, BadValue, CallSpec, Several, TomlFile, Value, amount, each};
use crate::{Error, Guest, Lock, Result, Variables, small_file};

const MAX_TABLES: usize = 1000;
const HINT: &str = "`fumehood help serve` lists the keys of a toolbox file";

/// The keys of a tool's table that are no part of a call.
const OWN_KEYS: &str = "guest trust workspace approval description success-codes listed";
/// The keys that it shares with any call.
const CALL_KEYS: &str = "mount overlay scratch exclude include env allow-http secret allow-tool \
    fuel memory timeout stack max-output max-scratch max-read";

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
        Self::open_with(path, &Variables::of_process())
    }

    /// As [`open`](Self::open), with the secrets and the installed guests of these variables.
    pub fn open_with(path: &Path, variables: &Variables) -> Result<Self> {
        let text = small_file::read(path).map_err(|why| {
            let message = format!("cannot read the toolbox {}: {why}", path.display());
            Error::call(message, "name a TOML file of at most 1MiB, saved as UTF-8")
        })?;
        let lock = Lock::beside(path)?;
        let open = |name: &str, trusted: &[PublicKey]| {
            lock.guest_by(name, trusted, variables, &|place| Guest::open_with(place, variables))
        };
        let file = TomlFile { path, text: &text, hint: HINT };
        let reader = Reader { file, variables, open: &open, of_task: false };
        let document = file.document()?;
        let File { budget, workspace, .. } = file.read(&document)?;
        let in_table = |name| {
            let table = document.get_ref().get(name).unwrap_or(&document);
            move |bad| file.bad_value(table, bad)
        };
        let globs = CallSpec {
            exclude: workspace.exclude,
            include: workspace.include,
            ..CallSpec::default()
        };
        let globs = globs.grants(None, variables).map_err(in_table("workspace"))?;
        Ok(Self {
            allowance: budget.allowance().map_err(in_table("budget"))?,
            folder: workspace.folder.map(|folder| file.folder().join(folder)),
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
    pub fn within(
        path: &Path,
        text: &str,
        variables: &Variables,
        open: Opener<'_>,
    ) -> Result<Self> {
        let file = TomlFile { path, text, hint: HINT };
        Reader { file, variables, open, of_task: true }.tools(&file.document()?)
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
    file: TomlFile<'a>,
    variables: &'a Variables,
    open: Opener<'a>,
    /// Whether the file is a task's, whose mounts keep the credentials that it plants.
    of_task: bool,
}

impl Reader<'_> {
    fn tools(&self, document: &Value<'_>) -> Result<Toolbox> {
        let file: Tools = self.file.read(document)?;
        if let Some(extra) = file.tools.keys().nth(MAX_TABLES) {
            let why = format!("there are more tables of tools than the limit of {MAX_TABLES}");
            return Err(self.file.at(extra.span().start, why, Some("split the toolbox")));
        }
        let (mut toolbox, mut guests) = (Toolbox::default(), Guests::default());
        for (name, own) in &file.tools {
            let value =
                document.get_ref().get("tools").and_then(|all| all.get_ref().get(name.get_ref()));
            let value = value.unwrap_or(document);
            let spec = self.file.spec(value, CALL_KEYS, OWN_KEYS)?;
            let located = |bad| self.file.bad_value(value, bad);
            let grants = self.file.grants(value, &spec, self.variables)?;
            let grants = if self.of_task { grants.planted() } else { grants };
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
            return Err(self.file.at(span.start, why, Some(hint)));
        }
        if let Some(codes) = &own.success_codes {
            if codes.get_ref().is_empty() {
                let hint = "list the exit statuses that are no failure, such as [0, 1]";
                return Err(self.file.at(codes.span().start, "no call could succeed", Some(hint)));
            }
            table.success_codes.clone_from(codes.get_ref());
        }
        table.is_listed = own.listed.as_ref().is_none_or(|listed| *listed.get_ref());
        Ok(table)
    }

    fn guest(
        &self,
        name: &Spanned<String>,
        trust: &[Spanned<String>],
        guests: &mut Guests,
    ) -> Result<Guest> {
        let at = |text: &Spanned<String>, error: Error| {
            self.file.at(text.span().start, &error, error.hint().as_deref())
        };
        let key = |key: &Spanned<String>| {
            PublicKey::open(key.get_ref(), self.file.folder()).map_err(|error| at(key, error))
        };
        let trusted = trust.iter().map(key).collect::<Result<Vec<_>>>()?;
        guests.open(name.get_ref(), &trusted, self.open).map_err(|error| at(name, error))
    }
}
