//! Evaluates expressions on batches.
//!
//! A part that may fail sees only the rows that reach it: a branch that is not taken, or the right
//! side of an `AND` whose left side is false, raises nothing.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, UInt32Array, new_empty_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{self, interleave, take};

use super::{Attr, AttrId, Expr, Has, Kind};
use crate::base::{Batch, Error, Field, Result, Value, deep, list_of, spread};
use crate::functions::Body;
use crate::functions::collections::{flat, with_nulls};
use crate::functions::random::Drawing;
use crate::workers::{self, Place};

/// Where each column is in a batch.
pub type Positions = Arc<HashMap<AttrId, usize, foldhash::fast::RandomState>>;

/// Evaluates over the batches of one partition.
pub struct Evaluator {
    positions: Positions,
    /// `None` while planning, when only constants are evaluated.
    place: Option<Place>,
    drawings: RefCell<HashMap<u64, Drawing>>,
}

enum Columns<'a> {
    Batch(&'a Batch),
    /// Rows of another scope.
    Picked(&'a Scope<'a>, &'a UInt32Array),
    /// All the rows of another scope.
    All(&'a Scope<'a>),
}

struct Scope<'a> {
    rows: usize,
    columns: Columns<'a>,
    variables: Vec<(AttrId, ArrayRef)>,
}

impl<'a> Scope<'a> {
    fn picked(&'a self, indices: &'a UInt32Array, variables: Vec<(AttrId, ArrayRef)>) -> Scope<'a> {
        Scope { rows: indices.len(), columns: Columns::Picked(self, indices), variables }
    }
}

fn indices_of(mask: &BooleanBuffer) -> UInt32Array {
    UInt32Array::from_iter_values(mask.set_indices_u32())
}

/// Where a column of conditions is `wanted`, and not null.
fn holds(condition: &BooleanArray, wanted: bool) -> BooleanBuffer {
    let equal = if wanted { condition.values().clone() } else { !condition.values() };
    condition.nulls().map_or_else(|| equal.clone(), |nulls| &equal & nulls.inner())
}

impl Evaluator {
    pub fn positions(input: &[Attr]) -> Positions {
        Arc::new(input.iter().enumerate().map(|(at, attr)| (attr.id, at)).collect())
    }

    pub fn new(positions: Positions, place: Option<Place>) -> Self {
        Evaluator { positions, place, drawings: RefCell::default() }
    }

    pub fn constant(expr: &Expr) -> Result<ArrayRef> {
        Evaluator::new(Arc::default(), None).column(expr, &Batch::new(Vec::new(), 1))
    }

    /// A value for each row.
    pub fn column(&self, expr: &Expr, batch: &Batch) -> Result<ArrayRef> {
        self.full(expr, &Scope { rows: batch.rows, columns: Columns::Batch(batch), variables: Vec::new() })
    }

    pub fn columns(&self, exprs: &[Expr], batch: &Batch) -> Result<Vec<ArrayRef>> {
        exprs.iter().map(|expr| self.column(expr, batch)).collect()
    }

    /// The rows for which a condition is true.
    pub fn test(&self, condition: &Expr, batch: &Batch) -> Result<BooleanArray> {
        Ok(holds(self.column(condition, batch)?.as_boolean(), true).into())
    }

    fn place(&self) -> Result<&Place> {
        self.place.as_ref().ok_or_else(|| error!(Analysis, "NON_FOLDABLE_ARGUMENT", "A constant is needed here."))
    }

    fn full(&self, expr: &Expr, scope: &Scope) -> Result<ArrayRef> {
        spread(&self.value(expr, scope)?, scope.rows)
    }

    fn lookup(&self, id: AttrId, scope: &Scope) -> Result<ArrayRef> {
        if let Some((_, values)) = scope.variables.iter().find(|(own, _)| *own == id) {
            return Ok(values.clone());
        }
        match scope.columns {
            Columns::Picked(outer, indices) => Ok(take(&self.lookup(id, outer)?, indices, None)?),
            Columns::All(outer) => self.lookup(id, outer),
            Columns::Batch(batch) => match self.positions.get(&id) {
                Some(at) => Ok(batch.columns[*at].clone()),
                None => Err(self.place().err().unwrap_or_else(|| Error::internal(format!("column {id} is missing")))),
            },
        }
    }

