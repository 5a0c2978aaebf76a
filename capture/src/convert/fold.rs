//! Leaves out threads that did nothing of interest, when there are more than a scenario can hold.

use std::cmp::Reverse;

use clinit_runtime::Scenario;

use super::timeline::{ThreadHistory, Timeline, What};

/// Two threads may be added, for the mark and for the end.
const ROOM: usize = Scenario::MOST_THREADS - 2;
/// So many of the others stay, the longest-lived, since someone may have waited for them.
const DULL_ONES_KEPT: usize = 1000;

pub enum Folding {
    Needless,
    Done,
    /// Even those of interest are too many, from this time on.
    FullAt(u64),
}

pub fn fold(timeline: &mut Timeline<'_>) -> Folding {
    if timeline.threads.len() <= ROOM {
        return Folding::Needless;
    }
    let mut is_kept: Vec<_> = timeline.threads.iter().map(is_of_interest).collect();
    is_kept[0] = true;
    for moment in timeline.threads.iter().flat_map(|thread| &thread.moments) {
        if let What::Stall { owner } | What::Join { id: owner, until_ns: None, .. } = moment.what {
            timeline.by_java_id.get(&owner).into_iter().for_each(|&owner| is_kept[owner] = true);
        }
    }
    let (kept, mut dull): (Vec<_>, Vec<_>) = (0..is_kept.len()).partition(|&thread| is_kept[thread]);
    if let Some(&first_too_many) = kept.get(ROOM) {
        let moments = &timeline.threads[first_too_many].moments;
        return Folding::FullAt(moments.first().map_or(0, |first| first.at_ns).min(timeline.end_ns));
    }
    let life_ns = |thread: &ThreadHistory<'_>| {
        thread.end_ns.unwrap_or(timeline.end_ns).saturating_sub(thread.started_ns.unwrap_or(u64::MAX))
    };
    dull.sort_by_key(|&thread| Reverse(life_ns(&timeline.threads[thread])));
    let left_out = &dull[DULL_ONES_KEPT.min(ROOM - kept.len())..];
    for &thread in left_out {
        let history = &mut timeline.threads[thread];
        history.is_folded = true;
        // A thread that it started now sleeps until its own first event.
        for moment in std::mem::take(&mut history.moments) {
            if let What::Start(id) = moment.what
                && let Some(&started) = timeline.by_java_id.get(&id)
            {
                timeline.threads[started].started_ns = None;
            }
        }
    }
    Folding::Done
}

fn is_of_interest(thread: &ThreadHistory<'_>) -> bool {
    thread.moments.iter().any(|moment| match moment.what {
        What::Tick | What::Load(None) | What::LoadEnd | What::Start(_) | What::End => false,
        What::Join { until_ns, .. } => until_ns.is_none(),
        _ => true,
    })
}
