//! Times as text, read and written exactly.

use std::fmt;

use crate::{Mistake, mistake::quoted, scenario::TimeRange};

/// The limit on a time, and on all of a scenario's times together. Twice as much still fits 63 bits.
pub(crate) const HUNDRED_YEARS_NS: u64 = 100 * 365 * 86_400 * 1_000_000_000;

/// The power of ten of a unit. The micro sign and the Greek mu look the same, and both get typed.
fn power_of(unit: &str) -> Option<i64> {
    match unit {
        "s" => Some(9),
        "ms" => Some(6),
        "us" | "\u{b5}s" | "\u{3bc}s" => Some(3),
        "ns" => Some(0),
        _ => None,
    }
}

/// Reads a time such as `2ms`, `1.5 s` or `2e3us`, rounded to the nearest nanosecond.
///
/// # Errors
/// If it is not a number and a unit, or is over 100 years.
pub fn parse_time(text: &str) -> Result<u64, Mistake> {
    let (ns, rest) = split_time(text.trim())?;
    nothing_after_time(rest).map(|()| ns)
}

pub(crate) fn nothing_after_time(rest: &str) -> Result<(), Mistake> {
    match rest {
        "" => Ok(()),
        _ => Err(Mistake::new(format!("unexpected {} after the time", quoted(rest)))
            .with_help("write one number and one unit, such as `1.5ms`")),
    }
}

/// What people type between the ends of a range, in place of `..`.
const MISTAKEN_POINTS: [&str; 8] = ["+-", "\u{b1}", "-", "\u{2013}", "\u{2014}", "\u{2026}", "~", "to "];

/// Whether this text, after a time, could be read as the rest of a range.
pub(crate) fn may_go_on_a_range(text: &str) -> bool {
    text.starts_with("..") || MISTAKEN_POINTS.iter().any(|points| text.starts_with(points))
}

/// Reads the time or the range that `text` starts with, and returns what follows it. A time is both ends.
pub(crate) fn split_range(text: &str) -> Result<(TimeRange, &str), Mistake> {
    let single = split_time(text).map(|(ns, rest)| ([ns; 2], rest));
    if single.as_ref().is_ok_and(|(_, rest)| !may_go_on_a_range(rest)) {
        return single;
    }
    let problem = |what: &str| {
        Mistake::new(format!("the range {} {what}", quoted(text)))
            .with_help("write the least and the most time, each with its unit, such as `1ms..3ms`")
    };
    let Some((low, high)) = text.split_once("..") else {
        let mut halves = MISTAKEN_POINTS.iter().filter_map(|points| text.split_once(points));
        let is_meant_as_one = halves.any(|(low, high)| {
            (low.trim().parse::<f64>().is_ok() || parse_time(low).is_ok())
                && split_time(high.trim_start()).is_ok()
        });
        return if is_meant_as_one { Err(problem("needs two points between its ends")) } else { single };
    };
    if low.is_empty() || !high.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
        return Err(problem("needs a time on each side of its two points"));
    }
    match (parse_time(low)?, split_time(high.trim_start())?) {
        (low, (high, _)) if low > high => Err(problem("runs backwards")),
        (low, (high, rest)) => Ok(([low, high], rest)),
    }
}

