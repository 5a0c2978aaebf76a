//! A comparison as JSON, version 1.

use std::io::{self, Write};

use clinit_analysis::diff::{ClassChange, Jvm, Machine, Metric, Speed, Trigger};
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
    base_jvm: Option<JvmJson>,
    head_jvm: Option<JvmJson>,
    judge: &'static str,
    exact: bool,
    sequential: bool,
    failed_on_new: bool,
    newly_failed_thread: Option<&'a str>,
    runs_needed: Option<usize>,
    startup: MetricJson<'a>,
    #[serde(rename = "self")]
    self_time: MetricJson<'a>,
    machine: MachineJson,
    notes: Vec<String>,
    classes: Vec<ClassJson<'a>>,
    classes_after_startup: Vec<ClassJson<'a>>,
}

#[derive(Serialize)]
pub(super) struct JvmJson {
    main: String,
    number: u32,
    count: u32,
}

impl From<&Jvm> for JvmJson {
    fn from(jvm: &Jvm) -> Self {
        let (number, count) = jvm.of_several.map_or((1, 1), |(number, count)| (number.get(), count.get()));
        Self { main: jvm.main.clone(), number, count }
    }
}

#[derive(Serialize)]
struct MachineJson {
    in_turns: bool,
    control_classes: usize,
    all_classes_slower_by: Option<f64>,
    base_busy_runs: usize,
    head_busy_runs: usize,
}

fn machine(machine: &Machine) -> MachineJson {
    let [base_busy_runs, head_busy_runs] = machine.busy.map(|busy| busy.map_or(0, |(_, runs)| runs));
    MachineJson {
        in_turns: machine.in_turns,
        control_classes: if let Speed::Controlled(classes) = machine.speed { classes } else { 0 },
        all_classes_slower_by: if let Speed::Shifted(share) = machine.speed { Some(share) } else { None },
        base_busy_runs,
        head_busy_runs,
    }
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
    judged: bool,
    unadjusted: Option<Delta>,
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
        judged: metric.is_judged,
        unadjusted: metric.unadjusted.as_ref().map(delta),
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
            base_jvm: diff.jvms[0].as_ref().map(Into::into),
            head_jvm: diff.jvms[1].as_ref().map(Into::into),
            judge: diff.judge.as_str(),
            exact: diff.is_exact && !diff.is_estimated,
            sequential: diff.is_sequential,
            failed_on_new: diff.failed_on_new,
            newly_failed_thread: diff.newly_failed_thread.as_deref(),
            runs_needed: diff.runs_needed,
            startup: metric(&diff.startup),
            self_time: metric(&diff.self_time),
            machine: machine(&diff.machine),
            notes: self.notes(&str::to_owned),
            classes: diff.classes.iter().map(class).collect(),
            classes_after_startup: diff.later_classes.iter().map(class).collect(),
        }
    }
}
