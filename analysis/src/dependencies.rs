//! What bytecode adds to a recording, which shows only each class's first user.

use clinit_bytecode::{ClassIndex, Program};
use clinit_flow::{Effect, Scope, Startup};
use clinit_runtime::{ClaimId, ClassId, Mistake, Run, Scenario, Step};
use foldhash::{HashMap, HashSet};
use petgraph::{algo::kosaraju_scc, graph::DiGraph};

use crate::{
    FieldRead,
    field_reads::{asker_reads, field_reads},
    is_platform,
    needs::needs,
};

/// A use that is less likely than this closes no cycle.
const LEAST_LIKELIHOOD: f32 = 1.0 / 16.0;
const SURE: f32 = 0.99;

/// Who else uses each class of a scenario, and which initializers use each other.
#[derive(Clone, Debug)]
pub struct Dependencies {
    /// By class id. Platform classes, and those that the program lacks, have none.
    classes: Vec<Option<Code>>,
    /// For each class in a cycle of initializers, the claim at which the run entered that cycle.
    cycle_entries: HashMap<ClassId, ClaimId>,
    unknown: usize,
}

#[derive(Clone, Debug, Default)]
struct Code {
    /// The classes that it extends, makes, tests for, or takes a static member of.
    needs: Vec<ClassId>,
    /// What its initializer uses, in order, and whether that is sure.
    initializer: Vec<(ClassId, bool)>,
    /// Of its static fields, by the classes of startup.
    reads: Vec<FieldRead>,
    /// Those of the method that asked for it, and of the methods of this class that it called then.
    asker_reads: Vec<FieldRead>,
}

impl Dependencies {
    /// Reads the code of the classes that `run` initializes.
    pub fn of(scenario: &Scenario, run: &Run, program: &Program) -> Self {
        let graph = scenario.graph();
        let own = graph.ids().filter(|&class| !is_platform(scenario, class) && !scenario.is_generated(class));
        let found = own.filter_map(|class| Some((program.find_named(graph.name(class))?, class)));
        let ids: HashMap<ClassIndex, ClassId> = found.collect();
        let mut classes = vec![None; graph.ids().len()];
        ids.values().for_each(|class| classes[class.index()] = Some(Code::default()));

        let (mut startup, mut unknown) = (Startup::new(program, Scope::default()), 0);
        for (class, site) in run.classes.iter().map(|claimed| (claimed.class, claimed.site)) {
            let Some(index) = program.find_named(graph.name(class)).filter(|index| ids.contains_key(index))
            else {
                unknown += usize::from(!is_platform(scenario, class) && !scenario.is_generated(class));
                continue;
            };
            let mut code = classes[class.index()].take().unwrap_or_default();
            code.needs = needs(program, &mut startup, index)
                .iter()
                .filter_map(|needed| ids.get(needed))
                .copied()
                .collect();
            let asker = site.and_then(|site| scenario.site_frames(site).next());
            code.asker_reads =
                asker.map(|frame| asker_reads(program, &mut startup, index, frame)).unwrap_or_default();
            for event in
                startup.initializer(index).iter().flat_map(|&trace| startup.trace(trace).events.iter())
            {
                if let (Effect::Use(used), true) = (event.effect, event.likelihood >= LEAST_LIKELIHOOD) {
                    code.initializer.extend(ids.get(&used).map(|&used| (used, event.likelihood > SURE)));
                }
            }
            classes[class.index()] = Some(code);
        }
        let in_startup = run.claims().filter(|&(claim, _)| run.startup_timing(claim).is_some());
        let readers = in_startup.filter_map(|(_, claimed)| program.find_named(graph.name(claimed.class)));
        for (owner, reads) in
            field_reads(program, &mut startup, readers.filter(|index| ids.contains_key(index)))
        {
            if let Some(code) = ids.get(&owner).and_then(|class| classes[class.index()].as_mut()) {
                code.reads = reads;
            }
        }
        let mut dependencies = Self { classes, cycle_entries: HashMap::default(), unknown };
        dependencies.find_cycles(scenario, run);
        dependencies
    }

    /// How many of the run's classes, outside the platform, the program has.
    pub fn known_classes(&self, run: &Run) -> usize {
        run.classes.iter().filter(|claimed| self.code(claimed.class).is_some()).count()
    }

    /// How many it lacks. What those use stays unseen.
    pub fn unknown_classes(&self) -> usize {
        self.unknown
    }

    /// Where the classes of startup read this class's static fields, outside its initializer. `None` if the program
    /// lacks it.
    pub fn field_reads(&self, class: ClassId) -> Option<&[FieldRead]> {
        self.code(class).map(|code| &code.reads[..])
    }

    pub(crate) fn asker_reads(&self, class: ClassId) -> Option<&[FieldRead]> {
        self.code(class).map(|code| &code.asker_reads[..])
    }

    fn code(&self, class: ClassId) -> Option<&Code> {
        self.classes.get(class.index())?.as_ref()
    }

