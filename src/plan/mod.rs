//! Queries as trees: unresolved ([`Term`], [`Query`]) and resolved ([`Expr`], [`Plan`]).

mod context;
mod evaluate;
mod expr;
mod generated;
mod lineage;
mod node;
mod partitions;
mod query;
mod sieve;
mod source;
mod term;

pub use context::{Cluster, Context, RemoteStage};
pub use evaluate::{Evaluator, Positions};
pub use expr::{Attr, AttrId, Column, Expr, Generator, Has, Kind, Order, Ranking, Window};
pub use generated::{Range, Trials};
pub use node::{Cache, JoinKind, Layout, Node, Op, Plan};
pub use partitions::{Compute, Partitions, checked};
pub use query::{Grouping, JoinOn, Query, SetOp, Step};
pub use sieve::Sieve;
pub use source::{Estimate, Local, Request, Round, Source};
pub use term::{Edge, Form, Frame, Term, Usage};
