//! Declarations that can have no effect on any run.

use clinit_runtime::{ClassId, Kind, Scenario, Step};

/// The declared classes that no `use` or `try` outside their own initializer names, and that no subtype initializes.
/// One without an initializer is left out if a `load` step or a subtype names it.
pub fn unused_classes(scenario: &Scenario) -> Vec<ClassId> {
    let graph = scenario.graph();
    let mut is_used = vec![false; graph.ids().len()];
    let mut mention = |class: ClassId, initializes: bool| {
        is_used[class.index()] |= initializes || scenario.initializer(class).is_empty();
    };
    let initializers = graph.declared().map(|class| (Some(class), scenario.initializer(class)));
    let threads = scenario.threads().iter().map(|&thread| (None, scenario.thread_steps(thread)));
    for (owner, steps) in initializers.chain(threads) {
        for step in steps {
            match *step {
                Step::Use(class, _) | Step::Try(class, _) if Some(class) != owner => mention(class, true),
                Step::Load(_, Some(class)) => mention(class, false),
                _ => {}
            }
        }
    }
    for class in graph.declared() {
        for &above in graph.superclass(class).iter().chain(graph.interfaces(class)) {
            mention(above, graph.kind(above) != Kind::Interface);
        }
    }
    graph.declared().filter(|class| !is_used[class.index()]).collect()
}
