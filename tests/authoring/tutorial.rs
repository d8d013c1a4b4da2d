//! Follows docs/guides/write-a-verifier.md as a reader would, and holds it to what it shows.

use std::collections::VecDeque;
use std::fs;

use super::shell;
use crate::common::{Lab, checkout, files_in, holds};

pub(super) struct Tutorial<'a> {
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

impl<'a> Tutorial<'a> {
    pub(super) fn new(lab: &'a Lab, language: &str) -> Self {
        let page = fs::read_to_string(checkout("docs/guides/write-a-verifier.md")).unwrap();
        let parts: Vec<&str> = page.split("```").collect();
        let (mut section, mut applies, mut blocks) = ("", true, VecDeque::new());
        for [prose, code] in parts.as_chunks().0 {
            for line in prose.lines() {
                if let Some(title) = line.strip_prefix("## ") {
                    (section, applies) = (title, true);
                }
                applies = line.strip_prefix("### In ").map_or(applies, |only| only == language);
            }
            let (kind, text) = code.split_once('\n').unwrap();
            let block = Block { section: section.into(), kind: kind.into(), text: text.into() };
            blocks.extend(applies.then_some(block));
        }
        Self { lab, folder: String::new(), blocks }
    }

    pub(super) fn follow_until(&mut self, section: &str) {
        while self.blocks[0].section != section {
            self.step();
        }
    }

    pub(super) fn finish(mut self) {
        while !self.blocks.is_empty() {
            self.step();
        }
    }

    fn step(&mut self) {
        let Block { kind, text, .. } = self.blocks.pop_front().unwrap();
        if kind != "console" {
            let files = files_in(&self.lab.path(&self.folder));
            return assert!(
                files.iter().any(|(_, bytes)| holds(bytes, &text)),
                "no file has\n{text}"
            );
        }
        for exchange in format!("\n{text}").split("\n$ ").skip(1) {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            if let Some(folder) = command.strip_prefix("cd ") {
                self.folder = folder.to_owned();
                continue;
            }
            let status = shown.lines().any(|line| line.starts_with("failed: ")).into();
            let output = shell(self.lab, &self.folder, command).expect(status);
            let printed = output.stdout + &output.stderr;
            for line in shown.lines() {
                let found = printed.lines().any(|printed| fits(line, printed));
                assert!(found, "`{command}` did not print {line:?}:\n{printed}");
            }
        }
    }
}

/// Whether a line is as shown, where `…` stands for any text.
fn fits(shown: &str, line: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return shown == line };
    let Some(line) = line.strip_prefix(start) else { return false };
    (0..=line.len()).any(|at| line.get(at..).is_some_and(|line| fits(rest, line)))
}
