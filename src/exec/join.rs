//! The hash join. Its output keeps the order of the probing side, and for each of those rows the
//! order of the built side. With no keys, every pair is a candidate.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use arrow::array::{Array, BooleanArray, UInt32Array};
use arrow::compute::take;
use serde::{Deserialize, Serialize};

use super::join_index::{END, Index, Keys};
use crate::base::{BATCH_ROWS, Batch, DataType, Result, Stream, mask_at};
use crate::functions::compare::same;
use crate::plan::{Evaluator, Expr, JoinKind, Positions};
use crate::workers::Place;

/// Both sides' batches start with their keys.
#[derive(Clone, Serialize, Deserialize)]
pub struct Join {
    /// Never `Right`: the probing side is the left.
    pub kind: JoinKind,
    /// For each key, whether null matches null.
    pub null_safe: Vec<bool>,
    /// A further condition, and the columns of each side that it is evaluated on.
    pub residual: Option<(Expr, [Vec<usize>; 2])>,
    /// The columns of each side that the output has.
    pub output: [Vec<usize>; 2],
    pub types: [Vec<DataType>; 2],
    /// Where the residual's columns are among those that it is evaluated on.
    pub positions: Positions,
}

/// The built side.
pub struct Table {
    batch: Batch,
    keys: Keys,
    index: Index,
}

impl Table {
    pub fn build(mut batches: Vec<Batch>, join: &Join) -> Result<Table> {
        batches.push(Batch::empty(&join.types[1]));
        let batch = Batch::concat(&batches)?;
        drop(batches);
        if batch.rows >= END as usize {
            unsupported!("a join that builds on more than {END} rows in one partition");
        }
        let keys = Keys::of(&batch, &join.null_safe);
        Ok(Table { index: Index::new(&keys, &join.null_safe)?, batch, keys })
    }
}

/// The probing of one batch, which may give many.
struct Probe {
    batch: Batch,
    keys: Keys,
    /// For each row, the next row of its chain to look at.
    cursors: Vec<u32>,
    matched: Vec<bool>,
    /// The rows before this are done.
    row: usize,
}

/// One of several passes of the probing side, each over a chunk of the built side.
pub struct Pass {
    /// For each probing row, whether it has had a match so far.
    pub matched: Rc<RefCell<Vec<bool>>>,
    /// How many probing rows came before the current batch.
    pub before: usize,
    /// Only the last pass knows which rows have no match.
    pub last: bool,
}

struct Joiner {
    join: Arc<Join>,
    pass: Option<Pass>,
    table: Arc<Table>,
    evaluator: Evaluator,
    /// For a full join, the built rows that have had a match.
    used: Vec<bool>,
}

impl Joiner {
    /// Whether a row's first candidate tells all, so that a batch can be joined at once.
    fn is_simple(&self) -> bool {
        let (Join { kind, residual, .. }, index) = (&*self.join, &self.table.index);
        index.is_exact()
            && residual.is_none()
            && self.pass.is_none()
            && *kind != JoinKind::Full
            && (index.is_unique() || !kind.keeps_right_columns())
    }

    fn at_once(&self, batch: Batch) -> Result<Batch> {
        let (Join { kind, output, null_safe, .. }, rows) = (&*self.join, batch.rows);
        let [left, right] = self.table.index.look_up(&Keys::of(&batch, null_safe))?;
        let matched = || mask_at(left.iter().map(|row| *row as usize), rows);
        let mut own = batch.select(&output[0]);
        let built = match kind {
            JoinKind::Anti => return own.filter(&(!&matched()).into()),
            JoinKind::Exists => {
                return Ok(Batch::new([own.columns, vec![Arc::new(BooleanArray::from(matched()))]].concat(), rows));
            }
            _ if left.len() == rows => right.into(),
            JoinKind::Left => {
                let mut spread = vec![0; rows];
                left.iter().zip(right).for_each(|(row, built)| spread[*row as usize] = built);
                UInt32Array::new(spread.into(), Some(matched().into()))
            }
            _ => {
                own = own.take(&left.into())?;
                right.into()
            }
        };
        if kind.keeps_right_columns() {
            own.columns.extend(self.table.batch.select(&output[1]).take(&built)?.columns);
        }
        Ok(own)
    }

