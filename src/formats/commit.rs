//! Makes a write appear whole or not at all.
//!
//! Files are written into a hidden folder. On the local disk, a new or overwritten target then takes
//! that folder's place in one rename. Every other write goes through the [`Journal`].

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::store::{Store, unwritable};
use crate::base::{Result, system};

const ROOM: &str = ".firesteel-";

#[derive(Clone, Copy, PartialEq)]
enum SaveMode {
    Create,
    Append,
    Overwrite,
    /// Replaces only the partition folders that get rows.
    OverwritePartitions,
}

pub struct Staging {
    /// Holds `new`, and after an overwrite the old data. It is removed when dropped.
    room: tempfile::TempDir,
    /// Held for as long as the room is in use, so that a free lock marks a dead writer's.
    _in_use: File,
    store: Store,
    target: PathBuf,
    mode: SaveMode,
    /// What the names of this write's files contain.
    id: String,
}

/// Where tasks, on any machine, put their files.
#[derive(Serialize, Deserialize)]
pub struct Landing {
    folder: PathBuf,
    store: Store,
    target: PathBuf,
    replaces: bool,
}

impl Landing {
    /// `write` makes files in a folder, and gives their paths within it.
    pub fn receive(&self, write: impl FnOnce(&Path) -> Result<Vec<PathBuf>>) -> Result<Vec<PathBuf>> {
        if let Store::Remote(bucket) = &self.store {
            let (room, _in_use) = new_room(&std::env::temp_dir()).map_err(|cause| unwritable(&self.target, cause))?;
            let files = write(room.path())?;
            files.iter().try_for_each(|file| bucket.upload(&room.path().join(file), &self.target.join(file)))?;
            return Ok(files);
        }
        if !self.folder.is_dir() {
            let cause = "a task can't see the folder. On a cluster, write to a disk \
                         that all nodes share, or to an object store.";
            return Err(unwritable(&self.target, cause));
        }
        let files = write(&self.folder)?;
        // Old data is given up only for data that a power cut would leave whole.
        for file in files.iter().filter(|_| self.replaces).map(|file| self.folder.join(file)) {
            File::options()
                .append(true)
                .open(&file)
                .and_then(|file| file.sync_data())
                .map_err(|cause| unwritable(&file, cause))?;
        }
        Ok(files)
    }
}

/// Waits for a folder's lock. On a file system that has no locks, writers are not kept apart.
fn locked(folder: &Path) -> io::Result<File> {
    system::open_folder(folder).inspect(|folder| drop(folder.lock()))
}

/// Makes a room in `parent`, and removes those of writers that died.
fn new_room(parent: &Path) -> io::Result<(tempfile::TempDir, File)> {
    fs::create_dir_all(parent)?;
    let _parent = locked(parent)?;
    for room in parent
        .read_dir()?
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(ROOM))
        .map(|entry| entry.path())
    {
        // Between the two renames of a swap, a room holds the only copies.
        let precious = room.join("old").exists() && room.join("new").exists();
        if !precious && system::open_folder(&room).is_ok_and(|room| room.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(room);
        }
    }
    let room = system::private_folder(ROOM, parent)?;
    fs::create_dir(room.path().join("new"))?;
    locked(room.path()).map(|in_use| (room, in_use))
}

