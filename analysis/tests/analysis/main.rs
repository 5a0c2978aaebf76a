//! The analyses, on small scenarios whose answers were worked out from their steps, and on random ones.

mod advise;
mod apps;
mod code;
mod diff;
mod estimate;
mod hazards;
mod ids;
mod libraries;
mod noise;
mod path;
mod what_if;

use clinit_analysis::prediction_options;
use clinit_runtime::{Format, Options, Run, Scenario, simulate};

/// A scenario with the options of a prediction, and its run.
fn play(lines: &str) -> (Scenario, Options, Run) {
    let scenario = Scenario::parse(&clinit_testkit::sketch(lines), Format::Toml).unwrap();
    let options = prediction_options(&scenario, &Options::default());
    let run = simulate(&scenario, &options).unwrap();
    (scenario, options, run)
}

const RECORDED: &str = "origin = 'recorded'\n";
