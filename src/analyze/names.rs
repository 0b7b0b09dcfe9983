//! The name that Spark gives a column that has no alias.

use super::columns::is_qualified_by;
use super::resolver::Resolver;
use super::signature::Signature;
use crate::base::{DataType, Settings, Value, deep};
use crate::functions::text::{self, Style};
use crate::plan::{Attr, Edge, Form, Frame, Order, Term, Usage};

/// How the functions that the analyzer defines are shown, where not as `{name}({})`.
const SHOWN: [(&str, &str); 11] = [
    ("+ - * / % div = <=> < <= > >=", "({0} {name} {1})"),
    ("and or", "({0} {NAME} {1})"),
    ("rank dense_rank percent_rank spark_partition_id", "{NAME}()"),
    ("from_json from_csv", "{name}({0})"),
    ("uuid", "uuid()"),
    ("window", "window"),
    ("extract datepart", "{name}({0} FROM {1})"),
    ("random", "rand({})"),
    ("nth_value", "nth_value({0}, {1})"),
    ("with_field", "update_fields({0}, WithField({2}))"),
    ("drop_fields", "update_fields({0}, dropfield())"),
];

/// The name of an alias, or of a column or field that is only named or cast.
pub fn own_name(term: &Term) -> Option<String> {
    match &term.form {
        Form::Alias(names, _) | Form::Name(names) => names.last().cloned(),
        Form::Variable(name) => Some(name.clone()),
        Form::Bound(attr, _) => Some(attr.name.to_string()),
        Form::Resolved(expr) => expr.attr().map(|attr| attr.name.to_string()),
        Form::Cast { .. } | Form::Outer => deep(|| own_name(&term.args[0])),
        _ => None,
    }
}

/// The name of a term that has no input yet.
pub fn display(term: &Term) -> String {
    Naming { input: &[], settings: &Settings::new(1), resolver: None, variables: Vec::new() }.show(term)
}

impl Resolver<'_> {
    pub(super) fn display(&self, term: &Term) -> String {
        Naming {
            input: &self.input.output,
            settings: &self.analyzer.settings,
            resolver: Some(self),
            variables: Vec::new(),
        }
        .show(term)
    }
}

struct Naming<'a> {
    input: &'a [Attr],
    settings: &'a Settings,
    resolver: Option<&'a Resolver<'a>>,
    variables: Vec<String>,
}

