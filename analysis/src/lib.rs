//! Questions asked of scenarios and their runs. Nothing here reads a file or prints.
//!
//! | Question | Start at |
//! |---|---|
//! | What does the milestone wait for? | [`CriticalPath`] |
//! | Who triggered this class? | [`Why`] |
//! | What would this change save? | [`WhatIf`] |
//! | Which change saves most? | [`advise`] |
//! | Did startup get worse? | [`Diff`] |
//! | What does this app initialize, if it cannot be recorded? | [`Estimate`] |
//! | Can these initializers deadlock? | [`hazards::Hazards`] |

mod advise;
mod classes;
mod critical_path;
mod dependencies;
mod diff;
mod estimate;
pub mod hazards;
mod needs;
mod what_if;
mod why;

pub use advise::{Advice, Plan, Suggestion, advise, advise_with_code};
pub use classes::{Layer, is_platform, layers, select, sounds_like_platform};
pub use critical_path::{CriticalPath, Leg};
pub use dependencies::Dependencies;
pub use diff::{ChangeKind, ClassChange, Diff, Gate, Metric, Profile, Threshold, Trigger, Verdict};
pub use estimate::{CostTerms, Estimate};
pub use what_if::{Action, Change, Saving, SideEffect, WhatIf, prediction_options};
pub use why::Why;

/// Without the loads, answers about load costs would be believable and wrong.
fn require_timeline(run: &clinit_runtime::Run) -> Result<(), clinit_runtime::Mistake> {
    let mistake =
        || clinit_runtime::Mistake::new("the run kept no timeline").with_help("set `Options::timeline`");
    run.has_timeline.then_some(()).ok_or_else(mistake)
}
