//! The order in which initializers are followed, chosen so that it cannot change what they find.
//!
//! Picture all of them running at once, each stopping when it reads a field of a class that has not finished. That is
//! a Kahn network, whose outcome does not depend on the schedule. Where they stop in a ring, each goes on blind to the
//! fields of the one that it waited for. Rings cannot overlap, so that does not depend on the schedule either.
//!
//! Here the same outcome comes from one stack. A trace that would have to wait for one beneath it, which no longer
//! waits for it in turn, is given up and begun again later.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

/// What a trace that wants a class's fields is to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Answer {
    Read,
    /// Take them to be unknown.
    Blind,
    /// Follow that initializer, and ask again.
    Follow,
    GiveUp,
}

pub(crate) struct Settling<Class> {
    settled: HashSet<Class>,
    stack: Vec<Class>,
    depths: HashMap<Class, usize>,
    /// For each class, those whose fields it does not see.
    blind: HashMap<Class, HashSet<Class>>,
    /// What each trace last asked for.
    wanted: HashMap<Class, Class>,
    /// The traces from this depth up are being given up.
    given_up_from: Option<usize>,
}

impl<Class> Default for Settling<Class> {
    fn default() -> Self {
        let (settled, stack, depths, blind, wanted) = Default::default();
        Self { settled, stack, depths, blind, wanted, given_up_from: None }
    }
}

impl<Class: Copy + Eq + Hash> Settling<Class> {
    /// For the innermost trace, or without one for code that no initializer waits for.
    pub fn ask(&mut self, class: Class) -> Answer {
        if self.given_up_from.is_some() {
            return Answer::GiveUp;
        }
        let asker = self.stack.last().copied();
        if asker.is_some_and(|asker| asker == class || self.is_blind(asker, class)) {
            return Answer::Blind;
        }
        if self.settled.contains(&class) {
            return Answer::Read;
        }
        self.wanted.extend(asker.map(|asker| (asker, class)));
        let Some(&depth) = self.depths.get(&class) else { return Answer::Follow };
        let ring = &self.stack[depth..];
        if let Some(free) = ring.windows(2).rposition(|pair| self.is_blind(pair[0], pair[1])) {
            self.given_up_from = Some(depth + free + 1);
            return Answer::GiveUp;
        }
        for (&waiter, &awaited) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            self.blind.entry(waiter).or_default().insert(awaited);
        }
        Answer::Blind
    }

    /// Gives the class that it will stop at, if it was given up before. Asking for that first saves running up to there.
    pub fn begin(&mut self, class: Class) -> Option<Class> {
        self.depths.insert(class, self.stack.len());
        self.stack.push(class);
        self.wanted.get(&class).copied()
    }

    pub fn is_giving_up(&self) -> bool {
        self.given_up_from.is_some()
    }

    /// Ends the innermost trace, which has settled its class unless it was given up.
    pub fn end(&mut self) {
        let Some(class) = self.stack.pop() else { return };
        self.depths.remove(&class);
        match self.given_up_from {
            None => _ = self.settled.insert(class),
            Some(depth) if depth == self.stack.len() => self.given_up_from = None,
            Some(_) => {}
        }
    }

    pub fn was_blind(&self, class: Class) -> bool {
        self.blind.contains_key(&class)
    }

    fn is_blind(&self, asker: Class, to: Class) -> bool {
        self.blind.get(&asker).is_some_and(|classes| classes.contains(&to))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// Each class reads the listed ones in order. Its value tells what it saw of them.
    struct Network<'a> {
        reads: &'a [Vec<usize>],
        settling: Settling<usize>,
        values: BTreeMap<usize, String>,
    }

    impl Network<'_> {
        fn read(&mut self, class: usize) -> Option<String> {
            loop {
                match self.settling.ask(class) {
                    Answer::Read => return Some(self.values[&class].clone()),
                    Answer::Blind => return Some("?".into()),
                    Answer::GiveUp => return None,
                    Answer::Follow => self.follow(class),
                }
            }
        }

        fn follow(&mut self, class: usize) {
            self.settling.begin(class).map(|wanted| self.read(wanted));
            let seen: Option<String> = self.reads[class].iter().map(|&other| self.read(other)).collect();
            self.values.extend(seen.map(|seen| (class, format!("{class}({seen})"))));
            self.settling.end();
        }
    }

    fn values(reads: &[Vec<usize>], order: &[usize]) -> Vec<String> {
        let mut network = Network { reads, settling: Settling::default(), values: BTreeMap::new() };
        order.iter().for_each(|&class| _ = network.read(class));
        network.values.into_values().collect()
    }

    #[test]
    fn only_the_links_of_a_ring_are_blind() {
        let reads = [vec![1, 2], vec![0], vec![1]];
        assert_eq!(values(&reads, &[0, 1, 2]), ["0(?2(1(?)))", "1(?)", "2(1(?))"]);
    }

    #[test]
    fn every_order_of_asking_gives_the_same_values() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2_000 {
            let count = random.usize(2..7);
            let mut some = || (0..random.usize(0..4)).map(|_| random.usize(0..count)).collect();
            let reads: Vec<Vec<usize>> = (0..count).map(|_| some()).collect();
            let mut order = Vec::from_iter(0..count);
            let first = values(&reads, &order);
            random.shuffle(&mut order);
            assert_eq!(values(&reads, &order), first, "{reads:?} asked in the order {order:?}");
        }
    }
}
