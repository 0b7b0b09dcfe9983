//! Resolved expressions: typed, with every cast written out and every column known by its id.

use std::hash::Hash;
use std::sync::Arc;

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};
use siphasher::sip128::{Hasher128, SipHasher13};

use super::{Plan, Sieve};
use crate::base::{DataType, Field, Result, Value, array_of, deep, fresh_id};
use crate::functions::Call;
use crate::functions::random::Draw;
use crate::workers::PythonFunction;

pub type AttrId = u64;
pub type Attr = Arc<Column>;

/// A column of a plan. It keeps its id through the steps that pass it on unchanged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub id: AttrId,
    pub field: Field,
    /// The table or alias that it belongs to.
    pub qualifier: Vec<String>,
    /// A key of one side of a `USING` join, which only a qualified or bound name finds.
    pub hidden: bool,
}

impl Column {
    pub fn of(field: Field) -> Attr {
        Arc::new(Column { id: fresh_id(), field, qualifier: Vec::new(), hidden: false })
    }

    /// A new column to hold an expression's values.
    pub fn holding(name: &str, expr: &Expr) -> Attr {
        Column::of(Field::new(name, expr.data_type.clone(), expr.nullable))
    }

    pub fn with(&self, change: impl FnOnce(&mut Column)) -> Attr {
        let mut column = self.clone();
        change(&mut column);
        Arc::new(column)
    }

    pub fn renewed(&self) -> Attr {
        self.with(|column| column.id = fresh_id())
    }
}

impl std::ops::Deref for Column {
    type Target = Field;

