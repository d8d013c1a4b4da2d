//! Parses a module, once its tokens show that its tree will be shallow enough to walk and to drop.

use ruff_python_ast::ModModule;
use ruff_python_ast::token::TokenKind as Token;
use ruff_python_parser::{Mode, lexer, parse_module};

use crate::problem::Problem;
use crate::text::Lines;

const MOST_DEPTH: usize = 1000;

pub(super) fn module(file: &str, source: &str, lines: &Lines) -> Result<ModModule, Problem> {
    if is_too_deep(source) {
        // The lexer gives no positions, so find the first line by which the source is too deep.
        let line = lines.starts().partition_point(|&start| !is_too_deep(&source[..start]));
        let reason = format!("nests or chains more than {MOST_DEPTH} operations; split them up");
        return Err(Problem::at(file, line, reason));
    }
    parse_module(source).map(|parsed| parsed.into_syntax()).map_err(|error| {
        let line = lines.at(error.location.start().to_usize());
        Problem::at(file, line, format!("not valid Python 3: {}", error.error))
    })
}

/// One statement, or what is between a pair of brackets.
#[derive(Default)]
struct Frame {
    /// The token that ends it.
    closer: Option<Token>,
    /// The operators and keywords of the current element. Each may add a level to the tree.
    operators: usize,
    /// The depth of the deepest brackets in the current element.
    inner: usize,
    /// The depth of the deepest element so far.
    deepest: usize,
    /// How many `lambda`s have not reached their colon. A comma in one ends no element.
    unfinished: usize,
    /// Nor does a comma after `yield`.
    yielded: bool,
}

impl Frame {
    fn depth(&self) -> usize {
        self.deepest.max(self.operators + self.inner)
    }
}

/// Whether an upper bound on the depth of the syntax tree passes the limit.
fn is_too_deep(source: &str) -> bool {
    let mut tokens = lexer::lex(source, Mode::Module);
    let (mut frame, mut outer) = (Frame::default(), Vec::<Frame>::new());
    // The indentation, and the operators that the outer frames have seen.
    let (mut blocks, mut above) = (0_usize, 0);
    loop {
        let token = tokens.next_token();
        if let Some(closer) = closer_of(token) {
            // A bracket may be a call or an index, but adjacent strings are one node.
            frame.operators += usize::from(token.is_operator());
            above += frame.operators;
            outer.push(std::mem::take(&mut frame));
            frame.closer = Some(closer);
        } else if frame.closer == Some(token) {
            let depth = frame.depth();
            frame = outer.pop().unwrap_or_default();
            above -= frame.operators;
            frame.inner = frame.inner.max(depth);
        } else {
            match token {
                Token::EndOfFile => return false,
                Token::Indent => blocks += 1,
                Token::Dedent => blocks = blocks.saturating_sub(1),
                Token::Newline | Token::Semi if outer.is_empty() => frame = Frame::default(),
                Token::Comma if frame.unfinished == 0 && !frame.yielded => {
                    frame = Frame { closer: frame.closer, deepest: frame.depth(), ..frame };
                    (frame.operators, frame.inner) = (0, 0);
                }
                Token::Comma | Token::None | Token::True | Token::False => {}
                _ => {
                    frame.operators += usize::from(token.is_operator() || token.is_keyword());
                    frame.yielded |= token == Token::Yield;
                    frame.unfinished += usize::from(token == Token::Lambda);
                    frame.unfinished -= usize::from(token == Token::Colon && frame.unfinished > 0);
                }
            }
        }
        if blocks + above + frame.depth() > MOST_DEPTH {
            return true;
        }
    }
}

fn closer_of(token: Token) -> Option<Token> {
    match token {
        Token::Lpar => Some(Token::Rpar),
        Token::Lsqb => Some(Token::Rsqb),
        Token::Lbrace => Some(Token::Rbrace),
        Token::FStringStart => Some(Token::FStringEnd),
        Token::TStringStart => Some(Token::TStringEnd),
        _ => None,
    }
}
