//! The listings in api/ are all that a later release must keep. To add to one, run these tests with
//! `UPDATE_API=1`; a line that goes or changes is a break.

mod rust;

use std::collections::BTreeSet;
use std::fs;

use crate::common::{Lab, Output, checkout};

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

#[test]
fn rust() {
    for (name, folder) in [
        ("format", "host/format"),
        ("record", "host/record"),
        ("runtime", "host/runtime"),
        ("sdk", "plugin-sdk"),
        ("workspace", "host/workspace"),
    ] {
        let (lines, hidden) = rust::listing(&checkout(folder).join("src"));
        for line in &lines {
            let (_, signature) = line.split_once(['{', ':']).unwrap_or_default();
            let signature = signature.replace("Iterator<Item", "Iterator<");
            let words = signature.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            let foreign = ["wasmtime", "rusqlite", "rustix"];
            let mut leaked = words.filter(|word| foreign.contains(word) || hidden.contains(*word));
            assert_eq!(leaked.next().filter(|_| !line.contains(": variant")), None, "{line}");
        }
        assert_listed(name, lines);
    }
}

#[test]
fn commands_and_the_built_in_tools() {
    let lab = Lab::new();
    let (mut lines, mut pending) = (BTreeSet::new(), vec![Vec::<String>::new()]);
    while let Some(words) = pending.pop() {
        let help = lab.fumehood(&[&words[..], &["--help".into()]].concat()).expect(0).stdout;
        // A command's line has its name, and then a gap before what it does.
        let listed = help.lines().take_while(|line| *line != "Options:");
        let names = listed.filter_map(|line| Some(line.strip_prefix("  ")?.split_once("  ")?.0));
        let names = names.filter(|name| name.starts_with(char::is_lowercase) && *name != "help");
        pending.extend(names.map(|name| [&words[..], &[name.into()]].concat()));
        let entries =
            help.lines().filter(|line| line.len() - line.trim_start().len() <= 6).map(str::trim);
        let is_argument = |line: &str| {
            line.strip_prefix('[').is_some_and(|it| it.starts_with(char::is_uppercase))
        };
        let entries = entries
            .filter(|line| line.starts_with(['-', '<']) || is_argument(line))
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
    let wit = ["wit/plugin.wit", "wit/deps/system.wit"];
    let wit = wit.map(|path| fs::read_to_string(checkout(path)).unwrap()).concat();
    let code = wit.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with("//"));
    assert_listed("wit", BTreeSet::from([Vec::from_iter(code).join("\n")]));

    let mut python = Lab::new().program("python3");
    let listed = Output::of(python.current_dir(checkout("")).arg("tests/api/python.py")).expect(0);
    assert_listed("python", listed.stdout.lines().map(String::from).collect());
}
