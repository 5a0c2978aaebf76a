//! Whether a changed run ends and prints as the unchanged ones do, beyond what differs between those.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use regex::Regex;

/// The most lines of a difference that are shown, of each sign.
const SHOWN: usize = 5;

/// Dates, times of day, durations and identity hashes. They may be the same in a few runs by chance, and a change
/// that saves time has to alter some.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"\b\d{4}-\d\d-\d\d(T|\b)",
        r"\d\d?:\d\d(:\d\d([.,]\d+)?| min| h)",
        r"\[?\b\d[\d.,]*\]? ?(ns|us|µs|ms|s|secs?|(nano|micro|milli)?seconds?|millis)\b",
        r"@[0-9a-f]{5,8}\b",
    ];
    Regex::new(&kinds.join("|")).expect("the pattern is valid")
});

/// How one run ended, and what it printed.
#[derive(Clone, Debug, Default)]
pub struct Transcript {
    /// `None` if it was stopped at its match.
    pub status: Option<u8>,
    /// The lines of standard output and of standard error.
    pub streams: [Vec<String>; 2],
}

impl Transcript {
    /// Those of standard error come last.
    pub fn last_lines(&self, count: usize) -> Vec<String> {
        let lines = self.streams.concat();
        lines[lines.len().saturating_sub(count)..].into()
    }
}

/// What the unchanged runs did.
#[derive(Default)]
pub struct Expected {
    statuses: BTreeSet<Option<u8>>,
    streams: [Vec<Lines>; 2],
}

/// One stream of one run. A line's shape is its words, less those that have a digit.
#[derive(Default)]
struct Lines {
    order: Vec<String>,
    by_shape: BTreeMap<String, Vec<Line>>,
}

struct Line {
    text: String,
    numbers: Vec<String>,
}

impl Lines {
    fn of(texts: &[String]) -> Self {
        let mut lines = Self::default();
        for text in texts {
            let (masked, mut numbers) = (INCIDENTAL.replace_all(text, "~"), Vec::new());
            let word = |word: &str| match word.contains(|c: char| c.is_ascii_digit()) {
                true => {
                    numbers.push(word.to_owned());
                    "#".to_owned()
                }
                false => word.to_owned(),
            };
            let shape = masked.split_whitespace().map(word).collect::<Vec<_>>().join(" ");
            lines.order.push(shape.clone());
            lines.by_shape.entry(shape).or_default().push(Line { text: text.clone(), numbers });
        }
        lines
    }

    fn with(&self, shape: &str) -> &[Line] {
        self.by_shape.get(shape).map_or(&[], Vec::as_slice)
    }
}

/// The numbers at one position of some lines, as they come.
fn column(lines: &[Line], position: usize) -> Vec<Option<&String>> {
    lines.iter().map(|line| line.numbers.get(position)).collect()
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items
}

impl Expected {
    pub fn learn(&mut self, run: &Transcript) {
        self.statuses.insert(run.status);
        self.streams.iter_mut().zip(&run.streams).for_each(|(known, texts)| known.push(Lines::of(texts)));
    }

    /// What a run lacks after a `-`, and what it has in addition after a `+`. It is empty if nothing differs.
    pub fn difference(&self, run: &Transcript) -> Vec<String> {
        let (mut lacking, mut added) = (Vec::new(), Vec::new());
        if !self.statuses.contains(&run.status) {
            let ending = |status: &Option<u8>| {
                status.map_or("(it prints its match)".into(), |status| format!("(exit status {status})"))
            };
            lacking.extend(self.statuses.first().map(ending));
            added.push(ending(&run.status));
        }
        for (known, texts) in self.streams.iter().zip(&run.streams).filter(|(known, _)| !known.is_empty()) {
            compare(known, &Lines::of(texts), &mut lacking, &mut added);
        }
        let shown = |sign, lines: Vec<String>| {
            let more = (lines.len() > SHOWN).then(|| format!("(and {} more)", lines.len() - SHOWN));
            lines.into_iter().take(SHOWN).chain(more).map(move |line| format!("{sign} {line}"))
        };
        shown('-', lacking).chain(shown('+', added)).collect()
    }
}

