//! Functions that a signature can't describe: they look at names, at schemas, or at the plan.

use super::calls::wrong_count;
use super::resolver::{Modifiers, Resolver};
use crate::base::{DataType, Result, Value, fresh_id};
use crate::functions::random::Draw;
use crate::plan::{Column, Expr, Form, Generator, Kind, Op, Term, Usage};

/// The functions that the analyzer itself defines.
pub const NAMES: &str = "aggregate array array_sort arrays_zip coalesce counter_diff cume_dist date_part datepart dense_rank exists \
     explode explode_outer extract filter forall from_csv from_json grouping grouping_id inline inline_outer \
     input_file_name json_tuple lag lead map map_filter map_zip_with monotonically_increasing_id named_struct \
     nth_value ntile percent_rank pmod posexplode posexplode_outer rand randn random randstr rank reduce row_number \
     spark_partition_id stack struct transform transform_keys transform_values uuid window zip_with";

/// The fields of `extract`, each with its other spellings.
const FIELDS: [&str; 12] = [
    "year y years yr yrs",
    "yearofweek",
    "quarter qtr",
    "month mon mons months",
    "week w weeks",
    "day d days",
    "dayofweek dow",
    "dayofweek_iso dow_iso",
    "doy",
    "hour h hours hr hrs",
    "minute m min mins minutes",
    "second s sec seconds secs",
];

