//! Numbers laid out by a pattern: `format_string`, `format_number`, `to_char` and `to_number`.

use bigdecimal::{BigDecimal, RoundingMode};

use super::patterns::java_regex;
use crate::functions::prelude::*;
use crate::functions::text::{self, Style};
use crate::functions::{decimal, parse};

pub fn entries() -> Vec<Entry> {
    vec![
        scalar(
            "format_string printf(string, any...) -> string",
            rows!(call, |template: &str, values: Rest| format_string(call, template, &values.0)?),
        ),
        scalar(
            "format_number(numeric, int) -> string?",
            rows!(call, |number: Value, places: i64| {
                (0..1000).contains(&places).then(|| format_number(&number, &call.types[0], places, places, true))
            }),
        ),
        scalar(
            "format_number(numeric, string) -> string?",
            rows!(call, |number: Value, pattern: &str| {
                if pattern.contains(|c| !"#0,.".contains(c)) {
                    unsupported!("the pattern '{pattern}' in format_number, only #, 0, comma and point");
                }
                let fraction = pattern.split_once('.').map_or("", |parts| parts.1);
                format_number(
                    &number,
                    &call.types[0],
                    fraction.matches('0').count() as i64,
                    fraction.len() as i64,
                    pattern.contains(',') || pattern.is_empty(),
                )
            }),
        ),
        scalar(
            "to_number try_to_number(string, const string)",
            rows!(call, |text: &str, pattern: &str| {
                let number = Layout::of(pattern)?.read(text).ok_or_else(|| {
                    error!(
                        IllegalArgument,
                        "INVALID_FORMAT.MISMATCH_INPUT",
                        "'{text}' does not match the format '{pattern}'. Use try_to_number to get null instead."
                    )
                })?;
                decimal::fit_big(&number, &call.result)?
            }),
        )
        .typed(|call| Layout::of(call.constant(1).text().unwrap_or("9"))?.data_type()),
        scalar(
            "to_char to_varchar(decimal, const string) -> string",
            rows!(call, |number: i128, pattern: &str| {
                Layout::of(pattern)?.write(decimal::big(number, call.types[0].scale()))
            }),
        )
        .shown("to_char({})"),
        sql("to_char to_varchar(datetime, string)", "date_format($0, $1)"),
        sql(
            "to_char to_varchar(binary, const string)",
            "case lower($1) when 'base64' then base64($0) when 'hex' then hex($0) else decode($0, $1) end",
        ),
    ]
}

fn grouped(digits: &str) -> String {
    let (whole, rest) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",") + rest
}

fn format_number(number: &Value, data_type: &DataType, least: i64, most: i64, groups: bool) -> String {
    let exact = match number {
        Value::Float(x) if !x.is_finite() => {
            return if x.is_nan() {
                "NaN"
            } else if *x > 0.0 {
                "∞"
            } else {
                "-∞"
            }
            .into();
        }
        // Only a tie in the printed digits is settled by the exact ones.
        Value::Float(x) => decimal::of_float(*x)
            .filter(|short| short.normalized().fractional_digit_count() <= most)
            .or(BigDecimal::try_from(*x).ok())
            .unwrap_or_default(),
        Value::Decimal(unscaled) => decimal::big(*unscaled, data_type.scale()),
        other => other.int().unwrap_or(0).into(),
    };
    let rounded = exact.abs().with_scale_round(most, RoundingMode::HalfEven).normalized();
    let digits = rounded.with_scale(rounded.fractional_digit_count().max(least)).to_plain_string();
    let negative = exact < 0 || number.float().is_some_and(f64::is_sign_negative);
    format!("{}{}", if negative { "-" } else { "" }, if groups { grouped(&digits) } else { digits })
}