impl Staging {
    /// `None` if the mode is `ignore` and there is something at `target`.
    pub fn begin(store: Store, target: &Path, mode: &str, dynamic: bool, id: String) -> Result<Option<Staging>> {
        let mode = match mode.to_lowercase().as_str() {
            "append" => SaveMode::Append,
            "overwrite" if dynamic => SaveMode::OverwritePartitions,
            "overwrite" => SaveMode::Overwrite,
            "ignore" if store.exists(target)? => return Ok(None),
            "error" | "errorifexists" | "default" if store.exists(target)? => {
                fail!(
                    Analysis,
                    "PATH_ALREADY_EXISTS",
                    "There is something at {} already. To replace it, use mode(\"overwrite\").",
                    target.display()
                )
            }
            "ignore" | "error" | "errorifexists" | "default" => SaveMode::Create,
            _ => fail!(
                IllegalArgument,
                "INVALID_SAVE_MODE",
                "The save mode must be append, overwrite, ignore or errorifexists, not '{mode}'."
            ),
        };
        let target = target.canonicalize().unwrap_or_else(|_| target.into());
        if mode == SaveMode::Overwrite && std::env::current_dir().is_ok_and(|current| current.starts_with(&target)) {
            fail!(
                Analysis,
                "UNSUPPORTED_OVERWRITE.PATH",
                "{} holds the working folder, so it is not overwritten. Write to a folder of its own.",
                target.display()
            );
        }
        let parent = match store {
            Store::Remote(_) => &std::env::temp_dir(),
            Store::Local if mode != SaveMode::Overwrite && target.is_dir() => &target,
            Store::Local => target.parent().unwrap_or(&target),
        };
        let (room, _in_use) = new_room(parent).map_err(|cause| unwritable(&target, cause))?;
        let staging = Staging { room, _in_use, store, target, mode, id };
        if let Store::Remote(_) = staging.store {
            staging.journal().begin(&staging.id)?;
        }
        Ok(Some(staging))
    }

    fn journal(&self) -> Journal<'_> {
        Journal { store: &self.store, folder: &self.target }
    }

    fn folder(&self) -> PathBuf {
        self.room.path().join("new")
    }

    pub fn landing(&self) -> Landing {
        let replaces = matches!(self.mode, SaveMode::Overwrite | SaveMode::OverwritePartitions);
        Landing { folder: self.folder(), store: self.store.clone(), target: self.target.clone(), replaces }
    }

    /// Commits the files if they were all written, and else removes what is left of them.
    pub fn finish(mut self, written: Result<Vec<PathBuf>>) -> Result<()> {
        let is_local = matches!(self.store, Store::Local);
        if is_local && (matches!(self.mode, SaveMode::Create | SaveMode::Overwrite) || !self.target.exists()) {
            let wanted: HashSet<_> = written.clone()?.iter().map(|file| self.folder().join(file)).collect();
            // A node that was lost half way through a task may have left other files.
            let files = self.store.files(&self.folder())?.into_iter().map(|entry| entry.path);
            self.store.delete(&files.filter(|file| !wanted.contains(file)).collect::<Vec<_>>(), &self.folder())?;
            match self.swap() {
                // Another writer has made the folder meanwhile.
                Err(_)
                    if matches!(self.mode, SaveMode::Append | SaveMode::OverwritePartitions)
                        && self.target.is_dir() => {}
                outcome => return outcome.map_err(|cause| unwritable(&self.target, cause)),
            }
        }
        let _lock =
            is_local.then(|| locked(&self.target)).transpose().map_err(|cause| unwritable(&self.target, cause))?;
        let committed = written.and_then(|files| {
            if is_local {
                self.journal().begin(&self.id)?;
                files
                    .iter()
                    .try_for_each(|file| self.move_in(file))
                    .map_err(|cause| unwritable(&self.target, cause))?;
            }
            let folders: HashSet<_> =
                files.iter().filter_map(|file| file.parent()).map(|folder| self.target.join(folder)).collect();
            self.journal().commit(&self.id, |old| match self.mode {
                SaveMode::OverwritePartitions => old.parent().is_some_and(|folder| folders.contains(folder)),
                mode => mode == SaveMode::Overwrite,
            })
        });
        // If this fails too, readers still ignore the files, and a later write removes them.
        committed.inspect_err(|_| drop(self.journal().abort(&self.id)))
    }

    fn move_in(&self, file: &Path) -> io::Result<()> {
        let to = self.target.join(file);
        to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(self.folder().join(file), to))
    }

    fn swap(&mut self) -> io::Result<()> {
        let (new, old) = (self.folder(), self.room.path().join("old"));
        fs::write(new.join("_SUCCESS"), "")?;
        if self.mode != SaveMode::Overwrite || !self.target.exists() {
            return fs::rename(new, &self.target);
        }
        if system::exchange(&new, &self.target).is_ok() {
            return Ok(());
        }
        fs::rename(&self.target, &old)?;
        fs::rename(new, &self.target)
            .inspect_err(|_| self.room.disable_cleanup(fs::rename(&old, &self.target).is_err()))
    }
}
