//! From the edges to the waits and initializers that are reported.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{
    evidence::{Edge, ThreadIndex},
    names::Names,
};
use crate::{Activity, Dump, Inference, Initializer, Kind, Wait, model::State};

pub struct Account<'a> {
    pub dump: &'a Dump,
    pub edges: &'a [Option<Edge>],
    pub names: &'a Names<'a>,
}

impl Account<'_> {
    pub fn wait(&self, index: ThreadIndex, cycle: Option<usize>) -> Option<Wait> {
        let (thread, edge, names) = (&self.dump.threads[index], self.edges[index].as_ref()?, self.names);
        let held_by = edge.holder().map(|holder| names.thread(holder).to_owned());
        let waits_for = match edge.kind {
            Kind::Class => sole_class(edge).map(|class| names.class(class)),
            Kind::Thread => held_by.clone(),
            Kind::Lock | Kind::Event => names.awaited_object(thread, edge.mirror_of.as_ref()),
        };
        let classes = edge.classes.iter().filter(|_| waits_for.is_none());
        let holders = edge.holders.iter().filter(|_| edge.holders.len() > 1);
        Some(Wait {
            thread: names.thread(index).into(),
            kind: edge.kind,
            possible_classes: classes.map(|class| names.class(class)).collect(),
            waits_for,
            lock_id: thread.awaited.as_ref().filter(|_| edge.kind == Kind::Lock).map(|lock| lock.id.clone()),
            held_by,
            possible_holders: holders.map(|&holder| names.thread(holder).into()).collect(),
            within: thread.initializers().next().map(|(_, class)| names.class(class)),
            site: names.site(thread),
            inference: edge.inference,
            cycle,
        })
    }

    pub fn initializers(&self) -> Vec<Initializer> {
        let mut open = HashMap::default();
        for (index, thread) in self.dump.threads.iter().enumerate() {
            for (depth, class) in thread.initializers() {
                open.insert(
                    (class, index),
                    self.initializer(class, index, Some(self.names.frame_at(thread, depth))),
                );
            }
        }
        for (waiter, edge) in
            self.edges.iter().enumerate().filter_map(|(index, edge)| Some((index, edge.as_ref()?)))
        {
            let name = || self.names.thread(waiter).to_owned();
            match sole_class(edge).zip(edge.holder()).filter(|_| edge.is_settled) {
                Some((class, holder)) => {
                    let held =
                        open.entry((class, holder)).or_insert_with(|| self.initializer(class, holder, None));
                    held.waiters.push(name());
                    held.inferred_waiters.extend(edge.inference.map(|_| name()));
                }
                None => self.possible_targets(edge).for_each(|target| {
                    open.entry(target).and_modify(|held| held.possible_waiters.push(name()));
                }),
            }
        }
        let mut open: Vec<_> = open.into_values().collect();
        for held in &mut open {
            [&mut held.waiters, &mut held.inferred_waiters, &mut held.possible_waiters]
                .into_iter()
                .for_each(|names| names.sort());
        }
        open.sort_by_cached_key(|it| (Reverse(it.waiters.len()), it.class.clone(), it.thread.clone()));
        open
    }

    fn possible_targets<'e>(&'e self, edge: &'e Edge) -> impl Iterator<Item = (&'e str, ThreadIndex)> {
        let open = |&holder: &ThreadIndex| {
            self.dump.threads[holder].initializers().map(move |(_, class)| (class, holder))
        };
        let is_any = matches!(edge.inference, Some(Inference::Elimination | Inference::Runnable))
            && edge.classes.len() > 1;
        edge.holders
            .iter()
            .flat_map(open)
            .filter(move |(class, _)| is_any || edge.classes.iter().any(|it| it == class))
    }

    fn initializer(&self, class: &str, holder: ThreadIndex, site: Option<String>) -> Initializer {
        let thread = &self.dump.threads[holder];
        Initializer {
            class: self.names.class(class),
            thread: self.names.thread(holder).into(),
            site,
            activity: match self.wait(holder, None) {
                Some(wait) => Activity::Waits(wait.into()),
                None if thread.state == State::TimedWaiting => Activity::TimedWait,
                None => Activity::Running,
            },
            thread_site: self.names.site(thread),
            waiters: Vec::new(),
            inferred_waiters: Vec::new(),
            possible_waiters: Vec::new(),
        }
    }
}

fn sole_class(edge: &Edge) -> Option<&str> {
    if let [class] = &edge.classes[..] { Some(class) } else { None }
}
