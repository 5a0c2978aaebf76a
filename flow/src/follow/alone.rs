//! Following code in a workspace of its own, with only the settled static fields of other classes in view.

use std::rc::Rc;

use clinit_bytecode::{ClassIndex, FieldIndex};

use super::{Interpreter, Purpose, Walk};
use crate::{
    Event, Runs,
    memory::{Answer, Workspace},
};

impl<'p> Interpreter<'p> {
    pub fn follow_entry(&mut self, runs: Runs, follow: impl FnOnce(&mut Self)) -> Rc<[Event]> {
        let events = self.follow_alone(Walk::alone(runs, Purpose::Entry), follow);
        self.with_shared_calls(events)
    }

    pub(super) fn follow_alone(&mut self, walk: Walk<'p>, follow: impl FnOnce(&mut Self)) -> Rc<[Event]> {
        self.links.bound_memory();
        let outer = std::mem::replace(&mut self.heap.own, Workspace::new(walk.is_of_any_run()));
        let trace = stacker::maybe_grow(64 << 10, 4 << 20, || self.follow(walk, follow));
        self.heap.own = outer;
        trace.events
    }

    pub fn initializer_alone(&mut self, class: ClassIndex, runs: Runs) -> Rc<[Event]> {
        let Some(method) = self.program.initializer(class).filter(|_| !self.is_platform(class)) else {
            return Rc::default();
        };
        self.settle(class, runs);
        let settled = self.statics.of(runs).traces.remove(&class);
        // Now that the classes which it was blind to have settled, it can see their fields.
        let events = settled.unwrap_or_else(|| {
            self.follow_alone(Walk::of_initializer(class, Some(runs)), |it| it.run_initializer(method))
        });
        self.with_shared_calls(events)
    }

    /// Whether the running trace can see the fields of a class.
    pub(super) fn settle(&mut self, class: ClassIndex, runs: Runs) -> bool {
        loop {
            match self.statics.of(runs).order.ask(class) {
                Answer::Read => return true,
                Answer::Blind | Answer::GiveUp => return false,
                Answer::Follow => {
                    stacker::maybe_grow(64 << 10, 4 << 20, || self.follow_to_settle(class, runs))
                }
            }
        }
    }

    fn follow_to_settle(&mut self, class: ClassIndex, runs: Runs) {
        if let Some(wanted) = self.statics.of(runs).order.begin(class) {
            self.settle(wanted, runs);
        }
        if let Some(method) = self.program.initializer(class) {
            let events = self.follow_alone(Walk::of_initializer(class, Some(runs)), |it| {
                it.run_initializer(method);
                if !it.is_giving_up() {
                    let values = it.heap.publish(class, &it.types, &mut it.words);
                    it.statics.of(runs).values.extend(values);
                }
            });
            let settled = self.statics.of(runs);
            if !settled.order.is_giving_up() && !settled.order.was_blind(class) {
                settled.traces.insert(class, events);
            }
        }
        self.statics.of(runs).order.end();
    }

    #[inline]
    pub(super) fn is_giving_up(&mut self) -> bool {
        self.walk.runs.is_some_and(|runs| self.statics.of(runs).order.is_giving_up())
    }

    pub fn classes_in(&mut self, field: FieldIndex) -> Vec<ClassIndex> {
        self.settle(field.class, Runs::Usual);
        let value = self.statics.of(Runs::Usual).values.get(&field).copied();
        let objects = value.into_iter().flat_map(|value| self.heap.objects(value));
        objects.filter_map(|object| self.types.class(self.heap[object].class)).collect()
    }
}
