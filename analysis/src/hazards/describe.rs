//! Turns the run of a model into a finding.

use clinit_bytecode::{
    ClassIndex, Site,
    flow::{Effect, Event, Frame},
};
use clinit_runtime::{Blocker, ClassRun, Ending, Reason, Run, Stuck};

use super::{
    End, Finding, Hazard, Hop, Member, Proof, Reach, Search, Strand,
    doors::Door,
    id::id,
    model::{Deadlock, Model},
};

impl Search<'_> {
    /// `classes` begins with the one that names the finding. A task's thread has no door.
    pub(super) fn describe(
        &self,
        hazard: Hazard,
        classes: &[ClassIndex],
        model: &Model,
        deadlock: &Deadlock,
        doors: &[&Door],
    ) -> Finding {
        let Deadlock { scenario, run, hold_at } = deadlock;
        let strand = |stuck: &Stuck| {
            let number = scenario.threads().iter().position(|&thread| thread == stuck.thread).unwrap_or(0);
            let events = &model.threads[number];
            let open = run
                .classes
                .iter()
                .filter(|claimed| claimed.thread == stuck.thread && claimed.ending == Ending::Unfinished);
            let within = stuck.within.map(|class| self.graph.node(model.classes[class.index()]));
            let (end, effect) = match stuck.waits_for {
                Blocker::Class(class) => {
                    let class = model.classes[class.index()];
                    let is_supertype =
                        within.as_ref().is_some_and(|node| node.supertypes().any(|above| above == class));
                    (
                        End::Class { class: self.named(class), is_supertype },
                        (!is_supertype).then_some(Effect::Use(class)),
                    )
                }
                Blocker::Lock(_) => (
                    End::Monitor(model.monitor.map(|it| self.monitor_name(it)).unwrap_or_default()),
                    model.monitor.map(Effect::Lock),
                ),
                _ => (End::Task, model.task.map(Effect::Await)),
            };
            let calls = effect.map(|effect| {
                self.calls_to(within.as_ref().map_or(events, |node| &node.events), effect, model)
            });
            let entry = doors.get(number).map(|door| door.entry.clone());
            Strand {
                entry,
                holds: self.hops(model, run, events, open),
                locks: Vec::new(),
                end,
                calls: calls.unwrap_or_default(),
            }
        };
        let mut finding = self.finding(hazard, classes, run.deadlock.iter().map(strand).collect());
        finding.hold_at = hold_at.map(|class| self.named(class));
        finding
    }

    pub(super) fn finding(&self, hazard: Hazard, classes: &[ClassIndex], threads: Vec<Strand>) -> Finding {
        let id = id(hazard, &self.program.name(classes[0]));
        let mut classes: Vec<_> = classes.iter().map(|&class| self.named(class)).collect();
        classes.sort_by_key(|class| {
            !threads.iter().flat_map(|strand| &strand.holds).any(|hop| hop.class == *class)
        });
        let by_reflection =
            threads.iter().flat_map(|strand| &strand.entry).any(|entry| entry.member == Member::ForName);
        let reach = if by_reflection { Reach::Reflection } else { Reach::Public };
        Finding {
            id,
            hazard,
            classes,
            reach,
            threads,
            initialize_first: None,
            hold_at: None,
            proof: Proof::NotTried,
            remedy_proof: Proof::NotTried,
            conditions: Vec::new(),
            fix: None,
        }
    }

    pub(super) fn hops<'r>(
        &self,
        model: &Model,
        run: &Run,
        thread: &[Event],
        open: impl Iterator<Item = &'r ClassRun>,
    ) -> Vec<Hop> {
        let hop = |claimed: &ClassRun| {
            let (class, is_supertype) = (model.classes[claimed.class.index()], claimed.reason != Reason::Use);
            let parent =
                claimed.parent.map(|parent| self.graph.node(model.classes[run[parent].class.index()]));
            let events = parent.as_ref().map_or(thread, |parent| &parent.events);
            let calls =
                if is_supertype { Vec::new() } else { self.calls_to(events, Effect::Use(class), model) };
            Hop { class: self.named(class), is_supertype, calls }
        };
        open.map(hop).collect()
    }

    fn calls_to(&self, events: &[Event], effect: Effect, model: &Model) -> Vec<Site> {
        let event = events.iter().find(|event| event.effect == effect && event.likelihood >= model.least);
        event.map(|event| self.sites(&event.chain)).unwrap_or_default()
    }

    pub(super) fn sites(&self, chain: &[Frame]) -> Vec<Site> {
        chain.iter().map(|&frame| self.site(frame)).collect()
    }

    pub(super) fn site(&self, frame: Frame) -> Site {
        self.program.site(frame.method, frame.offset)
    }
}
