//! Initializers that can deadlock, or read a field too early, found in bytecode.
//!
//! Traces give a graph of which class's initialization asks for which. Each cycle in it is a candidate. It becomes a
//! finding once outside code has a way in, and a small scenario of just that cycle shows the harm under the protocol.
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

mod boot;
mod callers;
mod cycles;
mod describe;
mod doors;
mod early_reads;
mod finding;
mod graph;
mod id;
mod members;
mod model;
mod monitors;
mod names;
mod scenario;
mod tasks;

use clinit_bytecode::{ClassIndex, MethodIndex, Program, Role, Site, flow::Gap};
use foldhash::{HashMap, HashSet};

use callers::Callers;
pub use finding::{
    ClassName, Condition, ConditionKind, End, Entry, Finding, Fix, Hazard, Hop, Proof, Reach, Strand,
};
use graph::Graph;
#[doc(hidden)]
pub use {finding::Member, scenario::ScenarioFinding};

/// Cycles of uses that are sure to happen are looked for first, so that a doubtful use does not merge two of them.
const LIKELIHOODS: [f32; 3] = [0.99, 0.45, 0.2];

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

/// How far a search went.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Coverage {
    /// The classes of the inputs.
    pub classes: usize,
    /// Those of them that have an initializer.
    pub initializers: usize,
    /// A class of each cycle into which no two ways were found. [`Reach::Reflection`] reports those.
    pub closed_cycles: Vec<String>,
    /// A class of each cycle that needs a use which is too unlikely to report.
    pub doubtful_cycles: Vec<String>,
    /// Classes that initializers need and the program lacks, by name.
    pub missing_classes: Vec<String>,
    /// Reflective calls whose class or member is not a constant.
    pub reflection: Vec<Site>,
    /// Virtual calls on objects whose class is not known.
    pub unknown_receivers: Vec<Site>,
    /// Classes whose initializer was too long to follow in full.
    pub over_budget: Vec<String>,
    /// A class of each cycle that the explorer could not decide.
    pub undecided: Vec<String>,
    /// Each other limit that cut the search short.
    pub limits: Vec<LimitReached>,
    /// The inputs are an app, so that only its own code counts as a way in.
    pub is_app: bool,
}

/// A limit of the search, and where it was reached.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LimitReached {
    /// What was left out, such as `calls nested over 1,000 deep`.
    pub what: String,
    /// The classes or places.
    pub places: Vec<String>,
}

impl Hazards {
    /// Searches the inputs of a program, for what those with this `reach` can set off.
    pub fn find(program: &Program, reach: Reach) -> Self {
        let mut search = Search {
            program,
            graph: Graph::new(program),
            callers: None,
            doors: HashMap::default(),
            undecided: Vec::new(),
        };
        let mut coverage = search.coverage();
        let cycles = LIKELIHOODS.map(|least| (least, search.graph.cycles(least)));
        let reaches = [Reach::Public, Reach::Reflection].into_iter().filter(|&each| each <= reach);

        let mut findings = Vec::new();
        let mut reported = [(); 2].map(|()| HashSet::<ClassIndex>::default());
        for reach in reaches {
            for (least, cycle) in
                cycles.iter().flat_map(|(least, all)| all.iter().map(move |cycle| (*least, cycle)))
            {
                for (reported, look) in reported.iter_mut().zip([Search::deadlock_in, Search::early_read_in])
                {
                    let is_new = !cycle.iter().any(|class| reported.contains(class));
                    if let Some(finding) = is_new.then(|| look(&mut search, cycle, least, reach)).flatten() {
                        reported.extend(cycle);
                        findings.push(finding);
                    }
                }
            }
            findings.extend(search.waits_for_own_tasks(reach));
            findings.extend(search.monitors_on_both_sides(reach));
        }
        findings.sort_by(|a, b| (a.hazard, &a.id, a.reach).cmp(&(b.hazard, &b.id, b.reach)));
        findings.dedup_by(|a, b| a.id == b.id);

        let names = |cycles: &[Vec<ClassIndex>], known: &HashSet<ClassIndex>, least| {
            let others = cycles
                .iter()
                .filter(|cycle| cycle.len() > 1 && !cycle.iter().any(|class| known.contains(class)));
            others.map(|cycle| program.name(search.culprits_first(cycle, least)[0])).collect()
        };
        let (least, likely) = &cycles[LIKELIHOODS.len() - 1];
        coverage.closed_cycles = names(likely, &reported[0], *least);
        let in_likely = likely.iter().filter(|cycle| cycle.len() > 1).flatten().copied().collect();
        coverage.doubtful_cycles = names(&search.graph.cycles(0.0), &in_likely, 0.0);
        search.undecided.retain(|class| !reported[0].contains(class));
        coverage.undecided = search.undecided.iter().map(|&class| program.name(class)).collect();
        coverage.undecided.sort();
        coverage.undecided.dedup();
        Self { findings, coverage, ..Self::default() }
    }
}

struct Search<'p> {
    program: &'p Program,
    graph: Graph<'p>,
    /// Made when first needed, since it decodes every method.
    callers: Option<Callers>,
    /// For each method that has been tried as a way in.
    doors: HashMap<MethodIndex, Option<doors::Door>>,
    undecided: Vec<ClassIndex>,
}

impl Search<'_> {
    fn is_input(&self, class: ClassIndex) -> bool {
        self.program.source(class).role == Role::Input
    }

    /// Of the initializers' traces. It is taken before any way in is traced, whose arguments are all unknown.
    fn coverage(&self) -> Coverage {
        let program = self.program;
        let has_initializer = |&class: &ClassIndex| program.class(class).initializer().is_some();
        let mut coverage = Coverage {
            classes: program.input_classes().len(),
            initializers: program.input_classes().filter(has_initializer).count(),
            ..Coverage::default()
        };
        for gap in self.graph.tracer.gaps() {
            match gap {
                Gap::MissingClass(name) => coverage.missing_classes.push(program.original_name(name)),
                Gap::Reflection(frame) => coverage.reflection.push(self.site(frame)),
                Gap::UnknownReceiver(frame) => coverage.unknown_receivers.push(self.site(frame)),
                Gap::Budget(method) => coverage.over_budget.push(program.name(method.class)),
                _ => {}
            }
        }
        coverage
    }
}
