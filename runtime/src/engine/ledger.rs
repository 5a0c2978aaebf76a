//! Books each thread's time to the classes that it has open.

use crate::{ClaimId, ClassId, ClassRun, Ending, Reason, SiteId, Span, SpanKind, ThreadId, Timing, Totals};

/// The records of the whole run.
#[derive(Clone)]
pub(super) struct Ledger {
    pub classes: Vec<ClassRun>,
    /// By class, as far as any has been loaded.
    pub load_costs: Vec<u64>,
    pub spans: Vec<Span>,
    /// Whether loads get spans too.
    pub timeline: bool,
}

/// One thread's page. Its open initializations are the chain of parents from `innermost`.
#[derive(Clone, Copy)]
pub(super) struct Account {
    pub thread: ThreadId,
    pub innermost: Option<ClaimId>,
    pub totals: Totals,
}

/// Adds a span's time to a thread's sums and to its innermost class.
#[inline]
fn charge(kind: SpanKind, ns: u64, totals: &mut Totals, innermost: Option<&mut Timing>) {
    match kind {
        SpanKind::Load(_) => {
            totals.add_loading(ns);
            innermost.into_iter().for_each(|timing| timing.add_loading(ns));
        }
        SpanKind::Wait(..) => {
            totals.add_blocked(ns);
            innermost.into_iter().for_each(|timing| timing.add_blocked(ns));
        }
        SpanKind::Sleep | SpanKind::SleepOn(_) => {}
    }
}

impl Ledger {
    pub fn new(classes: usize, timeline: bool) -> Self {
        Self { classes: Vec::with_capacity(classes), load_costs: Vec::new(), spans: Vec::new(), timeline }
    }

    #[inline]
    pub fn open(
        &mut self,
        account: &mut Account,
        class: ClassId,
        reason: Reason,
        site: Option<SiteId>,
        now: u64,
    ) {
        let parent = account.innermost.replace(ClaimId::from_index(self.classes.len()));
        let (thread, timing) = (account.thread, Timing::claimed_at(now));
        self.classes.push(ClassRun {
            class,
            thread,
            parent,
            reason,
            site,
            ending: Ending::Unfinished,
            timing,
        });
    }

    #[inline]
    pub fn innermost(&mut self, account: &Account) -> Option<&mut Timing> {
        account.innermost.map(|claim| &mut self.classes[claim.index()].timing)
    }

    #[inline]
    pub fn close(&mut self, account: &mut Account, ending: Ending, now: u64) {
        let class = &mut self.classes[account.innermost.expect("a class is open").index()];
        class.ending = ending;
        class.timing.end(now);
        account.totals.add(&class.timing, ending);
        account.innermost = class.parent;
        let inclusive_ns = class.timing.inclusive_ns();
        if let Some(parent) = self.innermost(account) {
            parent.add_triggered(inclusive_ns);
        }
    }

    #[inline]
    pub fn book(&mut self, account: &mut Account, kind: SpanKind, start_ns: u64, end_ns: u64) {
        let (ns, innermost) = (end_ns - start_ns, self.innermost(account));
        charge(kind, ns, &mut account.totals, innermost);
        if let SpanKind::Load(Some(class)) = kind {
            if self.load_costs.len() <= class.index() {
                self.load_costs.resize((class.index() + 1).next_multiple_of(1024), 0);
            }
            self.load_costs[class.index()] += ns;
        }
        if ns > 0 && (self.timeline || !matches!(kind, SpanKind::Load(_))) {
            self.spans.push(Span {
                thread: account.thread,
                within: account.innermost,
                start_ns,
                end_ns,
                kind,
            });
        }
    }

    /// A thread's sums if it were cut off at `now`, in the span that it began at the given time. Nothing is
    /// booked; the timings that its open classes would have are added to `open`.
    pub fn totals_if_cut(
        &self,
        account: &Account,
        in_span: Option<(SpanKind, u64)>,
        now: u64,
        open: &mut Vec<(ClaimId, Timing)>,
    ) -> Totals {
        let mut totals = account.totals;
        let claims = std::iter::successors(account.innermost, |claim| self.classes[claim.index()].parent);
        let mut timings = claims.map(|claim| (claim, self.classes[claim.index()].timing));
        let mut next = timings.next();
        if let Some((kind, since)) = in_span {
            charge(kind, now - since, &mut totals, next.as_mut().map(|(_, timing)| timing));
        }
        while let Some((claim, mut timing)) = next {
            timing.end(now);
            totals.add(&timing, Ending::Unfinished);
            open.push((claim, timing));
            next = timings.next();
            next.iter_mut().for_each(|(_, parent)| parent.add_triggered(timing.inclusive_ns()));
        }
        totals
    }
}
