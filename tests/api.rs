//! The listings in api/ are all that a later release must keep. To add to one, run these tests with
//! `UPDATE_API=1`; a line that goes or changes is a break.

use std::collections::BTreeSet;
use std::fs;

use syn::{Attribute, Fields, ImplItem, Item, TraitItem, Visibility, parse_quote};

use crate::common::{Lab, Output, checkout, files_in};

/// What marks a trait's implementation as hidden, or as that of a private type with a public one's name.
const INTERNAL: [&str; 6] = ["Drop", "<Failure>", "<NodeId>", "Resolver", "rusqlite", "rustix"];

#[track_caller]
fn assert_listed(name: &str, items: BTreeSet<String>) {
    let path = checkout("api").join(format!("{name}.txt"));
    let now: String = items.iter().map(|item| format!("{}\n", item.trim_end())).collect();
    if std::env::var_os("UPDATE_API").is_some() {
        fs::write(&path, &now).unwrap();
    }
    let then = fs::read_to_string(path).unwrap();
    let only = |a: &str, b: &str| {
        Vec::from_iter(a.lines().filter(|one| !b.lines().any(|other| other == *one))).join("\n")
    };
    assert!(
        now == then,
        "api/{name}.txt differs\ngone:\n{}\nnew:\n{}",
        only(&then, &now),
        only(&now, &then)
    );
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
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

/// The lines for an item. `unreachable_pub` is an error, so whatever says `pub` is public.
fn listed(item: Item, public: &BTreeSet<String>) -> Vec<String> {
    let item = match item {
        Item::Fn(mut item) if is_public(&item.vis) => {
            (item.attrs, item.block) = (Vec::new(), parse_quote!({}));
            Item::Fn(item)
        }
        Item::Struct(mut item) if is_public(&item.vis) => {
            trim(&mut item.attrs);
            let hides = item.fields.iter().any(|field| !is_public(&field.vis));
            item.fields.iter_mut().for_each(|field| field.attrs.clear());
            match &mut item.fields {
                Fields::Named(fields) => {
                    fields.named = fields
                        .named
                        .iter()
                        .filter(|field| is_public(&field.vis))
                        .cloned()
                        .collect();
                }
                fields if hides => *fields = Fields::Unit,
                _ => {}
            }
            if hides && !item.attrs.iter().any(|one| one.path().is_ident("non_exhaustive")) {
                item.attrs.push(parse_quote!(#[non_exhaustive]));
            }
            Item::Struct(item)
        }
        Item::Enum(mut item) if is_public(&item.vis) => {
            trim(&mut item.attrs);
            for variant in &mut item.variants {
                trim(&mut variant.attrs);
                variant.fields.iter_mut().for_each(|field| field.attrs.clear());
            }
            Item::Enum(item)
        }
        Item::Trait(mut item) if is_public(&item.vis) => {
            for member in &mut item.items {
                if let TraitItem::Fn(function) = member {
                    function.default.iter_mut().for_each(|body| *body = parse_quote!({ provided }));
                }
            }
            Item::Trait(item)
        }
        Item::Impl(mut item) => {
            let syn::Type::Path(own) = &*item.self_ty else { return Vec::new() };
            if !public.contains(&own.path.segments.last().unwrap().ident.to_string()) {
                return Vec::new();
            }
            let members = std::mem::take(&mut item.items);
            item.attrs.clear();
            if item.trait_.is_some() {
                let line = one_line(Item::Impl(item));
                return Vec::from_iter(
                    (!INTERNAL.iter().any(|word| line.contains(word))).then_some(line),
                );
            }
            let member = |member| match member {
                ImplItem::Fn(mut function) if is_public(&function.vis) => {
                    (function.attrs, function.block) = (Vec::new(), parse_quote!({}));
                    Some(ImplItem::Fn(function))
                }
                ImplItem::Const(constant) if is_public(&constant.vis) => {
                    Some(ImplItem::Const(constant))
                }
                _ => None,
            };
            let alone = |member| {
                one_line(Item::Impl(syn::ItemImpl { items: vec![member], ..item.clone() }))
            };
            return members.into_iter().filter_map(member).map(alone).collect();
        }
        Item::Macro(item)
            if ["codes", "digest"].iter().any(|name| item.mac.path.is_ident(name)) =>
        {
            let words = item.mac.tokens.to_string();
            let code =
                words.split("///").map(|rest| rest.split_once('\n').map_or(rest, |(_, code)| code));
            return vec![Vec::from_iter(code.flat_map(str::split_whitespace)).join(" ")];
        }
        Item::Use(ref own) if is_public(&own.vis) => item,
        Item::Mod(ref own) if is_public(&own.vis) => item,
        Item::Type(ref own) if is_public(&own.vis) => item,
        Item::Const(ref own) if is_public(&own.vis) => item,
        _ => return Vec::new(),
    };
    vec![one_line(item)]
}

#[test]
fn rust() {
    for (name, folder) in
        [("record", "host/record"), ("runtime", "host/runtime"), ("sdk", "plugin-sdk")]
    {
        let files = files_in(&checkout(folder).join("src")).into_iter();
        let files = files.filter(|(path, _)| path.extension().is_some_and(|kind| kind == "rs"));
        let parse = |(_, bytes): (_, Vec<u8>)| {
            syn::parse_file(str::from_utf8(&bytes).unwrap()).unwrap().items
        };
        let items: Vec<Item> = files.flat_map(parse).collect();
        let public = items.iter().filter_map(|item| match item {
            Item::Struct(item) if is_public(&item.vis) => Some(item.ident.to_string()),
            Item::Enum(item) if is_public(&item.vis) => Some(item.ident.to_string()),
            _ => None,
        });
        let public: BTreeSet<String> = public.collect();
        let lines: BTreeSet<String> =
            items.into_iter().flat_map(|item| listed(item, &public)).collect();
        assert!(lines.iter().all(|line| !line.contains("wasmtime")));
        assert_listed(name, lines);
    }
}

#[test]
fn commands_and_the_built_in_tools() {
    let lab = Lab::new();
    let (mut lines, mut pending) = (BTreeSet::new(), vec![Vec::<String>::new()]);
    while let Some(words) = pending.pop() {
        let help = lab.fumehood(&[&words[..], &["--help".into()]].concat()).expect(0).stdout;
        let commands = help
            .split("Commands:\n")
            .skip(1)
            .flat_map(|rest| rest.lines().take_while(|line| !line.is_empty()));
        let names = commands
            .filter_map(|line| line.split_whitespace().next())
            .filter(|name| *name != "help");
        pending.extend(names.map(|name| [&words[..], &[name.into()]].concat()));
        let entries =
            help.lines().filter(|line| line.len() - line.trim_start().len() <= 6).map(str::trim);
        let entries = entries
            .filter(|line| line.starts_with(['-', '<', '[']))
            .filter_map(|line| line.split("  ").next());
        let own = entries.filter(|entry| {
            words.is_empty() || !["--store <DIR>", "--json", "-h, --help"].contains(entry)
        });
        lines.extend(own.chain([""]).map(|entry| format!("fumehood {} {entry}", words.join(" "))));
    }
    assert_listed("commands", lines);

    let mut lines = BTreeSet::new();
    for plugin in lab.fumehood(&["plugins", "--json"]).json_lines() {
        let name = plugin["name"].as_str().unwrap();
        for tool in lab.json(&["describe", name])["tools"].as_array().unwrap() {
            let schema = &tool["input_schema"];
            let required = schema["required"].as_array().cloned().unwrap_or_default();
            let fields = schema["properties"].as_object().unwrap().keys();
            let mark = |field: &String| {
                if required.iter().any(|one| one == field) { " (required)" } else { "" }
            };
            lines.extend(fields.map(|field| {
                format!("{name} {} {field}{}", tool["name"].as_str().unwrap(), mark(field))
            }));
        }
    }
    assert_listed("tools", lines);
}

#[test]
fn the_contract_and_python() {
    let wit = fs::read_to_string(checkout("wit/plugin.wit")).unwrap();
    let code = wit.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with("//"));
    assert_listed("wit", BTreeSet::from([Vec::from_iter(code).join("\n")]));

    let mut python = Lab::new().program("python3");
    let listed = Output::of(python.current_dir(checkout("")).arg("tests/api/python.py")).expect(0);
    assert_listed("python", listed.stdout.lines().map(String::from).collect());
}
