//! Describes, in Spark's words, the plan that really runs.

use std::fmt::Write;
use std::hash::{Hash, Hasher};

use hashbrown::HashMap;

use super::joins::strategy;
use crate::base::{DataType, Result, Settings, deep, lock};
use crate::functions::text::{self, Style};
use crate::plan::{Attr, AttrId, Expr, Has, Kind, Layout, Op, Order, Plan};

/// The kernels that are shown as operators, and as the filters that a source is given.
const OPERATORS: [(&str, &str, &str); 11] = [
    ("_equal", "=", "EqualTo"),
    ("_same", "<=>", "EqualNullSafe"),
    ("_less", "<", "LessThan"),
    ("_at_most", "<=", "LessThanOrEqual"),
    ("_greater", ">", "GreaterThan"),
    ("_at_least", ">=", "GreaterThanOrEqual"),
    ("_add", "+", ""),
    ("_subtract", "-", ""),
    ("_multiply", "*", ""),
    ("_divide", "/", ""),
    ("_remainder", "%", ""),
];

/// One line of the tree.
struct Line {
    name: String,
    details: Vec<(&'static str, String)>,
    below: Vec<Line>,
}

struct Describer<'a> {
    settings: &'a Settings,
    /// Numbers for the columns. With these, names are left out, so that only the computation shows.
    numbers: Option<std::cell::RefCell<HashMap<AttrId, usize>>>,
}

