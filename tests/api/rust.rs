//! Lists what a crate's documentation shows, from its source.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use syn::{Attribute, Fields, ImplItem, Item, TraitItem, UseTree, Visibility, parse_quote};

use crate::common::{checkout, files_in};

/// The items of each source file, by its module's path.
type Modules = Vec<(PathBuf, Vec<Item>)>;

fn read(source: &Path) -> Modules {
    let module = |(path, bytes): (PathBuf, Vec<u8>)| {
        let path = path.strip_prefix(source).unwrap_or(&path).with_extension("");
        let path = path.iter().filter(|part| *part != "mod" && *part != "lib").collect();
        (path, syn::parse_file(str::from_utf8(&bytes).unwrap()).unwrap().items)
    };
    let is_rust = |(path, _): &(PathBuf, _)| path.extension().is_some_and(|kind| kind == "rs");
    files_in(source).into_iter().filter(is_rust).map(module).collect()
}

/// What an item exports from another crate of the host, with its methods, as a module of that name.
fn exported_from_elsewhere(item: &Item) -> Option<(PathBuf, Vec<Item>)> {
    let Item::Use(export) = item else { return None };
    let UseTree::Path(from) = &export.tree else { return None };
    let other = from.ident.to_string();
    let folder =
        other.strip_prefix("fumehood_").filter(|_| is_shown(&export.vis, &export.attrs))?;
    let names = leaves(&from.tree);
    let is_named = |item: &Item| match item {
        Item::Impl(block) => implemented(block).is_some_and(|name| names.contains(&name)),
        _ => name_of(item).is_some_and(|(name, public)| public && names.contains(&name)),
    };
    let modules = read(&checkout(&format!("host/{folder}/src")));
    Some((
        other.into(),
        modules.into_iter().flat_map(|(_, items)| items).filter(is_named).collect(),
    ))
}

/// The name of the type that a block is for.
fn implemented(block: &syn::ItemImpl) -> Option<String> {
    let syn::Type::Path(own) = &*block.self_ty else { return None };
    own.path.segments.last().map(|last| last.ident.to_string())
}

/// A line for each item and each method, and the names of the types that are `pub` but hidden.
pub(super) fn listing(source: &Path) -> (BTreeSet<String>, BTreeSet<String>) {
    let mut modules = read(source);
    let root =
        modules.iter().filter(|(path, _)| path == Path::new("")).flat_map(|(_, items)| items);
    modules.extend(Vec::from_iter(root.filter_map(exported_from_elsewhere)));
    let (mut lines, mut shown) = (BTreeSet::new(), BTreeSet::new());
    walk(&modules, Path::new(""), &mut lines, &mut shown);

    let mut hidden = BTreeSet::new();
    for (_, items) in &modules {
        let names = |public| {
            items.iter().filter_map(name_of).filter(move |own| own.1 == public).map(|own| own.0)
        };
        let private = BTreeSet::from_iter(names(false));
        hidden.extend(names(true).filter(|name| name.starts_with(char::is_uppercase)));
        for item in items {
            if let Item::Impl(block) = item
                && let Some(name) = implemented(block)
                && shown.contains(&name)
                && !private.contains(&name)
                && !is_hidden(&block.attrs)
            {
                lines.extend(members(block.clone()));
            }
        }
    }
    (lines, &hidden - &shown)
}

/// Lists what a public module defines and exports.
fn walk(all: &Modules, at: &Path, lines: &mut BTreeSet<String>, shown: &mut BTreeSet<String>) {
    let prefix: String = at.iter().map(|part| format!("{}::", part.display())).collect();
    let defines = |item: &Item, name: &str| name_of(item) == Some((name.to_owned(), true));
    let mut found = Vec::new();
    for item in all.iter().filter(|(path, _)| path == at).flat_map(|(_, items)| items) {
        match item {
            Item::Mod(inner) if is_shown(&inner.vis, &inner.attrs) => {
                walk(all, &at.join(inner.ident.to_string()), lines, shown);
            }
            Item::Use(export) if is_shown(&export.vis, &export.attrs) => {
                let UseTree::Path(from) = &export.tree else { panic!("export from a module") };
                let within = if from.ident == "crate" {
                    PathBuf::new()
                } else {
                    at.join(from.ident.to_string())
                };
                for name in leaves(&from.tree) {
                    let near = all.iter().filter(|(path, _)| path.starts_with(&within));
                    match near.flat_map(|(_, items)| items).find(|item| defines(item, &name)) {
                        Some(item) => found.push(item),
                        None => _ = lines.insert(format!("{prefix}{name}: from {}", from.ident)),
                    }
                }
            }
            _ => found.push(item),
        }
    }
    for item in found {
        if let Some((name, true)) = name_of(item) {
            lines.extend(declared(item.clone()).map(|line| format!("{prefix}{name}: {line}")));
            shown.insert(name);
        }
    }
}

fn leaves(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Name(leaf) => vec![leaf.ident.to_string()],
        UseTree::Path(path) => leaves(&path.tree),
        UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
        _ => panic!("export each item by its own name"),
    }
}

