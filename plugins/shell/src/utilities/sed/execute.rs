//! Runs a sed script on a stream of lines.

use std::collections::BTreeMap;
use std::mem::{swap, take};

use super::script::{Action, Address, Command, Expression};
use super::streams::{Lines, Output};
use super::substitute::{listing, map_characters, substitute};
use crate::call::{Call, Result};
use crate::pattern::Pattern;

pub(super) struct Editor<'a> {
    script: &'a [Command],
    is_quiet: bool,
    pub(super) is_in_place: bool,
    /// For each command whose range is open, the line that opened it.
    ranges: Vec<Option<u64>>,
    space: Vec<u8>,
    hold: Vec<u8>,
    /// Whether the last line that was read ended as lines should.
    has_end: bool,
    number: u64,
    /// Whether this line is the last. It is known only if the script asks.
    is_last: bool,
    has_substituted: bool,
    last_pattern: Option<&'a Pattern>,
    /// What `a` and `r` have queued for the end of the cycle.
    appended: Vec<&'a Action>,
    output: Output,
    /// What `w` has written, by file.
    files: BTreeMap<&'a str, Vec<u8>>,
}

/// What happens after a command.
enum Flow {
    Next,
    Jump(usize),
    /// The cycle ends, and the pattern space is not printed.
    Delete,
    /// The script starts again with no new line.
    Restart,
    Quit {
        status: u8,
        prints: bool,
    },
}

impl<'a> Editor<'a> {
    pub(super) fn new(script: &'a [Command], is_quiet: bool, end: u8) -> Self {
        Self {
            script,
            is_quiet,
            is_in_place: false,
            ranges: Vec::new(),
            space: Vec::new(),
            hold: Vec::new(),
            has_end: true,
            number: 0,
            is_last: false,
            has_substituted: false,
            last_pattern: None,
            appended: Vec::new(),
            output: Output { bytes: Vec::new(), end, owes_end: false },
            files: BTreeMap::new(),
        }
    }

    /// Edits one stream. It returns a status if the script quit.
    pub(super) async fn run(
        &mut self,
        call: &mut Call<'_>,
        lines: &mut Lines,
    ) -> Result<Option<u8>> {
        let starts_open = |command: &Command| matches!(command.first, Some(Address::Line(0)));
        self.ranges = self.script.iter().map(|command| starts_open(command).then_some(0)).collect();
        let mut flow = Flow::Next;
        while matches!(flow, Flow::Restart) || self.read(call, lines, false).await? {
            flow = self.cycle(call, lines).await?;
            if matches!(flow, Flow::Next | Flow::Quit { prints: true, .. }) && !self.is_quiet {
                self.output.line(&self.space, self.has_end);
            }
            self.write_appended(call).await;
            if !self.is_in_place {
                call.out.append(&mut self.output.bytes);
                call.flush_if_full().await?;
            }
            if let Flow::Quit { status, .. } = flow {
                return Ok(Some(status));
            }
        }
        Ok(None)
    }

    pub(super) fn take_output(&mut self) -> Vec<u8> {
        self.output.owes_end = false;
        take(&mut self.output.bytes)
    }

    pub(super) async fn write_files(&self, call: &mut Call<'_>) -> Result<()> {
        for (name, content) in &self.files {
            call.write(name, content).await?;
        }
        Ok(())
    }

    /// Reads a line into the pattern space, or onto its end, and says whether there was one.
    async fn read(
        &mut self,
        call: &mut Call<'_>,
        lines: &mut Lines,
        appends: bool,
    ) -> Result<bool> {
        if !lines.has_more(call).await? {
            return Ok(false);
        }
        let line = lines.take();
        if appends {
            self.space.push(self.output.end);
            self.space.extend(line.text);
        } else {
            self.space = line.text;
            self.has_substituted = false;
        }
        self.has_end = line.has_end;
        self.number = lines.number;
        Ok(true)
    }

    async fn write_appended(&mut self, call: &Call<'_>) {
        for action in take(&mut self.appended) {
            match action {
                Action::Text(_, text) => self.output.write(text.as_bytes()),
                // A file that cannot be read counts as empty.
                Action::File(_, name) => {
                    self.output.write(&call.read(name).await.unwrap_or_default())
                }
                _ => {}
            }
        }
    }

    async fn cycle(&mut self, call: &mut Call<'_>, lines: &mut Lines) -> Result<Flow> {
        let mut index = 0;
        while let Some(command) = self.script.get(index) {
            if [&command.first, &command.last].iter().any(|end| matches!(end, Some(Address::Last)))
            {
                self.is_last = !lines.has_more(call).await?;
            }
            let flow = match &command.action {
                action if self.selects(index)? == command.is_negated => match action {
                    Action::Block(end) => Flow::Jump(*end),
                    _ => Flow::Next,
                },
                Action::Plain(letter @ ('n' | 'N')) => {
                    if !lines.has_more(call).await? {
                        return Ok(Flow::Next);
                    }
                    if *letter == 'n' && !self.is_quiet {
                        self.output.line(&self.space, self.has_end);
                    }
                    self.write_appended(call).await;
                    self.read(call, lines, *letter == 'N').await?;
                    Flow::Next
                }
                _ => self.apply(index, &lines.name)?,
            };
            match flow {
                Flow::Next => index += 1,
                Flow::Jump(target) => index = target,
                end => return Ok(end),
            }
        }
        Ok(Flow::Next)
    }

