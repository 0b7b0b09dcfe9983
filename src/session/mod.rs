//! A session: its settings, its caches, and the actions that run plans.

pub mod actions;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use crate::base::{Result, Settings, lock};
use crate::formats::listing;
use crate::plan::{Cluster, Context, Node, Plan};
use crate::runtime::{Job, Memory, Origin, Threads};
use crate::workers::Workers;

/// What the sessions of one program share.
struct Engine {
    threads: Arc<Threads>,
    workers: Arc<Workers>,
    attempts: usize,
    cached: Mutex<Vec<Weak<Node>>>,
    stopped: AtomicBool,
    cluster: Mutex<Option<Arc<dyn Cluster>>>,
}

pub struct Session {
    engine: Arc<Engine>,
    settings: Mutex<Arc<Settings>>,
}

impl Session {
    pub fn new(threads: usize, attempts: usize, workers: Workers) -> Self {
        let engine = Engine {
            threads: Arc::new(Threads::new(threads)),
            workers: Arc::new(workers),
            attempts,
            cached: Mutex::default(),
            stopped: AtomicBool::new(false),
            cluster: Mutex::default(),
        };
        Session { engine: Arc::new(engine), settings: Mutex::new(Arc::new(Settings::new(threads))) }
    }

    pub fn fork(&self) -> Session {
        Session { engine: self.engine.clone(), settings: Mutex::new(self.settings()) }
    }

    pub fn stop(&self) {
        self.engine.stopped.store(true, Relaxed);
        self.uncache_all();
        lock(&self.engine.cluster).take();
        self.engine.workers.stop();
        self.engine.threads.stop();
    }

    pub fn attach(&self, cluster: Arc<dyn Cluster>) {
        *lock(&self.engine.cluster) = Some(cluster);
    }

    pub fn settings(&self) -> Arc<Settings> {
        lock(&self.settings).clone()
    }

    pub fn set(&self, key: &str, value: Option<&str>) -> Result<()> {
        Arc::make_mut(&mut lock(&self.settings)).set(key, value)
    }

    /// Starts a job. Workers get `task_context` with each of its tasks.
    pub fn context(&self, task_context: Vec<u8>) -> Result<Context> {
        let Engine { threads, workers, attempts, stopped, .. } = &*self.engine;
        if stopped.load(Relaxed) {
            fail!(
                Job,
                "SESSION_STOPPED",
                "The session has been stopped. Start another with SparkSession.builder.getOrCreate()."
            );
        }
        let (mut settings, cluster) = (self.settings(), lock(&self.engine.cluster).clone());
        let mut memory = Memory::new(&settings);
        if let Some((tasks, bytes)) = cluster.as_ref().map(|cluster| cluster.capacity()).transpose()? {
            Arc::make_mut(&mut settings).threads = tasks.max(1);
            memory = memory.for_remote_tasks(bytes);
        }
        let job = Job::new(Origin::new(*attempts, task_context), threads.clone(), memory, Arc::default());
        Ok(Context { job, workers: workers.clone(), settings, cluster })
    }

    pub fn cache(&self, plan: &Plan) {
        if plan.cache().is_none() {
            plan.set_cached(true);
            let mut cached = lock(&self.engine.cached);
            cached.retain(|node| node.strong_count() > 0);
            cached.push(Arc::downgrade(&plan.0));
        }
    }

    fn cached(&self) -> Vec<Plan> {
        lock(&self.engine.cached)
            .iter()
            .filter_map(Weak::upgrade)
            .map(Plan)
            .filter(|plan| plan.cache().is_some())
            .collect()
    }

    pub fn uncache_all(&self) {
        self.cached().iter().for_each(|plan| plan.set_cached(false));
    }

    /// Empties the caches that hold rows from `path`, so that they read it anew.
    pub fn refresh(&self, path: &Path) {
        let touches = |root: &std::path::PathBuf| root.starts_with(path) || path.starts_with(listing::fixed_part(root));
        for plan in self.cached() {
            if plan
                .sources()
                .filter(|source| source.roots().iter().any(touches))
                .inspect(|source| source.refresh())
                .count()
                > 0
            {
                plan.set_cached(true);
            }
        }
    }
}
