//! Timing two things side by side, and the memory that a command takes.

use std::{
    fs,
    hint::black_box,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use criterion::{Criterion, SamplingMode};

use crate::figures::{judged, time};

/// A subject's time as a multiple of its peer's.
#[derive(Clone, Copy, Debug)]
pub struct Ratio {
    /// The median over the pairs.
    pub median: f64,
    quartiles: [f64; 2],
    /// The subject's median time.
    pub seconds: f64,
    peer_seconds: f64,
}

impl Ratio {
    /// The median with its quartiles, in bold if it is over the target.
    pub fn against(self, target: f64) -> String {
        let ([low, high], digits) = (self.quartiles, if self.median < 2.0 { 2 } else { 1 });
        let median = judged(format!("{:.digits$}", self.median), self.median <= target);
        format!("{median} ({low:.digits$} to {high:.digits$})")
    }

    /// Two cells: the subject's time and the peer's.
    pub fn times(self) -> String {
        format!("{} | {}", time(self.seconds), time(self.peer_seconds))
    }
}

fn timed<T>(action: &mut impl FnMut() -> T) -> f64 {
    let start = Instant::now();
    drop(black_box(action()));
    start.elapsed().as_secs_f64()
}

/// Has criterion measure `subject`, with a run of `peer` before each of its runs so that both meet the same
/// noise. The ratio is not a number if criterion's filter left this case out.
pub fn side_by_side<S, P>(
    criterion: &mut Criterion,
    name: &str,
    mut subject: impl FnMut() -> S,
    mut peer: impl FnMut() -> P,
) -> Ratio {
    let mut pairs = Vec::new();
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(3));
    group.bench_function("clinit", |bencher| {
        bencher.iter_custom(|runs| {
            let before = pairs.len();
            pairs.extend((0..runs).map(|_| (timed(&mut peer), timed(&mut subject))));
            Duration::from_secs_f64(pairs[before..].iter().map(|(_, subject)| subject).sum())
        });
    });
    group.finish();
    let quartiles = |value: fn(&(f64, f64)) -> f64| {
        let mut values: Vec<_> = pairs.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        [1, 2, 3].map(|quarter| values.get(values.len() * quarter / 4).copied().unwrap_or(f64::NAN))
    };
    let [low, median, high] = quartiles(|(peer, subject)| subject / peer);
    let (seconds, peer_seconds) = (quartiles(|pair| pair.1)[1], quartiles(|pair| pair.0)[1]);
    Ratio { median, quartiles: [low, high], seconds, peer_seconds }
}

/// Runs a command without its output. Findings are no failure.
///
/// # Panics
/// If its exit status is neither 0 nor 1.
pub fn run_quietly(command: &mut Command) {
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().expect("the program exists");
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?}: {status}");
}

/// What one run of a command took.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// Its wall time.
    pub seconds: f64,
    /// The peak memory of its largest process.
    pub mib: u64,
}

/// Runs a command as [`run_quietly`] does, under GNU `time`.
pub fn footprint(command: &Command) -> Footprint {
    let report = tempfile::NamedTempFile::new().expect("a temporary file");
    let mut under_time = Command::new("/usr/bin/time");
    under_time.args(["--quiet", "--format", "%M", "--output"]).arg(report.path());
    under_time.arg(command.get_program()).args(command.get_args());
    under_time.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(folder) = command.get_current_dir() {
        under_time.current_dir(folder);
    }
    let seconds = timed(&mut || run_quietly(&mut under_time));
    let kib: u64 = fs::read_to_string(report).expect("its report").trim().parse().expect("a number");
    Footprint { seconds, mib: kib >> 10 }
}
