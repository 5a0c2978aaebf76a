//! What a reader needs beside the figures of a comparison: what was compared, and what was not looked at.

use clinit_analysis::diff::{Diff, Jvm, Speed, Verdict};

use super::DiffReport;
use crate::{
    provenance::{busy_machine, jvm_of_several},
    text::{count, thousands},
};

const SIDES: [&str; 2] = ["base", "head"];
const LATER_CLASSES_NAMED: usize = 3;
const ENOUGH_TO_NAME_A_CLASS: usize = 5;

/// Makes the user's text safe for a format.
pub(crate) type Show<'a> = &'a dyn Fn(&str) -> String;

impl DiffReport<'_> {
    /// Whole sentences.
    pub(crate) fn notes(&self, show: Show<'_>) -> Vec<String> {
        let notes = [
            self.jvms(show),
            self.backends(show),
            self.adjustment(),
            self.unjudged(),
            self.few_runs(),
            self.later_classes(show),
            self.stop(),
        ];
        notes.into_iter().flatten().chain(self.android(show)).chain(self.busy_machine()).collect()
    }

    fn jvms(&self, show: Show<'_>) -> Option<String> {
        let describe = |jvm: &Option<Jvm>| match jvm {
            Some(Jvm { main, of_several: Some(place), .. }) => {
                format!("{} ({})", show(main), jvm_of_several(*place))
            }
            Some(only) => format!("{} (the only JVM)", show(&only.main)),
            None => "the scenario".into(),
        };
        let [base, head] = self.diff.jvms.each_ref().map(describe);
        let has_several = self.diff.jvms.iter().flatten().any(|jvm| jvm.of_several.is_some());
        let sides = match base == head {
            true => format!("{base} on each side"),
            false => format!("{base} in the base with {head} in the head"),
        };
        has_several.then(|| format!("This compares {sides}; --jvm picks another."))
    }

    fn android(&self, show: Show<'_>) -> Vec<String> {
        let Diff { renamed_classes, is_of_launches, starts, api_levels, not_followed, .. } = self.diff;
        let levels = api_levels[0].zip(api_levels[1]).filter(|(base, head)| base != head);
        let notes = [
            (*renamed_classes > 0).then(|| {
                format!(
                    "Changes to {} with minified names are not listed, since each build gives those names to other classes; import both with --mapping.",
                    count(*renamed_classes, "class")
                )
            }),
            is_of_launches.then(|| "A class's time here is its loading and verifying. A slower initializer shows in startup, and under no class.".into()),
            (starts.len() > 1).then(|| format!("The runs mix {} starts, and that is part of the change.", show(&starts.join(" and ")))),
            levels.map(|(base, head)| format!("The base is at API level {base} and the head at {head}, and that is part of the change.")),
        ];
        let left_out = not_followed
            .iter()
            .map(|phrase| format!("The head's estimate does not follow {}.", show(phrase)));
        notes.into_iter().flatten().chain(left_out).collect()
    }

    fn backends(&self, show: Show<'_>) -> Option<String> {
        let names: Vec<_> = self.diff.backends.iter().map(|name| show(name)).collect();
        (names.len() > 1).then(|| {
            format!("The back ends differ ({}), and that is part of the change.", names.join(" and "))
        })
    }

    /// Of thousands of classes, one must stand far out of the noise to be listed.
    fn few_runs(&self) -> Option<String> {
        let runs = self.diff.startup.base_ns.len().min(self.diff.startup.head_ns.len());
        ((2..ENOUGH_TO_NAME_A_CLASS).contains(&runs) && !self.diff.is_exact && self.diff.verdict != Verdict::Unchanged).then(|| {
            format!("With {runs} runs a class can change by much and not be listed; record {ENOUGH_TO_NAME_A_CLASS} or more.")
        })
    }

    fn adjustment(&self) -> Option<String> {
        let machine = &self.diff.machine;
        let is_adjusted =
            self.metrics().iter().any(|(_, metric)| metric.is_judged && metric.unadjusted.is_some());
        let waiting =
            if is_adjusted { "Only waiting for a core is evened out" } else { "The times are as timed" };
        let drift = if machine.in_turns {
            ""
        } else {
            " The sides were not recorded in turns, so the machine may be the cause."
        };
        match machine.speed {
            Speed::Controlled(classes) if is_adjusted => Some(format!(
                "Adjusted for the machine's speed, as {} show it{}. A change that slows all classes alike shows only as timed.",
                count(classes, "unchanged class"),
                if machine.evens_out_waiting { ", and for waiting for a core" } else { "" }
            )),
            Speed::Shifted(share) => {
                let way = if share > 0.0 { "slower" } else { "faster" };
                Some(format!(
                    "All classes alike are {:.0}% {way} in the head.{drift} {waiting}.",
                    100.0 * share.abs()
                ))
            }
            Speed::ManyChanged => Some(format!(
                "Too much of the work changed for the rest to show the machine's speed.{drift} {waiting}."
            )),
            _ => is_adjusted.then(|| format!("{waiting}.")),
        }
    }

    fn unjudged(&self) -> Option<String> {
        let (name, _) = self
            .metrics()
            .into_iter()
            .find(|(_, metric)| !metric.is_judged && metric.verdict == Verdict::Regressed)?;
        (self.diff.verdict != Verdict::Regressed)
            .then(|| format!("The growth of {name} is over the limit; --judge both would fail on it."))
    }

    fn later_classes(&self, show: Show<'_>) -> Option<String> {
        let (later, unit) = (&self.diff.later_classes, self.unit());
        let named = later.iter().take(LATER_CLASSES_NAMED).map(|class| {
            format!(
                "{} ({}, {} {})",
                show(&class.name),
                class.kind.as_str(),
                unit.signed(class.cost.delta()),
                unit.name
            )
        });
        let more = later.len().checked_sub(LATER_CLASSES_NAMED).filter(|&more| more > 0);
        let list: Vec<_> = named.chain(more.map(|more| format!("and {} more", thousands(more)))).collect();
        (!later.is_empty()).then(|| {
            format!(
                "After the milestone, where nothing is judged, {} changed: {}.",
                count(later.len(), "class"),
                list.join(", ")
            )
        })
    }

    fn stop(&self) -> Option<String> {
        let (budget, runs) = (self.budget?, self.diff.startup.base_ns.len());
        let reason = match Diff::LOOKS.last() {
            _ if self.diff.is_settled() => "at this verdict".into(),
            Some(&most) if runs >= most => "the most without --runs".into(),
            _ => format!("when the --budget of {} s was spent", budget.as_secs_f64()),
        };
        Some(format!(
            "Stopped after {} of each, {reason}. The intervals allow for stopping early.",
            count(runs, "run")
        ))
    }

    fn busy_machine(&self) -> impl Iterator<Item = String> {
        let runs = [&self.diff.startup.base_ns, &self.diff.startup.head_ns].map(Vec::len);
        let sides = SIDES.into_iter().zip(self.diff.machine.busy).zip(runs);
        sides.filter_map(|((side, busy), runs)| {
            busy.map(|(typical, busy)| format!("For the {side}, {}.", busy_machine(typical, busy, runs)))
        })
    }
}
