//! Arithmetic, comparisons and conditions, whose operands are cast by rules of their own.

use super::calls::wrong_count;
use super::coercion::{compared_as, wider};
use super::resolver::{Resolver, type_list};
use crate::base::{DataType, Error, Result, Value};
use crate::plan::{Expr, Kind};

const ARITHMETIC: [(&str, &str); 7] = [
    ("+", "_add"),
    ("-", "_subtract"),
    ("*", "_multiply"),
    ("/", "_divide"),
    ("%", "_remainder"),
    ("pmod", "_pmod"),
    ("div", "_div"),
];
pub const COMPARISONS: [(&str, &str); 6] =
    [("=", "_equal"), ("<=>", "_same"), ("<", "_less"), ("<=", "_at_most"), (">", "_greater"), (">=", "_at_least")];

fn mismatch(operator: &str, args: &[Expr], ansi: bool) -> Error {
    let same = wider(&args[0].data_type, &args[1].data_type, ansi, ansi).is_some();
    let condition =
        if same { "DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE" } else { "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES" };
    error!(Analysis, condition, "{operator} does not take ({}). Cast its operands.", type_list(args))
}

fn is_array(expr: &Expr) -> bool {
    matches!(expr.data_type, DataType::Array(..))
}

/// Beside a decimal, an integer constant counts with just its own digits.
fn operand_type(expr: &Expr, other: &Expr) -> DataType {
    match &expr.kind {
        Kind::Literal { value: Value::Int(number), written: true, .. }
            if other.data_type.is_decimal() && expr.data_type.is_integral() && expr.data_type != DataType::Byte =>
        {
            DataType::Decimal(number.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1, 0)
        }
        _ => expr.data_type.clone(),
    }
}

