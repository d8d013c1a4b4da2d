//! bash's patterns, with the extended ones, on texts of any length.
//!
//! A pattern is matched from many places at once, so nothing is tried twice.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// A character of a pattern.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token {
    Quoted(char),
    /// A character that may be a wildcard.
    Active(char),
}

#[derive(Clone)]
enum Node {
    Star,
    /// One character that is among the members or, if the set is negated, is not.
    Set {
        is_negated: bool,
        members: Vec<Member>,
    },
    /// Alternatives in parentheses, after one of `?*+@!`.
    Group {
        kind: char,
        choices: Vec<Vec<Node>>,
    },
}

#[derive(Clone)]
enum Member {
    Range(RangeInclusive<char>),
    Class(String),
}

pub(super) struct Glob {
    nodes: Vec<Node>,
    ignores_case: bool,
}

impl Token {
    fn char(self) -> char {
        let (Self::Quoted(c) | Self::Active(c)) = self;
        c
    }
}

impl Glob {
    pub(super) fn new(mut tokens: &[Token], is_extended: bool, ignores_case: bool) -> Self {
        Self { nodes: sequence(&mut tokens, is_extended, &[]), ignores_case }
    }

    /// The pattern that matches the same texts, read backwards.
    pub(super) fn reversed(&self) -> Self {
        Self { nodes: reverse(&self.nodes), ignores_case: self.ignores_case }
    }

    /// The places where a match can end if it starts at one of these. Both are in order.
    pub(super) fn ends(&self, text: &[char], starts: Vec<usize>) -> Vec<usize> {
        self.after_all(&self.nodes, text, starts)
    }

    fn after_all(&self, nodes: &[Node], text: &[char], starts: Vec<usize>) -> Vec<usize> {
        nodes.iter().fold(starts, |places, node| self.after(node, text, places))
    }

    fn after(&self, node: &Node, text: &[char], mut places: Vec<usize>) -> Vec<usize> {
        let Some(&first) = places.first() else { return places };
        match node {
            Node::Star => (first..=text.len()).collect(),
            Node::Set { is_negated, members } => {
                let is_taken = |c: &char| self.is_among(*c, members) != *is_negated;
                places.retain(|place| text.get(*place).is_some_and(is_taken));
                places.iter_mut().for_each(|place| *place += 1);
                places
            }
            Node::Group { kind, choices } => {
                self.after_group(*kind, choices, text, places).into_iter().collect()
            }
        }
    }

    fn after_group(
        &self,
        kind: char,
        choices: &[Vec<Node>],
        text: &[char],
        mut places: Vec<usize>,
    ) -> BTreeSet<usize> {
        let once = |starts: &[usize]| -> BTreeSet<usize> {
            choices.iter().flat_map(|nodes| self.after_all(nodes, text, starts.to_vec())).collect()
        };
        let mut ends = BTreeSet::new();
        if matches!(kind, '?' | '*') {
            ends.extend(&places);
        }
        match kind {
            '!' => {
                for start in places {
                    let matched = once(&[start]);
                    ends.extend((start..=text.len()).filter(|end| !matched.contains(end)));
                }
            }
            '*' | '+' => {
                while !places.is_empty() {
                    places = once(&places).into_iter().filter(|end| ends.insert(*end)).collect();
                }
            }
            _ => ends.extend(once(&places)),
        }
        ends
    }

    fn is_among(&self, c: char, members: &[Member]) -> bool {
        members.iter().any(|member| match member {
            Member::Range(range) if range.contains(&c) => true,
            Member::Range(range) if self.ignores_case => {
                c.to_lowercase().chain(c.to_uppercase()).any(|other| range.contains(&other))
            }
            Member::Range(_) => false,
            Member::Class(name) => is_in_class(c, name),
        })
    }
}

fn is_in_class(c: char, name: &str) -> bool {
    match name {
        "alnum" => c.is_alphanumeric(),
        "alpha" => c.is_alphabetic(),
        "ascii" => c.is_ascii(),
        "blank" => c == ' ' || c == '\t',
        "cntrl" => c.is_control(),
        "digit" => c.is_ascii_digit(),
        "graph" => !c.is_control() && !c.is_whitespace(),
        "lower" => c.is_lowercase(),
        "print" => !c.is_control(),
        "punct" => !c.is_control() && !c.is_whitespace() && !c.is_alphanumeric(),
        "space" => c.is_whitespace(),
        "upper" => c.is_uppercase(),
        "word" => c.is_alphanumeric() || c == '_',
        "xdigit" => c.is_ascii_hexdigit(),
        _ => false,
    }
}

fn reverse(nodes: &[Node]) -> Vec<Node> {
    let reversed = |node: &Node| match node {
        Node::Group { kind, choices } => {
            Node::Group { kind: *kind, choices: choices.iter().map(|one| reverse(one)).collect() }
        }
        other => other.clone(),
    };
    nodes.iter().rev().map(reversed).collect()
}

/// Reads nodes up to one of the `closers`, or to the end.
fn sequence(tokens: &mut &[Token], is_extended: bool, closers: &[Token]) -> Vec<Node> {
    let mut nodes = Vec::new();
    while let Some(&token) = tokens.first().filter(|token| !closers.contains(token)) {
        tokens.split_off_first();
        nodes.push(match token {
            Token::Active(kind @ ('?' | '*' | '+' | '@' | '!'))
                if is_extended && let Some(choices) = choices(tokens) =>
            {
                Node::Group { kind, choices }
            }
            Token::Active('*') => Node::Star,
            Token::Active('?') => Node::Set { is_negated: true, members: Vec::new() },
            Token::Active('[') if let Some(set) = set(tokens) => set,
            _ => {
                let members = vec![Member::Range(token.char()..=token.char())];
                Node::Set { is_negated: false, members }
            }
        });
    }
    nodes
}

/// Reads `(A|B)`, if that is next.
fn choices(tokens: &mut &[Token]) -> Option<Vec<Vec<Node>>> {
    let mut ahead = tokens.strip_prefix(&[Token::Active('(')])?;
    let mut choices = Vec::new();
    loop {
        choices.push(sequence(&mut ahead, true, &['|', ')'].map(Token::Active)));
        if ahead.split_off_first()?.char() == ')' {
            *tokens = ahead;
            return Some(choices);
        }
    }
}

/// Reads the rest of a bracket expression, if it has an end.
fn set(tokens: &mut &[Token]) -> Option<Node> {
    let is_negated = matches!(tokens.first()?, Token::Active('!' | '^'));
    let mut ahead = &tokens[usize::from(is_negated)..];
    let mut members = Vec::new();
    loop {
        ahead = match ahead {
            [Token::Active(']'), rest @ ..] if !members.is_empty() => {
                *tokens = rest;
                return Some(Node::Set { is_negated, members });
            }
            [Token::Active('['), Token::Active(':'), rest @ ..] => {
                let length = rest.iter().position(|token| token.char() == ':')?;
                members.push(Member::Class(rest[..length].iter().map(|one| one.char()).collect()));
                rest.get(length + ":]".len()..)?
            }
            [first, Token::Active('-'), last, rest @ ..] if *last != Token::Active(']') => {
                members.push(Member::Range(first.char()..=last.char()));
                rest
            }
            [only, rest @ ..] => {
                members.push(Member::Range(only.char()..=only.char()));
                rest
            }
            [] => return None,
        };
    }
}
