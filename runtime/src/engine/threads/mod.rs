//! The engine whose threads are the operating system's, and really spin, sleep and block.
//!
//! They initialize their classes through the [`Linker`], as a VM's would. What happened is then told to the machine,
//! which makes the same kind of result as for the virtual engine.

mod clock;
mod history;
mod player;
mod stage;

use std::{sync::Arc, thread};

use clinit_classlinker::Linker;
use crossbeam::{queue::SegQueue, sync::Parker};

use super::machine::Machine;
use crate::Mistake;
use clock::Clock;
use history::Initialization;
use player::Player;
use stage::Stage;

const MOST_THREADS: usize = 10_000;
/// A player keeps its own stack, so a thread needs little.
const STACK_BYTES: usize = 256 << 10;

pub(super) fn drive(mut machine: Machine<'_>) -> Result<Machine<'_>, Mistake> {
    let threads = machine.scenario.threads();
    if threads.len() > MOST_THREADS {
        return Err(Mistake::new(format!(
            "{} threads are more than the {MOST_THREADS} that can really be run",
            threads.len()
        ))
        .with_help("use the virtual engine"));
    }
    let (clock, initializations) = (Arc::new(Clock::default()), Arc::new(SegQueue::new()));
    let (read, observed) = (Arc::clone(&clock), Arc::clone(&initializations));
    let linker = Linker::default()
        .with_clock(move || read.now())
        .with_observer(move |finished| observed.push(Initialization::of(finished)));
    let parkers: Vec<_> = threads.iter().map(|_| Parker::new()).collect();
    let stage = Stage::new(&machine, &clock, &parkers);
    let mut players: Vec<_> = threads
        .iter()
        .zip(parkers)
        .map(|(&thread, parker)| Player::new(&stage, &linker, thread, parker))
        .collect();

    // All threads exist before time zero, so that a `start` costs a wake-up, as in a pool.
    thread::scope(|scope| {
        for player in &mut players {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            if let Err(error) = builder.spawn_scoped(scope, || player.play()) {
                stage.stop();
                return Err(Mistake::new(format!("cannot create a thread: {error}"))
                    .with_help("use the virtual engine"));
            }
        }
        Ok(())
    })?;

    let (end_ns, stats) = (clock.now(), linker.stats().snapshot());
    let logs = players.into_iter().map(Player::cut_off).collect();
    history::tell(&mut machine, logs, std::iter::from_fn(|| initializations.pop()));
    for (thread, (_, live)) in threads.iter().zip(stats.threads) {
        if let Some(fiber) = &mut machine.fibers[thread.index()] {
            let told = std::mem::replace(&mut fiber.account.totals, live.totals);
            debug_assert_eq!(told, live.totals, "the linker's stats and the ledger have the same times");
        }
    }
    (machine.world, machine.now) = (stage.into_world(), end_ns);
    Ok(machine)
}
