//! What the threads of a run did, and the telling of it to a machine.

use clinit_classlinker::Finished;
use foldhash::HashMap;

use crate::{ClassId, Ending, MarkId, Reason, SiteId, SpanKind, ThreadId, Timing, engine::machine::Machine};

#[derive(Clone, Copy)]
pub(super) enum Event {
    Claim(ClassId, Reason),
    BeginBody,
    Release(Ending),
    BeginSpan(SpanKind),
    EndSpan(SpanKind),
    Start(ThreadId),
    Mark(MarkId),
    End(Ending),
    Exit,
}

/// What one thread did besides its initializations, which the linker reports.
#[derive(Default)]
pub(super) struct Log {
    pub events: Vec<(u64, Event)>,
    /// Only a thread's first use of a class can be the one that claims it.
    pub first_sites: HashMap<ClassId, Option<SiteId>>,
}

pub(super) struct Initialization {
    rank: usize,
    class: ClassId,
    reason: Reason,
    ending: Ending,
    timing: Timing,
}

impl Initialization {
    pub fn of(&Finished { class, thread, reason, ending, timing, .. }: &Finished<'_>) -> Self {
        Self { rank: thread.number as usize, class, reason, ending, timing }
    }

    fn events(self) -> impl Iterator<Item = (u64, usize, Event)> {
        let Self { rank, class, reason, ending, timing } = self;
        let claim = (timing.start_ns(), rank, Event::Claim(class, reason));
        let body = (timing.start_ns() + timing.supers_ns(), rank, Event::BeginBody);
        let release = (timing.end_ns(), rank, Event::Release(ending));
        let [body, release] = [(body, timing.exclusive_ns() > 0), (release, ending != Ending::Unfinished)]
            .map(|(event, happened)| happened.then_some(event));
        [Some(claim), body, release].into_iter().flatten()
    }
}

/// `logs` are by rank.
pub(super) fn tell(
    machine: &mut Machine<'_>,
    logs: Vec<Log>,
    initializations: impl Iterator<Item = Initialization>,
) {
    let own = logs
        .iter()
        .enumerate()
        .flat_map(|(rank, log)| log.events.iter().map(move |&(now, event)| (now, rank, event)));
    let mut events: Vec<_> = own.chain(initializations.flat_map(Initialization::events)).collect();
    events.sort_unstable_by_key(|&(now, ..)| now);
    for (now, rank, event) in events {
        let thread = machine.scenario.threads()[rank];
        machine.now = now;
        let (fiber, ledger) =
            (machine.fibers[thread.index()].as_mut().expect("it has started"), &mut machine.ledger);
        match event {
            Event::Claim(class, reason) => {
                let site =
                    logs[rank].first_sites.get(&class).copied().flatten().filter(|_| reason == Reason::Use);
                ledger.open(&mut fiber.account, class, reason, site, now);
            }
            Event::BeginBody => ledger.innermost(&fiber.account).expect("the class is open").begin_body(now),
            Event::Release(ending) => ledger.close(&mut fiber.account, ending, now),
            Event::BeginSpan(kind) => fiber.in_span = Some((kind, now)),
            Event::EndSpan(kind) => {
                let (_, since) = fiber.in_span.take().expect("the span has begun");
                ledger.book(&mut fiber.account, kind, since, now);
            }
            Event::Start(started) => machine.start(started, Some(thread)),
            Event::Mark(mark) => machine.reach(mark, thread),
            Event::End(ending) => machine.end(thread, ending),
            Event::Exit => machine.exited = Some(thread),
        }
    }
}
