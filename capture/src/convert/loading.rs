//! What the loading of each package took, split by the way that its classes came: what a cache can and cannot remove.

use std::collections::BTreeMap;

use clinit_agent::events::{Definer, Event, Kind, ThreadKey};
use clinit_runtime::observed::{Loading, Way};
use foldhash::HashMap;

use super::{
    class_path::ClassPath,
    names::is_generated,
    observed::dotted,
    timeline::{ClassHistory, Timeline},
};

#[derive(Clone, Copy, Default)]
struct Cost {
    /// `None` if it was never parsed.
    definer: Option<Definer>,
    is_linked: bool,
    finding_ns: u64,
    defining_ns: u64,
}

/// What a thread is in. Time goes to the innermost.
enum Open {
    Search(u64),
    /// With the time of the code before it, which is in no search if a loader was called directly.
    Parse(Definer, u64, u64),
    Link(usize),
    Request,
}

#[derive(Default)]
struct Thread {
    last_ns: u64,
    open: Vec<Open>,
}

pub fn by_package(
    events: &[Event<'_>],
    timeline: &Timeline<'_>,
    startup_ns: u64,
) -> BTreeMap<String, Vec<Loading>> {
    let mut class_path = ClassPath::new(match events.first().map(|event| &event.kind) {
        Some(Kind::Process(process)) => process.class_path,
        _ => "",
    });
    let costs =
        costs(&events[..events.partition_point(|event| event.at_ns <= startup_ns)], timeline.classes.len());
    let (mut packages, mut ways) = (BTreeMap::<_, Vec<Loading>>::new(), Vec::with_capacity(costs.len()));
    for (class, cost) in timeline.classes.iter().zip(costs) {
        // A class's supers come before it.
        let mut supers = class.shape.superclass.iter().chain(&class.shape.interfaces);
        let way =
            match way_of(class, cost.definer, supers.any(|&key| ways.get(key as usize) == Some(&Way::Old))) {
                Way::Jar if !class_path.lists(class.location.unwrap_or_default()) => Way::Unlisted,
                Way::Jar if class.location.is_some_and(|url| url.contains('%')) => Way::Escaped,
                Way::Custom if !cost.is_linked => Way::Unlinked,
                way => way,
            };
        ways.push(way);
        if cost.finding_ns + cost.defining_ns == 0 {
            continue;
        }
        let rows =
            packages.entry(class.shape.name.rsplit_once('/').map_or("", |(package, _)| package)).or_default();
        let position = rows.iter().position(|row| row.way == way).unwrap_or_else(|| {
            rows.push(Loading { way, classes: 0, finding_ns: 0, defining_ns: 0 });
            rows.len() - 1
        });
        let row = &mut rows[position];
        row.classes += 1;
        row.finding_ns += cost.finding_ns;
        row.defining_ns += cost.defining_ns;
    }
    packages.into_iter().map(|(package, rows)| (dotted(package), rows)).collect()
}

fn way_of(class: &ClassHistory<'_>, definer: Option<Definer>, has_old_super: bool) -> Way {
    let Some(Definer { is_custom, is_signed, is_old }) = definer else { return Way::Archive };
    let (name, location) = (class.shape.name, class.location.unwrap_or_default());
    match location {
        _ if name.contains("$$Lambda") || (class.shape.hidden && name.starts_with("java/lang/invoke/")) => {
            Way::Lambda
        }
        _ if is_generated(class.shape) => Way::Generated,
        _ if is_signed => Way::Signed,
        _ if is_old || has_old_super => Way::Old,
        // Spring Boot has two spellings.
        _ if is_custom && (location.matches("!/").count() > 1 || location.contains("nested:")) => Way::Nested,
        _ if is_custom => Way::Custom,
        "" => Way::Generated,
        _ if !location.starts_with("file:") => Way::Jdk,
        _ if location.ends_with('/') => Way::Folder,
        _ => Way::Jar,
    }
}

fn costs(events: &[Event<'_>], classes: usize) -> Vec<Cost> {
    let (mut costs, mut threads) = (vec![Cost::default(); classes], HashMap::<ThreadKey, Thread>::default());
    // These two describe a class in the middle of a stretch.
    for event in events
        .iter()
        .filter(|event| !matches!(event.kind, Kind::Class(_) | Kind::Source { .. }) || event.slept_ns > 0)
    {
        let thread =
            threads.entry(event.thread).or_insert_with(|| Thread { last_ns: event.at_ns, open: Vec::new() });
        let ns = (event.at_ns - std::mem::replace(&mut thread.last_ns, event.at_ns))
            .saturating_sub(event.slept_ns);
        let mut plain_ns = 0;
        match thread.open.last_mut() {
            Some(Open::Search(sum) | Open::Parse(_, _, sum)) => *sum += ns,
            Some(Open::Link(class)) => {
                costs.get_mut(*class).into_iter().for_each(|cost| cost.defining_ns += ns)
            }
            Some(Open::Request) | None => plain_ns = ns,
        }
        match event.kind {
            Kind::Load => thread.open.push(Open::Search(0)),
            Kind::Parse(definer) => thread.open.push(Open::Parse(definer, plain_ns, 0)),
            Kind::Link { class } => {
                costs.get_mut(class as usize).into_iter().for_each(|cost| cost.is_linked = true);
                thread.open.push(Open::Link(class as usize));
            }
            Kind::Request { .. } => thread.open.push(Open::Request),
            Kind::LinkEnd { .. } | Kind::RequestEnd { .. } => _ = thread.open.pop(),
            Kind::LoadEnd { class } => {
                match (thread.open.pop(), class.and_then(|class| costs.get_mut(class as usize))) {
                    (Some(Open::Search(ns)), Some(cost)) => cost.finding_ns += ns,
                    (Some(Open::Parse(definer, before_ns, ns)), Some(cost)) => {
                        cost.definer = Some(definer);
                        cost.finding_ns += before_ns;
                        cost.defining_ns += ns;
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    costs
}
