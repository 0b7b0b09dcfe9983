//! The local disk or a bucket, behind the few operations that listing and committing need.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::remote::{Bucket, SCHEMES};
use crate::base::{Error, Result, Settings};

const MAX_FOLDER_DEPTH: usize = 100;

#[derive(Clone, PartialEq)]
pub struct Entry {
    pub path: PathBuf,
    pub size: u64,
    pub changed: SystemTime,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Store {
    #[default]
    Local,
    Remote(#[serde(deserialize_with = "Bucket::shared")] Arc<Bucket>),
}

/// An absolute path, or a URL of an object store.
pub fn located(given: &str) -> Result<PathBuf> {
    let path = given.strip_prefix("file://").or(given.strip_prefix("file:")).unwrap_or(given);
    match path.split_once("://").filter(|(scheme, _)| !scheme.contains('/')) {
        Some((scheme, _)) if !SCHEMES.contains(&scheme) => {
            unsupported!("paths that start with {scheme}://, only local ones and s3, s3a, gs and abfss")
        }
        Some((scheme, rest))
            if scheme.starts_with("s3") && rest.split('/').next().is_some_and(|host| host.contains([':', '@'])) =>
        {
            fail!(
                IllegalArgument,
                "INVALID_PATH",
                "A path can't hold keys. Set fs.s3a.access.key and fs.s3a.secret.key instead."
            )
        }
        Some(_) => Ok(path.trim_end_matches('/').into()),
        None => std::path::absolute(path)
            .map(|path| path.components().collect())
            .map_err(|cause| error!(IllegalArgument, "INVALID_PATH", "'{given}' is no path: {cause}.")),
    }
}

pub fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    error!(Job, "FAILED_READ_FILE.NO_HINT", "{} can't be read: {cause}", path.display())
}

pub fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    error!(Job, "TASK_WRITE_FAILED", "{} can't be written: {cause}", path.display())
}

pub fn is_hidden(name: &std::ffi::OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.')
        || name.starts_with('_') && !name.contains('=')
        || name.ends_with("._COPYING_")
        || name.ends_with("_$folder$")
}

/// What has gone is no error: another program may be clearing up.
fn present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    outcome.map(Some).or_else(|cause| {
        if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) {
            Ok(None)
        } else {
            Err(cause)
        }
    })
}

fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed =
        folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let mut paths = present(listed).map_err(|cause| unreadable(folder, cause))?.unwrap_or_default();
    paths.sort();
    Ok(paths)
}

fn walk(path: &Path, depth: usize, found: &mut Vec<Entry>) -> Result<()> {
    match present(path.metadata()).map_err(|cause| unreadable(path, cause))? {
        Some(file) if !file.is_dir() => found.push(Entry {
            path: path.into(),
            size: file.len(),
            changed: file.modified().unwrap_or(SystemTime::UNIX_EPOCH),
        }),
        None if path.is_symlink() => return Err(unreadable(path, "it is a link to nothing")),
        _ if depth > MAX_FOLDER_DEPTH => {
            return Err(unreadable(path, "its folders nest too deeply; one may link to itself"));
        }
        _ => children(path)?
            .iter()
            .filter(|child| !child.file_name().is_some_and(is_hidden))
            .try_for_each(|child| walk(child, depth + 1, found))?,
    }
    Ok(())
}

impl Store {
    /// `path` is as [`located`] gives it.
    pub fn of(path: &Path, settings: &Arc<Settings>) -> Store {
        match path.to_str().filter(|_| path.is_relative()).and_then(|url| url.split_once("://")) {
            Some((scheme, rest)) => {
                Store::Remote(Arc::new(Bucket::new(scheme, rest.split('/').next().unwrap_or_default(), settings)))
            }
            None => Store::Local,
        }
    }

    pub fn exists(&self, path: &Path) -> Result<bool> {
        match self {
            Store::Local => Ok(path.exists()),
            Store::Remote(bucket) => Ok(!bucket.walk(path)?.is_empty()),
        }
    }

    /// The file at `path`, or those under it whose names are not hidden.
    pub fn files(&self, path: &Path) -> Result<Vec<Entry>> {
        let mut found = Vec::new();
        match self {
            Store::Local => walk(path, 0, &mut found)?,
            Store::Remote(bucket) => {
                found = bucket.walk(path)?;
                // Some tools mark a folder with an empty object.
                let folders: hashbrown::HashSet<PathBuf> =
                    found.iter().flat_map(|entry| entry.path.ancestors().skip(1)).map(PathBuf::from).collect();
                found.retain(|entry| {
                    !folders.contains(&entry.path)
                        && !entry.path.strip_prefix(path).is_ok_and(|rest| rest.iter().any(is_hidden))
                });
            }
        }
        Ok(found)
    }

    /// The files in a folder whose names start with an underscore.
    pub fn underscored(&self, folder: &Path) -> Result<Vec<Entry>> {
        let Store::Remote(bucket) = self else {
            let mut found = Vec::new();
            let wanted = |child: &&PathBuf| {
                child.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"_")) && child.is_file()
            };
            // A folder may be passed through and yet not be listed.
            children(folder)
                .unwrap_or_default()
                .iter()
                .filter(wanted)
                .try_for_each(|child| walk(child, 0, &mut found))?;
            return Ok(found);
        };
        bucket.underscored(folder)
    }

    pub fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        match self {
            Store::Local => present(fs::read(path)).map_err(|cause| unreadable(path, cause)),
            Store::Remote(bucket) => bucket.get(path),
        }
    }

    /// The file appears whole or not at all.
    pub fn write(&self, path: &Path, bytes: Vec<u8>) -> Result<()> {
        let Store::Remote(bucket) = self else {
            let draft = path.with_file_name(".firesteel-draft");
            return fs::write(&draft, bytes)
                .and_then(|()| fs::rename(draft, path))
                .map_err(|cause| unwritable(path, cause));
        };
        bucket.put(path, bytes)
    }

    /// Also removes the folders below `root` that this leaves empty.
    pub fn delete(&self, paths: &[PathBuf], root: &Path) -> Result<()> {
        let Store::Remote(bucket) = self else {
            return paths.iter().try_for_each(|path| {
                present(fs::remove_file(path)).map_err(|cause| unwritable(path, cause))?;
                let _ = path.ancestors().skip(1).take_while(|folder| *folder != root).try_for_each(fs::remove_dir);
                Ok(())
            });
        };
        bucket.delete(paths)
    }
}
