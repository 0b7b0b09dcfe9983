//! Parquet files, laid out as Spark lays them out.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, new_null_array};
use arrow::datatypes::{DataType as Foreign, FieldRef, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};
use parquet::basic::{Compression, Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::reader::ChunkReader;
use serde::{Deserialize, Serialize};

use super::arrow::{Flavour, export_batch, foreign_schema, import, type_of};
use super::listing::File;
use super::store::unwritable;
use super::{Encoder, Format, Setup, Split, records};
use crate::base::{BATCH_BYTES, BATCH_ROWS, Batch, DataType, Field, Result, Stream, Value};
use crate::plan::{Context, Expr, Request};

const SPARK_SCHEMA: &str = "org.apache.spark.sql.parquet.row.metadata";

/// A row group is held in memory until it is written, so wide rows end one early.
const ROW_GROUP_BYTES: usize = 48 << 20;

#[derive(Serialize, Deserialize)]
pub struct Parquet(pub Setup);

/// The type to decode a field as. `leaves` has the physical type of each column in turn.
fn decoded_as(field: &FieldRef, leaves: &mut dyn Iterator<Item = Type>) -> FieldRef {
    let data_type = match field.data_type() {
        Foreign::List(element) => Foreign::List(decoded_as(element, leaves)),
        Foreign::Map(entries, sorted) => Foreign::Map(decoded_as(entries, leaves), *sorted),
        Foreign::Struct(fields) => Foreign::Struct(fields.iter().map(|field| decoded_as(field, leaves)).collect()),
        leaf => match (leaves.next(), leaf) {
            // As nanoseconds, these would overflow after 2262.
            (Some(Type::INT96), _) => Foreign::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            (_, Foreign::Utf8) => Foreign::LargeUtf8,
            _ => leaf.clone(),
        },
    };
    Arc::new((**field).clone().with_data_type(data_type))
}

fn footer(file: &File, input: &impl ChunkReader) -> Result<ArrowReaderMetadata> {
    let metadata =
        ArrowReaderMetadata::load(input, ArrowReaderOptions::new().with_skip_arrow_metadata(true)).and_then(|plain| {
            let mut leaves = plain.parquet_schema().columns().iter().map(|column| column.physical_type());
            let fields: Vec<_> = plain.schema().fields().iter().map(|field| decoded_as(field, &mut leaves)).collect();
            ArrowReaderMetadata::try_new(
                plain.metadata().clone(),
                ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields))),
            )
        });
    let metadata = metadata.map_err(|cause| {
        error!(
            Job,
            "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER",
            "{} is no whole Parquet file: {cause}",
            file.path.display()
        )
    })?;
    Ok(metadata)
}

fn schema_of(file: &File) -> Result<DataType> {
    let footer = file.object().map_or_else(|| footer(file, &file.open_on_disk()?), |object| footer(file, &object))?;
    let sparks = footer
        .metadata()
        .file_metadata()
        .key_value_metadata()
        .into_iter()
        .flatten()
        .find(|entry| entry.key == SPARK_SCHEMA);
    let sparks = sparks.and_then(|entry| DataType::from_json(entry.value.as_ref()?).ok());
    sparks.map_or_else(|| type_of(&Foreign::Struct(footer.schema().fields().clone()), false), Ok)
}

fn merged(left: &DataType, right: &DataType) -> Result<DataType> {
    Ok(match (left, right) {
        (DataType::Struct(own), DataType::Struct(others)) => {
            let mut fields = own.to_vec();
            for other in others.iter() {
                match fields.iter_mut().find(|field| field.name.eq_ignore_ascii_case(&other.name)) {
                    Some(field) => field.data_type = merged(&field.data_type, &other.data_type)?,
                    None => fields.push(other.clone()),
                }
            }
            DataType::record(fields)
        }
        (DataType::Array(left, _), DataType::Array(right, _)) => DataType::array(merged(left, right)?, true),
        (DataType::Map(k1, v1, _), DataType::Map(k2, v2, _)) => DataType::map(merged(k1, k2)?, merged(v1, v2)?, true),
        (DataType::Decimal(p1, s1), DataType::Decimal(p2, s2)) if s1 == s2 => DataType::Decimal(*p1.max(p2), *s1),
        (DataType::Null, other) | (other, DataType::Null) => other.clone(),
        _ if left == right => left.clone(),
        _ => {
            fail!(Job, "CANNOT_MERGE_SCHEMAS", "A column is {left} in one file and {right} in another. Pass a schema.")
        }
    })
}

