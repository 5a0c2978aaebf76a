//! The runtime through its public interface.

mod bad_input;
mod brute_force;
mod jvm_oracle;
mod masking;
mod properties;
mod schedules;
mod semantics;

use clinit_runtime::{Format, Options, Run, Scenario, simulate};
use clinit_testkit::generate;

fn sketch(lines: &str) -> Scenario {
    Scenario::parse(&clinit_testkit::sketch(lines), Format::Toml)
        .unwrap_or_else(|mistake| panic!("{mistake}\n{lines}"))
}

fn run(scenario: &Scenario) -> Run {
    let mut options = Options::default();
    options.timeline = true;
    simulate(scenario, &options).unwrap()
}
