//! The report for a terminal: the answer first, on one screen.

use std::{
    borrow::Cow,
    cmp::Reverse,
    io::{self, Write},
};

use clinit_analysis::{CriticalPath, Overcount};
use clinit_runtime::{Ending, Origin, ThreadRun, Totals};

use super::{
    Column, GroupBy, RunReport,
    overcount::{NAMED_IN_A_TABLE, overcount_notes},
    rows::Row,
};
use crate::{
    evidence::FailureJson,
    grid::{ALARM, BOLD, DIM, write_grid},
    text::{Unit, count, percent, printable, shortened, thousands, time},
};

pub(super) const DEFAULT_TOP: usize = 10;
/// A thread needs a fraction of this to start and to end.
const IDLE_BELOW_NS: u64 = 2_000_000;
const MOST_FAILURES: usize = 50;
pub(super) const LONGEST_THREAD_NAME: usize = 24;

impl RunReport<'_> {
    /// Writes the report as styled text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(comparison) = self.comparison {
            self.write_what_if(out, comparison)?;
        }
        self.write_headline(out)?;
        self.critical_path.iter().try_for_each(|path| self.write_path(out, path))?;
        self.write_stuck(out, &self.run.deadlock)?;
        self.write_budget(out)?;
        if let Some(repeats) = self.repeats {
            self.write_repeats(out, repeats)?;
        }
        self.write_sums(out)?;
        self.write_failures(out)?;
        self.write_threads(out)?;
        self.write_top(out)?;
        self.write_listings(out)?;
        self.repeats.iter().try_for_each(|repeats| self.write_spreads(out, repeats))?;
        self.write_methods(out)
    }

    fn write_failures(&self, out: &mut dyn Write) -> io::Result<()> {
        let failed: Vec<_> =
            self.run.classes.iter().filter(|claimed| claimed.ending == Ending::Failed).collect();
        if failed.is_empty() {
            return Ok(());
        }
        writeln!(
            out,
            "\n{ALARM}{} failed{ALARM:#}; clinit why CLASS says more",
            count(failed.len(), "class")
        )?;
        let most = self.view.top.unwrap_or(0).max(MOST_FAILURES);
        for failure in failed.iter().take(most).filter_map(|claimed| FailureJson::of(self.scenario, claimed))
        {
            let summary = failure.summary().map(|summary| format!(": {summary}"));
            writeln!(out, "  {}{}", printable(failure.class), summary.unwrap_or_default())?;
        }
        if failed.len() > most {
            writeln!(out, "  ({} more)", thousands(failed.len() - most))
        } else {
            Ok(())
        }
    }

    fn write_sums(&self, out: &mut dyn Write) -> io::Result<()> {
        let sums = self.run.startup_total();
        let later = self.run.total.claimed() - sums.claimed();
        let notes: Vec<_> =
            [(sums.failed, "failed"), (sums.unfinished, "unfinished"), (later, "more after it")]
                .into_iter()
                .filter(|&(number, _)| number > 0)
                .map(|(number, what)| format!(", {} {what}", thousands(number as usize)))
                .collect();
        writeln!(
            out,
            "\n{BOLD}{} in startup{BOLD:#}{}",
            count(sums.claimed() as usize, "class"),
            notes.concat()
        )?;

        let overcount = Overcount::of(self.run, NAMED_IN_A_TABLE);
        let [inclusive, exclusive] = overcount_notes(&overcount, sums.self_ns);
        let loading = match sums.loading_ns {
            ns if ns == 0 || self.launch().is_some() => String::new(),
            ns => format!("; {} of it is loading and linking", percent(ns, sums.self_ns)),
        };
        let lines = [
            ("inclusive", sums.inclusive_ns, inclusive),
            ("exclusive", sums.exclusive_ns, exclusive),
            ("self", sums.self_ns, format!("counts nothing twice{loading}")),
        ];
        let outside = (sums.all_loading_ns > sums.loading_ns).then(|| {
            (
                "outside",
                sums.all_loading_ns - sums.loading_ns,
                match self.launch() {
                    Some(_) => {
                        "verifying, which comes after a class's load; it is in the load-cost column".into()
                    }
                    None => "loading and linking in no initializer; --sort load-cost ranks it".into(),
                },
            )
        });
        let lines: Vec<_> = lines.into_iter().chain(outside).collect();
        let width = lines.iter().map(|(_, ns, _)| time(*ns).chars().count()).max().unwrap_or_default();
        lines.iter().try_for_each(|(name, ns, note)| {
            writeln!(out, "  {name:9}  {:>width$}  {DIM}{note}{DIM:#}", time(*ns))
        })?;
        self.write_recounted(out, &overcount)
    }

    /// For each thread of a recording, whether it does next to nothing, off the critical path, as the JVM's own do.
    /// A single such thread keeps its row.
    pub(crate) fn idle_threads(&self) -> Vec<bool> {
        let path = self.critical_path.map_or_else(|| Cow::Owned(CriticalPath::of(self.run)), Cow::Borrowed);
        let legs = path.legs().iter().map(|leg| leg.thread);
        let stuck = self.run.deadlock.iter().map(|stuck| stuck.thread);
        let needed: foldhash::HashSet<_> = legs.chain(stuck).chain([self.scenario.threads()[0]]).collect();
        let is_idle = |thread: &ThreadRun| {
            let steps = self.scenario.thread_steps(thread.thread).iter();
            let busy_ns: u64 = steps.filter(|step| !step.is_sleep()).map(|step| step.time_ns()).sum();
            let has_initializers = thread.totals.self_ns >= u128::from(IDLE_BELOW_NS / 10);
            !has_initializers
                && busy_ns < IDLE_BELOW_NS.max(self.run.wall_ns / 100)
                && !needed.contains(&thread.thread)
        };
        let idle: Vec<_> = self.run.threads.iter().map(is_idle).collect();
        let folds = self.scenario.info().origin == Origin::Recorded
            && idle.iter().filter(|&&is_idle| is_idle).count() > 1;
        idle.into_iter().map(|is_idle| is_idle && folds).collect()
    }

    fn write_threads(&self, out: &mut dyn Write) -> io::Result<()> {
        let threads = &self.run.threads;
        // Past a screenful, the main thread and the busiest keep their rows, in declared order.
        let is_idle = self.idle_threads();
        let (idle, mut shown): (Vec<_>, Vec<_>) = (0..threads.len()).partition(|&at| is_idle[at]);
        shown[1..].sort_by_key(|&at| Reverse((threads[at].totals.self_ns, threads[at].totals.claimed())));
        let most = self.view.top.unwrap_or(0).max(DEFAULT_TOP);
        let rest = if shown.len() > most + 1 { shown.split_off(most) } else { Vec::new() };
        shown.sort_unstable();

        let unit = Unit::for_table(
            threads.iter().map(|thread| thread.totals.self_ns).chain([self.run.wall_ns.into()]),
        );
        let cells = |name: String, sums: &Totals| {
            let times = [sums.inclusive_ns, sums.exclusive_ns, sums.self_ns, sums.blocked_ns]
                .map(|ns| unit.number(ns));
            [name, thousands(sums.claimed() as usize)].into_iter().chain(times).collect::<Vec<_>>()
        };
        let rows = shown.iter().map(|&at| {
            let thread = &threads[at];
            let name = shortened(self.scenario.thread_name(thread.thread), LONGEST_THREAD_NAME);
            let life = [
                unit.number(thread.start_ns),
                unit.number(thread.end_ns),
                ending_note(thread.ending).unwrap_or_default().into(),
            ];
            [cells(name, &thread.totals), life.into()].concat()
        });
        let others = [(rest, "more"), (idle, "idle")].into_iter().filter(|(group, _)| !group.is_empty()).map(
            |(group, word)| {
                cells(
                    format!("({} {word})", thousands(group.len())),
                    &group.iter().map(|&at| threads[at].totals).sum(),
                )
            },
        );
        writeln!(out, "\n{BOLD}{}{BOLD:#} ({}, whole run)", count(threads.len(), "thread"), unit.name)?;
        let headings =
            ["<thread", "classes", "inclusive", "exclusive", "self", "blocked", "start", "end", "<"];
        write_grid(out, &headings, rows.chain(others))
    }

    fn write_top(&self, out: &mut dyn Write) -> io::Result<()> {
        let usual = if self.launch().is_some() { Column::LoadCost } else { Column::SelfTime };
        let order @ (sort, _) = (self.view.sort.unwrap_or(usual), self.view.top.unwrap_or(DEFAULT_TOP));
        let (rows, all): (Vec<_>, _) = match self.view.group_by {
            Some(by) => self.top_groups(by, order),
            None => (
                self.top_classes_of_startup(order).into_iter().map(|claim| self.class_row(claim)).collect(),
                self.run.classes.len(),
            ),
        };
        if rows.is_empty() {
            return Ok(());
        }
        let mut columns = vec![Column::Inclusive, Column::Exclusive, Column::SelfTime];
        if !columns.contains(&sort) && sort != Column::Name {
            columns.push(sort);
        }
        let unit =
            Unit::for_table(rows.iter().flat_map(|row| columns.iter().map(|&column| row.time_ns(column))));
        let noun =
            self.view.group_by.map_or("class", |by| if by == GroupBy::All { "group" } else { by.as_str() });
        let which =
            if rows.len() < all { format!("Top {} of ", thousands(rows.len())) } else { String::new() };
        let (title, units) = (format!("{which}{} by {}", count(all, noun), sort.as_str()), unit.name);
        let marked = self.critical_path.is_some() && self.view.group_by.is_none();
        let (legend, indent) = if marked { ("; * on the critical path", "  ") } else { ("", "") };
        let is_by_cost = self.launch().is_some() && sort == Column::LoadCost;
        let whole = if is_by_cost { "all load cost" } else { "self time in startup" };
        writeln!(out, "\n{BOLD}{title}{BOLD:#} ({units}; share of {whole}{legend})")?;

        let name_heading = format!("<{indent}{noun}");
        let last = ["share", if self.view.group_by.is_some() { "classes" } else { "<thread" }, &name_heading];
        let headings: Vec<_> = columns.iter().map(|column| column.as_str()).chain(last).collect();
        let cells = |row: &Row<'_>| {
            let times = columns.iter().map(|&column| unit.number(row.time_ns(column)));
            let share = match is_by_cost {
                true => percent(row.load_cost_ns, self.run.total.all_loading_ns),
                false => percent(row.startup_self_ns, self.run.startup_total().self_ns),
            };
            times.chain([share]).chain(self.describe(row)).collect()
        };
        write_grid(out, &headings, rows.iter().map(cells))
    }

    /// A group's size and name, or a class's thread and name.
    fn describe(&self, row: &Row<'_>) -> [String; 2] {
        let name = printable(row.name);
        if self.view.group_by.is_some() {
            return [thousands(row.totals.claimed() as usize), name.into()];
        }
        let class = &self.run[row.claim];
        let late = self.run.startup_timing(row.claim).is_none().then_some("after startup");
        let notes: Vec<_> = ending_note(class.ending).into_iter().chain(late).collect();
        let mark =
            self.critical_path.map_or("", |path| if path.self_ns(row.claim) > 0 { "* " } else { "  " });
        let name = if notes.is_empty() {
            format!("{mark}{name}")
        } else {
            format!("{mark}{name} ({})", notes.join(", "))
        };
        [shortened(self.scenario.thread_name(class.thread), LONGEST_THREAD_NAME), name]
    }
}

pub(crate) fn ending_note(ending: Ending) -> Option<&'static str> {
    match ending {
        Ending::Completed => None,
        Ending::Failed => Some("failed"),
        Ending::Unfinished => Some("unfinished"),
    }
}
