//! Writes text files, encoded and compressed as the options say.

use std::io::Write;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

use super::Encoder;
use super::chunks::encoding;
use super::store::unwritable;
use crate::base::{Batch, Result};
use crate::functions::semi::Options;

/// What a text file's name gets for the `compression` option.
pub fn compressed_ending(options: &Options) -> Result<&'static str> {
    let name = options.get("compression").or(options.get("codec")).unwrap_or("none").to_lowercase();
    Ok(match name.trim_start_matches("org.apache.hadoop.io.compress.").trim_end_matches("codec") {
        "none" | "uncompressed" => "",
        "gzip" => ".gz",
        "bzip2" => ".bz2",
        "deflate" | "default" => ".deflate",
        "zstd" | "zstandard" => ".zst",
        "snappy" | "lz4" => unsupported!("the compression {name} for text, only gzip, bzip2, deflate and zstd"),
        _ => fail!(
            IllegalArgument,
            "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION",
            "There is no compression {name}. Use none, gzip, bzip2, deflate or zstd."
        ),
    })
}

enum Sink {
    Plain(std::fs::File),
    Gzip(flate2::write::GzEncoder<std::fs::File>),
    Deflate(flate2::write::ZlibEncoder<std::fs::File>),
    Bzip(bzip2::write::BzEncoder<std::fs::File>),
    Zstd(zstd::Encoder<'static, std::fs::File>),
}

/// A text file, whose lines `render` makes of batches.
pub struct TextEncoder<R> {
    path: PathBuf,
    sink: Sink,
    encoding: &'static Encoding,
    render: R,
}

impl<R: FnMut(&mut String, &Batch) -> Result<()> + 'static> TextEncoder<R> {
    pub fn create(path: &Path, options: &Options, heading: &str, render: R) -> Result<Box<dyn Encoder>> {
        let (ending, encoding) = (compressed_ending(options)?, encoding(options)?.unwrap_or(UTF_8));
        if encoding.output_encoding() != encoding {
            unsupported!("writing text as {}", encoding.name());
        }
        let sink = std::fs::File::create(path).and_then(|file| {
            Ok(match ending {
                "" => Sink::Plain(file),
                ".gz" => Sink::Gzip(flate2::write::GzEncoder::new(file, Default::default())),
                ".deflate" => Sink::Deflate(flate2::write::ZlibEncoder::new(file, Default::default())),
                ".bz2" => Sink::Bzip(bzip2::write::BzEncoder::new(file, Default::default())),
                _ => {
                    let mut encoder = zstd::Encoder::new(file, 0)?;
                    encoder.include_checksum(true)?;
                    Sink::Zstd(encoder)
                }
            })
        });
        let mut encoder =
            TextEncoder { path: path.into(), sink: sink.map_err(|cause| unwritable(path, cause))?, encoding, render };
        encoder.put(heading)?;
        Ok(Box::new(encoder))
    }

    fn put(&mut self, text: &str) -> Result<()> {
        let (bytes, _, lossy) = self.encoding.encode(text);
        if lossy {
            return Err(unwritable(
                &self.path,
                format_args!("{} lacks some of its characters. Write UTF-8.", self.encoding.name()),
            ));
        }
        let out: &mut dyn Write = match &mut self.sink {
            Sink::Plain(out) => out,
            Sink::Gzip(out) => out,
            Sink::Deflate(out) => out,
            Sink::Bzip(out) => out,
            Sink::Zstd(out) => out,
        };
        out.write_all(&bytes).map_err(|cause| unwritable(&self.path, cause))
    }
}

impl<R: FnMut(&mut String, &Batch) -> Result<()> + 'static> Encoder for TextEncoder<R> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let mut text = String::new();
        (self.render)(&mut text, batch)?;
        self.put(&text)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let closed = match self.sink {
            Sink::Plain(file) => Ok(file),
            Sink::Gzip(out) => out.finish(),
            Sink::Deflate(out) => out.finish(),
            Sink::Bzip(out) => out.finish(),
            Sink::Zstd(out) => out.finish(),
        };
        closed.map(drop).map_err(|cause| unwritable(&self.path, cause))
    }
}
