//! Questions asked of scenarios and their runs. Nothing here reads a file or prints.
//!
//! | Question | Start at |
//! |---|---|
//! | What does the milestone wait for? | [`CriticalPath`] |
//! | Where did startup go? | [`StartupBudget`] |
//! | Who triggered this class? | [`Why`] |
//! | What would this change save? | [`WhatIf`] |
//! | Which change saves most? | [`Advice`] |
//! | Was the machine too busy to trust? | [`Crowding`] |
//! | Did startup get worse? | [`diff::Diff`] |
//! | What does this app initialize, if it cannot be recorded? | [`Estimate`] |
//! | Can these initializers deadlock? | [`hazards::Hazards`] |
//!
//! ```
//! use clinit_analysis::{Action, Change, WhatIf, prediction_options, select_classes};
//! use clinit_runtime::{Engine, Format, Options, Scenario, simulate};
//!
//! let text = r#"
//!     version = 1
//!     class = [{ name = "app.Fonts", init = ["work 3ms"] }]
//!     thread = [{ name = "main", run = ["work 2ms", "use app.Fonts"] }]
//! "#;
//! let scenario = Scenario::parse(text, Format::Toml)?;
//! let options = prediction_options(&scenario, &Options::default());
//! let before = simulate(&scenario, &options)?;
//!
//! let change = Change::new(Action::Background, select_classes(&scenario, "Fonts")?);
//! let what_if = WhatIf::of(&scenario, &before, &[change], Engine::Virtual, &options)?;
//! assert_eq!(what_if.saving.map(|saving| saving.least_ns), Some(2_000_000));
//! # Ok::<(), clinit_runtime::Mistake>(())
//! ```

mod advise;
#[doc(hidden)]
pub mod android;
#[doc(hidden)]
mod asker;
mod budget;
#[doc(hidden)]
pub mod cache;
mod classes;
mod critical_path;
mod crowding;
mod dependencies;
pub mod diff;
mod estimate;
mod failure;
mod field_reads;
pub mod hazards;
#[doc(hidden)]
mod hidden_waits;
mod needs;
mod overcount;
#[doc(hidden)]
mod ownership;
#[doc(hidden)]
pub mod profile;
mod stretches;
#[doc(hidden)]
pub mod tuning;
mod typical;
mod unused;
mod what_if;
mod why;

pub use advise::{Advice, CacheAdvice, Evidence, Plan, Suggestion};
pub use budget::StartupBudget;
pub use cache::CacheKind;
use classes::is_platform;
pub use classes::select_classes;
pub use critical_path::{CriticalPath, Leg};
pub use crowding::Crowding;
pub use dependencies::Dependencies;
pub use estimate::Estimate;
pub use field_reads::FieldRead;
pub use overcount::{Overcount, Recounted};
pub use typical::TypicalTimes;
pub use unused::unused_classes;
pub use what_if::{Action, Change, Saving, SideEffect, WhatIf, prediction_options};
pub use why::Why;
#[doc(hidden)]
pub use {
    advise::{AndroidAdvice, Knowledge, Need, PulledIn},
    asker::{Asker, Requester},
    classes::has_platform_name,
    estimate::CostTerms,
    failure::Failure,
    hidden_waits::HiddenWaits,
    ownership::{Layer, Ownership},
};

/// Without the loads, answers about load costs would be believable and wrong.
fn require_timeline(run: &clinit_runtime::Run) -> Result<(), clinit_runtime::Mistake> {
    let mistake =
        || clinit_runtime::Mistake::new("the run kept no timeline").with_help("set `Options::timeline`");
    run.has_timeline.then_some(()).ok_or_else(mistake)
}
