//! What a change would save, found by running the changed scenario.

mod apply;
mod background;
mod cached;
mod reach;
mod side_effects;
mod unseen;

use clinit_runtime::{ClassId, Engine, Mistake, Options, Run, Scenario};

use apply::{Unseen, apply};
pub use side_effects::SideEffect;
use unseen::Outcome;

use crate::Dependencies;

/// What to do to a class, or to all of them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Move its initializer's own steps past startup, as a holder class does.
    Lazy,
    /// Have a new thread initialize it: from time zero or, in a recording, from the start of `main`.
    Background,
    /// Initialize it, its supers and what its initializer uses before time zero.
    Preinit,
    /// Multiply its self time.
    Scale(f64),
    /// Load every class from a class-data archive or an AOT cache, as far as the JDK can. It names no class.
    Cache,
}

impl Action {
    /// Its flag, without the dashes.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lazy => "lazy",
            Self::Background => "background",
            Self::Preinit => "preinit",
            Self::Scale(_) => "scale",
            Self::Cache => "cache",
        }
    }
}

/// An action on some classes. Those of one [`Action::Background`] change share a thread.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// What to do.
    pub action: Action,
    /// To which classes.
    pub classes: Vec<ClassId>,
    /// For [`Action::Lazy`] of one class, if only some of its initializer goes.
    pub(crate) part: Option<Part>,
}

/// The lines of an initializer that are there for some fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Part {
    /// The classes that they initialize.
    pub uses: Vec<ClassId>,
    /// Their share of the initializer's self time.
    pub share: f64,
}

impl Change {
    /// A change of these classes.
    pub fn new(action: Action, classes: Vec<ClassId>) -> Self {
        Self { action, classes, part: None }
    }
}

/// How much sooner the milestone comes. A negative saving is a loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saving {
    /// If all that a recording cannot show is as bad as it can be. A lazy class then saves nothing.
    pub least_ns: i64,
    /// If none of it is. For a written scenario the two are equal.
    pub possible_ns: i64,
}

/// `options` as a prediction needs them: with a timeline, and on a recording with the host's cores unless a
/// number is given, since a new thread has to share them.
pub fn prediction_options(scenario: &Scenario, options: &Options) -> Options {
    let info = scenario.info();
    let mut options = options.clone();
    options.cores =
        options.cores.or(info.cores).or(info.recording.as_ref().and_then(|recording| recording.host_cores));
    options.timeline = true;
    options
}

/// A changed scenario and its run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WhatIf {
    /// The scenario with the changes made.
    pub scenario: Scenario,
    /// Its run.
    pub run: Run,
    /// `None` if a deadlock keeps either run from the milestone.
    pub saving: Option<Saving>,
    /// Why the saving may not be one.
    pub side_effect: Option<SideEffect>,
}

impl WhatIf {
    /// Makes the changes and runs the result. `before` is the original's run, with the same engine and
    /// [options](prediction_options).
    ///
    /// Changes apply in the order scale, cache, lazy, preinit, background.
    ///
    /// # Errors
    /// If steps that would leave the run affect other threads or the milestone, or the changed run never
    /// reaches its mark. Also for a cache, if the JDK has none or the scenario has no `load` step.
    pub fn of(
        scenario: &Scenario,
        before: &Run,
        changes: &[Change],
        engine: Engine,
        options: &Options,
    ) -> Result<Self, Mistake> {
        Self::knowing(scenario, before, changes, engine, options, None)
    }

    /// The same, with a range that is narrowed by what the program's code says.
    pub(crate) fn knowing(
        scenario: &Scenario,
        before: &Run,
        changes: &[Change],
        engine: Engine,
        options: &Options,
        code: Option<&Dependencies>,
    ) -> Result<Self, Mistake> {
        crate::require_timeline(before)?;
        let (changed, fates) = apply(scenario, before, changes, Unseen::None)?;
        let after_the_change =
            |mistake: Mistake| Mistake::new(format!("after the change, {}", mistake.message));
        let run = engine.run(&changed, options).map_err(after_the_change)?;
        let outcome = Outcome { scenario, before, after: &run, changes, fates: &fates, code };
        let saving = outcome.saving(|worst| engine.run(worst, options).ok());
        let side_effect = side_effects::first(scenario, before, &run, &fates);
        Ok(Self { scenario: changed, run, saving, side_effect })
    }
}
