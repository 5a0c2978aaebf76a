//! Variants of a scenario.

use super::{Scenario, Step, ThreadId};
use crate::{ClassId, Mistake};

/// A copy of a scenario whose steps can be changed. It shares the original's names and hierarchy, so ids of the
/// original hold for the result.
#[derive(Clone, Debug)]
pub struct Editor(Scenario);

impl Scenario {
    /// Begins a variant.
    pub fn edit(&self) -> Editor {
        Editor(self.clone())
    }
}

impl Editor {
    /// The steps that a class's initializer has now.
    pub fn initializer(&self, class: ClassId) -> &[Step] {
        self.0.initializer(class)
    }

    /// Replaces a class's initializer.
    ///
    /// # Errors
    /// If the scenario would have too many steps.
    pub fn set_initializer(&mut self, class: ClassId, steps: &[Step]) -> Result<(), Mistake> {
        let program = &mut self.0.program;
        let replacement = program.append(steps)?;
        let old = std::mem::replace(&mut program.initializers[class.index()], replacement.clone());
        program.retire(old, &replacement);
        Ok(())
    }

    /// The steps that a thread has now.
    pub fn thread_steps(&self, thread: ThreadId) -> &[Step] {
        self.0.thread_steps(thread)
    }

    /// Replaces a thread's steps.
    ///
    /// # Errors
    /// If the scenario would have too many steps.
    pub fn set_thread_steps(&mut self, thread: ThreadId, steps: &[Step]) -> Result<(), Mistake> {
        let program = &mut self.0.program;
        let replacement = program.append(steps)?;
        let old = std::mem::replace(&mut program.threads[thread.index()].run, replacement.clone());
        program.retire(old, &replacement);
        Ok(())
    }

    /// Changes each initializer's and each thread's steps in place. `edit` is told the class of an initializer.
    pub fn edit_lists(&mut self, mut edit: impl FnMut(Option<ClassId>, &mut [Step])) {
        let Scenario { graph, program, .. } = &mut self.0;
        let initializers = graph.ids().map(Some).zip(&program.initializers);
        for (owner, list) in initializers.chain(program.threads.iter().map(|plan| (None, &plan.run))) {
            edit(owner, &mut program.steps[list.start as usize..list.end as usize]);
        }
    }

    /// Takes out each `load` step, of any initializer or thread, for whose class and time `take` returns true.
    pub fn take_loads(&mut self, mut take: impl FnMut(ClassId, u64) -> bool) {
        let program = &mut self.0.program;
        for (position, step) in program.steps.iter_mut().enumerate() {
            if matches!(*step, Step::Load(ns, Some(class)) if take(class, ns)) {
                program.ranges.take(position, *step);
                *step = Step::Work(0);
            }
        }
    }

    /// Multiplies the time of every step by its `factor`, which is told the class whose initializer has the step.
    pub fn scale_steps(&mut self, factor: impl Fn(Option<ClassId>, Step) -> f64) {
        self.edit_lists(|owner, steps| {
            steps.iter_mut().for_each(|step| *step = step.scaled(factor(owner, *step)))
        });
    }

    /// Makes a class initialized, or failed, before time zero. No run claims it. A file cannot say so: written
    /// out, the class has an initializer that takes no time.
    ///
    /// # Errors
    /// If the scenario would have too many steps.
    pub fn settle(&mut self, class: ClassId, succeeded: bool) -> Result<(), Mistake> {
        self.0.program.settled_at_zero.push((class, succeeded));
        self.set_initializer(class, if succeeded { &[] } else { &[Step::Throw] })
    }

    /// Declares a daemon after the other threads. If the name is taken, it gets `#2` or a later number.
    ///
    /// # Errors
    /// If the scenario would have too many threads or steps.
    pub fn add_daemon(&mut self, name: &str, run: &[Step]) -> Result<ThreadId, Mistake> {
        let program = &mut self.0.program;
        let mut names =
            std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}#{number}")));
        let free =
            names.find(|name| program.thread_names.find(name).is_none()).expect("the names never run out");
        let thread = program.thread(&free);
        program.declare_thread(thread, true, run).map(|()| thread)
    }

    /// Checks the variant and returns it.
    ///
    /// # Errors
    /// As [`ScenarioBuilder::build`](crate::ScenarioBuilder::build).
    pub fn finish(self) -> Result<Scenario, Mistake> {
        self.0.checked().map_err(|fault| fault.mistake)
    }
}