fn compare(known: &[Lines], run: &Lines, lacking: &mut Vec<String>, added: &mut Vec<String>) {
    let (first, before) = (&known[0], lacking.len() + added.len());
    let mut runs_with = BTreeMap::<_, usize>::new();
    known
        .iter()
        .flat_map(|lines| lines.by_shape.keys())
        .for_each(|shape| *runs_with.entry(shape).or_default() += 1);
    // Lines with random words, such as temporary names, are new in every run.
    let own_lines = |lines: &Lines| lines.order.iter().filter(|shape| runs_with[shape] == 1).count();
    let random = if known.len() > 1 { known.iter().map(own_lines).min().unwrap_or(0) } else { 0 };
    let mut seen = BTreeSet::new();
    let shapes = first.order.iter().chain(&run.order).filter(|&shape| seen.insert(shape));
    let has_new_lines = run.order.iter().filter(|shape| !runs_with.contains_key(shape)).count() > random;

    for shape in shapes {
        let (counts, lines) = (known.iter().map(|lines| lines.with(shape).len()), run.with(shape));
        let (fewest, most, usual) =
            (counts.clone().min().unwrap_or(0), counts.max().unwrap_or(0), first.with(shape));
        let texts = |lines: &[Line]| lines.iter().map(|line| line.text.clone()).collect::<Vec<_>>();
        match lines.len() {
            // A count that varies at all, as a progress line's does, may vary more.
            0 if fewest > 0 => lacking.extend(texts(usual)),
            _ if fewest < most => {}
            _ if most == 0 => added.extend(texts(lines).into_iter().filter(|_| has_new_lines)),
            count if count < most => lacking.extend(texts(&usual[count..])),
            count if count > most => added.extend(texts(&lines[most..])),
            _ => {
                let differs = |position: usize| {
                    let (wanted, found) = (column(usual, position), column(lines, position));
                    let columns = || known.iter().map(|lines| column(lines.with(shape), position));
                    let is_wrong = match columns().all(|other| other == wanted) {
                        true => found != wanted,
                        false => {
                            let any_order = sorted(wanted.clone());
                            columns().all(|other| sorted(other) == any_order)
                                && sorted(found.clone()) != any_order
                        }
                    };
                    wanted.iter().zip(&found).position(|(wanted, found)| wanted != found).filter(|_| is_wrong)
                };
                if let Some(line) = (0..usual[0].numbers.len()).find_map(differs) {
                    lacking.push(usual[line].text.clone());
                    added.push(lines[line].text.clone());
                }
            }
        }
    }
    let has_fixed_order = known.iter().all(|lines| lines.order == first.order);
    if has_fixed_order && lacking.len() + added.len() == before {
        let swapped = first.order.iter().zip(&run.order).find(|(wanted, found)| wanted != found);
        if let Some((wanted, found)) = swapped {
            lacking.push(first.with(wanted)[0].text.clone());
            added.push(format!("{}   (out of order)", run.with(found)[0].text));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(unchanged: &[&str], changed: &str) -> Vec<String> {
        let run = |text: &str| Transcript {
            status: Some(0),
            streams: [text.split(';').map(Into::into).collect(), vec![]],
        };
        let mut expected = Expected::default();
        unchanged.iter().for_each(|text| expected.learn(&run(text)));
        expected.difference(&run(changed))
    }

    #[test]
    fn what_differs_between_unchanged_runs_may_differ() {
        for (unchanged, changed) in [
            (["pid 12 up", "pid 13 up"], "pid 99 up"),
            (["2026-01-01 10:00:01.5 took 3 ms"; 2], "2026-01-02 11:07:09.25 took 0 ms"),
            (["startup in [950] milliseconds"; 2], "startup in [1,250] milliseconds"),
            (["a;b 1;b 2", "b 2;b 1;a"], "b 1;a;b 2"),
            (["in /tmp/abc;done", "in /tmp/xyz;done"], "in /tmp/qrs;done"),
            (["tick;done", "tick;tick;done"], "tick;tick;tick;done"),
        ] {
            assert_eq!(difference(&unchanged, changed), [""; 0], "{changed}");
        }
    }

    #[test]
    fn anything_else_is_shown() {
        for (unchanged, changed, shown) in [
            (["pid 12 sum 42", "pid 13 sum 42"], "pid 14 sum 0", &["- pid 12 sum 42", "+ pid 14 sum 0"][..]),
            (["a;b"; 2], "a;warning;b", &["+ warning"]),
            (["a;b"; 2], "b", &["- a"]),
            (["a;b"; 2], "a;b;b", &["+ b"]),
            (["a;b"; 2], "b;a", &["- a", "+ b   (out of order)"]),
            (["1;2"; 2], "2;1", &["- 1", "+ 2"]),
            (["in abc", "in xyz"], "in qrs;oops", &["+ in qrs", "+ oops"]),
        ] {
            assert_eq!(difference(&unchanged, changed), shown, "{changed}");
        }
        assert_eq!(difference(&["a", "a;once", "a"], "a;warning"), ["+ warning"]);
        let mut expected = Expected::default();
        expected.learn(&Transcript { status: Some(0), ..Transcript::default() });
        let failed = Transcript { status: Some(1), ..Transcript::default() };
        assert_eq!(expected.difference(&failed), ["- (exit status 0)", "+ (exit status 1)"]);
    }
}
