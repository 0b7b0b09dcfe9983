//! When freed memory goes back to the system.
//!
//! The system clears each page that it hands out again, which cost a run of queries a sixth of its
//! time. So memory is kept while jobs follow one another, and given back once they pause.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_long};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

const PAUSE: Duration = Duration::from_secs(5);
const PURGE_DELAY: c_int = 15;

static JOBS: AtomicU64 = AtomicU64::new(0);
/// The process in which a thread waits for a pause, or 0.
static WAITING: AtomicU32 = AtomicU32::new(0);

unsafe extern "C" {
    /// mimalloc's own. They take plain numbers, and any thread may call them.
    safe fn mi_option_set(option: c_int, value: c_long);
    safe fn mi_collect(force: bool);
}

/// To be called as a job or a task begins, and as it ends.
pub fn note_activity() {
    JOBS.fetch_add(1, SeqCst);
    if WAITING.swap(std::process::id(), SeqCst) == std::process::id() {
        return;
    }
    mi_option_set(PURGE_DELAY, 2 * PAUSE.as_millis() as c_long);
    // mimalloc has no clock of its own: it gives memory back only during later calls.
    let await_pause = || {
        let mut seen = 0;
        while std::mem::replace(&mut seen, JOBS.load(SeqCst)) != seen {
            std::thread::sleep(PAUSE);
        }
        WAITING.store(0, SeqCst);
        // It does nothing for a thread that has never allocated.
        drop(std::hint::black_box(Box::new(0)));
        mi_collect(true);
    };
    if std::thread::Builder::new().name("firesteel-memory".into()).spawn(await_pause).is_err() {
        WAITING.store(0, SeqCst);
    }
}