    /// What initializing a class asks for, in order.
    fn requests(&self, scenario: &Scenario, class: ClassId) -> Vec<ClassId> {
        let traced = self.code(class).into_iter().flat_map(|code| &code.initializer).map(|&(used, _)| used);
        let recorded = scenario.initializer(class).iter().filter_map(|step| match *step {
            Step::Use(used, _) | Step::Try(used, _) => Some(used),
            _ => None,
        });
        let all = scenario.graph().superclass(class).into_iter().chain(traced).chain(recorded);
        all.filter(|&used| self.code(used).is_some()).collect()
    }

    fn find_cycles(&mut self, scenario: &Scenario, run: &Run) {
        let claims: HashMap<_, _> = run.claims().map(|(claim, claimed)| (claimed.class, claim)).collect();
        let edges = run.claims().flat_map(|(claim, claimed)| {
            let requests =
                self.requests(scenario, claimed.class).into_iter().filter_map(|used| claims.get(&used));
            requests.map(move |used| (claim.index() as u32, used.index() as u32))
        });
        let by_index: Vec<_> = run.claims().map(|(claim, _)| claim).collect();
        for cycle in
            kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges)).iter().filter(|cycle| cycle.len() > 1)
        {
            let entry = cycle.iter().map(|node| node.index()).min().map(|first| by_index[first]);
            self.cycle_entries
                .extend(cycle.iter().filter_map(|node| Some((run.classes[node.index()].class, entry?))));
        }
    }

    /// Whether a second thread that initializes `class` would enter a cycle at another class than the run does.
    #[doc(hidden)]
    pub fn races_into_a_cycle(&self, scenario: &Scenario, run: &Run, class: ClassId) -> bool {
        let is_inside = |claim: ClaimId| {
            std::iter::successors(Some(claim), |&link| run[link].parent).any(|link| run[link].class == class)
        };
        let (mut waiting, mut seen, mut entered) = (vec![class], HashSet::default(), HashSet::default());
        while let Some(next) = waiting.pop() {
            if !seen.insert(next) {
                continue;
            }
            // The run's own thread waits for `class`, and so never gets to an entry that lies inside it.
            let entry = self.cycle_entries.get(&next).filter(|&&entry| entered.insert(entry));
            if entry.is_some_and(|&entry| run[entry].class != next && !is_inside(entry)) {
                return true;
            }
            waiting.extend(self.requests(scenario, next).into_iter().rev());
        }
        false
    }

    /// Whether initializing `class` leads to one of a `cycle`, even if some earlier class got there first in the run.
    #[doc(hidden)]
    pub fn leads_to(&self, scenario: &Scenario, class: ClassId, cycle: &[ClassId]) -> bool {
        let (mut waiting, mut seen) = (vec![class], HashSet::default());
        while let Some(next) = waiting.pop() {
            if seen.insert(next) {
                waiting.extend(self.requests(scenario, next));
            }
        }
        cycle.iter().any(|member| seen.contains(member))
    }

    /// How many classes of a `cycle` are named by code outside it. Two threads need two to deadlock.
    #[doc(hidden)]
    pub fn ways_into(&self, cycle: &[ClassId]) -> usize {
        let is_outside = |&(position, _): &(usize, _)| cycle.iter().all(|member| member.index() != position);
        let outside =
            self.classes.iter().enumerate().filter(is_outside).filter_map(|(_, code)| code.as_ref());
        cycle.iter().filter(|member| outside.clone().any(|code| code.needs.contains(member))).count()
    }

    /// The scenario with the uses that found their class initialized already. Its run is the same.
    #[doc(hidden)]
    pub fn complete(&self, scenario: &Scenario, run: &Run) -> Result<Scenario, Mistake> {
        let done = run.classes.iter().filter(|claimed| claimed.ending == clinit_runtime::Ending::Completed);
        let ends: HashMap<_, _> = done.map(|claimed| (claimed.class, claimed.timing.end_ns())).collect();
        let mut editor = scenario.edit();
        for claimed in &run.classes {
            let is_hidden = |&&(used, is_sure): &&(ClassId, bool)| {
                is_sure && ends.get(&used).is_some_and(|&end_ns| end_ns < claimed.timing.start_ns())
            };
            let hidden =
                self.code(claimed.class).into_iter().flat_map(|code| &code.initializer).filter(is_hidden);
            let mut steps: Vec<_> = hidden.map(|&(used, _)| Step::Use(used, None)).collect();
            if !steps.is_empty() {
                steps.extend(scenario.initializer(claimed.class));
                editor.set_initializer(claimed.class, &steps)?;
            }
        }
        editor.finish()
    }

    /// A test of whether initializing `class` could need another.
    pub(crate) fn may_need(&self, class: ClassId) -> impl Fn(ClassId) -> bool {
        let (mut waiting, mut needed) = (vec![class], HashSet::default());
        while let Some(next) = waiting.pop() {
            waiting.extend(
                self.code(next).filter(|_| needed.insert(next)).into_iter().flat_map(|code| &code.needs),
            );
        }
        move |other| self.code(class).is_none() || self.code(other).is_none() || needed.contains(&other)
    }
}
