//! What an account has to leave open.

use std::collections::BTreeSet;

use super::{
    classes::may_await_unnamed_class,
    evidence::{Edge, Evidence},
    names::Names,
};
use crate::{Gap, Inference, Kind, model::State};

pub fn of(evidence: &Evidence<'_>, edges: &[Option<Edge>], names: &Names<'_>) -> Vec<Gap> {
    let dump = evidence.dump;
    let has_state = |state: State| dump.threads.iter().any(|thread| thread.state == state);
    let has_initializer = dump.threads.iter().any(|thread| thread.is_in_initializer());
    let general = [
        (dump.is_partial, Gap::Partial),
        (dump.hides_virtual_threads, Gap::VirtualThreads),
        (has_state(State::Unknown) && !has_state(State::Runnable), Gap::NoStates),
        (has_initializer && (has_state(State::Runnable) || has_state(State::Unknown)), Gap::HiddenClassWaits),
        (evidence.was_cut_off(), Gap::TooManyWaits),
    ];
    let mut gaps: BTreeSet<_> =
        general.into_iter().filter_map(|(applies, gap)| applies.then_some(gap)).collect();
    let holders: BTreeSet<_> = edges.iter().flatten().filter_map(Edge::holder).collect();
    for (index, thread) in evidence.threads() {
        let Some(edge) = &edges[index] else { continue };
        let name = names.thread(index).to_owned();
        // Any server has threads in the queue of a lock.
        let matters = edge.kind != Kind::Lock || thread.is_in_initializer() || holders.contains(&index);
        if edge.holders.is_empty() && matters {
            gaps.insert(match edge.kind {
                Kind::Class => Gap::ClassHolder(name),
                Kind::Lock => Gap::LockOwner(name),
                Kind::Thread | Kind::Event => Gap::Signaller(name),
            });
        }
        let lacks_code = matches!(
            edge.inference,
            Some(Inference::Elimination | Inference::SameClass | Inference::Runnable)
        );
        if lacks_code && !evidence.code.is_given() {
            gaps.insert(Gap::NoClassPath);
        } else if lacks_code && may_await_unnamed_class(thread) {
            let top = thread.frames.first().filter(|top| !top.is_platform() && top.lambda_host().is_none());
            gaps.extend(
                top.filter(|top| evidence.code.line(top).is_none())
                    .map(|top| Gap::NotOnClassPath(names.frame(std::slice::from_ref(top)))),
            );
        }
    }
    gaps.into_iter().collect()
}

/// Whether a cycle could be there, and leave no other trace.
pub fn may_hide_cycle(gap: &Gap) -> bool {
    match gap {
        Gap::Partial
        | Gap::VirtualThreads
        | Gap::NoStates
        | Gap::TooManyWaits
        | Gap::ClassHolder(_)
        | Gap::LockOwner(_) => true,
        Gap::HiddenClassWaits | Gap::NoClassPath | Gap::NotOnClassPath(_) | Gap::Signaller(_) => false,
    }
}
