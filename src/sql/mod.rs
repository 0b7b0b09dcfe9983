//! Spark's SQL, read into the same unresolved trees that the DataFrame API builds.

mod expressions;
mod lexer;
mod literals;
mod parser;
mod queries;
mod relations;
mod types;

pub use lexer::tokenize;
pub use parser::Parameters;

use crate::base::{DataType, Result};
use crate::plan::{Form, Query, Term};
use parser::Parser;

pub fn query(text: &str, parameters: Parameters) -> Result<Query> {
    Parser::whole(text, parameters, Parser::query)
}

/// An item of a select list.
pub fn term(text: &str) -> Result<Term> {
    Parser::whole(text, Parameters::default(), Parser::item)
}

/// A type, or a list of fields such as `a int, b string`.
pub fn data_type(text: &str) -> Result<DataType> {
    let fields =
        |_| Parser::whole(text, Parameters::default(), |parser| Ok(DataType::record(parser.list(Parser::field)?)));
    Parser::whole(text, Parameters::default(), Parser::data_type)
        .or_else(|first| fields(()).map_err(|second| if text.trim().contains(' ') { second } else { first }))
}

/// A column's name as the DataFrame API takes it: parts between dots, in backticks where they hold one.
pub fn column(name: &str) -> Result<Term> {
    let invalid = || {
        error!(
            Analysis,
            "INVALID_ATTRIBUTE_NAME_SYNTAX",
            "{name} is no column's name. Put a name that holds a dot or a backtick in backticks, and double those \
             within it."
        )
    };
    let (mut parts, mut rest) = (Vec::new(), name);
    while rest != "*" {
        let (part, after) = match rest.starts_with('`') {
            true => lexer::backticked(rest).ok_or_else(invalid)?,
            false => Some(rest.split_at(rest.find('.').unwrap_or(rest.len())))
                .filter(|(part, _)| !part.contains('`') && (!part.is_empty() || name.is_empty()))
                .map(|(part, after)| (part.to_string(), after))
                .ok_or_else(invalid)?,
        };
        parts.push(part);
        if after.is_empty() {
            return Ok(Term::leaf(Form::Name(parts)));
        }
        rest = after.strip_prefix('.').ok_or_else(invalid)?;
    }
    Ok(Term::leaf(Form::Star(parts, Vec::new())))
}
