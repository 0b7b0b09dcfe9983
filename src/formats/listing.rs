//! Finds the files that paths and globs name, and the partition columns in their folders' names.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::remote::Object;
use super::store::{Entry, Store, is_hidden, located, unreadable};
use crate::base::{DataType, Error, Field, Result, Settings};
use crate::functions::semi::{Options, csv};

/// The folder name of a null or empty partition value.
pub const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
/// How often a folder is listed again because a write changed it meanwhile.
const LISTINGS: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct File {
    pub path: PathBuf,
    pub size: u64,
    pub store: Store,
    /// The `name=value` folders above it.
    pub partition: Vec<(String, Option<String>)>,
    /// The bytes, for text that is parsed from a DataFrame.
    pub content: Option<Arc<[u8]>>,
    /// Whether another machine listed it.
    #[serde(skip, default = "has_travelled")]
    pub is_elsewhere: bool,
}

fn has_travelled() -> bool {
    true
}

pub trait Input: Read + Seek {}

impl<T: Read + Seek> Input for T {}

impl File {
    pub fn open(&self) -> Result<Box<dyn Input>> {
        Ok(match (&self.content, self.object()) {
            (Some(bytes), _) => Box::new(std::io::Cursor::new(bytes.clone())),
            (_, Some(object)) => Box::new(object),
            _ => Box::new(self.open_on_disk()?),
        })
    }

    pub fn object(&self) -> Option<Object> {
        let Store::Remote(bucket) = &self.store else { return None };
        Some(Object::new(bucket.clone(), &self.path, self.size))
    }

    pub fn open_on_disk(&self) -> Result<std::fs::File> {
        let opened = std::fs::File::open(&self.path);
        if self.is_elsewhere
            && !opened.as_ref().is_ok_and(|file| file.metadata().is_ok_and(|own| own.len() == self.size))
        {
            fail!(
                Job,
                "FAILED_READ_FILE.FILE_NOT_EXIST",
                "A node of the cluster can't read {}, or has another file there than the driver saw. \
                 Put the files on a disk that all nodes share, or in an object store.",
                self.path.display()
            );
        }
        opened.map_err(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound => error!(
                Job,
                "FAILED_READ_FILE.FILE_NOT_EXIST",
                "{} has gone since the DataFrame was made. Read the path again.",
                self.path.display()
            ),
            _ => self.unreadable(cause),
        })
    }

    pub fn unreadable(&self, cause: impl std::fmt::Display) -> Error {
        unreadable(&self.path, cause)
    }
}

/// The globs that one with `{a,b}` in it stands for.
fn alternatives(pattern: &str) -> Vec<String> {
    match pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        Some((before, (choices, after))) => {
            choices.split(',').flat_map(|choice| alternatives(&[before, choice, after].concat())).collect()
        }
        None => vec![pattern.replace("[^", "[!")],
    }
}

/// The part of a path above its first glob.
pub fn fixed_part(path: &Path) -> &Path {
    path.ancestors().find(|part| !part.to_string_lossy().contains(['*', '?', '[', '{'])).unwrap_or(path)
}

/// What a path stands for: itself if it exists, else what it matches as a glob.
fn matches(path: &Path, store: &Store) -> Result<Vec<PathBuf>> {
    if store.exists(path)? {
        return Ok(vec![path.into()]);
    }
    let patterns = alternatives(&path.to_string_lossy());
    if let Store::Local = store {
        let found = patterns.iter().flat_map(|pattern| glob::glob(pattern).into_iter().flatten().flatten());
        return Ok(found.filter(|found| !found.file_name().is_some_and(is_hidden)).collect());
    }
    let patterns: Vec<_> = patterns.iter().flat_map(|pattern| glob::Pattern::new(pattern)).collect();
    let within_names = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    let is_match = |place: &&Path| patterns.iter().any(|pattern| pattern.matches_path_with(place, within_names));
    let files = if fixed_part(path) == path { Vec::new() } else { store.files(fixed_part(path))? };
    let places: indexmap::IndexSet<_> = files.iter().filter_map(|file| file.path.ancestors().find(is_match)).collect();
    Ok(places.into_iter().map(PathBuf::from).collect())
}

