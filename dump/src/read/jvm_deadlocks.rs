//! HotSpot's own list of deadlocks. It names owners that the stacks do not: of a `ReentrantLock` when `-l` was not
//! given, and of a monitor that the JVM itself took.

use foldhash::HashMap;

use crate::model::{Object, State, Thread};

#[derive(Default)]
pub struct JvmDeadlocks {
    /// By the names of threads.
    awaited: HashMap<String, Object>,
    held: HashMap<String, Vec<Object>>,
    waiter: String,
    lock: Option<Object>,
}

impl JvmDeadlocks {
    pub fn read(&mut self, line: &str) {
        let after = |mark: &str| line.split_once(mark).map(|(_, rest)| rest);
        if let Some(rest) = after("waiting for ownable synchronizer ").or_else(|| after("(object ")) {
            let parts = rest.split_once(", (a ").or(rest.split_once(", a "));
            self.lock = parts.map(|(id, class)| Object::new(id, class.trim_end_matches([')', ','])));
        } else if let Some(owner) = after("which is held by \"").and_then(|rest| rest.strip_suffix('"')) {
            let Some(lock) = self.lock.take() else { return };
            self.awaited.insert(self.waiter.clone(), lock.clone());
            self.held.entry(owner.into()).or_default().push(lock);
        } else if let Some(name) = after("\"").and_then(|rest| rest.strip_suffix("\":")) {
            self.waiter = name.into();
        }
    }

    pub fn add_to(&self, threads: &mut [Thread]) {
        // Names need not be unique, but only a thread that waits can be one of these.
        for thread in
            threads.iter_mut().filter(|thread| matches!(thread.state, State::Blocked | State::Waiting))
        {
            if thread.state == State::Blocked && thread.awaited.is_none() {
                thread.awaited = self.awaited.get(&thread.name).cloned();
            }
            thread.held.extend(self.held.get(&thread.name).into_iter().flatten().cloned());
        }
    }
}
