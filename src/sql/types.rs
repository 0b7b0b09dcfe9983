//! The names of types.

use super::lexer::Class;
use super::parser::Parser;
use crate::base::{DAY_TIME_UNITS, DataType, Field, Result, YEAR_MONTH_UNITS};

impl Parser<'_> {
    pub fn data_type(&mut self) -> Result<DataType> {
        let name = self.take(Class::Word).ok_or_else(|| self.unexpected("a type"))?.to_lowercase();
        let sizes = |parser: &mut Self| {
            let size = |parser: &mut Self| {
                parser
                    .take(Class::Number)
                    .and_then(|digits| digits.parse().ok())
                    .ok_or_else(|| parser.unexpected("a size"))
            };
            if parser.is("(") { parser.bracketed_list(size) } else { Ok(Vec::<i64>::new()) }
        };
        match name.as_str() {
            "array" => self.angled(|parser| Ok(DataType::array(parser.data_type()?, true))),
            "map" => self.angled(|parser| {
                Ok(DataType::map(parser.data_type()?, parser.expect(",").and_then(|()| parser.data_type())?, true))
            }),
            "struct" if self.eat("<>") => Ok(DataType::record([])),
            "struct" => self.angled(|parser| {
                Ok(DataType::record(if parser.is(">") { Vec::new() } else { parser.list(Parser::field)? }))
            }),
            "decimal" | "dec" | "numeric" => sizes(self)
                .and_then(|sizes| DataType::decimal(*sizes.first().unwrap_or(&10), *sizes.get(1).unwrap_or(&0))),
            "char" | "character" | "varchar" => sizes(self).map(|_| DataType::String),
            "interval" => Ok(self.interval_units()?.unwrap_or(DataType::Calendar)),
            "timestamp" if self.eat("without time zone") => Ok(DataType::TimestampNtz),
            "string" if self.is("collate") => unsupported!("collations"),
            "variant" | "time" | "geometry" | "geography" => unsupported!("the type {name}"),
            _ => {
                DataType::named(&name).ok_or_else(|| error!(Parse, "UNSUPPORTED_DATATYPE", "There is no type {name}."))
            }
        }
    }

    /// `DAY`, or `DAY TO SECOND`.
    pub fn interval_units(&mut self) -> Result<Option<DataType>> {
        let units = [&YEAR_MONTH_UNITS[..], &DAY_TIME_UNITS[..]].concat();
        let Some(first) = self.eat_any(&units) else { return Ok(None) };
        let last = if self.eat("to") { self.eat_any(&units).unwrap_or_default() } else { first };
        DataType::named(&format!("interval {first} to {last}"))
            .map(Some)
            .ok_or_else(|| self.unexpected("a smaller unit of the same kind"))
    }

    pub fn field(&mut self) -> Result<Field> {
        let name = self.name()?;
        self.eat(":");
        let field = Field::new(&name, self.data_type()?, !self.eat("not null"));
        let comment =
            self.after("comment", |parser| parser.take(Class::String).ok_or_else(|| parser.unexpected("a string")))?;
        Ok(Field { metadata: comment.map(|text| serde_json::json!({"comment": text}).to_string().into()), ..field })
    }

    fn angled(&mut self, inner: impl FnOnce(&mut Self) -> Result<DataType>) -> Result<DataType> {
        self.expect("<")?;
        let data_type = self.nested(inner)?;
        // The lexer takes `>>` for a shift.
        if self.is(">>") || self.is(">>>") {
            self.tokens[self.at].text.pop();
        } else {
            self.expect(">")?;
        }
        Ok(data_type)
    }
}