impl Parquet {
    /// Whether each row group may hold a row that meets `filter`, going by its least and greatest value.
    fn may_match(&self, footer: &ArrowReaderMetadata, column: &str, filter: &Expr) -> Option<Vec<bool>> {
        let (data_type, wanted) = (&filter.args.first()?.attr()?.data_type, filter.args.get(1)?.value()?);
        let own = type_of(footer.schema().field_with_name(column).ok()?.data_type(), false).ok()?;
        // Bounds leave out NaN, and say nothing once the values are cast.
        if own != *data_type || data_type.is_floating() || data_type.is_nested() {
            return None;
        }
        let (statistics, groups) = (
            StatisticsConverter::try_new(column, footer.schema(), footer.parquet_schema()).ok()?,
            footer.metadata().row_groups(),
        );
        let [least, greatest] = [statistics.row_group_mins(groups), statistics.row_group_maxes(groups)]
            .map(|bounds| import(&bounds.ok()?, data_type, true, &self.0.settings).ok());
        let (least, greatest) = (least?, greatest?);
        let test = |group: usize| match (Value::at(&least, group), Value::at(&greatest, group), filter.called()) {
            (Value::Null, ..) | (_, Value::Null, _) => true,
            (least, greatest, Some("_equal")) => (least..=greatest).contains(wanted),
            (least, _, Some("_less" | "_at_most")) => least <= *wanted,
            (_, greatest, Some("_greater" | "_at_least")) => greatest >= *wanted,
            _ => true,
        };
        Some((0..groups.len()).map(test).collect())
    }

    fn read_from(
        &self,
        input: impl ChunkReader + 'static,
        split: &Split,
        fields: &[Field],
        request: &Request,
    ) -> Result<Stream> {
        let (footer, settings, file) = (footer(&split.file, &input)?, self.0.settings.clone(), split.file.clone());
        let own = footer.schema().fields().clone();
        let stored = |field: &Field| {
            own.iter()
                .position(|own| **own.name() == *field.name)
                .or_else(|| own.iter().position(|own| settings.same_name(own.name(), &field.name)))
        };
        let matching: Vec<_> = request
            .filters
            .iter()
            .filter_map(|(at, filter)| self.may_match(&footer, own[stored(&fields[*at])?].name(), filter))
            .collect();
        let is_read = |at: &usize| {
            let group = footer.metadata().row_group(*at);
            let start = group
                .columns()
                .first()
                .map_or(0, |column| column.dictionary_page_offset().unwrap_or(column.data_page_offset()));
            split.bytes.contains(&((start + group.compressed_size() / 2) as u64).min(file.size - 1))
                && matching.iter().all(|groups| groups[*at])
        };
        let groups = (0..footer.metadata().num_row_groups()).filter(is_read).collect();
        let widest =
            footer.metadata().row_groups().iter().map(|group| group.total_byte_size() / group.num_rows().max(1)).max();
        let batch_rows = (BATCH_BYTES / widest.unwrap_or(1).max(1) as usize).clamp(1, BATCH_ROWS);
        let wanted: Vec<_> = request
            .columns
            .iter()
            .map(|at| (fields[*at].clone(), stored(&fields[*at]).map(|at| own[at].name().clone())))
            .collect();
        let mask = ProjectionMask::roots(footer.parquet_schema(), wanted.iter().filter_map(|(field, _)| stored(field)));
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(input, footer)
            .with_row_groups(groups)
            .with_projection(mask)
            .with_batch_size(batch_rows)
            .build();
        let reader = reader.map_err(|cause| file.unreadable(cause))?;
        Ok(Box::new(reader.map(move |batch| {
            let batch: RecordBatch = batch.map_err(|cause| file.unreadable(cause))?;
            let column = |(field, name): &(Field, Option<String>)| match name
                .as_ref()
                .and_then(|name| batch.column_by_name(name))
            {
                Some(array) => import(array, &field.data_type, true, &settings)
                    .map_err(|cause| file.unreadable(format_args!("in the column {}: {cause}", field.name))),
                None => Ok(new_null_array(&field.data_type.stored(), batch.num_rows())),
            };
            Ok(Batch::new(wanted.iter().map(column).collect::<Result<_>>()?, batch.num_rows()))
        })))
    }

    fn compression(&self) -> Result<(Compression, &'static str)> {
        let Setup { options, settings } = &self.0;
        let name = options
            .get("compression")
            .or(options.get("parquet.compression"))
            .unwrap_or(settings.text("spark.sql.parquet.compression.codec"));
        Ok(match name.to_lowercase().as_str() {
            "none" | "uncompressed" => (Compression::UNCOMPRESSED, ""),
            "snappy" => (Compression::SNAPPY, ".snappy"),
            "gzip" => (Compression::GZIP(Default::default()), ".gz"),
            "zstd" => (Compression::ZSTD(Default::default()), ".zstd"),
            "brotli" => (Compression::BROTLI(Default::default()), ".br"),
            "lz4" => (Compression::LZ4, ".lz4hadoop"),
            "lz4_raw" => (Compression::LZ4_RAW, ".lz4raw"),
            _ => unsupported!("the compression {name} for Parquet"),
        })
    }
}

