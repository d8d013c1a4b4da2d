//! Whether a symbolic link stays inside its target.
//!
//! `a/../b` leaves the target as soon as `a` becomes a link to `.`, perhaps by a later run. So `..`
//! is accepted only at the start of a link, where it climbs real folders, and then no order or
//! choice of accepted links can make one of them lead out.

use fumehood_record::Kind;

use super::Conflict;
use super::target::Target;
use crate::edit::Node;
use fumehood_machine::path::is_name;
use fumehood_machine::path::split;
use fumehood_machine::profile::{MAX_LINKS, MAX_PATH};

/// The most names that are followed from one link.
const MAX_NAMES: usize = 256;

const LEAVES: Conflict = Conflict::Link("leads out of the target");
const TOO_LONG: Conflict = Conflict::Link("is a loop, or leads through too many names");

/// Follows the link `path -> text` to its end, through what is `planned` and else what the host has.
pub(super) fn check<'a>(
    target: &Target,
    (path, text): (&str, &str),
    planned: impl Fn(&str) -> Option<&'a Node>,
) -> Result<(), Conflict> {
    let mut at: Vec<String> = split(path).0.split_terminator('/').map(String::from).collect();
    let mut ahead = Vec::new();
    enter(text, &mut at, &mut ahead)?;
    let (mut links, mut names) = (1, 0);
    while let Some(name) = ahead.pop() {
        names += 1;
        if links > MAX_LINKS || names > MAX_NAMES {
            return Err(TOO_LONG);
        }
        at.push(name);
        let here = at.join("/");
        if target.hides(&here, true) {
            return Err(Conflict::Link("leads to a hidden path"));
        }
        let node = match planned(&here) {
            Some(node) => node.clone(),
            None => match target.look(&here, &[])? {
                found if found.kind == Some(Kind::Symlink) && found.node == Node::Other => {
                    return Err(LEAVES);
                }
                found => found.node,
            },
        };
        if let Node::Link(text) = node {
            links += 1;
            at.pop();
            enter(&text, &mut at, &mut ahead)?;
        }
    }
    Ok(())
}

/// Climbs a link's leading `..`s from the folder `at`, and stacks its other names, the first on top.
fn enter(text: &str, at: &mut Vec<String>, ahead: &mut Vec<String>) -> Result<(), Conflict> {
    if text.starts_with('/') {
        return Err(LEAVES);
    }
    if text.is_empty() || text.len() > MAX_PATH {
        return Err(Conflict::Link("is empty or too long"));
    }
    let mut names = text.split('/').filter(|name| !matches!(*name, "" | ".")).peekable();
    while names.next_if_eq(&"..").is_some() {
        at.pop().ok_or(LEAVES)?;
    }
    for name in names.rev() {
        if !is_name(name) {
            return Err(Conflict::Link(
                "could lead out of the target: it has `..` after a name, or a bad name",
            ));
        }
        ahead.push(name.to_owned());
    }
    Ok(())
}
