//! A lock that an initializer takes, and that another thread holds while it needs that class. That thread may also
//! need a second lock, which a third holds while it needs the class, and so on.

use std::{
    collections::{BTreeMap, VecDeque},
    rc::Rc,
};

use clinit_bytecode::ClassIndex;
use clinit_flow::{Effect, Hold, Root};
use foldhash::{HashMap, HashSet};

use super::{
    Finding, Hazard,
    graph::uses,
    holders::{Holder, Needs, Users, has, most_users, users},
    level::Level,
    model::Model,
    search::Search,
    ways::{Found, Way},
    witness::{Outcome, Wait},
};

/// How many holders are tried against one initializer.
const MOST_TRIES: usize = 8;

/// Each lock with a thread that holds it, and needs the next.
type Chain = Vec<(Hold, Rc<Holder>)>;

/// Who holds each lock, worked out when it is first asked.
struct Known {
    level: Level,
    most_users: usize,
    /// The classes whose initializers do.
    held_by: HashMap<Hold, Vec<ClassIndex>>,
    users: HashMap<Hold, Rc<Users>>,
    holders: HashMap<Hold, Vec<Rc<Holder>>>,
    /// Into each class whose initializer takes a lock.
    ways: HashMap<ClassIndex, Found<Way>>,
}

impl Known {
    fn users(&mut self, search: &mut Search<'_, '_, '_>, lock: Hold) -> Rc<Users> {
        let initializers = self.held_by.get(&lock).map_or(&[][..], Vec::as_slice);
        self.users
            .entry(lock)
            .or_insert_with(|| users(search, lock, initializers, self.level, self.most_users).into())
            .clone()
    }

    fn holders(&mut self, search: &mut Search<'_, '_, '_>, lock: Hold) -> Vec<Rc<Holder>> {
        let users = self.users(search, lock);
        self.holders
            .entry(lock)
            .or_insert_with(|| users.holders(search).into_iter().map(Rc::new).collect())
            .clone()
    }

    /// Whether some chain of holders could need one of the classes. Most cannot, which spares the search for entries.
    fn may_lead_to(&mut self, search: &mut Search<'_, '_, '_>, first: Hold, classes: &[ClassIndex]) -> bool {
        let (mut waiting, mut seen) = (vec![first], HashSet::from_iter([first]));
        while let Some(lock) = waiting.pop() {
            let mut leads_there = |needs: &Needs| {
                waiting.extend(needs.locks.iter().map(|next| next.0).filter(|&next| seen.insert(next)));
                needs.classes.iter().any(|class| classes.contains(class))
            };
            let is_found = match &self.users(search, lock).most_needed {
                Some(most) => leads_there(most),
                None => self.holders(search, lock).iter().any(|holder| leads_there(&holder.needs)),
            };
            if is_found {
                return true;
            }
        }
        false
    }
}

pub(super) fn find(search: &mut Search<'_, '_, '_>, level: Level) -> Vec<Finding> {
    let (mut takers, mut held_by) =
        (BTreeMap::<Hold, Vec<ClassIndex>>::new(), HashMap::<Hold, Vec<ClassIndex>>::default());
    let add = |classes: &mut Vec<ClassIndex>, class| {
        classes.extend(Some(class).filter(|class| classes.last() != Some(class)))
    };
    for &class in &search.graph.classes {
        for event in search.graph.node(class).events.iter().filter(|event| level.admits(event)) {
            if let Effect::Lock(hold) = event.effect {
                add(takers.entry(hold.lock()).or_default(), class);
            }
            event.held.iter().for_each(|hold| add(held_by.entry(hold.lock()).or_default(), class));
        }
    }
    let mut known = Known {
        level,
        most_users: most_users(takers.len(), level),
        held_by,
        users: HashMap::default(),
        holders: HashMap::default(),
        ways: HashMap::default(),
    };
    let mut findings = Vec::new();
    for (&first, takers) in &mut takers {
        // Whoever has the object of a static field has initialized its class, with all that that is sure to use.
        if let Root::Field(field) = first.monitor.root {
            let done = search.graph.reached_from(vec![field.class], Level::Sure, |_| true);
            takers.retain(|taker| !done.contains(taker));
        }
        // A hazard that is only possible adds nothing to the cycle that its class is known to be in.
        takers.retain(|taker| {
            !search.notes.lock_takers.contains(taker)
                && (level.is_usual() || !search.notes.in_cycles.contains(taker))
        });
        if takers.is_empty() || !known.may_lead_to(search, first, takers) {
            continue;
        }
        let mut tries: HashMap<_, _> = takers.iter().map(|&taker| (taker, 0)).collect();
        let (mut waiting, mut seen) = (VecDeque::from([(first, Chain::new())]), HashSet::from_iter([first]));
        while let Some((lock, chain)) = waiting.pop_front() {
            for holder in known.holders(search, lock) {
                let chain = [&chain[..], &[(lock, holder.clone())]].concat();
                // A finding for each taker, since each needs its own remedy.
                for &taker in &holder.needs.classes {
                    let Some(tries) =
                        tries.get_mut(&taker).filter(|_| !search.notes.lock_takers.contains(&taker))
                    else {
                        continue;
                    };
                    *tries += 1;
                    match *tries {
                        ..=MOST_TRIES => findings.extend(race(search, taker, &chain, &mut known)),
                        _ => search.notes.limit(
                            format!("holders of a lock past the first {MOST_TRIES}"),
                            search.graph.program.name(taker),
                        ),
                    }
                }
                let next = holder.needs.locks.iter().filter(|next| seen.insert(next.0));
                waiting.extend(next.map(|next| (next.0, chain.clone())));
            }
        }
    }
    findings
}