    fn deref(&self) -> &Field {
        &self.field
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Order {
    pub descending: bool,
    pub nulls_first: bool,
}

impl Order {
    pub const ASCENDING: Order = Order { descending: false, nulls_first: true };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ranking {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile(usize),
    /// The value this many rows on, else the second argument.
    Offset {
        rows: i64,
        skips_nulls: bool,
    },
    Nth {
        number: usize,
        skips_nulls: bool,
    },
}

/// Its expression's arguments are the function, the partition keys and the sort keys; and then, for
/// each edge of a range that has an offset, the sort key and its bound in one type.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Window {
    pub partition_keys: usize,
    pub orders: Vec<Order>,
    pub rows: bool,
    /// `None` is unbounded and 0 the current row. In a range, any other number stands for an offset.
    pub edges: [Option<i64>; 2],
    /// What is made of the aggregate, which is its one column. Where that gathers a frame's values, this
    /// is computed once for each frame, and the values are not copied to each row.
    pub finish: Option<Expr>,
}

/// Makes a row of each element of its argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Generator {
    /// Whether an empty list gives a row of nulls.
    pub outer: bool,
    pub position: bool,
    /// Whether the element's fields become columns.
    pub inline: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Kind {
    Column(Attr),
    /// A column of an enclosing query.
    Outer(Attr),
    /// `written` says that it was not worked out from other constants.
    Literal {
        value: Value,
        #[serde(skip, default = "no_array")]
        array: ArrayRef,
        written: bool,
    },
    Scalar(Arc<Call>),
    And,
    Or,
    /// Conditions and values in turn, and last the value otherwise.
    Case,
    Coalesce,
    /// What to draw, the seed, and a number for this use's own state.
    Draw(Draw, i64, u64),
    Now,
    Python(Arc<PythonFunction>),
    /// A parameter of an enclosing lambda.
    Variable(AttrId),
    /// A body, and a list for each of its parameters. Gives the list of the body's values.
    Each(Vec<AttrId>),
    /// A body, and the value of its one parameter, which is so computed once.
    Let(AttrId),
    /// A body of the total so far and an element, the list, and the start.
    Fold([AttrId; 2]),
    /// A body that compares two elements, and the list.
    SortWith([AttrId; 2]),
    /// With `filtered`, the last argument is the condition.
    Aggregate {
        call: Arc<Call>,
        distinct: bool,
        filtered: bool,
    },
    Ranking(Ranking),
    Window(Window),
    /// The bits that say which of its arguments, or of all keys, a grouping set leaves out.
    Grouping,
    Generator(Generator),
    /// Only the scheduler adds this, to a plan that is running.
    Sieve(Arc<Sieve>),
    #[serde(skip)]
    Subquery(Plan),
    /// Whether the plan has a row for which the argument holds.
    #[serde(skip)]
    Exists(Plan),
}

/// Stands in until the expression, which knows the type, is read.
fn no_array() -> ArrayRef {
    array_of(&[], &DataType::Null)
}

/// What an expression holds anywhere within it.
pub struct Has;

impl Has {
    pub const COLUMN: u16 = 1;
    pub const OUTER: u16 = 1 << 1;
    pub const AGGREGATE: u16 = 1 << 2;
    pub const WINDOW: u16 = 1 << 3;
    pub const GENERATOR: u16 = 1 << 4;
    pub const SUBQUERY: u16 = 1 << 5;
    /// Its value depends on more than its row.
    pub const CHANCE: u16 = 1 << 6;
    /// It may raise, or is costly: it must see only the rows that reach it.
    pub const RISK: u16 = 1 << 7;
    pub const PYTHON: u16 = 1 << 8;
}

pub struct ExprNode {
    pub kind: Kind,
    pub args: Vec<Expr>,
    pub data_type: DataType,
    pub nullable: bool,
    /// Equal for expressions that are the same.
    pub fingerprint: u128,
    /// How many nodes it has, counting shared ones each time.
    pub size: usize,
    holds: u16,
}

#[derive(Clone)]
pub struct Expr(Arc<ExprNode>);

impl std::ops::Deref for Expr {
    type Target = ExprNode;

    fn deref(&self) -> &ExprNode {
        &self.0
    }
}

impl Drop for ExprNode {
    fn drop(&mut self) {
        if !self.args.is_empty() {
            deep(|| self.args.clear());
        }
    }
}

impl Serialize for Expr {
    fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        deep(|| (&self.kind, &self.args, &self.data_type, self.nullable).serialize(out))
    }
}

impl<'de> Deserialize<'de> for Expr {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Expr, D::Error> {
        let (mut kind, args, data_type, nullable) = deep(|| Deserialize::deserialize(input))?;
        if let Kind::Literal { value, array, .. } = &mut kind {
            *array = array_of(std::slice::from_ref(value), &data_type);
        }
        Ok(Expr::new(kind, args, data_type, nullable))
    }
}

impl Hash for Expr {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Kind {
    /// Feeds what tells this kind from others to `hasher`, and gives what it holds.
    fn identify(&self, hasher: &mut SipHasher13) -> u16 {
        std::mem::discriminant(self).hash(hasher);
        let mut with = |details: &dyn Fn(&mut SipHasher13), holds: u16| {
            details(hasher);
            holds
        };
        match self {
            Kind::Column(attr) => with(&|hasher| attr.id.hash(hasher), Has::COLUMN),
            Kind::Outer(attr) => with(&|hasher| attr.id.hash(hasher), Has::OUTER),
            Kind::Literal { value, .. } => with(&|hasher| (value, value.float().map(f64::to_bits)).hash(hasher), 0),
            Kind::Scalar(call) => with(
                &|hasher| (call.name, call.lenient, call.tried).hash(hasher),
                if call.entry.never_fails { 0 } else { Has::RISK },
            ),
            Kind::Draw(draw, seed, id) => with(&|hasher| (draw, seed, id).hash(hasher), Has::CHANCE | Has::RISK),
            Kind::Python(function) => with(
                &|hasher| function.id.hash(hasher),
                Has::PYTHON | Has::RISK | if function.deterministic { 0 } else { Has::CHANCE },
            ),
            Kind::Sieve(sieve) => with(&|hasher| sieve.id.hash(hasher), 0),
            Kind::Variable(id) => with(&|hasher| id.hash(hasher), 0),
            Kind::Aggregate { call, distinct, filtered } => {
                with(&|hasher| (call.name, distinct, filtered).hash(hasher), Has::AGGREGATE)
            }
            Kind::Grouping => Has::AGGREGATE,
            Kind::Ranking(ranking) => with(&|hasher| ranking.hash(hasher), Has::WINDOW),
            Kind::Window(window) => with(&|hasher| window.hash(hasher), Has::WINDOW),
            Kind::Generator(generator) => with(&|hasher| generator.hash(hasher), Has::GENERATOR),
            Kind::Subquery(plan) | Kind::Exists(plan) => with(&|hasher| plan.id.hash(hasher), Has::SUBQUERY),
            Kind::And
            | Kind::Or
            | Kind::Case
            | Kind::Coalesce
            | Kind::Now
            | Kind::Each(_)
            | Kind::Let(_)
            | Kind::Fold(_)
            | Kind::SortWith(_) => 0,
        }
    }
}

impl Expr {
    pub fn new(kind: Kind, args: Vec<Expr>, data_type: DataType, nullable: bool) -> Expr {
        let mut hasher = SipHasher13::new();
        let mut holds = kind.identify(&mut hasher);
        if !matches!(kind, Kind::Column(_)) {
            data_type.hash(&mut hasher);
        }
        match &kind {
            Kind::Scalar(call) if matches!(call.name, "_add" | "_multiply" | "_equal") => {
                args.iter().fold(0u128, |sum, arg| sum.wrapping_add(arg.fingerprint)).hash(&mut hasher)
            }
            _ => args.iter().for_each(|arg| arg.fingerprint.hash(&mut hasher)),
        }
        // The function of a window is no aggregate of the query, though its arguments may be.
        let windowed = usize::from(matches!(kind, Kind::Window(_)));
        holds |= args[windowed..]
            .iter()
            .chain(args[..windowed].iter().flat_map(|function| &function.args))
            .fold(0, |all, arg| all | arg.holds);
        let size = args.iter().fold(1, |size: usize, arg| size.saturating_add(arg.size));
        Expr(Arc::new(ExprNode {
            kind,
            args,
            data_type,
            nullable,
            fingerprint: hasher.finish128().as_u128(),
            size,
            holds,
        }))
    }

