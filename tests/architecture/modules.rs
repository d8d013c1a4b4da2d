//! Reading a crate's source into its modules, and finding the circles among them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, ItemMod, ItemUse, UseTree};

/// A path's segments. A module is named by those after `crate`.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    /// What each name that it imports stands for.
    imports: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    /// The names of its own items.
    defined: BTreeSet<String>,
    /// Every path that it spells, in a `use` or elsewhere.
    paths: Vec<Segments>,
}

/// A crate's modules, less those that are only for tests.
#[derive(Default)]
pub(super) struct Modules(BTreeMap<Segments, Module>);

impl Modules {
    pub(super) fn read(root: &Path) -> Self {
        let mut modules = Self::default();
        modules.add(&[], parse(root), root.parent().unwrap());
        modules
    }

    /// Whether any path starts with this name, such as another crate's.
    pub(super) fn mention(&self, name: &str) -> bool {
        self.0.values().flat_map(|module| &module.paths).any(|path| path[0] == name)
    }

    /// The modules that spell a path which ends so.
    pub(super) fn spelling(&self, end: &str) -> impl Iterator<Item = String> {
        let end: Segments = end.split("::").map(String::from).collect();
        let spells = move |module: &Module| module.paths.iter().any(|path| path.ends_with(&end));
        self.0.iter().filter(move |(_, module)| spells(module)).map(|(name, _)| name.join("::"))
    }

    /// Each import that is part of a circle, as `a -> b`, among the modules of any one parent. Each of
    /// them stands for all that it holds, since a module and its own parts are one thing.
    pub(super) fn circles(&self) -> BTreeSet<String> {
        let mut edges = BTreeSet::new();
        for (from, module) in &self.0 {
            for to in module.paths.iter().filter_map(|path| self.resolve(from, path, 0)) {
                if let Some(fork) = from.iter().zip(&to).position(|(from, to)| from != to) {
                    edges.insert((from[..=fork].join("::"), to[..=fork].join("::")));
                }
            }
        }
        let leads = |from: &String, goal: &String| {
            let mut seen = BTreeSet::new();
            let mut pending = vec![from];
            while let Some(here) = pending.pop() {
                let next = edges.iter().filter(|(start, _)| start == here).map(|(_, end)| end);
                pending.extend(next.filter(|end| seen.insert(*end)));
            }
            seen.contains(goal)
        };
        let circular = edges.iter().filter(|(from, to)| leads(to, from));
        circular.map(|(from, to)| format!("{from} -> {to}")).collect()
    }

    /// The module that defines what a path names, through any re-exports.
    fn resolve(&self, from: &[String], path: &[String], hops: usize) -> Option<Segments> {
        let Some((first, rest)) = path.split_first() else { return Some(from.to_vec()) };
        let module = self.0.get(from).filter(|_| hops < 8)?;
        let child = [from, std::slice::from_ref(first)].concat();
        let through =
            |start: &[String], rest| self.resolve(from, &[start, rest].concat(), hops + 1);
        match first.as_str() {
            "crate" => self.resolve(&[], rest, hops),
            "self" => self.resolve(from, rest, hops),
            "super" => self.resolve(from.split_last()?.1, rest, hops),
            _ if self.0.contains_key(&child) && !rest.is_empty() => {
                self.resolve(&child, rest, hops)
            }
            _ if module.defined.contains(first) => Some(from.to_vec()),
            _ if module.imports.contains_key(first) => through(&module.imports[first], rest),
            _ if self.0.contains_key(&child) => Some(child),
            _ => (module.globs.iter().filter(|glob| glob[0] != *first))
                .find_map(|glob| {
                    through(glob, path).filter(|found| self.0[found].defined.contains(&path[0]))
                })
                // Anything else is another crate's, or was made by a macro in this module.
                .or_else(|| Some(from.to_vec())),
        }
    }

