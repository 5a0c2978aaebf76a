use crate::{generate, run, sketch};
use clinit_runtime::*;
#[test]
fn found_schedules_replay_to_a_deadlock() {
    for seed in 0..500 {
        let lines = generate::racy(&mut fastrand::Rng::with_seed(seed), "mark here");
        let scenario = sketch(&lines);
        match explore(&scenario, Budget::states(100_000)).verdict {
            Verdict::Deadlock(schedule) => assert!(
                !replay(&scenario, &schedule, &Options::default()).unwrap().deadlock.is_empty(),
                "{lines}"
            ),
            _ => assert!(run(&scenario).deadlock.is_empty(), "{lines}"),
        }
    }
}