impl Naming<'_> {
    fn list(&mut self, terms: &[Term]) -> String {
        terms.iter().map(|term| self.show(term)).collect::<Vec<_>>().join(", ")
    }

    fn type_of(&self, term: &Term) -> Option<DataType> {
        // Only small terms are asked about, so that naming a long chain stays linear.
        let resolver = self.resolver.filter(|_| term.depth < 24)?;
        Resolver::new(resolver.analyzer, &resolver.input).resolve(term).ok().map(|expr| expr.data_type.clone())
    }

    fn show(&mut self, term: &Term) -> String {
        const VARIABLE: &str = "namedlambdavariable()";
        deep(|| match &term.form {
            Form::Name(parts) if self.variables.contains(&parts[0]) => {
                [&[VARIABLE.into()], &parts[1..]].concat().join(".")
            }
            Form::Name(parts) => parts[super::columns::find(self.input, parts, self.settings)
                .ok()
                .flatten()
                .map_or(0, |(_, used)| used - 1)..]
                .join("."),
            Form::Star(parts, _) if self.input.iter().any(|attr| is_qualified_by(attr, parts, self.settings)) => self
                .input
                .iter()
                .filter(|attr| !attr.hidden && is_qualified_by(attr, parts, self.settings))
                .map(|attr| &*attr.name)
                .collect::<Vec<_>>()
                .join(", "),
            Form::Star(parts, _) => [parts, &["*".into()][..]].concat().join("."),
            Form::Bound(..) | Form::Resolved(_) | Form::Argument(_) => own_name(term).unwrap_or_default(),
            Form::Variable(_) => VARIABLE.into(),
            Form::Literal(value, data_type) => self.literal(value, data_type),
            Form::Call { name, distinct } => self.call(name, *distinct, &term.args),
            Form::Filtered => format!("{} FILTER (WHERE {})", self.show(&term.args[0]), self.show(&term.args[1])),
            Form::WithinGroup => {
                let descending = matches!(term.args[1].form, Form::Sorted(order) if order.descending);
                let call = format!("{}({})", term.args[0].called().unwrap_or_default(), self.list(&term.args[0].args));
                format!(
                    "{call} WITHIN GROUP (ORDER BY {}{})",
                    self.show(&term.args[1].args[0]),
                    if descending { " DESC" } else { "" }
                )
            }
            Form::IgnoringNulls => match term.args[0].called().as_deref() {
                Some(name @ ("first_value" | "last_value")) => {
                    self.call(name.trim_end_matches("_value"), false, &term.args[0].args)
                }
                Some("nth_value") => self.show(&term.args[0]) + " ignore nulls",
                _ => self.show(&term.args[0]),
            },
            Form::Cast { to, .. } if to.is_nested() => self.show(&term.args[0]),
            Form::Unnamed => self.show(&term.args[0]),
            Form::Outer => format!("outer({})", self.show(&term.args[0])),
            Form::Python(function) => format!("{}({})", function.name, self.list(&term.args)),
            Form::Lambda(names) => {
                self.variables.extend(names.iter().cloned());
                let body = self.show(&term.args[0]);
                self.variables.truncate(self.variables.len() - names.len());
                format!("lambdafunction({body}, {})", vec![VARIABLE; names.len()].join(", "))
            }
            Form::Alias(names, _) if names.len() == 1 => format!("{} AS {}", self.show(&term.args[0]), names[0]),
            Form::Alias(names, _) => format!("{} AS ({})", self.show(&term.args[0]), names.join(", ")),
            Form::Cast { to, lenient } => {
                format!("{}CAST({} AS {})", if *lenient { "TRY_" } else { "" }, self.show(&term.args[0]), to.sql())
            }
            Form::Sorted(Order { descending, nulls_first }) => {
                format!(
                    "{} {} NULLS {}",
                    self.show(&term.args[0]),
                    if *descending { "DESC" } else { "ASC" },
                    if *nulls_first { "FIRST" } else { "LAST" }
                )
            }
            Form::Over(partition_keys, frame) => self.window(&term.args, *partition_keys, frame.as_ref()),
            Form::Subquery(Usage::Scalar, _) => "scalarsubquery()".into(),
            Form::Subquery(Usage::Exists, _) => "exists()".into(),
            Form::Subquery(Usage::In, _) => format!("({} IN (listquery()))", self.show(&term.args[0])),
        })
    }

    fn literal(&self, value: &Value, data_type: &DataType) -> String {
        let shown = text::of(value, data_type, Style::Show, self.settings);
        match (value, data_type) {
            (Value::Bytes(bytes), _) => format!("X'{}'", hex::encode_upper(bytes)),
            (Value::Int(_), _) if data_type.is_datetime() => format!("{} '{shown}'", data_type.sql()),
            (Value::List(items), DataType::Array(element, _)) => format!(
                "ARRAY({})",
                items.iter().map(|item| self.literal(item, element)).collect::<Vec<_>>().join(", ")
            ),
            _ => shown,
        }
    }

    fn call(&mut self, written: &str, distinct: bool, terms: &[Term]) -> String {
        let name = written.to_lowercase();
        let entries = crate::functions::find(&name).map_or(&[][..], |(_, entries)| entries);
        let overload = entries.iter().find_map(|entry| {
            Some((entry, Signature::of(entry).ok().filter(|signature| signature.takes(terms.len()))?))
        });
        let mut template = SHOWN
            .iter()
            .find(|(names, _)| names.split(' ').any(|known| known == name))
            .map(|(_, shown)| *shown)
            .or(overload.as_ref().map(|(entry, _)| entry.shown))
            .unwrap_or("{name}({})");
        let defaults = overload.iter().flat_map(|(_, signature)| signature.defaults(terms.len()));
        let mut args: Vec<String> = terms.iter().chain(defaults).map(|term| self.show(term)).collect();
        match (name.as_str(), terms) {
            ("count", [only]) if !distinct && matches!(only.form, Form::Star(..)) => args = vec!["1".into()],
            ("in", [_, ..]) => return format!("({} IN ({}))", args[0], args[1..].join(", ")),
            ("when", _) => {
                let branch = |pair: &[String]| {
                    if let [test, value] = pair {
                        format!("WHEN {test} THEN {value}")
                    } else {
                        format!("ELSE {}", pair[0])
                    }
                };
                return format!("CASE {} END", args.chunks(2).map(branch).collect::<Vec<_>>().join(" "));
            }
            ("[]", [whole, key]) => {
                let by_name = matches!(key.form, Form::Literal(Value::Text(_), _))
                    && self.resolver.is_some()
                    && !matches!(self.type_of(whole), Some(DataType::Map(..)));
                template = if by_name { "{0}.{1}" } else { "{0}[{1}]" };
            }
            ("_typed", [cast]) if let Form::Cast { to, .. } = &cast.form => {
                let local = crate::functions::parse::local_time(&self.show(&cast.args[0]), || Some(0))
                    .map_or(0, |(local, _)| local);
                return format!("{} '{}'", to.sql(), text::timestamp(local));
            }
            ("+" | "-", [left, right]) => template = self.sum_template(name == "+", left, right).unwrap_or(template),
            ("<" | "<=" | ">" | ">=", [_, _]) => {
                // Spark compares an integer with a decimal constant by rounding the constant.
                for at in 0..2 {
                    if let Form::Literal(Value::Decimal(number), data_type) = &terms[at].form
                        && self.type_of(&terms[1 - at]).is_some_and(|other| other.is_integral())
                    {
                        let (unit, up) = (
                            crate::functions::decimal::power(data_type.scale()),
                            matches!(name.as_str(), ">=" | "<") == (at == 1),
                        );
                        args[at] = (number.div_euclid(unit) + i128::from(up && number % unit != 0)).to_string();
                    }
                }
            }
            ("nth_value", [_, _, flag]) if matches!(flag.form, Form::Literal(Value::Bool(true), _)) => {
                template = "nth_value({0}, {1}) ignore nulls"
            }
            ("from_json", [_, _, ..])
                if matches!(self.type_of(&Term::call(&name, terms.to_vec())), Some(DataType::Map(..))) =>
            {
                template = "entries"
            }
            ("try_make_timestamp", _) => args.truncate(6),
            ("lag" | "lead", _) => {
                args = args
                    .iter()
                    .cloned()
                    .chain(["", "1", "NULL"].iter().skip(terms.len()).map(|text| text.to_string()))
                    .take(3)
                    .collect()
            }
            ("mode", [_, flag]) => {
                template = if matches!(flag.form, Form::Literal(Value::Bool(true), _)) {
                    "mode() WITHIN GROUP (ORDER BY {0} DESC)"
                } else {
                    "mode({0})"
                }
            }
            ("aggregate" | "reduce", [_, _, _]) => {
                args.push("lambdafunction(namedlambdavariable(), namedlambdavariable())".into())
            }
            ("array_sort", [_, _]) => template = "{name}({})",
            _ => {}
        }
        let mut out = String::new();
        for (at, piece) in template.split(['{', '}']).enumerate() {
            match piece {
                _ if at % 2 == 0 => out += piece,
                "name"
                    if entries.is_empty()
                        && !super::SPECIAL_NAMES.split(' ').any(|known| known == name)
                        && name != "div" =>
                {
                    out += written
                }
                "name" => out += &name,
                "NAME" => out += &name.to_uppercase(),
                "" => out += &[if distinct { "DISTINCT " } else { "" }, &args.join(", ")].concat(),
                _ => out += piece.parse().ok().and_then(|at: usize| args.get(at)).map_or("", String::as_str),
            }
        }
        out
    }

    /// Spark turns sums of dates and times into calls, and names them so.
    fn sum_template(&self, adds: bool, left: &Term, right: &Term) -> Option<&'static str> {
        Some(match (self.type_of(left)?, self.type_of(right)?) {
            (DataType::Date, days) if days.is_integral() => {
                if adds {
                    "date_add({})"
                } else {
                    "date_sub({})"
                }
            }
            (days, DataType::Date) if days.is_integral() => "date_add({1}, {0})",
            (DataType::Date, DataType::DayTime(0, 0)) if adds => "date_add({0}, extractansiintervaldays({1}))",
            (DataType::Date, DataType::DayTime(0, 0)) => "date_add({0}, (- extractansiintervaldays({1})))",
            (time, length) if !time.is_interval() && length.is_interval() => "{0} {name} {1}",
            (length, time) if length.is_interval() && time.is_datetime() => "{1} + {0}",
            _ => return None,
        })
    }

    fn window(&mut self, terms: &[Term], partition_keys: usize, frame: Option<&Frame>) -> String {
        let (function, (partition, order)) = (&terms[0], terms[1..].split_at(partition_keys));
        let order: Vec<_> = order
            .iter()
            .map(|key| {
                if let Form::Sorted(_) = key.form {
                    key.clone()
                } else {
                    key.clone().wrapped(Form::Sorted(Order::ASCENDING))
                }
            })
            .collect();
        let is_cast = frame.is_some_and(|frame| !frame.rows)
            && order
                .first()
                .and_then(|key| self.type_of(&key.args[0]))
                .is_some_and(|key| key.is_numeric() && key != DataType::Int);
        let mut edge = |edge: &Edge, unbounded: &str| match edge {
            Edge::Preceding(offset) if is_cast => format!("(- {}) FOLLOWING", self.show(offset)),
            Edge::Unbounded => format!("UNBOUNDED {unbounded}"),
            Edge::Current => "CURRENT ROW".into(),
            Edge::Preceding(offset) => format!("{} PRECEDING", self.show(offset)),
            Edge::Following(offset) => format!("{} FOLLOWING", self.show(offset)),
        };
        let call = if let Form::IgnoringNulls = function.form { &function.args[0] } else { function };
        let frame = match (call.called().unwrap_or_default().as_str(), frame) {
            (_, Some(Frame { rows, edges })) => format!(
                "{} BETWEEN {} AND {}",
                if *rows { "ROWS" } else { "RANGE" },
                edge(&edges[0], "PRECEDING"),
                edge(&edges[1], "FOLLOWING")
            ),
            (name @ ("lag" | "lead"), _) => {
                let offset = format!(
                    "{}{}",
                    if name == "lag" { "-" } else { "" },
                    call.args.get(1).map_or("1".into(), |offset| self.show(offset))
                );
                format!(
                    "ROWS BETWEEN {0} FOLLOWING AND {0} FOLLOWING",
                    offset.trim_start_matches("--").replace("-0", "0")
                )
            }
            ("row_number" | "rank" | "dense_rank" | "percent_rank" | "ntile", _) => {
                "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW".into()
            }
            _ if order.is_empty() => "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING".into(),
            _ => "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW".into(),
        };
        let mut clause = |words: &str, keys: &[Term]| {
            if keys.is_empty() { String::new() } else { format!("{words} {} ", self.list(keys)) }
        };
        let keys = clause("PARTITION BY", partition) + &clause("ORDER BY", &order);
        format!("{} OVER ({keys}{frame})", self.show(function))
    }
}
