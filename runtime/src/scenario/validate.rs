//! The checks that make a scenario safe to run.

use std::sync::Arc;

use clinit_classlinker::{ClassId, GraphError, Kind, OBJECT, Relation};
use foldhash::HashMap;

use super::{Info, LockId, Scenario, ScenarioBuilder, Step, ThreadId};
use crate::{Mistake, mistake::quoted, time::HUNDRED_YEARS_NS};

/// A mistake, and the part of the scenario that holds it.
pub(crate) struct Fault {
    pub mistake: Mistake,
    pub part: Part,
}

#[derive(Clone, Copy)]
pub(crate) enum Part {
    Whole,
    Until,
    Supertype(ClassId, Relation),
    Step(Owner, usize),
}

/// Whose list a step is in.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    Class(ClassId),
    Thread(ThreadId),
}

const DECLARE_IT: &str = "declare it in a `class` or `interface` table";

impl ScenarioBuilder {
    pub(crate) fn validate(mut self, info: Info) -> Result<Scenario, Fault> {
        info.observed.check().map_err(|mistake| Fault { mistake, part: Part::Whole })?;
        let graph = self.graph.build().map_err(|error| self.explain(&error))?;
        let Self { labels, mut program, .. } = self;
        let is_undeclared_object =
            |&id: &ClassId| graph.kind(id) == Kind::Undeclared && graph.name(id) == OBJECT;
        program.settled_at_zero.extend(graph.ids().find(is_undeclared_object).map(|object| (object, true)));
        Scenario { info, graph: Arc::new(graph), labels: Arc::new(labels), program }.checked()
    }

    fn explain(&mut self, error: &GraphError) -> Fault {
        let mistake = Mistake::new(error.to_string());
        let (class, relation, help) = match error {
            GraphError::UnknownSupertype { class, supertype, relation } => {
                let nearest =
                    crate::did_you_mean(supertype, self.graph.declared_names().filter(|n| n != class));
                (class, *relation, nearest.unwrap_or(DECLARE_IT.into()))
            }
            GraphError::ExtendsInterface { class, .. } => {
                (class, Relation::Superclass, "list an interface under `implements`".into())
            }
            GraphError::NotAnInterface { class, relation, .. } => (
                class,
                *relation,
                "declare it in an `interface` table, or make it a class's `extends`".into(),
            ),
            GraphError::Cycle { class, relation, .. } => {
                (class, *relation, "remove one of these links".into())
            }
            _ => return Fault { mistake, part: Part::Whole },
        };
        Fault { mistake: mistake.with_help(help), part: Part::Supertype(self.graph.intern(class), relation) }
    }
}

impl Scenario {
    pub(super) fn checked(mut self) -> Result<Self, Fault> {
        for step in &self.program.steps {
            if let Step::Start(thread) = step {
                self.program.threads[thread.index()].started_by_a_step = true;
            }
        }
        self.check().map(|()| self)
    }

    fn check(&self) -> Result<(), Fault> {
        let classes = self.graph.declared().map(|class| (Owner::Class(class), self.initializer(class)));
        let threads = self.threads().iter().map(|&thread| (Owner::Thread(thread), self.thread_steps(thread)));
        let mut total_ns = 0;
        for (owner, steps) in classes.chain(threads) {
            let mut held = HashMap::default();
            for (position, &step) in steps.iter().enumerate() {
                self.check_step(step, &mut held, &mut total_ns).map_err(|mistake| {
                    let place = match owner {
                        Owner::Class(class) => {
                            format!("the initializer of {}", quoted(self.class_name(class)))
                        }
                        Owner::Thread(thread) => format!("the thread {}", quoted(self.thread_name(thread))),
                    };
                    let message = format!("{}, in step {} of {place}", mistake.message, position + 1);
                    Fault { mistake: Mistake { message, ..mistake }, part: Part::Step(owner, position) }
                })?;
            }
        }
        self.check_threads()
            .and_then(|()| self.check_sampled_threads())
            .map_err(|mistake| Fault { mistake, part: Part::Whole })?;
        let until = self.info.until.as_ref().map(|name| self.find_mark(name)).transpose();
        until.map(drop).map_err(|mistake| Fault { mistake, part: Part::Until })
    }

    fn check_sampled_threads(&self) -> Result<(), Mistake> {
        let unknown =
            self.info.observed.samples.keys().find(|name| self.program.thread_names.find(name).is_none());
        unknown.map_or(Ok(()), |name| {
            Err(Mistake::new(format!(
                "`observed` has samples of the thread {}, which is not declared",
                quoted(name)
            ))
            .with_help("if you renamed or removed that thread, do the same under `observed.samples`"))
        })
    }

    #[inline]
    fn check_step(
        &self,
        step: Step,
        held: &mut HashMap<LockId, u32>,
        total_ns: &mut u64,
    ) -> Result<(), Mistake> {
        // No step runs twice, so this sum bounds every time in a run.
        *total_ns = total_ns.saturating_add(step.time_ns());
        match step {
            _ if *total_ns > HUNDRED_YEARS_NS => {
                Err(Mistake::new("the times overflow")
                    .with_help("all steps together may take up to 100 years"))
            }
            Step::Use(class, _) | Step::Try(class, _)
                if self.graph.kind(class) == Kind::Undeclared && self.class_name(class) != OBJECT =>
            {
                let known = self.graph.declared().map(|class| self.class_name(class));
                Err(Mistake::unknown("class", self.class_name(class), known, DECLARE_IT))
            }
            Step::Start(thread) | Step::Join(thread)
                if self.program.threads[thread.index()].rank.is_none() =>
            {
                let known = self.threads().iter().map(|&thread| self.thread_name(thread));
                Err(Mistake::unknown(
                    "thread",
                    self.thread_name(thread),
                    known,
                    "declare it in a `thread` table",
                ))
            }
            Step::Lock(lock) => {
                *held.entry(lock).or_default() += 1;
                Ok(())
            }
            Step::Unlock(lock) => match held.get_mut(&lock) {
                Some(count @ 1..) => {
                    *count -= 1;
                    Ok(())
                }
                _ => {
                    let name = self.lock_name(lock);
                    let held =
                        held.iter().filter(|(_, count)| **count > 0).map(|(&lock, _)| self.lock_name(lock));
                    let help = crate::did_you_mean(name, held);
                    Err(Mistake::new(format!("`unlock` of {}, which is not held", quoted(name))).with_help(
                        help.unwrap_or("a list of steps can only unlock what it has locked".into()),
                    ))
                }
            },
            _ => Ok(()),
        }
    }

    fn check_threads(&self) -> Result<(), Mistake> {
        if self.threads().is_empty() {
            return Err(Mistake::new("the scenario has no thread")
                .with_help("add a `thread` table with a `name` and the steps to `run`"));
        }
        if !self
            .program
            .threads
            .iter()
            .any(|plan| plan.rank.is_some() && !plan.daemon && !plan.started_by_a_step)
        {
            return Err(Mistake::new(
                "the run would end at once: only daemons, if anything, begin at time zero",
            )
            .with_help("one thread must be no daemon, and be named by no `start` step"));
        }
        Ok(())
    }
}