    fn pattern(&mut self, expression: &'a Expression) -> Result<&'a Pattern> {
        self.last_pattern = expression.as_ref().or(self.last_pattern);
        Ok(self.last_pattern.ok_or("no previous regular expression")?)
    }

    fn matches(&mut self, address: &'a Address) -> Result<bool> {
        Ok(match *address {
            Address::Line(number) | Address::Step { first: number, step: 0 } => {
                self.number == number
            }
            Address::Last => self.is_last,
            Address::Match(ref expression) => self.pattern(expression)?.is_match(&self.space)?,
            Address::Step { first, step } => {
                self.number.checked_sub(first).is_some_and(|past| past.is_multiple_of(step))
            }
            Address::Following(_) | Address::Multiple(_) => false,
        })
    }

    /// Whether a command's addresses take this line.
    fn selects(&mut self, index: usize) -> Result<bool> {
        let command = &self.script[index];
        let Some(first) = &command.first else { return Ok(true) };
        let Some(last) = &command.last else { return self.matches(first) };
        let range = self.ranges[index];
        let opened = match range {
            Some(opened) => opened,
            None if self.matches(first)? => self.number,
            None => return Ok(false),
        };
        let is_opening = range.is_none();
        let closes = match *last {
            Address::Line(number) => self.number >= number,
            Address::Following(count) => self.number >= opened.saturating_add(count),
            Address::Multiple(factor) => factor == 0 || self.number.is_multiple_of(factor),
            Address::Match(_) if is_opening => false,
            _ => self.matches(last)?,
        };
        self.ranges[index] = (!closes).then_some(opened);
        Ok(is_opening || !matches!(*last, Address::Line(number) if self.number > number))
    }

    fn apply(&mut self, index: usize, name: &str) -> Result<Flow> {
        let action = &self.script[index].action;
        match action {
            Action::Block(_) => {}
            Action::Branch('b', target) => return Ok(Flow::Jump(*target)),
            Action::Branch(letter, target) => {
                if take(&mut self.has_substituted) == (*letter == 't') {
                    return Ok(Flow::Jump(*target));
                }
            }
            Action::Text('i', text) => self.output.write(text.as_bytes()),
            Action::Text('c', text) => {
                if self.ranges[index].is_none() {
                    self.output.write(text.as_bytes());
                }
                return Ok(Flow::Delete);
            }
            Action::File('w', file) => self.save(file),
            Action::Text(..) | Action::File(..) => self.appended.push(action),
            Action::Quit(letter, status) => {
                return Ok(Flow::Quit { status: *status, prints: *letter == 'q' });
            }
            Action::Substitute(rule) => {
                let pattern = self.pattern(&rule.expression)?;
                if let Some(changed) = substitute(rule, pattern, &self.space)? {
                    self.space = changed;
                    self.has_substituted = true;
                    if rule.prints {
                        self.output.line(&self.space, self.has_end);
                    }
                    if let Some(file) = &rule.file {
                        self.save(file);
                    }
                }
            }
            Action::Translate(pairs) => {
                let change = |c| pairs.iter().find(|(from, _)| *from == c).map_or(c, |(_, to)| *to);
                self.space = map_characters(&self.space, change);
            }
            Action::Plain(letter) => return Ok(self.apply_plain(*letter, name)),
        }
        Ok(Flow::Next)
    }

    fn save(&mut self, file: &'a str) {
        self.files.entry(file).or_default().extend(self.space.iter().chain([&self.output.end]));
    }

    fn apply_plain(&mut self, letter: char, name: &str) -> Flow {
        let end = self.output.end;
        let first_break = || memchr::memchr(end, &self.space);
        match letter {
            'd' => return Flow::Delete,
            'D' => {
                let Some(index) = first_break() else { return Flow::Delete };
                self.space.drain(..=index);
                return Flow::Restart;
            }
            'p' => self.output.line(&self.space, self.has_end),
            'P' => self.output.line(&self.space[..first_break().unwrap_or(self.space.len())], true),
            '=' => self.output.write(format!("{}\n", self.number).as_bytes()),
            'F' => self.output.line(name.as_bytes(), true),
            'l' => self.output.write(listing(&self.space).as_bytes()),
            'g' => self.space.clone_from(&self.hold),
            'G' => self.space.extend([&end].into_iter().chain(&self.hold)),
            'h' => self.hold.clone_from(&self.space),
            'H' => self.hold.extend([&end].into_iter().chain(&self.space)),
            'x' => swap(&mut self.space, &mut self.hold),
            _ => self.space.clear(),
        }
        Flow::Next
    }
}