    fn start(&self, batch: Batch) -> Result<Probe> {
        let (keys, mut cursors) = (Keys::of(&batch, &self.join.null_safe), vec![END; batch.rows]);
        let [rows, firsts] = self.table.index.look_up(&keys)?;
        rows.into_iter().zip(firsts).for_each(|(row, first)| cursors[row as usize] = first);
        let matched = self.pass.as_ref().map_or_else(
            || vec![false; batch.rows],
            |pass| pass.matched.borrow()[pass.before..][..batch.rows].to_vec(),
        );
        Ok(Probe { matched, batch, keys, cursors, row: 0 })
    }

    /// The next pairs of rows that match.
    fn pairs(&self, probe: &mut Probe) -> Result<[Vec<u32>; 2]> {
        let (table, [mut left, mut right]) = (&self.table, [Vec::new(), Vec::new()]);
        // Where one match settles a row, only a few of its candidates are tried at a time.
        let settles = !self.join.kind.keeps_right_columns();
        let most = if !settles {
            usize::MAX
        } else if table.index.is_exact() && self.join.residual.is_none() {
            1
        } else {
            16.max(BATCH_ROWS / (probe.batch.rows - probe.row))
        };
        for row in probe.row..probe.batch.rows {
            let (mut cursor, limit) = (probe.cursors[row], left.len().saturating_add(most).min(BATCH_ROWS));
            while cursor != END && left.len() < limit {
                left.push(row as u32);
                right.push(cursor);
                cursor = table.index.after(cursor);
            }
            probe.cursors[row] = cursor;
            if left.len() == BATCH_ROWS {
                break;
            }
        }
        let mut pairs = [left, right].map(UInt32Array::from);
        let keep = |pairs: &mut [UInt32Array; 2], kept: BooleanArray| {
            if kept.false_count() > 0 {
                *pairs = [0, 1].map(|side| {
                    UInt32Array::from_iter_values(kept.values().set_indices().map(|at| pairs[side].value(at)))
                });
            }
        };
        for (own, built) in probe.keys.columns.iter().zip(&table.keys.columns).filter(|_| !table.index.is_exact()) {
            let equal = same(&take(own, &pairs[0], None)?, &take(built, &pairs[1], None)?)?;
            keep(&mut pairs, equal);
        }
        if let Some((condition, columns)) = &self.join.residual {
            let met = self.evaluator.test(condition, &self.rows(&probe.batch, columns, &pairs)?)?;
            keep(&mut pairs, met);
        }
        Ok(pairs.map(|side| side.values().to_vec()))
    }

    fn rows(&self, probed: &Batch, columns: &[Vec<usize>; 2], pairs: &[UInt32Array; 2]) -> Result<Batch> {
        let untouched = pairs[0].len() == probed.rows
            && pairs[0].null_count() == 0
            && pairs[0].values().iter().enumerate().all(|(at, row)| at == *row as usize);
        let mut rows =
            if untouched { probed.select(&columns[0]) } else { probed.select(&columns[0]).take(&pairs[0])? };
        rows.columns.extend(self.table.batch.select(&columns[1]).take(&pairs[1])?.columns);
        Ok(rows)
    }

