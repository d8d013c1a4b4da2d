//! The `jq` command's command line.

use fumehood_sdk::{Context, Result, anyhow, bail, ensure, fs};

use crate::libjq::{Json, Layout, Parser};

const VERSION: &str = "jq-1.8.2\n";
const USAGE: &str = "\
Usage: jq [OPTIONS] FILTER [FILES...]

Input:     -n --null-input, -R --raw-input, -s --slurp, -f --from-file
Output:    -c --compact-output, -r --raw-output, -j --join-output, --raw-output0, -a --ascii-output,
           -S --sort-keys, --tab, --indent N, -e --exit-status
Variables: --arg NAME TEXT, --argjson NAME JSON, --slurpfile NAME FILE, --rawfile NAME FILE,
           --args, --jsonargs
";

#[derive(Default)]
pub(super) struct Options {
    /// What to print in place of running anything.
    pub(super) notice: Option<&'static str>,
    pub(super) filter: String,
    pub(super) null_input: bool,
    pub(super) raw_input: bool,
    pub(super) slurp: bool,
    pub(super) exit_status: bool,
    files: Vec<String>,
    named: Vec<(String, Json)>,
    positional: Vec<Json>,
    layout: Layout,
    raw_output: bool,
    /// What follows each output.
    end: &'static str,
    has_filter_file: bool,
    operands: Operands,
}

/// What the operands after the filter are.
#[derive(Default)]
enum Operands {
    #[default]
    Files,
    Texts,
    Values,
}

pub(super) fn parse(args: &[String]) -> Result<Options> {
    let mut options = Options { layout: Layout::INDENTED, end: "\n", ..Options::default() };
    let mut filter = None;
    let mut has_more_options = true;
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let letters = arg.strip_prefix('-').filter(|_| has_more_options).unwrap_or_default();
        if letters == "-" {
            has_more_options = false;
        } else if let Some(name) = letters.strip_prefix('-') {
            options.set(name, &mut args)?;
        } else if letters.starts_with(char::is_alphabetic) {
            letters.chars().try_for_each(|letter| options.set(&letter.to_string(), &mut args))?;
        } else if filter.is_none() {
            filter = Some(arg.as_str());
        } else {
            match options.operands {
                Operands::Files => options.files.push(arg.clone()),
                Operands::Texts => options.positional.push(Json::string(arg)),
                Operands::Values => options.positional.push(value(arg, "--jsonargs")?),
            }
        }
    }
    options.filter = match filter {
        Some(path) if options.has_filter_file => fs::read_to_string(path)?,
        filter => filter.unwrap_or(".").to_owned(),
    };
    Ok(options)
}

fn value(text: &str, option: &str) -> Result<Json> {
    let mut values = Parser::new(text.as_bytes());
    match (values.next(), values.next()) {
        (Some(Ok(value)), None) => Ok(value),
        _ => bail!("invalid JSON text passed to {option}"),
    }
}

impl Options {
    fn set<'a>(&mut self, name: &str, rest: &mut impl Iterator<Item = &'a String>) -> Result<()> {
        let mut next = || rest.next().with_context(|| format!("--{name} needs more arguments"));
        match name {
            "n" | "null-input" => self.null_input = true,
            "R" | "raw-input" => self.raw_input = true,
            "s" | "slurp" => self.slurp = true,
            "e" | "exit-status" => self.exit_status = true,
            "f" | "from-file" => self.has_filter_file = true,
            "r" | "raw-output" => self.raw_output = true,
            "j" | "join-output" | "raw-output0" => {
                self.raw_output = true;
                self.end = if name == "raw-output0" { "\0" } else { "" };
            }
            "c" | "compact-output" => self.layout.indent = None,
            "S" | "sort-keys" => self.layout.sorts_keys = true,
            "a" | "ascii-output" => self.layout.is_ascii = true,
            "tab" => self.layout.indent = Some(Layout::TAB),
            "indent" => {
                let spaces = next()?.parse().unwrap_or(u8::MAX);
                ensure!(spaces < Layout::TAB, "--indent takes a number from 0 to 7");
                self.layout.indent = Some(spaces);
            }
            "M" | "monochrome-output" | "unbuffered" => {}
            "args" => self.operands = Operands::Texts,
            "jsonargs" => self.operands = Operands::Values,
            "arg" => self.named.push((next()?.clone(), Json::string(next()?))),
            "argjson" => self.named.push((next()?.clone(), value(next()?, "--argjson")?)),
            "rawfile" => self.named.push((next()?.clone(), Json::string(fs::read(next()?)?))),
            "slurpfile" => self.named.push((next()?.clone(), all_values(next()?)?)),
            "V" | "version" => self.notice = Some(VERSION),
            "h" | "help" => self.notice = Some(USAGE),
            _ => bail!("there is no option {name} here\n{}", USAGE.trim_end()),
        }
        Ok(())
    }

    /// The files to read, of which `-` is stdin. That is left alone if the filter cannot want it.
    pub(super) fn inputs(&self) -> Vec<&str> {
        let wants_stdin =
            self.files.is_empty() && (!self.null_input || self.filter.contains("input"));
        self.files.iter().map(String::as_str).chain(wants_stdin.then_some("-")).collect()
    }

    pub(super) fn variables(&self) -> Vec<(&str, Json)> {
        let named = || self.named.iter().map(|(name, value)| (name.as_str(), value.clone()));
        let positional = self.positional.iter().cloned().collect();
        let arguments =
            Json::object([("positional", positional), ("named", Json::object(named()))]);
        named().chain([("ARGS", arguments)]).collect()
    }

    pub(super) fn print(&self, value: &Json) -> String {
        let is_raw = self.raw_output && !self.layout.is_ascii;
        (if is_raw { value.raw(self.layout) } else { value.dump(self.layout) }) + self.end
    }
}

fn all_values(path: &str) -> Result<Json> {
    let text = fs::read(path)?;
    Parser::new(&text).collect::<Result<_, _>>().map_err(|cause| anyhow!("{path}: {cause}"))
}
