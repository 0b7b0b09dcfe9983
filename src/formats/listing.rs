//! Finds the files that paths and globs name, and the partition columns in their folders' names.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use crate::base::{DataType, Error, Field, Result, Settings};
use crate::functions::semi::{Options, csv};

/// The folder name of a null or empty partition value.
pub const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
const MAX_FOLDER_DEPTH: usize = 100;

#[derive(Default)]
pub struct File {
    pub path: PathBuf,
    pub size: u64,
    /// The `name=value` folders above it.
    pub partition: Vec<(String, Option<String>)>,
    /// The bytes, for text that is parsed from a DataFrame.
    pub content: Option<Arc<[u8]>>,
}

pub trait Input: Read + Seek {}

impl<T: Read + Seek> Input for T {}

impl File {
    pub fn open(&self) -> Result<Box<dyn Input>> {
        Ok(match &self.content {
            Some(bytes) => Box::new(std::io::Cursor::new(bytes.clone())),
            None => Box::new(self.open_on_disk()?),
        })
    }

    pub fn open_on_disk(&self) -> Result<std::fs::File> {
        std::fs::File::open(&self.path).map_err(|cause| match cause.kind() {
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

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    error!(Job, "FAILED_READ_FILE.NO_HINT", "{} can't be read: {cause}", path.display())
}

pub fn local_path(given: &str) -> Result<PathBuf> {
    let path = given.strip_prefix("file://").or(given.strip_prefix("file:")).unwrap_or(given);
    if let Some((scheme, _)) = path.split_once("://").filter(|(scheme, _)| !scheme.contains('/')) {
        unsupported!("paths that start with {scheme}://, only local files");
    }
    std::path::absolute(path)
        .map(|path| path.components().collect())
        .map_err(|cause| error!(IllegalArgument, "INVALID_PATH", "'{given}' is no path: {cause}."))
}

/// What a path stands for: itself if it exists, else what it matches as a glob.
pub fn matches(path: &Path) -> Vec<PathBuf> {
    let text = path.to_string_lossy();
    if path.exists() {
        return vec![path.into()];
    }
    if let Some((before, (choices, after))) =
        text.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        return choices.split(',').flat_map(|choice| matches(Path::new(&[before, choice, after].concat()))).collect();
    }
    glob::glob(&text.replace("[^", "[!")).into_iter().flatten().flatten().filter(|found| !is_hidden(found)).collect()
}

fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || name.starts_with('_') && !name.contains('=') || name.ends_with("._COPYING_")
}

fn partition_of(folder: &Path) -> Option<(String, Option<String>)> {
    let (name, value) = folder.file_name()?.to_str()?.split_once('=')?;
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decoded(name), (value != NULL_PARTITION).then(|| decoded(value))))
}

fn walk(path: &Path, depth: usize, found: &mut Vec<(PathBuf, u64)>) -> Result<()> {
    let metadata = path.metadata().map_err(|cause| unreadable(path, cause))?;
    if !metadata.is_dir() {
        found.push((path.into(), metadata.len()));
        return Ok(());
    }
    if depth > MAX_FOLDER_DEPTH {
        return Err(unreadable(path, "its folders nest too deeply; one may link to itself"));
    }
    let entries =
        path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>());
    let mut entries = entries.map_err(|cause| unreadable(path, cause))?;
    entries.sort();
    entries.iter().filter(|entry| !is_hidden(entry)).try_for_each(|entry| walk(entry, depth + 1, found))
}

pub fn list(roots: &[PathBuf], options: &Options) -> Result<Vec<Arc<File>>> {
    let (recursive, base) =
        (options.flag("recursiveFileLookup")?, options.get("basePath").map(local_path).transpose()?);
    let wanted = options.get("pathGlobFilter").map(glob::Pattern::new).transpose();
    let wanted = wanted.map_err(|cause| {
        error!(IllegalArgument, "INVALID_OPTION_VALUE", "The option pathGlobFilter is no glob: {cause}.")
    })?;
    let mut files = Vec::new();
    for root in roots {
        let places = matches(root);
        if places.is_empty() && !options.flag("firesteel.table")? {
            fail!(Analysis, "PATH_NOT_FOUND", "There is nothing at {}.", root.display());
        }
        for place in places {
            let mut found = Vec::new();
            walk(&place, 0, &mut found)?;
            for (path, size) in found {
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
                    files.push(Arc::new(File { path, size, partition, content: None }));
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