    fn advance(&mut self, probe: &mut Probe) -> Result<Batch> {
        let (start, kind, [left, right]) = (probe.row, self.join.kind, self.pairs(probe)?);
        for (row, built) in left.iter().zip(&right) {
            probe.matched[*row as usize] = true;
            if !kind.keeps_right_columns() {
                probe.cursors[*row as usize] = END;
            } else if kind == JoinKind::Full {
                self.used[*built as usize] = true;
            }
        }
        probe.row += probe.cursors[start..].iter().take_while(|cursor| **cursor == END).count();
        let done = probe.batch.select(&self.join.output[0]).slice(start, probe.row - start);
        let flags = |wanted: bool| {
            probe.matched[start..probe.row].iter().map(|matched| *matched == wanted).collect::<BooleanArray>()
        };
        if let Some(pass) = self.pass.as_mut().filter(|_| probe.row == probe.batch.rows) {
            pass.matched.borrow_mut()[pass.before..][..probe.row].copy_from_slice(&probe.matched);
            pass.before += probe.row;
        }
        let early = self.pass.as_ref().is_some_and(|pass| !pass.last);
        match kind {
            _ if early && !kind.keeps_right_columns() => Ok(Batch::default()),
            _ if early || kind == JoinKind::Inner => {
                self.rows(&probe.batch, &self.join.output, &[left.into(), right.into()])
            }
            JoinKind::Semi | JoinKind::Anti => done.filter(&flags(kind == JoinKind::Semi)),
            JoinKind::Exists => Ok(Batch::new([done.columns, vec![Arc::new(flags(true))]].concat(), done.rows)),
            _ => {
                let (mut rows, mut built, mut pairs) =
                    (Vec::new(), UInt32Array::builder(right.len()), left.into_iter().zip(right).peekable());
                for row in (start as u32..).take_while(|row| (*row as usize) < probe.batch.rows) {
                    if (row as usize) < probe.row && !probe.matched[row as usize] {
                        rows.push(row);
                        built.append_null();
                    }
                    while let Some((_, own)) = pairs.next_if(|pair| pair.0 == row) {
                        rows.push(row);
                        built.append_value(own);
                    }
                    if row as usize >= probe.row && pairs.peek().is_none() {
                        break;
                    }
                }
                self.rows(&probe.batch, &self.join.output, &[rows.into(), built.finish()])
            }
        }
    }

    /// The built rows that nothing matched.
    fn unused(&mut self) -> Result<Batch> {
        let rows: Vec<u32> =
            (0..).zip(std::mem::take(&mut self.used)).filter(|(_, used)| !used).map(|(row, _)| row).collect();
        self.rows(
            &Batch::empty(&self.join.types[0]),
            &self.join.output,
            &[UInt32Array::new_null(rows.len()), rows.into()],
        )
    }
}

/// A join in one partition.
#[derive(Clone)]
pub struct Joining {
    pub join: Arc<Join>,
    pub place: Place,
}

impl Joining {
    pub fn probe(&self, mut input: Stream, table: Arc<Table>, pass: Option<Pass>) -> Stream {
        let (join, task) = (self.join.clone(), self.place.task.clone());
        let used = vec![false; if join.kind == JoinKind::Full { table.batch.rows } else { 0 }];
        let evaluator = Evaluator::new(join.positions.clone(), Some(self.place.clone()));
        let (mut joiner, mut current) = (Joiner { join, pass, table, evaluator, used }, None::<Probe>);
        let mut next = move || loop {
            task.check()?;
            match current.as_mut().filter(|probe| probe.row < probe.batch.rows) {
                Some(probe) => match joiner.advance(probe)? {
                    batch if batch.rows > 0 => return Ok(Some(batch)),
                    _ => {}
                },
                None => match input.next().transpose()? {
                    Some(batch) if joiner.is_simple() => match joiner.at_once(batch)? {
                        batch if batch.rows > 0 => return Ok(Some(batch)),
                        _ => {}
                    },
                    Some(batch) => current = Some(joiner.start(batch)?),
                    None => return (!joiner.used.is_empty()).then(|| joiner.unused()).transpose(),
                },
            }
        };
        Box::new(std::iter::from_fn(move || next().transpose()))
    }
}
