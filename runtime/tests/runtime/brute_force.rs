//! Every schedule of a small scenario, from JVMS 5.5 and the manual alone. It shares no code with the runtime,
//! and can switch threads before every read or write of shared state.

use std::collections::HashMap;

use clinit_runtime::{ClassId, Kind, LockId, Scenario, Step, ThreadId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Task {
    Begin,
    /// The step at this position of a class's initializer, or of the thread's own list.
    Step(Option<ClassId>, usize),
    Ask(ClassId),
    RunBody(ClassId),
    /// Leave all but this many monitors.
    LeaveMonitors(usize),
    Release(ClassId),
    Catch,
    End,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    Untouched,
    HeldBy(usize),
    Done { failed: bool },
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Thread {
    started: bool,
    /// Last first. It is empty unless the thread is alive.
    tasks: Vec<Task>,
    monitors: Vec<LockId>,
    failing: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    classes: Vec<Class>,
    threads: Vec<Thread>,
    signalled: u64,
    exited: bool,
}

/// A state, and the thread whose turn it is.
type Moment = (State, Option<usize>);

pub struct BruteForce<'s> {
    scenario: &'s Scenario,
    /// The answers for states that are equal in every respect. Without it each schedule is played to its end.
    memory: Option<HashMap<Moment, Option<usize>>>,
    moves_left: usize,
}

impl<'s> BruteForce<'s> {
    /// The fewest turns that lead to a deadlock, if any do. It fails after `most_moves`.
    pub fn fewest_turns(
        scenario: &'s Scenario,
        remembers: bool,
        most_moves: usize,
    ) -> Result<Option<usize>, ()> {
        let mut search = Self { scenario, memory: remembers.then(HashMap::new), moves_left: most_moves };
        let mut state = State {
            classes: vec![Class::Untouched; scenario.graph().ids().len()],
            threads: vec![Thread::default(); scenario.threads().len()],
            signalled: 0,
            exited: false,
        };
        for &thread in scenario.threads().iter().filter(|&&t| !scenario.all_steps().contains(&Step::Start(t)))
        {
            search.start(&mut state, thread);
        }
        search.turns_from(&state, None)
    }

    fn turns_from(&mut self, state: &State, running: Option<usize>) -> Result<Option<usize>, ()> {
        if state.exited {
            return Ok(None);
        }
        let threads = 0..state.threads.len();
        let alive = |&thread: &usize| !state.threads[thread].tasks.is_empty();
        let holder = |&thread: &usize| self.waits_for(state, thread).flatten();
        if threads
            .clone()
            .any(|first| std::iter::successors(Some(first), holder).nth(threads.len()).is_some())
        {
            return Ok(Some(0));
        }
        if threads.clone().filter(alive).all(|t| self.scenario.is_daemon(self.scenario.threads()[t])) {
            return Ok(None);
        }
        let movers: Vec<_> = threads.filter(alive).filter(|&t| self.waits_for(state, t).is_none()).collect();
        if movers.is_empty() {
            return Ok(Some(0));
        }
        if let Some(&known) = self.memory.as_ref().and_then(|memory| memory.get(&(state.clone(), running))) {
            return Ok(known);
        }
        let mut fewest = None;
        for thread in movers {
            self.moves_left = self.moves_left.checked_sub(1).ok_or(())?;
            let mut next = state.clone();
            self.perform(&mut next, thread);
            while self.next_is_private(&next, thread) {
                self.perform(&mut next, thread);
            }
            let turns =
                self.turns_from(&next, Some(thread))?.map(|n| n + usize::from(running != Some(thread)));
            fewest = fewest.into_iter().chain(turns).min();
        }
        self.memory.iter_mut().for_each(|memory| _ = memory.insert((state.clone(), running), fewest));
        Ok(fewest)
    }

    fn position(&self, thread: ThreadId) -> usize {
        self.scenario.threads().iter().position(|&other| other == thread).unwrap()
    }

    fn list(&self, thread: usize, of: Option<ClassId>) -> &'s [Step] {
        of.map_or(self.scenario.thread_steps(self.scenario.threads()[thread]), |c| {
            self.scenario.initializer(c)
        })
    }

    fn push_list(&self, state: &mut State, thread: usize, of: Option<ClassId>) {
        let Thread { tasks, monitors, .. } = &mut state.threads[thread];
        tasks.push(Task::LeaveMonitors(monitors.len()));
        tasks.extend((0..self.list(thread, of).len()).rev().map(|at| Task::Step(of, at)));
    }

    fn start(&self, state: &mut State, thread: ThreadId) {
        let thread = self.position(thread);
        if !std::mem::replace(&mut state.threads[thread].started, true) {
            state.threads[thread].tasks.push(Task::End);
            self.push_list(state, thread, None);
            state.threads[thread].tasks.push(Task::Begin);
        }
    }

    /// `Some` if the thread waits, with the thread that it waits for if there is one.
    fn waits_for(&self, state: &State, thread: usize) -> Option<Option<usize>> {
        let this = Some(&state.threads[thread]).filter(|this| !this.failing)?;
        let holder = match *this.tasks.last()? {
            Task::Ask(class) => {
                (0..state.threads.len()).find(|&t| state.classes[class.index()] == Class::HeldBy(t))
            }
            Task::Step(of, at) => match self.list(thread, of)[at] {
                Step::Lock(lock) => state.threads.iter().position(|other| other.monitors.contains(&lock)),
                Step::Await(event) => return (state.signalled >> event.index() & 1 == 0).then_some(None),
                Step::Join(other) => {
                    let other = self.position(other);
                    return (!state.threads[other].tasks.is_empty()).then_some(Some(other));
                }
                _ => None,
            },
            _ => None,
        };
        holder.filter(|&holder| holder != thread).map(Some)
    }

    fn next_is_private(&self, state: &State, thread: usize) -> bool {
        let this = &state.threads[thread];
        this.tasks.last().is_some_and(|&task| match task {
            Task::Begin | Task::Release(_) | Task::End => false,
            Task::RunBody(_) | Task::Catch => true,
            Task::LeaveMonitors(kept) => this.monitors.len() == kept,
            Task::Ask(_) => this.failing,
            Task::Step(of, at) => {
                use Step::{Load, Mark, Sleep, Throw, Try, Use, Work};
                let step = self.list(thread, of)[at];
                this.failing
                    || matches!(step, Work(_) | Load(..) | Sleep(_) | Use(..) | Try(..) | Throw | Mark(_))
            }
        })
    }

    fn perform(&self, state: &mut State, thread: usize) {
        let (graph, this) = (self.scenario.graph(), &mut state.threads[thread]);
        match this.tasks.pop().unwrap() {
            Task::Begin | Task::End => {}
            Task::Catch => this.failing = false,
            Task::LeaveMonitors(kept) => this.monitors.truncate(kept),
            Task::Release(class) => state.classes[class.index()] = Class::Done { failed: this.failing },
            _ if this.failing => {}
            Task::RunBody(class) => self.push_list(state, thread, Some(class)),
            Task::Ask(class) => match state.classes[class.index()] {
                Class::HeldBy(_) => {}
                Class::Done { failed } => this.failing = failed,
                Class::Untouched => {
                    state.classes[class.index()] = Class::HeldBy(thread);
                    this.tasks.extend([Task::Release(class), Task::RunBody(class)]);
                    if graph.kind(class) == Kind::Class {
                        let mut supertypes: Vec<_> = graph.superclass(class).into_iter().collect();
                        self.add_interfaces(class, &mut supertypes);
                        this.tasks.extend(supertypes.into_iter().rev().map(Task::Ask));
                    }
                }
            },
            Task::Step(of, at) => match self.list(thread, of)[at] {
                Step::Use(class, _) => this.tasks.push(Task::Ask(class)),
                Step::Try(class, _) => this.tasks.extend([Task::Catch, Task::Ask(class)]),
                Step::Throw => this.failing = true,
                Step::Lock(lock) => this.monitors.push(lock),
                Step::Unlock(lock) => {
                    _ = this.monitors.remove(this.monitors.iter().rposition(|&l| l == lock).unwrap())
                }
                Step::Start(other) => self.start(state, other),
                Step::Signal(event) => state.signalled |= 1 << event.index(),
                Step::Exit => state.exited = true,
                _ => {}
            },
        }
    }

    fn add_interfaces(&self, of: ClassId, found: &mut Vec<ClassId>) {
        let graph = self.scenario.graph();
        for &interface in graph.interfaces(of) {
            self.add_interfaces(interface, found);
            if graph.kind(interface) == Kind::InterfaceWithDefaults && !found.contains(&interface) {
                found.push(interface);
            }
        }
    }
}
