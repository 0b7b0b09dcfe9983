//! Decides how a join runs: which side is built, and whether it is broadcast or both are shuffled.

use std::sync::Arc;

use super::exchange::{self, Route};
use super::gather;
use super::prepare::{Planner, positions};
use super::pushdown::is_over;
use super::sifting::{is_selective, sifted};
use crate::base::{DataType, Result, Settings, deep};
use crate::exec::join::Join;
use crate::exec::sort::Sorter;
use crate::exec::{Built, Operator};
use crate::plan::{Attr, Estimate, Evaluator, Expr, Has, JoinKind, Op, Order, Partitions, Plan, Sieve};
use crate::storage::{Piece, Shuffle};

/// A side that turns out to have at most this many rows is built once for all tasks.
const SHARED_ROWS: usize = 1 << 21;
/// Up to this many rows, the output is in the order of its keys, as Spark's merge join leaves it.
const TINY_ROWS: usize = 1000;
/// A side with fewer rows is not worth a sieve.
const SIFTED_ROWS: f64 = 5000.0;

/// If a condition says that a value of one side equals one of the other: the two, the first over
/// `left`, and whether null matches null.
pub fn equality(condition: &Expr, left: &[Attr], right: &[Attr]) -> Option<([Expr; 2], bool)> {
    let name = condition.called().filter(|name| matches!(*name, "_equal" | "_same") && !condition.has(Has::CHANCE))?;
    let is_on = |at: usize, side: &[Attr]| condition.args[at].has(Has::COLUMN) && is_over(&condition.args[at], side);
    let first = (0..2).find(|at| is_on(*at, left) && is_on(1 - at, right))?;
    Some(([first, 1 - first].map(|at| condition.args[at].clone()), name == "_same"))
}

/// A guess, good enough to say which side to measure first.
pub fn estimate(plan: &Plan) -> Estimate {
    let inputs: Vec<_> = plan.inputs.iter().map(|input| deep(|| estimate(input))).collect();
    let unknown = |rows: f64| Estimate { rows, bytes: None };
    match &plan.op {
        Op::Scan(source, _) => source.estimate(),
        Op::Filter => Estimate { rows: inputs[0].rows * 0.4f64.powi(plan.exprs.len() as i32), ..inputs[0] },
        Op::Aggregate { keys: 0, .. } => Estimate { rows: 1.0, bytes: Some(64.0) },
        Op::Aggregate { .. } | Op::Distinct => Estimate { rows: inputs[0].rows / 4.0, ..inputs[0] },
        Op::Limit { count: Some(count), .. } => {
            Estimate { rows: inputs[0].rows.min(*count as f64), bytes: Some(64.0 * *count as f64) }
        }
        Op::Union => Estimate {
            rows: inputs.iter().map(|input| input.rows).sum(),
            bytes: inputs.iter().map(|input| input.bytes).sum(),
        },
        Op::Join(JoinKind::Inner) if plan.exprs.is_empty() => unknown(inputs[0].rows * inputs[1].rows),
        Op::Join(JoinKind::Semi | JoinKind::Anti) => Estimate { rows: inputs[0].rows / 4.0, ..inputs[0] },
        Op::Join(_) => unknown(inputs[0].rows.max(inputs[1].rows) / 2.0),
        // An RDD's blocks, or a list's elements, may be any number of rows.
        Op::MapPartitions(_) | Op::Generate { .. } => unknown(inputs[0].rows * 10.0),
        _ => inputs[0],
    }
}

fn is_hinted(plan: &Plan) -> bool {
    matches!(plan.op, Op::Broadcast)
        || matches!(plan.op, Op::Project | Op::Filter) && deep(|| is_hinted(&plan.inputs[0]))
}

pub struct Strategy {
    pub built: usize,
    /// Whether it is known beforehand that the built side is broadcast.
    pub broadcast: bool,
    pub keys: Vec<([Expr; 2], bool)>,
    pub residual: Vec<Expr>,
}

