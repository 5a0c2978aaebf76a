//! The answer to `diff`. The table and the Markdown say the same things, which are worded here.

mod halt;
mod headline;
mod json;
mod markdown;
mod notes;
mod table;

use std::time::Duration;

use clinit_analysis::diff::{ChangeKind, ClassChange, Diff, Difference, Metric, Trigger};

pub use halt::HaltReport;
pub(crate) use json::DiffJson;

use crate::text::{Unit, count, thousands};

/// A comparison, ready to be written in any format.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DiffReport<'a> {
    /// The comparison.
    pub diff: &'a Diff,
    /// What the user called the base and the head.
    pub names: [&'a str; 2],
    /// How many classes the table and the Markdown list. Without it, fifteen.
    pub top: Option<usize>,
    /// How long a sequential comparison was allowed to go on.
    pub budget: Option<Duration>,
}

const METRIC_HEADINGS: [&str; 6] = ["base", "head", "change", "%", "95% interval", "<verdict"];

impl<'a> DiffReport<'a> {
    /// The default view of a comparison.
    pub fn new(diff: &'a Diff, names: [&'a str; 2]) -> Self {
        Self { diff, names, top: None, budget: None }
    }

    fn metrics(&self) -> [(&'static str, &'a Metric); 2] {
        [("startup", &self.diff.startup), ("self time", &self.diff.self_time)]
    }

    fn unit(&self) -> Unit {
        Unit::for_table(
            [self.diff.startup.difference.base().max(self.diff.startup.difference.head()) as u128],
        )
    }

    fn runs(&self) -> [String; 2] {
        [&self.diff.startup.base_ns, &self.diff.startup.head_ns].map(|runs| count(runs.len(), "run"))
    }

    /// Each time, and under an adjusted one the same as it was timed.
    fn metric_rows(&self) -> Vec<Vec<String>> {
        let rows = self.metrics().into_iter().flat_map(|(name, metric)| {
            let verdict = if metric.is_judged { metric.verdict.as_str() } else { "not judged" };
            let unadjusted = metric.unadjusted.filter(|_| metric.is_judged);
            let unadjusted = unadjusted.map(|plain| self.metric_row(format!("{name}, as timed"), &plain, ""));
            [self.metric_row(name.into(), &metric.difference, verdict)].into_iter().chain(unadjusted)
        });
        rows.collect()
    }

    fn metric_row(&self, name: String, difference: &Difference, verdict: &str) -> Vec<String> {
        let unit = self.unit();
        let share = match difference.base() > 0.0 {
            true => format!("{:+.1}", 100.0 * difference.delta() / difference.base()),
            false => "-".into(),
        };
        let interval = match difference.interval() {
            _ if self.diff.is_exact => if self.diff.is_estimated { "estimate" } else { "exact" }.into(),
            Some((low, high)) => format!("{} to {}", unit.signed(low), unit.signed(high)),
            None => "unknown".into(),
        };
        let [base, head] = [difference.base(), difference.head()].map(|ns| unit.number(ns.round() as u128));
        vec![name, base, head, unit.signed(difference.delta()), share, interval, verdict.into()]
    }

    /// What is said in place of an empty list of classes.
    pub(crate) fn no_class_changed(&self) -> String {
        let extent = match self.diff.startup.difference.interval() {
            _ if self.diff.is_exact => "",
            Some(_) => " beyond the noise",
            None => " by 1 ms or more",
        };
        match self.diff.later_classes.is_empty() {
            true => format!("No class changed{extent}"),
            false => format!("Up to the milestone, no class differs{extent}"),
        }
    }

    /// `3 classes changed`, and the count of each kind.
    fn class_counts(&self) -> (String, String) {
        let classes = &self.diff.classes;
        let kinds = ChangeKind::ALL.iter().filter_map(|&kind| {
            let number = classes.iter().filter(|class| class.kind == kind).count();
            (number > 0).then(|| format!("{} {}", thousands(number), kind.as_str()))
        });
        (format!("{} changed", count(classes.len(), "class")), kinds.collect::<Vec<_>>().join(", "))
    }

    fn listed(&self) -> &'a [ClassChange] {
        &self.diff.classes[..self.diff.classes.len().min(self.top.unwrap_or(15))]
    }

    /// The change, the base cost, the head cost and the kind.
    fn class_cells(&self, class: &ClassChange) -> Vec<String> {
        let unit = self.unit();
        let [base, head] = [class.cost.base(), class.cost.head()].map(|ns| unit.number(ns.round() as u128));
        vec![unit.signed(class.cost.delta()), base, head, class.kind.as_str().into()]
    }
}

/// What else there is to know of a change, with the user's text passed through `show`.
fn class_note(class: &ClassChange, show: impl Fn(&str) -> String) -> Option<String> {
    let user = |trigger: &Trigger| match &trigger.parent {
        Some(parent) => format!("{} on {}", show(parent), show(&trigger.thread)),
        None => format!("the thread {}", show(&trigger.thread)),
    };
    match (class.kind, &class.base_trigger, &class.head_trigger) {
        (ChangeKind::Added, _, Some(Trigger { site: Some(site), .. })) => {
            // An estimate's site is a whole stack, which `why` shows.
            Some(format!("used at {}", show(site.split(" from ").next().unwrap_or(site))))
        }
        (ChangeKind::Added, _, Some(new)) => Some(format!("needed by {}", user(new))),
        (ChangeKind::Removed, ..) => None,
        (_, Some(old), Some(new)) if class.moved => Some(format!("from {} to {}", user(old), user(new))),
        _ => (class.load_delta_ns.abs() > class.cost.delta().abs() / 2.0)
            .then(|| "mostly in its load cost".into()),
    }
}