    /// A value for each row, or a constant.
    fn value(&self, expr: &Expr, scope: &Scope) -> Result<ArrayRef> {
        if scope.rows == 0 {
            return Ok(new_empty_array(&expr.data_type.stored()));
        }
        deep(|| match &expr.kind {
            Kind::Column(attr) => self.lookup(attr.id, scope),
            Kind::Variable(id) => self.lookup(*id, scope),
            Kind::Literal { array, .. } => Ok(array.clone()),
            Kind::Scalar(call) if let Body::Scalar(kernel) = call.entry.body => {
                kernel(call, &expr.args.iter().map(|arg| self.value(arg, scope)).collect::<Result<Vec<_>>>()?)
            }
            Kind::And => self.connect(&expr.args, false, scope),
            Kind::Or => self.connect(&expr.args, true, scope),
            Kind::Case | Kind::Coalesce => self.choose(expr, scope),
            Kind::Draw(draw, seed, id) => {
                let partition = self.place()?.partition;
                Ok(self
                    .drawings
                    .borrow_mut()
                    .entry(*id)
                    .or_insert_with(|| Drawing::new(*seed, partition))
                    .next(*draw, scope.rows))
            }
            Kind::Now => {
                let now = self
                    .place
                    .as_ref()
                    .map_or_else(|| chrono::Utc::now().timestamp_micros(), |place| place.task.job.origin.began);
                Ok(Arc::new(Int64Array::from(vec![now])) as ArrayRef)
            }
            Kind::Python(function) => {
                let fields = expr
                    .args
                    .iter()
                    .enumerate()
                    .map(|(at, arg)| Field::new(&format!("_{at}"), arg.data_type.clone(), true));
                let columns = expr.args.iter().map(|arg| self.full(arg, scope)).collect::<Result<_>>()?;
                workers::call(function, fields.collect(), Batch::new(columns, scope.rows), self.place()?)
            }
            Kind::Let(id) => {
                let variables = vec![(*id, self.full(&expr.args[1], scope)?)];
                self.value(&expr.args[0], &Scope { rows: scope.rows, columns: Columns::All(scope), variables })
            }
            Kind::Sieve(sieve) => Ok(Arc::new(sieve.test(&self.full(&expr.args[0], scope)?)?) as ArrayRef),
            Kind::Each(parameters) => self.each(parameters, &expr.args, scope),
            Kind::Fold(parameters) => self.fold(*parameters, &expr.args, scope),
            Kind::SortWith(parameters) => self.sort_with(*parameters, &expr.args, scope),
            _ => Err(self
                .place()
                .err()
                .unwrap_or_else(|| Error::internal("an expression reached a step that can't evaluate it"))),
        })
    }

    /// `decisive` is the value that settles the whole: false for `AND`, true for `OR`.
    fn connect(&self, parts: &[Expr], decisive: bool, scope: &Scope) -> Result<ArrayRef> {
        let mut so_far = self.full(&parts[0], scope)?.as_boolean().clone();
        for part in &parts[1..] {
            let open = !&holds(&so_far, decisive);
            let count = open.count_set_bits();
            if count == 0 {
                break;
            }
            let next = if count == scope.rows || !part.has(Has::RISK) && count * 8 > scope.rows {
                self.full(part, scope)?
            } else {
                let (indices, mut back) = (indices_of(&open), vec![0; scope.rows]);
                indices.values().iter().enumerate().for_each(|(at, row)| back[*row as usize] = at as u32);
                take(&self.full(part, &scope.picked(&indices, Vec::new()))?, &UInt32Array::from(back), None)?
            };
            so_far = if decisive { compute::or_kleene } else { compute::and_kleene }(&so_far, next.as_boolean())?;
        }
        Ok(Arc::new(so_far))
    }

    /// `CASE` and `coalesce`: each branch takes some of the rows that are left.
    fn choose(&self, expr: &Expr, scope: &Scope) -> Result<ArrayRef> {
        let (mut pieces, mut places) = (Vec::<ArrayRef>::new(), Vec::new());
        // The rows that no branch has taken, or `None` while that is all of them.
        let mut left = None::<UInt32Array>;
        let branches = expr.args.chunks(if matches!(expr.kind, Kind::Case) { 2 } else { 1 });
        let last = branches.len() - 1;
        for (number, branch) in branches.enumerate() {
            let on = |expr: &Expr, rows: &UInt32Array| self.value(expr, &scope.picked(rows, Vec::new()));
            let count = left.as_ref().map_or(scope.rows, UInt32Array::len);
            let first = left.as_ref().map_or_else(|| self.value(&branch[0], scope), |left| on(&branch[0], left))?;
            let taken = match branch {
                [_, _] => holds(spread(&first, count)?.as_boolean(), true),
                _ if number == last => BooleanBuffer::new_set(count),
                _ => compute::is_not_null(&spread(&first, count)?)?.values().clone(),
            };
            match taken.count_set_bits() {
                0 => continue,
                all if all == scope.rows => return branch.get(1).map_or(Ok(first), |value| self.value(value, scope)),
                _ => places.resize(scope.rows, (0, 0)),
            }
            let among_left = |mask: &BooleanBuffer| match &left {
                Some(left) => UInt32Array::from_iter_values(mask.set_indices().map(|at| left.value(at))),
                None => indices_of(mask),
            };
            let (rows, rest) = (among_left(&taken), among_left(&!&taken));
            let piece = branch.get(1).map_or(Ok(first), |value| on(value, &rows))?;
            for (own, (row, at)) in rows.values().iter().zip(taken.set_indices()).enumerate() {
                places[*row as usize] = (pieces.len(), if branch.len() == 2 { own } else { at }.min(piece.len() - 1));
            }
            pieces.push(piece);
            if left.insert(rest).is_empty() {
                break;
            }
        }
        Ok(interleave(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &places)?)
    }

