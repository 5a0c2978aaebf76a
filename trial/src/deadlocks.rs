//! Whether a thread that initializes a class early can deadlock with the program's own.

use std::path::Path;

use clinit_analysis::{
    Action, Change, Dependencies, WhatIf,
    hazards::{Finding, Hazard, Hazards, Reach},
};
use clinit_bytecode::{Paths, Program};
use clinit_runtime::{Budget, ClaimId, Engine, Verdict, explore};

use crate::{baseline::Baseline, classes::Classes, jars};

/// About a second's search of a large recording.
const STATES: u64 = 20_000;

/// What the loaded classes' code says.
pub struct Code {
    pub dependencies: Dependencies,
    deadlocks: Vec<Finding>,
}

impl Code {
    /// The classes are written to `jar` first. `None` if there are none.
    pub fn read(baseline: &Baseline, classes: &Classes, jar: &Path, jdk: &Path) -> Option<Self> {
        jars::write(jar, classes.files().map(|(name, bytes)| (name + ".class", bytes.into()))).ok()?;
        // JDK 8 gives the `jre` inside it.
        let jdk = jdk
            .ancestors()
            .take(2)
            .find(|home| home.join("lib/modules").exists() || home.join("jre/lib/rt.jar").exists());
        let program = Program::read(&Paths::new([jar]).with_jdk(jdk.map(Into::into))).ok()?;
        let mut deadlocks = Hazards::find(&program, Reach::Public).findings;
        // The other kinds need no second thread of ours.
        deadlocks.retain(|finding| matches!(finding.hazard, Hazard::Cycle | Hazard::Monitor));
        Some(Self { dependencies: Dependencies::of(&baseline.scenario, &baseline.run, &program), deadlocks })
    }
}

/// What shows that it can, if anything does.
pub fn deadlock(baseline: &Baseline, code: Option<&Code>, claim: ClaimId) -> Option<String> {
    let Baseline { scenario, run, options, .. } = baseline;
    let class = run[claim].class;
    if let Some(code) = code {
        let is_in_its_way = |finding: &&Finding| {
            let cycle: Vec<_> =
                finding.classes.iter().filter_map(|member| scenario.graph().find(&member.name)).collect();
            code.dependencies.leads_to(scenario, class, &cycle)
                && (finding.hazard == Hazard::Monitor || code.dependencies.ways_into(&cycle) > 1)
        };
        if let Some(finding) = code.deadlocks.iter().find(is_in_its_way) {
            return Some(format!(
                "it can deadlock: the thread would run into {}, which `clinit check` reports",
                finding.id
            ));
        }
        if code.dependencies.races_into_a_cycle(scenario, run, class) {
            return Some(
                "it can deadlock: the thread would enter a cycle of initializers from its other end".into(),
            );
        }
    }
    let completed = code.and_then(|code| code.dependencies.complete(scenario, run).ok());
    let (scenario, changes) =
        (completed.as_ref().unwrap_or(scenario), [Change::new(Action::Background, vec![class])]);
    let changed = match WhatIf::of(scenario, run, &changes, Engine::Virtual, options) {
        Ok(changed) => changed,
        Err(mistake) => return Some(format!("it cannot be simulated: {}", mistake.message)),
    };
    let can_deadlock =
        |scenario| matches!(explore(scenario, Budget::states(STATES)).verdict, Verdict::Deadlock(_));
    // One that the program has without the thread is not the thread's.
    (!changed.run.deadlock.is_empty() || (can_deadlock(&changed.scenario) && !can_deadlock(scenario)))
        .then(|| "it can deadlock: some schedule of the recording does, once it has the thread".into())
}
