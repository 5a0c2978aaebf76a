//! A monitor that an initializer takes, and that other code holds while it uses that class.

use std::collections::BTreeMap;

use clinit_bytecode::{
    ClassIndex, MethodIndex, Op,
    flow::{Effect, Event, Monitor},
};
use foldhash::HashSet;

use super::{
    Finding, Hazard, LIKELIHOODS, Reach, Search,
    doors::{Door, Place},
    graph::uses,
    model::Model,
};

const LEAST: f32 = LIKELIHOODS[LIKELIHOODS.len() - 1];

impl Search<'_> {
    pub(super) fn monitors_on_both_sides(&mut self, reach: Reach) -> Vec<Finding> {
        let mut takers = BTreeMap::<Monitor, HashSet<ClassIndex>>::new();
        for &class in &self.graph.classes {
            for event in self.graph.node(class).events.iter().filter(|event| event.likelihood >= LEAST) {
                if let Effect::Lock(monitor) = event.effect {
                    takers.entry(monitor).or_default().insert(class);
                }
            }
        }
        takers.iter().flat_map(|(&monitor, takers)| self.held_around_takers(monitor, takers, reach)).collect()
    }

    /// A finding for each taker, since each needs its own remedy.
    fn held_around_takers(
        &mut self,
        monitor: Monitor,
        takers: &HashSet<ClassIndex>,
        reach: Reach,
    ) -> Vec<Finding> {
        let program = self.program;
        let named = self.callers().locking(program, monitor);
        let mut traces: Vec<_> = named
            .into_iter()
            .map(|method| (method, self.graph.tracer.calls(method.class, &[method])))
            .collect();
        // The object in a field may also lock itself.
        if let Monitor::Field(field) = monitor {
            let class =
                program.field(field).descriptor.class_of_descriptor().and_then(|name| program.find(name));
            let locks_itself = |&method: &MethodIndex| {
                let access = program.method(method).access;
                !access.is_static()
                    && (access.is_synchronized()
                        || program.body(method).ops.iter().any(|op| matches!(op, Op::Lock { .. })))
            };
            let methods = class
                .filter(|&class| self.is_input(class))
                .map(|class| self.program.methods(class))
                .into_iter()
                .flatten();
            traces.extend(
                methods
                    .filter(locks_itself)
                    .map(|method| (method, self.graph.tracer.call_on_static(field, method))),
            );
        }
        traces.retain(|&(_, trace)| {
            let events = self.graph.events(trace);
            !self.taken_under(monitor, &events, takers).is_empty()
        });
        let holders = traces.into_iter().map(|(method, _)| Place::Method(method)).collect();
        let (mut findings, mut reported) = (Vec::new(), HashSet::default());
        for door in self.doors_leading_to(holders, &HashSet::default()) {
            for taker in self.taken_under(monitor, &door.events, takers) {
                if let Some(finding) =
                    (!reported.contains(&taker)).then(|| self.race(monitor, taker, &door, reach)).flatten()
                {
                    reported.insert(taker);
                    findings.push(finding);
                }
            }
        }
        findings
    }

    /// The takers that some events are the first to initialize, and do so while they hold the monitor.
    fn taken_under(
        &self,
        monitor: Monitor,
        events: &[Event],
        takers: &HashSet<ClassIndex>,
    ) -> Vec<ClassIndex> {
        let (mut depth, mut done, mut found) = (0_usize, HashSet::default(), Vec::new());
        for event in events {
            match event.effect {
                Effect::Lock(entered) if entered == monitor => depth += 1,
                Effect::Unlock(left) if left == monitor => depth = depth.saturating_sub(1),
                Effect::Use(class) if event.likelihood >= LEAST => {
                    let claimed = self.graph.reached_from(vec![class], LEAST, |other| !done.contains(&other));
                    found.extend(claimed.iter().filter(|class| depth > 0 && takers.contains(class)));
                    done.extend(claimed);
                }
                _ => {}
            }
        }
        found
    }

    fn race(&mut self, monitor: Monitor, taker: ClassIndex, holder: &Door, reach: Reach) -> Option<Finding> {
        let way = self.ways_into(&[taker], LEAST, reach, 1).pop()?;
        let leading = self.graph.leading_to(&[taker]);
        let between = self
            .graph
            .reached_from(uses(&holder.events, LEAST).collect(), LEAST, |other| leading.contains(&other));
        let classes = [&[taker], &between[..], &way.path].concat();
        let mut model = Model::new(classes, LEAST, vec![way.door.events.clone(), holder.events.clone()]);
        model.monitor = Some(monitor);
        let deadlock = self.deadlock(&model)?;
        // If no thread waits for the monitor, this is a plain cycle.
        deadlock
            .run
            .deadlock
            .iter()
            .find(|stuck| matches!(stuck.waits_for, clinit_runtime::Blocker::Lock(_)))?;
        let owner = match monitor {
            Monitor::Class(class) => class,
            Monitor::Field(field) => field.class,
            _ => taker,
        };
        let involved = if owner == taker { vec![taker] } else { vec![taker, owner] };
        involved.iter().find(|&&class| self.is_input(class))?;
        let mut finding = self.describe(Hazard::Monitor, &involved, &model, &deadlock, &[&way.door, holder]);
        finding.initialize_first = self.remedy(&model, [taker]).map(|class| self.named(class));
        Some(finding)
    }
}
