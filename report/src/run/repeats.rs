//! Repeated runs, in the table, JSON and CSV.

use std::{
    cmp::Reverse,
    io::{self, Write},
    sync::LazyLock,
};

use clinit_runtime::{Engine, Repeats, Spread, Spreads};
use itertools::{Itertools, iproduct};
use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{Column, GroupBy, RunReport, StuckThread, table::DEFAULT_TOP};
use crate::{
    grid::{ALARM, BOLD, write_grid},
    json::Percentiles,
    text::{Unit, count, percent, printable, thousands, time},
};

const TIMES: [&str; 3] = ["inclusive", "exclusive", "self"];

#[derive(Serialize)]
pub(super) struct RunsJson<'a> {
    count: usize,
    jitter: f64,
    seed: u64,
    startup_ns: Option<Percentiles>,
    #[serde(flatten)]
    sums: SpreadsJson,
    deadlocks: usize,
    deadlock_share: f64,
    unreached: usize,
    first_deadlock: Vec<StuckThread<'a>>,
    samples_ns: &'a [Option<u64>],
    threads: Vec<NamedJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<Vec<NamedJson<'a>>>,
    classes: Vec<NamedJson<'a>>,
}

#[derive(Serialize)]
struct SpreadsJson {
    inclusive_ns: Option<Percentiles>,
    exclusive_ns: Option<Percentiles>,
    self_ns: Option<Percentiles>,
}

#[derive(Serialize)]
struct NamedJson<'a> {
    name: &'a str,
    runs: usize,
    #[serde(flatten)]
    times: SpreadsJson,
}

impl SpreadsJson {
    fn of(spreads: Option<Spreads>) -> Self {
        let [inclusive_ns, exclusive_ns, self_ns] = [0, 1, 2].map(|time| Some(three(&spreads?)[time].into()));
        Self { inclusive_ns, exclusive_ns, self_ns }
    }
}

/// What repeated runs add to a row of CSV. A row that no run had in startup has empty cells.
#[derive(Default)]
pub(super) struct SpreadColumns(pub Option<Spreads>);

impl Serialize for SpreadColumns {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        static HEADINGS: LazyLock<Vec<String>> = LazyLock::new(|| {
            iproduct!(TIMES, ["min", "p50", "p90", "p99", "max"])
                .map(|(time, rank)| format!("{time}_{rank}_ns"))
                .collect()
        });
        let mut out = serializer.serialize_struct("SpreadColumns", 1 + HEADINGS.len())?;
        out.serialize_field("runs", &self.0.map_or(0, |spreads| spreads.runs))?;
        let mut cells = self.0.iter().flat_map(three).flat_map(five);
        HEADINGS.iter().try_for_each(|heading| out.serialize_field(heading, &cells.next()))?;
        out.end()
    }
}

fn three(spreads: &Spreads) -> [Spread; 3] {
    [spreads.inclusive_ns, spreads.exclusive_ns, spreads.self_ns]
}

fn five(spread: Spread) -> [u64; 5] {
    [spread.min, spread.p50, spread.p90, spread.p99, spread.max]
}

impl<'a> RunReport<'a> {
    pub(super) fn write_repeats(&self, out: &mut dyn Write, repeats: &Repeats) -> io::Result<()> {
        let (runs, jitter) = (repeats.startup_ns.len(), repeats.jitter);
        write!(out, "\n{BOLD}{}{BOLD:#}", count(runs, "run"))?;
        let percentage = (jitter.share() * 100.0) as f32;
        match (self.scenario.has_ranges(), jitter.share() > 0.0) {
            (true, true) => {
                write!(out, " with each range drawn from, and each other time varied by up to {percentage}%")?
            }
            (true, false) => write!(out, " with each range drawn from")?,
            (false, true) => write!(out, " with each time varied by up to {percentage}%")?,
            (false, false) if self.engine == Engine::Virtual => {
                write!(out, ", all alike: give --jitter, or a step a range")?
            }
            (false, false) => {}
        }
        if self.scenario.has_ranges() || jitter.share() > 0.0 {
            write!(out, ", seed {}", jitter.seed())?;
        }
        writeln!(out)?;
        let startup =
            Spread::of(repeats.startup_ns.iter().flatten().copied()).map(|spread| ("startup", spread));
        let sums = repeats.global().into_iter().flat_map(|sums| TIMES.into_iter().zip(three(&sums)));
        for (name, spread) in startup.into_iter().chain(sums) {
            let [min, p50, p90, p99, max] = five(spread).map(time);
            writeln!(out, "  {name}: min {min}, p50 {p50}, p90 {p90}, p99 {p99}, max {max}")?;
        }
        if repeats.unreached > 0 {
            writeln!(
                out,
                "  ended before the mark: {} of {}",
                thousands(repeats.unreached),
                thousands(runs)
            )?;
        }
        let style = if repeats.deadlocks > 0 { ALARM } else { anstyle::Style::new() };
        let share = percent(repeats.deadlocks as u128, runs as u128);
        write!(
            out,
            "  {style}deadlocks: {} of {} ({share}){style:#}",
            thousands(repeats.deadlocks),
            thousands(runs)
        )?;
        if repeats.deadlocks == 0 || !self.run.deadlock.is_empty() {
            return writeln!(out);
        }
        writeln!(out, ". In the first:")?;
        self.write_stuck(out, &repeats.first_deadlock)
    }

