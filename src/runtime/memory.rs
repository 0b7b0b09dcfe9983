//! The memory budget, and the files that take what does not fit it.
//!
//! A third of the budget holds rows at rest: shuffles, caches and join sides. A quarter is shared
//! out among the running operators, which may also use it for rows that they cut up and soon read
//! again. The rest is left for the copies that those make as they work, and for Python.

use std::fs::File;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

use crate::base::{Error, Result, Settings, lock, system};

/// A file is given back only when all that is in it has been dropped, so none grows past this.
const FILE_BYTES: u64 = 256 << 20;

const UNKNOWN_MACHINE_BYTES: usize = 4 << 30;

/// The bytes at rest, of all sessions.
static HELD: AtomicUsize = AtomicUsize::new(0);

static MACHINE_BYTES: LazyLock<usize> = LazyLock::new(|| {
    let Ok(mut system) = sysinfo::System::new() else { return UNKNOWN_MACHINE_BYTES };
    system.refresh_memory();
    let own = sysinfo::Pid::from_u32(std::process::id());
    let nothing = sysinfo::ProcessRefreshKind::nothing();
    system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[own]), false, nothing);
    let limits = [system.cgroup_limits(), system.process(own).and_then(sysinfo::Process::cgroup_limits)];
    limits.iter().flatten().map(|limits| limits.total_memory).fold(system.total_memory(), u64::min) as usize
});

/// If a file lies in memory, about how much more the machine and this process's cgroup can hold.
#[cfg(target_os = "linux")]
pub fn shared_memory_room(file: &File) -> Option<usize> {
    rustix::fs::fstatfs(file).ok().filter(|own| own.f_type == libc::TMPFS_MAGIC)?;
    let figure = |path: &str, name: &str| {
        let text = std::fs::read_to_string(path).ok()?;
        text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<usize>().ok())
    };
    // The cgroup's other pages cache files, and can be given up.
    let fixed: usize = ["anon ", "shmem "].iter().filter_map(|name| figure("/sys/fs/cgroup/memory.stat", name)).sum();
    Some((figure("/proc/meminfo", "MemAvailable:")? << 10).min(MACHINE_BYTES.saturating_sub(fixed)))
}

#[cfg(not(target_os = "linux"))]
pub fn shared_memory_room(_: &File) -> Option<usize> {
    None
}

pub struct Memory {
    pub budget: usize,
    /// What one operator of one task may hold.
    pub share: usize,
    /// What the rows may take that all the tasks of a join share.
    pub shared: usize,
    folder: PathBuf,
    /// The file that is being filled, and its length.
    open: Mutex<Option<(Arc<File>, u64)>>,
}

/// How long rows will be at rest.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stay {
    #[default]
    Long,
    /// Until the task that put them there reads them.
    Brief,
}

/// A claim on the memory for rows at rest.
#[derive(Debug)]
pub struct Lease(usize);

impl Drop for Lease {
    fn drop(&mut self) {
        HELD.fetch_sub(self.0, Relaxed);
    }
}

/// Bytes in a file that has no name, so that no other user can open it and no crash leaves it behind.
#[derive(Clone, Debug)]
pub struct Spilled {
    file: Arc<File>,
    start: u64,
    length: usize,
}

impl Spilled {
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.length];
        system::read_at(&self.file, &mut bytes, self.start)
            .map_err(|cause| error!(Job, "SPILL_FAILED", "Rows that were spilled can't be read back: {cause}."))?;
        Ok(bytes)
    }
}

fn share_of(task_bytes: usize) -> usize {
    (task_bytes / 4).min(1 << 30)
}

impl Memory {
    pub fn new(settings: &Settings) -> Memory {
        let budget = settings.driver_memory().unwrap_or_else(|| *MACHINE_BYTES / 5 * 3);
        let folder = settings
            .get("spark.local.dir")
            .and_then(|folders| folders.split(',').next())
            .map_or_else(std::env::temp_dir, PathBuf::from);
        Memory {
            budget,
            share: share_of(budget / settings.threads),
            shared: budget / 8,
            folder,
            open: Mutex::default(),
        }
    }

    /// For the driver of tasks that each have this much memory elsewhere.
    pub fn for_remote_tasks(self, bytes: usize) -> Memory {
        Memory { share: share_of(bytes), shared: bytes / 8, ..self }
    }

    pub fn with_share(self, share: usize) -> Memory {
        Memory { share, ..self }
    }

    pub fn lease(&self, bytes: usize, stay: Stay) -> Option<Lease> {
        let (before, lease) = (HELD.fetch_add(bytes, Relaxed), Lease(bytes));
        (before + bytes <= if stay == Stay::Brief { self.budget / 5 * 3 } else { self.budget / 3 }).then_some(lease)
    }

    pub fn spill(&self, bytes: &[u8]) -> Result<Spilled> {
        let (file, start) = {
            let mut open = lock(&self.open);
            let (file, start) = match open.take().filter(|(_, length)| *length < FILE_BYTES) {
                Some(current) => current,
                None => {
                    let file = std::fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempfile_in(&self.folder));
                    (Arc::new(file.map_err(|cause| self.failure(cause))?), 0)
                }
            };
            *open = Some((file.clone(), start + bytes.len() as u64));
            (file, start)
        };
        system::write_at(&file, bytes, start).map_err(|cause| self.failure(cause))?;
        Ok(Spilled { file, start, length: bytes.len() })
    }

    fn failure(&self, cause: std::io::Error) -> Error {
        let remedy = "Free some space, point spark.local.dir at a larger disk, or raise spark.driver.memory";
        error!(
            Job,
            "SPILL_FAILED",
            "Rows that don't fit in memory can't be written to {}: {cause}. {remedy}.",
            self.folder.display()
        )
    }
}
