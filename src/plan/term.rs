//! Expressions as the user wrote them, in Python or in SQL.

use std::sync::Arc;

use super::{Attr, Expr, Order, Query};
use crate::base::{DataType, Value, deep};
use crate::workers::PythonFunction;

#[derive(Clone)]
pub enum Form {
    Name(Vec<String>),
    /// What precedes the star, and the columns to leave out. A DataFrame's own star has its
    /// columns as arguments.
    Star(Vec<String>, Vec<String>),
    /// A column, and the plan that it was taken from.
    Bound(Attr, u64),
    Resolved(Expr),
    Literal(Value, DataType),
    /// `$0` in a function's definition.
    Argument(usize),
    Call {
        name: String,
        distinct: bool,
    },
    /// An aggregate, and the condition of its `FILTER`.
    Filtered,
    /// A call, and the keys of its `WITHIN GROUP`.
    WithinGroup,
    /// A call with `IGNORE NULLS`.
    IgnoringNulls,
    Python(Arc<PythonFunction>),
    Lambda(Vec<String>),
    Variable(String),
    /// The names, and metadata.
    Alias(Vec<String>, Option<Arc<str>>),
    Cast {
        to: DataType,
        lenient: bool,
    },
    /// In SQL, unlike in Python, a cast of a cast does not keep its column's name.
    Unnamed,
    Sorted(Order),
    /// A function, this many partition keys, and the sort keys.
    Over(usize, Option<Frame>),
    Outer,
    Subquery(Usage, Query),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Scalar,
    Exists,
    In,
}

#[derive(Clone)]
pub struct Frame {
    /// Whether offsets count rows, not values.
    pub rows: bool,
    pub edges: [Edge; 2],
}

#[derive(Clone)]
pub enum Edge {
    Unbounded,
    Current,
    Preceding(Term),
    Following(Term),
}

pub struct TermNode {
    pub form: Form,
    pub args: Vec<Term>,
    pub depth: usize,
}

#[derive(Clone)]
pub struct Term(Arc<TermNode>);

impl std::ops::Deref for Term {
    type Target = TermNode;

    fn deref(&self) -> &TermNode {
        &self.0
    }
}

impl Drop for TermNode {
    fn drop(&mut self) {
        deep(|| self.args.clear());
    }
}

impl Term {
    pub fn new(form: Form, args: Vec<Term>) -> Term {
        let depth = 1 + args.iter().map(|arg| arg.depth).max().unwrap_or(0);
        Term(Arc::new(TermNode { form, args, depth }))
    }

    pub fn leaf(form: Form) -> Term {
        Term::new(form, Vec::new())
    }

    pub fn name(name: &str) -> Term {
        Term::leaf(Form::Name(vec![name.into()]))
    }

    pub fn star() -> Term {
        Term::leaf(Form::Star(Vec::new(), Vec::new()))
    }

    pub fn literal(value: impl Into<Value>, data_type: DataType) -> Term {
        Term::leaf(Form::Literal(value.into(), data_type))
    }

    pub fn text(text: &str) -> Term {
        Term::literal(text, DataType::String)
    }

    /// An int if it fits, else a long.
    pub fn integer(number: i64) -> Term {
        Term::literal(number, if i32::try_from(number).is_ok() { DataType::Int } else { DataType::Long })
    }

    pub fn call(name: &str, args: Vec<Term>) -> Term {
        Term::new(Form::Call { name: name.into(), distinct: false }, args)
    }

    pub fn wrapped(self, form: Form) -> Term {
        Term::new(form, vec![self])
    }

    pub fn alias(self, name: &str) -> Term {
        self.wrapped(Form::Alias(vec![name.into()], None))
    }

    pub fn unaliased(&self) -> &Term {
        if let Form::Alias(..) = self.form { self.args[0].unaliased() } else { self }
    }

    /// The function's name in lower case, if this is a call.
    pub fn called(&self) -> Option<String> {
        if let Form::Call { name, .. } = &self.form { Some(name.to_lowercase()) } else { None }
    }
}

impl From<Expr> for Term {
    fn from(expr: Expr) -> Term {
        Term::leaf(Form::Resolved(expr))
    }
}
