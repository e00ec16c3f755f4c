//! The time that a template sees through `strftime_now`. The caller supplies it.

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const SECONDS_IN_DAY: u64 = 24 * 60 * 60;
/// The calendar repeats itself after 400 years.
const DAYS_IN_400_YEARS: u64 = 146_097;

/// A moment in UTC.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// The seconds since the start of 1970.
    pub unix_seconds: u64,
}

/// A day of the calendar. All its fields count from 1.
struct Date {
    year: u64,
    month: u64,
    day: u64,
    day_of_year: u64,
}

impl Clock {
    /// Python's `strftime`, in English. An unknown directive stays as it is written.
    pub(crate) fn format(self, pattern: &str) -> String {
        let mut text = String::new();
        let mut rest = pattern;
        while let Some((before, after)) = rest.split_once('%') {
            text += before;
            let unpadded = after.strip_prefix('-');
            let mut letters = unpadded.unwrap_or(after).chars();
            match letters.next().and_then(|letter| self.field(letter, unpadded.is_none())) {
                Some(field) => {
                    text += &field;
                    rest = letters.as_str();
                }
                None => {
                    text.push('%');
                    rest = after;
                }
            }
        }
        text + rest
    }

    fn field(self, letter: char, is_padded: bool) -> Option<String> {
        let days = self.unix_seconds / SECONDS_IN_DAY;
        let seconds = self.unix_seconds % SECONDS_IN_DAY;
        let hour = seconds / 3600;
        let date = Date::after(days);
        let month = MONTHS[date.month as usize - 1];
        // 1970 began on a Thursday.
        let weekday = WEEKDAYS[((days + 4) % 7) as usize];
        let number = |value: u64, width: usize| {
            if is_padded { format!("{value:0width$}") } else { value.to_string() }
        };
        Some(match letter {
            'Y' => number(date.year, 4),
            'y' => number(date.year % 100, 2),
            'm' => number(date.month, 2),
            'd' => number(date.day, 2),
            'e' if is_padded => format!("{:2}", date.day),
            'e' => date.day.to_string(),
            'j' => number(date.day_of_year, 3),
            'H' => number(hour, 2),
            'I' => number((hour + 11) % 12 + 1, 2),
            'M' => number(seconds / 60 % 60, 2),
            'S' => number(seconds % 60, 2),
            'f' => number(0, 6),
            'p' => if hour < 12 { "AM" } else { "PM" }.into(),
            'B' => month.into(),
            'b' => month[..3].into(),
            'A' => weekday.into(),
            'a' => weekday[..3].into(),
            'F' => self.format("%Y-%m-%d"),
            'T' => self.format("%H:%M:%S"),
            // The time that transformers gives has no zone.
            'Z' | 'z' => String::new(),
            '%' => "%".into(),
            _ => return None,
        })
    }
}

impl Date {
    /// The date so many days after 1 January 1970.
    fn after(days: u64) -> Self {
        let mut year = 1970 + days / DAYS_IN_400_YEARS * 400;
        let mut days = days % DAYS_IN_400_YEARS;
        while days >= 365 + leap_days(year) {
            days -= 365 + leap_days(year);
            year += 1;
        }
        let day_of_year = days + 1;
        let mut month = 1;
        for length in [31, 28 + leap_days(year), 31, 30, 31, 30, 31, 31, 30, 31, 30] {
            if days < length {
                break;
            }
            days -= length;
            month += 1;
        }
        Self { year, month, day: days + 1, day_of_year }
    }
}

fn leap_days(year: u64) -> u64 {
    let period = if year.is_multiple_of(100) { 400 } else { 4 };
    year.is_multiple_of(period).into()
}
