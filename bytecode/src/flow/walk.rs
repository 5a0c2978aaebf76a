//! The state of one trace while it is being made.

use foldhash::HashMap;

use super::{
    Effect, Event, Frame, Gap, Monitor, Trace, TraceId, Tracer, dispatch::OpenCall, invoke::Visits,
    types::TypeId,
};
use crate::{ClassIndex, MethodIndex};

pub(super) struct Walk<'p> {
    pub trace: Trace,
    /// Whose initializer it is.
    pub initializing: Option<ClassIndex>,
    /// A call on an unknown object goes to all that it could.
    pub is_broad: bool,
    /// How many threads were started, one by another, to get here.
    pub generation: u32,
    pub stack: Vec<Frame>,
    pub likelihood: f32,
    /// Inside the JDK on a broad walk, the least likelihood that is followed.
    pub floor: Option<f32>,
    pub is_in_loop: bool,
    /// The stretch of code that is running. Within one, either every op runs or none.
    pub region: u32,
    /// The region of the outermost method.
    pub first_region: u32,
    pub steps: u32,
    pub string_comparisons: u32,
    pub visits: HashMap<MethodIndex, Visits>,
    pub open_calls: Vec<OpenCall<'p>>,
    pub open_signatures: foldhash::HashSet<(TypeId, super::types::Signature)>,
    pub lambda_depth: usize,
    /// The latches and futures that it completes, each with how many events came before that.
    pub signalled: Vec<(super::heap::Value, usize)>,
    pub held: Vec<Monitor>,
    /// The place of each event in the trace, by its effect and the monitor that it is under.
    places: HashMap<(Effect, Option<Monitor>), usize>,
    /// The tasks that it has started, by their code.
    pub tasks: Vec<(u64, TraceId)>,
}

impl Default for Walk<'_> {
    fn default() -> Self {
        Self {
            trace: Trace::default(),
            initializing: None,
            is_broad: false,
            generation: 0,
            stack: Vec::new(),
            likelihood: 1.0,
            floor: None,
            is_in_loop: false,
            region: 0,
            first_region: 0,
            steps: 0,
            string_comparisons: 0,
            visits: HashMap::default(),
            open_calls: Vec::new(),
            open_signatures: Default::default(),
            lambda_depth: 0,
            signalled: Vec::new(),
            held: Vec::new(),
            places: HashMap::default(),
            tasks: Vec::new(),
        }
    }
}

impl Walk<'_> {
    pub fn broad() -> Self {
        Self { is_broad: true, ..Self::default() }
    }

    pub fn of_initializer(class: ClassIndex) -> Self {
        Self { initializing: Some(class), ..Self::default() }
    }

    /// The walk of a task that this one starts.
    pub fn child(&self) -> Self {
        Self { is_broad: self.is_broad, generation: self.generation + 1, ..Self::default() }
    }

    fn event(&self, effect: Effect) -> Event {
        Event { effect, chain: self.stack[..].into(), likelihood: self.likelihood }
    }

    /// Notes an effect that counts once. A likelier way to it replaces the first, in the first's place.
    pub fn note(&mut self, effect: Effect) {
        let fresh = self.trace.events.len();
        let place = *self.places.entry((effect, self.held.last().copied())).or_insert(fresh);
        if place == fresh {
            self.trace.events.push(self.event(effect));
        } else if self.trace.events[place].likelihood < self.likelihood {
            self.trace.events[place] = self.event(effect);
        }
    }

    pub fn lock(&mut self, monitor: Monitor) {
        self.held.push(monitor);
        self.trace.events.push(self.event(Effect::Lock(monitor)));
    }

    /// Leaves the monitors past the first `kept`.
    pub fn unlock_to(&mut self, kept: usize) {
        while self.held.len() > kept {
            let monitor = self.held.pop().expect("it is longer than `kept`");
            self.trace.events.push(Event {
                effect: Effect::Unlock(monitor),
                chain: [].into(),
                likelihood: 1.0,
            });
        }
    }
}

impl<'p> Tracer<'p> {
    /// Makes a trace of what `follow` does. The walk that was under way goes on afterwards.
    pub(super) fn record(&mut self, walk: Walk<'p>, follow: impl FnOnce(&mut Self)) -> TraceId {
        let outer = std::mem::replace(&mut self.walk, walk);
        self.walk.region = self.fresh_region();
        self.walk.first_region = self.walk.region;
        follow(self);
        self.finish_open_calls();
        self.traces.push(std::mem::replace(&mut self.walk, outer).trace);
        TraceId(self.traces.len() as u32 - 1)
    }

    pub(super) fn fresh_region(&mut self) -> u32 {
        self.regions = self.regions.wrapping_add(1);
        self.regions
    }

    /// Follows code that runs with only a `share` of the present likelihood.
    pub(super) fn perhaps<T>(&mut self, share: f32, follow: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.walk.likelihood, self.walk.region);
        (self.walk.likelihood, self.walk.region) = (outer.0 * share, self.fresh_region());
        let result = follow(self);
        (self.walk.likelihood, self.walk.region) = outer;
        result
    }

    pub(super) fn note_gap(&mut self, gap: fn(Frame) -> Gap<'p>) {
        let here = self.walk.stack.last().filter(|frame| !self.is_platform(frame.method.class));
        self.gaps.extend(here.copied().map(gap));
    }

    pub(super) fn note_if_missing(&mut self, class: TypeId) {
        let ancestry = self.types.ancestry(class);
        let missing = ancestry.types.iter().find(|&&ancestor| self.types.class(ancestor).is_none());
        let name = missing.map(|&missing| self.types.name(missing));
        self.gaps.extend(name.filter(|name| !name.starts_with("[")).map(Gap::MissingClass));
    }

    pub(super) fn is_platform(&self, class: ClassIndex) -> bool {
        self.program.source(class).role == crate::Role::Platform
    }
}
