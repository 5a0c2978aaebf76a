//! Makes changes to a real program as it runs, and measures what each saves. This is `clinit tune`.
//!
//! It has no API of its own: what is public here is for the `clinit` command and for tests.

#![doc(hidden)]

mod baseline;
mod behaviour;
pub mod classes;
mod contest;
mod deadlocks;
mod jars;
pub mod rewrite;
mod runner;
mod screening;
mod tuner;

use std::{ffi::OsString, time::Duration};

use clinit_analysis::tuning::Trial;
use clinit_capture::{Backend, Pattern};
use clinit_runtime::Scenario;
pub use tuner::tune;

#[derive(Clone, Default)]
pub struct Settings {
    pub command: Vec<OsString>,
    pub until_output: Option<Pattern>,
    pub budget: Option<Duration>,
    /// Each is a class, or a class and a field. If these three ask for nothing, all that looks promising is tried.
    pub lazy: Vec<String>,
    pub background: Vec<String>,
    pub cache: bool,
    /// The patterns of the user's own code.
    pub own_code: Vec<String>,
    /// With none, an unchanged run must end with 0.
    pub expected_statuses: Vec<u8>,
    pub backend: Backend,
}

impl Settings {
    pub fn budget(&self) -> Duration {
        self.budget.unwrap_or(Duration::from_secs(300))
    }

    fn tries_everything(&self) -> bool {
        !self.cache && self.lazy.is_empty() && self.background.is_empty()
    }
}

/// The user's side of a tuning.
pub trait Observer {
    /// A run begins.
    fn progress(&self, doing: &str, elapsed: Duration, allowance: Duration);
    fn concluded(&self, trial: &Trial);
    /// The position of the program among a command's JVMs.
    fn choose(&self, jvms: &[&Scenario]) -> Result<usize, String>;
}
