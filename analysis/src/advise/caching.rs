//! The advice to cache the classes.

use clinit_runtime::{Engine, Options, Origin, Scenario, observed::Way, simulate};

use crate::{
    Action, CacheKind, Change, Saving, WhatIf,
    cache::{CacheModel, Removed, has_working_cache},
};

/// What a class-data archive or the AOT cache would do for a recording.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CacheAdvice {
    /// The best that its JDK has.
    pub kind: CacheKind,
    /// The `possible_ns` is the prediction.
    pub saving: Saving,
    /// How many more classes would come from a cache. Zero if the recording does not say how they came.
    pub classes: usize,
    /// Whether a jar of jars has to be unpacked first.
    pub needs_unpacking: bool,
    /// Whether a folder of classes has to become a jar first.
    pub needs_packing: bool,
    /// How many classes it would not hold, by the way that they come.
    #[doc(hidden)]
    pub left_out: Vec<(Way, usize)>,
}

impl CacheAdvice {
    /// `None` unless it is a recording with `load` steps, whose JDK has a cache and does not use one yet.
    pub fn of(scenario: &Scenario, options: &Options) -> Option<Self> {
        let kind = CacheKind::of(scenario)
            .filter(|_| scenario.info().origin == Origin::Recorded && !has_working_cache(scenario))?;
        let (before, changes) = (simulate(scenario, options).ok()?, [Change::new(Action::Cache, Vec::new())]);
        let saving = WhatIf::of(scenario, &before, &changes, Engine::Virtual, options).ok()?.saving?;
        let mut advice = Self {
            kind,
            saving,
            classes: 0,
            needs_unpacking: false,
            needs_packing: false,
            left_out: Vec::new(),
        };
        let (model, mut left_out) = (CacheModel::of(scenario), std::collections::BTreeMap::new());
        for package in scenario.info().observed.loading.values() {
            for row in package.iter().filter(|row| row.way != Way::Archive) {
                *match model.removed(row.way, package) {
                    Removed::Nothing => left_out.entry(row.way).or_default(),
                    Removed::Defining | Removed::All => &mut advice.classes,
                } += row.classes as usize;
                advice.needs_unpacking |= row.way == Way::Nested;
                advice.needs_packing |= row.way == Way::Folder;
            }
        }
        advice.left_out.extend(left_out);
        advice.saving.least_ns = saving.least_ns.max(0);
        Some(advice)
    }
}
