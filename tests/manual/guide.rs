//! Follows a page of the manual as a reader would, and holds it to what it shows.
//!
//! Each command of a `console` block is run, and must print the lines that are shown below it. It must
//! succeed, unless `echo $?` follows it. An `sh` or `text` block is only read. Any other block must be a
//! part of some file in the reader's folder.

use std::collections::VecDeque;
use std::fs;

use crate::authoring::shell;
use crate::common::{Lab, checkout, files_in, holds};

pub(crate) struct Guide<'a> {
    lab: &'a Lab,
    folder: String,
    /// The code blocks that are left for this language.
    blocks: VecDeque<Block>,
}

struct Block {
    section: String,
    kind: String,
    text: String,
}

impl<'a> Guide<'a> {
    /// Of the sections that are headed `### In LANGUAGE`, only this language's are followed.
    pub(crate) fn new(lab: &'a Lab, page: &str, language: &str) -> Self {
        let page = fs::read_to_string(checkout(page)).unwrap();
        let parts: Vec<&str> = page.split("```").collect();
        let mut section = "";
        let mut applies = true;
        let mut blocks = VecDeque::new();
        for [prose, code] in parts.as_chunks().0 {
            for line in prose.lines() {
                if let Some(title) = line.strip_prefix("## ") {
                    section = title;
                    applies = true;
                }
                applies = line.strip_prefix("### In ").map_or(applies, |only| only == language);
            }
            let (kind, text) = code.split_once('\n').unwrap();
            let block = Block { section: section.into(), kind: kind.into(), text: text.into() };
            blocks.extend(applies.then_some(block));
        }
        assert!(blocks.iter().any(|block| block.kind == "console"), "it shows no command");
        Self { lab, folder: String::new(), blocks }
    }

    pub(crate) fn follow_until(&mut self, section: &str) {
        while self.blocks[0].section != section {
            self.step();
        }
    }

    pub(crate) fn finish(mut self) {
        while !self.blocks.is_empty() {
            self.step();
        }
    }

    fn step(&mut self) {
        let Block { kind, text, .. } = self.blocks.pop_front().unwrap();
        match kind.as_str() {
            "console" => self.run_commands(&text),
            "sh" | "text" => {}
            _ => {
                let files = files_in(&self.lab.path(&self.folder));
                assert!(files.iter().any(|(_, bytes)| holds(bytes, &text)), "no file has\n{text}");
            }
        }
    }

    fn run_commands(&mut self, block: &str) {
        let block = format!("\n{}", block.replace("\\\n", ""));
        let exchanges = block.split("\n$ ").skip(1);
        let mut exchanges =
            exchanges.map(|one| one.split_once('\n').unwrap_or((one, ""))).peekable();
        while let Some((command, shown)) = exchanges.next() {
            if let Some(folder) = command.strip_prefix("cd ") {
                self.folder = folder.to_owned();
                continue;
            }
            let asked = exchanges.next_if(|(command, _)| *command == "echo $?");
            let status = asked.map_or(0, |(_, status)| status.trim().parse().unwrap());
            // The tests' own build stands in for the one that cargo would make.
            let line = command.replace("cargo run --release --", "fumehood");
            let output = shell(self.lab, &self.folder, &line).expect(status);
            let printed = output.stdout + &output.stderr;
            let lines: Vec<String> = printed.lines().map(without_figures).collect();
            for line in shown.lines() {
                let wanted = without_figures(line);
                let found = lines.iter().any(|printed| fits(&wanted, printed));
                assert!(found, "`{command}` did not print {line:?}:\n{printed}");
            }
        }
    }
}

/// A line without what differs between builds and machines: digests, and figures in parentheses.
fn without_figures(line: &str) -> String {
    let mut kept = String::new();
    let mut rest = line.trim_end();
    while let Some(first) = rest.chars().next() {
        let digest = rest.bytes().take_while(u8::is_ascii_hexdigit).count();
        let opens_figures = first == '('
            && rest[1..].starts_with(|next: char| next.is_ascii_digit() || next == '…');
        let (length, shown) = match rest.find(')').filter(|_| opens_figures) {
            Some(end) => (end + 1, "(#)"),
            None if digest >= 12 => (digest, "#"),
            None => (first.len_utf8(), &rest[..first.len_utf8()]),
        };
        kept.push_str(shown);
        rest = &rest[length..];
    }
    kept
}

/// Whether a line is as shown, where `…` stands for any text.
fn fits(shown: &str, line: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return shown == line };
    let Some(line) = line.strip_prefix(start) else { return false };
    (0..=line.len()).any(|at| line.get(at..).is_some_and(|line| fits(rest, line)))
}
