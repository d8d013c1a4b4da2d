//! `grep`: its options, and the files that it goes through.

mod search;

use fumehood_sdk::fs::Kind;
use regex::bytes::Regex;

use crate::call::{Call, Result, at};
use crate::files::{Found, Walk, base_name, is_folder};
use crate::options::Options;
use crate::pattern::{self, Pattern, Syntax};
use search::{Report, Search};

const OPTIONS: &str = "E|extended-regexp F|fixed-strings G|basic-regexp P|perl-regexp e|regexp= f|file= \
    i|ignore-case no-ignore-case v|invert-match w|word-regexp x|line-regexp c|count l|files-with-matches \
    L|files-without-match m|max-count= o|only-matching q|quiet|silent s|no-messages b|byte-offset \
    H|with-filename h|no-filename n|line-number A|after-context= B|before-context= C|context= # \
    r|recursive R|dereference-recursive a|text I binary-files= z|null-data Z|null U|binary include= \
    exclude= exclude-dir= label= color|colour? line-buffered group-separator= no-group-separator";

/// Which files `--include`, `--exclude` and `--exclude-dir` leave.
struct Filter {
    /// Each glob, and whether it includes. The last that matches decides.
    files: Vec<(Regex, bool)>,
    folders: Vec<Regex>,
}

struct Grep {
    search: Search,
    filter: Filter,
    is_silent: bool,
}

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let mut options = Options::of(call, OPTIONS)?;
    if options.value("color") == Some("always") {
        return Err("--color=always is not supported here; leave it out".into());
    }
    let pattern = compile(call, &mut options).await?;
    let mut grep = Grep {
        search: Search::new(pattern, &options)?,
        filter: Filter::new(&options)?,
        is_silent: options.has("s"),
    };
    let is_recursive = options.has("r") || options.has("R");
    let operands = match is_recursive && options.operands.is_empty() {
        true => vec![String::new()],
        false => options.inputs(),
    };
    let names = options.last_of(&["H", "h"]).map(|key| key == "H");
    for operand in &operands {
        let path = call.path(if options.operands.is_empty() { "." } else { operand });
        let is_tree = is_recursive && operand != "-" && is_folder(&path);
        grep.search.shows_names = names.unwrap_or(is_tree || operands.len() > 1);
        if is_tree {
            let walk = Walk::new(operand, path, true).map_err(at(operand))?;
            grep.tree(call, walk.following_links(options.has("R"))).await?;
        } else if operand == "-" {
            grep.file(call, operand, options.value("label").unwrap_or("(standard input)")).await?;
        } else if grep.filter.takes_file(operand) {
            grep.file(call, operand, operand).await?;
        }
        if grep.is_decided() {
            call.has_failed = false;
            return Ok(0);
        }
    }
    Ok((!grep.search.has_selected).into())
}

/// Takes the patterns from the options, or else from the first operand, and makes one of them.
async fn compile(call: &Call<'_>, options: &mut Options) -> Result<Pattern> {
    let mut texts: Vec<String> = options.values("e").map(str::to_owned).collect();
    for file in options.values("f") {
        texts.extend(String::from_utf8_lossy(&call.read(file).await?).lines().map(str::to_owned));
    }
    if !options.has("e") && !options.has("f") {
        if options.operands.is_empty() {
            return Err("give a pattern: grep [OPTION]... PATTERN [FILE]...".into());
        }
        texts.push(options.operands.remove(0));
    }
    let syntax = match options.last_of(&["E", "F", "G", "P"]).unwrap_or(call.name) {
        "E" | "egrep" => Syntax::Extended,
        "F" | "fgrep" => Syntax::Fixed,
        "P" => Syntax::Perl,
        _ => Syntax::Basic,
    };
    let lines = texts.iter().flat_map(|text| text.split('\n'));
    let sources = lines.map(|line| pattern::translate(line, syntax, false));
    let any = match sources.collect::<Result<Vec<_>>>()?.as_slice() {
        [] => r"[^\s\S]".to_owned(),
        all => format!("(?:{})", all.join(")|(?:")),
    };
    let bounded = match options.last_of(&["w", "x"]) {
        _ if options.has("x") => format!("^(?:{any})$"),
        Some(_) => format!(r"\b{{start-half}}(?:{any})\b{{end-half}}"),
        None => any,
    };
    let case = if options.last_of(&["i", "no-ignore-case"]) == Some("i") { "(?i)" } else { "" };
    let lines = match (options.has("z"), syntax) {
        (false, _) => "(?m)",
        (true, Syntax::Perl) => "",
        (true, _) => "(?s)",
    };
    Pattern::new(&format!("{lines}{case}{bounded}"), options.has("o") && syntax != Syntax::Perl)
}

impl Grep {
    fn is_decided(&self) -> bool {
        self.search.has_selected && self.search.report == Report::Nothing
    }

    async fn tree(&mut self, call: &mut Call<'_>, mut walk: Walk) -> Result<()> {
        while let Some(found) = walk.next().filter(|_| !self.is_decided()) {
            if found.kind == Kind::File && self.filter.takes_file(&found.shown) {
                self.file(call, &found.shown, &found.shown).await?;
            } else if found.kind == Kind::Dir
                && self.filter.takes_folder(&found)
                && let Err(error) = walk.enter(&found)
            {
                self.fail(call, at(&found.shown)(error)).await?;
            }
        }
        Ok(())
    }

    async fn file(&mut self, call: &mut Call<'_>, operand: &str, name: &str) -> Result<()> {
        match call.open(operand).await {
            Ok(input) => self.search.run(call, input, name).await,
            Err(error) => self.fail(call, at(operand)(error)).await,
        }
    }

    async fn fail(&self, call: &mut Call<'_>, message: String) -> Result<()> {
        call.has_failed = true;
        if !self.is_silent {
            call.warn(message).await?;
        }
        Ok(())
    }
}

impl Filter {
    fn new(options: &Options) -> Result<Self> {
        let mut filter = Self { files: Vec::new(), folders: Vec::new() };
        for (key, glob) in &options.given {
            match *key {
                "include" | "exclude" => {
                    filter.files.push((pattern::glob(glob, false)?, *key == "include"))
                }
                "exclude-dir" => {
                    filter.folders.push(pattern::glob(glob.trim_end_matches('/'), false)?)
                }
                _ => {}
            }
        }
        Ok(filter)
    }

    fn takes_file(&self, path: &str) -> bool {
        let Some((_, first_includes)) = self.files.first() else { return true };
        let last = self.files.iter().rev().find(|(glob, _)| matches(glob, path));
        last.map_or(!first_includes, |(_, includes)| *includes)
    }

    fn takes_folder(&self, folder: &Found) -> bool {
        folder.depth == 0 || !self.folders.iter().any(|glob| matches(glob, &folder.shown))
    }
}

fn matches(glob: &Regex, path: &str) -> bool {
    glob.is_match(base_name(path).as_bytes())
}
