//! Works out what the options leave open about a CSV file: its separator, how it escapes quotes,
//! and whether its fields span lines.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use rayon::prelude::*;

use super::Split;
use super::chunks::{Chunks, is_splittable};
use super::csv_grid::Grid;
use super::listing::File;
use crate::base::Result;
use crate::functions::semi::Options;
use crate::functions::semi::csv::{Cell, Cut, Dialect, declared_separator};
use crate::runtime::Task;

/// How many records decide on a separator.
const SAMPLE_RECORDS: usize = 50;

/// A file is searched for quotes in parts of this size, side by side.
const SEARCHED_BYTES: u64 = 16 << 20;

/// Spark's limit.
const MAX_COLUMNS: usize = 20_480;

#[derive(Serialize, Deserialize)]
pub struct Survey {
    pub dialect: Dialect,
    /// The first record.
    pub first: Vec<String>,
    pub has_title: bool,
}

/// Calls `each` with where each record starts, its cut and its cells, while that gives `true`.
/// Returns how many bytes were used: a record that may go on in the next chunk is left.
pub fn records<'a>(
    dialect: &Dialect,
    text: &'a str,
    last: bool,
    mut each: impl FnMut(usize, &Cut, &[Cell<'a>]) -> Result<bool>,
) -> Result<usize> {
    let (mut start, mut cells) = (0, Vec::new());
    while start < text.len() {
        let cut = dialect.cut(&text[start..], &mut cells);
        if cut.broken && start + cut.length == text.len() && !last || !cells.is_empty() && !each(start, &cut, &cells)? {
            break;
        }
        start += cut.consumed;
    }
    Ok(start)
}

fn first_records(file: &Arc<File>, options: &Options, dialect: &Dialect) -> Result<Vec<Vec<String>>> {
    let (mut chunks, mut found) = (Chunks::of_file(file, options)?, Vec::new());
    while found.is_empty() {
        let keep = |_, _: &Cut, cells: &[Cell]| {
            found.push(cells.iter().map(|cell| cell.text.to_string()).collect());
            Ok(found.len() < SAMPLE_RECORDS)
        };
        if chunks.next(|_, text, last| Ok((records(dialect, text, last, keep)?, ())))?.is_none() {
            break;
        }
    }
    Ok(found)
}

/// With a header that holds no comma, the one usual separator that gives every record its width.
fn separator(file: &Arc<File>, options: &Options, dialect: &Dialect) -> Result<String> {
    let widths = |separator: &str| {
        let dialect =
            Dialect { separator: separator.into(), multiline: true, escape: dialect.quote, ..dialect.clone() };
        first_records(file, options, &dialect).map(|records| records.iter().map(Vec::len).collect::<Vec<_>>())
    };
    let (mut possible, mut even) = (Vec::new(), Vec::new());
    if options.flag("header")?
        && options.get("sep").or(options.get("delimiter")).is_none()
        && widths(",")?.first() == Some(&1)
    {
        for separator in [";", "\t", "|"] {
            let widths = widths(separator)?;
            possible.extend(widths.first().filter(|width| **width > 1).map(|_| separator));
            even.extend(
                possible.last().filter(|last| **last == separator && widths.iter().all(|width| *width == widths[0])),
            );
        }
    }
    match (&possible[..], &even[..]) {
        ([], _) => Ok(dialect.separator.clone()),
        ([only], _) | (_, [only]) => Ok(String::from(*only)),
        _ => Err(file.unreadable(format_args!("its fields may be separated by any of {possible:?}. Pass sep."))),
    }
}

/// How a dialect reads a whole file.
#[derive(Default)]
struct Fit {
    /// Records with a quote out of place, or with more fields than the first.
    faults: usize,
    unclosed: Option<crate::base::Error>,
    /// A hash of where the records and fields are and of the quotes in them.
    reading: u64,
}

/// Readings need telling apart only if the file has an `escaped` quote.
fn fit(file: &Arc<File>, options: &Options, dialect: &Dialect, escaped: bool, task: &Task) -> Result<Fit> {
    let (mut chunks, mut fit, mut hasher, mut width) =
        (Chunks::of_file(file, options)?, Fit::default(), std::hash::DefaultHasher::new(), None);
    let mut look = |chunks: &Chunks, text: &str, last: bool| {
        if !escaped && width.is_some_and(|width| Grid::of(text, dialect, width).is_some()) {
            return task.check().map(|()| (text.len(), ()));
        }
        let used = records(dialect, text, last, |start, cut, cells| {
            fit.faults += usize::from(cut.broken || cells.len() > *width.get_or_insert(cells.len()));
            if cut.broken
                && fit.unclosed.is_none()
                && text[start..start + cut.length].matches(char::from(dialect.quote.unwrap_or(0))).count() % 2 == 1
            {
                fit.unclosed = Some(chunks.fault(
                    start,
                    "a quote is not closed. To read the file all the same, pass mode=\"PERMISSIVE\" or quote=\"\"",
                ));
            }
            cells.iter().filter(|cell| cell.quoted).for_each(|cell| cell.text.replace("\\\\", "\\").hash(&mut hasher));
            Ok(true)
        })?;
        task.check().map(|()| (used, ()))
    };
    while chunks.next(&mut look)?.is_some() {}
    Ok(Fit { reading: hasher.finish(), ..fit })
}

/// Whether the file holds its quote, and a backslash before its quote.
fn marks(file: &Arc<File>, options: &Options, quote: u8, task: &Task) -> Result<[bool; 2]> {
    let size = if file.size > SEARCHED_BYTES && is_splittable(file, options)? { SEARCHED_BYTES } else { file.size };
    let search = |split: Split| {
        let (mut chunks, mut found) = (Chunks::open(&split, options, false)?, [false; 2]);
        let mut look = |_: &Chunks, text: &str, _| {
            found[0] |= memchr::memchr(quote, text.as_bytes()).is_some();
            found[1] |= found[0] && memchr::memmem::find(text.as_bytes(), &[b'\\', quote]).is_some();
            task.check().map(|()| (text.len(), ()))
        };
        while chunks.next(&mut look)?.is_some() {}
        Ok(found)
    };
    let splits: Vec<_> = Split::all(file, size).collect();
    let found: Vec<_> = splits.into_par_iter().map(|split| task.job.enter(|| search(split))).collect();
    found
        .into_iter()
        .try_fold([false; 2], |all, own: Result<[bool; 2]>| own.map(|own| [0, 1].map(|at| all[at] | own[at])))
}

pub fn survey(file: &Arc<File>, options: &Options, task: &Task) -> Result<Survey> {
    let mut dialect = Dialect::new(options)?;
    let declared = Chunks::of_file(file, options)?
        .next(|_, text, _| Ok((0, declared_separator(text).map(String::from))))?
        .flatten();
    match declared
        .filter(|declared| options.get("sep").or(options.get("delimiter")).is_none() || *declared == dialect.separator)
    {
        Some(declared) => (dialect.separator, dialect.declared) = (declared, true),
        None => dialect.separator = separator(file, options, &dialect)?,
    }
    let (escape_open, lines_open) = (options.get("escape").is_none(), options.get("multiLine").is_none());
    if let Some(quote) = dialect.quote.filter(|_| escape_open || lines_open || dialect.multiline)
        && let [true, escaped] = marks(file, options, quote, task)?
    {
        // Spark's own reading comes first, and wins among equals.
        let mut tried: Vec<(Fit, Dialect)> = Vec::new();
        for multiline in [Some(dialect.multiline), lines_open.then_some(true)].into_iter().flatten() {
            for escape in [Some(dialect.escape), escape_open.then_some(Some(quote))].into_iter().flatten() {
                let candidate = Dialect { multiline, escape, ..dialect.clone() };
                if tried.iter().all(|(fit, earlier)| fit.faults > 0 || escaped && earlier.escape != escape) {
                    tried.push((fit(file, options, &candidate, escaped, task)?, candidate));
                }
            }
        }
        tried.sort_by_key(|(fit, candidate)| (fit.faults, candidate.escape != dialect.escape));
        // Spark and firesteel name their files so, and escape with a backslash.
        let is_ours = file.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"part-"));
        if !is_ours
            && matches!(&tried[..], [(best, _), (second, _), ..] if second.faults == 0 && second.reading != best.reading)
        {
            return Err(file.unreadable(
                "a backslash before a quote may escape it or be text. Pass escape='\\\\' for the first, or \
                 escape='\"' for the second.",
            ));
        }
        let (best, chosen) = tried.swap_remove(0);
        if let Some(error) = best.unclosed.filter(|_| options.get("mode").is_none()) {
            return Err(error);
        }
        dialect = chosen;
    }
    let sample = first_records(file, options, &dialect)?;
    let (first, most) = (sample.first().cloned().unwrap_or_default(), options.parsed("maxColumns", MAX_COLUMNS)?);
    if first.len() > most {
        return Err(
            file.unreadable(format_args!("it has {} columns, and the option maxColumns allows {most}.", first.len()))
        );
    }
    Ok(Survey { has_title: has_title(&sample), first, dialect })
}

/// Whether the first record is a single cell above what looks like the real header.
fn has_title(sample: &[Vec<String>]) -> bool {
    let [first, rest @ ..] = sample else { return false };
    let is_heading = |cells: &[&str]| {
        cells.len() > 1 && cells.iter().all(|cell| !cell.is_empty() && cell.trim().parse::<f64>().is_err())
    };
    let mut below = rest.iter().filter(|record| record.iter().filter(|cell| !cell.is_empty()).count() > 1);
    if first[1..].iter().all(String::is_empty)
        && below.next().is_some_and(|record| is_heading(&record.iter().map(String::as_str).collect::<Vec<_>>()))
    {
        return true;
    }
    let has_width = |separator: char| {
        let records: Vec<Vec<&str>> = rest.iter().map(|record| record[0].split(separator).collect()).collect();
        records.len() > 1 && is_heading(&records[0]) && records.iter().all(|record| record.len() == records[0].len())
    };
    first.len() == 1 && [';', '\t'].into_iter().any(|separator| !first[0].contains(separator) && has_width(separator))
}
