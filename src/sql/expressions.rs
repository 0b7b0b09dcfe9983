//! Expressions, by precedence climbing.

use super::lexer::Class;
use super::parser::Parser;
use crate::base::{DataType, Result, check_depth};
use crate::plan::{Edge, Form, Frame, Order, Term, Usage};

/// The binary operators below the predicates, the loosest first.
const LEVELS: [&[&str]; 7] = [
    &["=", "==", "<=>", "<>", "!=", "<=", ">=", "<", ">"],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>", ">>>"],
    &["+", "-", "||"],
    &["*", "/", "%", "div"],
];
const TIME_UNITS: [&str; 11] =
    ["year", "quarter", "month", "week", "day", "dayofyear", "hour", "minute", "second", "millisecond", "microsecond"];

fn not(term: Term) -> Term {
    Term::call("not", vec![term])
}

fn binary(operator: &str, left: Term, right: Term) -> Result<Term> {
    check_depth(left.depth, "expression")?;
    let args = vec![left, right];
    Ok(match operator {
        "<>" | "!=" => not(Term::call("=", args)),
        "==" => Term::call("=", args),
        "||" => Term::call("concat", args),
        _ => Term::call(operator, args),
    })
}

impl Parser<'_> {
    /// An expression with its alias, if it has one.
    pub fn item(&mut self) -> Result<Term> {
        let mut term = self.expression()?;
        if matches!(term.form, Form::Cast { .. }) && matches!(term.args[0].form, Form::Cast { .. }) {
            term = term.wrapped(Form::Unnamed);
        }
        let names = if self.is("as (") && self.eat("as") {
            Some(self.bracketed_list(Parser::name)?)
        } else {
            self.alias()?.map(|name| vec![name])
        };
        Ok(names.into_iter().fold(term, |term, names| term.wrapped(Form::Alias(names, None))))
    }

    pub fn sort_key(&mut self) -> Result<Term> {
        let term = self.expression()?;
        let descending = self.eat_any(&["asc", "desc"]) == Some("desc");
        let nulls_first =
            self.eat_any(&["nulls first", "nulls last"]).map_or(!descending, |words| words == "nulls first");
        Ok(term.wrapped(Form::Sorted(Order { descending, nulls_first })))
    }

    pub fn expression(&mut self) -> Result<Term> {
        self.chain(&["or"], &|parser| parser.chain(&["and"], &Parser::negation))
    }

    fn chain(&mut self, operators: &[&'static str], operand: &dyn Fn(&mut Self) -> Result<Term>) -> Result<Term> {
        let mut left = operand(self)?;
        while let Some(operator) = self.eat_any(operators) {
            left = binary(operator, left, operand(self)?)?;
        }
        Ok(left)
    }

    fn negation(&mut self) -> Result<Term> {
        if self.eat_any(&["not", "!"]).is_some() { self.nested(Parser::negation).map(not) } else { self.predicate() }
    }

    pub fn value(&mut self) -> Result<Term> {
        self.level(0)
    }

    fn level(&mut self, level: usize) -> Result<Term> {
        match LEVELS.get(level) {
            Some(operators) => self.chain(operators, &|parser| parser.level(level + 1)),
            None => self.signed(),
        }
    }

    fn predicate(&mut self) -> Result<Term> {
        let left = self.value()?;
        if self.eat("is") {
            let negated = self.eat("not");
            let same = |right| Term::call("<=>", vec![left.clone(), right]);
            let (test, negated) = match self.eat_any(&["null", "unknown", "true", "false", "distinct from"]) {
                Some("null" | "unknown") => {
                    (Term::call(if negated { "isnotnull" } else { "isnull" }, vec![left]), false)
                }
                Some("distinct from") => (same(self.value()?), !negated),
                Some(word) => (same(Term::literal(word == "true", DataType::Boolean)), negated),
                None => return Err(self.unexpected("NULL, TRUE, FALSE or DISTINCT FROM")),
            };
            return Ok(if negated { not(test) } else { test });
        }
        let negated = self.eat("not");
        let test = match self.eat_any(&["between", "in", "like", "ilike", "rlike", "regexp"]) {
            None if negated => return Err(self.unexpected("BETWEEN, IN or LIKE")),
            None => return Ok(left),
            Some("between") => {
                Term::call("between", vec![left, self.value()?, self.expect("and").and_then(|()| self.value())?])
            }
            Some("in") if self.starts_query(1) => {
                left.wrapped(Form::Subquery(Usage::In, self.bracketed(Parser::query)?))
            }
            Some("in") => {
                Term::call("in", [vec![left], self.bracketed(|parser| parser.list(Parser::expression))?].concat())
            }
            Some(name)
                if self.is_at(1, "(")
                    && let Some(quantifier) = self.eat_any(&["any", "some", "all"]) =>
            {
                let test = |pattern| Term::call(name, vec![left.clone(), pattern]);
                let tests = self
                    .bracketed(|parser| parser.list(Parser::expression))?
                    .into_iter()
                    .map(test)
                    .map(|test| if negated { not(test) } else { test });
                return Ok(Term::call(if quantifier == "all" { "and" } else { "or" }, tests.collect()));
            }
            Some(name) => Term::call(
                name.replace("regexp", "rlike").as_str(),
                [left, self.value()?].into_iter().chain(self.after("escape", Parser::signed)?).collect(),
            ),
        };
        Ok(if negated { not(test) } else { test })
    }

    fn signed(&mut self) -> Result<Term> {
        let mut term = match self.literal()? {
            Some(literal) => literal,
            None if let Some(sign) = self.eat_any(&["-", "+", "~"]) => {
                return Ok(Term::call(
                    &sign.replace('-', "u-").replace('+', "positive"),
                    vec![self.nested(Parser::signed)?],
                ));
            }
            None => self.primary()?,
        };
        loop {
            check_depth(term.depth, "expression")?;
            term = match self.eat_any(&["[", ".", "::"]) {
                Some("[") => Term::call(
                    "[]",
                    vec![term, self.nested(Parser::expression).and_then(|key| self.expect("]").map(|()| key))?],
                ),
                Some(".") => Term::call("[]", vec![term, Term::text(&self.name()?)]),
                Some(_) => term.wrapped(Form::Cast { to: self.data_type()?, lenient: false }),
                None if self.is("collate") => unsupported!("collations"),
                None => return Ok(term),
            };
        }
    }

    fn primary(&mut self) -> Result<Term> {
        if let Some(names) = self.lambda_parameters() {
            return Ok(self.nested(Parser::expression)?.wrapped(Form::Lambda(names)));
        }
        if let Some(mark) = self.eat_any(&["?", ":", "$"]) {
            return self.parameter(mark);
        }
        if self.eat("case") {
            return self.nested(Parser::case);
        }
        if self.is("exists (") && self.starts_query(2) && self.eat("exists") {
            return Ok(Term::leaf(Form::Subquery(Usage::Exists, self.bracketed(Parser::query)?)));
        }
        if self.is("(") && self.starts_query(1) {
            return Ok(Term::leaf(Form::Subquery(Usage::Scalar, self.bracketed(Parser::query)?)));
        }
        if self.is("(") {
            let mut items = self.bracketed(|parser| parser.list(Parser::item))?;
            return Ok(if items.len() == 1 { items.remove(0) } else { Term::call("struct", items) });
        }
        if self.is("identifier (") {
            return Ok(Term::leaf(Form::Name(self.identifier()?)));
        }
        if self.is("from") || !self.is_name(0) && !self.is("*") {
            return Err(self.unexpected("an expression"));
        }
        let (bare, mut parts) = (self.class(0) == Some(Class::Word), Vec::new());
        while !self.eat("*") {
            parts.push(self.name()?);
            if self.is("(") {
                return self.call(&parts.join("."));
            }
            if !self.eat(".") {
                let is_function = bare
                    && ["current_date", "current_timestamp", "current_user", "session_user"]
                        .contains(&parts.join(".").to_lowercase().as_str());
                return Ok(if is_function { Term::call(&parts[0], Vec::new()) } else { Term::leaf(Form::Name(parts)) });
            }
        }
        let excepted = if self.is("except (") && !self.starts_query(2) {
            let name = |parser: &mut Self| {
                if parser.is_at(1, ".") { unsupported!("* EXCEPT of a struct's field") } else { parser.name() }
            };
            self.after("except", |parser| parser.bracketed_list(name))?
        } else {
            None
        };
        Ok(Term::leaf(Form::Star(parts, excepted.unwrap_or_default())))
    }

    /// `IDENTIFIER('a.b')`.
    pub fn identifier(&mut self) -> Result<Vec<String>> {
        self.expect("identifier")?;
        if let Form::Literal(value, _) = &self.bracketed(Parser::expression)?.form
            && let Form::Name(parts) = &super::column(value.text().unwrap_or("*"))?.form
        {
            return Ok(parts.clone());
        }
        unsupported!("IDENTIFIER of anything but a string or a parameter that holds a name")
    }

    fn lambda_parameters(&mut self) -> Option<Vec<String>> {
        let count = 1 + (0..).take_while(|pair| self.is_name(1 + 2 * pair) && self.is_at(2 + 2 * pair, ",")).count();
        let names = match self.is("(") {
            true if self.is_at(2 * count, ") ->") => self.bracketed_list(Parser::name).ok()?,
            false if self.is_at(1, "->") => vec![self.name().ok()?],
            _ => return None,
        };
        self.eat("->").then_some(names)
    }

    fn parameter(&mut self, mark: &str) -> Result<Term> {
        let (name, value) = match mark {
            "$" => {
                let position = self.take(Class::Number).and_then(|digits| digits.parse().ok());
                return position.map(|at| Term::leaf(Form::Argument(at))).ok_or_else(|| self.unexpected("a number"));
            }
            "?" => {
                let position = self.tokens[..self.at - 1]
                    .iter()
                    .filter(|token| token.class == Class::Symbol && token.text == "?")
                    .count();
                (format!("number {}", position + 1), self.parameters.positional.get(position))
            }
            _ => self.name().map(|name| (name.clone(), self.parameters.named.get(&name)))?,
        };
        value.cloned().ok_or_else(|| {
            error!(Analysis, "UNBOUND_SQL_PARAMETER", "The parameter {name} has no value. Pass it in args.")
        })
    }

    fn case(&mut self) -> Result<Term> {
        let (subject, mut args) = ((!self.is("when")).then(|| self.expression()).transpose()?, Vec::new());
        while let Some(test) = self.after("when", Parser::expression)? {
            args.push(subject.iter().fold(test, |test, subject| Term::call("=", vec![subject.clone(), test])));
            self.expect("then")?;
            args.push(self.expression()?);
        }
        args.extend(self.after("else", Parser::expression)?);
        self.expect(if args.len() < 2 { "when" } else { "end" })?;
        Ok(Term::call("when", args))
    }

    pub fn call(&mut self, name: &str) -> Result<Term> {
        let mut term = self.bracketed(|parser| parser.arguments(name))?;
        if let Some(keys) = self.after("within group", |parser| {
            parser.bracketed(|parser| parser.expect("order by").and_then(|()| parser.list(Parser::sort_key)))
        })? {
            term = Term::new(Form::WithinGroup, [vec![term], keys].concat());
        }
        if self.is("filter ( where") && self.eat("filter") {
            term = Term::new(
                Form::Filtered,
                vec![term, self.bracketed(|parser| parser.expect("where").and_then(|()| parser.expression()))?],
            );
        }
        term = self.null_treatment(term);
        if self.eat("over") { self.window(term) } else { Ok(term) }
    }

    fn null_treatment(&mut self, call: Term) -> Term {
        if self.eat_any(&["ignore nulls", "respect nulls"]) == Some("ignore nulls") {
            call.wrapped(Form::IgnoringNulls)
        } else {
            call
        }
    }

    /// What stands between a call's brackets, some of which have words for commas.
    fn arguments(&mut self, written: &str) -> Result<Term> {
        let (name, start) = (written.to_lowercase(), self.at);
        let mut args = Vec::new();
        match name.as_str() {
            "cast" | "try_cast" => {
                let term = self.expression()?;
                self.expect("as")?;
                return Ok(term.wrapped(Form::Cast { to: self.data_type()?, lenient: name == "try_cast" }));
            }
            "extract" if self.is_at(1, "from") => {
                args.push(Term::text(&self.take(Class::String).map_or_else(|| self.name(), Ok)?));
                self.expect("from")?;
            }
            "timestampadd" | "timestampdiff" | "timediff" | "dateadd" | "date_add" | "datediff" | "date_diff"
                if self.is_at(1, ",") && self.eat_any(&TIME_UNITS).is_some() =>
            {
                self.expect(",")?;
                let args = self.list(Parser::expression)?;
                let unit = &self.tokens[start].text;
                let first = if args.len() == 2 { Term::text(unit) } else { Term::name(unit) };
                return Ok(Term::call(&name.replace("timediff", "timestampdiff"), [vec![first], args].concat()));
            }
            "trim" => {
                let side = if self.is_at(1, ")") || self.is_at(1, ",") {
                    None
                } else {
                    self.eat_any(&["both", "leading", "trailing"])
                };
                args.extend((!self.is("from")).then(|| self.expression()).transpose()?);
                args.extend(self.eat_any(&["from", ","]).map(|_| self.expression()).transpose()?);
                return Ok(Term::call(
                    if side == Some("leading") {
                        "ltrim"
                    } else if side == Some("trailing") {
                        "rtrim"
                    } else {
                        "trim"
                    },
                    args,
                ));
            }
            "position" => {
                args.push(self.value()?);
                if self.eat("in") {
                    return Ok(Term::call("locate", vec![args.remove(0), self.value()?]));
                }
                self.expect(",")?;
            }
            _ => {}
        }
        let distinct =
            !self.is_at(1, ")") && !self.is_at(1, ",") && self.eat_any(&["distinct", "all"]) == Some("distinct");
        let separators: &[&str] = if matches!(name.as_str(), "substring" | "substr" | "overlay") {
            &[",", "placing", "from", "for"]
        } else {
            &[","]
        };
        let mut more = !self.is(")");
        while more {
            if self.is_at(1, "=>") {
                unsupported!("named arguments in SQL, as given to {written}");
            }
            args.push(if name == "struct" { self.item()? } else { self.expression()? });
            more = self.eat_any(separators).is_some();
        }
        Ok(self.null_treatment(Term::new(Form::Call { name: written.into(), distinct }, args)))
    }

    fn window(&mut self, function: Term) -> Result<Term> {
        if self.is_at(2, ")") && self.is_name(1) || !self.is("(") {
            let name = if self.is("(") { self.bracketed(Parser::name)? } else { self.name()? };
            // The definition comes later in the query, so look ahead for it.
            let defines = |ahead: &usize| {
                (self.is_at(*ahead, "window") || self.is_at(*ahead, ","))
                    && self.is_at(ahead + 2, "as")
                    && self.tokens[self.at + ahead + 1].text.eq_ignore_ascii_case(&name)
            };
            let ahead = (0..self.tokens.len() - self.at)
                .filter(defines)
                .find(|ahead| (0..=*ahead).any(|before| self.is_at(before, "window")));
            let resume = self.at;
            self.at += ahead
                .ok_or_else(|| error!(Analysis, "MISSING_WINDOW_SPECIFICATION", "No WINDOW clause defines {name}."))?
                + 3;
            let term = self.nested(|parser| parser.window(function));
            self.at = resume;
            return term;
        }
        self.bracketed(|parser| {
            let partition = parser
                .eat_any(&["partition by", "distribute by", "cluster by"])
                .map(|_| parser.list(Parser::expression))
                .transpose()?
                .unwrap_or_default();
            let order = parser
                .eat_any(&["order by", "sort by"])
                .map(|_| parser.list(Parser::sort_key))
                .transpose()?
                .unwrap_or_default();
            let frame = parser
                .eat_any(&["rows", "range"])
                .map(|unit| parser.edges().map(|edges| Frame { rows: unit == "rows", edges }))
                .transpose()?;
            Ok(Term::new(Form::Over(partition.len(), frame), [vec![function], partition, order].concat()))
        })
    }

    /// Passes over a `WINDOW` clause, whose definitions were read where they were used.
    pub fn window_definition(&mut self) -> Result<Term> {
        self.name()?;
        self.expect("as")?;
        if self.is("(") { self.window(Term::star()) } else { self.name().map(|name| Term::name(&name)) }
    }

    fn edges(&mut self) -> Result<[Edge; 2]> {
        let edge = |parser: &mut Self, unbounded: &str| match parser.eat("current row") {
            true => Ok(Edge::Current),
            false if parser.is("unbounded") => parser.expect(unbounded).map(|()| Edge::Unbounded),
            false => parser.value().and_then(|offset| {
                if parser.eat("preceding") {
                    Ok(Edge::Preceding(offset))
                } else {
                    parser.expect("following").map(|()| Edge::Following(offset))
                }
            }),
        };
        let (between, start) = (self.eat("between"), edge(self, "unbounded preceding")?);
        Ok([
            start,
            if between { self.expect("and").and_then(|()| edge(self, "unbounded following"))? } else { Edge::Current },
        ])
    }
}
