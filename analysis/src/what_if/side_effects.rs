//! Changes that alter what the program does, so that what they seem to save is no saving.

use clinit_runtime::{ClassId, Run, Scenario, Step};

use super::{apply::Fate, unseen::triggered_by_lazy};

/// A step that a change has moved or dropped, although the run depends on where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SideEffect {
    /// This class now marks, exits or joins on a background thread.
    Moved(ClassId),
    /// This class marks, exits or starts a non-daemon, and without a lazy class nothing initializes it.
    Dropped(ClassId),
}

pub(super) fn first(scenario: &Scenario, before: &Run, after: &Run, fates: &[Fate]) -> Option<SideEffect> {
    let has = |class, also: &dyn Fn(Step) -> bool| {
        scenario
            .initializer(class)
            .iter()
            .any(|&step| matches!(step, Step::Mark(_) | Step::Exit) || also(step))
    };
    let raced = after.classes.iter().filter(|claimed| fates[claimed.class.index()] == Fate::Raced);
    let mut moved =
        raced.filter(|claimed| !scenario.threads().contains(&claimed.thread)).map(|claimed| claimed.class);
    let moved = moved.find(|&class| has(class, &|step| matches!(step, Step::Join(_))));

    let starts_work = |step| matches!(step, Step::Start(thread) if !scenario.is_daemon(thread));
    let is_dropped = |&class: &ClassId| {
        has(class, &starts_work) && after.classes.iter().all(|claimed| claimed.class != class)
    };
    moved
        .map(SideEffect::Moved)
        .or_else(|| triggered_by_lazy(before, fates).find(is_dropped).map(SideEffect::Dropped))
}
