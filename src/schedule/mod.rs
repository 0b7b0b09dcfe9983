//! From a resolved plan to stages of tasks.
//!
//! The plan is rewritten to do less, and then prepared from the leaves up. Narrow steps only add to
//! what a partition's task will do. A step that needs other partitions' rows runs the stage below it
//! at once, and so decides on partitions and join sides from sizes that it has measured.

mod aggregates;
mod cache;
mod exchange;
mod explain;
mod joins;
mod prepare;
mod prune;
mod pushdown;
mod remote;
mod sifting;
mod stage;

pub use explain::{explain, fingerprint};
pub use remote::Loaded;
pub use stage::{Allowance, Sink, gather, run};

use crate::base::Result;
use crate::plan::{Context, Partitions, Plan};

fn optimized(plan: &Plan) -> Result<Plan> {
    prune::exactly(&pushdown::push(plan, Vec::new())?, &plan.output)
}

/// Runs every stage but the last.
pub fn prepare(plan: &Plan, context: &Context) -> Result<Partitions> {
    prepare::Planner(context).prepare(&optimized(plan)?)
}
