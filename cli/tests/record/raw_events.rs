//! A second, plain reading of the raw events, which every replay in these tests must agree with.

use std::collections::BTreeMap;

use clinit_capture::{EventLog, events::Kind};
use clinit_runtime::{Run, Scenario};

struct Request {
    class: u32,
    thread: u32,
    parent: Option<usize>,
    outermost: usize,
    linking: u32,
    claimed: bool,
    has_body: bool,
    begin_ns: u64,
    end_ns: Option<u64>,
}

/// Checks each class's thread and parent. Checks its inclusive time to the nanosecond unless it has no
/// end or another thread took part, and returns for how many classes it did.
pub fn check(bytes: Vec<u8>, scenario: &Scenario, run: &Run) -> usize {
    let log = EventLog::new(bytes);
    let events = log.events().unwrap();
    let (mut classes, mut requests) = (Vec::new(), Vec::<Request>::new());
    let mut stacks = BTreeMap::<u32, Vec<usize>>::new();
    let (mut thread_names, mut activity) = (Vec::new(), Vec::new());
    for event in events.iter().take_while(|event| event.kind != Kind::Exit) {
        let stack = stacks.entry(event.thread).or_default();
        match (&event.kind, stack.last().map(|&top| &mut requests[top])) {
            (Kind::Class(class), _) => classes.push(class),
            (Kind::Thread { key, name, .. }, _) => thread_names.push((*key, *name)),
            (&Kind::Request { class, .. }, top) => {
                let is_super = top.is_some_and(|top| {
                    let needed = classes[top.class as usize].superclass == Some(class)
                        || classes[class as usize].interface;
                    let is_super = needed && top.linking == 0 && !top.has_body;
                    top.claimed |= is_super;
                    is_super
                });
                let is_parent = |&&outer: &&usize| {
                    is_super || (requests[outer].has_body && requests[outer].end_ns.is_none())
                };
                let parent = stack.iter().rfind(is_parent).copied();
                let outermost = parent.map_or(requests.len(), |parent| requests[parent].outermost);
                stack.push(requests.len());
                let (thread, begin_ns) = (event.thread, event.at_ns);
                requests.push(Request {
                    class,
                    thread,
                    parent,
                    outermost,
                    linking: 0,
                    claimed: false,
                    has_body: false,
                    begin_ns,
                    end_ns: None,
                });
            }
            (Kind::Link { .. }, Some(top)) if !top.claimed => top.linking += 1,
            (Kind::LinkEnd { .. }, Some(top)) if !top.claimed => {
                (top.linking, top.begin_ns) = (top.linking - 1, event.at_ns);
            }
            (Kind::Body, Some(top)) => (top.claimed, top.has_body) = (true, true),
            (Kind::BodyEnd { .. }, Some(top)) => top.end_ns = Some(event.at_ns),
            (Kind::RequestEnd { .. }, _) => _ = stack.pop(),
            _ => {}
        }
        if matches!(event.kind, Kind::Request { .. } | Kind::BodyEnd { .. } | Kind::ThreadEnd) {
            activity.push((event.at_ns, event.thread));
        }
    }

    // Names are only nearly the same, since the scenario makes them unique. The order settles the rest.
    let stem =
        |name: &str| name.replace('/', ".").split("$$").next().unwrap().split('@').next().unwrap().to_owned();
    let mut unmatched: Vec<_> = (0..requests.len()).filter(|&index| requests[index].claimed).collect();
    unmatched.sort_by_key(|&index| requests[index].begin_ns);
    assert_eq!(unmatched.len(), run.classes.len());
    let (mut matched, mut exact) = (Vec::new(), 0);
    for class in &run.classes {
        let name = scenario.class_name(class.class);
        let thread = scenario.thread_name(class.thread).split('#').next().unwrap();
        let next_on_thread = unmatched.iter().position(|&index| {
            let request = &requests[index];
            thread_names.contains(&(request.thread, thread))
                && stem(classes[request.class as usize].name) == stem(name)
        });
        matched
            .push(unmatched.remove(next_on_thread.unwrap_or_else(|| panic!("{name} was not on {thread}"))));
        let request = &requests[*matched.last().unwrap()];
        let outermost = &requests[request.outermost];
        assert_eq!(
            class.parent.map(|parent| matched[parent.index()]),
            request.parent,
            "the parent of {name}"
        );

        let span = outermost.begin_ns..outermost.end_ns.unwrap_or(u64::MAX);
        let meanwhile = &activity[activity.partition_point(|&(at_ns, _)| at_ns < span.start)..];
        let mut meanwhile = meanwhile.iter().take_while(|(at_ns, _)| span.contains(at_ns));
        if let Some(end_ns) = request.end_ns.filter(|_| meanwhile.all(|&(_, other)| other == request.thread))
        {
            assert_eq!(
                class.timing.inclusive_ns(),
                end_ns - request.begin_ns,
                "the inclusive time of {name}"
            );
            exact += 1;
        }
    }
    exact
}
