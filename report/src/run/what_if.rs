//! Before and after a change.

use std::io::{self, Write};

use clinit_analysis::{Action, Change, Saving, SideEffect, WhatIf};
use clinit_runtime::Run;
use serde::Serialize;

use super::{RunReport, json::outcome_word, sums::Sums};
use crate::{
    grid::{BOLD, DIM, write_grid},
    text::{Unit, count, printable, saving, thousands, time},
};

/// What a changed scenario's run is compared with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison<'a> {
    pub before: &'a Run,
    pub changes: &'a [Change],
    pub saving: Option<Saving>,
    pub side_effect: Option<SideEffect>,
}

#[derive(Serialize)]
pub(crate) struct WhatIfJson<'a> {
    changes: Vec<ChangeJson<'a>>,
    before: Side,
    after: Side,
    saves_min_ns: Option<i64>,
    saves_max_ns: Option<i64>,
}

#[derive(Serialize)]
struct ChangeJson<'a> {
    action: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    factor: Option<f64>,
    classes: Vec<&'a str>,
}

#[derive(Serialize)]
struct Side {
    outcome: &'static str,
    startup_ns: Option<u64>,
    wall_ns: u64,
    startup_total: Sums,
}

impl From<&Run> for Side {
    fn from(run: &Run) -> Self {
        let (startup_ns, startup_total) = (run.startup_ns(), run.startup_total().into());
        Self { outcome: outcome_word(run), startup_ns, wall_ns: run.wall_ns, startup_total }
    }
}

/// `Saves 3.00 ms`, `Costs 6.00 ms`, or both.
pub(crate) fn effect(range: Saving) -> String {
    let (low, high) = (range.least_ns.min(range.possible_ns), range.least_ns.max(range.possible_ns));
    let mut cost = Saving::default();
    (cost.least_ns, cost.possible_ns) = (-high, -low);
    match (low, high) {
        (0.., _) => format!("Saves {}", saving(range)),
        (_, ..=0) => format!("Costs {}", saving(cost)),
        _ => {
            format!("Costs up to {}, or saves up to {}", time(low.unsigned_abs()), time(high.unsigned_abs()))
        }
    }
}

fn factor(action: Action) -> Option<f64> {
    if let Action::Scale(factor) = action { Some(factor) } else { None }
}

impl<'a> RunReport<'a> {
    /// The report of a changed scenario, with the run `before` the `changes` beside it.
    pub fn of_what_if(what_if: &'a WhatIf, changes: &'a [Change], before: &'a Run) -> Self {
        let comparison =
            Comparison { before, changes, saving: what_if.saving, side_effect: what_if.side_effect };
        Self { comparison: Some(comparison), ..Self::new(&what_if.scenario, &what_if.run) }
    }

    /// A line for each change, such as `lazy a.B`.
    pub(crate) fn describe_changes(&self, changes: &[Change]) -> Vec<String> {
        let describe = |change: &Change| {
            let Some(first) = change.classes.first().map(|&class| self.scenario.class_name(class)) else {
                return change.action.as_str().into();
            };
            let more = (change.classes.len() > 1)
                .then(|| format!(" and {}", count(change.classes.len() - 1, "other")));
            let by = factor(change.action).map(|factor| format!(" by {factor}"));
            format!(
                "{} {}{}{}",
                change.action.as_str(),
                printable(first),
                more.unwrap_or_default(),
                by.unwrap_or_default()
            )
        };
        changes.iter().map(describe).collect()
    }

    pub(crate) fn what_if_json(&self, comparison: Comparison<'a>) -> WhatIfJson<'a> {
        let change = |change: &Change| ChangeJson {
            action: change.action.as_str(),
            factor: factor(change.action),
            classes: change.classes.iter().map(|&class| self.scenario.class_name(class)).collect(),
        };
        WhatIfJson {
            changes: comparison.changes.iter().map(change).collect(),
            before: comparison.before.into(),
            after: self.run.into(),
            saves_min_ns: comparison.saving.map(|saving| saving.least_ns),
            saves_max_ns: comparison.saving.map(|saving| saving.possible_ns),
        }
    }

    pub(super) fn write_what_if(&self, out: &mut dyn Write, comparison: Comparison<'_>) -> io::Result<()> {
        writeln!(out, "{BOLD}What if:{BOLD:#} {}", self.describe_changes(comparison.changes).join(", "))?;
        let runs = [("before", comparison.before), ("after", self.run)];
        let unit =
            Unit::for_table(runs.map(|(_, run)| run.startup_total().inclusive_ns.max(run.wall_ns.into())));
        let rows = runs.map(|(label, run)| {
            let sums = run.startup_total();
            let startup = run.startup_ns().map_or("never".into(), |ns| unit.number(ns));
            let times = [sums.inclusive_ns, sums.exclusive_ns, sums.self_ns].map(|ns| unit.number(ns));
            let note = if run.deadlock.is_empty() { "" } else { "deadlock" };
            [label.into(), startup, thousands(sums.claimed() as usize)]
                .into_iter()
                .chain(times)
                .chain([note.into()])
                .collect()
        });
        let corner = format!("<{}", unit.name);
        write_grid(out, &[&corner, "startup", "classes", "inclusive", "exclusive", "self", "<"], rows)?;
        match comparison.saving {
            Some(range) if range.least_ns != range.possible_ns => {
                writeln!(out, "  {BOLD}{}{BOLD:#}", effect(range))?;
                writeln!(
                    out,
                    "  {DIM}It is a range, since a recording does not show every use. What follows is the better case.{DIM:#}"
                )?;
            }
            Some(exact) => writeln!(out, "  {BOLD}{}{BOLD:#}", effect(exact))?,
            None => {}
        }
        self.recordings.iter().try_for_each(|recordings| recordings.write_savings(out))?;
        writeln!(out)
    }
}
