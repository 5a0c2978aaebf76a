//! Collects a trace's events, each once.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;

use super::walk::Path;
use crate::{Effect, Effort, Event, Frame, List, Trace};

#[derive(Default)]
pub(super) struct Recorder {
    pub stack: Vec<Frame>,
    pub events: Vec<Event>,
    pub effort: Effort,
    /// How many ops have run.
    pub steps: u32,
    /// The last chain that was made, at each of its lengths. The next one shares its beginning.
    chains: Vec<List<Frame>>,
    /// The place of each event, by its effect and its [`Path::context`].
    places: HashMap<(Effect, u64), usize>,
}

impl Path {
    /// Stands for the locks and claims that it is under, which make the same code another hazard.
    pub fn context(&self) -> u64 {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        // Entering a lock again changes nothing.
        let is_outermost =
            |&(at, hold): &(usize, _)| self.held.iter().skip(at + 1).all(|outer| outer != hold);
        self.held.iter().enumerate().filter(is_outermost).for_each(|(_, hold)| hold.hash(&mut hasher));
        self.guard.claim_count().min(1).hash(&mut hasher);
        hasher.finish()
    }
}

impl Recorder {
    pub fn here(&self) -> Option<Frame> {
        self.stack.last().copied()
    }

    /// A better way to an effect replaces the first, in the first's place.
    pub fn note(&mut self, effect: Effect, path: &Path) {
        let fresh = self.events.len();
        let place = *self.places.entry((effect, path.context())).or_insert(fresh);
        let is_better =
            |old: &Event| (path.guard.unusual(), -path.likelihood) < (old.guard.unusual(), -old.likelihood);
        if self.events.get(place).is_none_or(is_better) {
            let (held, guard) = (path.held.clone(), path.guard.clone());
            let event = Event {
                effect,
                chain: [List::default(), self.chain()],
                held,
                guard,
                likelihood: path.likelihood,
            };
            match self.events.get_mut(place) {
                Some(old) => *old = event,
                None => self.events.push(event),
            }
        }
    }

    fn chain(&mut self) -> List<Frame> {
        let same =
            self.chains.iter().zip(&self.stack).take_while(|(chain, frame)| chain.top() == Some(frame));
        self.chains.truncate(same.count());
        for &frame in &self.stack[self.chains.len()..] {
            self.chains.push(self.chains.last().cloned().unwrap_or_default().with(frame));
        }
        self.chains.last().cloned().unwrap_or_default()
    }

    /// Counts ops towards the effort.
    pub fn charge(&mut self, ops: f32, path: &Path) {
        let effort = &mut self.effort;
        *(if path.is_in_loop { &mut effort.looped_ops } else { &mut effort.straight_ops }) +=
            ops * path.likelihood;
    }

    pub fn finish(self) -> Trace {
        Trace { events: self.events.into(), effort: self.effort }
    }
}