impl Resolver<'_> {
    pub(super) fn special(&mut self, name: &str, terms: &[Term], modifiers: &Modifiers) -> Result<Option<Expr>> {
        if terms.iter().any(|term| matches!(term.form, Form::Lambda(_))) {
            return self.higher_order(name, terms).map(Some);
        }
        if let Some(expr) = self.ranking(name, terms, modifiers)? {
            return Ok(Some(expr));
        }
        Ok(Some(match (name, terms) {
            ("and" | "or", _) => {
                // A long chain becomes one node.
                let (mut parts, mut waiting) = (Vec::new(), terms.iter().rev().collect::<Vec<_>>());
                while let Some(term) = waiting.pop() {
                    if term.called().as_deref() == Some(name) {
                        waiting.extend(term.args.iter().rev())
                    } else {
                        parts.push(self.resolve(term)?)
                    }
                }
                self.apply(name, parts)?
            }
            ("not", [test]) if let Form::Subquery(usage @ Usage::In, query) = &test.form => {
                self.subquery(*usage, query, test.args.first(), true)?
            }
            ("struct", _) => {
                self.named_parts(terms, |at| format!("col{}", at + 1)).and_then(|parts| self.record(parts))?
            }
            ("named_struct", _) => self.resolve_all(terms).and_then(|args| self.named_struct(args))?,
            ("array", _) => {
                self.resolve_all(terms).and_then(|args| self.array(args, "DATATYPE_MISMATCH.DATA_DIFF_TYPES"))?
            }
            ("map", _) => self.resolve_all(terms).and_then(|args| self.map(args))?,
            ("arrays_zip", _) => self.zipped(terms)?,
            ("with_field", [whole, path, value]) => {
                let (whole, path, value) = (self.resolve(whole)?, self.path(path)?, self.resolve(value)?);
                self.changed(whole, &path, Some(&value))?
            }
            ("drop_fields", [whole, paths @ ..]) => {
                let whole = self.resolve(whole)?;
                paths
                    .iter()
                    .try_fold(whole, |whole, path| self.path(path).and_then(|path| self.changed(whole, &path, None)))?
            }
            ("decode", [subject, cases @ ..]) if cases.len() > 1 => {
                let case = |pair: &[Term]| {
                    if let [key, value] = pair {
                        vec![Term::call("<=>", vec![subject.clone(), key.clone()]), value.clone()]
                    } else {
                        pair.to_vec()
                    }
                };
                self.resolve(&Term::call("when", cases.chunks(2).flat_map(case).collect()))?
            }
            ("_typed", [literal]) => self
                .resolve(literal)
                .map(|expr| Expr::new(expr.kind.clone(), expr.args.clone(), expr.data_type.clone(), false))?,
            ("_now", []) => Expr::new(Kind::Now, Vec::new(), DataType::Timestamp, false),
            ("extract" | "date_part" | "datepart", [field, source]) => {
                let field = self.text(field, "The field to extract")?.to_lowercase();
                let Some(known) = FIELDS.iter().find(|names| names.split(' ').any(|name| name == field)) else {
                    fail!(
                        Analysis,
                        "INVALID_EXTRACT_FIELD",
                        "There is no field {field} to extract. Use one such as year, month, day, hour, minute or \
                         second."
                    )
                };
                self.resolve(source).and_then(|source| {
                    self.apply(&format!("_extract_{}", known.split(' ').next().unwrap_or_default()), vec![source])
                })?
            }
            ("from_json" | "from_csv", [text, schema, options @ ..]) if options.len() < 2 => {
                let (text, schema) = (self.resolve(text)?, self.text(schema, "The schema")?);
                let result = if schema.trim_start().starts_with('{') {
                    DataType::from_json(&schema)
                } else {
                    crate::sql::data_type(&schema)
                }?
                .nullable();
                if !result.is_nested() || name == "from_csv" && result.fields().is_empty() {
                    fail!(
                        Analysis,
                        "DATATYPE_MISMATCH.INVALID_JSON_SCHEMA",
                        "{name} can't read {result}: its schema must be a struct, or for JSON an array or a map."
                    );
                }
                if name == "from_csv" && result.fields().iter().any(|field| field.data_type.is_nested()) {
                    fail!(Analysis, "UNSUPPORTED_DATATYPE", "CSV can't hold the nested types in {result}.");
                }
                let mut args = vec![self.cast(text, &DataType::String)?];
                for options in options {
                    let map = DataType::map(DataType::String, DataType::String, true);
                    args.push(Expr::literal(self.constant(options, &map, "The options")?, map));
                }
                self.kernel(&format!("_{name}"), args, result, true)?
            }
            ("rand" | "random", [] | [_]) => self.draw(Draw::Uniform, terms.first())?,
            ("randn", [] | [_]) => self.draw(Draw::Normal, terms.first())?,
            ("uuid", [] | [_]) => self.draw(Draw::Uuid, terms.first())?,
            ("randstr", [length] | [length, _]) => {
                let length = self.constant(length, &DataType::Int, "The length")?.int().unwrap_or(0);
                self.draw(Draw::Text(length.max(0) as usize), terms.get(1))?
            }
            ("monotonically_increasing_id", []) => self.draw(Draw::IncreasingId, None)?,
            ("spark_partition_id", []) => {
                Expr::new(Kind::Draw(Draw::PartitionId, 0, 0), Vec::new(), DataType::Int, false)
            }
            ("input_file_name", []) => self.file_name(),
            ("grouping", [_]) | ("grouping_id", _) => Expr::new(
                Kind::Grouping,
                self.resolve_all(terms)?,
                if name == "grouping" { DataType::Byte } else { DataType::Long },
                false,
            ),
            ("window", [_, _, ..]) if terms.len() <= 4 => self.time_window(terms)?,
            ("explode" | "explode_outer" | "posexplode" | "posexplode_outer" | "inline" | "inline_outer", [list]) => {
                let list = self.resolve(list)?;
                let inline = name.starts_with("inline") || matches!(list.data_type, DataType::Map(..));
                if !matches!(list.data_type, DataType::Array(..) | DataType::Map(..))
                    || inline && list.data_type.element().fields().is_empty()
                {
                    fail!(
                        Analysis,
                        "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                        "{name} does not take {}.",
                        list.data_type
                    );
                }
                generator(list, Generator { outer: name.ends_with("outer"), position: name.starts_with("pos"), inline })
            }
            ("json_tuple", [text, names @ ..]) if !names.is_empty() => {
                let member = |(at, name): (usize, &Term)| {
                    Term::call("_json_member", vec![text.clone(), name.clone()]).alias(&format!("c{at}"))
                };
                self.inlined(vec![names.iter().enumerate().map(member).collect()])?
            }
            ("stack", [count, values @ ..]) if !values.is_empty() => {
                let Some(count @ 1..=1_000_000) = self.constant(count, &DataType::Int, "The number of rows")?.int()
                else {
                    fail!(Analysis, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "stack makes from 1 to 1,000,000 rows.")
                };
                let width = values.len().div_ceil(count as usize);
                let cell = |at: usize| {
                    values
                        .get(at)
                        .cloned()
                        .unwrap_or_else(|| Term::literal(Value::Null, DataType::Null))
                        .alias(&format!("col{}", at % width))
                };
                self.inlined(
                    (0..count as usize).map(|row| (row * width..(row + 1) * width).map(cell).collect()).collect(),
                )?
            }
            _ if NAMES.split(' ').any(|known| known == name) && !matches!(name, "array_sort" | "coalesce" | "pmod") => {
                return Err(wrong_count(name, terms.len()));
            }
            _ => return Ok(None),
        }))
    }

    fn text(&mut self, term: &Term, what: &str) -> Result<String> {
        Ok(self.constant(term, &DataType::String, what)?.text().unwrap_or_default().into())
    }

    fn path(&mut self, term: &Term) -> Result<Vec<String>> {
        let name = self.text(term, "A field's name")?;
        Ok(if let Form::Name(parts) = &crate::sql::column(&name)?.form { parts.clone() } else { vec![name] })
    }

    fn draw(&mut self, draw: Draw, seed: Option<&Term>) -> Result<Expr> {
        let seed = seed
            .map(|seed| self.constant(seed, &DataType::Long, "A seed"))
            .transpose()?
            .map_or_else(rand::random, |seed| seed.int().unwrap_or(0));
        Ok(Expr::new(Kind::Draw(draw, seed, fresh_id()), Vec::new(), draw.data_type(), false))
    }

    fn inlined(&mut self, rows: Vec<Vec<Term>>) -> Result<Expr> {
        let list =
            self.resolve(&Term::call("array", rows.into_iter().map(|row| Term::call("struct", row)).collect()))?;
        let loosened = list.data_type.nullable();
        Ok(generator(self.cast(list, &loosened)?, Generator { outer: false, position: false, inline: true }))
    }

    /// Empty unless the rows come straight from files.
    fn file_name(&mut self) -> Expr {
        let mut plan = &self.input;
        while plan.passes_columns() || matches!(plan.op, Op::Project) {
            plan = &plan.inputs[0];
        }
        match &plan.op {
            Op::Scan(source, _) if let Some(at) = source.file_column() => {
                self.wanted.push(plan.output[at].clone());
                Expr::column(&plan.output[at])
            }
            _ => Expr::literal("", DataType::String),
        }
    }

    fn time_window(&mut self, terms: &[Term]) -> Result<Expr> {
        let mut args = self.resolve_all(terms)?;
        args.extend((args.len() == 2).then(|| args[1].clone()));
        args.push(Expr::literal("0 seconds", DataType::String));
        if matches!(args[0].data_type, DataType::Struct(_)) {
            args[0] = self.apply("window_time", vec![args[0].clone()])?;
        }
        let list = self.expand("_windows($0, _duration($1), _duration($2), _duration($3))", args)?;
        if !self.expansions.iter().any(|(_, known)| *known == list) {
            self.expansions
                .push((Column::of(crate::base::Field::new("window", list.data_type.element(), false)), list.clone()));
        }
        Ok(self
            .expansions
            .iter()
            .find(|(_, known)| *known == list)
            .map_or(list.clone(), |(attr, _)| Expr::column(attr)))
    }
}

fn generator(list: Expr, generator: Generator) -> Expr {
    let (element, nullable) =
        (list.data_type.element(), generator.outer || matches!(list.data_type, DataType::Array(_, true)));
    Expr::new(Kind::Generator(generator), vec![list], element, nullable)
}