    /// Adds a module, whose children's files are in `folder`.
    fn add(&mut self, name: &[String], items: Vec<Item>, folder: &Path) {
        let mut module = Module::default();
        for item in items {
            let tokens = item.to_token_stream();
            match item {
                _ if is_for_tests(&tokens) => {}
                Item::Mod(child) => self.add_child(name, child, folder),
                Item::Use(import) => module.import(Vec::new(), &import.tree),
                _ => {
                    module.defined.extend(defined_name(&item));
                    module.scan(tokens);
                }
            }
        }
        self.0.insert(name.to_vec(), module);
    }

    fn add_child(&mut self, parent: &[String], child: ItemMod, folder: &Path) {
        let own = child.ident.to_string();
        let name = [parent, std::slice::from_ref(&own)].concat();
        if let Some((_, items)) = child.content {
            return self.add(&name, items, &folder.join(own));
        }
        // A module with a file for each target is read as all of them together.
        let attributes: String =
            child.attrs.iter().map(|one| one.to_token_stream().to_string()).collect();
        let named = attributes.split("path = \"").skip(1).filter_map(|rest| rest.split('"').next());
        let mut files: Vec<_> = named.map(|path| folder.join(path)).collect();
        let inner = files.first().map_or(folder.join(&own), |file| file.parent().unwrap().into());
        if files.is_empty() {
            files = vec![folder.join(format!("{own}.rs")), inner.join("mod.rs")];
            files.retain(|file| file.exists());
        }
        assert!(!files.is_empty(), "there is no file for {own} in {folder:?}");
        self.add(&name, files.iter().flat_map(|file| parse(file)).collect(), &inner);
    }
}

impl Module {
    fn import(&mut self, mut path: Segments, tree: &UseTree) {
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(path.clone(), tree));
            }
            UseTree::Glob(_) => {
                self.globs.push(path.clone());
                return self.paths.push(path);
            }
            UseTree::Name(one) => (&one.ident, None),
            UseTree::Rename(one) => (&one.ident, Some(one.rename.to_string())),
        };
        path.extend((last != "self").then(|| last.to_string()));
        self.imports.insert(name.unwrap_or(path[path.len() - 1].clone()), path.clone());
        self.paths.push(path);
    }

    /// Notes the paths among an item's tokens, those in macros and attributes too.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is = |at: usize, mark| matches!(tokens.get(at), Some(TokenTree::Punct(one)) if one.as_char() == mark);
        let mut path = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.scan(group.stream()),
                TokenTree::Ident(word) if word == "use" => {
                    let end = (at..tokens.len()).find(|at| is(*at, ';')).unwrap_or(at);
                    if let Ok(import) =
                        syn::parse2::<ItemUse>(tokens[at..=end].iter().cloned().collect())
                    {
                        self.import(Vec::new(), &import.tree);
                    }
                }
                TokenTree::Ident(word) => {
                    path.push(word.to_string());
                    let goes_on = is(at + 1, ':')
                        && is(at + 2, ':')
                        && matches!(tokens.get(at + 3), Some(TokenTree::Ident(_)));
                    if !goes_on {
                        let whole = std::mem::take(&mut path);
                        // In a macro's definition, a path may go on with `$name`.
                        self.paths.extend(
                            (whole.len() > 1 || is(at + 1, ':') && is(at + 2, ':'))
                                .then_some(whole),
                        );
                    }
                }
                _ => {}
            }
        }
    }
}

fn parse(file: &Path) -> Vec<Item> {
    syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap().items
}

/// Whether an item has `#[cfg(test)]` or `#[cfg(all(test, ...))]`.
fn is_for_tests(item: &TokenStream) -> bool {
    item.clone().into_iter().any(|token| match token {
        TokenTree::Group(attribute) if attribute.delimiter() == Delimiter::Bracket => {
            let text = attribute.stream().to_string().replace(' ', "");
            text == "cfg(test)" || text.starts_with("cfg(all(test,")
        }
        _ => false,
    })
}

fn defined_name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}
