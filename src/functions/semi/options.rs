//! The options of readers and writers.

use std::collections::HashMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::base::calendar::{DAY, Zone};
use crate::base::{DataType, Result, Settings, Value};
use crate::functions::datetime::patterns::Pattern;
use crate::functions::{parse, text};

/// Options that change Spark's answer, and that we have only at their default, if one is given here.
const LACKING: &[(&str, &str)] = &[
    ("modifiedBefore", ""),
    ("modifiedAfter", ""),
    ("locale", "en-US"),
    ("ignoreCorruptFiles", "false"),
    ("ignoreMissingFiles", "false"),
    ("unescapedQuoteHandling", "STOP_AT_DELIMITER"),
    ("charToEscapeQuoteEscaping", "\\"),
    ("allowBackslashEscapingAnyCharacter", "false"),
    ("singleVariantColumn", ""),
    ("useUnsafeRow", "false"),
    ("datetimeRebaseMode", "CORRECTED"),
    ("int96RebaseMode", "CORRECTED"),
    ("sortKeys", "false"),
];

/// Names ignore case. As in Spark, an option that a format does not have means nothing to it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options(HashMap<String, String>);

impl Options {
    pub fn new(given: impl IntoIterator<Item = (String, String)>) -> Result<Options> {
        let options = Options(given.into_iter().map(|(name, value)| (name.to_lowercase(), value)).collect());
        for (name, default) in LACKING {
            if let Some(value) = options.get(name).filter(|value| !value.eq_ignore_ascii_case(default)) {
                unsupported!("the option {name}={value}");
            }
        }
        Ok(options)
    }

    /// From a `map<string,string>`, or null.
    pub fn of_map(map: &Value) -> Result<Options> {
        Options::new(
            map.items()
                .iter()
                .filter_map(|pair| Some((pair.items()[0].text()?.into(), pair.items()[1].text()?.into()))),
        )
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&name.to_lowercase()).map(String::as_str)
    }

    pub fn text(&self, name: &str, default: &str) -> String {
        self.get(name).unwrap_or(default).into()
    }

    pub fn parsed<T: std::str::FromStr>(&self, name: &str, default: T) -> Result<T> {
        self.get(name).map_or(Ok(default), |value| {
            value
                .trim()
                .to_lowercase()
                .parse()
                .map_err(|_| error!(IllegalArgument, "INVALID_OPTION_VALUE", "The option {name} can't be '{value}'."))
        })
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        self.parsed(name, false)
    }

    pub fn mode(&self) -> Result<Option<Mode>> {
        let named = |name: &str| match name.to_uppercase().as_str() {
            "PERMISSIVE" => Ok(Mode::Permissive),
            "DROPMALFORMED" => Ok(Mode::Drop),
            "FAILFAST" => Ok(Mode::Fail),
            _ => fail!(
                IllegalArgument,
                "INVALID_OPTION_VALUE",
                "The option mode must be PERMISSIVE, DROPMALFORMED or FAILFAST, not '{name}'."
            ),
        };
        self.get("mode").map(named).transpose()
    }

    pub fn corrupt_column(&self, settings: &Settings) -> String {
        self.text("columnNameOfCorruptRecord", settings.text("spark.sql.columnNameOfCorruptRecord"))
    }
}

/// What to do with a record that does not fit the schema.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Permissive,
    Drop,
    Fail,
}

/// How dates and timestamps are written and read.
pub struct Times {
    pub zone: Zone,
    date: Option<Rc<Pattern>>,
    timestamp: Option<Rc<Pattern>>,
    local: Option<Rc<Pattern>>,
    /// Without and with the offset; with three and with six digits.
    iso: [[Rc<Pattern>; 2]; 2],
}

impl Times {
    pub fn new(options: &Options, settings: &Settings) -> Result<Times> {
        let pattern = |name: &str| options.get(name).map(Pattern::get).transpose();
        let zone = options.get("timeZone").map_or(Ok(settings.zone), Zone::parse)?;
        let iso = |end: &str| Pattern::get(&format!("yyyy-MM-dd'T'HH:mm:ss.{end}"));
        let iso = [[iso("SSS")?, iso("SSSSSS")?], [iso("SSSXXXXX")?, iso("SSSSSSXXXXX")?]];
        Ok(Times {
            zone,
            iso,
            date: pattern("dateFormat")?,
            timestamp: pattern("timestampFormat")?,
            local: pattern("timestampNTZFormat")?,
        })
    }

    /// The one that the options give for a type.
    pub fn pattern(&self, data_type: &DataType) -> Option<&Pattern> {
        match data_type {
            DataType::Date => self.date.as_deref(),
            DataType::Timestamp => self.timestamp.as_deref(),
            DataType::TimestampNtz => self.local.as_deref(),
            _ => None,
        }
    }

    pub fn read(&self, text: &str, data_type: &DataType) -> Option<i64> {
        let by = |pattern: &Option<Rc<Pattern>>| {
            pattern.as_ref().map_or_else(|| parse::local_time(text, || None), |pattern| pattern.parse(text))
        };
        match data_type {
            DataType::Date if self.date.is_none() => parse::date(text),
            DataType::Date => Some(by(&self.date)?.0.div_euclid(DAY)),
            DataType::Timestamp if self.timestamp.is_none() => parse::timestamp(text, self.zone),
            DataType::Timestamp => by(&self.timestamp).map(|(local, zone)| zone.unwrap_or(self.zone).to_instant(local)),
            _ => by(&self.local).filter(|(_, zone)| zone.is_none()).map(|(local, _)| local),
        }
    }

    /// Whether inference should take this for a date, which is stricter than reading one.
    pub fn is_date(&self, text: &str) -> bool {
        (self.date.is_some() || text.len() == 10 && text.as_bytes()[7] == b'-' && text.as_bytes()[4] == b'-')
            && self.read(text, &DataType::Date).is_some()
    }

    /// With no pattern, and `whole`, a time gets six digits where three would lose some.
    pub fn write(&self, number: i64, data_type: &DataType, whole: bool) -> String {
        let instant = if *data_type == DataType::Date { number.saturating_mul(DAY) } else { number };
        let zone = if *data_type == DataType::Timestamp { self.zone } else { Zone::UTC };
        match self.pattern(data_type) {
            Some(pattern) => pattern.format(instant, zone),
            None if *data_type == DataType::Date => text::date(number),
            None => self.iso[usize::from(*data_type == DataType::Timestamp)][usize::from(whole && number % 1000 != 0)]
                .format(instant, zone),
        }
    }
}
