//! Parses an awk program: its rules and functions here, and the rest in the modules below.

mod expressions;
mod statements;
mod tokens;

use super::tree::{Function, Program, Rule, SPECIALS, Statement, Variable};
use tokens::{Lexeme, Token};
pub(super) use tokens::{bracket_length, take_digits, unescape};

/// How much of the program is shown from a mistake on.
const SHOWN: usize = 30;

type Parsed<T> = Result<T, String>;

struct Parser<'a> {
    source: &'a [u8],
    lexemes: Vec<Lexeme>,
    next: usize,
    program: Program,
    /// The parameters of the function that is being read.
    locals: Vec<String>,
    /// Whether `>` and `|` would redirect a `print`.
    is_in_print: bool,
}

pub(super) fn program(source: &[u8]) -> Parsed<Program> {
    let mut parser = Parser {
        source,
        lexemes: tokens::split(source).map_err(|start| mistake(source, start))?,
        next: 0,
        program: Program { globals: SPECIALS.map(str::to_owned).into(), ..Program::default() },
        locals: Vec::new(),
        is_in_print: false,
    };
    parser.skip_separators();
    while *parser.peek() != Token::End {
        parser.item()?;
        parser.skip_separators();
    }
    match parser.program.functions.iter().find(|function| function.body.is_none()) {
        Some(function) => Err(format!("function '{}' is not defined", function.name)),
        None => Ok(parser.program),
    }
}

fn mistake(source: &[u8], start: usize) -> String {
    let line = memchr::memchr_iter(b'\n', &source[..start]).count() + 1;
    let rest = String::from_utf8_lossy(&source[start..]);
    match rest.lines().next().unwrap_or_default() {
        "" => format!("line {line}: syntax error at its end"),
        rest => format!("line {line}: syntax error at '{rest:.SHOWN$}'"),
    }
}

impl Parser<'_> {
    fn peek(&self) -> &Token {
        self.ahead(0)
    }

    fn ahead(&self, count: usize) -> &Token {
        self.lexemes.get(self.next + count).map_or(&Token::End, |lexeme| &lexeme.token)
    }

    fn is(&self, symbol: &'static str) -> bool {
        *self.peek() == Token::Symbol(symbol)
    }

    /// Takes the next token if it is one of these.
    fn take_any(&mut self, symbols: &[&'static str]) -> Option<&'static str> {
        let found = symbols.iter().copied().find(|symbol| self.is(symbol))?;
        self.next += 1;
        Some(found)
    }

    fn take(&mut self, symbol: &'static str) -> bool {
        self.take_any(&[symbol]).is_some()
    }

    fn expect(&mut self, symbol: &'static str) -> Parsed<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.mistake()) }
    }

    fn mistake(&self) -> String {
        mistake(
            self.source,
            self.lexemes.get(self.next).map_or(self.source.len(), |next| next.start),
        )
    }

    fn skip_lines(&mut self) {
        while self.take("\n") {}
    }

    fn skip_separators(&mut self) {
        while self.take_any(&["\n", ";"]).is_some() {}
    }

    fn name(&mut self) -> Parsed<String> {
        let (Token::Name(name) | Token::Called(name)) = self.peek().clone() else {
            return Err(self.mistake());
        };
        self.next += 1;
        Ok(name)
    }

    fn variable(&mut self) -> Parsed<Variable> {
        let name = self.name()?;
        if let Some(index) = self.locals.iter().position(|local| *local == name) {
            return Ok(Variable::Local(index));
        }
        if name == "SYMTAB" {
            return Err("there is no SYMTAB here".to_owned());
        }
        let globals = &mut self.program.globals;
        Ok(Variable::Global(globals.iter().position(|global| *global == name).unwrap_or_else(
            || {
                globals.push(name);
                globals.len() - 1
            },
        )))
    }

    /// The place of a function, which need not be defined yet.
    fn function(&mut self, name: String) -> usize {
        let functions = &mut self.program.functions;
        functions.iter().position(|function| function.name == name).unwrap_or_else(|| {
            functions.push(Function { name, parameters: 0, body: None });
            functions.len() - 1
        })
    }

    fn item(&mut self) -> Parsed<()> {
        if self.take_any(&["function", "func"]).is_some() {
            return self.definition();
        }
        if let Some(moment) = self.take_any(&["BEGIN", "BEGINFILE", "ENDFILE", "END"]) {
            let block = self.block()?;
            match moment {
                "BEGIN" => self.program.begin.push(block),
                "BEGINFILE" => self.program.begin_file.push(block),
                "ENDFILE" => self.program.end_file.push(block),
                _ => self.program.end.push(block),
            }
            return Ok(());
        }
        let first = if self.is("{") { None } else { Some(self.expression()?) };
        let mut last = None;
        if self.take(",") {
            self.skip_lines();
            last = Some(self.expression()?);
        }
        let action = if self.is("{") {
            self.block()?
        } else {
            self.end_of_statement()?;
            Statement::Print(Vec::new(), None)
        };
        self.program.rules.push(Rule { first, last, action });
        Ok(())
    }

    fn definition(&mut self) -> Parsed<()> {
        let name = self.name()?;
        let index = self.function(name);
        self.expect("(")?;
        while !self.take(")") {
            let parameter = self.name()?;
            self.locals.push(parameter);
            self.take(",");
            self.skip_lines();
        }
        self.skip_lines();
        let body = self.block()?;
        let function = &mut self.program.functions[index];
        function.parameters = std::mem::take(&mut self.locals).len();
        match function.body.replace(body) {
            Some(_) => Err(format!("function '{}' is defined twice", function.name)),
            None => Ok(()),
        }
    }
}
