//! The parser's place in the tokens, and the steps that all of the grammar uses.

use std::collections::HashMap;

use super::lexer::{Class, Token, tokenize};
use crate::base::{Error, Result, deep};
use crate::plan::Term;

/// How deep brackets, subqueries and types may nest in SQL text.
const MAX_NESTING: usize = 1000;

/// The values of `:name` and of each `?`.
#[derive(Default)]
pub struct Parameters {
    pub named: HashMap<String, Term>,
    pub positional: Vec<Term>,
}

pub struct Parser<'a> {
    text: &'a str,
    pub tokens: Vec<Token>,
    pub at: usize,
    pub parameters: Parameters,
    /// The relations that the hints of the current `SELECT` want broadcast.
    pub broadcasts: Vec<String>,
    nesting: usize,
}

impl<'a> Parser<'a> {
    /// Reads all of `text`, but for closing semicolons, by `rule`.
    pub fn whole<T>(text: &'a str, parameters: Parameters, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut parser =
            Parser { text, tokens: tokenize(text)?, at: 0, parameters, broadcasts: Vec::new(), nesting: 0 };
        let result = rule(&mut parser)?;
        while parser.eat(";") {}
        if parser.is("|>") {
            unsupported!("SQL's pipe syntax");
        }
        if parser.at < parser.tokens.len() { Err(parser.unexpected("the end")) } else { Ok(result) }
    }

    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= MAX_NESTING {
            fail!(
                Parse,
                "FAILED_TO_PARSE_TOO_COMPLEX",
                "The SQL nests more than {MAX_NESTING} deep. Divide it into views."
            );
        }
        self.nesting += 1;
        let result = deep(|| rule(self));
        self.nesting -= 1;
        result
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        let Some(token) = self.tokens.get(self.at) else {
            return error!(Parse, "PARSE_SYNTAX_ERROR", "The SQL ends where {wanted} should come.");
        };
        let (before, rest) = self.text.split_at(token.span.start);
        let (line, near) = (
            before.matches('\n').count() + 1,
            rest.lines().next().unwrap_or_default().chars().take(40).collect::<String>(),
        );
        error!(Parse, "PARSE_SYNTAX_ERROR", "In line {line}, {wanted} should come where the SQL has: {near}")
    }

    pub fn class(&self, ahead: usize) -> Option<Class> {
        self.tokens.get(self.at + ahead).map(|token| token.class)
    }

    /// Whether these keywords or symbols, which spaces separate, come `ahead` tokens on.
    pub fn is_at(&self, ahead: usize, words: &str) -> bool {
        words.split(' ').enumerate().all(|(offset, word)| {
            let token = self.tokens.get(self.at + ahead + offset);
            token.is_some_and(|token| {
                matches!(token.class, Class::Word | Class::Symbol) && token.text.eq_ignore_ascii_case(word)
            })
        })
    }

    pub fn is(&self, words: &str) -> bool {
        self.is_at(0, words)
    }

    pub fn eat(&mut self, words: &str) -> bool {
        let found = self.is(words);
        self.at += if found { words.split(' ').count() } else { 0 };
        found
    }

    pub fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|words| self.eat(words))
    }

    pub fn expect(&mut self, words: &str) -> Result<()> {
        if self.eat(words) { Ok(()) } else { Err(self.unexpected(&words.to_uppercase())) }
    }

    /// The next token's text, if it is of this class.
    pub fn take(&mut self, class: Class) -> Option<String> {
        let text = self.tokens.get(self.at).filter(|token| token.class == class)?.text.clone();
        self.at += 1;
        Some(text)
    }

    pub fn name(&mut self) -> Result<String> {
        self.take(Class::Word).or_else(|| self.take(Class::Quoted)).ok_or_else(|| self.unexpected("a name"))
    }

    pub fn is_name(&self, ahead: usize) -> bool {
        matches!(self.class(ahead), Some(Class::Word | Class::Quoted))
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn bracketed<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inner = self.nested(rule)?;
        self.expect(")")?;
        Ok(inner)
    }

    /// A list in brackets, which may be empty.
    pub fn bracketed_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.bracketed(|parser| if parser.is(")") { Ok(Vec::new()) } else { parser.list(item) })
    }

    /// What `rule` reads, if `words` introduce it.
    pub fn after<T>(&mut self, words: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(words).then(|| rule(self)).transpose()
    }

    /// A name after `AS`, or one that is no word with which the query goes on.
    pub fn alias(&mut self) -> Result<Option<String>> {
        const GOING_ON: &str = "from where group having window qualify order sort cluster distribute limit offset \
                                union except minus intersect join inner cross left right full semi anti natural on \
                                using lateral pivot unpivot tablesample for select when then else end";
        let bare = self.is_name(0) && !GOING_ON.split(' ').any(|word| self.is(word));
        (self.eat("as") || bare).then(|| self.name()).transpose()
    }
}
