//! The hierarchy to declare: the real one, less what would make the engine initialize a class that the
//! JVM did not. A JVM's AOT cache holds classes that are initialized from the start, with no event.

use clinit_agent::events::ClassKey;
use clinit_classlinker::initialized_interfaces;

use super::timeline::{Ask, Timeline, What};
use crate::shapes::Shapes;

pub struct Hierarchy {
    declared: Vec<bool>,
    default_methods: Vec<bool>,
    superclasses: Vec<Option<usize>>,
    /// For each class, the supers that it needs and that other threads claimed.
    foreign_supers: Vec<Vec<usize>>,
    /// For each class, from when a thread other than its own may have depended on its end.
    shared_from_ns: Vec<u64>,
}

impl Hierarchy {
    pub fn of(timeline: &Timeline<'_>) -> Self {
        let classes = &timeline.classes;
        let mut default_methods: Vec<_> = classes.iter().map(|class| class.shape.default_methods).collect();
        let mut superclasses: Vec<_> =
            classes.iter().map(|class| class.shape.superclass.map(|key| key as usize)).collect();
        let mut foreign_supers = vec![Vec::new(); classes.len()];
        let mut shared_from_ns = vec![u64::MAX; classes.len()];
        // What the JVM did overrules what a class file says of its default methods.
        let shapes =
            Shapes { shape: |key| Some(classes.get(key as usize)?.shape), takes_every_interface: true };

        for (key, class) in classes.iter().enumerate().filter(|(_, class)| !class.shape.interface) {
            let Some(claim) = class.claim else { continue };
            let interfaces = initialized_interfaces(&shapes, &(key as ClassKey));
            for other in superclasses[key].into_iter().chain(interfaces.into_iter().map(|key| key as usize)) {
                let history = &classes[other];
                default_methods[other] |= history.shape.interface && history.asked_as_super;
                let skipped =
                    claim.body_ns.is_some_and(|body_ns| history.claim.is_none_or(|c| c.at_ns > body_ns));
                match (skipped, history.shape.interface) {
                    (true, true) => default_methods[other] = history.asked_as_super,
                    (true, false) => superclasses[key] = None,
                    (false, interface) => {
                        let is_foreign = history.claim.is_some_and(|other| other.thread != claim.thread);
                        if is_foreign && (!interface || default_methods[other]) {
                            foreign_supers[key].push(other);
                            shared_from_ns[other] = shared_from_ns[other].min(claim.at_ns);
                        }
                    }
                }
            }
        }

        // Supers come before their subtypes, so one pass backwards reaches them all.
        let mut declared: Vec<_> = classes.iter().map(|class| class.claim.is_some()).collect();
        for (key, class) in classes.iter().enumerate().rev() {
            if declared[key] {
                let superclass = superclasses[key].filter(|&key| !classes[key].is_root());
                let supers = class.shape.interfaces.iter().map(|&key| key as usize).chain(superclass);
                supers.for_each(|key| declared[key] = true);
            }
        }

        for moment in timeline.threads.iter().flat_map(|thread| &thread.moments) {
            if let What::Ask(ask @ Ask { claims: false, .. }) = moment.what {
                shared_from_ns[ask.class] = shared_from_ns[ask.class].min(moment.at_ns);
            }
        }
        Self { declared, default_methods, superclasses, foreign_supers, shared_from_ns }
    }

    pub fn is_declared(&self, class: usize) -> bool {
        self.declared[class]
    }

    pub fn has_default_methods(&self, interface: usize) -> bool {
        self.default_methods[interface]
    }

    pub fn superclass(&self, class: usize) -> Option<usize> {
        self.superclasses[class]
    }

    pub fn is_shared_before(&self, class: usize, real_ns: u64) -> bool {
        self.shared_from_ns[class] < real_ns
    }

    pub fn foreign_supers(&self, class: usize) -> &[usize] {
        &self.foreign_supers[class]
    }
}