fn line(name: impl Into<String>, details: Vec<(&'static str, String)>, below: Vec<Line>) -> Line {
    Line { name: name.into(), details, below }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

impl Describer<'_> {
    fn attr(&self, attr: &Attr) -> String {
        let Some(numbers) = &self.numbers else { return format!("{}#{}", attr.name, attr.id) };
        let next = numbers.borrow().len();
        numbers.borrow_mut().entry(attr.id).or_insert(next).to_string()
    }

    fn exprs(&self, exprs: &[Expr]) -> String {
        listed(exprs.iter().map(|expr| self.expr(expr)))
    }

    fn expr(&self, expr: &Expr) -> String {
        if expr.size > 10_000 {
            return format!("<expression {:x}>", expr.fingerprint);
        }
        let args: Vec<_> = expr.args.iter().map(|arg| deep(|| self.expr(arg))).collect();
        let name = match &expr.kind {
            Kind::Column(attr) | Kind::Outer(attr) => return self.attr(attr),
            Kind::Literal { value, .. } => return text::of(value, &expr.data_type, Style::Cast, self.settings),
            Kind::Scalar(call) if let Some((_, sign, _)) = OPERATORS.iter().find(|known| known.0 == call.name) => {
                return format!("({})", args.join(&format!(" {sign} ")));
            }
            Kind::Scalar(call) if matches!(call.name, "_cast" | "_widen") => {
                return format!("cast({} as {})", args[0], expr.data_type);
            }
            Kind::And => return format!("({})", args.join(" AND ")),
            Kind::Or => return format!("({})", args.join(" OR ")),
            Kind::Variable(id) => return format!("lambda#{}", AttrId::MAX - id),
            Kind::Aggregate { call, distinct: true, .. } => {
                return format!("{}(distinct {})", call.name, args.join(", "));
            }
            Kind::Scalar(call) | Kind::Aggregate { call, .. } => call.name.trim_start_matches('_').into(),
            Kind::Python(function) if self.numbers.is_some() => function.id.to_string(),
            Kind::Python(function) => function.name.clone(),
            Kind::Draw(draw, seed, _) => return format!("{draw:?}({seed})").to_lowercase(),
            Kind::Ranking(ranking) => format!("{ranking:?}"),
            Kind::Window(window) => format!(
                "window[{} {:?}{}]",
                if window.rows { "rows" } else { "range" },
                window.edges.map(|edge| edge.map_or("unbounded".into(), |offset| offset.to_string())).join(".."),
                window.finish.as_ref().map(|finish| format!(" {}", self.expr(finish))).unwrap_or_default()
            ),
            Kind::Case => "case".into(),
            Kind::Coalesce => "coalesce".into(),
            Kind::Now => "now".into(),
            Kind::Let(_) => "let".into(),
            Kind::Each(_) => "transform".into(),
            Kind::Fold(_) => "aggregate".into(),
            _ => "array_sort".into(),
        };
        format!("{name}({})", args.join(", "))
    }

    fn keys(&self, exprs: &[Expr], orders: &[Order]) -> String {
        let key = |(expr, order): (&Expr, &Order)| {
            format!(
                "{} {} NULLS {}",
                self.expr(expr),
                if order.descending { "DESC" } else { "ASC" },
                if order.nulls_first { "FIRST" } else { "LAST" }
            )
        };
        listed(exprs.iter().zip(orders).map(key))
    }

    fn exchange(&self, keys: &[Expr], below: Line) -> Line {
        let buckets = self.settings.text("spark.sql.shuffle.partitions");
        let layout = if keys.is_empty() {
            "SinglePartition".into()
        } else {
            format!("hashpartitioning({}, {buckets})", self.exprs(keys).trim_matches(['[', ']']))
        };
        line("Exchange", vec![("", layout)], vec![below])
    }

    fn describe(&self, plan: &Plan) -> Result<Line> {
        let mut below = plan.inputs.iter().map(|input| deep(|| self.describe(input))).collect::<Result<Vec<_>>>()?;
        let plain = |text: String| vec![("", text)];
        let mut described = match &plan.op {
            Op::Scan(source, request) => {
                let mut details = plain(listed(plan.output.iter().map(|attr| self.attr(attr))));
                if self.numbers.is_some() {
                    details.push(("", format!("{} {:?}", source.identity(), request.columns)));
                } else if !source.roots().is_empty() || source.is_external() {
                    let pushed = |(_, filter): &(usize, Expr)| match (
                        OPERATORS.iter().find(|known| Some(known.0) == filter.called()),
                        &filter.args[..],
                    ) {
                        (Some((.., name)), [column, value])
                            if let (Some(attr), Some(_)) = (column.attr(), value.value()) =>
                        {
                            format!("{name}({},{})", attr.name, self.expr(value))
                        }
                        (None, [column, values @ ..])
                            if let (Some("_in"), Some(attr)) = (filter.called(), column.attr()) =>
                        {
                            format!("In({}, {})", attr.name, listed(values.iter().map(|value| self.expr(value))))
                        }
                        _ => self.expr(filter),
                    };
                    details.push(("Location", listed(source.roots().iter().map(|root| root.display().to_string()))));
                    details.push(("PushedFilters", listed(request.filters.iter().map(pushed))));
                    details.push(("ReadSchema", DataType::Struct(plan.fields()).to_string()));
                }
                below.extend(
                    source.origin().map(|origin| deep(|| self.describe(&super::optimized(origin)?))).transpose()?,
                );
                line(source.name(), details, below)
            }
            Op::Project => {
                let item = |(attr, expr): (&Attr, &Expr)| {
                    if expr.attr().is_some_and(|own| own.id == attr.id) {
                        self.attr(attr)
                    } else {
                        format!("{} AS {}", self.expr(expr), self.attr(attr))
                    }
                };
                line("Project", plain(listed(plan.output.iter().zip(&plan.exprs).map(item))), below)
            }
            Op::Filter => line("Filter", plain(self.expr(&Expr::all(plan.exprs.clone()))), below),
            Op::Aggregate { .. } | Op::Distinct => {
                let (keys, values) =
                    plan.exprs.split_at(if let Op::Aggregate { keys, .. } = plan.op { keys } else { plan.exprs.len() });
                let step = |phase: &str, below| {
                    line(
                        "HashAggregate",
                        vec![("", phase.into()), ("Keys", self.exprs(keys)), ("Functions", self.exprs(values))],
                        below,
                    )
                };
                step("final", vec![self.exchange(keys, step("partial", below))])
            }
            Op::Window => {
                let keys = if let Kind::Window(window) = &plan.exprs[0].kind {
                    &plan.exprs[0].args[1..=window.partition_keys]
                } else {
                    &[]
                };
                line(
                    "Window",
                    plain(self.exprs(&plan.exprs)),
                    vec![line("Sort", Vec::new(), vec![self.exchange(keys, below.remove(0))])],
                )
            }
            Op::Generate { outer } => {
                line("Generate", plain(format!("explode({}), outer={outer}", self.expr(&plan.exprs[0]))), below)
            }
            Op::Join(kind) => {
                let how = strategy(plan, *kind, self.settings);
                let keys = |side: usize| how.keys.iter().map(|(pair, _)| pair[side].clone()).collect::<Vec<_>>();
                let moved = |(side, input): (usize, Line)| match how.broadcast {
                    true if side == how.built => line("BroadcastExchange", Vec::new(), vec![input]),
                    true => input,
                    false => self.exchange(&keys(side), input),
                };
                let name = if !how.broadcast {
                    "ShuffledHashJoin"
                } else if how.keys.is_empty() {
                    "BroadcastNestedLoopJoin"
                } else {
                    "BroadcastHashJoin"
                };
                let mut details = plain(format!(
                    "{}, {}, {kind:?}, Build{}",
                    self.exprs(&keys(0)),
                    self.exprs(&keys(1)),
                    ["Left", "Right"][how.built]
                ));
                details.extend((!how.residual.is_empty()).then(|| ("Condition", self.exprs(&how.residual))));
                details.extend((!how.broadcast).then(|| ("Adaptive", "broadcast if the built side is small".into())));
                line(name, details, below.into_iter().enumerate().map(moved).collect())
            }
            Op::Recurse(_) => line("UnionLoop", Vec::new(), below),
            Op::Union => line("Union", Vec::new(), below),
            Op::Sort { orders, global } => {
                let keys = self.keys(&plan.exprs, orders);
                line(
                    "Sort",
                    plain(format!("{keys}, {global}")),
                    if *global {
                        vec![line("Exchange", plain(format!("rangepartitioning({keys})")), below)]
                    } else {
                        below
                    },
                )
            }
            Op::Limit { count, offset } => {
                let limit =
                    plain(format!("limit={}, offset={offset}", count.map_or("all".into(), |count| count.to_string())));
                match &plan.inputs[0].op {
                    Op::Sort { global: true, .. } => line(
                        "TakeOrdered",
                        [limit, below[0].details.clone()].concat(),
                        below.remove(0).below.remove(0).below,
                    ),
                    _ => line("CollectLimit", limit, below),
                }
            }
            Op::Sample { range, replace, seed } => {
                line("Sample", plain(format!("{}, {}, {replace}, {seed}", range[0], range[1])), below)
            }
            Op::Repartition { layout, count, orders } => {
                let count =
                    count.map_or(self.settings.text("spark.sql.shuffle.partitions").into(), |count| count.to_string());
                let layout = match layout {
                    Layout::RoundRobin => format!("RoundRobinPartitioning({count})"),
                    Layout::Range => format!("rangepartitioning({}, {count})", self.keys(&plan.exprs, orders)),
                    other => format!(
                        "{}partitioning({}, {count})",
                        format!("{other:?}").to_lowercase(),
                        self.exprs(&plan.exprs).trim_matches(['[', ']'])
                    ),
                };
                line("Exchange", plain(layout), below)
            }
            Op::Coalesce(count) => line("Coalesce", plain(count.to_string()), below),
            Op::Pick(picked) => line("PickPartitions", plain(format!("{picked:?}")), below),
            Op::MapPartitions(function) => line(
                "MapPartitions",
                plain(if self.numbers.is_some() {
                    function.id.to_string()
                } else {
                    format!("{} {}", function.name, function.note)
                }),
                below,
            ),
            Op::Broadcast | Op::Boundary => below.remove(0),
        };
        for expr in &plan.exprs {
            expr.visit(Has::PYTHON, &mut |part| {
                if let Kind::Python(function) = &part.kind {
                    described.details.push(("Python", format!("{}: {}", function.name, function.note)))
                }
            });
        }
        Ok(described)
    }
}

/// Writes the tree. With `notes`, the lines are numbered and their details go there.
fn draw(out: &mut String, line: &Line, indent: &str, mut notes: Option<&mut Vec<String>>) {
    let details = line
        .details
        .iter()
        .map(|(label, text)| if label.is_empty() { text.clone() } else { format!("{label}: {text}") });
    let (details, mut rest): (Vec<_>, _) = (details.collect(), String::new());
    for (at, child) in line.below.iter().enumerate() {
        let (branch, deeper) = if at + 1 == line.below.len() { ("+- ", "   ") } else { (":- ", ":  ") };
        rest += &[indent, branch].concat();
        // Past this, a deeper indent says nothing more, and the text would grow as the square.
        deep(|| {
            draw(
                &mut rest,
                child,
                &[indent, if indent.len() < 150 { deeper } else { "" }].concat(),
                notes.as_deref_mut(),
            )
        });
    }
    let _ = match notes {
        Some(notes) => {
            notes.push(format!("({}) {}\n{}\n", notes.len() + 1, line.name, details.join("\n")));
            write!(out, "{} ({})\n{rest}", line.name, notes.len())
        }
        None => write!(
            out,
            "{}{}{}\n{rest}",
            line.name,
            if line.name.ends_with("RDD") { "" } else { " " },
            details.join(", ")
        ),
    };
}

pub fn explain(plan: &Plan, mode: &str, settings: &Settings) -> Result<String> {
    let (decisions, plan) = (lock(&plan.decisions).join("\n"), &plan.without_hidden());
    let (describer, mut out, mut notes) = (Describer { settings, numbers: None }, String::new(), Vec::new());
    match mode.to_lowercase().as_str() {
        "simple" | "formatted" => {}
        "extended" => {
            // Each step is resolved as it is added, so the first two are one plan.
            for (stage, plan) in [("Parsed", plan), ("Analyzed", plan), ("Optimized", &super::optimized(plan)?)] {
                out += &format!("== {stage} Logical Plan ==\n");
                draw(&mut out, &describer.describe(plan)?, "", None);
                out += "\n";
            }
        }
        "cost" => {
            out += &format!(
                "== Optimized Logical Plan ==\nStatistics(rowCount={:.0}, estimated)\n\n",
                super::joins::estimate(plan).rows
            )
        }
        "codegen" => unsupported!("the explain mode codegen, because queries generate no code"),
        _ => fail!(
            IllegalArgument,
            "INVALID_PARAMETER_VALUE",
            "The explain mode must be simple, extended, cost or formatted, not '{mode}'."
        ),
    }
    out += "== Physical Plan ==\n";
    draw(
        &mut out,
        &describer.describe(&super::optimized(plan)?)?,
        "",
        mode.eq_ignore_ascii_case("formatted").then_some(&mut notes),
    );
    notes.extend((!decisions.is_empty()).then(|| format!("== Final Plan ==\n{decisions}\n")));
    Ok(notes.iter().fold(out, |out, note| out + "\n" + note))
}

/// Equal for plans that compute the same, whatever their columns are called.
pub fn fingerprint(plan: &Plan, settings: &Settings) -> Result<u64> {
    let (mut text, mut hasher) = (String::new(), std::hash::DefaultHasher::new());
    draw(
        &mut text,
        &Describer { settings, numbers: Some(Default::default()) }.describe(&super::optimized(plan)?)?,
        "",
        None,
    );
    (text, plan.types()).hash(&mut hasher);
    Ok(hasher.finish())
}
