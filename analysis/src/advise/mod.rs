//! Tries changes by simulation, and ranks them by the time that they save at the milestone.

mod candidates;
mod plan;

use std::cmp::Reverse;

use clinit_runtime::{ClaimId, ClassId, Engine, Mistake, Options, Run, Scenario};

use crate::{Action, Change, Dependencies, Saving, WhatIf};
use candidates::{Candidate, candidates};

/// One change to one class.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// The class, in the run that was advised on.
    pub claim: ClaimId,
    /// What to do.
    pub action: Action,
    /// What it saves: alone, or in a [`Plan`] together with the changes before it.
    pub saving: Saving,
}

/// Changes to the program's source that work well together.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// Up to five, in the order to make them.
    pub steps: Vec<Suggestion>,
    /// What they save together.
    pub saving: Saving,
}

/// What is worth changing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    /// Each change that saves time by itself, best first. None is to a platform class.
    pub suggestions: Vec<Suggestion>,
    /// The best set that was found.
    pub plan: Plan,
    /// Platform classes that the program can initialize on a background thread, best first.
    pub warm_ups: Vec<Suggestion>,
    /// Changes that are left out because they deadlock.
    pub deadlocking: Vec<(ClaimId, Action)>,
    /// How many classes could be changed.
    pub candidates: usize,
    /// How many of them, the most promising, were tried.
    pub tried: usize,
}

/// The search is bounded by the steps that it simulates, not by a clock, so that its result is repeatable.
const STEP_BUDGET: usize = 20_000_000;
const FEWEST_TRIALS: usize = 60;
const MOST_TRIALS: usize = 10_000;

impl Advice {
    /// Advises on a scenario, given its run on the virtual engine with [these options](crate::prediction_options).
    ///
    /// With the program's `code` the ranges are narrower, and a background thread that would enter a cycle of
    /// initializers from another end is left out.
    ///
    /// # Errors
    /// If the run deadlocks.
    pub fn of(
        scenario: &Scenario,
        before: &Run,
        options: &Options,
        code: Option<&Dependencies>,
    ) -> Result<Self, Mistake> {
        let completed = code.map(|code| code.complete(scenario, before)).transpose()?;
        search(completed.as_ref().unwrap_or(scenario), before, options, code)
    }
}

fn search(
    scenario: &Scenario,
    before: &Run,
    options: &Options,
    code: Option<&Dependencies>,
) -> Result<Advice, Mistake> {
    let startup = before.startup.as_ref().filter(|_| before.deadlock.is_empty()).ok_or_else(|| {
        Mistake::new("the run deadlocks, so there is no startup to speed up")
            .with_help("`clinit run` shows who waits for whom")
    })?;
    crate::require_timeline(before)?;
    let size = scenario.all_steps().len() + 4 * scenario.graph().ids().len();
    let trials = (STEP_BUDGET / size.max(1)).clamp(FEWEST_TRIALS, MOST_TRIALS);
    let mut brief = options.clone();
    brief.timeline = false;
    let lab = Lab { scenario, before, options: &brief, code, negligible_ns: startup.at_ns as i64 / 1000 };

    let (editable, platform) = candidates(scenario, before, before);
    let mut advice =
        Advice { candidates: editable.len(), tried: editable.len().min(trials / 6), ..Advice::default() };
    for candidate in &editable[..advice.tried] {
        for action in candidate.source_changes().chain([Action::Preinit]) {
            match lab.alone(candidate, action) {
                Ok(suggestion) => advice.suggestions.push(suggestion),
                Err(Rejected::Deadlocks) => advice.deadlocking.push((candidate.claim, action)),
                Err(Rejected::NoGain) => {}
            }
        }
    }
    let platform = platform.iter().take(trials / 24);
    advice.warm_ups.extend(platform.filter_map(|candidate| lab.alone(candidate, Action::Background).ok()));
    // Stable, so that of a class's equal savings the simplest change stays first.
    advice.suggestions.sort_by_key(|suggestion| Reverse(suggestion.saving.score_ns()));
    advice.warm_ups.sort_by_key(|suggestion| Reverse(suggestion.saving.score_ns()));
    advice.plan = plan::best(&lab, &advice.suggestions, trials / 2);
    Ok(advice)
}

struct Lab<'a> {
    scenario: &'a Scenario,
    before: &'a Run,
    options: &'a Options,
    code: Option<&'a Dependencies>,
    /// A thousandth of startup.
    negligible_ns: i64,
}

enum Rejected {
    Deadlocks,
    /// It is refused, has a side effect, saves nothing, or might lose time.
    NoGain,
}

impl Lab<'_> {
    fn what_if(&self, moves: &[(ClassId, Action)], options: &Options) -> Option<WhatIf> {
        let changes: Vec<_> = moves.iter().map(|&(class, action)| Change::new(action, vec![class])).collect();
        WhatIf::knowing(self.scenario, self.before, &changes, Engine::Virtual, options, self.code).ok()
    }

    /// What some changes save together, which may be nothing.
    fn together(&self, moves: &[(ClassId, Action)]) -> Result<Saving, Rejected> {
        let races = |code: &Dependencies| {
            let mut background = moves.iter().filter(|(_, action)| *action == Action::Background);
            background.any(|&(class, _)| code.races_into_a_cycle(self.scenario, self.before, class))
        };
        if self.code.is_some_and(races) {
            return Err(Rejected::Deadlocks);
        }
        let outcome = self.what_if(moves, self.options).ok_or(Rejected::NoGain)?;
        let saving = outcome.saving.filter(|_| outcome.run.deadlock.is_empty()).ok_or(Rejected::Deadlocks)?;
        if saving.certain_ns < -self.negligible_ns || outcome.side_effect.is_some() {
            return Err(Rejected::NoGain);
        }
        Ok(Saving { certain_ns: saving.certain_ns.max(0), possible_ns: saving.possible_ns.max(0) })
    }

    fn alone(&self, candidate: &Candidate, action: Action) -> Result<Suggestion, Rejected> {
        let saving = self.together(&[(candidate.class, action)])?;
        let worthwhile = saving.possible_ns > self.negligible_ns;
        worthwhile.then_some(Suggestion { claim: candidate.claim, action, saving }).ok_or(Rejected::NoGain)
    }
}
