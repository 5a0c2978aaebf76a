//! Initializers that can deadlock, or read a field too early, found in bytecode.
//!
//! Traces give a graph of which class's initialization asks for which. Each cycle in it is a candidate. It becomes a
//! finding once outside code has a way in, and a small scenario of just that cycle shows the harm under the protocol.
//! The search is made twice: on usual runs for the findings, and on any run for what is only possible.
//!
//! ```no_run
//! use clinit_analysis::hazards::{Hazards, Reach};
//! use clinit_bytecode::{Paths, Program, installed_jdk};
//!
//! let program = Program::read(&Paths::new(["library.jar"]).with_jdk(installed_jdk()))?;
//! for finding in Hazards::find(&program, Reach::Public).findings {
//!     println!("{}", finding.id);
//! }
//! # Ok::<(), clinit_bytecode::Error>(())
//! ```

mod app;
mod boot;
mod conditions;
mod coverage;
mod cycles;
mod describe;
mod early_reads;
mod entry_points;
mod finding;
mod fix;
mod graph;
mod holders;
mod id;
mod level;
mod locks;
mod model;
mod names;
mod scenario;
mod search;
mod tasks;
mod visibility;
mod ways;
mod witness;

use clinit_bytecode::Program;
use clinit_flow::{Gap, Runs, Summaries};
use foldhash::HashSet;

use self::{
    app::App,
    entry_points::{Caller, EntryPoints},
    graph::Graph,
    level::Level,
    search::{Notes, Search, culprits_first},
    visibility::Visibility,
};
pub use self::{
    coverage::{Coverage, LimitReached},
    finding::{
        ClassName, Condition, ConditionKind, End, Entry, Finding, Fix, Hazard, Hop, Proof, Reach, Strand,
    },
};
#[doc(hidden)]
pub use self::{finding::Member, scenario::ScenarioFinding};

/// What `check` finds in a program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Hazards {
    /// Deadlocks and then early reads, each by id.
    pub findings: Vec<Finding>,
    /// Hazards that need a condition, in the same order.
    pub possible: Vec<Finding>,
    /// Hazards that nothing in an app enters, or that need reflection on a class with no name in the source.
    pub unreached: Vec<Finding>,
    /// What was looked at, and what could not be.
    pub coverage: Coverage,
}

impl Hazards {
    /// Searches the inputs of a program, for what those with this `reach` can set off.
    pub fn find(program: &Program, reach: Reach) -> Self {
        let (app, mut summaries) = (App::of(program), Summaries::new(program));
        let booted = boot::booted(program, &mut summaries);
        let mut callers = vec![app.as_ref().map_or(Caller::Public, Caller::App)];
        callers.extend((reach == Reach::Reflection).then_some(Caller::Reflection));
        // An entry's arguments are all unknown, so only the initializers' gaps say that something is.
        Graph::new(program, &mut summaries, Runs::Usual, &booted);
        Graph::new(program, &mut summaries, Runs::Any, &booted);
        let mut gaps: Vec<_> = summaries.gaps().collect();

        let (mut hazards, mut notes) = (Self::default(), Notes::default());
        for runs in [Runs::Usual, Runs::Any] {
            let graph = &mut Graph::new(program, &mut summaries, runs, &booted);
            for &caller in &callers {
                let mut search = Search { graph, entry_points: EntryPoints { caller }, notes: &mut notes };
                search
                    .run(Level::all_of(runs))
                    .into_iter()
                    .for_each(|finding| hazards.add(program, finding, runs));
            }
        }
        let undecided = std::mem::take(&mut notes.undecided);
        let is_found = |class| {
            [&notes.in_cycles, &notes.lock_takers, &notes.task_waiters].iter().any(|it| it.contains(class))
        };
        let undecided: Vec<_> = undecided.iter().filter(|class| !is_found(class)).copied().collect();
        let limits = std::mem::take(&mut notes.limits);

        let graph = &mut Graph::new(program, &mut summaries, Runs::Usual, &booted);
        if app.is_some() && reach == Reach::Public {
            let mut search =
                Search { graph, entry_points: EntryPoints { caller: Caller::Public }, notes: &mut notes };
            hazards.unreached.extend(search.run(Level::all_of(Runs::Usual)));
        }
        let mut closed = graph.cycles(Level::TwoBranches, &notes.in_cycles);
        closed.retain(|cycle| cycle.len() > 1 && !cycle.iter().any(|class| undecided.contains(class)));
        let closed = closed
            .iter()
            .map(|cycle| program.name(culprits_first(graph, cycle, Level::TwoBranches)[0]))
            .collect();

        hazards.sort();
        gaps.extend(summaries.gaps().filter(
            |gap| matches!(gap, Gap::Budget(method) if program.initializer(method.class) != Some(*method)),
        ));
        hazards.coverage = Coverage {
            closed_cycles: closed,
            doubtful_cycles: hazards.possible.iter().filter_map(doubtful_cycle).collect(),
            undecided: undecided.into_iter().map(|class| program.name(class)).collect(),
            is_app: app.is_some(),
            ..Coverage::of(program, &gaps, limits)
        };
        hazards
    }

    fn add(&mut self, program: &Program, finding: Finding, runs: Runs) {
        let is_nameless = |entry: &Entry| {
            let class = program.find_as_compiled(&entry.class.compiled);
            entry.member == Member::ForName
                && class.is_some_and(|class| Visibility(program).is_nameless(class))
        };
        // A usual run has at most two undecided branches before each step.
        let is_minor = |condition: &Condition| runs == Runs::Usual && condition.kind == ConditionKind::Branch;
        if finding.threads.iter().flat_map(|strand| &strand.entry).any(is_nameless) {
            self.unreached.push(finding);
        } else if finding.conditions.iter().all(is_minor) {
            self.findings.push(finding);
        } else {
            self.possible.push(finding);
        }
    }

    /// An id stands in the first list that has it.
    fn sort(&mut self) {
        let mut seen = HashSet::default();
        for list in [&mut self.findings, &mut self.possible, &mut self.unreached] {
            list.sort_by(|a, b| (a.hazard, &a.id, a.reach).cmp(&(b.hazard, &b.id, b.reach)));
            list.retain(|finding| seen.insert(finding.id.clone()));
        }
    }
}

fn doubtful_cycle(possible: &Finding) -> Option<String> {
    let needs_only_branches =
        possible.conditions.iter().all(|condition| condition.kind == ConditionKind::Branch);
    possible.id.strip_prefix("cycle:").filter(|_| needs_only_branches).map(str::to_owned)
}
