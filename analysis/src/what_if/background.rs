//! When a program can start a thread, and what that thread shares the cores with.

use clinit_runtime::{ClassId, Editor, Mistake, Run, Scenario, Step};

use crate::{Ownership, budget::boot_end_ns};

/// The JVM's own work is laid over the thread's in this many slices.
const SLICES: usize = 50;
/// HotSpot has two, and each has a thread or more.
const COMPILERS: usize = 2;
const UPKEEP: &str = "(JIT and GC)";

/// The moment at which `main` begins. It is time zero unless the run is of a real JVM.
#[derive(Clone, Copy)]
pub(super) struct Launch {
    pub at_ns: u64,
    /// The main class, if the main thread's own steps initialize it.
    after: Option<ClassId>,
}

impl Launch {
    pub fn of(scenario: &Scenario, run: &Run) -> Self {
        let boot_ns = boot_end_ns(scenario, run);
        let main = (boot_ns > 0).then(|| Ownership::of(scenario, run, &[]).main_class()).flatten();
        let main = main
            .or(scenario.info().name.as_deref().filter(|_| boot_ns > 0))
            .and_then(|name| scenario.graph().find(name));
        let claimed = run.classes.iter().find(|claimed| Some(claimed.class) == main);
        match claimed.filter(|claimed| claimed.parent.is_none() && claimed.thread == scenario.threads()[0]) {
            Some(claimed) => Self { at_ns: claimed.timing.end_ns(), after: Some(claimed.class) },
            None => Self { at_ns: boot_ns, after: None },
        }
    }

    /// Adds a thread that initializes `classes`. At worst it begins at `latest_ns`, and the compilers never pause.
    pub fn start(
        self,
        scenario: &Scenario,
        before: &Run,
        program: &mut Editor,
        classes: &[ClassId],
        latest_ns: Option<u64>,
    ) -> Result<(), Mistake> {
        let earliest_ns = latest_ns.unwrap_or(0);
        let delay = Step::Sleep(if self.after.is_some() {
            earliest_ns.saturating_sub(self.at_ns)
        } else {
            earliest_ns.max(self.at_ns)
        });
        let uses = classes.iter().map(|&class| Step::Try(class, None));
        let mut threads =
            vec![program.add_daemon("background", &[delay].into_iter().chain(uses).collect::<Vec<_>>())?];
        for steps in upkeep(scenario, before, classes, latest_ns.is_some()) {
            threads.push(program.add_daemon(UPKEEP, &[&[delay], &steps[..]].concat())?);
        }
        let (main, is_the_use) = (
            scenario.threads()[0],
            |step: &Step| matches!(*step, Step::Use(class, _) | Step::Try(class, _) if Some(class) == self.after),
        );
        let mut steps = program.thread_steps(main).to_vec();
        let Some(position) = steps.iter().position(is_the_use) else { return Ok(()) };
        steps.splice(position + 1..position + 1, threads.into_iter().map(Step::Start));
        program.set_thread_steps(main, &steps)
    }
}

/// The compilers and the collector as threads, at their mean load, for as long as the classes take. The recorded
/// times hold their effect on the program's own threads, but nothing would stop a new one from having a core to itself.
fn upkeep(scenario: &Scenario, before: &Run, classes: &[ClassId], never_pauses: bool) -> Vec<Vec<Step>> {
    let Some(recording) = &scenario.info().recording else { return Vec::new() };
    let busy_ns = recording.compilers_ns.unwrap_or(0).saturating_add(recording.collector_ns.unwrap_or(0));
    let Some(cores) = before.cores.filter(|_| busy_ns > 0) else { return Vec::new() };
    let load = (busy_ns as f64 / before.wall_ns.max(1) as f64).min(cores.get().min(64).into());
    let claimed = before.classes.iter().filter(|claimed| classes.contains(&claimed.class));
    let length_ns: u64 =
        claimed.map(|claimed| claimed.timing.inclusive_ns() + before.load_cost_ns(claimed.class)).sum();
    let (slice_ns, share) =
        (length_ns.min(before.wall_ns) / SLICES as u64, if never_pauses { 1.0 } else { load / load.ceil() });
    let slice = [Step::Work(slice_ns).scaled(share), Step::Sleep(slice_ns).scaled(1.0 - share)];
    vec![slice.repeat(SLICES); (load.ceil() as usize).max(if never_pauses { COMPILERS } else { 1 })]
}
