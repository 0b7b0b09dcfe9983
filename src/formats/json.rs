//! JSON files: a value on each line, or with `multiLine`, one in each file.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::chunks::{self, Chunks};
use super::listing::File;
use super::records::{self, Records};
use super::text_encoder::{TextEncoder, compressed_ending};
use super::{Encoder, Format, Setup, Split};
use crate::base::{DataType, Field, Result, Stream, Value};
use crate::functions::semi::Mode;
use crate::functions::semi::json::{JsonRules, Shape};
use crate::functions::semi::json_syntax::Json;
use crate::plan::{Context, Request};

#[derive(Serialize, Deserialize)]
pub struct JsonFiles(pub Setup);

/// Calls `each` with where a record starts, its text, and its object, or `None` if it is none.
fn records_of(
    setup: &Setup,
    rules: &JsonRules,
    text: &str,
    mut each: impl FnMut(usize, &str, Option<&Json>) -> Result<()>,
) -> Result<()> {
    let mut line = |start: usize, line: &str| {
        let (mut rest, mut objects) = (line.trim_ascii(), Vec::new());
        while !rest.is_empty() {
            match rules.syntax.first(rest) {
                Some((Json::Array(items, _), after)) => (objects.extend(items), rest = after),
                Some((object, after)) => {
                    (objects.push(object), rest = after.strip_prefix(',').unwrap_or(after).trim_ascii())
                }
                None => (objects.push(Json::Null), rest = ""),
            };
        }
        match objects.iter().all(|object| matches!(object, Json::Object(..))) {
            true => objects.iter().try_for_each(|object| each(start, line, Some(object))),
            false => each(start, line, None),
        }
    };
    if setup.options.flag("multiLine")? {
        line(0, text)
    } else {
        chunks::lines(text, chunks::line_end(&setup.options)).try_for_each(|(start, text)| line(start, text))
    }
}

const NO_OBJECT: &str = "there is no JSON object; if one spans several lines, pass multiLine=True";

impl JsonFiles {
    fn open(&self, split: &Split) -> Result<Chunks> {
        Chunks::open(split, &self.0.options, self.0.options.flag("multiLine")?)
    }
}

portable!(JsonFiles: Format);

impl Format for JsonFiles {
    fn name(&self) -> &'static str {
        "json"
    }

    fn is_splittable(&self, file: &Arc<File>) -> Result<bool> {
        Ok(!self.0.options.flag("multiLine")? && chunks::is_splittable(file, &self.0.options)?)
    }

    fn infer(&self, splits: &[Split], context: &Context) -> Result<Vec<Field>> {
        let Setup { options, settings } = &self.0;
        let (mode, corrupt) = (options.mode()?, options.corrupt_column(settings));
        let shapes = context.job.run_stage(splits.len(), |at, task| {
            let (rules, mut chunks, mut shape) =
                (JsonRules::new(options, settings)?, self.open(&splits[at])?, Shape::Unknown);
            let mut look = |chunks: &Chunks, text: &str, _| {
                records_of(&self.0, &rules, text, |start, _, object| {
                    shape.merge(match (object, mode) {
                        (Some(object), _) => rules.shape(object),
                        (None, Some(Mode::Drop)) => Shape::Unknown,
                        (None, Some(Mode::Fail)) => return Err(chunks.fault(start, NO_OBJECT)),
                        (None, _) => Shape::Object([(corrupt.clone(), Shape::Plain(DataType::String))].into()),
                    });
                    Ok(())
                })?;
                task.check().map(|()| (text.len(), ()))
            };
            while chunks.next(&mut look)?.is_some() {}
            Ok(shape)
        })?;
        let mut whole = Shape::Unknown;
        shapes.into_iter().for_each(|shape| whole.merge(shape));
        Ok(JsonRules::new(options, settings)?.settle(&whole).map(|record| record.fields().to_vec()).unwrap_or_default())
    }

    fn read(&self, split: &Split, fields: &Arc<[Field]>, request: &Request) -> Result<Stream> {
        let (setup, fields, columns) = (self.0.clone(), fields.clone(), request.columns.clone());
        records::batches(self.open(split)?, move |chunks, text, _| {
            let (rules, mut out) =
                (JsonRules::new(&setup.options, &setup.settings)?, Records::new(&setup, &fields, &columns)?);
            let read: Vec<usize> = (0..fields.len())
                .filter(|at| Some(*at) != out.corrupt && (out.checks_all() || columns.contains(at)))
                .collect();
            let schema = DataType::record(read.iter().map(|at| fields[*at].clone()));
            records_of(&setup, &rules, text, |start, line, object| {
                let mut misfit = object.is_none().then(|| NO_OBJECT.to_string());
                let values = object.map_or(Value::Null, |object| rules.read(object, &schema, &mut misfit));
                for (own, at) in read.iter().enumerate() {
                    out.builders[*at]
                        .iter_mut()
                        .for_each(|builder| builder.push(values.items().get(own).unwrap_or(&Value::Null)));
                }
                out.end(line, misfit.as_deref(), false, chunks, start)
            })?;
            Ok((text.len(), out.finish(&columns)?))
        })
    }

    fn extension(&self, _: &[Field]) -> Result<String> {
        Ok(format!(".json{}", compressed_ending(&self.0.options)?))
    }

    fn encoder(&self, path: &std::path::Path, fields: Arc<[Field]>) -> Result<Box<dyn Encoder>> {
        let (setup, schema) = (self.0.clone(), DataType::Struct(fields));
        TextEncoder::create(path, &self.0.options, "", move |out, batch| {
            let (rules, end) = (JsonRules::new(&setup.options, &setup.settings)?, setup.options.text("lineSep", "\n"));
            for row in 0..batch.rows {
                rules.write(out, &batch.columns.iter().map(|column| Value::at(column, row)).collect(), &schema, true);
                out.push_str(&end);
            }
            Ok(())
        })
    }
}
