//! Makes files appear in a folder, and others disappear, in one step.
//!
//! While the marker `_pending-ID` is there, readers ignore the files that have ID in their names.
//! Writing `_replaced-ID` commits: it overrides the first, and lists old files for readers to ignore
//! until they are deleted. Whoever writes next finishes what a killed writer left.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use super::store::{Entry, Store};
use crate::base::Result;

const PENDING: &str = "_pending-";
const REPLACED: &str = "_replaced-";
/// On an object store nothing says whether a writer lives, so its files are left this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 3600);

pub struct Journal<'a> {
    pub store: &'a Store,
    pub folder: &'a Path,
}

fn id<'a>(marker: &'a Entry, kind: &str) -> Option<&'a str> {
    marker.path.file_name()?.to_str()?.strip_prefix(kind).filter(|id| !id.is_empty())
}

fn is_of(file: &Entry, id: &str) -> bool {
    file.path.file_name().is_some_and(|name| name.to_string_lossy().contains(id))
}

impl Journal<'_> {
    fn marker(&self, kind: &str, id: &str) -> PathBuf {
        self.folder.join(format!("{kind}{id}"))
    }

    /// The markers, and `_SUCCESS`. Any write changes these.
    pub fn state(&self) -> Result<Vec<Entry>> {
        self.store.underscored(self.folder)
    }

    /// The files that a `_replaced` marker lists. None lies outside the folder.
    fn listed(&self, marker: &Entry) -> Result<Vec<PathBuf>> {
        let names: Vec<String> =
            self.store.read(&marker.path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let inside = |name: &&String| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        Ok(names.iter().filter(inside).map(|name| self.folder.join(name)).collect())
    }

    /// Drops the files that readers are to ignore in this state.
    pub fn hide(&self, state: &[Entry], files: &mut Vec<Entry>) -> Result<()> {
        for marker in state {
            if id(marker, REPLACED).is_some() {
                let old: HashSet<_> = self.listed(marker)?.into_iter().collect();
                files.retain(|file| !old.contains(&file.path));
            } else if let Some(own) =
                id(marker, PENDING).filter(|own| !state.iter().any(|other| id(other, REPLACED) == Some(own)))
            {
                files.retain(|file| !is_of(file, own));
            }
        }
        Ok(())
    }

    /// On the local disk, the caller holds the folder's lock, so every marker is a dead writer's.
    pub fn begin(&self, own: &str) -> Result<()> {
        for marker in self.state()? {
            if let Some(done) = id(&marker, REPLACED) {
                self.tidy(done, &self.listed(&marker)?)?;
            }
        }
        for marker in self.state()? {
            let dead =
                matches!(self.store, Store::Local) || marker.changed.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
            id(&marker, PENDING).filter(|_| dead).map(|dead| self.abort(dead)).transpose()?;
        }
        self.store.write(&self.marker(PENDING, own), Vec::new())
    }

    /// Makes the new files visible in place of those others for which `replaces` holds.
    pub fn commit(&self, own: &str, replaces: impl Fn(&Path) -> bool) -> Result<()> {
        let (state, mut old) = (self.state()?, self.store.files(self.folder)?);
        self.hide(&state, &mut old)?;
        let old: Vec<_> = old.into_iter().map(|file| file.path).filter(|path| replaces(path)).collect();
        let names: Vec<_> = old.iter().filter_map(|path| path.strip_prefix(self.folder).ok()?.to_str()).collect();
        self.store.write(&self.marker(REPLACED, own), serde_json::json!(names).to_string().into_bytes())?;
        // The write has happened. If tidying fails, the next write does it.
        let _ = self.store.write(&self.folder.join("_SUCCESS"), Vec::new()).and_then(|()| self.tidy(own, &old));
        Ok(())
    }

    fn tidy(&self, id: &str, old: &[PathBuf]) -> Result<()> {
        [&[self.marker(PENDING, id)], old, &[self.marker(REPLACED, id)]]
            .iter()
            .try_for_each(|paths| self.store.delete(paths, self.folder))
    }

    /// Removes a write's files, unless it has committed.
    pub fn abort(&self, own: &str) -> Result<()> {
        let state = self.state()?;
        if state.iter().any(|marker| id(marker, REPLACED) == Some(own))
            || !state.iter().any(|marker| id(marker, PENDING) == Some(own))
        {
            return Ok(());
        }
        let files: Vec<_> =
            self.store.files(self.folder)?.into_iter().filter(|file| is_of(file, own)).map(|file| file.path).collect();
        self.store.delete(&files, self.folder)?;
        self.store.delete(&[self.marker(PENDING, own)], self.folder)
    }
}
