//! A session's settings. A plan keeps those under which it was made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Result;
use super::calendar::Zone;

#[derive(Clone, Copy)]
enum Kind {
    Flag,
    Count,
    Bytes,
    Zone,
    Text,
    OneOf(&'static [&'static str]),
    /// Changes Spark's answers, and only this value is implemented.
    Fixed,
}

const KNOWN: &[(&str, &str, Kind)] = &[
    ("spark.sql.ansi.enabled", "true", Kind::Flag),
    ("spark.sql.caseSensitive", "false", Kind::Flag),
    ("spark.sql.session.timeZone", "UTC", Kind::Zone),
    ("spark.sql.shuffle.partitions", "200", Kind::Count),
    ("spark.sql.adaptive.enabled", "true", Kind::Flag),
    ("spark.sql.adaptive.coalescePartitions.enabled", "true", Kind::Flag),
    ("spark.sql.adaptive.advisoryPartitionSizeInBytes", "67108864b", Kind::Bytes),
    ("spark.sql.adaptive.skewJoin.enabled", "true", Kind::Flag),
    ("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "268435456b", Kind::Bytes),
    ("spark.driver.memory", "", Kind::Bytes),
    ("spark.sql.autoBroadcastJoinThreshold", "10485760b", Kind::Bytes),
    ("spark.sql.files.maxPartitionBytes", "134217728b", Kind::Bytes),
    ("spark.sql.files.openCostInBytes", "4194304b", Kind::Bytes),
    ("spark.sql.files.maxRecordsPerFile", "0", Kind::Bytes),
    ("spark.sql.files.ignoreCorruptFiles", "false", Kind::Fixed),
    ("spark.sql.files.ignoreMissingFiles", "false", Kind::Fixed),
    ("spark.sql.sources.partitionOverwriteMode", "STATIC", Kind::OneOf(&["STATIC", "DYNAMIC"])),
    ("spark.sql.sources.partitionColumnTypeInference.enabled", "true", Kind::Flag),
    ("spark.sql.parquet.compression.codec", "snappy", Kind::Text),
    ("spark.sql.parquet.mergeSchema", "false", Kind::Flag),
    ("spark.sql.parquet.binaryAsString", "false", Kind::Fixed),
    ("spark.sql.columnNameOfCorruptRecord", "_corrupt_record", Kind::Text),
    ("spark.sql.jsonGenerator.ignoreNullFields", "true", Kind::Flag),
    ("spark.sql.mapKeyDedupPolicy", "EXCEPTION", Kind::OneOf(&["EXCEPTION", "LAST_WIN"])),
    ("spark.sql.cteRecursionLevelLimit", "100", Kind::Bytes),
    ("spark.sql.cteRecursionRowLimit", "1000000", Kind::Bytes),
    ("spark.sql.crossJoin.enabled", "true", Kind::Fixed),
    ("spark.sql.timestampType", "TIMESTAMP_LTZ", Kind::Fixed),
    ("spark.sql.legacy.timeParserPolicy", "CORRECTED", Kind::Fixed),
    ("spark.sql.decimalOperations.allowPrecisionLoss", "true", Kind::Fixed),
    ("spark.sql.parser.escapedStringLiterals", "false", Kind::Fixed),
    ("spark.sql.parser.quotedRegexColumnNames", "false", Kind::Fixed),
    ("spark.sql.ansi.doubleQuotedIdentifiers", "false", Kind::Fixed),
    ("spark.sql.groupByOrdinal", "true", Kind::Fixed),
    ("spark.sql.orderByOrdinal", "true", Kind::Fixed),
    ("spark.firesteel.currentDatabase", "default", Kind::Text),
    ("spark.firesteel.user", "", Kind::Text),
    ("spark.firesteel.sim.instructionSet", "", Kind::Text),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Given", into = "Given")]
pub struct Settings {
    given: BTreeMap<String, String>,
    pub ansi: bool,
    pub case_sensitive: bool,
    pub zone: Zone,
    pub threads: usize,
}

impl Settings {
    pub fn new(threads: usize) -> Self {
        Settings { given: BTreeMap::new(), ansi: true, case_sensitive: false, zone: Zone::UTC, threads }
    }

    pub fn set(&mut self, key: &str, value: Option<&str>) -> Result<()> {
        match value {
            Some(value) => {
                check(key, value.trim())?;
                self.given.insert(key.into(), value.into())
            }
            None => self.given.remove(key),
        };
        self.derive();
        Ok(())
    }

    fn derive(&mut self) {
        self.ansi = self.flag("spark.sql.ansi.enabled");
        self.case_sensitive = self.flag("spark.sql.caseSensitive");
        self.zone = Zone::find(self.text("spark.sql.session.timeZone")).unwrap_or(Zone::UTC);
    }

    pub fn given(&self) -> &BTreeMap<String, String> {
        &self.given
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let default =
            || KNOWN.iter().find(|known| known.0 == key).map(|known| known.1).filter(|default| !default.is_empty());
        self.given.get(key).map(String::as_str).or_else(default)
    }

    pub fn text(&self, key: &str) -> &str {
        self.get(key).unwrap_or_default().trim()
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.text(key).eq_ignore_ascii_case(value)
    }

    pub fn flag(&self, key: &str) -> bool {
        self.is(key, "true")
    }

    /// A count or a size in bytes; a negative one is 0.
    pub fn size(&self, key: &str) -> usize {
        bytes(self.text(key)).unwrap_or(0).max(0) as usize
    }

    /// As in Spark, a number with no unit counts mebibytes.
    pub fn driver_memory(&self) -> Option<usize> {
        let text = self.text("spark.driver.memory");
        let unit = if text.ends_with(|c: char| c.is_ascii_digit()) { "m" } else { "" };
        bytes(&[text, unit].concat()).map(|size| size.max(1 << 20) as usize)
    }

    pub fn same_name(&self, left: &str, right: &str) -> bool {
        left == right
            || !self.case_sensitive
                && match left.is_ascii() {
                    true => left.eq_ignore_ascii_case(right),
                    false => left.to_lowercase() == right.to_lowercase(),
                }
    }
}

/// Those that were set, and the threads.
type Given = (BTreeMap<String, String>, usize);

impl From<Settings> for Given {
    fn from(settings: Settings) -> Given {
        (settings.given, settings.threads)
    }
}

impl From<Given> for Settings {
    fn from((given, threads): Given) -> Settings {
        let mut settings = Settings { given, ..Settings::new(threads) };
        settings.derive();
        settings
    }
}

fn bytes(text: &str) -> Option<i64> {
    let lower = text.to_ascii_lowercase();
    let digits = lower.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let power =
        ["", "k", "m", "g", "t"].iter().position(|unit| *unit == lower[digits.len()..].trim_end_matches('b'))?;
    digits.trim().parse::<i64>().ok()?.checked_mul(1 << (10 * power))
}

fn check(key: &str, value: &str) -> Result<()> {
    let Some((_, default, kind)) = KNOWN.iter().find(|known| known.0 == key) else { return Ok(()) };
    let among = |choices: &[&str]| choices.iter().any(|choice| choice.eq_ignore_ascii_case(value));
    let (condition, wanted) = match kind {
        Kind::Flag if !among(&["true", "false"]) => ("INVALID_CONF_VALUE.TYPE_MISMATCH", "true or false".into()),
        Kind::Count if !value.parse::<i32>().is_ok_and(|count| count > 0) => {
            ("INVALID_CONF_VALUE.TYPE_MISMATCH", "a positive integer".into())
        }
        Kind::Bytes if bytes(value).is_none() => ("INVALID_CONF_VALUE.TYPE_MISMATCH", "a size such as 64m".into()),
        Kind::Zone if Zone::find(value).is_none() => {
            ("INVALID_CONF_VALUE.TIME_ZONE", "a time zone such as Europe/Berlin or +01:00".into())
        }
        Kind::OneOf(choices) if !among(choices) => ("INVALID_CONF_VALUE.OUT_OF_RANGE_OF_OPTIONS", choices.join(" or ")),
        Kind::Fixed if !among(&[default]) => unsupported!("{key}={value}, only {default}"),
        _ => return Ok(()),
    };
    fail!(IllegalArgument, condition, "{key} must be {wanted}, not '{value}'.")
}
