//! Parsers for the values of flags.

use std::{num::NonZeroU32, time::Duration};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum TableOrJson {
    #[default]
    Table,
    Json,
}

/// The formats of a verdict that people pass on.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    #[value(alias = "md")]
    Markdown,
    /// One page that works offline
    #[value(alias = "htm")]
    Html,
}

/// A time such as `10ms`, in nanoseconds.
pub fn time(text: &str) -> Result<u64, String> {
    clinit_runtime::parse_time(text).map_err(|mistake| mistake.to_string())
}

/// A time that is more than zero.
pub fn time_limit(text: &str) -> Result<Duration, String> {
    match time(text)? {
        0 => Err("it must be more than zero".into()),
        ns => Ok(Duration::from_nanos(ns)),
    }
}

/// A percentage such as `10%`, as a share of 1.
pub fn percentage(text: &str) -> Result<f64, String> {
    let number = match text.trim().strip_suffix('%') {
        Some(number) => number.trim().parse().ok(),
        // Zero is the one bare number that means the same as a share and as a percentage.
        None => text.trim().parse().ok().filter(|&number| number == 0.0),
    };
    let share =
        number.filter(|percent: &f64| percent.is_finite() && *percent >= 0.0).map(|percent| percent / 100.0);
    share.ok_or_else(|| "write a percentage with its sign, such as `10%`".into())
}

/// One of `all`, by its name. The name's JSON spelling, such as `load_cost_ns` for `load-cost`, does as well.
pub fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let spellings = move |value: T| {
        let key = name(value).replace('-', "_");
        PossibleValue::new(name(value)).aliases([format!("{key}_ns"), key])
    };
    PossibleValuesParser::new(all.iter().copied().map(spellings)).map(move |word| {
        *all.iter()
            .find(|&&value| spellings(value).matches(&word, false))
            .expect("clap passes only possible values")
    })
}

/// A number of cores or runs.
pub fn count(text: &str) -> Result<NonZeroU32, String> {
    text.trim().parse().map_err(|_| "write a whole number, 1 or more".into())
}
