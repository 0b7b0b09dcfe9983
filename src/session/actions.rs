//! What makes a plan run.

use std::path::Path;

use crate::base::{Result, Stream, nearest};
use crate::formats::commit::Staging;
use crate::formats::store::Store;
use crate::formats::writing::Writer;
use crate::functions::semi::Options;
use crate::plan::{Attr, Context, Expr, Local, Op, Order, Plan};
use crate::schedule::{Allowance, Sink, gather, prepare, run};
use crate::storage::{Piece, Table};

pub fn collect(plan: &Plan, context: &Context) -> Result<Table> {
    let (fields, partitions) = (plan.fields(), prepare(&plan.without_hidden(), context)?);
    let outputs = run(&partitions, Sink::Collect(Allowance::new(context.job.memory.budget)), context)?;
    let pieces = outputs.into_iter().flat_map(|output| output.pieces).collect();
    Ok(Table { fields, batches: Piece::stream(pieces).collect::<Result<_>>()? })
}

/// All the rows, for this process to read in order. Those computed here may wait on disk.
pub fn on_driver(plan: &Plan, context: &Context) -> Result<Stream> {
    let sink =
        if context.cluster.is_some() { Sink::Collect(Allowance::new(context.job.memory.budget)) } else { Sink::Keep };
    let outputs = run(&prepare(&plan.without_hidden(), context)?, sink, context)?;
    Ok(Piece::stream(outputs.into_iter().flat_map(|output| output.pieces).collect()))
}

pub fn count(plan: &Plan, context: &Context) -> Result<usize> {
    Ok(run(&prepare(&plan.project([]), context)?, Sink::Count, context)?.iter().map(|output| output.rows).sum())
}

pub fn partition_count(plan: &Plan, context: &Context) -> Result<usize> {
    Ok(prepare(plan, context)?.count)
}

pub fn checkpoint(plan: &Plan, context: &Context) -> Result<Plan> {
    let partitions = gather(&prepare(&plan.without_hidden(), context)?, context)?;
    Ok(Plan::scan(Local { partitions, sized: false, lost_metadata: plan.lost_metadata() }, &plan.fields()))
}

pub struct Target<'a> {
    pub format: &'a str,
    pub path: &'a Path,
    pub mode: &'a str,
    pub options: Options,
    pub partition_by: &'a [String],
}

pub fn write(plan: &Plan, target: &Target, context: &Context) -> Result<()> {
    let (settings, mut stored, mut keys) = (&context.settings, plan.visible(), Vec::<Attr>::new());
    for name in target.partition_by {
        let Some(at) = stored.iter().position(|attr| settings.same_name(&attr.name, name)) else {
            fail!(
                Analysis,
                "PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA",
                "There is no column `{name}` to partition by.{}",
                nearest(name, stored.iter().map(|attr| &attr.name))
            )
        };
        keys.push(stored.remove(at));
    }
    let fields = |attrs: &[Attr]| attrs.iter().map(|attr| attr.field.clone()).collect::<Vec<_>>();
    let writer = Writer::new(target.format, &target.options, settings, fields(&stored).into(), fields(&keys))?;
    let dynamic = target
        .options
        .text("partitionOverwriteMode", settings.text("spark.sql.sources.partitionOverwriteMode"))
        .eq_ignore_ascii_case("dynamic");
    let store = Store::of(target.path, settings);
    let Some(staging) = Staging::begin(store, target.path, target.mode, dynamic && !keys.is_empty(), writer.id())?
    else {
        return Ok(());
    };
    let mut plan = plan.keeping(&[stored, keys.clone()].concat());
    if !keys.is_empty() {
        plan = plan.then(
            Op::Sort { orders: vec![Order::ASCENDING; keys.len()], global: false },
            keys.iter().map(Expr::column).collect(),
        );
    }
    let outputs = prepare(&plan, context).and_then(|rows| run(&rows, Sink::Write(writer, staging.landing()), context));
    staging.finish(outputs.map(|outputs| outputs.into_iter().flat_map(|output| output.files).collect()))
}
