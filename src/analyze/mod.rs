//! The analyzer: gives names their columns, functions their overloads and values their casts.
//!
//! Each step is resolved once, against inputs that are resolved already, so that planning time
//! grows in step with the plan.

mod calls;
mod coercion;
mod columns;
mod grouping;
mod joins;
mod lambdas;
mod names;
mod nested;
mod operators;
mod reshape;
mod resolver;
mod select;
mod signature;
mod special;
mod steps;
mod subqueries;
mod windows;

use std::sync::Arc;

pub use columns::UNRESOLVED_OUTER;
pub use names::display;
pub use resolver::Resolver;
pub use special::NAMES as SPECIAL_NAMES;

use crate::base::{Result, Settings};
use crate::plan::{Plan, Term};

/// What a session defines.
pub trait Catalog {
    fn table(&self, name: &[String]) -> Result<Plan>;

    /// What a call of a function that the user registered stands for.
    fn function(&self, name: &str, args: &[Term]) -> Option<Result<Term>>;
}

#[derive(Clone)]
pub struct Analyzer<'a> {
    settings: Arc<Settings>,
    catalog: &'a dyn Catalog,
    /// Those of `WITH`, the innermost last.
    tables: Vec<(String, Plan)>,
    /// The inputs of the queries around this one, the innermost last.
    enclosing: Vec<Plan>,
}

impl<'a> Analyzer<'a> {
    pub fn new(settings: Arc<Settings>, catalog: &'a dyn Catalog) -> Self {
        Analyzer { settings, catalog, tables: Vec::new(), enclosing: Vec::new() }
    }

    /// For a subquery that may name the columns of `input`.
    fn within(&self, input: &Plan) -> Self {
        let mut inner = self.clone();
        inner.enclosing.push(input.clone());
        inner
    }
}
