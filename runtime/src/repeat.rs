//! Many runs of one scenario, with its times shaken.

use std::hash::Hash;

use clinit_stats::Spread;
use foldhash::HashMap;

use crate::{ClassId, Engine, Mistake, Options, Run, Scenario, Stuck, ThreadId};

/// Once this many classes' times are kept, at 32 bytes each, later runs add only their sums.
const MOST_CLASS_SAMPLES: usize = 4_000_000;

/// Inclusive, exclusive and self time.
type Times = [u64; 3];

/// How much to vary a scenario's times.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Jitter {
    share: f64,
    seed: u64,
}

impl Jitter {
    /// In each run, multiplies each step's time by its own factor, uniform within `share` of 1. A step
    /// with a range draws from that in its place.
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
    /// For each run that got to the milestone, up to there.
    sums: Vec<Times>,
    /// The same for each class, in the first of those runs.
    classes: Vec<Box<[(ClassId, ThreadId, Times)]>>,
}

/// How the three times of a class, or their sums, vary between runs. They stop at the milestone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub struct Spreads {
    /// How many runs they are over.
    pub runs: usize,
    pub inclusive_ns: Spread,
    pub exclusive_ns: Spread,
    pub self_ns: Spread,
}

impl Spreads {
    fn of(samples: &[Times]) -> Option<Self> {
        let spread = |time: usize| Spread::of(samples.iter().map(|times| times[time]));
        Some(Self {
            runs: samples.len(),
            inclusive_ns: spread(0)?,
            exclusive_ns: spread(1)?,
            self_ns: spread(2)?,
        })
    }
}

impl Repeats {
    /// Of the sums over all threads, in the runs that got to the milestone.
    pub fn global(&self) -> Option<Spreads> {
        Spreads::of(&self.sums)
    }

    /// How many of those runs have their classes' times kept: all, up to four million times.
    pub fn detailed_runs(&self) -> usize {
        self.classes.len()
    }

    /// Of each class, over the [detailed runs](Self::detailed_runs) that had it in startup, in order of first claim.
    pub fn by_class(&self) -> Vec<(ClassId, Spreads)> {
        self.spreads(false, |class, _| class)
    }

    /// Of the sums over each group, in all detailed runs. `group` is given a class and the thread that claimed it.
    pub fn by_group<K: Copy + Eq + Hash>(&self, group: impl Fn(ClassId, ThreadId) -> K) -> Vec<(K, Spreads)> {
        self.spreads(true, group)
    }

    fn spreads<K: Copy + Eq + Hash>(
        &self,
        absence_is_zero: bool,
        key: impl Fn(ClassId, ThreadId) -> K,
    ) -> Vec<(K, Spreads)> {
        let (mut positions, mut groups) = (HashMap::default(), Vec::<(K, Option<usize>, Vec<Times>)>::new());
        for (run, classes) in self.classes.iter().enumerate() {
            for &(class, thread, times) in classes {
                let position = *positions.entry(key(class, thread)).or_insert_with_key(|&key| {
                    groups.push((key, None, Vec::new()));
                    groups.len() - 1
                });
                let (_, last_run, samples) = &mut groups[position];
                match samples.last_mut().filter(|_| *last_run == Some(run)) {
                    Some(sums) => *sums = std::array::from_fn(|time| sums[time].saturating_add(times[time])),
                    None => samples.push(times),
                }
                *last_run = Some(run);
            }
        }
        let spreads = |(key, _, mut samples): (K, _, Vec<_>)| {
            samples.resize(if absence_is_zero { self.classes.len() } else { samples.len() }, [0; 3]);
            Some((key, Spreads::of(&samples)?))
        };
        groups.into_iter().filter_map(spreads).collect()
    }

    /// `room` is how many more classes' times may be kept.
    fn add(&mut self, run: Run, room: &mut usize) {
        if let Some(startup) = &run.startup {
            let sums = [startup.total.inclusive_ns, startup.total.exclusive_ns, startup.total.self_ns];
            self.sums.push(sums.map(|ns| u64::try_from(ns).unwrap_or(u64::MAX)));
            if *room > 0 {
                *room = room.saturating_sub(startup.claimed);
                let sample = |(claim, class): (_, &crate::ClassRun)| {
                    let timing = run.startup_timing(claim)?;
                    Some((
                        class.class,
                        class.thread,
                        [timing.inclusive_ns(), timing.exclusive_ns(), timing.self_ns()],
                    ))
                };
                self.classes.push(run.claims().map_while(sample).collect());
            }
        }
        self.unreached += usize::from(run.startup.is_none() && run.deadlock.is_empty());
        self.startup_ns.push(run.startup_ns());
        self.deadlocks += usize::from(!run.deadlock.is_empty());
        if self.first_deadlock.is_empty() {
            self.first_deadlock = run.deadlock;
        }
    }
}

/// Runs a scenario `runs` times, drawing each time that is a range. On the virtual engine the same seed gives the same result.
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
    let (startup_ns, first_deadlock, sums, classes) = Default::default();
    let mut repeats =
        Repeats { jitter, startup_ns, deadlocks: 0, unreached: 0, first_deadlock, sums, classes };
    let mut room = MOST_CLASS_SAMPLES;
    for _ in 0..runs {
        for (step, written) in shaken.program.steps.iter_mut().zip(&scenario.program.steps) {
            if let Some([low, high]) = scenario.range_of(written) {
                *step = written.with_time(random.u64(low..=high));
            } else if jitter.share > 0.0 && written.time_ns() > 0 {
                *step = written.scaled(1.0 + jitter.share * (2.0 * random.f64() - 1.0));
            }
        }
        repeats.add(engine.play(&shaken, &options)?, &mut room);
    }
    Ok(repeats)
}
