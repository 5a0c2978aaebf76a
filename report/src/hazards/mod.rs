//! The answer to `check` on bytecode. The table, the JSON and SARIF say the same things, which are worded here.

mod json;
mod sarif;
mod table;

use std::path::PathBuf;

use clinit_analysis::{
    has_platform_name,
    hazards::{ClassName, Coverage, End, Finding, Hazard, Hazards, Hop, Strand},
};

use crate::text::count;

const EXAMPLES: usize = 2;

/// Findings, ready to be written in any format.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HazardReport<'a> {
    /// What was checked.
    pub inputs: &'a [PathBuf],
    /// What was found.
    pub hazards: &'a Hazards,
    /// The ids of a baseline, if there is one.
    pub baseline: Option<&'a [String]>,
}

impl<'a> HazardReport<'a> {
    /// The report with no baseline.
    pub fn new(inputs: &'a [PathBuf], hazards: &'a Hazards) -> Self {
        Self { inputs, hazards, baseline: None }
    }

    /// Whether no baseline lists a finding.
    pub fn is_new(&self, finding: &Finding) -> bool {
        !self.baseline.is_some_and(|known| known.iter().any(|id| finding.answers_to(id)))
    }

    /// The ids of the baseline that are no longer found.
    fn gone(&self) -> Vec<&'a str> {
        let is_gone = |id: &&String| self.hazards.findings.iter().all(|finding| !finding.answers_to(id));
        self.baseline.into_iter().flatten().filter(is_gone).map(String::as_str).collect()
    }
}

fn explanation(hazard: Hazard) -> &'static str {
    match hazard {
        Hazard::Task => {
            "An initializer waits for another thread, which needs a class that is not initialized yet."
        }
        Hazard::Monitor => {
            "One thread needs a monitor inside an initializer, while another holds it and needs that class."
        }
        Hazard::EarlyRead => {
            "A static field is read before its initializer has set it, so it is still null or zero."
        }
        _ => {
            "Two threads that enter this cycle of initializers from different ends wait for each other for good."
        }
    }
}

fn class(named: &ClassName) -> String {
    named.in_kotlin.as_ref().map_or(named.name.clone(), |kotlin| format!("{} ({kotlin})", named.name))
}

fn entry(strand: &Strand) -> &str {
    strand.entry.as_ref().map_or("the task", |entry| &entry.text)
}

fn hop(hop: &Hop) -> String {
    format!("initializes {}{}", if hop.is_supertype { "its supertype " } else { "" }, class(&hop.class))
}

fn end(strand: &Strand) -> String {
    match &strand.end {
        End::Class { class: named, is_supertype: true, .. } => {
            format!("waits for its supertype {}", class(named))
        }
        End::Class { class: named, .. } => format!("waits for {}", class(named)),
        End::Monitor(monitor) => format!("waits for the monitor of {monitor}"),
        End::Read { class, field, .. } => format!("reads {}.{field}, which is not set yet", class.name),
        _ => "waits for the task".into(),
    }
}

fn remedy(finding: &Finding) -> String {
    let call = |class: &ClassName| format!("Class.forName({:?})", class.name);
    match (&finding.initialize_first, finding.hazard) {
        (Some(first), Hazard::EarlyRead) => {
            format!("Call {} before anything else uses these classes.", call(first))
        }
        (Some(first), _) => format!("Call {} before other threads use these classes.", call(first)),
        (None, Hazard::EarlyRead) => {
            "No order avoids it. Set the field before this read, or read it later.".into()
        }
        (None, Hazard::Task) => {
            "No order avoids it. Wait outside the initializer, or move the task's code to another class."
                .into()
        }
        (None, _) => "No one class, initialized first, was shown to prevent it.".into(),
    }
}

/// A line for each kind of thing that was not followed.
fn gaps(coverage: &Coverage) -> Vec<String> {
    let line = |examples: Vec<String>, number: usize, singular: &str, rest: &str| {
        let more = if number > examples.len() { ", …" } else { "" };
        (number > 0).then(|| format!("{} {rest}: {}{more}", count(number, singular), examples.join(", ")))
    };
    let sites = |sites: &[clinit_bytecode::Site]| sites.iter().take(1).map(ToString::to_string).collect();
    let (platform, missing): (Vec<_>, Vec<_>) =
        coverage.missing_classes.iter().partition(|name| has_platform_name(name));
    let names = |names: &[&String]| names.iter().take(EXAMPLES).map(|&name| name.clone()).collect();
    let Coverage { reflection, unknown_receivers, over_budget, undecided, doubtful_cycles, .. } = coverage;
    [
        line(names(&missing), missing.len(), "class", "missing from --classpath"),
        line(names(&platform), platform.len(), "class", "missing from the platform"),
        line(sites(reflection), reflection.len(), "reflective call", "on a computed name"),
        line(sites(unknown_receivers), unknown_receivers.len(), "call", "on an object of unknown class"),
        line(
            names(&Vec::from_iter(over_budget)),
            over_budget.len(),
            "initializer",
            "too long to follow in full",
        ),
        line(names(&Vec::from_iter(undecided)), undecided.len(), "cycle", "too large to decide"),
        line(
            names(&Vec::from_iter(doubtful_cycles)),
            doubtful_cycles.len(),
            "cycle",
            "behind too many branches to report",
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}