pub fn strategy(plan: &Plan, kind: JoinKind, settings: &Settings) -> Strategy {
    let key = |condition: &Expr| equality(condition, &plan.inputs[0].output, &plan.inputs[1].output);
    let (keys, residual): (Vec<_>, _) = (
        plan.exprs.iter().filter_map(key).collect(),
        plan.exprs.iter().filter(|condition| key(condition).is_none()).cloned().collect(),
    );
    let sides: &[usize] = match kind {
        JoinKind::Inner => &[1, 0],
        JoinKind::Right => &[0],
        _ => &[1],
    };
    let threshold = settings.size("spark.sql.autoBroadcastJoinThreshold") as f64;
    let judge = |side: &usize| {
        let (hinted, size) = (is_hinted(&plan.inputs[*side]), estimate(&plan.inputs[*side]));
        let small = size.bytes.is_some_and(|bytes| bytes < threshold);
        // Between tiny sides the left one probes, so that the rows come in its order.
        ((!hinted, (size.rows as usize).max(TINY_ROWS), !small), hinted || small, *side)
    };
    let (_, small, built) = sides.iter().map(judge).min_by_key(|(rank, ..)| *rank).unwrap_or_default();
    Strategy { built, broadcast: kind != JoinKind::Full && (small || keys.is_empty()), keys, residual }
}

