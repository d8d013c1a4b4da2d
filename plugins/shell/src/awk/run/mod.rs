//! Runs an awk program over its input.

mod evaluate;
mod execute;
mod functions;
mod places;
mod record;
mod regex;
mod streams;
mod text;
mod variables;

use fumehood_sdk::process;

use super::parse::unescape;
use super::tree::special::{
    ARGC, ARGV, CONVFMT, ENVIRON, FILENAME, FNR, FS, NR, OFMT, OFS, ORS, RLENGTH, RS, RSTART, RT,
    SUBSEP,
};
use super::tree::{Program, Statement, Variable};
use super::value::{Text, Value};
use crate::call;
use crate::streams::escape;
use record::Record;
use regex::Regexes;
use streams::{Line, Streams};
use variables::Cell;

const DEFAULTS: [(usize, &str); 7] = [
    (FS, " "),
    (OFS, " "),
    (RS, "\n"),
    (ORS, "\n"),
    (SUBSEP, "\x1c"),
    (CONVFMT, "%.6g"),
    (OFMT, "%.6g"),
];

/// Why the rest of an action is not run.
enum Stop {
    Error(String),
    Next,
    NextFile,
    Exit,
}

type Result<T> = std::result::Result<T, Stop>;

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Error(message)
    }
}

impl From<&str> for Stop {
    fn from(message: &str) -> Self {
        Self::Error(message.to_owned())
    }
}

impl From<call::Stop> for Stop {
    fn from(stop: call::Stop) -> Self {
        match stop {
            call::Stop::Message(message) | call::Stop::Help(message) => Self::Error(message),
            call::Stop::Shell(error) => Self::Error(error.to_string()),
        }
    }
}

struct Machine<'a> {
    program: &'a Program,
    globals: Vec<Cell>,
    /// The parameters of the function that is running.
    locals: Vec<Cell>,
    record: Record,
    regexes: Regexes,
    streams: Streams,
    /// The input that is being read.
    file: Option<Text>,
    /// The place in `ARGV` of the next operand.
    next_operand: usize,
    has_opened_input: bool,
    seed: f64,
    random: u64,
    status: u8,
    stack_start: usize,
}

/// Runs a program after some assignments such as `x=1`, and returns its status.
pub(super) fn run(
    program: &Program,
    assignments: &[String],
    operands: &[String],
) -> std::result::Result<u8, String> {
    let mut machine = Machine {
        program,
        globals: program.globals.iter().map(|_| Cell::default()).collect(),
        locals: Vec::new(),
        record: Record::default(),
        regexes: Regexes::default(),
        streams: Streams::default(),
        file: None,
        next_operand: 1,
        has_opened_input: false,
        seed: 0.0,
        random: 0,
        status: 0,
        stack_start: evaluate::stack_place(),
    };
    let mut result = machine.prepare(assignments, operands).and_then(|()| machine.begin_and_read());
    if matches!(result, Ok(()) | Err(Stop::Exit)) {
        result = machine.execute_all(&program.end);
    }
    let closed = machine.streams.close_all();
    match closed.and(result) {
        Ok(()) | Err(Stop::Exit) => Ok(machine.status),
        Err(Stop::Error(message)) => Err(message),
        Err(Stop::Next | Stop::NextFile) => Err("next is used where there is no record".to_owned()),
    }
}

fn input(text: &str) -> Value {
    Value::input(&escape::decode(text.as_bytes()))
}