fn is_hidden(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .any(|one| matches!(&one.meta, syn::Meta::List(list) if list.path.is_ident("doc")))
}

fn is_shown(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_)) && !is_hidden(attributes)
}

/// The name that an item defines, and whether it is `pub` and not marked as hidden.
fn name_of(item: &Item) -> Option<(String, bool)> {
    let (name, visibility, attributes) = match item {
        Item::Fn(item) => (&item.sig.ident, &item.vis, &item.attrs),
        Item::Struct(item) => (&item.ident, &item.vis, &item.attrs),
        Item::Enum(item) => (&item.ident, &item.vis, &item.attrs),
        Item::Trait(item) => (&item.ident, &item.vis, &item.attrs),
        Item::Type(item) => (&item.ident, &item.vis, &item.attrs),
        Item::Const(item) => (&item.ident, &item.vis, &item.attrs),
        Item::Macro(item) => {
            let words = defined_by(&item.mac)?;
            let name = words.split(' ').find(|word| word.starts_with(char::is_uppercase))?;
            return Some((name.to_owned(), !words.contains("(crate)")));
        }
        _ => return None,
    };
    Some((name.to_string(), is_shown(visibility, attributes)))
}

/// The arguments of a macro that defines a type, less their documentation.
fn defined_by(call: &syn::Macro) -> Option<String> {
    ["codes", "digest"].iter().find(|name| call.path.is_ident(name))?;
    let words = call.tokens.to_string();
    let mut parts = words.split("# [doc = ");
    let first = parts.next();
    let code = first.into_iter().chain(parts.map(|part| part.split_once("\"]").unwrap().1));
    Some(Vec::from_iter(code.flat_map(str::split_whitespace)).join(" "))
}

/// Keeps the attributes that a user's code can depend on.
fn trim(attributes: &mut Vec<Attribute>) {
    attributes
        .retain(|one| ["derive", "non_exhaustive"].iter().any(|name| one.path().is_ident(name)));
}

fn one_line(item: Item) -> String {
    let text = prettyplease::unparse(&parse_quote!(#item));
    let code = text.lines().filter(|line| !line.trim_start().starts_with("///"));
    Vec::from_iter(code.flat_map(str::split_whitespace)).join(" ").replace(" {}", "")
}

/// An item without its body. What can be added to a type has a line of its own.
fn declared(mut item: Item) -> impl Iterator<Item = String> {
    let mut parts = Vec::new();
    match &mut item {
        Item::Fn(item) => (item.attrs, item.block) = (Vec::new(), parse_quote!({})),
        Item::Struct(item) => {
            trim(&mut item.attrs);
            let is_closed = item.attrs.iter().any(|one| one.path().is_ident("non_exhaustive"));
            let fields = std::mem::replace(&mut item.fields, Fields::Unit);
            let count = fields.len();
            for field in fields.into_iter().filter(|field| is_shown(&field.vis, &field.attrs)) {
                let name = field.ident.unwrap_or_else(|| parse_quote!(unnamed));
                let kind = field.ty;
                parts.push(
                    one_line(parse_quote!(struct Its { #name: #kind }))
                        .replace("struct Its", "field"),
                );
            }
            if parts.len() < count && !is_closed {
                item.attrs.push(parse_quote!(#[non_exhaustive]));
            }
        }
        Item::Enum(item) => {
            trim(&mut item.attrs);
            for mut variant in std::mem::take(&mut item.variants) {
                trim(&mut variant.attrs);
                variant.fields.iter_mut().for_each(|field| field.attrs.clear());
                parts.push(
                    one_line(parse_quote!(enum Its { #variant })).replace("enum Its", "variant"),
                );
            }
        }
        Item::Trait(item) => {
            for member in &mut item.items {
                if let TraitItem::Fn(function) = member {
                    function.default.iter_mut().for_each(|body| *body = parse_quote!({ provided }));
                }
            }
        }
        _ => {}
    }
    parts.push(match &item {
        Item::Macro(item) => defined_by(&item.mac).unwrap(),
        _ => one_line(item),
    });
    parts.into_iter()
}

/// A line for the implementation of a trait, or for each public member.
fn members(mut block: syn::ItemImpl) -> Vec<String> {
    let members = std::mem::take(&mut block.items);
    block.attrs.clear();
    if block.trait_.is_some() {
        let line = one_line(Item::Impl(block));
        return Vec::from_iter((!line.contains("Drop for")).then_some(line));
    }
    let shown = |member| match member {
        ImplItem::Fn(mut function) if is_shown(&function.vis, &function.attrs) => {
            (function.attrs, function.block) = (Vec::new(), parse_quote!({}));
            Some(ImplItem::Fn(function))
        }
        ImplItem::Const(own) if is_shown(&own.vis, &own.attrs) => Some(ImplItem::Const(own)),
        _ => None,
    };
    let alone = |own| one_line(Item::Impl(syn::ItemImpl { items: vec![own], ..block.clone() }));
    members.into_iter().filter_map(shown).map(alone).collect()
}
