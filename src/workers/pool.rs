//! Starts workers as they are needed, and keeps them for later tasks.

use std::collections::{HashMap, VecDeque};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::base::system::{self, Socket};
use crate::base::{Result, lock};
use crate::runtime::PerProcess;

/// How many functions a worker keeps. Its Python side counts the same way.
const KEPT_FUNCTIONS: usize = 32;
/// How often a wait for a worker looks whether the job was cancelled.
const PATIENCE: Duration = Duration::from_millis(50);

pub(super) struct Worker {
    pub socket: Socket,
    pub process: Child,
    known: VecDeque<u64>,
}

impl Worker {
    /// Whether the worker has a function already. From now on it counts as having it.
    pub fn knows(&mut self, function: u64) -> bool {
        let known = self.known.contains(&function);
        if !known {
            self.known.push_front(function);
            self.known.truncate(KEPT_FUNCTIONS);
        }
        known
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either fails only if the process has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub struct Workers {
    command: Vec<String>,
    environment: HashMap<String, String>,
    idle: PerProcess<Mutex<Vec<Worker>>>,
}

impl Workers {
    pub fn new(command: Vec<String>, environment: HashMap<String, String>) -> Self {
        Workers { command, environment, idle: PerProcess::default() }
    }

    fn idle(&self) -> Result<Arc<Mutex<Vec<Worker>>>> {
        self.idle.get(|| Ok(Mutex::default()))
    }

    pub(super) fn lease(&self) -> Result<Worker> {
        let idle = self.idle()?;
        while let Some(mut worker) = lock(&idle).pop() {
            if matches!(worker.process.try_wait(), Ok(None)) {
                return Ok(worker);
            }
        }
        self.start().map_err(|cause| {
            error!(Job, "CANNOT_START_WORKER", "A Python worker could not be started as {:?}: {cause}.", self.command)
        })
    }

    pub(super) fn give_back(&self, worker: Worker) {
        if let Ok(idle) = self.idle() {
            lock(&idle).push(worker);
        }
    }

    fn start(&self) -> std::io::Result<Worker> {
        let (socket, theirs) = system::socket_pair()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let (program, arguments) = self.command.split_first().ok_or(std::io::ErrorKind::NotFound)?;
        let mut command = Command::new(program);
        let process = system::as_worker(command.args(arguments).env_clear().envs(&self.environment), theirs).spawn()?;
        Ok(Worker { socket, process, known: VecDeque::new() })
    }

    pub fn stop(&self) {
        self.idle.clear();
    }
}
