//! What the benchmarks share: large scenarios, and a way to time two things side by side.

pub mod java;
pub mod startups;
pub mod workloads;

use std::{
    env,
    hint::black_box,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use criterion::{Criterion, SamplingMode};

/// Whether each benchmark is only run once, to see that it works.
pub fn is_smoke_test() -> bool {
    env::args().any(|argument| argument == "--test") || env::args().all(|argument| argument != "--bench")
}

/// A million, or in a smoke test far fewer.
pub fn million() -> usize {
    if is_smoke_test() { 20_000 } else { 1_000_000 }
}

/// The workspace's folder.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is inside the workspace")
}

/// Builds the release binary and returns its path, unless `CLINIT_BINARY` names another to measure.
pub fn clinit_binary() -> PathBuf {
    if let Some(other) = env::var_os("CLINIT_BINARY") {
        return other.into();
    }
    let built =
        Command::new(env!("CARGO")).args(["build", "--quiet", "--release", "--package", "clinit"]).status();
    assert!(built.is_ok_and(|status| status.success()), "cannot build clinit");
    let target = env::var_os("CARGO_TARGET_DIR").map_or(workspace().join("target"), PathBuf::from);
    target.join(format!("release/clinit{}", env::consts::EXE_SUFFIX))
}

fn timed<T>(action: &mut impl FnMut() -> T) -> Duration {
    let start = Instant::now();
    drop(black_box(action()));
    start.elapsed()
}

/// Has criterion measure `subject`, with a run of `peer` before each of its runs so that both meet the same
/// noise. Prints the median of the pairs' ratios.
pub fn side_by_side<S, P>(
    criterion: &mut Criterion,
    name: &str,
    mut subject: impl FnMut() -> S,
    mut peer: impl FnMut() -> P,
) {
    let mut pairs = Vec::new();
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).sample_size(20);
    group.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(3));
    group.bench_function("clinit", |bencher| {
        bencher.iter_custom(|runs| {
            let before = pairs.len();
            pairs.extend((0..runs).map(|_| (timed(&mut peer), timed(&mut subject))));
            pairs[before..].iter().map(|(_, subject)| *subject).sum()
        });
    });
    group.finish();
    let quartiles = |value: fn(&(Duration, Duration)) -> f64| {
        let mut values: Vec<_> = pairs.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
    };
    if !pairs.is_empty() {
        let [low, ratio, high] = quartiles(|(peer, subject)| subject.div_duration_f64(*peer));
        let [_, ours, _] = quartiles(|(_, subject)| subject.as_secs_f64() * 1e3);
        let [_, theirs, _] = quartiles(|(peer, _)| peer.as_secs_f64() * 1e3);
        println!(
            "RATIO {name}: {ratio:.2}× (quartiles {low:.2} to {high:.2}; {ours:.3} ms against {theirs:.3} ms)\n"
        );
    }
}
