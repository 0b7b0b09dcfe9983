//! CSV files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::chunks::{self, Chunks};
use super::csv_grid::Grid;
use super::csv_survey::{Survey, records, survey};
use super::listing::File;
use super::records::{Records, batches, refuse_types};
use super::text_encoder::{TextEncoder, compressed_ending};
use super::{Encoder, Format, Setup, Split, csv_columns};
use crate::base::{Batch, DataType, Field, Result, Stream, Value, lock};
use crate::functions::semi::csv::{Cell, CsvRules, Cut, Dialect, wider};
use crate::plan::{Context, Request};

#[derive(Serialize, Deserialize)]
pub struct Csv {
    setup: Setup,
    header: bool,
    surveys: Mutex<HashMap<PathBuf, Arc<Survey>>>,
    /// The first record of the first file that has one.
    first: Mutex<Vec<String>>,
}

/// How to read one split.
struct Reading {
    survey: Arc<Survey>,
    /// For each column, its position in this file's records, where that is not the same.
    order: Option<Vec<usize>>,
    header_comes: bool,
}

impl Reading {
    /// The whole text, without the header, if it is regular.
    fn grid<'a>(&self, text: &'a str, width: usize) -> Result<Option<Grid<'a>>> {
        let (dialect, mut found, mut is_whole) = (&self.survey.dialect, 0, true);
        let start = if self.header_comes {
            records(dialect, text, false, |_, cut, _| {
                (found, is_whole) = (found + 1, is_whole && !cut.broken);
                Ok(found == 1)
            })?
        } else {
            0
        };
        let fits = is_whole
            && (found > 1 || !self.header_comes)
            && self.order.as_ref().is_none_or(|order| order.len() == width);
        Ok(Grid::of(&text[start..], dialect, width).filter(|_| fits))
    }

    fn place(&self, column: usize) -> usize {
        self.order.as_ref().map_or(column, |order| order[column])
    }

    /// As [`records`], but without the header.
    fn rows<'a>(
        &mut self,
        text: &'a str,
        last: bool,
        mut each: impl FnMut(usize, &Cut, &[Cell<'a>], Option<&[usize]>) -> Result<()>,
    ) -> Result<usize> {
        records(&self.survey.dialect, text, last, |start, cut, cells| {
            if !std::mem::take(&mut self.header_comes) {
                each(start, cut, cells, self.order.as_deref())?;
            }
            Ok(true)
        })
    }
}

#[inline]
fn cell<'c, 'a>(cells: &'c [Cell<'a>], order: Option<&[usize]>, column: usize) -> Option<&'c Cell<'a>> {
    cells.get(order.and_then(|order| order.get(column).copied()).unwrap_or(column))
}

impl Csv {
    pub fn new(setup: Setup) -> Result<Csv> {
        Dialect::new(&setup.options)?;
        Ok(Csv { header: setup.options.flag("header")?, setup, surveys: Mutex::default(), first: Mutex::default() })
    }

    fn surveyed(&self, file: &File) -> Result<Arc<Survey>> {
        lock(&self.surveys)
            .get(&file.path)
            .cloned()
            .ok_or_else(|| file.unreadable("it appeared while its folder was being read"))
    }

    fn reading(&self, split: &Split) -> Result<Reading> {
        let (survey, first) = (self.surveyed(&split.file)?, lock(&self.first).clone());
        let same = |left: &String, right: &String| self.setup.settings.same_name(left.trim(), right.trim());
        let in_order =
            survey.first.len() == first.len() && first.iter().zip(&survey.first).all(|(left, right)| same(left, right));
        // With enforceSchema=true the user asks for Spark's way, by position.
        let order =
            if in_order || !self.header || survey.first.is_empty() || self.setup.options.flag("enforceSchema")? {
                None
            } else {
                let order: Option<Vec<_>> =
                    first.iter().map(|name| survey.first.iter().position(|own| same(own, name))).collect();
                let whole = order.filter(|order| (0..survey.first.len()).all(|at| order.contains(&at)));
                Some(whole.ok_or_else(|| {
                    split.file.unreadable(format_args!(
                        "its header is {:?}, but another file's is {first:?}. Read them apart and use unionByName.",
                        survey.first
                    ))
                })?)
            };
        Ok(Reading { survey, order, header_comes: self.header && split.bytes.start == 0 })
    }

