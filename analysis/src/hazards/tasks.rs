//! An initializer that waits for another thread, whose code needs a class that the waiting thread holds.

use clinit_bytecode::{
    ClassIndex,
    flow::{Effect, TraceId},
};

use super::{Finding, Hazard, LIKELIHOODS, Reach, Search, graph::uses, model::Model};

const LEAST: f32 = LIKELIHOODS[LIKELIHOODS.len() - 1];
const MOST_WAYS: usize = 4;

impl Search<'_> {
    pub(super) fn waits_for_own_tasks(&mut self, reach: Reach) -> Vec<Finding> {
        let mut waits = Vec::new();
        for &class in self.graph.classes.iter().filter(|&&class| self.is_input(class)) {
            waits.extend(self.graph.node(class).events.iter().filter_map(|event| match event.effect {
                Effect::Await(task) if event.likelihood >= LEAST => Some((class, task)),
                _ => None,
            }));
        }
        waits.into_iter().filter_map(|(class, task)| self.waits_for_itself(class, task, reach)).collect()
    }

    fn waits_for_itself(&mut self, class: ClassIndex, task: TraceId, reach: Reach) -> Option<Finding> {
        // A thread that another initializer started is not this one's to model.
        self.graph.node(class).events.iter().find(|event| event.effect == Effect::Start(task))?;
        let events = self.graph.events(task);
        let leading = self.graph.leading_to(&[class]);
        let mut needed =
            self.graph.reached_from(uses(&events, LEAST).collect(), LEAST, |other| leading.contains(&other));
        needed.iter().position(|&other| other == class).map(|at| needed.swap(0, at))?;
        for way in self.ways_into(&needed, LEAST, reach, MOST_WAYS) {
            let mut model = Model::new(
                [&needed[..], &way.path].concat(),
                LEAST,
                vec![way.door.events.clone(), events.clone()],
            );
            model.task = Some(task);
            if let Some(deadlock) = self.deadlock(&model) {
                let mut finding = self.describe(Hazard::Task, &needed, &model, &deadlock, &[&way.door]);
                finding.initialize_first = self.remedy(&model, needed.clone()).map(|class| self.named(class));
                return Some(finding);
            }
        }
        None
    }
}