    /// The threads, then the top classes or groups.
    pub(super) fn write_spreads(&self, out: &mut dyn Write, repeats: &Repeats) -> io::Result<()> {
        let top = self.view.top.unwrap_or(DEFAULT_TOP);
        let threads = self.top_spreads(self.spreads(repeats, Some(GroupBy::Thread)), top.max(DEFAULT_TOP));
        let others = match self.view.group_by {
            Some(GroupBy::Thread | GroupBy::All) => Vec::new(),
            by => self.top_spreads(self.spreads(repeats, by), top),
        };
        let noun = self.view.group_by.map_or("class", GroupBy::as_str);
        let rows = threads.iter().map(|row| ("thread", row)).chain(others.iter().map(|row| (noun, row)));
        let (detailed, Some(all)) =
            (repeats.detailed_runs(), repeats.global().filter(|_| !threads.is_empty()))
        else {
            return Ok(());
        };
        let unit = Unit::for_table(threads.iter().map(|(_, spreads)| spreads.inclusive_ns.max.into()));
        let first = if detailed < all.runs { "the first " } else { "" };
        writeln!(
            out,
            "\n{BOLD}Percentiles over {first}{}{BOLD:#} ({}, in startup)",
            count(detailed, "run"),
            unit.name
        )?;
        let cells = |(noun, (name, spreads)): (&str, &(&str, Spreads))| {
            let times = three(spreads).into_iter().flat_map(|spread| [spread.p50, spread.p90, spread.p99]);
            let some = (spreads.runs < detailed).then(|| format!(" (in {})", count(spreads.runs, "run")));
            let name = format!("{noun} {}{}", printable(name), some.unwrap_or_default());
            times.map(|ns| unit.number(ns)).chain([name]).collect()
        };
        let headings =
            ["inclusive p50", "p90", "p99", "exclusive p50", "p90", "p99", "self p50", "p90", "p99", "<of"];
        write_grid(out, &headings, rows.map(cells))
    }

    /// By name, for each class or group that any run had in startup.
    pub(super) fn spreads(&self, repeats: &Repeats, by: Option<GroupBy>) -> Vec<(&'a str, Spreads)> {
        match by {
            None => repeats
                .by_class()
                .into_iter()
                .map(|(class, spreads)| (self.scenario.class_name(class), spreads))
                .collect(),
            Some(by @ GroupBy::All) => Vec::from_iter(repeats.global().map(|spreads| (by.as_str(), spreads))),
            Some(by) => repeats.by_group(|class, thread| self.group_name(by, class, thread)),
        }
    }

    fn top_spreads(&self, rows: Vec<(&'a str, Spreads)>, top: usize) -> Vec<(&'a str, Spreads)> {
        let median = |spreads: &Spreads| match self.view.sort {
            Some(Column::Inclusive) => spreads.inclusive_ns.p50,
            Some(Column::Exclusive) => spreads.exclusive_ns.p50,
            _ => spreads.self_ns.p50,
        };
        rows.into_iter().sorted_by_key(|(_, spreads)| Reverse(median(spreads))).take(top).collect()
    }

    pub(super) fn runs_json(&self, repeats: &'a Repeats) -> RunsJson<'a> {
        let named = |by, top: Option<usize>| {
            let rows = self.spreads(repeats, by);
            let rows = if let Some(top) = top { self.top_spreads(rows, top) } else { rows };
            let json = |(name, spreads): (_, Spreads)| NamedJson {
                name,
                runs: spreads.runs,
                times: SpreadsJson::of(Some(spreads)),
            };
            rows.into_iter().map(json).collect()
        };
        let (count, view) = (repeats.startup_ns.len(), self.view);
        RunsJson {
            count,
            jitter: repeats.jitter.share(),
            seed: repeats.jitter.seed(),
            startup_ns: Spread::of(repeats.startup_ns.iter().flatten().copied()).map(Into::into),
            sums: SpreadsJson::of(repeats.global()),
            deadlocks: repeats.deadlocks,
            deadlock_share: repeats.deadlocks as f64 / count as f64,
            unreached: repeats.unreached,
            first_deadlock: self.stuck_threads(&repeats.first_deadlock),
            samples_ns: &repeats.startup_ns,
            threads: named(Some(GroupBy::Thread), None),
            groups: view.group_by.map(|by| named(Some(by), view.top)),
            classes: named(None, view.top.filter(|_| view.group_by.is_none())),
        }
    }
}
