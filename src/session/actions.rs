//! What makes a plan run.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::base::{Batch, Result, nearest};
use crate::formats::commit::Staging;
use crate::formats::store::Store;
use crate::formats::writing::Writer;
use crate::functions::semi::Options;
use crate::plan::{Attr, Context, Expr, Local, Op, Order, Plan};
use crate::schedule::{gather, prepare};
use crate::storage::Table;

/// A table for each partition.
pub fn collect(plan: &Plan, context: &Context) -> Result<Vec<Table>> {
    let (fields, partitions) = (plan.fields(), prepare(&plan.without_hidden(), context)?);
    let (budget, taken) = (context.job.memory.budget, AtomicUsize::new(0));
    let counted = |batch: Batch| {
        if taken.fetch_add(batch.bytes(), Relaxed) > budget {
            let remedy = "Write it to files, read it with toLocalIterator, or raise spark.driver.memory";
            fail!(
                Job,
                "RESULT_TOO_LARGE",
                "The result is larger than the memory budget of {} MiB. {remedy}.",
                budget >> 20
            );
        }
        Ok(batch)
    };
    context.job.run_stage(partitions.count, |index, task| {
        let batches = partitions.open(index, task)?.map(|batch| batch.and_then(counted)).collect::<Result<_>>()?;
        Ok(Table { fields: fields.clone(), batches })
    })
}

pub fn count(plan: &Plan, context: &Context) -> Result<usize> {
    let partitions = prepare(&plan.project([]), context)?;
    let counts = context.job.run_stage(partitions.count, |index, task| {
        partitions.open(index, task)?.map(|batch| Ok(batch?.rows)).sum::<Result<usize>>()
    })?;
    Ok(counts.into_iter().sum())
}

pub fn partition_count(plan: &Plan, context: &Context) -> Result<usize> {
    Ok(prepare(plan, context)?.count)
}

pub fn checkpoint(plan: &Plan, context: &Context) -> Result<Plan> {
    let partitions = gather(&prepare(&plan.without_hidden(), context)?, context)?;
    Ok(Plan::scan(Local { partitions, sized: false }, &plan.fields()))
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
    let written = prepare(&plan, context).and_then(|partitions| {
        context.job.run_stage(partitions.count, |index, task| {
            let files = writer.write(&staging.folder(), index, partitions.open(index, task)?)?;
            staging.accept(&files).map(|()| files)
        })
    });
    staging.finish(written.map(|files| files.concat()))
}
