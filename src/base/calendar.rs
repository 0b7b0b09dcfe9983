//! The proleptic Gregorian calendar over Spark's whole range, and time zones as Java names them.

use chrono::{DateTime, LocalResult, Offset, TimeZone};

use super::Result;

pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// Days in the 400 years after which the calendar repeats.
const ERA: i64 = 146_097;
/// Days from 1 March of year 0 to 1970. Years that start in March end with the leap day.
const EPOCH: i64 = 719_468;

#[derive(Clone, Copy, PartialEq)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

impl Civil {
    /// Howard Hinnant's `civil_from_days`.
    #[inline]
    pub fn of(days: i64) -> Civil {
        let (era, day_of_era) = ((days + EPOCH).div_euclid(ERA), (days + EPOCH).rem_euclid(ERA));
        let year = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / (ERA - 1)) / 365;
        let day_of_year = day_of_era - (365 * year + year / 4 - year / 100);
        let from_march = (5 * day_of_year + 2) / 153;
        let month = (from_march + 2) % 12 + 1;
        Civil {
            year: era * 400 + year + i64::from(month <= 2),
            month,
            day: day_of_year - (153 * from_march + 2) / 5 + 1,
        }
    }
}

/// Days since 1970 of a month from 1 to 12; the day may run past the month's end.
#[inline]
pub fn days_of(year: i64, month: i64, day: i64) -> i64 {
    let shifted = year - i64::from(month <= 2);
    let (era, year) = (shifted.div_euclid(400), shifted.rem_euclid(400));
    era * ERA + year * 365 + year / 4 - year / 100 + (153 * ((month + 9) % 12) + 2) / 5 + day - 1 - EPOCH
}

/// Days since 1970, if there is such a date.
#[inline(always)]
pub fn date_of(year: i64, month: i64, day: i64) -> Option<i64> {
    let exists = year.abs() < 1 << 30 && (1..=12).contains(&month) && (1..=month_length(year, month)).contains(&day);
    exists.then(|| days_of(year, month, day)).filter(|days| i32::try_from(*days).is_ok())
}

#[inline]
pub fn month_length(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// 0 is Monday.
pub fn weekday(days: i64) -> i64 {
    (days + 3).rem_euclid(7)
}

/// The ISO year and week, which are those of the week's Thursday.
pub fn iso_week(days: i64) -> (i64, i64) {
    let thursday = days - weekday(days) + 3;
    let year = Civil::of(thursday).year;
    (year, (thursday - days_of(year, 1, 1)) / 7 + 1)
}

pub fn add_months(days: i64, months: i64) -> i64 {
    let date = Civil::of(days);
    let total = date.year * 12 + date.month - 1 + months;
    let (year, month) = (total.div_euclid(12), total.rem_euclid(12) + 1);
    days_of(year, month, date.day.min(month_length(year, month)))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zone {
    /// Seconds east of Greenwich.
    Fixed(i64),
    Named(chrono_tz::Tz),
}

impl Zone {
    pub const UTC: Zone = Zone::Fixed(0);

    pub fn find(name: &str) -> Option<Zone> {
        let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        if name == "Z" || name == "Etc/UTC" || (offset.is_empty() && !name.is_empty()) {
            return Some(Zone::UTC);
        }
        if let Some(digits) = offset.strip_prefix(['+', '-']) {
            let parts: Vec<&str> = match digits.len() {
                4 | 6 if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                    (0..digits.len()).step_by(2).map(|at| &digits[at..at + 2]).collect()
                }
                _ => digits.split(':').collect(),
            };
            let mut seconds = 0;
            for (at, part) in parts.iter().enumerate() {
                let number = part.parse::<u8>().ok().filter(|number| *number < 60 && part.len() <= 2)?;
                seconds += i64::from(number) * [3600, 60, 1].get(at)?;
            }
            return (seconds <= 18 * 3600).then_some(Zone::Fixed(if offset.starts_with('-') {
                -seconds
            } else {
                seconds
            }));
        }
        let full = match name {
            "EST" => return Some(Zone::Fixed(-5 * 3600)),
            "MST" => return Some(Zone::Fixed(-7 * 3600)),
            "HST" => return Some(Zone::Fixed(-10 * 3600)),
            "PST" => "America/Los_Angeles",
            "CST" => "America/Chicago",
            "AST" => "America/Anchorage",
            "BET" => "America/Sao_Paulo",
            "ECT" => "Europe/Paris",
            "IST" => "Asia/Kolkata",
            "BST" => "Asia/Dhaka",
            "CTT" => "Asia/Shanghai",
            "JST" => "Asia/Tokyo",
            "AET" => "Australia/Sydney",
            "NST" => "Pacific/Auckland",
            other => other,
        };
        full.parse().ok().map(Zone::Named)
    }

    pub fn parse(name: &str) -> Result<Zone> {
        Zone::find(name).ok_or_else(|| {
            error!(
                DateTime,
                "INVALID_TIMEZONE",
                "'{name}' is no time zone. Give a region such as Europe/Berlin, or an offset such as +01:00."
            )
        })
    }

    /// A time with the same rules, within the years that the zone tables cover.
    fn covered(micros: i64) -> chrono::NaiveDateTime {
        let (mut days, time) = (micros.div_euclid(DAY).max(-ERA * 100), micros.rem_euclid(DAY));
        let date = Civil::of(days);
        if date.year > 2099 {
            let alike = |year: &i64| {
                month_length(*year, 2) == month_length(date.year, 2)
                    && weekday(days_of(*year, 1, 1)) == weekday(days_of(date.year, 1, 1))
            };
            days = days_of((2060..2099).find(alike).unwrap_or(2060), date.month, date.day);
        }
        DateTime::from_timestamp_micros(days * DAY + time).unwrap_or_default().naive_utc()
    }

    /// Microseconds east of Greenwich at an instant.
    #[inline]
    pub fn offset(self, instant: i64) -> i64 {
        SECOND
            * match self {
                Zone::Fixed(seconds) => seconds,
                Zone::Named(zone) => {
                    zone.offset_from_utc_datetime(&Zone::covered(instant)).fix().local_minus_utc().into()
                }
            }
    }

    #[inline]
    pub fn to_local(self, instant: i64) -> i64 {
        instant.saturating_add(self.offset(instant))
    }

    /// As in Java, a time that is skipped or repeated takes the offset from before the change.
    pub fn to_instant(self, local: i64) -> i64 {
        let offset = match self {
            Zone::Fixed(seconds) => seconds * SECOND,
            Zone::Named(zone) => match zone.offset_from_local_datetime(&Zone::covered(local)) {
                LocalResult::Single(offset) | LocalResult::Ambiguous(offset, _) => {
                    i64::from(offset.fix().local_minus_utc()) * SECOND
                }
                LocalResult::None => self.offset(local.saturating_sub(DAY)),
            },
        };
        local.saturating_sub(offset)
    }

    /// Moves an instant on the local clock, keeping its offset where that is still valid.
    pub fn moved(self, instant: i64, local: i64) -> i64 {
        let kept = local.saturating_sub(self.offset(instant));
        if self.to_local(kept) == local { kept } else { self.to_instant(local) }
    }

    pub fn abbreviation(self, instant: i64) -> Option<String> {
        match self {
            Zone::Fixed(0) => Some("UTC".into()),
            Zone::Fixed(_) => None,
            Zone::Named(zone) => Some(zone.offset_from_utc_datetime(&Zone::covered(instant)).to_string()),
        }
    }
}
