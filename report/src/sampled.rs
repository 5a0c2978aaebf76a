//! A figure that comes from samples, with its causes and how sure it is.

use std::collections::BTreeMap;

use clinit_analysis::profile::{FEW_SAMPLES, Tally};
use serde::Serialize;

use crate::text::{Unit, count};

#[derive(Serialize)]
pub(crate) struct SampledJson {
    pub samples: u64,
    pub few_samples: bool,
    /// Longest first.
    pub causes: Vec<&'static str>,
    causes_ns: BTreeMap<&'static str, u64>,
}

impl SampledJson {
    pub fn of(tally: &Tally) -> Self {
        let causes: Vec<_> = tally.causes().into_iter().map(|(cause, ns)| (cause.as_str(), ns)).collect();
        Self {
            samples: tally.samples,
            few_samples: tally.samples < FEW_SAMPLES,
            causes: causes.iter().map(|&(cause, _)| cause).collect(),
            causes_ns: causes.into_iter().collect(),
        }
    }

    pub fn figure(&self, unit: Unit, ns: u64) -> String {
        match self.samples {
            0 => "-".into(),
            _ => format!("{}{}", if self.few_samples { "~" } else { "" }, unit.number(ns)),
        }
    }
}

/// What stands in brackets over a column of such figures.
pub(crate) fn legend<'a>(
    unit: Unit,
    runs: usize,
    figures: impl Iterator<Item = &'a SampledJson> + Clone,
) -> String {
    let has = |test: fn(&SampledJson) -> bool| figures.clone().any(test);
    let parts = [
        Some(format!("{}, sampled", unit.name)),
        (runs > 1).then(|| format!("the mean of {}", count(runs, "run"))),
        has(|figure| figure.few_samples && figure.samples > 0)
            .then(|| format!("~ from few samples, under {FEW_SAMPLES}")),
        has(|figure| figure.samples == 0).then(|| "- no sample".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
