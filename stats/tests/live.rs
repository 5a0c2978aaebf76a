//! The live stats under contention, and the numbers that they keep.

use std::thread;

use clinit_stats::{Ending, Histogram, Stats, Timing};

fn timing(supers: u64, triggered: u64, own: u64) -> Timing {
    let mut timing = Timing::claimed_at(100);
    timing.begin_body(100 + supers);
    timing.add_triggered(triggered);
    timing.end(100 + supers + triggered + own);
    timing
}

#[test]
fn no_update_is_lost_while_a_reader_keeps_resetting() {
    let stats = Stats::default();
    let (mut count, mut samples, mut self_ns) = (0, 0, 0);
    thread::scope(|scope| {
        let writers: Vec<_> = (0..4)
            .map(|_| {
                let recorder = stats.recorder("writer");
                scope.spawn(move || {
                    (0..20_000).for_each(|_| recorder.record(&timing(1, 2, 3), Ending::Completed))
                })
            })
            .collect();
        loop {
            let done = writers.iter().all(|writer| writer.is_finished());
            let taken = stats.reset().global;
            assert_eq!(taken.totals.inclusive_ns, 2 * taken.totals.self_ns, "an update was torn");
            count += taken.totals.initialized;
            samples += taken.histograms.self_time.count();
            self_ns += taken.totals.self_ns;
            if done {
                break;
            }
        }
    });
    assert_eq!((count, samples, self_ns), (80_000, 80_000, 240_000));
    assert!(stats.snapshot().threads.is_empty(), "a reset forgets threads that are gone");
}

#[test]
fn arts_counters_skip_failures_and_the_sums_do_not() {
    let stats = Stats::default();
    let (first, second) = (stats.recorder("first"), stats.recorder("second"));
    first.record(&timing(10, 20, 30), Ending::Completed);
    second.record(&timing(1, 2, 3), Ending::Failed);
    second.record_blocked(7);
    let snapshot = stats.snapshot();
    let all = snapshot.global.totals;
    assert_eq!((all.initialized, all.failed, all.art_init_time_ns), (1, 1, 50));
    assert_eq!((all.inclusive_ns, all.exclusive_ns, all.self_ns, all.blocked_ns), (66, 55, 33, 7));
    assert_eq!((snapshot.threads[1].0.name.as_str(), snapshot.threads[1].1.totals.self_ns), ("second", 3));
}

#[test]
fn an_initializer_that_never_began_is_all_supers() {
    let mut timing = Timing::claimed_at(5);
    timing.add_triggered(6);
    timing.add_blocked(4);
    timing.end(15);
    assert_eq!(
        (timing.supers_ns(), timing.exclusive_ns(), timing.blocked_ns(), timing.self_ns()),
        (10, 0, 0, 0)
    );
}

#[test]
fn percentiles_keep_three_digits_and_exact_extremes() {
    let mut histogram = Histogram::default();
    assert_eq!(histogram.percentile_ns(50.0), None);
    (1..=100).for_each(|ms| histogram.record(ms * 1_000_000 + 1));
    assert_eq!(histogram.percentile_ns(0.0), Some(1_000_001));
    assert_eq!(histogram.percentile_ns(100.0), Some(100_000_001));
    assert!(histogram.percentile_ns(90.0).unwrap().abs_diff(90_000_001) < 90_000);
}

#[test]
fn few_and_many_times_merge_in_either_order() {
    let of = |times: std::ops::RangeInclusive<u64>| {
        let mut histogram = Histogram::default();
        times.for_each(|us| histogram.record(us * 1000));
        histogram
    };
    for [mut merged, other] in
        [[of(1..=100), of(101..=1000)], [of(101..=1000), of(1..=100)], [of(1..=500), of(501..=1000)]]
    {
        merged.merge(&other);
        assert_eq!(
            (merged.count(), merged.percentile_ns(0.0), merged.percentile_ns(100.0)),
            (1000, Some(1000), Some(1_000_000))
        );
        assert!(merged.percentile_ns(5.0).unwrap().abs_diff(50_000) <= 50);
    }
}
