//! Many runs of one scenario, with its times shaken.

use crate::{Engine, Mistake, Options, Scenario, Stuck};

/// How much to vary a scenario's times.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Jitter {
    share: f64,
    seed: u64,
}

impl Jitter {
    /// In each run, multiplies each step's time by its own factor, uniform within `share` of 1.
    /// Returns `None` unless `share` is from 0 to 1.
    pub fn new(share: f64, seed: u64) -> Option<Self> {
        (0.0..=1.0).contains(&share).then_some(Self { share, seed })
    }

    /// The largest change, as a share of the time.
    pub fn share(self) -> f64 {
        self.share
    }

    /// The seed of the factors.
    pub fn seed(self) -> u64 {
        self.seed
    }
}

/// What many runs came to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Repeats {
    /// How the times were varied.
    pub jitter: Jitter,
    /// Each run's startup time, or `None` where it never got there.
    pub startup_ns: Vec<Option<u64>>,
    /// How many runs deadlocked, before or after startup.
    pub deadlocks: usize,
    /// How many runs ended before the mark, with no deadlock.
    pub unreached: usize,
    /// The stuck threads of the first run that deadlocked.
    pub first_deadlock: Vec<Stuck>,
}

/// Runs a scenario `runs` times. On the virtual engine the same seed gives the same result.
///
/// # Errors
/// If the mark is unknown, or the engine cannot run the scenario.
pub fn repeat(
    scenario: &Scenario,
    engine: Engine,
    options: &Options,
    runs: usize,
    jitter: Jitter,
) -> Result<Repeats, Mistake> {
    let options = Options { timeline: false, ..options.clone() };
    let mut random = fastrand::Rng::with_seed(jitter.seed);
    let mut shaken = scenario.clone();
    let mut repeats =
        Repeats { jitter, startup_ns: Vec::new(), deadlocks: 0, unreached: 0, first_deadlock: Vec::new() };
    for _ in 0..runs {
        for (step, written) in shaken.program.steps.iter_mut().zip(&scenario.program.steps) {
            if jitter.share > 0.0 && written.time_ns() > 0 {
                *step = written.scaled(1.0 + jitter.share * (2.0 * random.f64() - 1.0));
            }
        }
        let run = engine.play(&shaken, &options)?;
        repeats.unreached += usize::from(run.startup.is_none() && run.deadlock.is_empty());
        repeats.startup_ns.push(run.startup_ns());
        repeats.deadlocks += usize::from(!run.deadlock.is_empty());
        if repeats.first_deadlock.is_empty() {
            repeats.first_deadlock = run.deadlock;
        }
    }
    Ok(repeats)
}
