//! The abstract interpreter. Its state is in the types that it is made of, and each file here is one kind of step.

mod alone;
mod branch;
mod dispatch;
mod execute;
mod finals;
mod guess;
mod invoke;
mod link;
mod locks;
mod merged;
mod models;
mod objects;
mod outside;
mod recorder;
mod shared_calls;
mod statics;
mod visits;
mod walk;

use std::{cell::OnceCell, collections::BTreeSet};

use clinit_bytecode::{ClassIndex, Program, Role};

pub(crate) use self::{
    models::Model,
    walk::{Purpose, Walk},
};
use crate::{
    Condition, Effect, Frame, Gap, Index, Limit, Need, Scope, Trace, TraceId,
    code::{TypeId, Types},
    memory::Heap,
    words::Words,
};

pub(crate) struct Interpreter<'p> {
    program: &'p Program,
    scope: Scope<'p>,
    pub types: Types<'p>,
    pub words: Words,
    links: link::Links<'p>,
    /// Made when first needed, since it decodes every method.
    index: OnceCell<Index>,
    heap: Heap<'p>,
    statics: statics::Statics,
    stand_ins: guess::StandIns,
    finals: finals::Finals,
    merged_classes: merged::MergedClasses,
    shared_calls: shared_calls::SharedCalls,
    traces: Vec<Trace>,
    pub gaps: BTreeSet<Gap<'p>>,
    /// The trace that is being made.
    walk: Walk<'p>,
}

impl<'p> Interpreter<'p> {
    pub fn new(program: &'p Program, scope: Scope<'p>) -> Self {
        Self {
            program,
            scope,
            types: Types::new(program),
            words: Words::default(),
            links: Default::default(),
            index: OnceCell::new(),
            heap: Heap::default(),
            statics: Default::default(),
            stand_ins: Default::default(),
            finals: Default::default(),
            merged_classes: Default::default(),
            shared_calls: Default::default(),
            traces: Vec::new(),
            gaps: BTreeSet::new(),
            walk: Walk::default(),
        }
    }

    pub fn trace(&self, id: TraceId) -> &Trace {
        &self.traces[id.0 as usize]
    }

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(self.program))
    }

    /// Makes a trace of what `follow` does, and keeps it.
    pub fn record(&mut self, walk: Walk<'p>, follow: impl FnOnce(&mut Self)) -> TraceId {
        let trace = self.follow(walk, follow);
        self.keep(trace)
    }

    fn keep(&mut self, trace: Trace) -> TraceId {
        self.traces.push(trace);
        TraceId(self.traces.len() as u32 - 1)
    }

    /// The walk that was under way goes on afterwards.
    fn follow(&mut self, walk: Walk<'p>, follow: impl FnOnce(&mut Self)) -> Trace {
        let outer = std::mem::replace(&mut self.walk, walk);
        self.walk.path.region = self.heap.fresh_region();
        self.walk.first_region = self.walk.path.region;
        follow(self);
        self.finish_open_calls();
        std::mem::replace(&mut self.walk, outer).recorder.finish()
    }

    /// Follows code that runs with only a `share` of the present likelihood, if `need` is met.
    fn perhaps<T>(&mut self, share: f32, need: Need, follow: impl FnOnce(&mut Self) -> T) -> T {
        let (path, at) = (&mut self.walk.path, self.walk.recorder.here());
        let outer = (path.likelihood, path.region, path.guard.clone());
        (path.likelihood, path.region) = (outer.0 * share, self.heap.fresh_region());
        if share < 1.0 && self.walk.runs.is_some() {
            path.guard = path.guard.and(Condition { need, at }, 1.0);
        }
        let result = follow(self);
        let path = &mut self.walk.path;
        (path.likelihood, path.region, path.guard) = outer;
        result
    }

    fn note(&mut self, effect: Effect) {
        self.walk.recorder.note(effect, &self.walk.path);
    }

    fn note_gap(&mut self, gap: fn(Frame) -> Gap<'p>) {
        let here = self.walk.recorder.here().filter(|frame| !self.is_platform(frame.method.class));
        self.gaps.extend(here.map(gap));
    }

    /// A usual run leaves much out by design, and that is not listed.
    fn note_limit(&mut self, limit: Limit) {
        let stack = &self.walk.recorder.stack;
        let here = stack.iter().rfind(|frame| !self.is_platform(frame.method.class));
        self.gaps.extend(here.filter(|_| self.walk.is_of_any_run()).map(|&frame| Gap::Limit(limit, frame)));
    }

    fn note_if_missing(&mut self, class: TypeId) {
        let ancestry = self.types.ancestry(class);
        let missing = ancestry.types.iter().find(|&&ancestor| self.types.class(ancestor).is_none());
        let name = missing.map(|&missing| self.types.name(missing));
        self.gaps.extend(name.filter(|name| !name.starts_with("[")).map(Gap::MissingClass));
    }

    fn is_platform(&self, class: ClassIndex) -> bool {
        self.program.source(class).role == Role::Platform
    }

    /// Whether unusual paths of the running method count. The JDK's own lead to its errors and options.
    fn takes_every_path(&self) -> bool {
        self.walk.is_of_any_run()
            && self.walk.recorder.here().is_none_or(|frame| !self.is_platform(frame.method.class))
    }
}
