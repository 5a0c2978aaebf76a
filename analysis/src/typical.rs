//! One run of a series, with each class's times replaced by their medians over all the runs.

use clinit_runtime::{ClassId, Mistake, Scenario, Step};
use foldhash::HashMap;

/// The parts of a class's time that are evened out apart: its initializer's own steps, and its load cost.
type Parts = [u64; 2];
const OWN: usize = 0;
const LOAD_COST: usize = 1;

/// The times of each class in several runs of one program.
///
/// In any one run a collection or the scheduler holds up some class, and advice on that run would blame the class.
#[derive(Clone, Debug, Default)]
pub struct TypicalTimes {
    by_name: HashMap<String, Vec<Parts>>,
}

impl TypicalTimes {
    /// Adds a run's scenario.
    pub fn add(&mut self, scenario: &Scenario) {
        for (class, parts) in scenario.graph().ids().zip(parts(scenario)) {
            // The numbers in generated names differ from run to run.
            if !scenario.is_generated(class) {
                self.by_name.entry(scenario.class_name(class).into()).or_default().push(parts);
            }
        }
    }

    /// One of the scenarios with its classes' steps scaled to the medians. A part that takes no time in it stays so, and so
    /// does its threads' own work.
    ///
    /// # Errors
    /// If the times would overflow.
    pub fn apply_to(&self, scenario: &Scenario) -> Result<Scenario, Mistake> {
        let factors = |(class, parts): (ClassId, Parts)| {
            let samples = self.by_name.get(scenario.class_name(class));
            [OWN, LOAD_COST].map(|part| {
                let times = samples.into_iter().flatten().map(|sample| sample[part]);
                let median = clinit_stats::median(times).unwrap_or(parts[part]);
                median as f64 / parts[part].max(1) as f64
            })
        };
        let factors: Vec<_> = scenario.graph().ids().zip(parts(scenario)).map(factors).collect();
        let mut editor = scenario.edit();
        editor.scale_steps(|owner, step| {
            charged_to(owner, step).map_or(1.0, |(class, part)| factors[class.index()][part])
        });
        editor.finish()
    }
}

/// Whose time a step is, and which part of it. `owner` is the class whose initializer has the step.
fn charged_to(owner: Option<ClassId>, step: Step) -> Option<(ClassId, usize)> {
    match step {
        Step::Load(_, Some(loaded)) => Some((loaded, LOAD_COST)),
        _ => Some((owner?, OWN)),
    }
}

/// By class.
fn parts(scenario: &Scenario) -> Vec<Parts> {
    let mut parts = vec![Parts::default(); scenario.graph().ids().len()];
    let initializers = scenario.graph().ids().map(|class| (Some(class), scenario.initializer(class)));
    let threads = scenario.threads().iter().map(|&thread| (None, scenario.thread_steps(thread)));
    for (owner, steps) in initializers.chain(threads) {
        for &step in steps {
            if let Some((class, part)) = charged_to(owner, step) {
                parts[class.index()][part] += step.time_ns();
            }
        }
    }
    parts
}
