//! The first error behind a class that failed.

use clinit_runtime::{ClassId, Scenario, observed::Thrown};
use foldhash::HashSet;

const ALREADY_FAILED: &str = "Could not initialize class ";

/// An exception that left an initializer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure<'a> {
    /// Whose initializer that was.
    pub class: ClassId,
    /// The exception, and then each cause. There is at least one.
    pub thrown: &'a [Thrown],
}

impl<'a> Failure<'a> {
    /// For a class that failed: its own exception, or that of the supertype or the earlier failure which it fell over.
    /// `None` if the scenario holds neither.
    pub fn of(scenario: &'a Scenario, class: ClassId) -> Option<Self> {
        let (graph, failures) = (scenario.graph(), &scenario.info().observed.failures);
        let (mut pending, mut seen, mut found) = (vec![class], HashSet::default(), None);
        while let Some(class) = pending.pop().filter(|_| !failures.is_empty()) {
            if !seen.insert(class) {
                continue;
            }
            let Some(thrown) = failures.get(scenario.class_name(class)).filter(|thrown| !thrown.is_empty())
            else {
                pending.extend(graph.interfaces(class).iter().copied().rev().chain(graph.superclass(class)));
                continue;
            };
            found = Some(Self { class, thrown });
            let earlier = thrown
                .iter()
                .find_map(|thrown| graph.find(thrown.message.as_ref()?.strip_prefix(ALREADY_FAILED)?));
            pending = earlier.into_iter().collect();
        }
        found
    }

    /// The deepest cause.
    pub fn root(&self) -> &'a Thrown {
        &self.thrown[self.thrown.len() - 1]
    }
}
