//! Files as a source: which to read, and how they are shared out among partitions.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::listing::{self, File};
use super::{Format, Split};
use crate::base::{Batch, DataType, Field, Result, Settings, Stream, Value, array_of, lock, spread};
use crate::functions::cast::Rules;
use crate::functions::semi::Options;
use crate::plan::{Compute, Context, Estimate, Evaluator, Partitions, Plan, Request, Source, checked};
use crate::workers::Place;

/// Its columns are those in the files, then those in the folders' names, then the file's name.
#[derive(Clone, Serialize, Deserialize)]
struct FileScan {
    format: Arc<dyn Format>,
    options: Options,
    settings: Arc<Settings>,
    roots: Vec<PathBuf>,
    /// As they were when the plan was made, or `None` if they must be listed again.
    #[serde(skip)]
    files: Arc<Mutex<Option<Vec<Arc<File>>>>>,
    stored: Arc<[Field]>,
    partition: Vec<Field>,
}

pub fn read(
    format: &str,
    paths: &[String],
    schema: Option<DataType>,
    options: Options,
    context: &Context,
) -> Result<Plan> {
    let roots = paths.iter().map(|path| super::store::located(path)).collect::<Result<Vec<_>>>()?;
    let files = listing::list(&roots, &options, &context.settings)?;
    plan(format, roots, files, schema, options, context)
}

/// Reads each of `lines` as a record.
pub fn read_lines(
    format: &str,
    lines: &[&str],
    schema: Option<DataType>,
    mut options: Vec<(String, String)>,
    context: &Context,
) -> Result<Plan> {
    options.extend([("lineSep", "\0"), ("multiLine", "false")].map(|(name, value)| (name.into(), value.into())));
    let content: Arc<[u8]> = lines.join("\0").into_bytes().into();
    let file = File { path: "The text".into(), size: content.len() as u64, content: Some(content), ..File::default() };
    plan(format, Vec::new(), vec![Arc::new(file)], schema, Options::new(options)?, context)
}

fn plan(
    format: &str,
    roots: Vec<PathBuf>,
    files: Vec<Arc<File>>,
    schema: Option<DataType>,
    options: Options,
    context: &Context,
) -> Result<Plan> {
    let settings = context.settings.clone();
    let mut partition = listing::partition_fields(&files, &settings)?;
    let format = super::format(format, &options, &settings)?;
    let mut scan = FileScan {
        format,
        options,
        settings,
        roots,
        files: Arc::new(Mutex::new(Some(files.clone()))),
        stored: Arc::new([]),
        partition: Vec::new(),
    };
    let mut fields = match &schema {
        Some(schema) => schema.fields().to_vec(),
        None if files.is_empty() && scan.format.name() != "text" => {
            fail!(
                Analysis,
                "UNABLE_TO_INFER_SCHEMA",
                "There is no {} file to take a schema from. Check the path, or pass a schema.",
                scan.format.name()
            )
        }
        None => scan.format.infer(&scan.splits(&files, context)?.0, context)?,
    };
    for column in &mut partition {
        if let Some(at) = fields.iter().position(|field| scan.settings.same_name(&field.name, &column.name)) {
            *column = Some(fields.remove(at)).filter(|_| schema.is_some()).unwrap_or(column.clone());
        }
    }
    let all =
        DataType::record(fields.iter().chain(&partition).cloned().chain([Field::new("file", DataType::String, false)]))
            .nullable();
    (scan.stored, scan.partition) = (all.fields()[..fields.len()].into(), partition);
    let plan = Plan::scan(scan, all.fields());
    Ok(plan.keeping(&plan.output[..plan.output.len() - 1]))
}

impl FileScan {
    fn listed(&self) -> Result<Vec<Arc<File>>> {
        let mut files = lock(&self.files);
        if files.is_none() || self.options.flag("firesteel.table")? {
            *files = Some(listing::list(&self.roots, &self.options, &self.settings)?);
        }
        Ok(files.clone().unwrap_or_default())
    }

    /// Spark's splits, and their greatest size.
    fn splits(&self, files: &[Arc<File>], context: &Context) -> Result<(Vec<Split>, u64)> {
        self.format.survey(files, context)?;
        let (opening, most) = (
            context.settings.size("spark.sql.files.openCostInBytes") as u64,
            context.settings.size("spark.sql.files.maxPartitionBytes") as u64,
        );
        let size = (files.iter().map(|file| file.size + opening).sum::<u64>() / context.settings.threads as u64)
            .max(opening)
            .min(most);
        let mut splits = Vec::new();
        for file in files {
            splits.extend(Split::all(
                file,
                if file.size > size && self.format.is_splittable(file)? { size } else { file.size },
            ));
        }
        Ok((splits, size))
    }

    /// Packs the splits, the largest first, as Spark does.
    fn packed(&self, files: &[Arc<File>], context: &Context) -> Result<Vec<Vec<Split>>> {
        let (mut splits, most) = self.splits(files, context)?;
        splits.sort_by_key(|split| std::cmp::Reverse(split.bytes.end - split.bytes.start));
        let (mut partitions, mut filled) = (vec![Vec::new()], 0);
        for split in splits {
            let size = split.bytes.end - split.bytes.start;
            if filled > 0 && filled + size > most {
                partitions.push(Vec::new());
                filled = 0;
            }
            filled += size + context.settings.size("spark.sql.files.openCostInBytes") as u64;
            partitions.last_mut().into_iter().for_each(|last| last.push(split.clone()));
        }
        Ok(partitions)
    }

