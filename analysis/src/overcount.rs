//! What summed inclusive and exclusive time count more than once.

use std::cmp::Reverse;

use clinit_runtime::{ClaimId, Reason, Run};

/// Why the sums of a run's startup exceed its self time. Exclusive time has the triggers and the waits, and inclusive
/// time all three.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overcount {
    /// Supertypes, inside their subclasses.
    pub supers_ns: u128,
    /// Initializations inside the initializers that started them.
    pub triggers_ns: u128,
    /// What initializers waited themselves.
    pub waits_ns: u128,
    /// The classes whose repeated counting adds the most time, by that time.
    pub costliest: Vec<Recounted>,
    /// The class with any self time that is counted most often.
    pub most_often: Option<Recounted>,
}

/// A class whose self time is also in the times of those that it is nested in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recounted {
    /// The class.
    pub claim: ClaimId,
    /// Its self time in startup.
    pub self_ns: u64,
    /// How often that is in the inclusive sum.
    pub inclusive_count: u32,
    /// How often it is in the exclusive sum.
    pub exclusive_count: u32,
}

impl Recounted {
    /// What it adds to the inclusive sum beyond its self time.
    pub fn extra_ns(&self) -> u128 {
        u128::from(self.self_ns) * u128::from(self.inclusive_count - 1)
    }
}

impl Overcount {
    /// That of a run, with up to `top` of the costliest classes.
    pub fn of(run: &Run, top: usize) -> Self {
        let (mut counts, mut recounted) = (Vec::<[u32; 2]>::new(), Vec::new());
        for ((claim, class), timing) in
            run.claims().map_while(|claimed| Some(claimed).zip(run.startup_timing(claimed.0)))
        {
            // A supertype is left out of its subclass's exclusive time, but is in that of whoever used the subclass.
            let [inclusive_count, exclusive_count] = class.parent.map_or([1, 1], |parent| {
                let [inclusive, exclusive] = counts[parent.index()];
                [inclusive + 1, exclusive + u32::from(class.reason == Reason::Use)]
            });
            counts.push([inclusive_count, exclusive_count]);
            let one = Recounted { claim, self_ns: timing.self_ns(), inclusive_count, exclusive_count };
            recounted.extend(Some(one).filter(|one| one.extra_ns() > 0));
        }
        let most_often =
            recounted.iter().min_by_key(|one| Reverse((one.inclusive_count, one.self_ns))).copied();
        let order = |one: &Recounted| (Reverse(one.extra_ns()), one.claim);
        if top < recounted.len() {
            recounted.select_nth_unstable_by_key(top, order);
            recounted.truncate(top);
        }
        recounted.sort_unstable_by_key(order);
        let sums = run.startup_total();
        Self {
            supers_ns: sums.supers_ns(),
            triggers_ns: sums.triggered_ns,
            waits_ns: sums.exclusive_ns - sums.triggered_ns - sums.self_ns,
            costliest: recounted,
            most_often,
        }
    }
}