/// Reads the time that `text` starts with, and returns what follows it.
fn split_time(text: &str) -> Result<(u64, &str), Mistake> {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let (exponent, rest) = split_exponent(rest);
    let number = &text[..text.len() - rest.len()];
    let rest = rest.trim_start();
    let (unit, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let has_digits = whole.len() + fraction.len() > 0;
    let Some(power) = power_of(unit).filter(|_| has_digits) else {
        return Err(explain(text, number, unit));
    };
    let ns =
        scale(whole, fraction, exponent + power).filter(|&ns| ns <= HUNDRED_YEARS_NS).ok_or_else(|| {
            Mistake::new(format!("the time {} is too large", quoted(&format!("{number}{unit}"))))
                .with_help("the limit is 100 years")
        })?;
    Ok((ns, rest.trim_start()))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn split_exponent(text: &str) -> (i64, &str) {
    let Some(signed) = text.strip_prefix(['e', 'E']) else { return (0, text) };
    let sign = if signed.starts_with('-') { -1 } else { 1 };
    match split_digits(signed.strip_prefix(['+', '-']).unwrap_or(signed)) {
        ("", _) => (0, text),
        (digits, rest) => (sign * i64::from(digits.parse().unwrap_or(u32::MAX)), rest),
    }
}

/// `whole.fraction` × 10^`power`, rounded half up, in integers: a float would lose nanoseconds past 104 days.
fn scale(whole: &str, fraction: &str, power: i64) -> Option<u64> {
    let Ok(kept) = usize::try_from(whole.len() as i64 + power) else { return Some(0) };
    let mut digits = whole.bytes().chain(fraction.bytes()).map(|digit| u64::from(digit - b'0'));
    let ns = digits.by_ref().take(kept).try_fold(0u64, |ns, digit| ns.checked_mul(10)?.checked_add(digit))?;
    let zeros = kept.saturating_sub(whole.len() + fraction.len());
    let ns = if ns == 0 { 0 } else { ns.checked_mul(10u64.checked_pow(zeros.try_into().ok()?)?)? };
    ns.checked_add(u64::from(digits.next().is_some_and(|digit| digit >= 5)))
}

fn explain(text: &str, number: &str, unit: &str) -> Mistake {
    let problem =
        |what: &str, help: &str| Mistake::new(format!("the time {} {what}", quoted(text))).with_help(help);
    if text.is_empty() {
        Mistake::new("the time is missing").with_help("write a number and a unit, such as `2ms`")
    } else if text.starts_with(['-', '\u{2212}']) {
        problem("is negative", "times are zero or more")
    } else if !number.contains(|c: char| c.is_ascii_digit()) {
        problem("does not start with a number", "write a number and a unit, such as `2ms`")
    } else if unit.starts_with(|c: char| c.is_ascii_digit() || ",._'".contains(c)) {
        problem(
            "has a separator in its number",
            "use a point for decimals and nothing for thousands: `1500.5ms`",
        )
    } else if unit.is_empty() {
        problem("has no unit", &format!("did you mean `{number}ms`? The units are ns, us, ms and s"))
    } else {
        Mistake::not_one_of("time unit", unit, &["ns", "us", "ms", "s"])
    }
}

/// Shows a time in the largest unit that it reaches, with every digit.
pub(crate) struct ExactTime(pub u64);

impl fmt::Display for ExactTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let thousands = (self.0.max(1).ilog10() / 3).min(3);
        let (unit, power) = (["ns", "us", "ms", "s"][thousands as usize], 3 * thousands);
        let per_unit = 10u64.pow(power);
        let (whole, mut fraction, mut width) = (self.0 / per_unit, self.0 % per_unit, power as usize);
        if fraction == 0 {
            return write!(f, "{whole}{unit}");
        }
        while fraction % 10 == 0 {
            (fraction, width) = (fraction / 10, width - 1);
        }
        write!(f, "{whole}.{fraction:0width$}{unit}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_exactly() {
        for (text, ns) in [
            ("2ms", 2_000_000),
            (" 1.5 s ", 1_500_000_000),
            ("3µs", 3_000),
            ("3μs", 3_000),
            (".5us", 500),
            ("0.5ns", 1),
            ("0.49999999999999999999ns", 0),
            ("1.0000005ms", 1_000_001),
            ("1e-05s", 10_000),
            ("5e-1ns", 1),
            ("5e-2ns", 0),
            ("0e99999999999s", 0),
            ("1000000000.000000001s", 1_000_000_000_000_000_001),
        ] {
            assert_eq!(parse_time(text), Ok(ns), "{text}");
        }
    }

    #[test]
    fn bad_times_say_why() {
        for (text, reason) in [
            ("", "missing"),
            ("5", "has no unit"),
            ("-1ms", "negative"),
            ("1,5ms", "separator"),
            ("1 000ms", "separator"),
            ("NaNms", "does not start with a number"),
            (".ms", "does not start with a number"),
            ("2min", "unknown time unit `min`"),
            ("99999999999999999999s", "too large"),
            ("1e99999999999s", "too large"),
            ("1s 2ms", "unexpected `2ms`"),
        ] {
            assert!(parse_time(text).unwrap_err().message.contains(reason), "{text}");
        }
    }

    #[test]
    fn written_times_read_back() {
        assert_eq!(
            [0, 999, 1_050, 2_000_000].map(|ns| ExactTime(ns).to_string()),
            ["0ns", "999ns", "1.05us", "2ms"]
        );
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let ns = random.u64(..HUNDRED_YEARS_NS) >> random.u32(..60);
            assert_eq!(parse_time(&ExactTime(ns).to_string()), Ok(ns));
        }
    }
}