impl Planner<'_> {
    pub fn join(&self, plan: &Plan, kind: JoinKind) -> Result<Partitions> {
        let (context, Strategy { built, broadcast, keys, residual }) = (self.0, strategy(plan, kind, &self.0.settings));
        // From here on, side 0 probes and side 1 is built. Each has its keys, then its columns.
        let sides = [1 - built, built].map(|side| &plan.inputs[side]);
        let exprs = [0, 1].map(|side| {
            keys.iter()
                .map(|(pair, _)| pair[side ^ built ^ 1].clone())
                .chain(sides[side].output.iter().map(Expr::column))
                .collect::<Vec<_>>()
        });
        let types =
            exprs.clone().map(|exprs| exprs.iter().map(|expr| expr.data_type.clone()).collect::<Vec<DataType>>());
        let used = |attrs: &[Attr]| {
            sides.map(|side| {
                side.output.iter().filter(|own| attrs.iter().any(|attr| attr.id == own.id)).cloned().collect::<Vec<_>>()
            })
        };
        let placed = |attrs: &[Vec<Attr>; 2]| {
            [0, 1].map(|side| {
                positions(&attrs[side], &sides[side].output).into_iter().map(|at| at + keys.len()).collect::<Vec<_>>()
            })
        };
        let (condition, kept) = (Expr::all(residual.clone()), used(&plan.output));
        let tested = used(&condition.columns());
        let join = Arc::new(Join {
            kind: if kind == JoinKind::Right { JoinKind::Left } else { kind },
            null_safe: keys.iter().map(|(_, safe)| *safe).collect(),
            residual: (!residual.is_empty()).then(|| (condition, placed(&tested))),
            output: placed(&kept),
            types: types.clone(),
            positions: Evaluator::positions(&tested.concat()),
        });

        let (mut probing, built) = self.join_sides(sides, &exprs, &join)?;
        let (rows, bytes) = Piece::totals(built.iter().flatten());
        let key_positions: Vec<_> = (0..keys.len()).collect();
        let adaptive =
            exchange::is_adaptive(context) && context.settings.size("spark.sql.autoBroadcastJoinThreshold") > 0;
        let merges = !broadcast && adaptive && !matches!(kind, JoinKind::Left | JoinKind::Right | JoinKind::Anti);
        // A full join must see all the probing rows to know which built ones have no match.
        let mut single = keys.is_empty() && kind == JoinKind::Full;
        if single || merges && rows <= TINY_ROWS && estimate(sides[0]).rows <= TINY_ROWS as f64 {
            let all = gather(&probing, context)?;
            single |= Piece::totals(all.iter().flatten()).0 <= TINY_ROWS;
            probing = Partitions::held(if single { vec![all.concat()] } else { all });
            if single {
                let sorter = Arc::new(Sorter::new(key_positions.iter().map(|at| (*at, Order::ASCENDING)), &types[0])?);
                probing = Operator::Sort(sorter).over(probing);
            }
        }

        let fits = bytes + 16 * rows <= context.job.memory.shared;
        let is_shared = broadcast || single || adaptive && kind != JoinKind::Full && rows <= SHARED_ROWS;
        let operator = if is_shared && fits {
            if !broadcast && adaptive {
                exchange::decide(
                    context,
                    format!("BroadcastHashJoin {kind:?} of {rows} rows, {bytes} bytes (adaptive)"),
                );
            }
            Operator::SharedJoin(join, Built::Rows(built.concat()).into())
        } else if keys.is_empty() {
            Operator::Join(join, vec![built.concat(); probing.count])
        } else {
            let buckets = exchange::buckets_for(&built, context);
            let shuffle =
                |side: &Partitions| exchange::shuffle(side, Route::hash(&key_positions, &types[0]), buckets, context);
            let (built, probed) = (shuffle(&Partitions::held(built))?, shuffle(&probing)?);
            let (probed, built) = self.pair_up(&probed, &built, kind).into_iter().unzip();
            probing = Partitions::shuffled(probed);
            Operator::Join(join, built)
        };

        let flag =
            plan.output.iter().filter(|attr| sides.iter().all(|side| side.find(attr.id).is_none())).cloned().collect();
        Ok(operator.over(probing).select(positions(&plan.output, &[kept.concat(), flag].concat())))
    }

    /// The probing partitions and the built rows. The side that is computed first, which is the
    /// built one unless the other looks smaller, may spare the second most of its work.
    fn join_sides(
        &self,
        sides: [&Plan; 2],
        exprs: &[Vec<Expr>; 2],
        join: &Join,
    ) -> Result<(Partitions, Vec<Vec<Piece>>)> {
        let (context, sizes) = (self.0, sides.map(|side| estimate(side).rows));
        let may_sift =
            |side: usize| sizes[side] >= SIFTED_ROWS && is_selective(sides[1 - side]) && exchange::is_adaptive(context);
        let prepared = |side: usize, known: Option<&[Vec<Piece>]>| {
            let mut plan = sides[side].clone();
            let known = known.map(<[_]>::concat).filter(|rows| {
                2.0 * (Piece::totals(rows).0 as f64) < sizes[side] && Piece::totals(rows).1 < context.job.memory.shared
            });
            for (at, key) in
                exprs[side].iter().enumerate().take(join.null_safe.len()).filter(|(at, _)| !join.null_safe[*at])
            {
                if let (Some(rows), Some(key)) =
                    (&known, key.attr().filter(|key| matches!(key.data_type, DataType::Int | DataType::Long)))
                {
                    plan = sifted(&plan, key, &Arc::new(Sieve::new(rows.clone(), at)));
                }
            }
            self.projected(&plan, exprs[side].clone())
        };
        if join.kind != JoinKind::Full && !join.null_safe.is_empty() && sizes[0] < sizes[1] && may_sift(1) {
            let probing = gather(&prepared(0, None)?, context)?;
            let built = gather(&prepared(1, Some(&probing))?, context)?;
            return Ok((Partitions::held(probing), built));
        }
        let built = gather(&prepared(1, None)?, context)?;
        let drops_rows = matches!(join.kind, JoinKind::Inner | JoinKind::Semi) && may_sift(0);
        Ok((prepared(0, drops_rows.then_some(&built))?, built))
    }

    /// The probing and the built rows of each partition. Where the probing rows are far more than
    /// is usual, they are shared out among several, each with all the built ones.
    fn pair_up(&self, probed: &Shuffle, built: &Shuffle, kind: JoinKind) -> Vec<(Vec<Piece>, Vec<Piece>)> {
        let (context, mut pairs) = (self.0, Vec::new());
        let shares = exchange::shares(&[probed, built], false, context);
        let (mut sizes, usual) = (vec![0; probed.buckets], exchange::advisory_bytes(context));
        probed.add_sizes(&mut sizes);
        sizes.sort_unstable();
        let threshold = context
            .settings
            .size("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes")
            .max(5 * sizes[sizes.len() / 2]);
        let splits = kind != JoinKind::Full
            && exchange::is_adaptive(context)
            && context.settings.flag("spark.sql.adaptive.skewJoin.enabled");
        for buckets in shares {
            let (probed, built) = (probed.read(buckets.clone()), built.read(buckets));
            let bytes = Piece::totals(&probed).1;
            let parts = if splits && bytes > threshold { bytes.div_ceil(usual).min(probed.len()) } else { 1 };
            if parts > 1 {
                exchange::decide(
                    context,
                    format!("AQEShuffleRead skewed partition of {bytes} bytes split into {parts}"),
                );
            }
            pairs.extend((0..parts).map(|part| {
                (probed[part * probed.len() / parts..(part + 1) * probed.len() / parts].to_vec(), built.clone())
            }));
        }
        pairs
    }
}
