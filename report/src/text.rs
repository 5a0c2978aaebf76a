//! Numbers and users' text, made fit to show.

use std::{borrow::Cow, fmt::Write};

use clinit_analysis::Saving;

const MOST_NAMED: usize = 10;

/// A time with its unit, to about four digits: `16.50 ms`.
pub fn time(ns: impl Into<u128>) -> String {
    let ns = ns.into();
    let unit = Unit::for_time(ns);
    format!("{} {}", unit.number(ns), unit.name)
}

/// A unit that all the times of a table share, so that their digits line up.
#[derive(Clone, Copy)]
pub(crate) struct Unit {
    pub name: &'static str,
    ns: f64,
    decimals: usize,
}

impl Unit {
    /// Milliseconds wherever they show the largest time well: seconds would turn the small ones into zeros.
    pub fn for_table(times: impl IntoIterator<Item = u128>) -> Self {
        Self::for_time(times.into_iter().max().unwrap_or(0).min(1_000_000))
    }

    fn for_time(ns: u128) -> Self {
        let (name, ns, decimals) = match ns {
            1..1_000 => ("ns", 1.0, 0),
            1_000..1_000_000 => ("µs", 1e3, 2),
            0 | 1_000_000..10_000_000_000 => ("ms", 1e6, 2),
            _ => ("s", 1e9, 3),
        };
        Self { name, ns, decimals }
    }

    pub fn number(self, ns: impl Into<u128>) -> String {
        format!("{:.*}", self.decimals, ns.into() as f64 / self.ns)
    }

    pub fn signed(self, ns: f64) -> String {
        format!("{:+.*}", self.decimals, ns / self.ns)
    }

    pub fn range(self, saving: Saving) -> String {
        let [least, possible] = [saving.least_ns, saving.possible_ns]
            .map(|ns| format!("{:.*}", self.decimals, ns as f64 / self.ns));
        if least == possible { least } else { format!("{least} to {possible}") }
    }
}

/// A saving with its unit: `3.00 to 8.00 ms`.
pub(crate) fn saving(saving: Saving) -> String {
    let unit = Unit::for_time(saving.least_ns.unsigned_abs().max(saving.possible_ns.unsigned_abs()).into());
    format!("{} {}", unit.range(saving), unit.name)
}

/// A count with its noun: `1 class`, `1,200 classes`.
pub fn count(number: usize, singular: &str) -> String {
    let suffix = match number {
        1 => "",
        _ if singular.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {singular}{suffix}", thousands(number))
}

/// The first few items, and a count of the rest.
pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let named = items.by_ref().take(MOST_NAMED).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

pub(crate) fn thousands(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

/// `part` as a percentage of `whole`, or a dash if that is zero.
pub(crate) fn percent(part: u128, whole: u128) -> String {
    if whole == 0 { "-".into() } else { format!("{:.1}%", 100.0 * part as f64 / whole as f64) }
}

/// Text that a terminal shows on one line and does not obey: control characters become escapes such as `\n`.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |c| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
}

/// A CSV field that a spreadsheet does not take for a formula, nor a terminal for a command.
pub(crate) fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let text = escape(text, |c| c.is_control() && c != '\n');
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text }
}

/// Markdown that shows the text as it is, in a table cell too: as code, or if that could be broken out of, with
/// every symbol as a character reference.
pub(crate) fn markdown_text(text: &str) -> String {
    let text = printable(text);
    if !text.contains(['`', '|', '\\']) && !text.replace("<clinit>", "").replace("<init>", "").contains('<') {
        return format!("`{text}`");
    }
    text.chars()
        .map(|c| if c.is_ascii_punctuation() { format!("&#{};", c as u8) } else { c.into() })
        .collect()
}

/// A frame of a folded stack, where `;` parts frames and the last space comes before a number.
pub(crate) fn frame_text(text: &str) -> String {
    let text = printable(text).replace(';', r"\u{3b}");
    match text.rsplit_once(' ') {
        Some((head, tail)) if tail.is_empty() || tail.parse::<f64>().is_ok() => {
            format!(r"{head}\u{{20}}{tail}")
        }
        _ => text,
    }
}

fn escape(text: &str, is_unsafe: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_unsafe) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        _ = if is_unsafe(c) { write!(escaped, "{}", c.escape_default()) } else { escaped.write_char(c) };
    }
    escaped.into()
}

/// [`printable`] text of at most `most` characters, cut in the middle, since names tend to differ at their ends.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    let chars: Vec<_> = printable(text).chars().collect();
    if chars.len() <= most {
        return chars.into_iter().collect();
    }
    let (head, tail) = ((most - 1) / 2, most / 2);
    chars[..head].iter().chain(&['…']).chain(&chars[chars.len() - tail..]).collect()
}