impl Machine<'_> {
    fn prepare(&mut self, assignments: &[String], operands: &[String]) -> Result<()> {
        for (special, text) in DEFAULTS {
            self.set_special(special, Value::of(text));
        }
        for special in [NR, FNR, RSTART] {
            self.set_special(special, Value::count(0));
        }
        self.set_special(RLENGTH, Value::Number(-1.0));
        self.set_special(ARGC, Value::count(operands.len() + 1));
        let words = ["awk"].into_iter().chain(operands.iter().map(String::as_str));
        self.array(Variable::Global(ARGV))?.borrow_mut().fill(0, words.map(input));
        let variables = self.array(Variable::Global(ENVIRON))?;
        for (name, value) in process::vars() {
            *variables.borrow_mut().at(name.as_bytes().into()) = input(&value);
        }
        for assignment in assignments {
            if !self.assign(&escape::decode(assignment.as_bytes()))? {
                return Err(format!("'{assignment}' is not NAME=VALUE").into());
            }
        }
        Ok(())
    }

    /// Carries out a word of the command line if it is an assignment, and says whether it is.
    fn assign(&mut self, word: &[u8]) -> Result<bool> {
        let length =
            word.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        let (name, [b'=', value @ ..]) = word.split_at(length) else { return Ok(false) };
        if let Some(index) =
            self.program.globals.iter().position(|global| global.as_bytes() == name)
        {
            self.set_variable(Variable::Global(index), Value::input(&unescape(value)))?;
        }
        Ok(name.first().is_some_and(|first| !first.is_ascii_digit()))
    }

    fn execute_all(&mut self, blocks: &[Statement]) -> Result<()> {
        blocks.iter().try_for_each(|block| self.execute(block).map(drop))
    }

    fn begin_and_read(&mut self) -> Result<()> {
        let program = self.program;
        self.execute_all(&program.begin)?;
        let blocks = [&program.begin_file, &program.end_file, &program.end];
        if program.rules.is_empty() && blocks.iter().all(|blocks| blocks.is_empty()) {
            return Ok(());
        }
        let mut is_in_range = vec![false; program.rules.len()];
        while let Some(text) = self.next_input()? {
            self.set_record(text);
            match self.apply_rules(&mut is_in_range) {
                Err(Stop::Next) => {}
                Err(Stop::NextFile) => self.end_file()?,
                other => other?,
            }
        }
        Ok(())
    }

    fn apply_rules(&mut self, is_in_range: &mut [bool]) -> Result<()> {
        for (rule, is_in_range) in self.program.rules.iter().zip(is_in_range) {
            if !*is_in_range
                && let Some(first) = &rule.first
                && !self.evaluate(first)?.is_true()
            {
                continue;
            }
            if let Some(last) = &rule.last {
                *is_in_range = !self.evaluate(last)?.is_true();
            }
            self.execute(&rule.action)?;
        }
        Ok(())
    }

    /// The next record of the operands, which is counted.
    fn next_input(&mut self) -> Result<Option<Text>> {
        loop {
            let Some(file) = self.file.clone() else {
                if !self.begin_file()? {
                    return Ok(None);
                }
                continue;
            };
            let ending = self.record_ending()?;
            if let Some(Line { text, end }) = self.streams.read_operand(&file, &ending)? {
                self.set_special(RT, Value::Text(end));
                self.count_record(NR);
                self.count_record(FNR);
                return Ok(Some(text));
            }
            self.end_file()?;
        }
    }

    fn count_record(&mut self, counter: usize) {
        self.set_special(counter, Value::Number(self.special(counter).number() + 1.0));
    }

    /// Goes on to the next input, and says whether there is one.
    fn begin_file(&mut self) -> Result<bool> {
        let operands = self.array(Variable::Global(ARGV))?;
        while self.file.is_none() && (self.next_operand as f64) < self.special(ARGC).number() {
            let word = operands
                .borrow()
                .get(self.next_operand.to_string().as_bytes())
                .map(|word| self.text(word));
            self.next_operand += 1;
            if let Some(word) = word.filter(|word| !word.is_empty())
                && !self.assign(&word)?
            {
                self.file = Some(word);
            }
        }
        if !std::mem::replace(&mut self.has_opened_input, true) {
            self.file.get_or_insert_with(|| b"-".as_slice().into());
        }
        let Some(file) = self.file.clone() else { return Ok(false) };
        self.set_special(FILENAME, Value::Text(file));
        self.set_special(FNR, Value::count(0));
        match self.execute_all(&self.program.begin_file) {
            Err(Stop::NextFile) => self.file = None,
            other => other?,
        }
        Ok(true)
    }

    fn end_file(&mut self) -> Result<()> {
        self.file = None;
        self.streams.close_operand();
        self.execute_all(&self.program.end_file)
    }
}
