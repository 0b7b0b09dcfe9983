//! The text of a split, in chunks of whole lines.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Split;
use super::listing::File;
use crate::base::{Error, Result};
use crate::functions::semi::Options;

const CHUNK_BYTES: usize = 512 << 10;
/// The longest record, so that a file with no line end is refused before it fills the memory.
const MAX_RECORD_BYTES: usize = 1 << 30;

pub fn encoding(options: &Options) -> Result<Option<&'static Encoding>> {
    let Some(label) = options.get("encoding").or(options.get("charset")) else { return Ok(None) };
    let Some(known) = Encoding::for_label(label.as_bytes()) else { unsupported!("the encoding {label}") };
    Ok(Some(known))
}

/// The web's encodings, which `encoding_rs` has, take this name for windows-1252. Java's do not.
fn is_latin1(options: &Options) -> bool {
    options
        .get("encoding")
        .or(options.get("charset"))
        .is_some_and(|label| ["iso-8859-1", "latin1"].contains(&label.to_lowercase().as_str()))
}

struct Latin1(Box<dyn Read>);

impl Read for Latin1 {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut bytes = vec![0; out.len() / 2];
        let count = self.0.read(&mut bytes)?;
        Ok(encoding_rs::mem::convert_latin1_to_utf8(&bytes[..count], out))
    }
}

fn compression(file: &File) -> Option<&str> {
    file.path.extension()?.to_str().filter(|end| ["gz", "bz2", "zst", "zstd", "deflate", "snappy", "lz4"].contains(end))
}

/// A line end other than CR, LF or both.
pub fn line_end(options: &Options) -> Option<&str> {
    options.get("lineSep").filter(|end| !end.is_empty())
}

/// Whether a reader can start in the middle of the file.
pub fn is_splittable(file: &File, options: &Options) -> Result<bool> {
    let mut start = Vec::new();
    file.open()?.take(3).read_to_end(&mut start).map_err(|cause| file.unreadable(cause))?;
    let own = encoding(options)?.or(Encoding::for_bom(&start).map(|(own, _)| own)).unwrap_or(UTF_8);
    Ok(compression(file).is_none() && line_end(options).is_none() && (own == UTF_8 || own.is_single_byte()))
}

/// Where the first line starts that starts after `position`.
fn next_line(input: &mut (impl BufRead + Seek), position: u64) -> io::Result<u64> {
    input.seek(SeekFrom::Start(position))?;
    let mut bytes = input.bytes();
    let mut count = 0;
    while let Some(byte) = bytes.next().transpose()? {
        count += 1;
        if byte == b'\n' || byte == b'\r' {
            count += u64::from(byte == b'\r' && bytes.next().transpose()? == Some(b'\n'));
            break;
        }
    }
    Ok(position + count)
}

pub struct Chunks {
    pub file: Arc<File>,
    options: Options,
    input: Box<dyn Read>,
    buffer: Vec<u8>,
    /// Where the buffer starts in the file's text.
    pub offset: u64,
    ended: bool,
    /// Whether the whole text is one chunk.
    whole: bool,
}

