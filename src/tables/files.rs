//! The manifest, and the mapping and writing of a table's files.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use arrow::buffer::Buffer;
use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::runtime::shared_memory_room;

pub const FORMAT: u32 = 1;
pub const MANIFEST: &str = "manifest.json";

/// How much is written between looks at the memory that is left.
const STRIDE: usize = 32 << 20;

#[derive(Deserialize, Serialize)]
pub struct Manifest {
    pub format: u32,
    pub version: u64,
    pub schema: serde_json::Value,
    pub keys: Vec<String>,
    pub segments: Vec<Listed>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Listed {
    pub name: String,
    pub rows: usize,
    pub removals: Vec<String>,
    /// How many rows those hold.
    pub removed: usize,
}

pub fn new_name() -> String {
    format!("{:032x}", rand::random::<u128>())
}

pub fn damaged(folder: &Path, cause: impl std::fmt::Display) -> Error {
    error!(Job, "TABLE_UNREADABLE", "The shared table in {} can't be read: {cause}.", folder.display())
}

pub fn unwritten(folder: &Path, cause: io::Error) -> Error {
    let place = folder.display();
    match cause.kind() {
        io::ErrorKind::StorageFull
        | io::ErrorKind::QuotaExceeded
        | io::ErrorKind::OutOfMemory
        | io::ErrorKind::FileTooLarge => error!(
            Job,
            "TABLE_STORE_FULL",
            "There is no room for the shared table in {place}, which is unchanged. Drop a table, or move the store \
             to a disk with spark.firesteel.tables.dir."
        ),
        _ => error!(Job, "TASK_WRITE_FAILED", "The shared table in {place} can't be written: {cause}."),
    }
}

#[allow(unsafe_code)]
pub fn map(folder: &Path, name: &str, ending: &str) -> io::Result<Buffer> {
    if !name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(io::Error::other("its manifest names a file that is not its own"));
    }
    // SAFETY: a table's file is complete before it is mapped, and is deleted but never changed.
    let map = unsafe { memmap2::Mmap::map(&File::open(folder.join(format!("{name}.{ending}")))?)? };
    Ok(bytes::Bytes::from_owner(map).into())
}

/// A new file. In memory, it fails in time, where the system would kill a process instead.
pub struct NewFile {
    file: BufWriter<File>,
    unchecked: usize,
}

impl NewFile {
    pub fn create(folder: &Path, name: &str, ending: &str) -> io::Result<NewFile> {
        let file = File::create_new(folder.join(format!("{name}.{ending}")))?;
        Ok(NewFile { file: BufWriter::new(file), unchecked: 0 })
    }

    pub fn with(folder: &Path, name: &str, ending: &str, parts: &[&[u8]]) -> io::Result<()> {
        let mut file = NewFile::create(folder, name, ending)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.finish()
    }

    pub fn finish(self) -> io::Result<()> {
        self.file.into_inner()?.sync_data()
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unchecked >= STRIDE {
            self.unchecked = 0;
            if shared_memory_room(self.file.get_ref()).is_some_and(|room| room < 4 * STRIDE) {
                return Err(io::ErrorKind::OutOfMemory.into());
            }
        }
        self.file.write(&bytes[..bytes.len().min(STRIDE)]).inspect(|written| self.unchecked += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
