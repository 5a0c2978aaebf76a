//! Tries changes by simulation, and ranks them by the time that they save at the milestone.

mod android;
mod caching;
mod candidates;
mod lab;
mod laziness;
mod plan;
mod pulled_in;

use std::cmp::Reverse;

use clinit_runtime::{ClaimId, Mistake, Options, Origin, Run, Scenario};

use crate::{
    Action, Dependencies, Ownership, Saving,
    profile::{FieldCost, Profile},
};
pub use android::AndroidAdvice;
pub use caching::CacheAdvice;
use candidates::{Moves, candidates};
use lab::{Lab, Move, Rejected};
pub use laziness::Need;
pub use pulled_in::PulledIn;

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
    /// What the saving rests on.
    pub evidence: Evidence,
    /// Whether it is an edit to a library.
    pub needs_maintainers: bool,
    /// If only one field is to be lazy: its position in [`Advice::fields`].
    #[doc(hidden)]
    pub field: Option<usize>,
}

/// What a [`Suggestion`] rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evidence {
    /// A written scenario, which has every use.
    Written,
    /// A watched run, whose startup never read the field.
    Unread,
    /// The code of the method that asked for the class, which does not read it.
    AskerDoesNotRead,
    /// Only the time that it takes.
    NotWatched,
    /// The times of the threads, and the cores that they share.
    SharedCores,
    /// Only the time, and not whether the initializers could run ahead.
    PurityUnknown,
}

impl Evidence {
    /// In a sentence.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Written => "The scenario is written, and so has every use.",
            Self::Unread => {
                "Startup never read the field in a watched run. Later code may need the same classes."
            }
            Self::AskerDoesNotRead => {
                "The method that asks for the class does not read it. Other reads were not watched."
            }
            Self::NotWatched => "Only its time is known. Whether startup reads it was not watched.",
            Self::SharedCores => "Simulated on the run's cores. The order of its effects was not looked at.",
            Self::PurityUnknown => {
                "Only its time is known. Whether it can run at build time was not looked at."
            }
        }
    }
}

/// What is known beside the scenario that is advised on.
#[doc(hidden)]
#[derive(Clone, Copy, Default)]
pub struct Knowledge<'a> {
    pub code: Option<&'a Dependencies>,
    pub profile: Option<&'a Profile>,
    /// The patterns of [`Ownership`].
    pub own_code: &'a [String],
    /// The scenario as it was recorded, if its times have been evened out.
    pub recorded: Option<&'a Scenario>,
}

/// Changes to the user's own source that work well together.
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
    /// The cache, if it saves time.
    pub cache: Option<CacheAdvice>,
    /// How many of the suggestions are better than that.
    pub before_cache: usize,
    #[doc(hidden)]
    pub fields: Vec<FieldCost>,
    /// The classes that are not offered as lazy, most promising first.
    #[doc(hidden)]
    pub needed: Vec<(ClaimId, Need)>,
    #[doc(hidden)]
    pub pulled_in: Vec<PulledIn>,
    #[doc(hidden)]
    pub android: Option<AndroidAdvice>,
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
        Self::knowing(scenario, before, options, &Knowledge { code, ..Knowledge::default() })
    }

    #[doc(hidden)]
    pub fn knowing(
        scenario: &Scenario,
        before: &Run,
        options: &Options,
        knowledge: &Knowledge<'_>,
    ) -> Result<Self, Mistake> {
        let completed = knowledge.code.map(|code| code.complete(scenario, before)).transpose()?;
        search(completed.as_ref().unwrap_or(scenario), before, options, knowledge)
    }
}

fn search(
    scenario: &Scenario,
    before: &Run,
    options: &Options,
    knowledge: &Knowledge<'_>,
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

    let (ownership, (mut editable, mut platform)) =
        (Ownership::of(scenario, before, knowledge.own_code), candidates(scenario, before, before));
    let moves = Moves::of(scenario, before, knowledge, &ownership);
    for list in [&mut editable, &mut platform] {
        list.retain(|candidate| moves.allows(candidate.claim));
    }
    let negligible_ns = startup.at_ns as i64 / 1000;
    let lab = Lab {
        scenario,
        before,
        options: &brief,
        code: knowledge.code,
        fields: &moves.fields,
        negligible_ns,
        keeps_own_loads: moves.is_android(),
    };
    let mut advice =
        Advice { candidates: editable.len(), tried: editable.len().min(trials / 6), ..Advice::default() };
    let is_written = scenario.info().origin == Origin::Written;
    for candidate in &editable[..advice.tried] {
        let evidence = if is_written { Evidence::Written } else { Evidence::PurityUnknown };
        let ahead = Move {
            claim: candidate.claim,
            action: Action::Preinit,
            field: None,
            evidence,
            needs_maintainers: false,
        };
        for one in moves.of_class(candidate).chain((!moves.is_android()).then_some(ahead)) {
            match lab.alone(one) {
                Ok(suggestion) => advice.suggestions.push(suggestion),
                Err(Rejected::Deadlocks) => advice.deadlocking.push((one.claim, one.action)),
                Err(Rejected::NoGain) => {}
            }
        }
    }
    let platform = platform.iter().take(trials / 24);
    advice.warm_ups.extend(platform.filter_map(|candidate| lab.alone(moves.background(candidate)).ok()));
    // Stable, so that of a class's equal savings the simplest change stays first. No JVM can initialize ahead.
    let rank = |one: &Suggestion| {
        (one.evidence == Evidence::PurityUnknown, Reverse(lab.score_ns(&[one.into()], one.saving)))
    };
    advice.suggestions.sort_by_key(rank);
    advice.warm_ups.sort_by_key(rank);
    advice.plan = plan::best(&lab, &moves, &advice.suggestions, trials / 2);
    advice.cache = CacheAdvice::of(knowledge.recorded.unwrap_or(scenario), options)
        .filter(|cache| cache.saving.possible_ns > negligible_ns);
    let cache_rank = (false, Reverse(advice.cache.as_ref().map_or(0, |cache| cache.saving.possible_ns)));
    advice.before_cache = advice.suggestions.partition_point(|one| rank(one) < cache_rank);
    advice.pulled_in = pulled_in::pulled_in(scenario, before, &ownership, negligible_ns as u64);
    advice.android =
        moves.is_android().then(|| AndroidAdvice::of(scenario, before, &ownership, negligible_ns as u64));
    (advice.fields, advice.needed) = (moves.fields, moves.needed);
    Ok(advice)
}