impl Chunks {
    pub fn open(split: &Split, options: &Options, whole: bool) -> Result<Chunks> {
        let (file, mut raw) = (split.file.clone(), BufReader::new(split.file.open()?));
        let mut edge = |position: u64| {
            if position == 0 || position >= file.size { Ok(position) } else { next_line(&mut raw, position) }
        };
        let range = edge(split.bytes.start).and_then(|start| Ok(start..edge(split.bytes.end)?));
        let range = range
            .and_then(|range| raw.seek(SeekFrom::Start(range.start)).map(|_| range))
            .map_err(|cause| file.unreadable(cause))?;
        let raw = raw.take(if range.end >= file.size { u64::MAX } else { range.end - range.start });
        let bytes: Box<dyn Read> = match compression(&file) {
            None => Box::new(raw),
            Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(raw)),
            Some("deflate") => Box::new(flate2::read::ZlibDecoder::new(raw)),
            Some("bz2") => Box::new(bzip2::read::MultiBzDecoder::new(raw)),
            Some("zst" | "zstd") => Box::new(zstd::Decoder::new(raw).map_err(|cause| file.unreadable(cause))?),
            Some(other) => unsupported!("text compressed with {other}"),
        };
        let input: Box<dyn Read> = match encoding(options)? {
            Some(_) if is_latin1(options) => Box::new(BufReader::new(Latin1(bytes))),
            given => Box::new(
                DecodeReaderBytesBuilder::new()
                    .encoding(given)
                    .bom_override(true)
                    .utf8_passthru(true)
                    .strip_bom(true)
                    .build(bytes),
            ),
        };
        Ok(Chunks {
            file,
            options: options.clone(),
            input,
            buffer: Vec::new(),
            offset: range.start,
            ended: false,
            whole,
        })
    }

    pub fn of_file(file: &Arc<File>, options: &Options) -> Result<Chunks> {
        Chunks::open(&Split { file: file.clone(), bytes: 0..file.size }, options, false)
    }

    /// Gives the next chunk to `use_text`, with whether it is the last. That returns how many bytes
    /// it has used; the others come again.
    pub fn next<T>(&mut self, use_text: impl FnOnce(&Self, &str, bool) -> Result<(usize, T)>) -> Result<Option<T>> {
        let length = loop {
            if self.buffer.len() > MAX_RECORD_BYTES {
                return Err(self.fault(0, "a record is longer than 1 GiB; a quote may not be closed"));
            }
            let wanted = if self.ended { 0 } else { CHUNK_BYTES.max(self.buffer.len()) };
            self.buffer.reserve(wanted.min(self.file.size as usize + 64));
            let added = self
                .input
                .by_ref()
                .take(wanted as u64)
                .read_to_end(&mut self.buffer)
                .map_err(|cause| self.file.unreadable(cause))?;
            self.ended = added < wanted || self.ended;
            let last = match line_end(&self.options) {
                _ if self.ended => break self.buffer.len(),
                _ if self.whole => None,
                Some(end) => memchr::memmem::rfind(&self.buffer, end.as_bytes()).map(|at| at + end.len()),
                // A CR at the very end may be half of a line end.
                None => memchr::memrchr(b'\n', &self.buffer)
                    .or_else(|| memchr::memrchr(b'\r', &self.buffer[..self.buffer.len() - 1]))
                    .map(|at| at + 1),
            };
            if let Some(length) = last {
                break length;
            }
        };
        if length == 0 {
            return Ok(None);
        }
        let text = simdutf8::compat::from_utf8(&self.buffer[..length]).map_err(|cause| {
            self.fault(cause.valid_up_to(), "the text is not UTF-8. Name its encoding, as in encoding=\"windows-1252\"")
        })?;
        let (used, result) = use_text(self, text, self.ended)?;
        self.buffer.drain(..used);
        self.offset += used as u64;
        Ok(Some(result))
    }

    /// An error about the text `at` bytes into the current chunk.
    pub fn fault(&self, at: usize, cause: impl std::fmt::Display) -> Error {
        let lines_before = Chunks::of_file(&self.file, &self.options).map(|again| {
            let (mut ends, mut previous) = (0, 0);
            for byte in BufReader::new(again.input.take(self.offset + at as u64)).bytes().map_while(io::Result::ok) {
                (ends, previous) = (
                    ends + usize::from(
                        byte == b'\r' || byte == b'\n' && previous != b'\r' || self.file.content.is_some() && byte == 0,
                    ),
                    byte,
                );
            }
            ends
        });
        self.file.unreadable(format_args!("in line {}, {cause}.", lines_before.unwrap_or(0) + 1))
    }
}

/// Each line with where it starts, without its end.
pub fn lines<'a>(text: &'a str, end: Option<&'a str>) -> impl Iterator<Item = (usize, &'a str)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let length = end
            .map_or_else(|| memchr::memchr2(b'\n', b'\r', rest.as_bytes()), |end| rest.find(end))
            .unwrap_or(rest.len());
        let line = (start, &rest[..length]);
        start += length + end.map_or(1 + usize::from(rest[length..].starts_with("\r\n")), str::len);
        Some(line)
    })
}