/// Java's `Formatter`.
fn format_string(call: &Call, template: &str, values: &[Value]) -> Result<String> {
    let (mut out, mut done, mut next) = (String::new(), 0, 0..);
    for found in
        java_regex(r"%(?:(\d{1,4})\$)?([-#+ 0,]*)(\d{1,6})?(?:\.(\d{1,3}))?(.?)")?.captures_iter(template).flatten()
    {
        let (whole, part) = (found.get(0).map_or(0..0, |whole| whole.range()), |at: usize| {
            found.get(at).map_or("", |part| part.as_str())
        });
        out += &template[done..whole.start];
        done = whole.end;
        if let "%" | "n" = part(5) {
            out.push(if part(5) == "n" { '\n' } else { '%' });
            continue;
        }
        let at = part(1)
            .parse::<usize>()
            .map_or_else(|_| next.next(), |number| number.checked_sub(1))
            .filter(|at| *at < values.len());
        let body =
            at.and_then(|at| convert(call, &values[at], &call.types[at + 1], part(5), part(2), part(4).parse().ok()));
        let body = body.ok_or_else(|| {
            error!(
                IllegalArgument,
                "INVALID_PARAMETER_VALUE.FORMAT",
                "In '{template}', {} has no argument of a type that it takes.",
                part(0)
            )
        })?;
        let width = part(3).parse().unwrap_or(0);
        let (sign, digits) = body.split_at(usize::from(body.starts_with(['+', '-', ' '])));
        out += &match part(2) {
            flags if flags.contains('-') => format!("{body:<width$}"),
            flags if flags.contains('0') && body != "null" => {
                format!("{sign}{digits:0>0$}", width.saturating_sub(sign.len()))
            }
            _ => format!("{body:>width$}"),
        };
    }
    Ok(out + &template[done..])
}

fn convert(
    call: &Call,
    value: &Value,
    data_type: &DataType,
    conversion: &str,
    flags: &str,
    precision: Option<usize>,
) -> Option<String> {
    let signed = |negative: bool, digits: String| {
        let sign = if negative { "-" } else { ["+", " "].into_iter().find(|flag| flags.contains(flag)).unwrap_or("") };
        format!("{sign}{}", if flags.contains(',') { grouped(&digits) } else { digits })
    };
    let unsigned = |number: i64| number as u64 & ((data_type.bounds().1 as u64) << 1 | 1);
    let places = precision.unwrap_or(6) as i64;
    let body = match (conversion.to_lowercase().as_str(), value) {
        ("b", _) => (!value.is_null() && *value != Value::Bool(false)).to_string(),
        ("s", _) | (_, Value::Null) => text::of(value, data_type, Style::Cast, &call.settings)
            .chars()
            .take(precision.unwrap_or(usize::MAX))
            .collect(),
        ("d", Value::Int(number)) => signed(*number < 0, number.unsigned_abs().to_string()),
        ("x", Value::Int(number)) => format!("{}{:x}", if flags.contains('#') { "0x" } else { "" }, unsigned(*number)),
        ("o", Value::Int(number)) => format!("{:o}", unsigned(*number)),
        ("c", Value::Int(code)) => char::from_u32(*code as u32)?.to_string(),
        ("f" | "e", Value::Float(x)) if !x.is_finite() => text::double(*x),
        (kind @ ("f" | "e"), Value::Float(_) | Value::Decimal(_)) => {
            let exact = if let Value::Decimal(unscaled) = value {
                decimal::big(*unscaled, data_type.scale())
            } else {
                decimal::of_float(value.float()?)?
            };
            let size = if kind == "e" {
                exact.abs().with_precision_round((places as u64 + 1).try_into().ok()?, RoundingMode::HalfUp)
            } else {
                exact.abs()
            };
            let exponent =
                if kind == "e" && size != 0 { size.digits() as i64 - size.fractional_digit_count() - 1 } else { 0 };
            let digits = (size * BigDecimal::new(1.into(), exponent))
                .with_scale_round(places, RoundingMode::HalfUp)
                .to_plain_string();
            signed(
                exact < 0 || value.float().is_some_and(f64::is_sign_negative),
                if kind == "e" { format!("{digits}e{exponent:+03}") } else { digits },
            )
        }
        _ => return None,
    };
    Some(if conversion.starts_with(char::is_uppercase) { body.to_uppercase() } else { body })
}

/// A format such as `S$9,999.00MI`.
struct Layout {
    prefix: String,
    whole: String,
    /// With its point.
    fraction: String,
    suffix: String,
}

