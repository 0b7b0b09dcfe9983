//! `SELECT`, with the clauses and set operations around it.

use super::lexer::Class;
use super::parser::{Parameters, Parser};
use crate::base::{Result, check_depth};
use crate::plan::{Form, Grouping, Layout, Query, SetOp, Step, Term};

/// Spark's limit.
const MAX_GROUPING_SETS: usize = 4096;

impl Parser<'_> {
    /// Whether a query starts `ahead` tokens on, and is not just the first operand of an expression.
    pub fn starts_query(&self, ahead: usize) -> bool {
        if !self.is_at(ahead, "(") {
            return ["select", "with", "from"].iter().any(|word| self.is_at(ahead, word))
                || self.is_at(ahead, "table") && self.is_name(ahead + 1)
                || self.is_at(ahead, "values")
                    && (self.is_at(ahead + 1, "(")
                        || matches!(self.class(ahead + 1), Some(Class::Number | Class::String)));
        }
        let inner = (ahead..).find(|at| !self.is_at(*at, "(")).unwrap_or(ahead);
        let mut depth = 0;
        let closes = |at: &usize| {
            depth += i32::from(self.is_at(*at, "(")) - i32::from(self.is_at(*at, ")"));
            depth == 0
        };
        let goes_on = |end: usize| {
            ["union", "except", "minus", "intersect", "order", "limit"].iter().any(|word| self.is_at(end + 1, word))
        };
        self.starts_query(inner) && (ahead..self.tokens.len() - self.at).find(closes).is_some_and(goes_on)
    }

    pub fn query(&mut self) -> Result<Query> {
        if !self.eat("with") {
            return self.combination(&["union", "except", "minus"]).and_then(|body| self.organize(body));
        }
        let recursive = self.is_name(1) && !self.is_at(1, "as") && self.eat("recursive");
        let definition = |parser: &mut Self| {
            let name = parser.name()?;
            let columns =
                (parser.is("(") && !parser.starts_query(1)).then(|| parser.bracketed_list(Parser::name)).transpose()?;
            parser.eat("as");
            let body = parser.bracketed(Parser::query)?;
            Ok((
                name.clone(),
                if recursive {
                    body.then(Step::Recursive(name, columns))
                } else {
                    columns.into_iter().map(Step::Rename).fold(body, Query::then)
                },
            ))
        };
        let (names, mut inputs): (_, Vec<_>) = self.list(definition)?.into_iter().unzip();
        inputs.push(self.nested(Parser::query)?);
        Ok(Query::new(Step::With(names), inputs))
    }

    /// `INTERSECT` binds more tightly than the others.
    fn combination(&mut self, operators: &[&'static str]) -> Result<Query> {
        let operand =
            |parser: &mut Self| if operators.len() > 1 { parser.combination(&["intersect"]) } else { parser.operand() };
        let (mut left, mut depth) = (operand(self)?, 0);
        while let Some(word) = self.eat_any(operators) {
            let op = if word == "union" {
                SetOp::Union
            } else if word == "intersect" {
                SetOp::Intersect
            } else {
                SetOp::Except
            };
            let all = self.eat_any(&["all", "distinct"]) == Some("all");
            (left, depth) = (Query::new(Step::Combine { op, all }, vec![left, operand(self)?]), depth + 1);
            check_depth(depth, "query")?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Query> {
        match self.eat_any(&["table", "from"]) {
            Some("table") => self.table(),
            Some(_) => {
                self.relations().and_then(|input| if self.is("select") { self.select(Some(input)) } else { Ok(input) })
            }
            None if self.is("(") => self.bracketed(Parser::query),
            None if self.is("values") => self.relation(),
            None => self.select(None),
        }
    }

    fn organize(&mut self, mut query: Query) -> Result<Query> {
        let sort = |keys, global| Step::Sort { keys, global, sql: true };
        query = self
            .after("order by", |parser| parser.list(Parser::sort_key))?
            .map(|keys| sort(keys, true))
            .into_iter()
            .fold(query, Query::then);
        if let Some(words) = self.eat_any(&["cluster by", "distribute by"]) {
            let keys = self.list(Parser::expression)?;
            query = query.then(Step::Repartition(Layout::Hash, None, keys.clone()));
            query = if words == "cluster by" { query.then(sort(keys, false)) } else { query };
        }
        query = self
            .after("sort by", |parser| parser.list(Parser::sort_key))?
            .map(|keys| sort(keys, false))
            .into_iter()
            .fold(query, Query::then);
        self.after("window", |parser| parser.list(Parser::window_definition))?;
        let count = if self.eat("limit all") { None } else { self.after("limit", Parser::expression)? };
        let offset = self.after("offset", Parser::expression)?;
        Ok(if count.is_some() || offset.is_some() { query.then(Step::Limit { count, offset }) } else { query })
    }

    fn select(&mut self, given: Option<Query>) -> Result<Query> {
        self.expect("select")?;
        let enclosing = std::mem::take(&mut self.broadcasts);
        let hinted = self.hints()?;
        let distinct = !self.is_at(1, ",") && self.eat_any(&["distinct", "all"]) == Some("distinct");
        let items = self.list(Parser::item)?;
        let input = given.or(self.after("from", Parser::relations)?).unwrap_or_else(Query::one_row);
        self.broadcasts = enclosing;
        let input = self.after("where", Parser::expression)?.map(Step::Filter).into_iter().fold(input, Query::then);
        let (grouping, having) = (self.after("group by", Parser::grouping)?, self.after("having", Parser::expression)?);
        self.after("window", |parser| parser.list(Parser::window_definition))?;
        let qualify = self.after("qualify", Parser::expression)?;
        let query = input.then(Step::Select { items, grouping, having, qualify, sql: true });
        Ok(distinct.then_some(Step::Distinct(None)).into_iter().chain(hinted).fold(query, Query::then))
    }

    /// Notes the relations to broadcast, and gives the steps that other hints add. The rest only tune.
    fn hints(&mut self) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        while let Some(text) = self.take(Class::Hint) {
            let hints = Parser::whole(&text, Parameters::default(), |parser| {
                std::iter::from_fn(|| (parser.eat(","), parser.is_name(0)).1.then(|| parser.expression()))
                    .collect::<Result<Vec<_>>>()
            })?;
            for hint in hints {
                let count = hint
                    .args
                    .first()
                    .and_then(|first| if let Form::Literal(value, _) = &first.form { value.int() } else { None });
                let (keys, count) =
                    (hint.args[usize::from(count.is_some())..].to_vec(), count.map(|count| count.max(1) as usize));
                match hint.called().unwrap_or_default().as_str() {
                    "broadcast" | "broadcastjoin" | "mapjoin" => {
                        self.broadcasts.extend(keys.iter().filter_map(|key| {
                            if let Form::Name(parts) = &key.form { parts.last().cloned() } else { None }
                        }));
                    }
                    "coalesce" => steps.extend(count.map(Step::Coalesce)),
                    "repartition" => steps.push(Step::Repartition(
                        if keys.is_empty() { Layout::RoundRobin } else { Layout::Hash },
                        count,
                        keys,
                    )),
                    "repartition_by_range" => steps.push(Step::Repartition(Layout::Range, count, keys)),
                    _ => {}
                }
            }
        }
        Ok(steps)
    }

    fn grouping(&mut self) -> Result<Grouping> {
        if self.eat("all") {
            return Ok(Grouping { all: true, ..Grouping::default() });
        }
        let (mut keys, mut plain) = (Vec::new(), true);
        let factors = self.list(|parser| {
            plain &= !["rollup (", "cube (", "grouping sets"].iter().any(|words| parser.is(words));
            parser.sets(&mut keys, false)
        })?;
        let singles = || (0..keys.len()).map(|at| vec![at]).collect();
        let sets = match self.eat_any(&["with rollup", "with cube"]) {
            Some(words) => Some(expand(words == "with cube", singles())?),
            None if self.is("grouping sets") => Some(self.sets(&mut keys, true)?),
            None if plain => None,
            None => Some(factors.into_iter().try_fold(vec![Vec::new()], product)?),
        };
        Ok(Grouping { keys, sets, all: false })
    }

    /// The sets that one element of a `GROUP BY` stands for. Its expressions are added to `keys`.
    fn sets(&mut self, keys: &mut Vec<Term>, inner: bool) -> Result<Vec<Vec<usize>>> {
        let word = if self.is_at(1, "(") || self.is("grouping sets") {
            self.eat_any(&["rollup", "cube", "grouping sets"])
        } else {
            None
        };
        if let Some(word) = word {
            let parts = self.bracketed_list(|parser| parser.sets(keys, true))?.concat();
            return if word == "grouping sets" { Ok(parts) } else { expand(word == "cube", parts) };
        }
        let before = keys.len();
        let listed = self.is("(") && (inner || self.is_at(1, ")"));
        keys.extend(if listed { self.bracketed_list(Parser::expression)? } else { vec![self.expression()?] });
        Ok(vec![(before..keys.len()).collect()])
    }
}

fn product(left: Vec<Vec<usize>>, right: Vec<Vec<usize>>) -> Result<Vec<Vec<usize>>> {
    if left.len() * right.len() > MAX_GROUPING_SETS {
        fail!(Analysis, "GROUPING_SIZE_LIMIT_EXCEEDED", "A query may have at most {MAX_GROUPING_SETS} grouping sets.");
    }
    Ok(left.iter().flat_map(|left| right.iter().map(move |right| [&left[..], right].concat())).collect())
}

/// The sets of a cube, or else of a rollup.
fn expand(cube: bool, parts: Vec<Vec<usize>>) -> Result<Vec<Vec<usize>>> {
    match cube {
        true => parts.into_iter().map(|part| vec![part, Vec::new()]).try_fold(vec![Vec::new()], product),
        false => Ok((0..=parts.len()).rev().map(|count| parts[..count].concat()).collect()),
    }
}
