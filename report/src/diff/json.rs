//! A comparison as JSON, version 1.

use std::io::{self, Write};

use clinit_analysis::diff::{ClassChange, Metric, Trigger};
use clinit_stats::Difference;
use serde::Serialize;

use super::DiffReport;
use crate::json::{VERSION, write_json};

#[derive(Serialize)]
pub(crate) struct DiffJson<'a> {
    version: u32,
    verdict: &'static str,
    estimated: bool,
    base: &'a str,
    head: &'a str,
    exact: bool,
    failed_on_new: bool,
    newly_failed_thread: Option<&'a str>,
    runs_needed: Option<usize>,
    startup: MetricJson<'a>,
    #[serde(rename = "self")]
    self_time: MetricJson<'a>,
    classes: Vec<ClassJson<'a>>,
}

#[derive(Serialize)]
struct Delta {
    delta_ns: i128,
    base_ns: i128,
    head_ns: i128,
    low_ns: Option<i128>,
    high_ns: Option<i128>,
}

#[derive(Serialize)]
struct MetricJson<'a> {
    verdict: &'static str,
    #[serde(flatten)]
    delta: Delta,
    allowed_ns: i128,
    base_samples_ns: &'a [u128],
    head_samples_ns: &'a [u128],
}

#[derive(Serialize)]
struct ClassJson<'a> {
    name: &'a str,
    change: &'static str,
    #[serde(flatten)]
    delta: Delta,
    load_delta_ns: i128,
    moved: bool,
    base_trigger: Option<TriggerJson<'a>>,
    head_trigger: Option<TriggerJson<'a>>,
}

#[derive(Serialize)]
struct TriggerJson<'a> {
    thread: &'a str,
    parent: Option<&'a str>,
    site: Option<&'a str>,
}

fn whole(ns: f64) -> i128 {
    ns.round() as i128
}

fn delta(difference: &Difference) -> Delta {
    let (low_ns, high_ns) = difference.interval().map(|(low, high)| (whole(low), whole(high))).unzip();
    Delta {
        delta_ns: whole(difference.delta()),
        base_ns: whole(difference.base()),
        head_ns: whole(difference.head()),
        low_ns,
        high_ns,
    }
}

fn metric(metric: &Metric) -> MetricJson<'_> {
    MetricJson {
        verdict: metric.verdict.as_str(),
        delta: delta(&metric.difference),
        allowed_ns: whole(metric.allowed_ns),
        base_samples_ns: &metric.base_ns,
        head_samples_ns: &metric.head_ns,
    }
}

fn trigger(trigger: &Trigger) -> TriggerJson<'_> {
    TriggerJson { thread: &trigger.thread, parent: trigger.parent.as_deref(), site: trigger.site.as_deref() }
}

fn class(class: &ClassChange) -> ClassJson<'_> {
    ClassJson {
        name: &class.name,
        change: class.kind.as_str(),
        delta: delta(&class.cost),
        load_delta_ns: whole(class.load_delta_ns),
        moved: class.moved,
        base_trigger: class.base_trigger.as_ref().map(trigger),
        head_trigger: class.head_trigger.as_ref().map(trigger),
    }
}

impl<'a> DiffReport<'a> {
    /// Writes the report as JSON, with every class that changed.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write_json(out, &self.json())
    }

    pub(crate) fn json(&self) -> DiffJson<'a> {
        let diff = self.diff;
        DiffJson {
            version: VERSION,
            verdict: diff.verdict.as_str(),
            estimated: diff.is_estimated,
            base: self.names[0],
            head: self.names[1],
            exact: diff.is_exact,
            failed_on_new: diff.failed_on_new,
            newly_failed_thread: diff.newly_failed_thread.as_deref(),
            runs_needed: diff.runs_needed,
            startup: metric(&diff.startup),
            self_time: metric(&diff.self_time),
            classes: diff.classes.iter().map(class).collect(),
        }
    }
}
