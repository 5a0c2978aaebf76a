//! Fits the prices of the estimate's cost model to recordings, and rewrites `analysis/src/estimate/fitted.rs`.
//!
//! `cargo run --release -p clinit-benches --bin fit-costs`, on a quiet machine. It needs JDK 17 and Debian's `groovy`,
//! `ant` and `libsmali-java`.

use std::{fmt::Write, fs};

use clinit_benches::{
    startups::{FITTED, times},
    workspace,
};
use clinit_testkit::jdks;

const RUNS: usize = 9;
const ROUNDS: usize = 2_000;

/// A class's counts, and the time that it really took.
type Sample = (Vec<(&'static str, f64)>, f64);

fn main() {
    let jdk = jdks().into_iter().find(|jdk| jdk.home.join("jmods").exists()).expect("a JDK with jmods");
    let (mut work, mut load) = (Vec::new(), Vec::new());
    for startup in &FITTED {
        let observed = startup.observe(&jdk, RUNS);
        let (recorded, estimate) = (times(&observed.recordings), observed.from_class_list());
        for class in estimate.scenario.graph().declared() {
            let (Some(real), Some(terms)) =
                (recorded.get(estimate.scenario.class_name(class)), estimate.cost_terms(class))
            else {
                continue;
            };
            work.push((terms.work.clone(), real.work_ns));
            load.push((terms.load.clone(), real.load_ns));
        }
    }
    let mut source = format!(
        "//! The price of each count in nanoseconds, on JDK {}. `benches/src/bin/fit-costs.rs` writes this file.\n",
        jdk.version
    );
    for (name, mut samples) in [("WORK_NS", work), ("LOAD_NS", load)] {
        samples.retain(|(terms, ns)| !terms.is_empty() && *ns > 0.0);
        let prices = fit(&samples);
        _ = writeln!(source, "\n/// Fitted to {} classes.", samples.len());
        _ = writeln!(source, "pub(super) const {name}: [f64; {}] = [", prices.len());
        let prices: Vec<_> = prices.iter().map(|price| format!("{price:.1},")).collect();
        let width = prices.iter().map(String::len).max().unwrap_or(0);
        for (price, (term, _)) in prices.iter().zip(&samples[0].0) {
            _ = writeln!(source, "    {price:width$} // {term}");
        }
        source += "];\n";
    }
    print!("{source}");
    fs::write(workspace().join("analysis/src/estimate/fitted.rs"), source).expect("a writable checkout");
}

/// Positive prices that minimize the squared error of the logarithms, since times span five orders of magnitude and
/// a ranking needs the small ones as much as the large. Each round moves every price by the mean error of the classes,
/// weighted by its share in them.
fn fit(samples: &[Sample]) -> Vec<f64> {
    let mut prices = vec![1_000.0; samples[0].0.len()];
    for _ in 0..ROUNDS {
        let mut pulls = vec![(0.0, f64::MIN_POSITIVE); prices.len()];
        for (terms, real_ns) in samples {
            let parts = || terms.iter().zip(&prices).map(|((_, count), price)| count * price);
            let predicted_ns: f64 = parts().sum();
            for ((error, weight), part) in pulls.iter_mut().zip(parts()) {
                *error += part / predicted_ns * (real_ns / predicted_ns).ln();
                *weight += part / predicted_ns;
            }
        }
        prices.iter_mut().zip(pulls).for_each(|(price, (error, weight))| *price *= (error / weight).exp());
    }
    prices
}
