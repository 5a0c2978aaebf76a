//! Which superinterfaces a class initializes, and in what order (JVMS 5.5, step 7).

use foldhash::{HashMap, HashSet};

use crate::{Hierarchy, Kind};

/// One thread's walks, which nest as its initializations do. It remembers how the walk above each interface ended,
/// well or badly, and does not go there again. HotSpot does, with the same outcome, but takes exponential time on
/// stacked diamonds.
#[derive(Clone, Debug)]
pub(crate) struct InterfaceWalk<C> {
    /// By key. Holding the handle keeps its key from being used again.
    known: HashMap<usize, (C, Known<C>)>,
    /// Interfaces that counted as passed because this thread was still initializing them.
    trusted: HashSet<usize>,
    path: Vec<Visit<C>>,
    walks: u64,
}

#[derive(Clone, Debug)]
enum Known<C> {
    /// It is on the path of this walk, so only a hierarchy with a cycle leads to it again.
    Open(u64),
    Passed,
    /// This is the first interface at or above it that is not initialized, and it has failed.
    FailsAt(C),
}

#[derive(Clone, Debug)]
struct Visit<C> {
    of: C,
    next_interface: usize,
    was_returned: bool,
    walk: u64,
    /// If it is the class whose walk this is: how many initializations were open, its own too.
    depth: Option<usize>,
}

impl<C> Default for InterfaceWalk<C> {
    fn default() -> Self {
        Self { known: HashMap::default(), trusted: HashSet::default(), path: Vec::new(), walks: 0 }
    }
}

impl<C: Clone> InterfaceWalk<C> {
    pub fn begin(&mut self, class: C, depth: usize) {
        self.walks += 1;
        let (walk, depth) = (self.walks, Some(depth));
        self.path.push(Visit { of: class, next_interface: 0, was_returned: false, walk, depth });
    }

    /// The innermost walk's next default-method interface, given that the last one went well: the direct ones in
    /// declared order, each after its own superinterfaces. With `None`, that walk is over.
    pub fn next(&mut self, classes: &(impl Hierarchy<Class = C> + ?Sized)) -> Option<C> {
        let has_defaults = |interface: &C| classes.kind(interface) == Kind::InterfaceWithDefaults;
        loop {
            let visit = self.path.last_mut().expect("a walk has begun");
            if let Some(above) = classes.interface(&visit.of, visit.next_interface) {
                visit.next_interface += 1;
                if !has_defaults(&above) && !classes.may_reach_defaults(&above) {
                    continue;
                }
                let (key, walk) = (classes.key(&above), visit.walk);
                match self.known.get(&key) {
                    Some((_, Known::Passed)) => {}
                    Some((_, Known::Open(by))) if *by == walk => {}
                    Some((_, Known::FailsAt(culprit))) => return Some(culprit.clone()),
                    Some((_, Known::Open(_))) | None => {
                        self.known.insert(key, (above.clone(), Known::Open(walk)));
                        self.path.push(Visit {
                            of: above,
                            next_interface: 0,
                            was_returned: false,
                            walk,
                            depth: None,
                        });
                    }
                }
            } else if visit.depth.is_some() {
                self.path.pop();
                return None;
            } else if !std::mem::replace(&mut visit.was_returned, true) && has_defaults(&visit.of) {
                return Some(visit.of.clone());
            } else if let Some(Visit { of, .. }) = self.path.pop() {
                self.known.insert(classes.key(&of), (of, Known::Passed));
            }
        }
    }

    /// The interface that [`Self::next`] gave has failed, which ends the innermost walk.
    pub fn fail(&mut self, classes: &(impl Hierarchy<Class = C> + ?Sized), culprit: &C) {
        while let Some(Visit { of, depth: None, .. }) = self.path.pop() {
            self.known.insert(classes.key(&of), (of, Known::FailsAt(culprit.clone())));
        }
    }

    /// Ends the walks of classes that are no longer open, with no outcome.
    pub fn leave(&mut self, open: usize) {
        while let Some(root) = self.path.iter().rposition(|visit| visit.depth.is_some())
            && self.path[root].depth > Some(open)
        {
            self.path.truncate(root);
        }
    }

    /// The interface that [`Self::next`] gave is one that this thread is initializing.
    pub fn trust(&mut self, key: usize) {
        self.trusted.insert(key);
    }

    /// An initializer of this thread has thrown.
    pub fn distrust(&mut self, key: usize) {
        // The others stay trusted, since a walk that is still open may have passed them.
        if self.trusted.remove(&key) {
            self.known = HashMap::default();
        }
    }
}