/// The files at these places as they were at one moment, without those that a journal hides.
fn committed(places: &[PathBuf], store: &Store) -> Result<Vec<Vec<Entry>>> {
    // A place may be a partition or a file of a folder that was written as a whole.
    let is_inner = |path: &Path| {
        path.file_name()
            .map(|name| name.to_string_lossy())
            .is_some_and(|name| name.contains('=') || name.starts_with("part-"))
    };
    let folders = places.iter().filter_map(|place| place.ancestors().find(|folder| !is_inner(folder)));
    let journals: Vec<_> =
        folders.collect::<indexmap::IndexSet<_>>().into_iter().map(|folder| Journal { store, folder }).collect();
    let states = || journals.iter().map(Journal::state).collect::<Result<Vec<_>>>();
    for _ in 0..LISTINGS {
        let before = states()?;
        let mut files = places.iter().map(|place| store.files(place)).collect::<Result<Vec<_>>>()?;
        for (journal, state) in journals
            .iter()
            .zip(&before)
            .filter(|(_, state)| state.len() > 1 || state.iter().any(|entry| !entry.path.ends_with("_SUCCESS")))
        {
            files.iter_mut().try_for_each(|files| journal.hide(state, files))?;
        }
        if states()? == before {
            return Ok(files);
        }
    }
    Err(unreadable(&places[0], "writes keep changing it"))
}

fn partition_of(folder: &Path) -> Option<(String, Option<String>)> {
    let (name, value) = folder.file_name()?.to_str()?.split_once('=')?;
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decoded(name), (value != NULL_PARTITION).then(|| decoded(value))))
}

pub fn list(roots: &[PathBuf], options: &Options, settings: &Arc<Settings>) -> Result<Vec<Arc<File>>> {
    let (recursive, base) = (options.flag("recursiveFileLookup")?, options.get("basePath").map(located).transpose()?);
    let wanted = options.get("pathGlobFilter").map(glob::Pattern::new).transpose();
    let wanted = wanted.map_err(|cause| {
        error!(IllegalArgument, "INVALID_OPTION_VALUE", "The option pathGlobFilter is no glob: {cause}.")
    })?;
    let mut files = Vec::new();
    for root in roots {
        let store = Store::of(root, settings);
        let places = matches(root, &store)?;
        if places.is_empty() && !options.flag("firesteel.table")? {
            fail!(Analysis, "PATH_NOT_FOUND", "There is nothing at {}.", root.display());
        }
        for (found, place) in committed(&places, &store)?.into_iter().zip(places) {
            for Entry { path, size, .. } in found {
                let top = base.as_ref().unwrap_or(&place);
                let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top) && folder != top);
                let mut partition: Vec<_> = folders.filter(|_| !recursive).filter_map(partition_of).collect();
                partition.reverse();
                // As in Spark, a folder that is no partition is entered only on request.
                let reached = recursive || !partition.is_empty() || path == place || path.parent() == Some(&place);
                if reached
                    && wanted
                        .as_ref()
                        .is_none_or(|pattern| pattern.matches(&path.file_name().unwrap_or_default().to_string_lossy()))
                {
                    files.push(Arc::new(File { path, size, store: store.clone(), partition, ..File::default() }));
                }
            }
        }
    }
    Ok(files)
}

pub fn partition_fields(files: &[Arc<File>], settings: &Settings) -> Result<Vec<Field>> {
    let names = |file: &File| file.partition.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
    let Some(first) = files.first() else { return Ok(Vec::new()) };
    if let Some(odd) = files.iter().find(|file| names(file) != names(first)) {
        fail!(
            Analysis,
            "CONFLICTING_PARTITION_COLUMN_NAMES",
            "{} and {} lie in folders of different partition columns. Read them apart, or set recursiveFileLookup.",
            first.path.display(),
            odd.path.display()
        );
    }
    let infers = settings.flag("spark.sql.sources.partitionColumnTypeInference.enabled");
    let rules = csv::CsvRules::new(&Options::default(), settings)?;
    let field = |(at, name): (usize, &String)| {
        let mut known = if infers { DataType::Null } else { DataType::String };
        for value in files.iter().filter_map(|file| file.partition[at].1.as_deref()) {
            rules.infer(&mut known, value);
            if known == DataType::Boolean || known == DataType::Timestamp && value.len() < 10 {
                known = DataType::String;
            }
        }
        Field::new(name, known, true)
    };
    Ok(names(first).iter().enumerate().map(field).collect())
}
