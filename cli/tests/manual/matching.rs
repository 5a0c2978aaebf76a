//! Whether an output is what a page shows.

/// A line that stands for any number of lines.
const ANY_LINES: &str = "...";
/// Any text within a line.
const ANY_TEXT: &str = "[..]";

/// Line by line, apart from the markers.
pub fn is_shown(shown: &str, actual: &str) -> bool {
    let [shown, actual] =
        [shown, actual].map(|text| text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>());
    lines_match(&shown, &actual)
}

/// For what differs from run to run: the actual output has a line of the same shape for each line that is shown.
pub fn is_like(shown: &str, actual: &str) -> bool {
    let actual: Vec<_> = actual.lines().map(shape).collect();
    let mut shown = shown.lines().filter(|line| !["", ANY_LINES].contains(&line.trim())).map(shape);
    shown.all(|shown| actual.iter().any(|actual| line_matches(&shown, actual)))
}

/// Whether the lines of `excerpt` stand together in `whole`, at any indentation.
pub fn is_excerpt(excerpt: &str, whole: &str) -> bool {
    let excerpt: Vec<_> =
        [ANY_LINES].into_iter().chain(excerpt.lines().map(str::trim)).chain([ANY_LINES]).collect();
    lines_match(&excerpt, &whole.lines().map(str::trim).collect::<Vec<_>>())
}

fn lines_match(shown: &[&str], actual: &[&str]) -> bool {
    match (shown, actual) {
        ([first, rest @ ..], _) if first.trim() == ANY_LINES => {
            (0..=actual.len()).any(|skipped| lines_match(rest, &actual[skipped..]))
        }
        ([first, rest @ ..], [line, after @ ..]) => line_matches(first, line) && lines_match(rest, after),
        _ => shown.is_empty() && actual.is_empty(),
    }
}

fn line_matches(shown: &str, actual: &str) -> bool {
    let Some((before, after)) = shown.split_once(ANY_TEXT) else { return shown == actual };
    let Some(rest) = actual.strip_prefix(before) else { return false };
    (0..=rest.len()).filter_map(|skipped| rest.get(skipped..)).any(|rest| line_matches(after, rest))
}

/// Its words, with one sign for each figure or dotted name, and one for each unit of time.
fn shape(line: &str) -> String {
    let masked = line.split_whitespace().map(|word| match word.trim_end_matches([',', ';', ':', '.']) {
        _ if word.contains(ANY_TEXT) => word,
        "ns" | "us" | "µs" | "ms" | "s" => "#s",
        stem if stem == "-" || stem.contains(|c: char| c.is_ascii_digit() || c == '.') => "#",
        _ => word,
    });
    masked.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_markers_excuse_only_what_they_stand_for() {
    assert!(is_shown("a\n...\nd [..] ms\n", "a\nb\nc\nd 1.5 ms\n"));
    assert!(is_shown("a\n...\nb", "a\nb"));
    for (shown, actual) in
        [("a", "a\nb"), ("a\nb", "a"), ("", "a"), ("...\nb\na", "a\nb"), ("[..] ms", "1 s")]
    {
        assert!(!is_shown(shown, actual), "{shown}");
    }
    assert!(is_like("  2.5 ms  a.B\nslow: 1", "slow: 70\nmore\n12.25 s c.d.E"));
    assert!(!is_like("slow: 1", "fast: 1") && !is_like("1 2 a.B", "1 a.B"));
    assert!(is_excerpt("b\n  c", "a\n b\nc\nd") && !is_excerpt("a\nc", "a\nb\nc"));
}
