//! Which superinterfaces a class initializes, and in what order (JVMS 5.5, step 7).

use foldhash::HashMap;

use crate::{ClassGraph, ClassId, Kind};

/// Visits each interface once for each class, and skips for good the parts of the hierarchy that are wholly
/// initialized. HotSpot does neither, with the same outcome, but takes exponential time on stacked diamonds.
#[derive(Clone, Debug, Default)]
pub(crate) struct InterfaceWalk {
    /// For an interface with default methods above it: the walk that last saw it, or [`SETTLED`].
    seen: HashMap<ClassId, u64>,
    walks: u64,
    path: Vec<Visit>,
}

const SETTLED: u64 = u64::MAX;

#[derive(Clone, Copy, Debug)]
struct Visit {
    of: ClassId,
    next_interface: usize,
    settled: bool,
}

impl InterfaceWalk {
    /// Calls `needed` with each default-method superinterface of `class` that is not yet initialized: the
    /// direct ones in declared order, each after its own superinterfaces.
    pub fn run(
        &mut self,
        graph: &ClassGraph,
        class: ClassId,
        is_initialized: impl Fn(ClassId) -> bool,
        mut needed: impl FnMut(ClassId),
    ) {
        self.walks += 1;
        let mut settle = |interface| {
            let settled = graph.kind(interface) != Kind::InterfaceWithDefaults || is_initialized(interface);
            if !settled {
                needed(interface);
            }
            settled
        };
        let mut visit = Visit { of: class, next_interface: 0, settled: true };
        loop {
            if let Some(&interface) = graph.interfaces(visit.of).get(visit.next_interface) {
                visit.next_interface += 1;
                if !graph.nodes[interface.index()].reaches_defaults {
                    visit.settled &= settle(interface);
                    continue;
                }
                let seen = self.seen.entry(interface).or_default();
                if *seen < self.walks {
                    *seen = self.walks;
                    self.path.push(visit);
                    visit = Visit { of: interface, next_interface: 0, settled: true };
                } else {
                    visit.settled &= *seen == SETTLED;
                }
            } else {
                let Some(below) = self.path.pop() else { return };
                let settled = settle(visit.of) && visit.settled;
                if settled {
                    self.seen.insert(visit.of, SETTLED);
                }
                visit = Visit { settled: below.settled && settled, ..below };
            }
        }
    }
}
