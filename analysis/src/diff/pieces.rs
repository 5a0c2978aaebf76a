//! Cuts each thread's time into pieces, each of which goes under one class.

use clinit_runtime::{ClaimId, ClassId, Run, Span, SpanKind, ThreadId};
use foldhash::HashMap;

pub(super) struct Piece {
    pub thread: ThreadId,
    pub start_ns: u64,
    pub end_ns: u64,
    pub class: ClassId,
    pub doing: Doing,
}

#[derive(Clone, Copy)]
pub(super) enum Doing {
    Work,
    Sleep,
    /// The class is being loaded, whoever pays.
    Load,
    /// The thread's own code, after the class was initialized or loaded.
    WhatFollows,
}

/// An initializer or a thread, whose time is cut by what lies directly in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Claim(ClaimId),
    Thread(ThreadId),
}

/// Its start and end, and the class that it is about.
type Inner = (u64, u64, Option<ClassId>);

/// Waits for another thread are in no piece.
pub(super) fn for_each(run: &Run, mut visit: impl FnMut(Piece)) {
    let owner = |within: Option<ClaimId>, thread| within.map_or(Owner::Thread(thread), Owner::Claim);
    let mut inner = HashMap::<Owner, Vec<Inner>>::default();
    for claimed in &run.classes {
        let stretch = (claimed.timing.start_ns(), claimed.timing.end_ns(), Some(claimed.class));
        inner.entry(owner(claimed.parent, claimed.thread)).or_default().push(stretch);
    }
    for &Span { thread, within, start_ns, end_ns, kind, .. } in &run.spans {
        let payer = within.map(|claim| run[claim].class);
        let (class, doing) = match kind {
            SpanKind::Load(Some(loaded)) => (Some(loaded), Doing::Load),
            SpanKind::Load(None) => continue,
            SpanKind::Sleep | SpanKind::SleepOn(_) => (payer, Doing::Sleep),
            _ => (None, Doing::Sleep),
        };
        class.into_iter().for_each(|class| visit(Piece { thread, start_ns, end_ns, class, doing }));
        inner.entry(owner(within, thread)).or_default().push((start_ns, end_ns, class));
    }

    let mut between = |owner, thread, (mut start_ns, last_ns): (u64, u64), own: Option<ClassId>| {
        let mut stretches = inner.remove(&owner).unwrap_or_default();
        stretches.sort_by_key(|&(start_ns, end_ns, _)| (start_ns, end_ns));
        let mut before = None;
        for (end_ns, next_ns, class) in stretches.into_iter().chain([(last_ns, last_ns, None)]) {
            let charged =
                own.map(|own| (own, Doing::Work)).or(before.map(|before| (before, Doing::WhatFollows)));
            if let Some((class, doing)) = charged.filter(|_| start_ns < end_ns) {
                visit(Piece { thread, start_ns, end_ns, class, doing });
            }
            (start_ns, before) = (next_ns.max(start_ns), class.or(before));
        }
    };
    for (claim, claimed) in run.claims() {
        let life = (claimed.timing.start_ns(), claimed.timing.end_ns());
        between(Owner::Claim(claim), claimed.thread, life, Some(claimed.class));
    }
    for thread in &run.threads {
        between(Owner::Thread(thread.thread), thread.thread, (thread.start_ns, thread.end_ns), None);
    }
}