    /// Hadoop's splits, as `textFile` makes them: one for each partition, with a last one up to a tenth larger.
    fn hadoop_splits(&self, files: &[Arc<File>], least: u64) -> Result<Vec<Vec<Split>>> {
        let size = (files.iter().map(|file| file.size).sum::<u64>() / least.max(1)).clamp(1, 32 << 20);
        let mut partitions = Vec::new();
        for file in files {
            let (splittable, mut start) = (self.format.is_splittable(file)?, 0);
            while splittable && (file.size - start) as f64 / size as f64 > 1.1 {
                partitions.push(vec![Split { file: file.clone(), bytes: start..start + size }]);
                start += size;
            }
            partitions.push(vec![Split { file: file.clone(), bytes: start..file.size }]);
        }
        Ok(if partitions.is_empty() { vec![Vec::new()] } else { partitions })
    }

    /// The value of a column that is the same for a whole file, as an array of one. That may be a
    /// column that the schema has as stored, if the folder was empty when the plan was made.
    fn constant(&self, file: &File, column: usize) -> Result<Option<ArrayRef>> {
        let Some(field) = self.stored.iter().chain(&self.partition).nth(column) else {
            return Ok(Some(array_of(
                &[format!("{}{}", if file.path.is_absolute() { "file://" } else { "" }, file.path.display())
                    .replace('%', "%25")
                    .replace(' ', "%20")
                    .into()],
                &DataType::String,
            )));
        };
        let text = match file.partition.iter().find(|(name, _)| self.settings.same_name(name, &field.name)) {
            None if column < self.stored.len() => return Ok(None),
            folder => folder.and_then(|(_, value)| value.as_ref()),
        };
        Ok(Some(array_of(
            &[text.map_or(Ok(Value::Null), |text| Rules::strict(&self.settings).parse(text, &field.data_type))?],
            &field.data_type,
        )))
    }

    /// Whether the filters leave any of a file's rows, going by its folders' names.
    fn may_match(&self, file: &File, request: &Request) -> bool {
        request.filters.iter().all(|(column, filter)| {
            let test = |value| {
                Evaluator::new(Evaluator::positions(&filter.columns()[..1]), None)
                    .test(filter, &Batch::new(vec![value], 1))
            };
            self.constant(file, *column)
                .ok()
                .flatten()
                .and_then(|value| test(value).ok())
                .is_none_or(|kept| kept.value(0))
        })
    }

    fn read(&self, split: &Split, request: &Request) -> Result<Stream> {
        let constants =
            request.columns.iter().map(|column| self.constant(&split.file, *column)).collect::<Result<Vec<_>>>()?;
        let columns: Vec<_> = request
            .columns
            .iter()
            .zip(&constants)
            .filter(|(_, constant)| constant.is_none())
            .map(|(column, _)| *column)
            .collect();
        let filters = request.filters.iter().filter(|(column, _)| columns.contains(column)).cloned().collect();
        Ok(Box::new(self.format.read(split, &self.stored, &Request { columns, filters })?.map(move |batch| {
            let Batch { columns, rows } = batch?;
            let mut stored = columns.into_iter().map(Ok);
            let columns = constants
                .iter()
                .filter_map(|constant| constant.as_ref().map(|value| spread(value, rows)).or_else(|| stored.next()));
            Ok(Batch::new(columns.collect::<Result<_>>()?, rows))
        })))
    }
}

#[derive(Serialize, Deserialize)]
struct Shares {
    scan: FileScan,
    request: Request,
    shares: Vec<Vec<Split>>,
}

portable!(Shares: Compute);

impl Compute for Shares {
    fn open(self: Arc<Self>, place: &Place) -> Result<Stream> {
        let batches = self.shares[place.partition].clone().into_iter().flat_map(move |split| {
            self.scan.read(&split, &self.request).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
        });
        checked(batches, place)
    }
}

impl Source for FileScan {
    fn partitions(&self, request: &Request, context: &Context) -> Result<Partitions> {
        let mut files = self.listed()?;
        files.retain(|file| self.may_match(file, request));
        let shares = match self.options.parsed("minPartitions", 0)? {
            0 => self.packed(&files, context)?,
            least => self.hadoop_splits(&files, least)?,
        };
        Ok(Partitions::new(shares.len(), Shares { scan: self.clone(), request: request.clone(), shares }))
    }

    fn estimate(&self) -> Estimate {
        let bytes = lock(&self.files).iter().flatten().map(|file| file.size).sum::<u64>() as f64;
        Estimate { rows: bytes / (4 * self.stored.len().max(1)) as f64, bytes: Some(bytes) }
    }

    fn name(&self) -> String {
        format!("Scan {}", self.format.name())
    }

    fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        Ok(self.listed()?.iter().filter(|file| file.content.is_none()).map(|file| file.path.clone()).collect())
    }

    fn refresh(&self) {
        *lock(&self.files) = None;
    }

    fn file_column(&self) -> Option<usize> {
        Some(self.stored.len() + self.partition.len())
    }
}
