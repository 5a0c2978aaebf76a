//! What a search looked at, and what it could not.

use std::collections::{BTreeMap, BTreeSet};

use clinit_bytecode::{Program, Site};
use clinit_flow::Gap;

use super::names::Names;

/// How far a search went.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Coverage {
    /// The classes of the inputs.
    pub classes: usize,
    /// Those of them that have an initializer.
    pub initializers: usize,
    /// A class of each cycle into which no two ways were found. [`super::Reach::Reflection`] reports those.
    pub closed_cycles: Vec<String>,
    /// A class of each possible cycle that needs nothing but some branches to go its way.
    pub doubtful_cycles: Vec<String>,
    /// Classes that initializers need and the program lacks, by name.
    pub missing_classes: Vec<String>,
    /// Reflective calls whose class or member is not a constant.
    pub reflection: Vec<Site>,
    /// Virtual calls on objects whose class is not known.
    pub unknown_receivers: Vec<Site>,
    /// Classes whose initializer was too long to follow in full.
    pub over_budget: Vec<String>,
    /// A class of each cycle that could not be decided, for its size or for the many ways that lead near it.
    pub undecided: Vec<String>,
    /// Each other limit that cut the search short.
    pub limits: Vec<LimitReached>,
    /// The inputs are an app, so that only its own code counts as a way in.
    pub is_app: bool,
}

/// A limit of the search, and where it was reached.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LimitReached {
    /// What was left out, such as `calls nested over 1,000 deep`.
    pub what: String,
    /// The classes or places.
    pub places: Vec<String>,
}

impl Coverage {
    /// Of the traces that left these gaps. Other `limits` are added to theirs.
    pub(super) fn of(
        program: &Program,
        gaps: &[Gap<'_>],
        mut limits: BTreeMap<String, BTreeSet<String>>,
    ) -> Self {
        let names = Names(program);
        let mut coverage = Self {
            classes: program.input_classes().len(),
            initializers: program.input_classes().filter_map(|class| program.initializer(class)).count(),
            ..Self::default()
        };
        for &gap in gaps {
            let mut limit = |what: String, place: String| _ = limits.entry(what).or_default().insert(place);
            match gap {
                Gap::MissingClass(name) => coverage.missing_classes.push(program.original_name(name)),
                Gap::Reflection(frame) => coverage.reflection.push(names.site(frame)),
                // Every component counts as an entry.
                Gap::Intent(_) => {}
                Gap::UnknownReceiver(frame) => coverage.unknown_receivers.push(names.site(frame)),
                Gap::Budget(method) if program.initializer(method.class) == Some(method) => {
                    coverage.over_budget.push(program.name(method.class));
                }
                Gap::Budget(method) => {
                    limit("the end of an entry too long to follow in full".into(), names.method(method))
                }
                Gap::Native(method) => limit("native methods".into(), names.method(method)),
                Gap::Limit(reached, frame) => limit(reached.what(), names.site(frame).to_string()),
            }
        }
        let listed = |(what, places)| LimitReached { what, places: Vec::from_iter(places) };
        Self { limits: limits.into_iter().map(listed).collect(), ..coverage }
    }
}