fn race(
    search: &mut Search<'_, '_, '_>,
    taker: ClassIndex,
    chain: &Chain,
    known: &mut Known,
) -> Option<Finding> {
    let level = known.level;
    let owners = chain.iter().filter_map(|(lock, _)| match lock.monitor.root {
        Root::Class(class) | Root::Loader(class) => Some(class),
        Root::Field(field) => Some(field.class),
        Root::String(_) => None,
    });
    let mut involved = vec![taker];
    owners.for_each(|owner| involved.extend(Some(owner).filter(|owner| !involved.contains(owner))));
    involved.iter().find(|&&class| search.graph.is_input(class))?;
    let find_a_way = || search.entry_points.ways_into(search.graph, &[taker], level, 1..=1);
    let found = known.ways.entry(taker).or_insert_with(find_a_way);
    search.notes.undecided.extend((found.is_cut && found.items.is_empty()).then_some(taker));
    let way = found.items.first()?;

    // The last holder must be waiting for the class before the one before it asks for its lock.
    let (mut classes, mut threads) = ([&[taker], &way.path[..]].concat(), vec![way.point.events.clone()]);
    let mut wanted = None;
    for (lock, holder) in chain.iter().rev() {
        let takes_the_next =
            holder.needs.locks.iter().find(|next| Some(next.0) == wanted).and_then(|next| next.1);
        let goals = holder
            .needs
            .through
            .iter()
            .copied()
            .chain(takes_the_next)
            .chain(wanted.is_none().then_some(taker));
        let events = holder.point.events.clone();
        let used: Vec<_> = uses(&events, level).collect();
        let through = holder.needs.through.iter().map(|&class| search.graph.node(class).events.clone());
        let held = through
            .chain([events.clone()])
            .flat_map(|events| events.iter().filter(|event| has(event, *lock)).cloned().collect::<Vec<_>>());
        let used_under: Vec<_> = uses(&held.collect::<Vec<_>>(), level).collect();
        for goal in goals {
            classes.extend(match level.is_usual() {
                true => {
                    let leading = search.graph.leading_to(&[goal]);
                    search.graph.reached_from(used.clone(), level, |class| leading.contains(&class))
                }
                // A shorter way may lie outside the lock.
                false => [&used, &used_under]
                    .into_iter()
                    .flat_map(|from| search.graph.path(from, goal, level, |_| true))
                    .collect(),
            });
        }
        threads.push(events);
        wanted = Some(*lock);
    }
    let mut model =
        Model { locks: chain.iter().map(|link| link.0).collect(), ..Model::new(classes, level, threads) };
    let witness = match model.deadlock(search.graph) {
        Outcome::Deadlock(witness) => witness,
        Outcome::Safe => return None,
        Outcome::Undecided => {
            search.notes.undecided.insert(taker);
            return None;
        }
    };
    // Without the one it is a plain cycle, and without the other no matter of initialization.
    witness.threads.iter().find(|track| matches!(track.end, Wait::Lock(_)))?;
    witness.threads.iter().find(|track| matches!(track.end, Wait::Class(_)))?;
    search.notes.lock_takers.insert(taker);
    let entries: Vec<_> =
        [&way.point.entry].into_iter().chain(chain.iter().rev().map(|link| &link.1.point.entry)).collect();
    let mut finding = search.describe(Hazard::Monitor, &involved, &witness, &entries);
    finding.initialize_first = search.remedy(&model, [taker]);
    Some(finding)
}
