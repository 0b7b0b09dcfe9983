//! Queries as trees: unresolved ([`Term`], [`Query`]) and resolved ([`Expr`], [`Plan`]).

mod evaluate;
mod expr;
mod lineage;
mod node;
mod query;
mod source;
mod term;

pub use evaluate::Evaluator;
pub use expr::{Attr, AttrId, Column, Expr, Generator, Has, Kind, Order, Ranking, Window};
pub use node::{Cache, JoinKind, Layout, Node, Op, Plan};
pub use query::{Grouping, JoinOn, Query, SetOp, Step};
pub use source::{Context, Estimate, Local, Partitions, Range, Request, Round, Source, Trials};
pub use term::{Edge, Form, Frame, Term, Usage};
