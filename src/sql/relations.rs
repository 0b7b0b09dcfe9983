//! What follows `FROM`.

use super::lexer::Class;
use super::parser::Parser;
use crate::base::{Result, check_depth};
use crate::plan::{Form, JoinKind, JoinOn, Query, Step, Term};

const JOINS: [&str; 14] = [
    "join",
    "inner join",
    "cross join",
    "left join",
    "left outer join",
    "right join",
    "right outer join",
    "full join",
    "full outer join",
    "outer join",
    "left semi join",
    "semi join",
    "left anti join",
    "anti join",
];

impl Parser<'_> {
    pub fn relations(&mut self) -> Result<Query> {
        self.eat("lateral");
        let mut query = self.relation()?;
        for depth in 0.. {
            check_depth(depth, "query")?;
            let natural = self.eat("natural");
            query = if let Some(words) = self.eat_any(&JOINS).or_else(|| self.eat(",").then_some("join")) {
                let (kind, lateral, right) =
                    (JoinKind::parse(words.trim_end_matches("join"))?, self.eat("lateral"), self.relation()?);
                let on = match self.after("using", |parser| parser.bracketed_list(Parser::name))? {
                    Some(names) => JoinOn::Using(names),
                    None if natural => JoinOn::Natural,
                    None => JoinOn::Condition(self.after("on", Parser::expression)?),
                };
                Query::new(Step::Join { kind, on, lateral }, vec![query, right])
            } else if self.eat("lateral view") {
                query.then(self.lateral_view()?)
            } else if let Some(word) = self.eat_any(&["pivot", "unpivot"]) {
                let step = if word == "pivot" { self.bracketed(Parser::pivot)? } else { self.unpivot()? };
                self.aliased(query.then(step))?
            } else {
                break;
            };
        }
        Ok(query)
    }

    pub fn table(&mut self) -> Result<Query> {
        let mut parts = if self.is("identifier (") { self.identifier()? } else { vec![self.name()?] };
        while self.eat(".") {
            parts.push(self.name()?);
        }
        Ok(Query::new(Step::Table(parts), Vec::new()))
    }

    pub fn relation(&mut self) -> Result<Query> {
        let mut query = if self.is("(") {
            self.bracketed(|parser| {
                if parser.starts_query(0) {
                    Ok(parser.query()?.then(Step::Alias(String::new())))
                } else {
                    parser.relations()
                }
            })?
        } else if self.eat("values") {
            let row =
                |term: Term| if term.called().as_deref() == Some("struct") { term.args.clone() } else { vec![term] };
            let mut rows = vec![row(self.expression()?)];
            while self.eat(",") {
                rows.push(row(self.expression()?));
            }
            Query::new(Step::Values(rows), Vec::new())
        } else if self.is_at(1, "(") && !self.is("identifier") {
            Query::new(Step::Function(self.name().and_then(|name| self.call(&name))?), Vec::new())
        } else {
            self.table()?
        };
        let table = if let Step::Table(parts) = &query.step { parts.last().cloned() } else { None };
        if self.eat("tablesample") {
            query = query.then(self.sample()?);
        }
        query = self.aliased(query)?;
        let name = if let Step::Alias(alias) = &query.step { Some(alias.clone()) } else { table };
        let hinted = name.is_some_and(|name| self.broadcasts.iter().any(|hinted| hinted.eq_ignore_ascii_case(&name)));
        Ok(if hinted { query.then(Step::Broadcast) } else { query })
    }

    fn aliased(&mut self, query: Query) -> Result<Query> {
        let Some(alias) = self.alias()? else { return Ok(query) };
        let columns = self.is("(").then(|| self.bracketed_list(Parser::name)).transpose()?;
        Ok(columns.into_iter().map(Step::Rename).fold(query, Query::then).then(Step::Alias(alias)))
    }

    fn sample(&mut self) -> Result<Step> {
        let number = |parser: &mut Self| {
            parser
                .take(Class::Number)
                .and_then(|digits| digits.parse::<f64>().ok())
                .ok_or_else(|| parser.unexpected("a number"))
        };
        self.expect("(")?;
        let bucket = self.eat("bucket");
        let amount = number(self)?;
        if self.eat("rows )") {
            return Ok(Step::Limit { count: Some(Term::integer(amount as i64)), offset: None });
        }
        let whole = if bucket {
            self.expect("out of").and_then(|()| number(self))?
        } else {
            self.expect("percent").map(|()| 100.0)?
        };
        self.expect(")")?;
        let seed =
            self.after("repeatable", |parser| parser.bracketed(number))?.map_or_else(rand::random, |seed| seed as i64);
        Ok(Step::Sample { range: [0.0, amount / whole], replace: false, seed })
    }

    fn lateral_view(&mut self) -> Result<Step> {
        let (outer, generator) = (self.eat("outer"), self.name().and_then(|name| self.call(&name))?);
        let table = if self.is("as") { String::new() } else { self.alias()?.unwrap_or_default() };
        let mut columns = Vec::from_iter(self.alias()?);
        while !columns.is_empty() && self.eat(",") {
            columns.push(self.name()?);
        }
        Ok(Step::LateralView { generator, outer, table, columns })
    }

    fn pivot(&mut self) -> Result<Step> {
        let values = self.list(Parser::item)?;
        self.expect("for")?;
        let column = self.value()?;
        self.expect("in")?;
        Ok(Step::Pivot { keys: None, column, labels: self.bracketed_list(Parser::item)?, values })
    }

    fn unpivot(&mut self) -> Result<Step> {
        let keeps_nulls = self.eat_any(&["include nulls", "exclude nulls"]) == Some("include nulls");
        self.bracketed(|parser| {
            if parser.is("(") {
                unsupported!("UNPIVOT into several value columns");
            }
            let (value, name) = (parser.name()?, parser.expect("for").and_then(|()| parser.name())?);
            parser.expect("in")?;
            let column = |parser: &mut Self| {
                let term = parser.value()?;
                let label = if parser.class(1) == Some(Class::String) && parser.eat("as") {
                    parser.take(Class::String)
                } else {
                    parser.alias()?
                };
                Ok(label.into_iter().fold(term, |term, label| term.wrapped(Form::Alias(vec![label], None))))
            };
            Ok(Step::Unpivot {
                ids: None,
                values: Some(parser.bracketed_list(column)?),
                names: [name, value],
                keeps_nulls,
            })
        })
    }
}
