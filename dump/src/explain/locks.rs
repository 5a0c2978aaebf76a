//! Waits for monitors, and for the locks of `java.util.concurrent`.

use foldhash::HashMap;
use itertools::Itertools;

use super::evidence::{Edge, Evidence, ThreadIndex};
use crate::{
    Inference, Kind,
    frame::Frame,
    model::{Object, State, Thread},
};

const REENTRANT_LOCK: &str = "java.util.concurrent.locks.ReentrantLock";
const LOCK_CLASSES: [&str; 3] = [
    REENTRANT_LOCK,
    "java.util.concurrent.locks.ReentrantReadWriteLock",
    "java.util.concurrent.locks.StampedLock",
];

/// Which lock of `java.util.concurrent` a class is, or is a part of.
pub fn lock_class(class: &str) -> Option<&'static str> {
    LOCK_CLASSES.into_iter().find(|lock| class.starts_with(lock))
}

/// The same, for the lock that a thread is parked on. ART names no object, but the frames tell.
pub fn awaited_lock_class(thread: &Thread) -> Option<&'static str> {
    let by_object = thread.awaited.as_ref().and_then(|object| lock_class(&object.class));
    by_object.or_else(|| thread.platform_frames().find_map(|frame| lock_class(&frame.class)))
}

pub struct LockWaits<'a, 'e> {
    evidence: &'e Evidence<'a>,
    /// ART's ids are hashes, so an id alone does not name a lock.
    owners: HashMap<&'a Object, Vec<ThreadIndex>>,
    by_id: HashMap<u64, ThreadIndex>,
}

impl<'a, 'e> LockWaits<'a, 'e> {
    pub fn new(evidence: &'e Evidence<'a>) -> Self {
        let mut owners = HashMap::<_, Vec<_>>::default();
        for (index, thread) in evidence.threads() {
            for lock in thread.owned().unique() {
                owners.entry(lock).or_default().push(index);
            }
        }
        let by_id = evidence.threads().filter_map(|(index, thread)| Some((thread.id?, index))).collect();
        Self { evidence, owners, by_id }
    }

    pub fn edge(&self, own: ThreadIndex) -> Option<Edge> {
        let thread = self.evidence.thread(own);
        let is_parked = thread.state == State::Waiting
            && (!thread.is_in_object_wait() || awaited_lock_class(thread).is_some());
        if !is_parked && thread.state != State::Blocked {
            return None;
        }
        let owners = self.stated_owners(own);
        if !is_parked {
            // Where the JVM itself takes a monitor, as of a class loader, the dump does not name it.
            return Some(match owners.is_empty() && thread.awaited.is_none() && thread.owner.is_none() {
                true => self.owner_of_unnamed_monitor(own),
                false => Edge { mirror_of: self.locked_class(thread), ..Edge::new(Kind::Lock, owners, None) },
            });
        }
        let Some(class) = awaited_lock_class(thread) else {
            // A thread may park on an object whose monitor another holds, and not need that monitor.
            let is_synchronizer = thread.platform_frames().any(|frame| frame.class.ends_with("Synchronizer"));
            return (is_synchronizer && !owners.is_empty()).then(|| Edge::new(Kind::Lock, owners, None));
        };
        // No dump lists those that hold a lock for reading.
        let would_be_listed = self.evidence.dump.lists_synchronizers && class == REENTRANT_LOCK;
        Some(match owners.is_empty() && !would_be_listed {
            true => self.unlisted_owner(own),
            false => Edge::new(Kind::Lock, owners, None),
        })
    }

    /// Dumps that Java code writes call the monitor of any class just `java.lang.Class`.
    fn locked_class(&self, thread: &'a Thread) -> Option<String> {
        thread.awaited.as_ref().filter(|lock| lock.class == "java.lang.Class" && lock.mirror_of.is_none())?;
        self.evidence.code.line(thread.frames.first()?)?.locks_classes.iter().all_equal_value().ok().cloned()
    }

    fn stated_owners(&self, own: ThreadIndex) -> Vec<ThreadIndex> {
        let thread = self.evidence.thread(own);
        if let Some(&owner) = thread.owner.and_then(|id| self.by_id.get(&id)).filter(|&&owner| owner != own) {
            return vec![owner];
        }
        let owners = thread.awaited.as_ref().and_then(|lock| self.owners.get(lock));
        owners.filter(|owners| owners.len() == 1 || self.evidence.may_search()).cloned().unwrap_or_default()
    }

    fn owner_of_unnamed_monitor(&self, own: ThreadIndex) -> Edge {
        let may_own = |_, thread: &Thread| {
            thread.owned().next().is_some() || thread.frames.iter().any(|frame| frame.method == "loadClass")
        };
        Edge::new(Kind::Lock, self.evidence.others(own, may_own), Some(Inference::Elimination))
            .settled_if(self.evidence.is_whole())
    }

    fn unlisted_owner(&self, own: ThreadIndex) -> Edge {
        let (evidence, thread) = (self.evidence, self.evidence.thread(own));
        let Some(caller) = thread.caller() else { return Edge::new(Kind::Lock, Vec::new(), None) };
        let queues_too = |other: &Thread| match &thread.awaited {
            Some(lock) => other.awaited.as_ref() == Some(lock),
            None => other.caller() == Some(caller),
        };
        let line = evidence.code.line(caller);
        if let Some(line) = &line {
            let holds_it = |frame: &'a Frame| {
                evidence
                    .code
                    .line(frame)
                    .is_some_and(|other| other.holds.iter().any(|field| line.takes.contains(field)))
            };
            let holders =
                evidence.others(own, |_, other| !queues_too(other) && other.frames.iter().any(holds_it));
            if !holders.is_empty() {
                return Edge::new(Kind::Lock, holders, Some(Inference::LockInBytecode))
                    .settled_if(evidence.is_whole());
            }
        }
        // A lock is mostly private to its class. That is enough only where no code says otherwise, and for an
        // initializer: a cycle of such locks alone is one that the JVM would have reported.
        let is_in_class = |other: &Thread| other.frames.iter().any(|frame| frame.class == caller.class);
        let holders = evidence.others(own, |_, other| !queues_too(other) && is_in_class(other));
        Edge::new(Kind::Lock, holders, Some(Inference::SameClass))
            .settled_if(line.is_none() && thread.is_in_initializer() && evidence.is_whole())
    }
}
