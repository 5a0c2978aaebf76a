//! The answer to `diff`. The table and the Markdown say the same things, which are worded here.

mod headline;
mod json;
mod markdown;
mod table;

use clinit_analysis::diff::{ChangeKind, ClassChange, Diff, Metric, Trigger};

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
}

const METRIC_HEADINGS: [&str; 6] = ["base", "head", "change", "%", "95% interval", "<verdict"];

impl<'a> DiffReport<'a> {
    /// The default view of a comparison.
    pub fn new(diff: &'a Diff, names: [&'a str; 2]) -> Self {
        Self { diff, names, top: None }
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

    fn metric_rows(&self) -> [Vec<String>; 2] {
        let unit = self.unit();
        self.metrics().map(|(name, Metric { difference, verdict, .. })| {
            let share = if difference.base() > 0.0 {
                format!("{:+.1}", 100.0 * difference.delta() / difference.base())
            } else {
                "-".into()
            };
            let interval = match difference.interval() {
                _ if self.diff.is_exact => "exact".into(),
                Some((low, high)) => format!("{} to {}", unit.signed(low), unit.signed(high)),
                None => "unknown".into(),
            };
            let [base, head] =
                [difference.base(), difference.head()].map(|ns| unit.number(ns.round() as u128));
            vec![
                name.into(),
                base,
                head,
                unit.signed(difference.delta()),
                share,
                interval,
                verdict.as_str().into(),
            ]
        })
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
            Some(format!("used at {}", show(site)))
        }
        (ChangeKind::Added, _, Some(new)) => Some(format!("needed by {}", user(new))),
        (ChangeKind::Removed, ..) => None,
        (_, Some(old), Some(new)) if class.moved => Some(format!("from {} to {}", user(old), user(new))),
        _ => (class.load_delta_ns.abs() > class.cost.delta().abs() / 2.0)
            .then(|| "mostly in its load cost".into()),
    }
}
