//! How one class came to be initialized, and what followed.

use std::cmp::Reverse;

use clinit_runtime::{Blocker, ClaimId, Mistake, Run, Scenario, Span, SpanKind};

use crate::classes::{ambiguous, select_classes};

/// The causes and effects of one initialization.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Why {
    /// The class asked about.
    pub claim: ClaimId,
    /// From the thread's outermost initialization down to the class itself.
    pub chain: Vec<ClaimId>,
    /// What was initialized directly inside it, supers too, by falling inclusive time.
    pub triggered: Vec<ClaimId>,
    /// How many classes were initialized inside it at any depth.
    pub descendants: usize,
    /// Other threads' waits for it, and for a lock, a signal or the end of its thread while it ran.
    pub waiters: Vec<Span>,
    /// Its own waits.
    pub waits: Vec<Span>,
}

impl Why {
    /// Explains the class that a [pattern](select_classes) names.
    ///
    /// # Errors
    /// If the pattern does not name exactly one class, or the run never initializes it.
    pub fn of(scenario: &Scenario, run: &Run, pattern: &str) -> Result<Self, Mistake> {
        let class = match select_classes(scenario, pattern)?[..] {
            [class] => class,
            ref several => return Err(ambiguous(scenario, pattern, several)),
        };
        let (claim, _) = run.claims().find(|(_, claimed)| claimed.class == class).ok_or_else(|| {
            Mistake::new(format!("`{}` is never initialized in this run", scenario.class_name(class)))
                .with_help(
                    "no step that runs uses it, and no class that is initialized needs it as a supertype",
                )
        })?;
        let mut chain: Vec<_> = std::iter::successors(Some(claim), |&link| run[link].parent).collect();
        chain.reverse();

        // On its thread, all that is claimed until something outside it is, is nested in it.
        let later =
            run.claims().skip(claim.index() + 1).filter(|(_, later)| later.thread == run[claim].thread);
        let nested = later.take_while(|(_, later)| later.parent >= Some(claim));
        let mut triggered: Vec<_> =
            nested.clone().filter(|(_, c)| c.parent == Some(claim)).map(|(id, _)| id).collect();
        triggered.sort_by_key(|&child| Reverse(run[child].timing.inclusive_ns()));

        let waits = |wanted: &dyn Fn(&Span, Blocker) -> bool| {
            run.spans
                .iter()
                .filter(|span| matches!(span.kind, SpanKind::Wait(on, _) if wanted(span, on)))
                .copied()
                .collect()
        };
        let (thread, timing) = (run[claim].thread, run[claim].timing);
        let waits_for_its_thread = |span: &Span, on| {
            let overlaps = span.start_ns < timing.end_ns() && timing.start_ns() < span.end_ns;
            overlaps && !matches!(on, Blocker::Class(_)) && span.kind == SpanKind::Wait(on, Some(thread))
        };
        Ok(Self {
            claim,
            chain,
            triggered,
            descendants: nested.count(),
            waiters: waits(&|span, on| on == Blocker::Class(class) || waits_for_its_thread(span, on)),
            waits: waits(&|span, _| span.within == Some(claim)),
        })
    }
}
