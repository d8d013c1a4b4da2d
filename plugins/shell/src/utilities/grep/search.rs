//! Selects the lines of one input, and prints them with their context.

use std::collections::VecDeque;
use std::io::Write;

use crate::call::{Call, Result};
use crate::options::Options;
use crate::pattern::Pattern;
use crate::streams::Input;

/// What is printed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Report {
    Lines,
    Matches,
    Count,
    FilesWith,
    FilesWithout,
    Nothing,
}

/// What is done with a file that has a NUL.
#[derive(PartialEq)]
enum Binary {
    Announce,
    Skip,
    Print,
}

pub(super) struct Search {
    pattern: Pattern,
    pub(super) report: Report,
    pub(super) shows_names: bool,
    pub(super) has_selected: bool,
    binary: Binary,
    is_inverted: bool,
    shows_numbers: bool,
    shows_offsets: bool,
    ends_names_with_nul: bool,
    line_end: u8,
    most: u64,
    before: usize,
    after: usize,
    /// The line between groups, if context was asked for.
    separator: Option<String>,
    has_printed: bool,
}

/// Where a line is in its input.
#[derive(Clone, Copy, Default)]
struct Place {
    number: u64,
    offset: usize,
}

/// How far the search of one input has come.
#[derive(Default)]
struct Progress<'a> {
    name: &'a str,
    next: Place,
    count: u64,
    /// The lines that would be printed before a match.
    held: VecDeque<(Place, Vec<u8>)>,
    /// How many lines are still to be printed after the last match.
    owed: usize,
    last_printed: Option<u64>,
    is_binary: bool,
}

impl Search {
    pub(super) fn new(pattern: Pattern, options: &Options) -> Result<Self> {
        let report = match options.last_of(&["l", "L"]) {
            _ if options.has("q") => Report::Nothing,
            Some("l") => Report::FilesWith,
            Some(_) => Report::FilesWithout,
            None if options.has("c") => Report::Count,
            None if options.has("o") => Report::Matches,
            None => Report::Lines,
        };
        let binary = match options.value("binary-files") {
            mode if mode == Some("text") || options.has("a") || options.has("z") => Binary::Print,
            mode if mode == Some("without-match") || options.has("I") => Binary::Skip,
            _ => Binary::Announce,
        };
        let context = options.number("C")?.or(options.number("#")?);
        let has_context = options.last_of(&["A", "B", "C", "#"]).is_some();
        let separator = options.value("group-separator").unwrap_or("--").to_owned() + "\n";
        Ok(Self {
            pattern,
            report,
            shows_names: false,
            has_selected: false,
            binary,
            is_inverted: options.has("v"),
            shows_numbers: options.has("n"),
            shows_offsets: options.has("b"),
            ends_names_with_nul: options.has("Z"),
            line_end: if options.has("z") { 0 } else { b'\n' },
            most: options.number("m")?.unwrap_or(u64::MAX),
            before: options.number("B")?.or(context).unwrap_or(0),
            after: options.number("A")?.or(context).unwrap_or(0),
            separator: (has_context && !options.has("no-group-separator")).then_some(separator),
            has_printed: false,
        })
    }

    pub(super) async fn run(
        &mut self,
        call: &mut Call<'_>,
        mut input: Input,
        name: &str,
    ) -> Result<()> {
        let mut progress = Progress { name, ..Progress::default() };
        while !self.is_done(&progress)
            && let Some(lines) = input.lines(self.line_end).await?
        {
            let is_absent =
                !self.is_inverted && self.line_end == b'\n' && self.pattern.is_absent(&lines);
            if is_absent && input.has_ended() && progress.owed == 0 {
                break;
            }
            progress.is_binary |=
                self.binary != Binary::Print && memchr::memchr(0, &lines).is_some();
            if progress.is_binary && self.binary == Binary::Skip {
                break;
            }
            let start = progress.next.offset;
            self.take_all(&lines, is_absent, &mut progress, &mut call.out)?;
            if progress.count >= self.most && self.is_done(&progress) {
                input.seek_back(lines.get(progress.next.offset - start..).unwrap_or_default());
            }
            call.flush().await?;
        }
        self.has_selected |= progress.count > 0;
        match self.report {
            Report::Lines | Report::Matches if progress.is_binary && progress.count > 0 => {
                call.warn(format!("{name}: binary file matches")).await?;
            }
            Report::Count => {
                if self.shows_names {
                    self.write_name(name, b':', &mut call.out);
                }
                call.print(format!("{}\n", progress.count));
            }
            Report::FilesWith if progress.count > 0 => self.write_name(name, b'\n', &mut call.out),
            Report::FilesWithout if progress.count == 0 => {
                self.write_name(name, b'\n', &mut call.out)
            }
            _ => {}
        }
        Ok(call.flush_if_full().await?)
    }