    pub fn column(attr: &Attr) -> Expr {
        Expr::new(Kind::Column(attr.clone()), Vec::new(), attr.data_type.clone(), attr.nullable)
    }

    pub fn literal(value: impl Into<Value>, data_type: DataType) -> Expr {
        let value = value.into();
        let (array, nullable) = (array_of(std::slice::from_ref(&value), &data_type), value.is_null());
        Expr::new(Kind::Literal { value, array, written: true }, Vec::new(), data_type, nullable)
    }

    pub fn boolean(flag: bool) -> Expr {
        Expr::literal(flag, DataType::Boolean)
    }

    /// `And` or `Or` of any number of conditions.
    pub fn connected(kind: Kind, mut parts: Vec<Expr>) -> Expr {
        let nullable = parts.iter().any(|part| part.nullable);
        match parts.len() {
            0 => Expr::boolean(matches!(kind, Kind::And)),
            1 => parts.remove(0),
            _ => Expr::new(kind, parts, DataType::Boolean, nullable),
        }
    }

    pub fn all(parts: Vec<Expr>) -> Expr {
        Expr::connected(Kind::And, parts)
    }

    /// The parts that `kind`, `And` or `Or`, connects.
    pub fn parts(&self, kind: &Kind) -> Vec<Expr> {
        let (mut parts, mut waiting) = (Vec::new(), vec![self]);
        while let Some(expr) = waiting.pop() {
            if std::mem::discriminant(&expr.kind) == std::mem::discriminant(kind) {
                waiting.extend(expr.args.iter().rev());
            } else {
                parts.push(expr.clone());
            }
        }
        parts
    }

    pub fn conjuncts(&self) -> Vec<Expr> {
        self.parts(&Kind::And).into_iter().filter(|part| !part.value().is_some_and(Value::is_true)).collect()
    }

    pub fn has(&self, flags: u16) -> bool {
        self.holds & flags != 0
    }

    pub fn value(&self) -> Option<&Value> {
        if let Kind::Literal { value, .. } = &self.kind { Some(value) } else { None }
    }

    pub fn attr(&self) -> Option<&Attr> {
        if let Kind::Column(attr) = &self.kind { Some(attr) } else { None }
    }

    /// The name of the scalar function that this calls.
    pub fn called(&self) -> Option<&'static str> {
        if let Kind::Scalar(call) = &self.kind { Some(call.name) } else { None }
    }

    pub fn with_args(&self, args: Vec<Expr>) -> Expr {
        Expr::new(self.kind.clone(), args, self.data_type.clone(), self.nullable)
    }

    /// Calls `visit` on each part that holds any of `flags`, outermost first.
    pub fn visit(&self, flags: u16, visit: &mut dyn FnMut(&Expr)) {
        visit(self);
        let windowed = matches!(self.kind, Kind::Window(_));
        self.args.iter().filter(|arg| windowed || arg.has(flags)).for_each(|arg| deep(|| arg.visit(flags, visit)));
    }

    pub fn columns(&self) -> Vec<Attr> {
        let mut columns = Vec::new();
        self.visit(Has::COLUMN, &mut |part| columns.extend(part.attr().cloned()));
        columns
    }

    /// Replaces the outermost parts for which `change` has a replacement.
    pub fn rewrite(&self, change: &mut dyn FnMut(&Expr) -> Result<Option<Expr>>) -> Result<Expr> {
        match change(self)? {
            Some(changed) => Ok(changed),
            None if self.args.is_empty() => Ok(self.clone()),
            None => {
                Ok(self.with_args(self.args.iter().map(|arg| deep(|| arg.rewrite(change))).collect::<Result<_>>()?))
            }
        }
    }

    /// Replaces the columns for which `find` has a replacement.
    pub fn substitute(&self, find: &dyn Fn(AttrId) -> Option<Expr>) -> Result<Expr> {
        self.rewrite(&mut |part| {
            Ok(if part.has(Has::COLUMN) { part.attr().and_then(|attr| find(attr.id)) } else { Some(part.clone()) })
        })
    }
}
