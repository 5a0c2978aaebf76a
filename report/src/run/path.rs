//! The critical path, as a line of the table and as JSON.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    io::{self, Write},
};

use clinit_analysis::CriticalPath;
use serde::Serialize;

use super::{RunReport, table::LONGEST_THREAD_NAME};
use crate::{
    grid::BOLD,
    text::{count, percent, shortened, time},
};

const MOST_LEGS_SHOWN: usize = 4;

#[derive(Serialize)]
pub(super) struct LegJson<'a> {
    thread: &'a str,
    start_ns: u64,
    end_ns: u64,
    waits_for: Option<&'a str>,
    kind: Option<&'static str>,
}

impl<'a> RunReport<'a> {
    pub(super) fn path_json(&self, path: &CriticalPath) -> Vec<LegJson<'a>> {
        let legs = path.legs().iter().map(|leg| LegJson {
            thread: self.scenario.thread_name(leg.thread),
            start_ns: leg.start_ns,
            end_ns: leg.end_ns,
            waits_for: leg.after.map(|blocker| self.scenario.blocker_name(blocker)),
            kind: leg.after.map(|blocker| blocker.kind()),
        });
        legs.collect()
    }

    pub(super) fn write_path(&self, out: &mut dyn Write, path: &CriticalPath) -> io::Result<()> {
        let Some(startup_ns) = self.run.startup_ns().filter(|_| !path.legs().is_empty()) else {
            return Ok(());
        };
        let legs = path.legs().iter().map(|leg| (leg.thread, leg.end_ns - leg.start_ns));
        let show = |(thread, ns)| {
            format!("{} {}", shortened(self.scenario.thread_name(thread), LONGEST_THREAD_NAME), time(ns))
        };
        let route = if legs.len() <= MOST_LEGS_SHOWN {
            legs.map(show).collect::<Vec<_>>().join(" → ")
        } else {
            let mut by_thread = BTreeMap::new();
            legs.for_each(|(thread, ns)| *by_thread.entry(thread).or_insert(0) += ns);
            let mut longest: Vec<_> = by_thread.into_iter().collect();
            longest.sort_by_key(|&(_, ns)| Reverse(ns));
            let most: Vec<_> = longest.into_iter().take(MOST_LEGS_SHOWN - 1).map(show).collect();
            format!("{}, mostly {}", count(path.legs().len(), "leg"), most.join(", "))
        };
        let share = percent(self.initializing_ns(path).into(), startup_ns.into());
        writeln!(out, "{BOLD}Critical path:{BOLD:#} {route}; {share} of it {}", self.initializing_phrase())
    }
}
