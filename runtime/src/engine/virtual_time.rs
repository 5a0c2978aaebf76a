//! The exact, deterministic engine: time jumps to the next instant at which a thread can move.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{cores::Cores, fiber::Pause, machine::Machine, world::Rank};

pub(super) fn drive(mut machine: Machine<'_>) -> Machine<'_> {
    let mut cores = machine.cores.map(Cores::new);
    // When each thread that is neither waiting nor on a shared core moves next.
    let mut agenda: BinaryHeap<Reverse<(u64, Rank)>> = BinaryHeap::new();
    while !machine.is_over() {
        while let Some(thread) = machine.world.woken.pop() {
            agenda.push(Reverse((machine.now, machine.world.rank(thread))));
        }
        if let Some(cores) = &mut cores
            && let Some(end) = cores.next_end()
            && agenda.peek().is_none_or(|Reverse((at, _))| end <= *at)
        {
            agenda.extend(std::iter::from_fn(|| cores.pop_done(end)).map(|rank| Reverse((end, rank))));
        }
        let Reverse((now, rank)) = agenda.pop().expect("a thread can move until the run is over");
        machine.now = now;

        let next_move = agenda.peek().map_or(u64::MAX, |Reverse((at, _))| *at);
        let alone_until = match &cores {
            Some(cores) if !cores.has_one_free() => now,
            Some(cores) => cores.next_end().map_or(next_move, |end| end.min(next_move)),
            None => next_move,
        };
        match (machine.run(machine.scenario.threads()[rank as usize], alone_until), &mut cores) {
            (Pause::Work(ns), Some(cores)) => cores.begin(rank, ns, machine.now),
            (Pause::Work(ns) | Pause::Sleep(ns), _) => agenda.push(Reverse((machine.now + ns, rank))),
            (Pause::Blocked | Pause::Held | Pause::Ended, _) => {}
        }
    }
    machine
}