impl Layout {
    fn of(pattern: &str) -> Result<Layout> {
        let plain = pattern.to_uppercase().replace('G', ",").replace('D', ".").replace("MI", "M");
        let parts =
            java_regex(r"^([SM]?\$?)((?:[09]+(?:,[09]+)*)?)((?:\.[09]*)?)([SM]?|PR)$")?.captures(&plain).ok().flatten();
        let Some(parts) = parts.filter(|_| plain.contains(['0', '9'])) else {
            fail!(
                Analysis,
                "INVALID_FORMAT.UNEXPECTED_TOKEN",
                "'{pattern}' is no number format. One reads like S$9,999.00 or 999D9MI."
            )
        };
        let [prefix, whole, fraction, suffix] = [1, 2, 3, 4].map(|at| parts[at].to_string());
        Ok(Layout { prefix, whole, fraction, suffix })
    }

    fn digits(&self) -> (usize, usize) {
        (self.whole.replace(',', "").len(), self.fraction.len().saturating_sub(1))
    }

    fn data_type(&self) -> Result<DataType> {
        let (whole, fraction) = self.digits();
        DataType::decimal((whole + fraction) as i64, fraction as i64)
    }

    fn read(&self, text: &str) -> Option<BigDecimal> {
        let text = text.replace(' ', "");
        let bracketed = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).filter(|_| self.suffix == "PR");
        let (mut rest, mut negative) = (bracketed.unwrap_or(&text), bracketed.is_some());
        let signs = |marks: &str| {
            if marks.contains('S') {
                &['+', '-'][..]
            } else if marks.contains('M') {
                &['-'][..]
            } else {
                &[]
            }
        };
        if let Some(shorter) = rest.strip_prefix(signs(&self.prefix)).or(rest.strip_suffix(signs(&self.suffix))) {
            (negative, rest) = (rest.contains('-'), shorter);
        }
        let rest = if self.prefix.contains('$') { rest.strip_prefix('$')? } else { rest };
        let (whole, fraction) =
            rest.split_once('.').map_or(Some((rest, "")), |parts| Some(parts).filter(|_| !self.fraction.is_empty()))?;
        let in_place = whole
            .bytes()
            .rev()
            .zip(self.whole.bytes().rev())
            .all(|(found, wanted)| if wanted == b',' { found == wanted } else { found.is_ascii_digit() });
        let sized = whole.len() == self.whole.len() || whole.len() < self.whole.len() && !self.whole.starts_with('0');
        let size = parse::decimal(&rest.replace(',', "")).filter(|_| {
            in_place && sized && fraction.len() <= self.digits().1 && fraction.bytes().all(|byte| byte.is_ascii_digit())
        })?;
        Some(if negative { -size } else { size })
    }

    fn write(&self, number: BigDecimal) -> String {
        let (negative, plain, room) = (number < 0, number.abs().normalized().to_plain_string(), self.digits());
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        let whole = if room.0 == 0 { whole.trim_start_matches('0') } else { whole };
        let fits = whole.len() <= room.0 && fraction.len() <= room.1;
        let (mut digits, zeros) = (whole.chars().rev().peekable(), self.whole.starts_with('0'));
        let place = |mark: char| match mark {
            ',' => {
                if zeros || !fits || digits.peek().is_some() {
                    ','
                } else {
                    ' '
                }
            }
            _ if !fits => '#',
            _ => digits.next().unwrap_or(if zeros { '0' } else { ' ' }),
        };
        let whole: String = self.whole.chars().rev().map(place).collect::<Vec<_>>().into_iter().rev().collect();
        let fraction = if fits { format!("{fraction:0<0$}", room.1) } else { "#".repeat(room.1) };
        let point = if self.fraction.is_empty() { "" } else { "." };
        let signed = |marks: &str| {
            marks
                .replace('S', if negative { "-" } else { "+" })
                .replace('M', if negative { "-" } else { " " })
                .replace("PR", if negative { ">" } else { "  " })
        };
        let opening = if self.suffix == "PR" && negative { "<" } else { "" };
        let (spaces, whole) = whole.split_at(whole.len() - whole.trim_start().len());
        let (sign, currency) = self.prefix.split_at(self.prefix.find('$').unwrap_or(self.prefix.len()));
        let (before, after) = if currency.is_empty() { (spaces, "") } else { ("", spaces) };
        format!("{before}{opening}{}{currency}{after}{whole}{point}{fraction}{}", signed(sign), signed(&self.suffix))
    }
}
