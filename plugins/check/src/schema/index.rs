//! Finds every schema that can be reached, checks its form, and resolves its references and patterns.

use std::collections::BTreeMap;

use fluent_uri::{Uri, UriRef};
use fumehood_sdk::{Context, Result, anyhow, bail, ensure};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use regress::Regex;
use typed_arena::Arena;

use super::keywords::{Dialect, Draft};
use crate::data::{Data, Json, file, strict};
use crate::fault::{Fault, quoted};

const MAX_DOCUMENTS: usize = 1000;
/// What people write in references, though a URI may not hold it.
const UNSAFE: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// A schema is known by its address.
fn key(schema: &Json) -> usize {
    std::ptr::from_ref(schema).addr()
}

/// A schema with a URI of its own.
pub(super) struct Resource<'a> {
    uri: String,
    pub(super) root: &'a Json,
    pub(super) dialect: Dialect,
    anchors: BTreeMap<&'a str, &'a Json>,
    /// `$recursiveAnchor` is here under the empty name.
    pub(super) dynamic: BTreeMap<&'a str, &'a Json>,
}

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Schema(&'a Json),
    Standard(Dialect),
}

pub(super) struct Index<'a> {
    pub(super) resources: Vec<Resource<'a>>,
    pub(super) patterns: BTreeMap<&'a str, Regex>,
    by_uri: BTreeMap<String, usize>,
    /// The resource that each schema is in.
    homes: BTreeMap<usize, usize>,
    /// By the address of the reference's string.
    targets: BTreeMap<usize, Target<'a>>,
    unresolved: Vec<(usize, &'a Json)>,
    library: Library<'a>,
}

/// Where other documents come from.
pub(super) struct Library<'a> {
    pub(super) given: &'a [(String, Json)],
    pub(super) folders: &'a BTreeMap<String, String>,
    /// The URI that `schema_file` has, if there is one, and its folder.
    pub(super) home: Option<(&'a str, &'a str)>,
    pub(super) loaded: &'a Arena<Json>,
}

impl<'a> Library<'a> {
    fn load(&self, uri: &str) -> Result<Option<&'a Json>> {
        let named = |name: &str| {
            resolve(super::UNNAMED, name).is_ok_and(|name| name.trim_end_matches('#') == uri)
        };
        let mut given = self.given.iter();
        if let Some((_, schema)) = given.find(|(name, _)| named(name)) {
            return Ok(Some(schema));
        }
        let folders =
            self.folders.iter().rev().map(|(prefix, folder)| (prefix.as_str(), folder.as_str()));
        let mut places = folders.chain(self.home);
        let Some((folder, rest)) =
            places.find_map(|(prefix, folder)| Some((folder, uri.strip_prefix(prefix)?)))
        else {
            return Ok(None);
        };
        ensure!(
            self.loaded.len() < MAX_DOCUMENTS,
            "the schema is over the limit of {MAX_DOCUMENTS} files"
        );
        let rest = percent_decode_str(rest.trim_start_matches('/')).decode_utf8_lossy();
        let path = format!("{}/{rest}", folder.trim_end_matches('/'));
        let schema = file::data(&path, strict).map_err(|fault| fault.of_task(&path))?;
        Ok(Some(self.loaded.alloc(schema)))
    }
}

/// A reference made absolute. Its fragment is kept as it was written.
pub(super) fn resolve(base: &str, reference: &str) -> Result<String> {
    let (address, fragment) = reference.split_at(reference.find('#').unwrap_or(reference.len()));
    if address.is_empty() {
        return Ok(format!("{base}{fragment}"));
    }
    let address = utf8_percent_encode(address, UNSAFE).to_string();
    let absolute =
        || UriRef::parse(address.as_str()).ok()?.resolve_against(&Uri::parse(base).ok()?).ok();
    let absolute =
        absolute().with_context(|| format!("{} is not a URI under {base}", quoted(reference)))?;
    Ok(format!("{}{fragment}", absolute.normalize()))
}

impl<'a> Index<'a> {
    pub(super) fn new(schema: &'a Json, uri: &str, library: Library<'a>) -> Result<Self> {
        let mut index = Self {
            resources: Vec::new(),
            patterns: BTreeMap::new(),
            by_uri: BTreeMap::new(),
            homes: BTreeMap::new(),
            targets: BTreeMap::new(),
            unresolved: Vec::new(),
            library,
        };
        index.document(schema, uri, Dialect::LATEST)?;
        // A URI may be defined inside a document that another reference has yet to load.
        let mut waiting = Vec::new();
        while let Some((home, reference)) = index.unresolved.pop() {
            match index.follow(home, reference)? {
                Some(target) => drop(index.targets.insert(key(reference), target)),
                None => waiting.push((home, reference)),
            }
            if index.unresolved.is_empty() {
                let known =
                    |&mut (home, reference): &mut (usize, &Json)| index.is_known(home, reference);
                index.unresolved = waiting.extract_if(.., known).collect();
            }
        }
        match waiting.first() {
            None => Ok(index),
            Some((_, reference)) => bail!(
                "the reference {} is to another document, and nothing is fetched; give it in `resources` or `resource_folders`",
                reference.shown()
            ),
        }
    }

    pub(super) fn home(&self, schema: &Json) -> usize {
        self.homes[&key(schema)]
    }

