//! Makes a write appear whole or not at all. Files are written into a hidden folder beside their
//! target, and moved only once all are complete; old data goes last.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::chunks::unwritable;
use crate::base::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum SaveMode {
    Create,
    Append,
    Overwrite,
    /// Replaces only the partition folders that get rows.
    OverwritePartitions,
}

pub struct Staging {
    /// Holds `new`, and for a moment what that replaces. It is removed when dropped.
    room: tempfile::TempDir,
    target: PathBuf,
    mode: SaveMode,
}

impl Staging {
    /// `None` if the mode is `ignore` and there is something at `target`.
    pub fn begin(target: &Path, mode: &str, dynamic: bool) -> Result<Option<Staging>> {
        let mode = match mode.to_lowercase().as_str() {
            "append" => SaveMode::Append,
            "overwrite" if dynamic => SaveMode::OverwritePartitions,
            "overwrite" => SaveMode::Overwrite,
            "ignore" if target.exists() => return Ok(None),
            "error" | "errorifexists" | "default" if target.exists() => {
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
        let parent =
            if mode != SaveMode::Overwrite && target.is_dir() { &target } else { target.parent().unwrap_or(&target) };
        let room =
            fs::create_dir_all(parent).and_then(|()| tempfile::Builder::new().prefix(".firesteel-").tempdir_in(parent));
        let staging = Staging { room: room.map_err(|cause| unwritable(&target, cause))?, target, mode };
        fs::create_dir(staging.folder()).map_err(|cause| unwritable(&staging.target, cause))?;
        Ok(Some(staging))
    }

    pub fn folder(&self) -> PathBuf {
        self.room.path().join("new")
    }

    /// `files` are those that were written, relative to [`Staging::folder`].
    pub fn commit(mut self, files: &[PathBuf]) -> Result<()> {
        let mut done = Vec::new();
        let outcome = self.moves(files).and_then(|moves| {
            moves.into_iter().try_for_each(|(from, to)| {
                to.parent()
                    .map_or(Ok(()), fs::create_dir_all)
                    .and_then(|()| fs::rename(&from, &to))
                    .map(|()| done.push((from, to)))
            })
        });
        let Err(cause) = outcome else { return Ok(()) };
        if done.iter().rev().any(|(from, to)| fs::rename(to, from).is_err()) {
            self.room.disable_cleanup(true);
            return Err(unwritable(
                &self.target,
                format_args!("{cause}. The old data is in {}.", self.room.path().display()),
            ));
        }
        Err(unwritable(&self.target, cause))
    }

    fn moves(&self, files: &[PathBuf]) -> io::Result<Vec<(PathBuf, PathBuf)>> {
        let (new, marker) = (self.folder(), PathBuf::from("_SUCCESS"));
        fs::write(new.join(&marker), "")?;
        let mut replaced: Vec<&Path> = match self.mode {
            SaveMode::Create => return Ok(vec![(new, self.target.clone())]),
            SaveMode::Overwrite => {
                let old = self.target.exists().then(|| (self.target.clone(), self.room.path().join("old")));
                return Ok(old.into_iter().chain([(new, self.target.clone())]).collect());
            }
            SaveMode::OverwritePartitions => files.iter().filter_map(|file| file.parent()).collect(),
            SaveMode::Append => Vec::new(),
        };
        replaced.sort();
        replaced.dedup();
        let old = replaced.iter().map(|folder| self.target.join(folder)).filter(|folder| folder.exists()).enumerate();
        let old = old.map(|(at, folder)| (folder, self.room.path().join(format!("old-{at}"))));
        Ok(old.chain(files.iter().chain([&marker]).map(|file| (new.join(file), self.target.join(file)))).collect())
    }
}
