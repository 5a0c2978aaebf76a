//! Where startup went, as the opening of a table, as JSON and for the page.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use clinit_analysis::{CriticalPath, StartupBudget};
use clinit_runtime::{Origin, SleepCause, Step};
use serde::Serialize;

use super::RunReport;
use crate::{
    grid::{BOLD, DIM},
    text::{percent, time},
};

const CAUSES_SHOWN: usize = 3;

/// Its values add up to startup, so it can have no other key.
#[derive(Serialize)]
pub(super) struct BudgetJson {
    boot_ns: u64,
    loading_ns: u64,
    initializers_ns: u64,
    other_ns: u64,
    waiting_ns: u64,
}

#[derive(Serialize)]
pub(super) struct DetailsJson {
    loading_inside_ns: u64,
    loading_outside_ns: u64,
    waiting_ns: BTreeMap<&'static str, u64>,
}

#[derive(Serialize)]
pub(crate) struct Part {
    name: &'static str,
    ns: u64,
    note: String,
}

impl RunReport<'_> {
    fn budget(&self) -> Option<StartupBudget> {
        match self.critical_path {
            Some(path) => StartupBudget::of(self.scenario, self.run, path),
            None => StartupBudget::of(self.scenario, self.run, &CriticalPath::of(self.run)),
        }
    }

    /// How much of the critical path is inside initializers, with their loading and waiting. Those of the boot are not.
    pub(crate) fn initializing_ns(&self, path: &CriticalPath) -> u64 {
        let budget = StartupBudget::of(self.scenario, self.run, path);
        budget.map_or(path.initializing_ns(), |budget| {
            let outside_ns = if self.launch().is_some() { budget.loading_outside_ns } else { 0 };
            budget.initializers_ns + budget.loading_inside_ns + budget.waiting_inside_ns + outside_ns
        })
    }

    /// What that share is called.
    pub(crate) fn initializing_phrase(&self) -> &'static str {
        if self.launch().is_some() { "loading and verifying classes" } else { "in initializers" }
    }

    pub(super) fn budget_json(&self) -> Option<(BudgetJson, DetailsJson)> {
        let budget = self.budget()?;
        let StartupBudget {
            boot_ns, loading_inside_ns, loading_outside_ns, initializers_ns, other_ns, ..
        } = budget;
        let by_cause =
            budget.waits.iter().map(|&(cause, ns)| (cause.map_or("unknown", SleepCause::as_str), ns));
        Some((
            BudgetJson {
                boot_ns,
                loading_ns: budget.loading_ns(),
                initializers_ns,
                other_ns,
                waiting_ns: budget.waiting_ns(),
            },
            DetailsJson { loading_inside_ns, loading_outside_ns, waiting_ns: by_cause.collect() },
        ))
    }

    /// Those that take time. Without a budget there are none.
    pub(crate) fn budget_parts(&self) -> Vec<Part> {
        let Some(budget) = self.budget() else { return Vec::new() };
        let sees_loading = self.scenario.all_steps().iter().any(|step| matches!(step, Step::Load(..)));
        let with_loading = if sees_loading || self.scenario.info().origin == Origin::Written {
            ""
        } else {
            "; loading was not seen, and is part of it"
        };
        let cause = |&(cause, ns): &(Option<SleepCause>, u64)| {
            format!("{} {}", cause.map_or("no known cause", SleepCause::phrase), time(ns))
        };
        let causes: Vec<_> = budget.waits.iter().take(CAUSES_SHOWN).map(cause).collect();
        let (inside, outside) = (time(budget.loading_inside_ns), time(budget.loading_outside_ns));
        let mut parts = [
            ("boot", budget.boot_ns, "the JVM, before it turns to the program".into()),
            (
                "loading",
                budget.loading_ns(),
                format!("and linking: {inside} inside initializers, {outside} outside"),
            ),
            ("initializers", budget.initializers_ns, format!("their own code{with_loading}")),
            ("other code", budget.other_ns, format!("in no initializer{with_loading}")),
            (
                "waiting",
                budget.waiting_ns(),
                causes.join(", ") + if budget.waits.len() > CAUSES_SHOWN { ", and more" } else { "" },
            ),
        ];
        if self.launch().is_some() {
            parts[0].2 = "Android, before the app's main thread takes over".into();
            parts[1].2 = "and verifying, on the main thread".into();
            parts[3].2 =
                "the rest, with initializers and waits, which the trace's class slices do not show".into();
        }
        parts
            .into_iter()
            .filter(|&(_, ns, _)| ns > 0)
            .map(|(name, ns, note)| Part { name, ns, note })
            .collect()
    }

    pub(super) fn write_budget(&self, out: &mut dyn Write) -> io::Result<()> {
        let (parts, startup_ns) = (self.budget_parts(), self.run.startup_ns().unwrap_or(0));
        let Some(width) = parts.iter().map(|part| time(part.ns).chars().count()).max() else { return Ok(()) };
        writeln!(out, "\n{BOLD}Where it went{BOLD:#}, along that path")?;
        parts.iter().try_for_each(|Part { name, ns, note }| {
            writeln!(
                out,
                "  {name:12}  {:>width$}  {:>6}  {DIM}{note}{DIM:#}",
                time(*ns),
                percent((*ns).into(), startup_ns.into())
            )
        })
    }

    pub(crate) fn write_budget_line(&self, out: &mut dyn Write) -> io::Result<()> {
        let startup_ns = self.run.startup_ns().unwrap_or(0);
        let share = |part: &Part| format!("{} {}", part.name, percent(part.ns.into(), startup_ns.into()));
        let shares: Vec<_> = self.budget_parts().iter().map(share).collect();
        if shares.is_empty() {
            Ok(())
        } else {
            writeln!(out, "{BOLD}Where it went:{BOLD:#} {}", shares.join(", "))
        }
    }
}