    fn names(&self) -> Vec<String> {
        let (first, null) = (lock(&self.first).clone(), self.setup.options.text("nullValue", ""));
        let name = |(at, name): (usize, &String)| match name {
            _ if !self.header || name.is_empty() || *name == null => format!("_c{at}"),
            _ if first.iter().filter(|other| self.setup.settings.same_name(name, other)).count() > 1 => {
                format!("{name}{at}")
            }
            _ => name.clone(),
        };
        first.iter().enumerate().map(name).collect()
    }
}

portable!(Csv: Format);

impl Format for Csv {
    fn name(&self) -> &'static str {
        "csv"
    }

    fn survey(&self, files: &[Arc<File>], context: &Context) -> Result<()> {
        let new: Vec<_> = files.iter().filter(|file| self.surveyed(file).is_err()).collect();
        for (file, survey) in
            new.iter().zip(context.job.run_stage(new.len(), |at, task| survey(new[at], &self.setup.options, task))?)
        {
            let mut first = lock(&self.first);
            if first.is_empty() {
                first.clone_from(&survey.first);
            }
            lock(&self.surveys).insert(file.path.clone(), Arc::new(survey));
        }
        Ok(())
    }

    fn is_splittable(&self, file: &Arc<File>) -> Result<bool> {
        Ok(!self.surveyed(file)?.dialect.multiline && chunks::is_splittable(file, &self.setup.options)?)
    }

    fn infer(&self, splits: &[Split], context: &Context) -> Result<Vec<Field>> {
        let (names, Setup { options, settings }) = (self.names(), &self.setup);
        for file in splits.iter().map(|split| &split.file).filter(|_| self.header && options.get("mode").is_none()) {
            if self.surveyed(file)?.has_title {
                let remedy =
                    "Remove it or pass its first character as comment; if it is the header, pass mode=\"PERMISSIVE\"";
                return Err(file.unreadable(format_args!("line 1 looks like a title above the header. {remedy}.")));
            }
        }
        let found =
            context.job.run_stage(if options.flag("inferSchema")? { splits.len() } else { 0 }, |at, task| {
                let (rules, mut reading, mut chunks) = (
                    CsvRules::new(options, settings)?,
                    self.reading(&splits[at])?,
                    Chunks::open(&splits[at], options, false)?,
                );
                let mut types = vec![DataType::Null; names.len()];
                let mut look = |_: &Chunks, text: &str, last: bool| {
                    if let Some(grid) = reading.grid(text, types.len())? {
                        types
                            .iter_mut()
                            .enumerate()
                            .for_each(|(at, known)| csv_columns::infer(&grid, reading.place(at), &rules, known));
                        reading.header_comes = false;
                        return task.check().map(|()| (text.len(), ()));
                    }
                    let used = reading.rows(text, last, |_, _, cells, order| {
                        for (column, known) in types.iter_mut().enumerate() {
                            cell(cells, order, column)
                                .and_then(|cell| rules.text(cell))
                                .into_iter()
                                .for_each(|text| rules.infer(known, text));
                        }
                        Ok(())
                    })?;
                    task.check().map(|()| (used, ()))
                };
                while chunks.next(&mut look)?.is_some() {}
                Ok(types)
            })?;
        let field = |(at, name): (usize, &String)| match found
            .iter()
            .fold(DataType::Null, |known, types| wider(&known, &types[at]))
        {
            DataType::Null => Field::new(name, DataType::String, true),
            known => Field::new(name, known, true),
        };
        Ok(names.iter().enumerate().map(field).collect())
    }

    fn read(&self, split: &Split, fields: &Arc<[Field]>, request: &Request) -> Result<Stream> {
        refuse_types("CSV", fields, DataType::is_nested)?;
        let (setup, fields, columns, mut reading) =
            (self.setup.clone(), fields.clone(), request.columns.clone(), self.reading(split)?);
        let named =
            fields.iter().zip(&reading.survey.first).all(|(field, name)| setup.settings.same_name(&field.name, name));
        if self.header && !named && reading.order.is_none() && !setup.options.parsed("enforceSchema", true)? {
            return Err(split
                .file
                .unreadable(format_args!("its header {:?} does not match the schema.", reading.survey.first)));
        }
        batches(Chunks::open(split, &setup.options, false)?, move |chunks, text, last| {
            let (rules, mut out) =
                (CsvRules::new(&setup.options, &setup.settings)?, Records::new(&setup, &fields, &columns)?);
            if out.corrupt.is_none()
                && !out.checks_all()
                && let Some(grid) = reading.grid(text, fields.len())?
            {
                let column = |at: &usize| csv_columns::read(&grid, reading.place(*at), &rules, &fields[*at].data_type);
                if let Some(columns) = columns.iter().map(column).collect() {
                    reading.header_comes = false;
                    return Ok((text.len(), Batch::new(columns, grid.rows())));
                }
            }
            let stored = (0..fields.len()).filter(|at| Some(*at) != out.corrupt);
            let (width, read): (_, Vec<_>) = (
                stored.clone().count(),
                stored.enumerate().filter(|(_, at)| out.checks_all() || columns.contains(at)).collect(),
            );
            let used = reading.rows(text, last, |start, cut, cells, order| {
                let mut misfit =
                    (cells.len() > width).then(|| format!("there are {} fields, but {width} columns", cells.len()));
                for (column, at) in &read {
                    let Field { name, data_type, .. } = &fields[*at];
                    let value =
                        match (cell(cells, order, *column).and_then(|cell| rules.text(cell)), &mut out.builders[*at]) {
                            (Some(text), Some(builder)) if matches!(data_type, DataType::String) => {
                                builder.push_text(text);
                                continue;
                            }
                            (Some(text), _) => rules.read(text, data_type).unwrap_or_else(|| {
                                misfit.get_or_insert_with(|| {
                                    format!("the column {name} holds '{text}', which is no {data_type}")
                                });
                                Value::Null
                            }),
                            (None, _) => Value::Null,
                        };
                    if let Some(builder) = &mut out.builders[*at] {
                        builder.push(&value);
                    }
                }
                out.end(&text[start..start + cut.length], misfit.as_deref(), cells.len() < width, chunks, start)
            })?;
            Ok((used, out.finish(&columns)?))
        })
    }

    fn extension(&self, fields: &[Field]) -> Result<String> {
        refuse_types("CSV", fields, DataType::is_nested)?;
        Ok(format!(
            ".{}{}",
            self.setup.options.text("extension", "csv").replace('/', ""),
            compressed_ending(&self.setup.options)?
        ))
    }

    fn encoder(&self, path: &std::path::Path, fields: Arc<[Field]>) -> Result<Box<dyn Encoder>> {
        let (setup, dialect, end) =
            (self.setup.clone(), Dialect::new(&self.setup.options)?, self.setup.options.text("lineSep", "\n"));
        let mut heading = String::new();
        if self.header {
            CsvRules::new(&setup.options, &setup.settings)?.write(
                &mut heading,
                fields.iter().map(|field| ((*field.name).into(), &DataType::String)),
                &dialect,
                true,
            );
            // Bare, a lone name with a separator in it would be read as several.
            if fields.len() == 1
                && heading.contains([';', '\t', '|'])
                && !heading.starts_with('"')
                && dialect.quote == Some(b'"')
            {
                heading = format!("\"{}\"", heading.replace('\\', "\\\\"));
            }
            heading += &end;
        }
        TextEncoder::create(path, &self.setup.options, &heading, move |out, batch| {
            let rules = CsvRules::new(&setup.options, &setup.settings)?;
            for row in 0..batch.rows {
                rules.write(
                    out,
                    batch
                        .columns
                        .iter()
                        .zip(fields.iter())
                        .map(|(column, field)| (Value::at(column, row), &field.data_type)),
                    &dialect,
                    true,
                );
                out.push_str(&end);
            }
            Ok(())
        })
    }
}
