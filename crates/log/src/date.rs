//! Dates as logs and their file names have them.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

/// A moment in some time zone. It shows as `2030-01-31T23:59:59.999+0100`.
pub(crate) struct Date {
    /// The year, month, day, hour, minute and second.
    fields: [i64; 6],
    millis: u32,
    offset: i32,
}

impl Date {
    pub fn local(time: SystemTime) -> Self {
        let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        Self::at_offset(time, ijen_os::clock::utc_offset(seconds.cast_signed()))
    }

    pub fn at_offset(time: SystemTime, offset: i32) -> Self {
        let since_1970 = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        let seconds = (since_1970.as_secs().cast_signed() + i64::from(offset)).max(0);
        let is_leap = |year: i64| year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let mut days = seconds / 86_400;
        let mut year = 1970;
        while days >= 365 + i64::from(is_leap(year)) {
            days -= 365 + i64::from(is_leap(year));
            year += 1;
        }
        let mut month = 1;
        for length in [31, 28 + i64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30] {
            if days < length {
                break;
            }
            days -= length;
            month += 1;
        }
        let fields = [year, month, days + 1, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60];
        Self { fields, millis: since_1970.subsec_millis(), offset }
    }

    /// The form for `%t` in a file's name.
    pub fn in_file_name(&self) -> String {
        let [year, month, day, hour, minute, second] = self.fields;
        format!("{year}-{month:02}-{day:02}_{hour:02}-{minute:02}-{second:02}")
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [year, month, day, hour, minute, second] = self.fields;
        write!(f, "{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{:03}", self.millis)?;
        let minutes = self.offset.abs() / 60;
        write!(f, "{}{:02}{:02}", if self.offset < 0 { '-' } else { '+' }, minutes / 60, minutes % 60)
    }
}

/// The local date and time now, as the decorator `time` shows it.
pub fn local_date() -> String {
    Date::local(SystemTime::now()).to_string()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn leap_days_and_zones_count() {
        let shown = |millis, offset| Date::at_offset(UNIX_EPOCH + Duration::from_millis(millis), offset).to_string();
        assert_eq!(shown(1_709_251_199_007, 0), "2024-02-29T23:59:59.007+0000");
        assert_eq!(shown(1_709_251_199_007, 19_800), "2024-03-01T05:29:59.007+0530");
        assert_eq!(shown(1_735_689_600_000, -12_600), "2024-12-31T20:30:00.000-0330");
    }
}