    pub(super) fn target(&self, reference: &Json) -> Target<'a> {
        self.targets[&key(reference)]
    }

    fn is_known(&self, home: usize, reference: &Json) -> bool {
        let uri = resolve(&self.resources[home].uri, reference.text().unwrap_or_default());
        uri.is_ok_and(|uri| self.by_uri.contains_key(uri.split('#').next().unwrap_or_default()))
    }

    fn dialect(&self, schema: &Json, inherited: Dialect) -> Result<Dialect> {
        let Some(uri) = schema.get("$schema").and_then(Json::text) else { return Ok(inherited) };
        if let Some(dialect) = Dialect::standard(uri) {
            return Ok(dialect);
        }
        let meta = self.library.load(uri.trim_end_matches('#'))?.with_context(|| {
            format!("`$schema` is {}, which is not a known draft; nothing is fetched, so give it in `resources`", quoted(uri))
        })?;
        match meta.get("$vocabulary").and_then(Json::members) {
            Some(listed) => Dialect::declared(listed)
                .map_err(|uri| anyhow!("the vocabulary {} is not supported", quoted(uri))),
            None => Ok(meta
                .get("$schema")
                .and_then(Json::text)
                .and_then(Dialect::standard)
                .unwrap_or(inherited)),
        }
    }

    fn open(&mut self, uri: String, root: &'a Json, dialect: Dialect) -> Result<usize> {
        let home = self.resources.len();
        if let Some(other) = self.by_uri.insert(uri.clone(), home) {
            ensure!(
                self.resources[other].root.order(root).is_eq(),
                "two schemas have the id {}",
                quoted(&uri)
            );
        }
        self.resources.push(Resource {
            uri,
            root,
            dialect,
            anchors: BTreeMap::new(),
            dynamic: BTreeMap::new(),
        });
        Ok(home)
    }

    fn document(&mut self, root: &'a Json, uri: &str, inherited: Dialect) -> Result<()> {
        let home = self.open(uri.to_owned(), root, self.dialect(root, inherited)?)?;
        self.walk(root, home)?;
        self.by_uri.insert(uri.to_owned(), self.home(root));
        Ok(())
    }

    fn walk(&mut self, schema: &'a Json, mut home: usize) -> Result<()> {
        let mut dialect = self.resources[home].dialect;
        let id = schema
            .get(if dialect.draft == Draft::Four { "id" } else { "$id" })
            .and_then(Json::text);
        if let Some(id) =
            id.filter(|_| dialect.draft >= Draft::Y2019 || schema.get("$ref").is_none())
        {
            let (address, anchor) = id.split_once('#').unwrap_or((id, ""));
            if !address.is_empty() {
                dialect = self.dialect(schema, dialect)?;
                home = self.open(resolve(&self.resources[home].uri, address)?, schema, dialect)?;
            }
            self.resources[home].anchors.insert(anchor, schema);
        }
        dialect
            .check(schema)
            .map_err(|(line, message)| Fault::new(line, message).of_task("malformed schema"))?;
        self.homes.insert(key(schema), home);
        for (keyword, value) in schema.members().unwrap_or_default() {
            let (resource, text) = (&mut self.resources[home], value.text().unwrap_or_default());
            match keyword.as_str() {
                _ if dialect.form(keyword).is_none() => {}
                "$anchor" => drop(resource.anchors.insert(text, schema)),
                "$dynamicAnchor" => {
                    resource.anchors.insert(text, schema);
                    resource.dynamic.insert(text, schema);
                }
                "$recursiveAnchor" if matches!(value.data, Data::Bool(true)) => {
                    resource.dynamic.insert("", resource.root);
                }
                "$ref" | "$dynamicRef" | "$recursiveRef" => self.unresolved.push((home, value)),
                "pattern" => self.compile(text)?,
                "patternProperties" => {
                    value
                        .members()
                        .unwrap_or_default()
                        .iter()
                        .try_for_each(|(pattern, _)| self.compile(pattern))?;
                }
                _ => {}
            }
        }
        dialect.subschemas(schema).try_for_each(|(_, inner)| self.walk(inner, home))
    }

    fn compile(&mut self, pattern: &'a str) -> Result<()> {
        if !self.patterns.contains_key(pattern) {
            // Unicode mode refuses needless escapes, such as `\_`, which many schemas have.
            let needless = || !pattern.contains("\\p{") && !pattern.contains("\\P{");
            let regex = Regex::with_flags(pattern, "u")
                .or_else(|error| if needless() { Regex::new(pattern) } else { Err(error) });
            let regex = regex.map_err(|error| {
                anyhow!("the pattern {} is malformed: {error}", quoted(pattern))
            })?;
            self.patterns.insert(pattern, regex);
        }
        Ok(())
    }

    /// What a reference leads to, or `None` if no document is known for it.
    fn follow(&mut self, home: usize, reference: &'a Json) -> Result<Option<Target<'a>>> {
        let absolute = resolve(&self.resources[home].uri, reference.text().unwrap_or_default())?;
        let (uri, fragment) = absolute.split_once('#').unwrap_or((&absolute, ""));
        if !self.by_uri.contains_key(uri) {
            if let Some(dialect) = Dialect::standard(&absolute) {
                return Ok(Some(Target::Standard(dialect)));
            }
            let Some(document) = self.library.load(uri)? else { return Ok(None) };
            self.document(document, uri, self.resources[home].dialect)?;
        }
        let mut home = self.by_uri[uri];
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let target = match fragment.is_empty() || fragment.starts_with('/') {
            true => {
                fragment.split('/').skip(1).try_fold(self.resources[home].root, |value, token| {
                    home = self.homes.get(&key(value)).copied().unwrap_or(home);
                    value.step(token)
                })
            }
            false => self.resources[home].anchors.get(&*fragment).copied(),
        };
        let target =
            target.with_context(|| format!("the reference {} leads nowhere", reference.shown()))?;
        // It may be under a keyword that is not known to hold schemas.
        if !self.homes.contains_key(&key(target)) {
            self.walk(target, home)?;
        }
        Ok(Some(Target::Schema(target)))
    }
}
