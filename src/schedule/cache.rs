//! A cached plan as a source.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use crate::base::{Error, Result, lock};
use crate::plan::{Cache, Context, Estimate, Op, Partitions, Plan, Request, Source};
use crate::storage::Piece;

struct Cached {
    /// The same step, without the cache.
    plan: Plan,
    cache: Arc<Cache>,
}

fn uncached(plan: &Plan) -> Plan {
    Plan::new(plan.op.clone(), plan.inputs.clone(), plan.exprs.clone(), plan.output.clone())
}

pub fn scan(plan: &Plan, cache: Arc<Cache>) -> Plan {
    let request = Request { columns: (0..plan.output.len()).collect(), filters: Vec::new() };
    Plan::new(
        Op::Scan(Arc::new(Cached { plan: uncached(plan), cache }), request),
        Vec::new(),
        Vec::new(),
        plan.output.clone(),
    )
}

impl Cached {
    /// On a cluster, all partitions are filled at once, by a stage of their own.
    fn on_cluster(&self, context: &Context) -> Result<Partitions> {
        if self.cache.slots.get().is_none() {
            let partitions = super::gather(&crate::base::deep(|| super::prepare(&self.plan, context))?, context)?;
            self.cache.slots.get_or_init(|| {
                self.cache.filled.store(partitions.len(), SeqCst);
                partitions.into_iter().map(|pieces| Mutex::new(Some(pieces))).collect()
            });
        }
        let slots = self.cache.slots.get().into_iter().flatten();
        Ok(Partitions::held(slots.map(|slot| lock(slot).clone().unwrap_or_default()).collect()))
    }
}

impl Source for Cached {
    fn partitions(&self, request: &Request, context: &Context) -> Result<Partitions> {
        let cache = self.cache.clone();
        if context.cluster.is_some() {
            return Ok(self.on_cluster(context)?.select(request.columns.clone()));
        }
        if cache.slots.get().is_none() {
            let origin = crate::base::deep(|| super::prepare(&self.plan, context))?;
            cache.slots.get_or_init(|| {
                let slots = (0..origin.count).map(|_| Mutex::default()).collect();
                *lock(&cache.origin) = Some(origin);
                slots
            });
        }
        let all = Partitions::local(cache.slots.get().map_or(0, Vec::len), move |place| {
            let (index, task) = (place.partition, &place.task);
            let slots = cache.slots.get().map_or(&[][..], Vec::as_slice);
            let mut slot = lock(&slots[index]);
            if slot.is_none() {
                let origin =
                    lock(&cache.origin).clone().ok_or_else(|| Error::internal("a cache has lost its origin"))?;
                *slot = Some(Piece::keep_all(origin.open(index, place)?, &task.job.memory)?);
                // This work is not done again, even if the task fails later.
                task.commit_reports();
                if cache.filled.fetch_add(1, SeqCst) + 1 == slots.len() {
                    *lock(&cache.origin) = None;
                }
            }
            Ok(Piece::stream(slot.clone().unwrap_or_default()))
        });
        Ok(all.select(request.columns.clone()))
    }

    fn estimate(&self) -> Estimate {
        let Some(slots) = self.cache.slots.get().filter(|slots| self.cache.filled.load(SeqCst) == slots.len()) else {
            return super::joins::estimate(&self.plan);
        };
        let (rows, bytes) =
            Piece::totals(&slots.iter().flat_map(|slot| lock(slot).clone().unwrap_or_default()).collect::<Vec<_>>());
        Estimate { rows: rows as f64, bytes: Some(bytes as f64) }
    }

    fn name(&self) -> String {
        "InMemoryTableScan".into()
    }

    fn origin(&self) -> Option<&Plan> {
        Some(&self.plan)
    }
}
