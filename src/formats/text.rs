//! Text files: a row for each line.

use std::sync::Arc;

use arrow::array::AsArray;
use serde::{Deserialize, Serialize};

use super::chunks::{self, Chunks};
use super::listing::File;
use super::text_encoder::{TextEncoder, compressed_ending};
use super::{Encoder, Format, Setup, Split, records};
use crate::base::{Batch, Builder, DataType, Field, Result, Stream};
use crate::plan::{Context, Request};

#[derive(Serialize, Deserialize)]
pub struct Text(pub Setup);

fn check(fields: &[Field]) -> Result<()> {
    if fields.len() != 1 {
        fail!(Analysis, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "A text file holds one column, not {}.", fields.len());
    }
    records::refuse_types("A text file", fields, |kind| *kind != DataType::String)
}

portable!(Text: Format);

impl Format for Text {
    fn name(&self) -> &'static str {
        "text"
    }

    fn is_splittable(&self, file: &Arc<File>) -> Result<bool> {
        Ok(!self.0.options.flag("wholetext")? && chunks::is_splittable(file, &self.0.options)?)
    }

    fn infer(&self, _: &[Split], _: &Context) -> Result<Vec<Field>> {
        Ok(vec![Field::new("value", DataType::String, true)])
    }

    fn read(&self, split: &Split, fields: &Arc<[Field]>, request: &Request) -> Result<Stream> {
        check(fields)?;
        let (whole, options, columns) =
            (self.0.options.flag("wholetext")?, self.0.options.clone(), request.columns.clone());
        records::batches(Chunks::open(split, &options, whole)?, move |_, text, _| {
            let mut out = Builder::new(&DataType::String, text.len() / 64);
            if whole {
                out.push_text(text)
            } else {
                chunks::lines(text, chunks::line_end(&options)).for_each(|(_, line)| out.push_text(line))
            }
            let lines = out.finish();
            Ok((text.len(), Batch::new(vec![lines.clone()], lines.len()).select(&columns)))
        })
    }

    fn extension(&self, fields: &[Field]) -> Result<String> {
        check(fields)?;
        let kind = if self.0.options.get("fileNames").is_some() { "" } else { ".txt" };
        Ok([kind, compressed_ending(&self.0.options)?].concat())
    }

    fn encoder(&self, path: &std::path::Path, _: Arc<[Field]>) -> Result<Box<dyn Encoder>> {
        let end = self.0.options.text("lineSep", "\n");
        TextEncoder::create(path, &self.0.options, "", move |out, batch| {
            batch.columns[0].as_string::<i64>().iter().for_each(|line| out.extend([line.unwrap_or_default(), &end]));
            Ok(())
        })
    }
}