    fn each(&self, parameters: &[AttrId], args: &[Expr], scope: &Scope) -> Result<ArrayRef> {
        let lists = args[1..].iter().map(|list| flat(&self.full(list, scope)?)).collect::<Result<Vec<_>>>()?;
        let owners =
            lists[0].offsets().lengths().enumerate().flat_map(|(row, length)| std::iter::repeat_n(row as u32, length));
        let variables = parameters.iter().copied().zip(lists.iter().map(|list| list.values().clone())).collect();
        let values = self.full(&args[0], &scope.picked(&UInt32Array::from(owners.collect::<Vec<_>>()), variables))?;
        Ok(list_of(lists[0].offsets().clone(), values, lists[0].nulls().cloned()))
    }

    /// Takes the first element of every row at once, then the second, and so on.
    fn fold(&self, [total, element]: [AttrId; 2], args: &[Expr], scope: &Scope) -> Result<ArrayRef> {
        let list = flat(&self.full(&args[1], scope)?)?;
        let (mut rounds, mut places) =
            (vec![self.full(&args[2], scope)?], (0..scope.rows).map(|row| (0, row)).collect::<Vec<_>>());
        let mut active: Vec<u32> = (0..scope.rows as u32).collect();
        for round in 0.. {
            active.retain(|row| list.value_length(*row as usize) as usize > round);
            if active.is_empty() {
                break;
            }
            let gather = |values: &ArrayRef, at: &dyn Fn(usize) -> usize| {
                take(values, &UInt32Array::from_iter_values(active.iter().map(|row| at(*row as usize) as u32)), None)
            };
            let totals = gather(&rounds[round], &|row| places[row].1)?;
            let elements = gather(list.values(), &|row| list.offsets()[row] as usize + round)?;
            rounds.push(
                self.full(&args[0], &scope.picked(&active.clone().into(), vec![(total, totals), (element, elements)]))?,
            );
            active.iter().enumerate().for_each(|(at, row)| places[*row as usize] = (round + 1, at));
        }
        with_nulls(&interleave(&rounds.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &places)?, list.nulls())
    }

    fn sort_with(&self, parameters: [AttrId; 2], args: &[Expr], scope: &Scope) -> Result<ArrayRef> {
        let (list, mut order) = (flat(&self.full(&args[1], scope)?)?, Vec::new());
        for row in 0..scope.rows {
            let (owner, mut sorted) = (UInt32Array::from(vec![row as u32]), Vec::new());
            // A binary insertion, because the user's comparison may fail or contradict itself.
            for element in list.offsets()[row] as u32..list.offsets()[row + 1] as u32 {
                let mut range = 0..sorted.len();
                while !range.is_empty() {
                    let middle = range.start.midpoint(range.end);
                    let pair = parameters
                        .into_iter()
                        .zip([element, sorted[middle]].map(|at| list.values().slice(at as usize, 1)));
                    let Some(sign) = Value::at(&self.value(&args[0], &scope.picked(&owner, pair.collect()))?, 0).int()
                    else {
                        fail!(
                            Job,
                            "COMPARATOR_RETURNS_NULL",
                            "The comparison of array_sort gave null. It must give a negative, zero or positive int."
                        )
                    };
                    range = if sign < 0 { range.start..middle } else { middle + 1..range.end };
                }
                sorted.insert(range.start, element);
            }
            order.extend(sorted);
        }
        Ok(list_of(
            list.offsets().clone(),
            take(list.values(), &UInt32Array::from(order), None)?,
            list.nulls().cloned(),
        ))
    }
}