    fn is_done(&self, progress: &Progress<'_>) -> bool {
        match self.report {
            Report::Lines | Report::Matches if !progress.is_binary => {
                progress.count >= self.most && progress.owed == 0
            }
            Report::Count => progress.count >= self.most,
            _ => progress.count > 0,
        }
    }

    /// Goes through whole lines. `is_absent` says that none of them matches.
    fn take_all(
        &mut self,
        lines: &[u8],
        is_absent: bool,
        progress: &mut Progress<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let prints = matches!(self.report, Report::Lines | Report::Matches) && !progress.is_binary;
        let mut rest = lines;
        while !rest.is_empty() && !self.is_done(progress) {
            let line = &rest[..memchr::memchr(self.line_end, rest).unwrap_or(rest.len())];
            rest = rest.get(line.len() + 1..).unwrap_or_default();
            progress.next.number += 1;
            let place = progress.next;
            progress.next.offset += line.len() + 1;
            let may_match = !is_absent && progress.count < self.most;
            let is_selected = may_match && self.pattern.is_match(line)? != self.is_inverted;
            progress.count += u64::from(is_selected);
            if !prints {
                continue;
            }
            if is_selected {
                while let Some((place, line)) = progress.held.pop_front() {
                    self.print(&line, place, b'-', progress, out)?;
                }
                self.print(line, place, b':', progress, out)?;
                progress.owed = self.after;
            } else if progress.owed > 0 {
                progress.owed -= 1;
                self.print(line, place, b'-', progress, out)?;
            } else if self.before > 0 {
                if progress.held.len() == self.before {
                    progress.held.pop_front();
                }
                progress.held.push_back((place, line.to_vec()));
            }
        }
        Ok(())
    }

    /// Prints a line. `mark` is `:` if it was selected, and `-` if it is context.
    fn print(
        &mut self,
        line: &[u8],
        place: Place,
        mark: u8,
        progress: &mut Progress<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let follows = progress.last_printed.replace(place.number) == Some(place.number - 1);
        if std::mem::replace(&mut self.has_printed, true) && !follows {
            out.extend(self.separator.iter().flat_map(|separator| separator.bytes()));
        }
        if self.report == Report::Lines {
            self.write(line, progress.name, place, mark, out);
            return Ok(());
        }
        let mut start = 0;
        while mark == b':'
            && start < line.len()
            && let Some(found) = self.pattern.find(line, start)?
        {
            start = found.end + usize::from(found.is_empty());
            if !found.is_empty() {
                let place = Place { offset: place.offset + found.start, ..place };
                self.write(&line[found], progress.name, place, mark, out);
            }
        }
        Ok(())
    }

    fn write(&self, text: &[u8], name: &str, place: Place, mark: u8, out: &mut Vec<u8>) {
        if self.shows_names {
            self.write_name(name, mark, out);
        }
        if self.shows_numbers {
            let _ = write!(out, "{}{}", place.number, char::from(mark));
        }
        if self.shows_offsets {
            let _ = write!(out, "{}{}", place.offset, char::from(mark));
        }
        out.extend_from_slice(text);
        out.push(self.line_end);
    }

    fn write_name(&self, name: &str, mark: u8, out: &mut Vec<u8>) {
        out.extend_from_slice(name.as_bytes());
        out.push(if self.ends_names_with_nul { 0 } else { mark });
    }
}