impl Resolver<'_> {
    pub(super) fn operator(&mut self, name: &str, args: &[Expr]) -> Result<Option<Expr>> {
        let kernel = |table: &[(&str, &'static str)]| {
            table.iter().find(|(operator, _)| *operator == name).map(|(_, kernel)| *kernel)
        };
        Ok(Some(match (name, args) {
            (_, [_, _]) if let Some(kernel) = kernel(&ARITHMETIC) => self.arithmetic(name, kernel, args)?,
            (_, [_, _]) if let Some(kernel) = kernel(&COMPARISONS) => self.comparison(name, kernel, args)?,
            ("and" | "or", [_, ..]) => {
                let parts = args.iter().map(|arg| match arg.data_type {
                    DataType::Boolean | DataType::Null => self.cast(arg.clone(), &DataType::Boolean),
                    DataType::String
                        if self.ansi() && args.iter().any(|other| other.data_type == DataType::Boolean) =>
                    {
                        self.cast(arg.clone(), &DataType::Boolean)
                    }
                    _ => Err(mismatch(name, &[args[0].clone(), args[args.len() - 1].clone()], self.ansi())),
                });
                Expr::connected(if name == "and" { Kind::And } else { Kind::Or }, parts.collect::<Result<_>>()?)
            }
            ("in", [_]) => Expr::boolean(false),
            ("in", [sought, choices @ ..]) if matches!(sought.data_type, DataType::Struct(_)) => {
                let tests = choices.iter().map(|choice| self.apply("=", vec![sought.clone(), choice.clone()]));
                Expr::connected(Kind::Or, tests.collect::<Result<_>>()?)
            }
            ("in", [_, ..]) => {
                let (args, _) = self.unify(args.to_vec(), "IN", "DATATYPE_MISMATCH.DATA_DIFF_TYPES")?;
                self.apply("_in", args)?
            }
            ("coalesce", [_, ..]) => {
                let (args, common) = self.unify(args.to_vec(), name, "DATATYPE_MISMATCH.DATA_DIFF_TYPES")?;
                let nullable = args.iter().all(|arg| arg.nullable);
                Expr::new(Kind::Coalesce, args, common, nullable)
            }
            ("when", [_, _, ..]) => self.case(args)?,
            ("&" | "|" | "^", [left, right])
                if !wider(&left.data_type, &right.data_type, self.ansi(), self.ansi())
                    .is_some_and(|common| common.is_integral() || common == DataType::Null) =>
            {
                return Err(mismatch(name, args, self.ansi()));
            }
            ("concat", _)
                if args.iter().any(is_array)
                    && !args.iter().all(|arg| is_array(arg) || arg.data_type == DataType::Null) =>
            {
                fail!(
                    Analysis,
                    "DATATYPE_MISMATCH.DATA_DIFF_TYPES",
                    "concat can't mix arrays with other values: {}.",
                    type_list(args)
                )
            }
            ("date_add" | "date_sub", [_, days])
                if !self.ansi() && days.data_type == DataType::String && days.value().is_none() =>
            {
                fail!(
                    Analysis,
                    "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                    "{name} takes a number of days, not text. Cast it to int."
                )
            }
            ("[]", [whole, key]) => self.part(whole.clone(), key.clone())?,
            ("pmod" | "div" | "coalesce" | "when", _) => return Err(wrong_count(name, args.len())),
            _ => return Ok(None),
        }))
    }

    fn case(&mut self, args: &[Expr]) -> Result<Expr> {
        let (branches, otherwise) = args.as_chunks::<2>();
        let otherwise = otherwise.first().cloned().unwrap_or_else(|| Expr::literal(Value::Null, DataType::Null));
        let values = branches.iter().map(|[_, value]| value.clone()).chain([otherwise]).collect();
        let (values, common) = self.unify(values, "CASE, when or if", "DATATYPE_MISMATCH.DATA_DIFF_TYPES")?;
        let (mut kept, mut nullable) = (Vec::new(), false);
        for (at, value) in values.into_iter().enumerate() {
            let condition = branches
                .get(at)
                .map(|[condition, _]| self.as_condition(condition.clone(), "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE"))
                .transpose()?;
            let certain = condition.as_ref().map_or(Some(true), |condition| condition.value().map(Value::is_true));
            nullable |= value.nullable;
            match certain {
                Some(true) if kept.is_empty() => return Ok(value),
                Some(true) => {
                    kept.push(value);
                    break;
                }
                Some(false) => {}
                None => kept.extend(condition.into_iter().chain([value])),
            }
        }
        Ok(Expr::new(Kind::Case, kept, common, nullable))
    }

    fn comparison(&mut self, operator: &str, kernel: &str, args: &[Expr]) -> Result<Expr> {
        let ansi = self.ansi();
        let (left, right) = (operand_type(&args[0], &args[1]), operand_type(&args[1], &args[0]));
        let common = compared_as(&left, &right, self.ansi(), matches!(operator, "=" | "<=>"))
            .ok_or_else(|| mismatch(operator, args, ansi))?;
        if common.any(&|part| matches!(part, DataType::Map(..))) {
            fail!(
                Analysis,
                "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
                "Maps can't be compared. Compare their sorted entries."
            );
        }
        let args = self.cast_all(args.to_vec(), &common)?;
        self.apply(kernel, args)
    }

    fn arithmetic(&mut self, operator: &str, kernel: &str, args: &[Expr]) -> Result<Expr> {
        use DataType::*;
        let ansi = self.ansi();
        if args.iter().any(|arg| arg.data_type.is_datetime() || arg.data_type.is_interval()) {
            return self.time_arithmetic(operator, kernel, args);
        }
        let promoted = |own: &Expr, other: &Expr| match (operand_type(own, other), &other.data_type) {
            (String, other) if self.ansi() => wider(&String, other, true, true).unwrap_or(String),
            (String, _) | (Null, Null | String) => Double,
            (Null, other) => other.clone(),
            (own, _) => own,
        };
        let (left, right) = (promoted(&args[0], &args[1]), promoted(&args[1], &args[0]));
        let common = wider(&left, &right, self.ansi(), false)
            .filter(DataType::is_numeric)
            .ok_or_else(|| mismatch(operator, args, ansi))?;
        let target = |own: DataType| match operator {
            _ if common.is_decimal() => Ok(Decimal(own.digits().0, own.digits().1)),
            "/" => Ok(Double),
            "div" if common.is_integral() => Ok(Long),
            "div" => Err(mismatch(operator, args, ansi)),
            _ => Ok(common.clone()),
        };
        let targets = [target(left)?, target(right)?];
        let args = self.untried(|resolver| {
            args.iter().zip(&targets).map(|(arg, target)| resolver.cast(arg.clone(), target)).collect::<Result<_>>()
        })?;
        self.apply(kernel, args)
    }

    fn time_arithmetic(&mut self, operator: &str, kernel: &str, args: &[Expr]) -> Result<Expr> {
        let ansi = self.ansi();
        let (left, right) = (&args[0].data_type, &args[1].data_type);
        let common = wider(left, right, true, true);
        let swapped = || vec![args[1].clone(), args[0].clone()];
        match (operator, common) {
            ("+" | "-", Some(common @ (DataType::YearMonth(..) | DataType::DayTime(..)))) => {
                self.cast_all(args.to_vec(), &common).and_then(|args| self.apply(kernel, args))
            }
            ("/" | "div", Some(DataType::YearMonth(..) | DataType::DayTime(..))) if right.is_interval() => {
                let lengths = args
                    .iter()
                    .map(|arg| self.kernel("_stored", vec![arg.clone()], DataType::Long, true))
                    .collect::<Result<_>>();
                lengths.and_then(|lengths| self.apply(kernel, lengths))
            }
            ("-", Some(common)) if common.is_datetime() && *right != DataType::Null => {
                let common =
                    if [left, right].contains(&&DataType::TimestampNtz) { DataType::TimestampNtz } else { common };
                self.cast_all(args.to_vec(), &common).and_then(|args| self.apply("_span", args))
            }
            ("+" | "-", _) if *left == DataType::String && right.is_interval() => {
                let sum = self
                    .cast(args[0].clone(), &DataType::Timestamp)
                    .and_then(|time| self.apply(operator, vec![time, args[1].clone()]));
                sum.and_then(|sum| self.cast(sum, &DataType::String))
            }
            ("-", _) => self.expand("_plus($0, -$1)", args.to_vec()),
            ("+", _) => self.apply(
                "_plus",
                if right.is_datetime() || left.is_interval() && !right.is_interval() {
                    swapped()
                } else {
                    args.to_vec()
                },
            ),
            ("*", _) => self.apply("_stretch", if right.is_interval() { swapped() } else { args.to_vec() }),
            ("/", _) => self.apply("_shrink", args.to_vec()),
            _ => Err(mismatch(operator, args, ansi)),
        }
        .map_err(|error| match error.condition.starts_with("DATATYPE_MISMATCH") {
            true if matches!(operator, "+" | "-") && (*left == DataType::Date || *right == DataType::Date) => {
                Error::new(
                    error.class,
                    "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                    mismatch(operator, args, ansi).message.clone(),
                )
            }
            true => mismatch(operator, args, ansi),
            false => error,
        })
    }
}