portable!(Parquet: Format);

impl Format for Parquet {
    fn name(&self) -> &'static str {
        "parquet"
    }

    fn survey(&self, files: &[Arc<File>], _: &Context) -> Result<()> {
        files
            .iter()
            .find(|file| file.size == 0)
            .map_or(Ok(()), |empty| Err(empty.unreadable("it is empty, which no Parquet file is.")))
    }

    fn is_splittable(&self, _: &Arc<File>) -> Result<bool> {
        Ok(true)
    }

    fn infer(&self, splits: &[Split], context: &Context) -> Result<Vec<Field>> {
        let merges = self.0.options.parsed("mergeSchema", self.0.settings.flag("spark.sql.parquet.mergeSchema"))?;
        let files: Vec<_> =
            splits.iter().filter(|split| split.bytes.start == 0).take(if merges { usize::MAX } else { 1 }).collect();
        let schemas = context.job.run_stage(files.len(), |at, _| schema_of(&files[at].file))?;
        Ok(schemas.iter().try_fold(DataType::Null, |whole, next| merged(&whole, next))?.fields().to_vec())
    }

    fn read(&self, split: &Split, fields: &Arc<[Field]>, request: &Request) -> Result<Stream> {
        match split.file.object() {
            Some(object) => self.read_from(object, split, fields, request),
            None => self.read_from(split.file.open_on_disk()?, split, fields, request),
        }
    }

    fn extension(&self, fields: &[Field]) -> Result<String> {
        records::refuse_types("Parquet", fields, |kind| *kind == DataType::Calendar || *kind == DataType::record([]))?;
        Ok(format!("{}.parquet", self.compression()?.1))
    }

    fn encoder(&self, path: &Path, fields: Arc<[Field]>) -> Result<Box<dyn Encoder>> {
        // With a version, Spark knows that the dates are of the Gregorian calendar.
        let notes = [
            (SPARK_SCHEMA, DataType::Struct(fields.clone()).to_json().to_string()),
            ("org.apache.spark.version", "4.3.0".into()),
        ];
        let notes = notes.map(|(key, value)| KeyValue::new(key.into(), value)).to_vec();
        let properties =
            WriterProperties::builder().set_compression(self.compression()?.0).set_key_value_metadata(Some(notes));
        let schema = foreign_schema(&fields, Flavour::Parquet);
        Ok(Box::new(ParquetEncoder { path: path.into(), schema, properties, writer: None }))
    }
}

struct ParquetEncoder {
    path: PathBuf,
    schema: SchemaRef,
    properties: WriterPropertiesBuilder,
    /// Made at the first batch, which shows what a dictionary is worth.
    writer: Option<ArrowWriter<std::fs::File>>,
}

/// Whether values repeat so seldom that their dictionary would be given up, once it had been built.
fn is_varied(column: &ArrayRef) -> bool {
    const SAMPLE: usize = 4096;
    let distinct = || (0..SAMPLE).map(|row| Value::at(column, row)).collect::<hashbrown::HashSet<_>>().len();
    column.len() >= SAMPLE && !column.data_type().is_nested() && distinct() * 100 > SAMPLE * 99
}

impl ParquetEncoder {
    fn start(&self, columns: &[ArrayRef]) -> Result<ArrowWriter<std::fs::File>> {
        let varied = columns.iter().zip(self.schema.fields()).filter(|(column, _)| is_varied(column));
        let properties = varied.fold(self.properties.clone(), |properties, (_, field)| {
            properties.set_column_dictionary_enabled(field.name().as_str().into(), false)
        });
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let file = std::fs::File::create(&self.path).map_err(|cause| unwritable(&self.path, cause))?;
        ArrowWriter::try_new_with_options(file, self.schema.clone(), options)
            .map_err(|cause| unwritable(&self.path, cause))
    }
}

impl Encoder for ParquetEncoder {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let started = self.writer.take().map_or_else(|| self.start(&batch.columns), Ok)?;
        let writer = self.writer.insert(started);
        let written = writer.write(&export_batch(batch, &self.schema)?);
        let written =
            written.and_then(|()| if writer.memory_size() > ROW_GROUP_BYTES { writer.flush() } else { Ok(()) });
        written.map_err(|cause| unwritable(&self.path, cause))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.writer
            .take()
            .map_or_else(|| self.start(&[]), Ok)?
            .close()
            .map(drop)
            .map_err(|cause| unwritable(&self.path, cause))
    }
}
