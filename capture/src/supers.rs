//! Puts supers inside their subclass's request, for a back end that sees only initializers.
//!
//! There a class's supers come just before it, from the same call site. A superclass that is never seen has no
//! initializer, or ran it before the recording began. It gets an empty one, which keeps the hierarchy whole.

use clinit_agent::events::{Class, ClassKey, Event, Kind, ThreadKey};
use clinit_classlinker::initialized_supertypes;
use foldhash::{HashMap, HashSet};

use crate::shapes::Shapes;

/// The JVM goes straight from a super to its subclass. This allows for a thread that loses its core between them.
const LONGEST_GAP_NS: u64 = 20_000_000;
/// With no call site to compare, only the time tells.
const LONGEST_GAP_WITHOUT_SITE_NS: u64 = 200_000;
/// A thread that sleeps longer than this between two initializers has been back in its own code.
const LONGEST_SLEEP_NS: u64 = 2_000_000;

/// A request, by the position of its first event.
#[derive(Clone, Copy)]
struct Request<'a> {
    class: ClassKey,
    site: Option<&'a str>,
    first: usize,
    begin_ns: u64,
    end_ns: u64,
}

#[derive(Default)]
struct Thread<'a> {
    /// Each open request, with those that had ended just before it.
    open: Vec<(Request<'a>, Vec<Request<'a>>)>,
    /// The requests that have ended one after the other, with nothing since.
    ended: Vec<Request<'a>>,
    /// Sleep, and waiting for a core, whose event has moved.
    slept_ns: u64,
    queued_ns: u64,
}

#[derive(Default)]
struct Nester<'a> {
    classes: Vec<Class<'a>>,
    requested: HashSet<ClassKey>,
    /// What to put before the event at each position.
    inserted: HashMap<usize, Vec<Kind<'a>>>,
}

/// The events as a back end that sees requests would have written them. Those that are added share their time.
pub fn nest(events: Vec<Event<'_>>) -> Vec<Event<'_>> {
    let mut nester = Nester::default();
    for event in &events {
        match &event.kind {
            Kind::Class(class) => nester.classes.push(class.clone()),
            Kind::Request { class, .. } => _ = nester.requested.insert(*class),
            _ => {}
        }
    }
    let (mut threads, mut moved) = (HashMap::<ThreadKey, Thread<'_>>::default(), HashSet::default());
    for (index, event) in events.iter().enumerate() {
        let thread = threads.entry(event.thread).or_default();
        if event.slept_ns > LONGEST_SLEEP_NS {
            thread.ended.clear();
        }
        match event.kind {
            Kind::Class(_) | Kind::Source { .. } => {}
            Kind::Request { class, site } => {
                let mut request = Request { class, site, first: index, begin_ns: event.at_ns, end_ns: 0 };
                let mut before = std::mem::take(&mut thread.ended);
                nester.adopt(&mut request, &mut before);
                moved.insert(index);
                thread.open.push((request, before));
            }
            Kind::RequestEnd { failed: false } => {
                if let Some((request, before)) = thread.open.pop() {
                    thread.ended = before;
                    thread.ended.push(Request { end_ns: event.at_ns, ..request });
                }
            }
            Kind::RequestEnd { failed: true } => {
                thread.open.pop();
                thread.ended.clear();
            }
            _ => thread.ended.clear(),
        }
    }

    // A subclass is now requested before it was introduced, so all introductions go to the front.
    let mut nested = Vec::with_capacity(events.len() * 2);
    for (index, event) in events.into_iter().enumerate() {
        let carried = threads.entry(event.thread).or_default();
        carried.slept_ns = carried.slept_ns.saturating_add(event.slept_ns);
        carried.queued_ns = carried.queued_ns.saturating_add(event.queued_ns);
        let (at_ns, thread) = (event.at_ns, event.thread);
        let own = Some(event.kind).filter(|kind| !moved.contains(&index) && !matches!(kind, Kind::Class(_)));
        for kind in nester.inserted.remove(&index).into_iter().flatten().chain(own) {
            let [slept_ns, queued_ns] = [&mut carried.slept_ns, &mut carried.queued_ns].map(std::mem::take);
            nested.push(Event { at_ns, thread, slept_ns, queued_ns, kind });
        }
        if index == 0 {
            let classes = nester.classes.drain(..);
            nested.extend(classes.map(|class| Event {
                at_ns,
                thread,
                slept_ns: 0,
                queued_ns: 0,
                kind: Kind::Class(class),
            }));
        }
    }
    nested
}

impl<'a> Nester<'a> {
    /// Takes the request's supers from the end of `before`, and moves it to the front of them.
    fn adopt(&mut self, request: &mut Request<'a>, before: &mut Vec<Request<'a>>) {
        let mut chain = vec![request.class];
        let superclass = loop {
            match chain.last().and_then(|&class| self.superclass(class)) {
                Some(unseen) if self.superclass(unseen).is_some() && self.requested.insert(unseen) => {
                    chain.push(unseen)
                }
                seen => break seen,
            }
        };
        let (own, mut supers) = (request.first, Vec::new());
        let longest_ns = if request.site.is_some() { LONGEST_GAP_NS } else { LONGEST_GAP_WITHOUT_SITE_NS };
        while let Some(earlier) = before.pop_if(|earlier| {
            earlier.site == request.site
                && request.begin_ns.saturating_sub(earlier.end_ns) < longest_ns
                && (Some(earlier.class) == superclass || self.needs_interface(request.class, earlier.class))
        }) {
            (request.first, request.begin_ns) = (earlier.first, earlier.begin_ns);
            supers.push(earlier);
            if Some(earlier.class) == superclass {
                break;
            }
        }

        let site = request.site;
        let mut steps: Vec<_> = chain.iter().map(|&class| Kind::Request { class, site }).collect();
        let empty = [Kind::Body, Kind::BodyEnd { failed: false }, Kind::RequestEnd { failed: false }];
        for next in supers.iter().rev().map(Some).chain([None]) {
            let is_inside = |class| {
                next.is_some_and(|next| {
                    Some(next.class) == superclass || self.needs_interface(class, next.class)
                })
            };
            while chain.len() > 1 && chain.pop_if(|class| !is_inside(*class)).is_some() {
                steps.extend(empty.clone());
            }
            let place = self.inserted.entry(next.map_or(own, |next| next.first)).or_default();
            place.splice(..0, steps.drain(..));
        }
    }

    /// Supers have lower keys. Checking that keeps a damaged file from making a cycle.
    fn superclass(&self, class: ClassKey) -> Option<ClassKey> {
        self.classes.get(class as usize)?.superclass.filter(|&superclass| superclass < class)
    }

    /// Whether initializing the class initializes the interface (JVMS 5.5, step 7).
    fn needs_interface(&self, class: ClassKey, interface: ClassKey) -> bool {
        let shape = |key: ClassKey| self.classes.get(key as usize);
        shape(interface).is_some_and(|shape| shape.interface && shape.default_methods)
            && initialized_supertypes(&Shapes { shape, takes_every_interface: false }, &class)
                .contains(&interface)
    }
}
